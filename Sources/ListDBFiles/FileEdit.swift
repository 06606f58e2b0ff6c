/// A file as an edit of the items that it was written from, its *base*: which of those each of its items stands for, and what has been
/// changed in it. Whatever the file leaves as it was, or cannot show, stays as the base has it.
struct FileEdit: ItemSource {
  enum Purpose: Equatable {
    case replacing
    /// The base is only another list of items, which the file was not written from.
    case joining
    /// With the columns that a table had when it was written.
    case merging(formerColumns: Set<String>)
  }

  let file: ImportedItems
  let base: any ItemSource
  private(set) var pairing: Pairing
  private(set) var hints: [Int: EditedVersion.Hint] = [:]
  /// The base as Markdown shows it.
  private let shown: any ItemSource
  private let purpose: Purpose
  /// Whether the file is the unedited Markdown of a list whose values have depths, as those of version 1 do. It then stays flat.
  private var staysFlat: Bool = false

  init(_ file: ImportedItems, of base: any ItemSource, shown: (any ItemSource)?, for purpose: Purpose) throws {
    (self.file, self.base, self.shown, self.purpose) = (file, base, shown ?? base, purpose)
    pairing = Pairing(newCount: file.count, oldCount: base.count)
    guard base.count > 0 else { return }
    guard file.format != .markdown else {
      let markdown: MarkdownPairing = try .init(
        file, with: base, shown: self.shown, findsRetitled: ![.replacing, .joining].contains(purpose))
      (pairing, hints, staysFlat) = (markdown.whole, markdown.hints, markdown.isUneditedAndFlat)
      return
    }
    if file.hasIDs { try pairing.matchIDs(new: file.spool, old: base) }
    if file.hasIDs, let table = file.table { try pairRespelledIDs(in: table) }
    if file.idCount < file.count { try pairEqualItems() }
  }

  var count: Int { file.count }
  var hasNesting: Bool { file.hasNesting && !staysFlat }

  func item(at position: Int) throws -> NewItem { try sides(at: position).new }

  /// The file's item at a position, with all that it takes over, and the base's that it stands for.
  func sides(at position: Int) throws -> (new: NewItem, old: NewItem?) {
    let origin: Int = Int(pairing.origins[position])
    guard origin >= 0 else { return (try file.item(at: position), nil) }
    let old: NewItem = try base.item(at: origin)
    var new: NewItem = try file.table == nil ? file.item(at: position) : file.spool.item(at: position)
    // A JSON record with an id says that it has no kind if it replaces the item, or is a whole line of an export.
    let statesKind: Bool = file.format.isJSON && new.id != nil && (purpose == .replacing || new.mayLackParent)
    if !statesKind { new.kind = new.kind ?? old.kind }
    if staysFlat { new.depth = nil }
    (new.id, new.value) = (old.id, try atLine(new.line) { try value(of: new, over: old, at: origin) })
    return (new, old)
  }

  private func value(of new: NewItem, over old: NewItem, at origin: Int) throws -> JSON {
    switch file.format {
    case .csv, .tsv:
      return try file.table?.merge(new, over: old, dropsOthers: purpose == .replacing) { column in
        if case .merging(let former) = purpose { !former.contains(column) } else { purpose == .joining }
      } ?? old.value
    case .markdown where !staysFlat:
      // The item gets its parent from the file, so a depth that version 1 put in its value goes, and an app's own once it is untrue.
      let before: NewItem = try shown.item(at: origin)
      if before.value == new.value && old.value["depth"] == nil { return old.value }
      let losesDepth: Bool =
        MarkdownItem(old.value).depth > 0 && (old.value.isMarkdownItem || new.depth != before.depth)
      return try MarkdownItem(new.value).merged(
        over: losesDepth ? old.value.removing("depth") : old.value, shownAs: MarkdownItem(before.value))
    case .json, .jsonLines: return purpose == .replacing ? new.value : new.value.keepingDigits(of: old.value)
    default: return old.value
    }
  }

  /// An item without an id stands for an equal one: in its place, else in its section, else anywhere.
  private mutating func pairEqualItems() throws {
    let (file, base): (ImportedItems, any ItemSource) = (file, base)
    for inSection in try file.spool.item(at: 0).section == nil ? [false] : [true, false] {
      func key(of item: NewItem) -> String {
        let value: String =
          file.table?.comparisonKey(of: item.value)
          ?? (file.format == .lines ? item.value.lineText : item.value.sortedText)
        return inSection ? quoted(item.section ?? "") + value : value
      }
      let new: Pairing.Keys = { try file.spool.item(at: $0).id == nil ? key(of: file.item(at: $0)) : nil }
      try pairing.matchEnds(new: new, old: { key(of: try base.item(at: $0)) })
      try pairing.match(new: new, old: { key(of: try base.item(at: $0)) })
    }
  }

  /// A spreadsheet saves the id `007` as `7`, and a long one as `4.11111E+15`, which may stand for several.
  private mutating func pairRespelledIDs(in table: Table) throws {
    let (file, base): (ImportedItems, any ItemSource) = (file, base)
    // All that a `Double` has, the 15 digits that a spreadsheet keeps, and those that it shows in a column of some width.
    for (digits, comparesCells) in [17, 15, 6, 5, 4, 3].flatMap({ [($0, true), ($0, false)] }) {
      func key(of item: NewItem) -> String? {
        item.id?.spreadsheetKey(digits: digits).map { $0 + (comparesCells ? table.comparisonKey(of: item.value) : "") }
      }
      func isCertain(_ rows: [Int], _ origins: [Int]) throws -> Bool {
        let (row, ids): (NewItem, [String]) = try (
          file.spool.item(at: rows[0]), origins.prefix(3).compactMap { try base.item(at: $0).id }
        )
        guard table.columns[table.idColumn ?? 0].shows(JSON(string: ids[0]), as: row.id ?? "") else { return false }
        guard !comparesCells, rows.count + origins.count > 2 else { return true }
        let doubt: String = "is in several rows, or could stand for \(ids.map(quoted).joined(separator: " or "))"
        throw ListDBError(
          .duplicateID, "the id \(quoted(row.id ?? "")) \(doubt); put each row's own back, and leave a new row's blank",
          line: row.line)
      }
      try pairing.match(new: { try key(of: file.item(at: $0)) }, old: { try key(of: base.item(at: $0)) }, if: isCertain)
    }
  }
}
