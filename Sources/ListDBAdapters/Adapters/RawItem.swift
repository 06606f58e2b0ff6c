/// A row as it is stored, for programs that show lists of any shape.
public struct RawItem: ListElement {
  /// The id.
  public let id: String
  /// The kind.
  public var kind: String?
  /// The value.
  public var value: JSON
  /// In a query that includes references, what they lead to. It is never stored.
  public var included: JSON? { includedItems?.json }
  fileprivate var includedItems: Included?

  /// Makes a row, with a new id unless one is given.
  public init(id: String? = nil, kind: String? = nil, value: JSON) {
    self.id = id ?? NewItem(value: value).statedID ?? generateID()
    self.kind = kind
    self.value = value
  }
}

extension RowCodec where Item == RawItem {
  static var raw: RowCodec { RowCodec(RawCoding()) }
}

private struct RawCoding: RowCoding {
  func makeEncoder() -> (RawItem) throws -> Record {
    { Record(id: $0.id, kind: $0.kind, value: $0.value).including($0.includedItems) }
  }

  func makeDecoder() -> (BorrowedItem) throws -> RawItem {
    { stored in
      let record: Record = stored.record
      var item: RawItem = .init(id: record.id, kind: record.kind, value: record.value)
      item.includedItems = record.included
      return item
    }
  }

  func model(of item: RawItem) -> (any ListItem)? { nil }
}

extension ListAdapter where Item == RawItem {
  /// Loads a list without decoding it.
  public convenience init(store: ListStore, list: String) throws {
    try self.init(store: store, list: TypedList(target: Target(list: list), codec: .raw))
  }
}

extension ListWindow where Item == RawItem {
  /// Loads part of a target without decoding it.
  public convenience init(
    store: ListStore, target: some TargetConvertible, extent: WindowExtent, skippingCollapsed: Bool = false
  )
    throws
  {
    try self.init(
      store: store, target: TypedList(target: target.target, codec: .raw), extent: extent,
      skippingCollapsed: skippingCollapsed
    )
  }
}

extension LazyListAdapter where Item == RawItem {
  /// Opens a target whose rows are read without being decoded.
  public convenience init(store: ListStore, target: some TargetConvertible) throws {
    try self.init(store: store, target: TypedList(target: target.target, codec: .raw))
  }
}

extension TypedQuery where Item: ListItem {
  /// The totals of a query that has no model, as rows of this one. It goes by the values as they are stored.
  public init(totals query: ListQuery) {
    self.init(codec: .codable, source: SourceModel(codec: RowCodec<RawItem>.raw)) {
      guard !query.totals.isEmpty else { throw ListDBError(.invalidInput, "the query has no totals") }
      return query
    }
  }
}
