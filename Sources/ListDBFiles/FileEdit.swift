/// A file as an edit of the items that it was written from, its *base*: which of those each of its items stands for, and what has been
/// changed in it. Whatever the file leaves as it was, or cannot show, stays as the base has it.
struct FileEdit {
  private let file: ImportedItems
  private let base: any ItemSource
  /// The base as Markdown shows it.
  private let shown: any ItemSource
  /// For a sync, the columns that the table had. It is `nil` if the file is to replace the list.
  private let formerColumns: Set<String>?
  private(set) var pairing: Pairing
  /// Whether the file is the unedited Markdown of a list whose values have depths, as those of version 1 do. It then stays flat.
  private var staysFlat: Bool = false

  init(_ file: ImportedItems, of base: any ItemSource, shown: (any ItemSource)?, formerColumns: Set<String>? = nil)
    throws
  {
    (self.file, self.base, self.shown, self.formerColumns) = (file, base, shown ?? base, formerColumns)
    pairing = Pairing(newCount: file.count, oldCount: base.count)
    guard base.count > 0 else { return }
    guard file.format != .markdown else {
      try pairing.matchMarkdown(new: file, old: self.shown, findsRetitled: formerColumns != nil)
      staysFlat =
        try file.count == base.count
        && (0..<base.count).allSatisfy { position in
          let (new, old): (NewItem, NewItem) = try (file.item(at: position), self.shown.item(at: position))
          return try new.value == old.value && new.depth == old.depth && base.item(at: position).parent == nil
        }
      return
    }
    if file.hasIDs { try pairing.matchIDs(new: file.spool, old: base) }
    if file.hasIDs, let table = file.table { try pairRespelledIDs(in: table) }
    try pairEqualItems()
  }

  /// The file's item at a position, with all that it takes over, and the base's that it stands for.
  func sides(at position: Int) throws -> (new: NewItem, old: NewItem?) {
    let origin: Int = Int(pairing.origins[position])
    guard origin >= 0 else { return (try file.item(at: position), nil) }
    let old: NewItem = try base.item(at: origin)
    var new: NewItem = try file.table == nil ? file.item(at: position) : file.spool.item(at: position)
    // Only a JSON record with an id says all that there is, and an export's also that it has no kind.
    if !file.format.isJSON || new.id == nil || (formerColumns != nil && !new.mayLackParent) {
      new.kind = new.kind ?? old.kind
    }
    if staysFlat { new.depth = nil }
    (new.id, new.value) = (old.id, try atLine(new.line) { try value(of: new, over: old, at: origin) })
    return (new, old)
  }

  /// The file as a new version of the base, for a merge.
  func version(inWholeList isList: Bool, baseSections: [Key], baseRevision: Int) throws -> (
    version: ListVersion, edit: EditedVersion
  ) {
    let isMarkdown: Bool = file.format == .markdown
    var version: ListVersion = .init(sections: isList ? try file.declaredSections() : [])
    for position in 0..<file.count {
      var (new, old): (NewItem, NewItem?) = try sides(at: position)
      if isMarkdown { new.section = new.section ?? "" }
      // A new row whose section is blank joins the one above it, where the list has no section without a name.
      if old == nil && !isMarkdown && new.section == "" && !baseSections.isEmpty && !baseSections.contains(Key("")) {
        new.section = nil
      }
      try version.add(new, for: old, inWholeList: isList, orElse: baseSections.first)
    }
    // Markdown cannot show an unnamed section that has no items, so it has not removed that.
    let showsUnnamed: Bool = try !isMarkdown || (base.count > 0 && base.item(at: 0).section == "")
    let edit: EditedVersion = .init(
      base: base, baseSections: baseSections.filter { showsUnnamed || !$0.text.isEmpty }, baseRevision: baseRevision,
      items: version.items,
      sections: version.sections,
      declaresSections: isMarkdown, origins: pairing.origins)
    return (version, edit)
  }

