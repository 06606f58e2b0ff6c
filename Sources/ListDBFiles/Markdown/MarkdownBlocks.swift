/// Follows the block structure of GitHub's Markdown a line at a time, holding only the blocks that are open.
///
/// Those are a stack of containers (list items and quotes) and, in the innermost, at most one leaf (a paragraph, code,
/// HTML or a table). A line goes through three steps:
///
/// 1. It passes the containers whose indentation or `>` it repeats. If that is all of them, open code or HTML takes it.
/// 2. Its markers open new containers.
/// 3. The rest starts a leaf, or continues the paragraph. It does that even if it has not passed all containers.
///
/// A list inside a quote is followed, but is quoted text to the caller. This is a value, so a copy can try a line out.
struct MarkdownBlocks {
  /// What a line turned out to be. "Item" means one outside all quotes.
  struct Line {
    enum Role: Equatable {
      /// An empty line between blocks.
      case gap
      /// Nothing but markers.
      case empty
      case paragraph
      case continuation
      case heading(level: Int, title: ArraySlice<UInt8>)
      /// It makes a heading of the paragraph above.
      case underline(level: Int)
      case other
    }

    /// How many of the open items it is in.
    fileprivate(set) var kept: Int = 0
    /// The items that it opens within those, outermost first.
    fileprivate(set) var opened: [ListMarker] = []
    /// The check box of the item that it opens.
    fileprivate(set) var done: Bool?
    fileprivate(set) var role: Role = .other
    fileprivate(set) var isQuoted: Bool = false
    /// Whether it continues a paragraph without the indentation or `>` of the paragraph's containers.
    fileprivate(set) var isLazy: Bool = false
    /// Where the innermost item's content starts, and where the leaf's does.
    fileprivate var start: LineCursor
    fileprivate var cursor: LineCursor

    /// The leaf's text, without indentation.
    var text: ArraySlice<UInt8> { cursor.text }
    /// The line as Markdown within its innermost item.
    var source: [UInt8] { cursor.source(from: start) }
  }

  private enum Container {
    case quote
    /// A blank line ends an item that has nothing in it yet.
    case item(width: Int, isEmpty: Bool)
  }

  private enum Leaf {
    /// Its last line could become a header of so many cells. Link definitions alone cannot become a heading.
    case paragraph(cells: Int, isDefinitions: Bool)
    case fence(CodeFence, indent: Int)
    case html(HTMLBlock)
    case table
  }

  /// Each line takes time in proportion to the depth, so it has a limit.
  static let depthLimit: Int = Limits.valueDepth

  private var containers: [Container] = []
  /// How many containers come before the first quote.
  private var itemCount: Int = 0
  private var leaf: Leaf?
  /// Whether only items and properties have come since a heading. Outliners such as Logseq indent those items by a tab, which would
  /// make them code.
  private var isBelowHeading: Bool = false

  /// Whether the last line was a link's definition.
  var isAtDefinition: Bool { if case .paragraph(_, let isDefinitions) = leaf { isDefinitions } else { false } }

  /// A line that ends the open code or HTML.
  var closer: [UInt8]? {
    switch leaf {
    case .fence(let fence, _): Array(repeating: fence.mark, count: fence.length)
    case .html(let block): block.closers.first.map { Array($0.utf8) }
    default: nil
    }
  }

  /// What a line would be if it came next.
  func trying(_ bytes: [UInt8]) throws -> Line {
    var copy: MarkdownBlocks = self
    return try copy.read(bytes)
  }

  mutating func read(_ bytes: [UInt8]) throws -> Line {
    let cursor: LineCursor = .init(bytes)
    var line: Line = .init(start: cursor, cursor: cursor)
    var passed: Int = passContainers(&line)
    if passed < containers.count || !continueVerbatim(&line) {
      while try openContainer(&line, after: &passed) {}
      readLeaf(&line, after: passed)
    }
    if case .heading = line.role, containers.isEmpty {
      isBelowHeading = true
    } else if containers.isEmpty && line.role != .gap {
      isBelowHeading = isBelowHeading && line.text.drop { $0 != .colon }.starts(with: "::".utf8)
    }
    line.isQuoted = containers.count > itemCount
    return line
  }

  private func passContainers(_ line: inout Line) -> Int {
    for (position, container) in containers.enumerated() {
      switch container {
      case .quote:
        guard line.cursor.indent < 4, line.text.isQuote else { return position }
        line.cursor.skip(marker: 1)
        line.cursor.skip(columns: 1)
      case .item(let width, let isEmpty):
        guard line.cursor.indent >= width || (line.cursor.isBlank && !isEmpty) else { return position }
        line.cursor.skip(columns: width)
      }
      if position < itemCount { (line.kept, line.start) = (position + 1, line.cursor) }
    }
    return containers.count
  }

  /// Returns whether open code or HTML has taken the line.
  private mutating func continueVerbatim(_ line: inout Line) -> Bool {
    switch leaf {
    case .fence(let fence, let indent):
      let isEnd: Bool = line.cursor.indent < 4 && fence.isClosed(by: line.text)
      line.cursor.skip(columns: isEnd ? 3 : indent)
      if isEnd { leaf = nil }
    case .html(let block) where !(line.cursor.isBlank && block.closers.isEmpty):
      if block.isClosed(by: line.text) { leaf = nil }
    default: return false
    }
    return true
  }

