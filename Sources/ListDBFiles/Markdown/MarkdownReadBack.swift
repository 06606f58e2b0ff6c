/// What stored items become when they are exported as Markdown and imported again. A file's item that equals this has
/// not been edited, however much of the stored value the format has left out or had to adjust.
struct MarkdownReadBack {
  /// It is `nil` if the export is past the limits of an import, and then no file is that export.
  private let items: ImportedItems?

  init(_ range: Range<Int>, in editor: ListEditor, wantsStrings: Bool) throws {
    let text: Spool = .init()
    var writer: MarkdownWriter = .init(write: text.append)
    var section: Key?
    do {
      try editor.forEachRun(in: range) { spot, records in
        if exchange(&section, with: spot.section) != spot.section { try writer.add(heading: "", level: 2) }
        for record in records { try writer.add(MarkdownItem(record.value)) }
      }
      try writer.finish()
      items = try ImportedItems(markdown: ByteReader(source: text.chunks()), wantsStrings: wantsStrings)
    } catch ListDBError.Code.limitExceeded {
      items = nil
    }
  }

  /// How the stored value at an offset in the range reads back.
  func value(of stored: JSON, at offset: Int) throws -> JSON { try items?.item(at: offset).value ?? stored }

  /// The value for a file's item that stands for a stored one.
  func merge(_ new: JSON, over stored: JSON, at offset: Int) throws -> JSON {
    let shown: JSON = try value(of: stored, at: offset)
    guard shown != new else { return stored }
    guard stored.isForeignToMarkdown else { return new }
    // An app's own value is not given up for a number or spacing, which it has no place for, nor for a tick.
    var (old, edited): (MarkdownItem, MarkdownItem) = (MarkdownItem(shown).content, MarkdownItem(new).content)
    guard old != edited else { return stored }
    let patch: JSON = [
      "done": old.done == edited.done ? nil : edited.done.map(JSON.init(bool:)) ?? .null,
      "depth": old.depth == edited.depth ? nil : JSON(int: edited.depth),
    ]
    (old.done, old.depth) = (edited.done, edited.depth)
    return old == edited && stored.firstByte == .openBrace ? stored.merging(patch) : new
  }
}
