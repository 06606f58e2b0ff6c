/// Reads headings as sections, and bullets, numbered items and tasks as ``MarkdownItem``s. All other text is counted.
///
/// An item can go on after its nested items, yet comes before them in the list. So those wait in a spool until the
/// outermost item ends.
///
/// Tabs before an item's HTML or code fence become spaces, and a backslash that starts a line in a code span, or a
/// number, is dropped. Blocks are read as `cmark-gfm` 0.29 reads them, with these exceptions:
///
/// - Front matter is passed over.
/// - A no-break space after a marker counts as a space.
/// - Bullets that a tab indents below a heading are items, as Logseq saves them.
/// - Only the box that starts an item decides whether it is done.
/// - An item that only defines a link does not end at a second blank line.
struct MarkdownImport {
  private let items: ImportedItems
  private var blocks: MarkdownBlocks = .init()
  private var section: String = ""
  private var repeats: [Key: Int] = [Key(""): 1]
  /// The open items, outermost first, each with its place in `order`.
  private var open: [(item: OpenMarkdownItem, place: Int)] = []
  private var nested: ItemSpool = .init()
  /// The positions in `nested`, in the order in which the items began.
  private var order: [Int] = []
  /// The marker of the section's last outermost item.
  private var lastOutermost: ListMarker?
  /// By depth, the first number of the list that is open there, and how many items it has had.
  private var openLists: [(first: Int?, count: Int)] = []
  /// How many items the last text was in, if it came after the last marker. Text ends the list that is beside it.
  private var textDepth: Int?
  /// The blank lines just read, and the state before them.
  private var gap: (bytes: [UInt8], before: MarkdownBlocks)?
  /// The paragraph outside all items that an underline would make a heading.
  private var paragraph: (text: [UInt8], lines: Int) = ([], 0)
  private var skipped: Int = 0
  private var linkBytes: Int = 0

  static func read(_ reader: ByteReader, into items: ImportedItems) throws {
    var markdown: MarkdownImport = .init(items: items)
    var opening: ArraySlice<[UInt8]> = try linesAfterFrontMatter(in: reader)
    var number: Int = opening.startIndex
    markdown.skipped = number
    while let bytes = try opening.popFirst() ?? reader.readLine() {
      number += 1
      try atLine(number) { try markdown.read(bytes, number: number) }
    }
    try markdown.closeItems(keeping: 0)
    if markdown.skipped > 0 {
      let what: String = markdown.skipped == 1 ? "is not an item or heading" : "are not items or headings"
      items.note("passed over \(counted(markdown.skipped, "line")) that \(what)")
    }
  }

  /// Front matter starts with a rule and a key, and ends with another rule. Returns the lines that were read to find
  /// that out and are no part of it, with their indices in the file.
  static func linesAfterFrontMatter(in reader: ByteReader) throws -> ArraySlice<[UInt8]> {
    var opening: [[UInt8]] = []
    while opening.count < 200, opening.first?.starts(with: "---".utf8) ?? true, let bytes = try reader.readLine() {
      opening.append(bytes)
      if opening.reduce(0, { $0 + $1.count }) > Limits.valueBytes { break }
    }
    let hasKey: Bool = opening.count > 2 && opening[1].contains(.colon) && opening[1].first?.isLetter == true
    guard hasKey, let end = opening.dropFirst().firstIndex(where: { $0.starts(with: "---".utf8) }) else {
      return opening[...]
    }
    return opening[(end + 1)...]
  }

  private mutating func read(_ bytes: [UInt8], number: Int) throws {
    let before: MarkdownBlocks? = gap == nil && bytes.allSatisfy(\.isJSONSpace) ? blocks : nil
    let line: MarkdownBlocks.Line = try blocks.read(bytes)
    try closeItems(keeping: line.kept)
    if line.role == .gap {
      if let before { gap = ([], before) }
      // More blank lines than a value can hold need not be kept to be refused.
      if !open.isEmpty, gap?.bytes.count ?? 0 <= Limits.valueBytes { gap?.bytes += line.source + [.lineFeed] }
      return
    }
    for marker in line.opened {
      openItem(marker, done: line.done, number: number)
      gap = nil
    }
    defer { gap = nil }
    guard line.role != .empty else { return }
    textDepth = open.count
    guard let last = open.indices.last else { return try readOutsideItems(line, number: number) }
    var blanks: [UInt8] = gap?.bytes ?? []
    if let gap, open[last].item.isAtStartOfPart {
      // A blank line without which this one would continue a paragraph goes without saying.
      blanks = try gap.before.trying(bytes).role == .continuation ? [] : [.lineFeed]
    }
    open[last].item.add(line, after: blanks)
    guard open.reduce(0, { $0 + $1.item.size }) <= Limits.lineBytes else {
      throw ByteReader.tooLong(at: open[last].item.line)
    }
  }