  private mutating func openContainer(_ line: inout Line, after passed: inout Int) throws -> Bool {
    let isOutlined: Bool = isBelowHeading && passed == 0 && line.cursor.startsWithTab && line.text.first == .minus
    guard line.cursor.indent < 4 || isOutlined, line.done == nil else { return false }
    if line.text.isQuote {
      start(nil, after: passed)
      containers.append(.quote)
      line.cursor.skip(marker: 1)
      line.cursor.skip(columns: 1)
    } else if let marker = ListMarker(line.text), !line.text.isRule {
      // So that wrapped prose stays prose, only a bullet or a 1 with text behind it can break into a paragraph.
      let hasText: Bool = !line.text.dropFirst(marker.length).allSatisfy(\.isJSONSpace)
      if case .paragraph = leaf, passed == containers.count, !hasText || marker.number ?? 1 != 1 { return false }
      start(nil, after: passed)
      openItem(marker, in: &line)
    } else {
      return false
    }
    passed = containers.count
    guard passed <= MarkdownBlocks.depthLimit else {
      throw ListDBError(.limitExceeded, "lists and quotes nest more than \(MarkdownBlocks.depthLimit) levels deep")
    }
    return true
  }

  private mutating func openItem(_ marker: ListMarker, in line: inout Line) {
    var marker: ListMarker = marker
    let (indent, noBreakSpace): (Int, Int) = (line.cursor.indent, line.text.dropFirst(marker.length).noBreakSpaceLength)
    line.cursor.skip(marker: marker.length + noBreakSpace)
    // More than four spaces are one space and then indented code.
    let spaces: Int = line.cursor.isBlank || line.cursor.indent > 4 ? 1 : max(1, line.cursor.indent)
    line.cursor.skip(columns: spaces)
    marker.width = indent + marker.length + spaces
    containers.append(.item(width: marker.width, isEmpty: true))
    guard itemCount == containers.count - 1 else { return }
    if line.opened.isEmpty, line.cursor.indent == 0, line.text.count > 3, let done = line.text.boxState {
      line.cursor.skip(marker: 3 + line.text.dropFirst(3).noBreakSpaceLength)
      line.done = done
    }
    itemCount += 1
    line.opened.append(marker)
    line.start = line.cursor
  }

  private mutating func readLeaf(_ line: inout Line, after passed: Int) {
    guard !line.cursor.isBlank else {
      close(after: passed)
      line.role = containers.count > itemCount ? .other : line.opened.isEmpty ? .gap : .empty
      // A blank line in indented code keeps the white space that goes beyond the indentation.
      return line.cursor.skip(columns: 4)
    }
    // What follows a check box is a paragraph, whatever it looks like.
    let indent: Int = line.cursor.indent
    let isIndented: Bool = indent >= 4 && line.done == nil
    line.cursor.skip(columns: isIndented ? 4 : indent)
    if !isIndented && line.done == nil && startMarkedLeaf(&line, indent: indent, after: passed) { return }
    if case .paragraph(_, let isDefinitions) = leaf {
      leaf = .paragraph(cells: line.text.cellCount, isDefinitions: isDefinitions && line.text.isLinkDefinition)
      (line.role, line.kept, line.isLazy) = (.continuation, itemCount, passed < containers.count)
    } else if isIndented {
      start(nil, after: passed)
    } else if case .table = leaf, passed == containers.count, line.text.cellCount > 0 {
      return
    } else {
      start(.paragraph(cells: line.text.cellCount, isDefinitions: line.text.isLinkDefinition), after: passed)
      line.role = .paragraph
    }
  }

  /// Starts a leaf that shows by how its line begins. Returns whether there is one.
  private mutating func startMarkedLeaf(_ line: inout Line, indent: Int, after passed: Int) -> Bool {
    let text: ArraySlice<UInt8> = line.text
    var above: (cells: Int, isDefinitions: Bool)?
    if case .paragraph(let cells, let isDefinitions) = leaf, passed == containers.count {
      above = (cells, isDefinitions)
    }
    var new: Leaf?
    if let (level, title) = text.heading {
      line.role = .heading(level: level, title: title)
    } else if let fence = CodeFence(text) {
      new = .fence(fence, indent: indent)
    } else if let block = HTMLBlock(text, isInParagraph: above != nil) {
      new = block.isClosed(by: text) ? nil : .html(block)
    } else if let above, let level = text.underlineLevel {
      guard !above.isDefinitions else { return false }
      line.role = .underline(level: level)
    } else if let above, text.isTableRule, text.cellCount == above.cells {
      new = .table
    } else if !text.isRule {
      return false
    }
    start(new, after: passed)
    return true
  }

  /// Begins a block in the innermost of the first `count` containers.
  private mutating func start(_ new: Leaf?, after count: Int) {
    close(after: count)
    if case .item(let width, true) = containers.last { containers[count - 1] = .item(width: width, isEmpty: false) }
    leaf = new
  }

  private mutating func close(after count: Int) {
    containers.removeLast(containers.count - count)
    (itemCount, leaf) = (min(itemCount, count), nil)
  }
}
