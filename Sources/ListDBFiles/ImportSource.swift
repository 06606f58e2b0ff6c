/// A file's items, with what they take over from the list that they replace: ids, and whatever the file's format
/// cannot say.
struct ImportSource: ItemSource {
  private let imported: ImportedItems
  private var adoptions: Adoptions = .init(count: 0)

  init(_ imported: ImportedItems) { self.imported = imported }

  var count: Int { imported.count }

  func item(at position: Int) throws -> NewItem {
    var item: NewItem = try imported.spool.item(at: position)
    // In a file with headings, what comes before the first of them is in the unnamed section.
    if !imported.headings.isEmpty { item.section = item.section ?? "" }
    try adoptions.apply(to: &item, at: position)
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

  /// Gives each item what it takes over from the stored item that it stands for. Returns false if that has shown that
  /// there is nothing to reload.
  mutating func adopt(from editor: ListEditor, range: Range<Int>) throws -> Bool {
    guard !range.isEmpty else { return true }
    let pairing: (adoptions: Adoptions, isUnchanged: Bool) = try ImportPairing(
      self, of: imported, with: editor, range: range
    ).run()
    adoptions = pairing.adoptions
    return !pairing.isUnchanged
  }
}
