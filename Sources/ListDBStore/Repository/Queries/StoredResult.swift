/// A stored query's list as a ``QueryUpdate`` sees it. Its edits go to the tables, and then to the transaction.
struct StoredResult: QueryResult {
  /// What its rows included before the transaction, and what they do now.
  typealias InclusionChange = (old: Inclusion?, new: Inclusion?)

  let rows: QueryRows
  private let list: Session.List
  /// `nil` if it is only to be read.
  private let transaction: Transaction?
  private let wasEdited: Bool
  /// What the query's sort reads beyond its items.
  var joiner: Joiner?
  /// Set if any row may include other items than it did.
  var inclusionChange: InclusionChange?

  init(_ list: Session.List, in transaction: Transaction?) {
    (self.list, self.transaction, rows) = (list, transaction, QueryRows(of: list.rows))
    wasEdited = transaction?.touched[Key(list.rows.name)]?.hasChanged == true
  }

  var exists: Bool { list.rows.exists }
  var isOutline: Bool { list.rows.contents.isOutline }
  var sectionCount: Int { get throws { try rows.sectionCount } }

  func section(_ id: Key) throws -> SectionInfo? { try rows.section(id) }
  func section(at position: Int) throws -> SectionInfo { try rows.section(at: position) }
  func spot(ofKey key: ItemKey) throws -> Spot? { try rows.spot(ofKey: key) }
  func keys(at range: Range<Int>, in section: Key) throws -> [ItemKey] { try rows.keys(at: range, in: section) }

  func outline(of section: Key) throws -> (rows: any OutlineRows, start: Int) { (try rows.outline(of: section), 0) }

  func landmark(near row: Int, in section: Key, within distance: Int) throws -> (
    row: Int, key: ItemKey, record: Record
  )? {
    try rows.landmark(near: row, in: section, within: distance, joining: joiner)
  }

  /// A value that is back to what was committed is no news, unless the query may have told of one in between.
  func isOutdated(_ key: ItemKey) throws -> Bool {
    guard let transaction, case let revision = transaction.cursor.revision,
      try inclusionChange != nil || transaction.report.ownItemCount > 0 && list.rows.items.isRetired(key, by: revision)
    else { return false }
    return try wasEdited
      || list.rows.rows(ofKeys: [key], including: inclusionChange?.old, at: revision - 1)
        != list.rows.rows(ofKeys: [key], including: inclusionChange?.new, at: nil)
  }

  func apply(_ edit: FeedEdit) throws {
    try rows.apply(edit)
    try transaction?.record(keyed: edit, in: list)
  }
}
