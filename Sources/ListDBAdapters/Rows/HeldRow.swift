/// A record and what became of decoding it.
struct HeldRow: Sendable {
  fileprivate let page: RowPage
  /// As small as it is so that `hasChildren` takes no room.
  private let shortSlot: Int32
  /// Set only where a row is handed out, since it depends on the next one.
  var hasChildren: Bool = false

  init<Item: ListElement>(_ record: Record, value: Item) { self.init(page: SingleRow(record, value: value), slot: 0) }

  init(_ record: Record, undecodable error: any Error) {
    self.init(page: FailedRow(record, cause: record.undecodable(error)), slot: 0)
  }

  /// A stand-in for a row that is not to be had. Its id is empty, as no item's is.
  init(unread cause: ListDBError) {
    self.init(page: FailedRow(Record(id: "", value: JSON(string: "")), cause: cause), slot: 0)
  }

  /// Fills a place that has no row.
  static let vacant: HeldRow = .init(unread: ListDBError(.notFound, "there is no such row"))

  fileprivate init(page: RowPage, slot: Int) { (self.page, shortSlot) = (page, Int32(truncatingIfNeeded: slot)) }

  fileprivate var slot: Int { Int(shortSlot) }

  /// The most bytes of records that are held together, since any one row of them keeps all alive.
  static let sharedBytes: Int = 1 << 16

  /// The rows of records that were decoded together.
  static func all<Item: ListElement>(of records: PackedRecords, values: [Item]) -> [HeldRow] {
    let page: RowPage = PackedRows(records, values: values)
    return values.indices.map { HeldRow(page: page, slot: $0) }
  }

  var record: Record { page.record(at: slot) }
  var id: String { page.id(at: slot) }
  var idHash: UInt32 { page.idHash(at: slot) }
  var nesting: Nesting { page.nesting(at: slot) }
  /// Why it could not be decoded.
  var error: ListDBError? { page.error }

  func item<Item: ListElement>() -> Item? { (page as? DecodedPage<Item>)?.value(at: slot) }

  func withChildren(_ hasChildren: Bool) -> HeldRow {
    var row: HeldRow = self
    row.hasChildren = hasChildren
    return row
  }
}

/// A row that could be decoded, for code that asks for its item many times.
struct DecodedRow<Item: ListElement> {
  private let page: DecodedPage<Item>
  private let slot: Int

  init?(_ row: HeldRow) {
    guard let page = row.page as? DecodedPage<Item> else { return nil }
    (self.page, slot) = (page, row.slot)
  }

  var value: Item { page.value(at: slot) }
  var record: Record { page.record(at: slot) }
  var held: HeldRow { HeldRow(page: page, slot: slot) }
}

extension Record {
  func undecodable(_ error: any Error) -> ListDBError {
    let cause: ListDBError = .init(wrapping: error)
    var own: ListDBError = .init(.undecodable, "item \(quoted(id)): \(cause.message)")
    own.misfit = cause.misfit
    return own
  }
}

extension [HeldRow] {
  /// Throws if the rows that an adapter opens with show that its model does not fit the list. It would look empty, or lack
  /// all its older rows. One that only cannot read some rows, such as those with a newer version's enum case, opens.
  func requireFittingModel() throws {
    if let error = first(where: { $0.error?.misfit == .certain })?.error { throw error }
    if let error = first?.error, allSatisfy({ $0.error?.misfit == .possible }) { throw error }
  }
}

/// Where one or more rows are kept. Its subclasses keep the code that holds rows free of generics.
///
/// Unchecked because the class is not final; it and all its subclasses are immutable.
private class RowPage: @unchecked Sendable {
  var error: ListDBError? { nil }

  func record(at slot: Int) -> Record { preconditionFailure("each subclass has its own") }
  func id(at slot: Int) -> String { record(at: slot).id }
  func nesting(at slot: Int) -> Nesting { record(at: slot).nesting }
  func idHash(at slot: Int) -> UInt32 { id(at: slot).withBytes(KeysByID.hash) }
}

// These are unchecked as their superclass is.

private class DecodedPage<Item: ListElement>: RowPage, @unchecked Sendable {
  func value(at slot: Int) -> Item { preconditionFailure("each subclass has its own") }
}

private final class SingleRow<Item: ListElement>: DecodedPage<Item>, @unchecked Sendable {
  private let record: Record
  private let value: Item

  init(_ record: Record, value: Item) { (self.record, self.value) = (record, value) }

  override func record(at slot: Int) -> Record { record }
  override func value(at slot: Int) -> Item { value }
}

private final class PackedRows<Item: ListElement>: DecodedPage<Item>, @unchecked Sendable {
  private let records: PackedRecords
  private let values: [Item]

  init(_ records: PackedRecords, values: [Item]) { (self.records, self.values) = (records, values) }

  override func record(at slot: Int) -> Record { records[slot] }
  override func id(at slot: Int) -> String { records.withItem(at: slot) { String(decoding: $0.id, as: UTF8.self) } }
  override func nesting(at slot: Int) -> Nesting { records.withItem(at: slot) { Nesting(stored: $0.nesting) } }
  override func idHash(at slot: Int) -> UInt32 { records.withItem(at: slot) { KeysByID.hash($0.id) } }
  override func value(at slot: Int) -> Item { values[slot] }
}

private final class FailedRow: RowPage, @unchecked Sendable {
  private let record: Record
  private let cause: ListDBError

  init(_ record: Record, cause: ListDBError) { (self.record, self.cause) = (record, cause) }

  override var error: ListDBError? { cause }
  override func record(at slot: Int) -> Record { record }
}
