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
    // An app's own value has no place for a number or spacing, and is not given up for them.
    let isForeign: Bool = stored.string == nil && !stored.isMarkdownItem
    return shown == new || (isForeign && MarkdownItem(shown).content == MarkdownItem(new).content) ? stored : new
  }
}
