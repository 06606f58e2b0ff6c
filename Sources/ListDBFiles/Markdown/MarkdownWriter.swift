/// Writes headings and ``MarkdownItem``s so that each item reads back as exactly one.
///
/// What a line means depends on the lines before it, and items may have been moved or edited into any order. So the
/// writer follows its own output with the parser, and tries a line out before it writes it.
struct MarkdownWriter {
  /// The section, or an item that the next one could be nested in.
  private struct Parent {
    /// The column of its content.
    var margin: Int = 0
    /// What is still to be written behind its nested lists.
    var after: ArraySlice<String> = []
    var lastChild: ListMarker?
    /// The depth that the item was given with, which is more than it is written at if that skips a level.
    var storedDepth: Int = -1
  }

  private var blocks: MarkdownBlocks = .init()
  private var parents: [Parent] = [Parent()]
  private var output: [UInt8] = []
  /// If the last line has nothing but markers: that line, and the state and the output's length before it.
  private var bare: (line: [UInt8], before: MarkdownBlocks, length: Int)?
  private var isAtTop: Bool = true
  private let write: ([UInt8]) throws -> Void

  init(write: @escaping ([UInt8]) throws -> Void) { self.write = write }

  mutating func add(heading title: String, level: Int) throws {
    try finish()
    try putGap()
    let line: [UInt8] = title.utf8.map { $0.isLineEnd ? .space : $0 }
    let marks: [UInt8] = .init(repeating: .hash, count: max(1, min(level, 6)))
    try put(marks + [.space] + MarkdownEscape.protect(title: line[...].withoutTrailingSpace))
    parents = [Parent()]
  }

  /// Writes a section's items. `visit` goes through them, and is called twice. Returns how many had more than Markdown holds.
  @discardableResult
  mutating func add(itemsOf visit: ((Record) throws -> Void) throws -> Void) throws -> Int {
    var (placement, foreignCount): (MarkdownPlacement, Int) = (try .init(of: visit), 0)
    try visit { record in
      if record.value.isForeignToMarkdown { foreignCount += 1 }
      try add(placement.item(for: record))
    }
    return foreignCount
  }

  mutating func add(_ item: MarkdownItem) throws {
    // Items that skip a level would read as code if they kept their indentation. They move up together.
    let ancestorCount: Int = parents.dropFirst().count { $0.storedDepth < item.depth }
    try closeItems(keeping: min(ancestorCount, MarkdownBlocks.depthLimit - 1))
    var line: [UInt8] = try marker(for: item)
    var (text, body): (TextLines, TextLines) = (TextLines(item.text), TextLines(item.body))
    if let done = item.done { line.append(done ? "[x] " : "[ ] ") }
    if let first = text.next() {
      line += MarkdownEscape.protect(first, at: item.done == nil ? .afterMarker : .afterBox)
    } else if item.done == nil, let first = body.peek, try canShare(line, with: first) {
      line += body.next() ?? []
    }
    let opened: ListMarker? = try putOpening(line)
    parents[parents.count - 1].lastChild = opened
    parents.append(Parent(margin: margin.count + (opened?.width ?? 0), after: item.after[...], storedDepth: item.depth))
    try putContinuation(text, mayHaveCode: item.text.utf8.contains(.backtick))
    try putBlocks(body)
    if bare == nil || output.count > ListEditor.runBytes { try flush() }
  }

  /// Ends a section with its link definitions.
  mutating func add(links: [String]) throws {
    guard !links.isEmpty else { return }
    try finish()
    try putGap()
    for link in links.map({ Array($0.utf8) }) where link[...].isLinkDefinition && !link.contains(where: \.isLineEnd) {
      try put(link)
    }
  }

  /// Ends the open items. It must be called last.
  mutating func finish() throws {
    try closeItems(keeping: 0)
    try flush()
  }

  private var depth: Int { parents.count - 1 }
  private var margin: [UInt8] { .init(repeating: .space, count: parents[depth].margin) }

  private mutating func closeItems(keeping count: Int) throws {
    while depth > count {
      while let part = parents[depth].after.popFirst() { try putBlocks(TextLines(part)) }
      parents.removeLast()
    }
  }

