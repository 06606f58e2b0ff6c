/// What stored items become when they are exported as Markdown and imported again. A file's item that equals this has
/// not been edited, however much of the stored value the format has left out or had to adjust.
struct MarkdownReadBack {
  /// It is `nil` if the export is past the limits of an import, and then no file is that export.
  private let items: ImportedItems?

  init(_ range: Range<Int>, in editor: ListEditor, wantsStrings: Bool) throws {
    let text: Spool = .init()
    var writer: MarkdownWriter = .init(write: text.append)
    do {
      for section in editor.layout.sectionInfos where section.range.overlaps(range) {
        try writer.add(heading: "", level: 2)
        try writer.add { visit in try editor.forEachRun(in: section.range.clamped(to: range)) { try $1.forEach(visit) }
        }
      }
      try writer.finish()
      items = try ImportedItems(markdown: ByteReader(source: text.chunks()), wantsStrings: wantsStrings)
    } catch ListDBError.Code.limitExceeded {
      items = nil
    }
  }

  /// How the stored value at an offset in the range reads back.
  func value(of stored: JSON, at offset: Int) throws -> JSON { try items?.item(at: offset).value ?? stored }

  /// The depth at which the stored item at an offset reads back.
  func depth(at offset: Int) throws -> Int { try items?.item(at: offset).depth ?? 0 }

  func hasSameItems(as file: ImportSource) throws -> Bool {
    guard let items, items.count == file.count else { return false }
    return try (0..<file.count).allSatisfy {
      let (own, other): (NewItem, NewItem) = try (items.item(at: $0), file.item(at: $0))
      return own.value == other.value && own.depth == other.depth
    }
  }

  /// The value for a file's item that stands for a stored one. The item gets its parent from the file, so a depth that version 1
  /// put in its value goes, and an app's own goes once it is no longer true.
  func merge(_ item: NewItem, over stored: JSON, at offset: Int) throws -> JSON {
    let (new, shown): (JSON, JSON) = (item.value, try value(of: stored, at: offset))
    var stored: JSON = stored
    if MarkdownItem(stored).depth > 0, try stored.isMarkdownItem || item.depth != depth(at: offset) {
      stored = stored.removing("depth")
    }
    guard shown != new else { return stored }
    guard stored.isForeignToMarkdown else { return new }
    // An app's own value is not given up for a number or spacing, which it has no place for, nor for a tick.
    var (old, edited): (MarkdownItem, MarkdownItem) = (MarkdownItem(shown).content, MarkdownItem(new).content)
    guard old != edited else { return stored }
    old.done = edited.done
    return old == edited && stored.firstByte == .openBrace
      ? stored.merging(["done": edited.done.map(JSON.init(bool:)) ?? .null]) : new
  }
}
