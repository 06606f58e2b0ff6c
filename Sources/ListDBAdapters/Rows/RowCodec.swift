#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// What differs between the sorts of item: how one becomes a record, and back.
protocol RowCoding<Item>: Sendable {
  associatedtype Item: ListElement

  /// The item's plain encoding. What is to be stored comes from ``RowCodec``, which also checks it.
  func encode(_ item: Item) throws -> Record
  func decode(_ record: Record) throws -> Item
  /// Decodes a JSON array of the values of records that have no kind, if it can.
  var arrayDecoder: (@Sendable (ArraySlice<UInt8>) throws -> [Item])? { get }
  /// What a record's value is the encoding of, or `nil` if the item holds the value as it is.
  func model(of item: Item) -> (any ListItem)?
  /// Whether ``hasUUIDs(kind:)`` is true for any kind.
  var mayHaveUUIDs: Bool { get }
  /// Whether the ids of rows of a kind are UUIDs, which may be stored in lower case.
  func hasUUIDs(kind: String?) -> Bool
}

extension RowCoding {
  var arrayDecoder: (@Sendable (ArraySlice<UInt8>) throws -> [Item])? { nil }
}

/// Decodes records for code that holds rows without knowing their type.
protocol RowDecoder: AnyObject, Sendable {
  /// Whether packing records would save it any work.
  var decodesArrays: Bool { get }

  func hold(_ record: Record) -> HeldRow
  func hold(_ records: PackedRecords) -> [HeldRow]
}

extension RowDecoder {
  func hold(_ records: [Record]) -> [HeldRow] {
    guard records.count > 1 else { return records.map(hold) }
    let loader: RowLoader = .init(count: records.count, for: self)
    for start in stride(from: 0, to: records.count, by: ListEditor.runLength) {
      loader.add(Array(records[start...].prefix(ListEditor.runLength)))
    }
    return loader.finish()
  }
}

/// How typed items are read and written, whatever their ``RowCoding``. It knows nothing of adapters.
final class RowCodec<Item: ListElement>: RowDecoder {
  let coding: any RowCoding<Item>
  /// Rows that were decoded to check a write, kept so that showing them does not decode them again.
  private let checkedRows: Locked<[Key: HeldRow]> = .init([:])

  init(_ coding: some RowCoding<Item>) { self.coding = coding }

  func hold(_ record: Record) -> HeldRow {
    if let row = checkedRows.withLock({ $0.isEmpty ? nil : $0.removeValue(forKey: Key(record.id)) }),
      row.record.value.text.hasSameBytes(as: record.value.text), row.record.hasSameKind(as: record)
    {
      return row
    }
    do {
      return HeldRow(record, value: try read(record))
    } catch {
      return HeldRow(record, undecodable: error)
    }
  }

  /// Rows that a write has just checked are decoded already.
  var decodesArrays: Bool { coding.arrayDecoder != nil && checkedRows.withLock(\.isEmpty) }

  func hold(_ records: PackedRecords) -> [HeldRow] {
    // If any of them is wrong, each is decoded by itself, and so gets its own error.
    guard let items = try? coding.arrayDecoder?(records.jsonArray), items.count == records.count,
      items.indices.allSatisfy({ isID(items[$0].id.idText, at: $0, of: records) })
    else { return records.map(hold) }
    return HeldRow.all(of: records, values: items)
  }

  /// Decodes a record, whose value must have the record's id.
  func read(_ record: Record) throws -> Item {
    let item: Item = try coding.decode(record)
    let id: String = item.id.idText
    guard isID(id, of: record) else {
      throw ListDBError(.undecodable, "its value has another id, \(quoted(id))")
    }
    return item
  }

  /// Decodes a record, or throws an error that names the item.
  func item(of record: Record) throws -> Item {
    do {
      return try read(record)
    } catch {
      throw record.undecodable(error)
    }
  }

  /// Returns a record that is about to be written, or throws if it could not be read again.
  func checked(_ record: Record) throws -> Record {
    do {
      let row: HeldRow = HeldRow(record, value: try read(record))
      checkedRows.withLock { $0[Key(record.id)] = row }
      return record
    } catch {
      throw ListDBError(
        .invalidInput,
        "item \(quoted(record.id)) was not written, because it could not be read back: "
          + "\(ListDBError(wrapping: error).message). A model must decode what it encodes, with the same id; "
          + "`let id = UUID()` makes a new id each time, so write `var id = UUID()`")
    }
  }

  /// Called when a write has ended, however it went.
  func forgetCheckedRows() { checkedRows.withLock { $0 = [:] } }
}

/// A UUID gives its id in capitals, and servers send it in lower case. A row keeps the spelling that it came with.
extension RowCodec {
  /// The id that a record's item gives.
  func idText(of record: Record) -> String {
    guard coding.hasUUIDs(kind: record.kind), let text = UUID(uuidString: record.id)?.uuidString else {
      return record.id
    }
    return text.lowercased() == record.id ? text : record.id
  }

  private func isID(_ id: String, of record: Record) -> Bool {
    id.hasSameBytes(as: record.id) || id.hasSameBytes(as: idText(of: record))
  }

  private func isID(_ id: String, at slot: Int, of records: PackedRecords) -> Bool {
    id.withBytes { id in records.withID(at: slot) { sameBytes($0, id) } } || isID(id, of: records[slot])
  }

  /// The ids that an item's may be stored as.
  func spellings(of id: String) -> [String] {
    guard coding.mayHaveUUIDs, UUID(uuidString: id)?.uuidString == id, id.lowercased() != id else { return [id] }
    return [id, id.lowercased()]
  }

  /// The id under which an item is stored, or would be.
  func storedID(for id: String, in lookup: (String) throws -> Record?) rethrows -> String {
    guard coding.mayHaveUUIDs, let lowerCase = spellings(of: id).dropFirst().first, let record = try lookup(lowerCase),
      idText(of: record) == id, try lookup(id) == nil
    else { return id }
    return record.id
  }
}

extension RowCodec where Item: ListItem {
  static var codable: RowCodec { RowCodec(CodableCoding()) }
}

private struct CodableCoding<Item: ListItem>: RowCoding {
  let mayHaveUUIDs: Bool = Item.hasUUIDs
  private let coding: ListCoding = Item.listCoding

  var arrayDecoder: (@Sendable (ArraySlice<UInt8>) throws -> [Item])? { { try coding.decode(array: $0) } }

  func encode(_ item: Item) throws -> Record { Record(id: item.id.idText, value: try coding.encode(item)) }
  func decode(_ record: Record) throws -> Item { try coding.decode(Item.self, from: record.value) }
  func model(of item: Item) -> (any ListItem)? { item }
  func hasUUIDs(kind: String?) -> Bool { mayHaveUUIDs }
}

extension ListItem {
  static var hasUUIDs: Bool { ID.self == UUID.self }
}
