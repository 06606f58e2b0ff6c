/// A file's items, with what they take over from the list that they replace: ids, and whatever the file's format
/// cannot say.
struct ImportSource: ItemSource {
  private let imported: ImportedItems
  /// For each item, the position in `matches` of its final id, kind and value, or -1.
  private var adopted: [Int32] = []
  private let matches: ItemSpool = ItemSpool()

  init(_ imported: ImportedItems) { self.imported = imported }

  var count: Int { imported.count }

  func item(at position: Int) throws -> NewItem {
    var item: NewItem = try imported.spool.item(at: position)
    // In a file with headings, what comes before the first of them is in the unnamed section.
    if !imported.headings.isEmpty { item.section = item.section ?? "" }
    guard position < adopted.count, adopted[position] >= 0 else { return item }
    let stored: NewItem = try matches.item(at: Int(adopted[position]))
    (item.id, item.kind, item.value) = (stored.id, stored.kind, stored.value)
    return item
  }

  func declaredSections() throws -> [Key] {
    let hasPreamble: Bool = try !imported.headings.isEmpty && count > 0 && item(at: 0).section == ""
    return (hasPreamble ? [Key("")] : []) + imported.headings.map(\.id)
  }

  /// A heading's level and text go into a section's header, unless an app has put something of its own there or
  /// the export would write the same without.
  func decorateSections(with editor: ListEditor) throws {
    for heading in imported.headings {
      try editor.updateSection(heading.id) { stored in
        let isOurs: Bool = stored.header.map { $0["level"] != nil && $0.members?.count == 2 } ?? true
        let isImplied: Bool = heading.header == ["title": JSON(string: heading.id.text), "level": 2]
        if isOurs { stored.header = isImplied ? nil : heading.header }
      }
    }
  }

  /// Gives each item what it takes over from the stored item that it stands for.
  mutating func adopt(from editor: ListEditor, range: Range<Int>) throws {
    guard !range.isEmpty else { return }
    adopted = try ImportPairing(self, of: imported, with: editor, range: range, into: matches).run()
  }
}