  /// Throws if an open task has made way for lines of which any could be its new title, and has fields that would go with it.
  func refuseDoubtfulRetitles() throws {
    for gap in pairing.gaps where gap.new.count != gap.old.count {
      for origin in gap.old {
        guard case let old = try base.item(at: origin), old.value.isForeignToMarkdown, old.value["done"] != true else {
          continue
        }
        let advice: String =
          "sync a new title apart from adding and removing its neighbours, or remove it with \(file.names.preference)"
        throw ListDBError(
          .conflict, "item \(quoted(old.id ?? "")) (\(old.value.excerpt)) may have been removed or retitled; \(advice)",
          line: try file.item(at: gap.new.lowerBound).line)
      }
    }
  }

  private func value(of new: NewItem, over old: NewItem, at origin: Int) throws -> JSON {
    switch file.format {
    case .csv, .tsv:
      return try file.table?.merge(new, over: old, dropsOthers: formerColumns == nil) {
        formerColumns?.contains($0) == false
      } ?? old.value
    case .markdown where !staysFlat:
      // The item gets its parent from the file, so a depth that version 1 put in its value goes, and an app's own once it is untrue.
      let before: NewItem = try shown.item(at: origin)
      let losesDepth: Bool =
        MarkdownItem(old.value).depth > 0 && (old.value.isMarkdownItem || new.depth != before.depth)
      return try MarkdownItem(new.value).merged(
        over: losesDepth ? old.value.removing("depth") : old.value, shownAs: MarkdownItem(before.value))
    case .json, .jsonLines: return formerColumns == nil ? new.value : new.value.keepingDigits(of: old.value)
    default: return old.value
    }
  }

  private func essence(of value: JSON) -> String {
    file.table?.essence(of: value) ?? (file.format == .lines ? value.lineText : value.sortedText)
  }

  /// An item without an id stands for an equal one: in its place, else in its section, else anywhere.
  private mutating func pairEqualItems() throws {
    let (file, base, edit): (ImportedItems, any ItemSource, FileEdit) = (file, base, self)
    guard file.idCount < file.count else { return }
    let hasSections: Bool = try file.count > 0 && file.spool.item(at: 0).section != nil
    func key(of item: NewItem, inSection: Bool) -> String {
      (inSection ? quoted(item.section ?? "") : "") + edit.essence(of: item.value)
    }
    try pairing.matchEnds {
      try file.spool.item(at: $0).id == nil && !hasSections ? file.item(at: $0).value.text : nil
    } old: {
      try base.item(at: $0).value.text
    }
    for inSection in hasSections ? [true, false] : [false] {
      let new: Pairing.Keys = {
        try file.spool.item(at: $0).id == nil ? key(of: file.item(at: $0), inSection: inSection) : nil
      }
      let old: Pairing.Keys = { key(of: try base.item(at: $0), inSection: inSection) }
      try pairing.matchEnds(new: new, old: old)
      try pairing.match(new: new, old: old)
    }
  }

  /// A spreadsheet saves the id `007` as `7`, and a long one as `4.11111E+15`, which may stand for several.
  private mutating func pairRespelledIDs(in table: Table) throws {
    let (file, base, column): (ImportedItems, any ItemSource, TableColumn) = (
      file, base, table.columns[table.idColumn ?? 0]
    )
    for digits in [17, 15, 6, 5, 4, 3] {
      for comparesCells in [true, false] {
        func key(of item: NewItem) -> String? {
          item.id?.spreadsheetKey(digits: digits).map { $0 + (comparesCells ? table.essence(of: item.value) : "") }
        }
        try pairing.match {
          try key(of: file.item(at: $0))
        } old: {
          try key(of: base.item(at: $0))
        } if: { new, old in
          let row: NewItem = try file.spool.item(at: new[0])
          let candidates: [String] = try old.compactMap { try base.item(at: $0).id }
          guard column.shows(JSON(string: candidates[0]), as: row.id ?? "") else { return false }
          guard !comparesCells, new.count + old.count > 2 else { return true }
          let choices: String = candidates.prefix(3).map(quoted).joined(separator: " or ")
          throw ListDBError(
            .duplicateID,
            "the id \(quoted(row.id ?? "")) is in several rows, or could stand for \(choices); put each row's own back, "
              + "and leave a new row's blank", line: row.line)
        }
      }
    }
  }
}

/// The new contents of a target, for a reload.
extension FileEdit: ItemSource {
  var count: Int { file.count }
  var hasNesting: Bool { file.hasNesting && !staysFlat }

  func item(at position: Int) throws -> NewItem { try sides(at: position).new }
}
