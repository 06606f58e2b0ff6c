/// What can be asked of a ``Joined`` without knowing its types.
protocol JoinedRow {
  /// How many references it includes.
  static var depth: Int { get }
  /// Its ``RowCodec``.
  static var codec: AnyObject { get }
}

extension Joined: JoinedRow {
  static var depth: Int { 1 + ((Item.self as? any JoinedRow.Type)?.depth ?? 0) }
  static var codec: AnyObject { RowCodec(JoinedCoding<Item, Other>()) }
}

/// A coding whose rows have several models, each with its own upgrade.
protocol JoinedUpgrades {
  var hasUpgrade: Bool { get }
  /// As ``RowCodec/upgraded(_:)``, for the item and all that it includes.
  func upgraded(_ stored: Record) -> Record?
}

private struct JoinedCoding<Item: ListItem, Other: Codable & Equatable & Sendable>: RowCoding, JoinedUpgrades {
  private let own: RowCodec<Item> = .codable
  private let others: IncludedCoding<Other>? = .init()
  /// The place of its field among those that a row includes.
  private let position: Int = Joined<Item, Other>.depth - 1

  var hasUpgrade: Bool { own.hasUpgrade || others?.hasUpgrade == true }

  func makeEncoder() -> (Joined<Item, Other>) throws -> Record {
    let encode: (Item) throws -> Record = own.coding.makeEncoder()
    return { row in
      let record: Record = try encode(row.item)
      let field: Included.Field = .init(name: Key(""), isMany: false, items: try others?.encode(row.included) ?? [])
      return record.including(Included((record.included?.fields ?? []) + [field]))
    }
  }

  func makeDecoder() -> (BorrowedItem) throws -> Joined<Item, Other> {
    let (decode, decodeOthers): (RowCodec<Item>.Decoder, (([Record]) throws -> Other?)?) = (
      own.coding.makeDecoder(), others?.makeDecoder()
    )
    return { stored in
      guard let field = stored.included?.fields.dropFirst(position).first else {
        throw ListDBError(
          .undecodable, "it includes no \(Other.self); read it through a query that includes its reference")
      }
      guard let included = try decodeOthers?(field.items) else {
        throw ListDBError(
          .undecodable,
          "its \(field.name.text) leads to \(counted(field.items.count, "item")), which is no \(Other.self)")
      }
      return Joined(try decode(stored), showing: included)
    }
  }

  func model(of row: Joined<Item, Other>) -> (any ListItem)? { own.coding.model(of: row.item) }

  func upgraded(_ stored: Record) -> Record? {
    let record: Record = own.upgraded(stored) ?? stored
    let fields: [Included.Field] = (record.included?.fields ?? []).enumerated().map { place, field in
      place != position
        ? field
        : Included.Field(name: field.name, isMany: field.isMany, items: field.items.map { others?.upgraded($0) ?? $0 })
    }
    return record.including(Included(fields)) == stored ? nil : record.including(Included(fields))
  }
}

/// Goes between the records that a reference leads to and a model, an optional one, or an array of them.
private struct IncludedCoding<Value>: Sendable {
  let hasUpgrade: Bool
  let upgraded: @Sendable (Record) -> Record?
  let encode: @Sendable (Value) throws -> [Record]
  /// The decoder gives `nil` for too few or too many records.
  let makeDecoder: @Sendable () -> ([Record]) throws -> Value?

  /// `nil` for any other type.
  init?() {
    func ofOne<Model: ListItem>(_ type: Model.Type) -> Any {
      IncludedCoding<Model>(wrap: { (models: [Model]) in models.count == 1 ? models[0] : nil }, unwrap: { [$0] })
    }
    func ofSome<Holder: ItemHolder>(_ type: Holder.Type) -> Any {
      IncludedCoding<Holder>(wrap: { Holder.holding($0) }, unwrap: { $0.held })
    }
    let coding: Any? =
      (Value.self as? any ListItem.Type).map { ofOne($0) } ?? (Value.self as? any ItemHolder.Type).map { ofSome($0) }
    guard let coding = coding as? IncludedCoding else { return nil }
    self = coding
  }

  private init<Model: ListItem>(
    wrap: @escaping @Sendable ([Model]) -> Value?, unwrap: @escaping @Sendable (Value) -> [Model]
  ) {
    let codec: RowCodec<Model> = .codable
    (hasUpgrade, upgraded) = (codec.hasUpgrade, { codec.upgraded($0) })
    encode = { try unwrap($0).map(codec.coding.makeEncoder()) }
    makeDecoder = {
      let decode: RowCodec<Model>.Decoder = codec.makeDecoder()
      return { records in
        wrap(
          try records.map { record in
            do {
              return try record.borrowed(decode)
            } catch {
              throw record.undecodable(error)
            }
          })
      }
    }
  }
}

private protocol ItemHolder: Sendable {
  associatedtype Model: ListItem

  /// `nil` if it cannot hold so many.
  static func holding(_ models: [Model]) -> Self?
  var held: [Model] { get }
}

extension Optional: ItemHolder where Wrapped: ListItem {
  fileprivate static func holding(_ models: [Wrapped]) -> Self? { models.count <= 1 ? .some(models.first) : .none }
  fileprivate var held: [Wrapped] { map { [$0] } ?? [] }
}

extension Array: ItemHolder where Element: ListItem {
  fileprivate static func holding(_ models: [Element]) -> Self? { models }
  fileprivate var held: [Element] { self }
}