  private mutating func openItem(_ marker: ListMarker, done: Bool?, number: Int) {
    let previous: ListMarker? = open.isEmpty ? lastOutermost : open[open.count - 1].item.lastChild
    let startsList: Bool = previous?.sign != marker.sign || textDepth == open.count
    var item: MarkdownItem = .init(done: done, depth: open.count, number: marker.number)
    let list: (first: Int?, count: Int) = startsList ? (marker.number, 0) : openLists[open.count]
    openLists = openLists.prefix(open.count) + [(list.first, list.count + 1)]
    if let written = marker.number, let first = list.first {
      // Only a list's first number shows. One below that would have an export take the items for reordered ones.
      item.number = max(written, first)
      item.keepsNumber = first != 1 || (item.number != 1 && item.number != list.count + 1)
    }
    item.startsNewList = startsList && previous.map { ($0.number == nil) == (marker.number == nil) } == true
    item.isLoose = gap != nil && !(startsList && open.isEmpty)
    if let parent = open.indices.last {
      if startsList { open[parent].item.startNestedList() }
      open[parent].item.lastChild = marker
      order.append(0)
    } else {
      lastOutermost = marker
    }
    open.append((OpenMarkdownItem(item, line: number), order.count - 1))
    textDepth = nil
  }

  private mutating func closeItems(keeping count: Int) throws {
    while open.count > count {
      let (closed, place): (OpenMarkdownItem, Int) = open.removeLast()
      let item: MarkdownItem = closed.finish()
      var new: NewItem = .init(section: repeats.count > 1 ? section : nil, value: item.value(like: items.example))
      (new.line, new.depth) = (closed.line, item.depth)
      if open.isEmpty {
        try addOutermost(new)
      } else {
        order[place] = nested.count
        try atLine(closed.line) { try nested.append(new) }
      }
    }
  }

  private mutating func addOutermost(_ item: NewItem) throws {
    try items.add(item, line: item.line ?? 0)
    guard !order.isEmpty else { return }
    for position in order {
      let child: NewItem = try nested.item(at: position)
      try items.add(child, line: child.line ?? 0)
    }
    (nested, order) = (ItemSpool(), [])
  }

  private mutating func readOutsideItems(_ line: MarkdownBlocks.Line, number: Int) throws {
    // Definitions wait in memory, so only as many are kept as a header is sure to hold.
    if blocks.isAtDefinition && !line.isQuoted && linkBytes + line.text.count < Limits.valueBytes / 8 {
      linkBytes += line.text.count
      paragraph = ([], 0)
      return items.add(link: String(decoding: line.text.withoutTrailingSpace, as: UTF8.self))
    }
    switch line.isQuoted ? .other : line.role {
    case .heading(let level, let title):
      return try addSection(MarkdownEscape.restore(title: title), level: level, lines: number...number)
    case .underline(let level):
      skipped -= paragraph.lines
      return try addSection(
        MarkdownEscape.restore(title: paragraph.text[...]), level: level, lines: number - paragraph.lines...number)
    case .paragraph:
      paragraph = (Array(line.text.withoutTrailingSpace), 1)
    case .continuation:
      if paragraph.text.count <= Limits.valueBytes {
        paragraph.text += (paragraph.lines > 0 ? [.space] : []) + line.text.withoutTrailingSpace
      }
      paragraph.lines += 1
    default: break
    }
    if line.isQuoted || !line.text.isEmpty { skipped += 1 }
  }

  /// Section ids are unique and short, so a heading that repeats gets a number, and a whole paragraph that a rule has
  /// made a heading is cut. The header keeps it as written.
  private mutating func addSection(_ bytes: [UInt8], level: Int, lines: ClosedRange<Int>) throws {
    let title: String = String(decoding: bytes, as: UTF8.self)
    let name: String = bytes.count > Limits.nameBytes ? String(title.unicodeScalars.prefix(100)) : title
    section = name
    while repeats[Key(section)] != nil {
      repeats[Key(name), default: 1] += 1
      section = "\(name) (\(repeats[Key(name)] ?? 0))"
    }
    repeats[Key(section)] = 1
    lastOutermost = nil
    try items.add(MarkdownHeader(title: title, level: level), id: Key(section), lines: lines)
  }
}
