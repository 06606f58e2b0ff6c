/// A file's items, with what they take over from the list that they replace: ids, and whatever the file's format
/// cannot say.
struct ImportSource: ItemSource {
  private let imported: ImportedItems
  private var adoptions: Adoptions = .init(count: 0)
  /// The columns that an export has added for ids and sections, which stay out of the values of new rows too.
  private var addedColumns: Set<Key> = []
  private var staysFlat: Bool = false

  init(_ imported: ImportedItems) { self.imported = imported }

  var count: Int { imported.count }
  var hasNesting: Bool { imported.spool.hasNesting && !staysFlat }

  func item(at position: Int) throws -> NewItem {
    var item: NewItem = try imported.spool.item(at: position)
    // In a file with headings, what comes before the first of them is in the unnamed section.
    if !imported.headings.isEmpty { item.section = item.section ?? "" }
    if staysFlat { item.depth = nil }
    try adoptions.apply(to: &item, at: position)
    if !addedColumns.isEmpty, !adoptions.has(position), let members = item.value.members {
      item.value = JSON(members: members.filter { !addedColumns.contains(Key($0.key)) })
    }
    return item
  }

  func declaredSections() throws -> [Key] {
    let hasPreamble: Bool = try !imported.headings.isEmpty && count > 0 && item(at: 0).section == ""
    return (hasPreamble ? [Key("")] : []) + imported.headings.map(\.id)
  }

  /// Puts Markdown's headings and link definitions into the sections' headers. Items that stay in the list may need the
  /// definitions that it has, so `keepingLinks` adds to those.
  func decorateSections(with editor: ListEditor, keepingLinks: Bool) throws {
    guard imported.format == .markdown else { return }
    var headings: [(id: Key, header: MarkdownHeader)] = imported.headings
    // Where the items above the first heading went.
    let top: Int? = headings.isEmpty ? editor.layout.sections.indices.last : editor.layout.position(ofSection: Key(""))
    if let top, case let heading = editor.layout.sections[top].heading {
      var header: MarkdownHeader = .init(heading)
      if exchange(&header.links, with: imported.links) != imported.links { headings.append((heading.id, header)) }
    }
    for (id, new) in headings {
      try editor.updateSection(id) { stored in
        guard MarkdownHeader.isOurs(stored.header) else { return }
        var header: MarkdownHeader = new
        let kept: [String] = keepingLinks ? MarkdownHeader(stored).links : []
        let known: Set<String> = Set(kept)
        header.links = kept + new.links.filter { !known.contains($0) }
        stored.header = header.value(for: id)
      }
    }
  }

  /// Gives each item what it takes over from the stored item that it stands for. Returns false if that has shown that
  /// there is nothing to reload.
  mutating func adopt(from editor: ListEditor, range: Range<Int>) throws -> Bool {
    guard !range.isEmpty else { return true }
    let pairing: ImportPairing = .init(self, of: imported, with: editor, range: range)
    let isUnchanged: Bool = try pairing.run()
    try take(pairing)
    return !isUnchanged
  }

  /// The same for only the items whose ids are somewhere in the list.
  mutating func adoptByID(from editor: ListEditor) throws {
    guard editor.layout.count > 0 else { return }
    let pairing: ImportPairing = .init(self, of: imported, with: editor, range: 0..<editor.layout.count)
    try pairing.pairByID()
    try take(pairing)
  }

  /// Says so if items that the list has are in other sections or under other parents than the file names, since an update leaves
  /// them there.
  func remarkOnPlaces(in editor: ListEditor) throws {
    guard imported.hasIDs, editor.layout.count > 0 else { return }
    let only: Key? = editor.layout.sections.count == 1 ? editor.layout.sections[0].heading.id : nil
    var strays: [String: Int] = [:]
    for position in 0..<count {
      let item: NewItem = try imported.spool.item(at: position)
      let section: Key? = item.section.map(Key.init).flatMap { $0 == only ? nil : $0 }
      let namesParent: Bool = item.parent != nil || (item.depth == 0 && editor.layout.isOutline)
      guard let id = item.id, section != nil || namesParent,
        let index = try editor.index(of: id, within: 0..<editor.layout.count)
      else { continue }
      if let section, editor.layout.heading(at: index).id != section {
        strays["section", default: 0] += 1
      } else if namesParent, try !editor.outgoingItem(at: index).record.nesting.isUnder(item.parent) {
        strays["parent", default: 0] += 1
      }
    }
    for (place, count) in strays.sorted(by: >) {
      imported.noteOnce(
        "an update moves nothing, so the file's other \(place) was passed over for \(counted(count, "item"))")
    }
  }

  private mutating func take(_ pairing: ImportPairing) throws {
    (adoptions, addedColumns, staysFlat) = (pairing.adoptions, try pairing.addedColumns(), pairing.isFlatExport)
    for note in pairing.notes { imported.noteOnce(note) }
  }
}