  /// Writes what comes between the last item and this one, and returns the start of its line.
  private mutating func marker(for item: MarkdownItem) throws -> [UInt8] {
    let previous: ListMarker? = parents[depth].lastChild
    let (usual, other): (UInt8, UInt8) =
      item.number == nil ? (.minus, UInt8(ascii: "*")) : (UInt8(ascii: "."), UInt8(ascii: ")"))
    let continuesList: Bool = !item.startsNewList && previous.map { ($0.number == nil) == (item.number == nil) } == true
    var sign: UInt8 = previous?.sign ?? usual
    if !continuesList {
      let between: String = previous == nil ? "" : parents[depth].after.popFirst() ?? ""
      try putBlocks(TextLines(between))
      // With nothing between them, only another sign keeps two lists apart.
      sign = between.isEmpty && previous?.sign == usual ? other : usual
    }
    if item.isLoose || (depth == 0 && !continuesList) { try putGap() }
    let marker: [UInt8] = Array((item.number.map(String.init) ?? "").utf8) + [sign]
    // The item's content must be indented further than what follows its list, or it would take that in.
    let following: Int =
      parents[depth].after.first?.utf8.prefix(9).drop(while: \.isLineEnd).prefix { $0 == .space }.count ?? 0
    return margin + marker + repeatElement(.space, count: max(1, min(following + 1 - marker.count, 4)))
  }

  /// Whether the first line of a body reads the same behind the marker as it would on a line of its own.
  private func canShare(_ marker: [UInt8], with first: ArraySlice<UInt8>) throws -> Bool {
    // How wide a tab is depends on the margin, which the trial leaves out.
    guard !first.contains(.tab) else { return false }
    let line: MarkdownBlocks.Line = try MarkdownBlocks().trying(Array(marker[margin.count...] + first))
    return line.opened.map(\.width) == [marker.count - margin.count] && line.done == nil
  }

  /// Writes an item's first line, after ending any block of its parent's that would take the line in.
  private mutating func putOpening(_ line: [UInt8]) throws -> ListMarker? {
    var line: [UInt8] = line
    // As in `- - a`. A marker alone could not follow a paragraph without a blank line, which would make the list loose.
    if let bare, case let shared = bare.line + line[margin.count...],
      try bare.before.trying(shared).isLike(blocks.trying(line))
    {
      output.removeLast(output.count - bare.length)
      (blocks, line, parents[depth].margin) = (bare.before, shared, bare.line.count)
    }
    let (before, length): (MarkdownBlocks, Int) = (blocks, output.count)
    if try blocks.trying(line).opened.isEmpty { try put(blocks.closer.map { margin + $0 } ?? []) }
    let result: MarkdownBlocks.Line = try put(line)
    if result.role == .empty && result.done == nil { bare = (line, before, length) }
    return result.opened.last
  }

  /// Writes the lines of an item's text after the first.
  private mutating func putContinuation(_ lines: TextLines, mayHaveCode: Bool) throws {
    var lines: TextLines = lines
    while let line = lines.next() {
      try put(margin + MarkdownEscape.protect(continuation: line, mayBeCode: mayHaveCode))
      try flush(atLeast: ListEditor.runBytes)
    }
  }

  /// Writes Markdown that belongs to the innermost item.
  private mutating func putBlocks(_ lines: TextLines) throws {
    var (lines, isFirst): (TextLines, Bool) = (lines, lines.isAtStart)
    while var text = lines.next() {
      defer { isFirst = false }
      try flush(atLeast: ListEditor.runBytes)
      if text.allSatisfy(\.isJSONSpace) {
        let blank: [UInt8] = text.isEmpty ? [] : margin + text
        if try blocks.trying(blank).kept >= depth { try put(blank) }
        continue
      }
      if isFirst, try blocks.trying(margin + text).role == .continuation { try put([]) }
      if try blocks.trying(margin + text).kept > depth { text = text.drop(while: \.isJSONSpace) }
      if try !blocks.trying(margin + text).opened.isEmpty {
        text = MarkdownEscape.protect(text.drop(while: \.isJSONSpace), at: .afterMarker)[...]
      }
      try put(margin + text)
    }
  }

  /// Writes a blank line, unless it would become part of open code or would end the parent.
  private mutating func putGap() throws {
    let blank: MarkdownBlocks.Line = try blocks.trying([])
    if !isAtTop && blank.role == .gap && blank.kept >= depth { try put([]) }
  }

  @discardableResult
  private mutating func put(_ line: [UInt8]) throws -> MarkdownBlocks.Line {
    output += line
    output.append(.lineFeed)
    (isAtTop, bare) = (false, nil)
    return try blocks.read(line)
  }

  private mutating func flush(atLeast length: Int = 1) throws {
    guard output.count >= length else { return }
    bare = nil
    try write(exchange(&output, with: []))
  }
}

extension MarkdownBlocks.Line {
  /// Whether two lines end up in an item of the same depth and state.
  fileprivate func isLike(_ other: MarkdownBlocks.Line) -> Bool {
    !opened.isEmpty && kept + opened.count == other.kept + other.opened.count && done == other.done
  }
}
