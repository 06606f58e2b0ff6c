/// An item whose lines are still being read.
struct OpenMarkdownItem {
  let line: Int
  /// The marker of the last item that was nested in it.
  var lastChild: ListMarker?
  /// The bytes that it holds.
  private(set) var size: Int = 0
  private var item: MarkdownItem
  private var text: [UInt8]?
  private var isTextOpen: Bool = true
  /// Whether the text so far ended in two spaces, which break the line if another follows.
  private var hasHardBreak: Bool = false
  /// The body, and then what follows each nested list. Each line has its line feed.
  private var parts: [[UInt8]] = [[]]

  init(_ item: MarkdownItem, line: Int) { (self.item, self.line) = (item, line) }

  /// Whether the next line of its own would be the first of its body, or the first after a nested list.
  var isAtStartOfPart: Bool { parts[parts.count - 1].isEmpty }

  mutating func startNestedList() {
    isTextOpen = false
    parts.append([])
    size += MemoryLayout<[UInt8]>.size
  }

  /// Takes a line that is in no nested item. `gap` is the blank lines before it.
  mutating func add(_ line: MarkdownBlocks.Line, after gap: [UInt8]) {
    if isTextOpen && !line.isQuoted && line.role == (text == nil ? .paragraph : .continuation) {
      return addText(line.text)
    }
    isTextOpen = false
    // A lazy line comes back with its container's indentation, where more of it keeps the line from being structure.
    let needsIndent: Bool = line.isLazy && MarkdownEscape.isStructure(line.text, at: .continuation)
    var source: [UInt8] = line.source
    // One space behind a paragraph's last word means nothing, unlike two.
    let isProse: Bool = line.role == .paragraph || line.role == .continuation
    if isProse, source.last == .space, let last = source.dropLast().last, !last.isJSONSpace, last != .backslash {
      source.removeLast()
    }
    let bytes: [UInt8] = gap + (needsIndent ? "    ".utf8 : "".utf8) + source + [.lineFeed]
    parts[parts.count - 1] += bytes
    size += bytes.count
  }

  func finish() -> MarkdownItem {
    var item: MarkdownItem = item
    // A lone backslash stands for an empty line only if the text has others.
    item.text = text.map { $0.isEmpty ? "\\" : String(decoding: $0, as: UTF8.self) } ?? ""
    let used: ArraySlice<[UInt8]> = parts[...(parts.lastIndex { !$0.isEmpty } ?? 0)]
    let sources: [String] = used.map { String(decoding: $0.dropLast(), as: UTF8.self) }
    (item.body, item.after) = (sources[0], Array(sources.dropFirst()))
    return item
  }

  private mutating func addText(_ line: ArraySlice<UInt8>) {
    let place: MarkdownEscape.Place = text != nil ? .continuation : item.done == nil ? .afterMarker : .afterBox
    let separator: String = text == nil ? "" : hasHardBreak ? "  \n" : "\n"
    if text == nil { text = [] }
    text?.append(separator)
    text? += MarkdownEscape.restore(line.withoutTrailingSpace, at: place)
    hasHardBreak = line.suffix(2) == [.space, .space]
    size += line.count + 1
  }
}
