/// What differs between the sorts of item: how one becomes a record, and back.
protocol RowCoding<Item>: Sendable {
  associatedtype Item: ListElement

  /// Gives items' plain encodings. What is to be stored comes from ``RowCodec``, which also checks it.
  ///
  /// Like the decoder, it keeps its buffers from one item to the next, and so is for one thread.
  func makeEncoder() -> (Item) throws -> Record
  func makeDecoder() -> (BorrowedItem) throws -> Item
  /// What a record's value is the encoding of, or `nil` if the item holds the value as it is.
  func model(of item: Item) -> (any ListItem)?
}

extension RowCoding {
  func encode(_ item: Item) throws -> Record { try makeEncoder()(item) }
}

/// Decodes records for code that holds rows without knowing their type.
protocol RowDecoder: AnyObject, Sendable {
  func hold(_ record: Record) -> HeldRow
  func hold(_ records: PackedRecords) -> [HeldRow]
}

extension RowDecoder {
  func hold(_ records: [Record]) -> [HeldRow] {
    guard records.count >= 8 else { return records.map(hold) }
    let pipeline: RunPipeline<ArraySlice<Record>, HeldRow, Never> = .init(count: records.count) { [self] run in
      let isTooLarge: Bool = run.reduce(0) { $0 + $1.byteCount } > HeldRow.sharedBytes
      return .success(isTooLarge ? run.map(hold) : hold(PackedRecords(run).trimmed()))
    }
    for run in records.runs { pipeline.add(run) }
    return pipeline.finish().get()
  }
}

/// How typed items are read and written, whatever their ``RowCoding``. It knows nothing of adapters.
final class RowCodec<Item: ListElement>: RowDecoder {
  typealias Decoder = (BorrowedItem) throws -> Item

  let coding: any RowCoding<Item>

  /// The row that was last decoded to check a write, kept so that showing it does not decode it again.
  private let lastChecked: Locked<HeldRow?> = .init(nil)

  init(_ coding: some RowCoding<Item>) { self.coding = coding }

  func hold(_ record: Record) -> HeldRow {
    func isOwn(_ row: HeldRow?) -> Bool {
      row?.record == record && row?.record.value.text.hasSameBytes(as: record.value.text) == true
    }
    if let row = lastChecked.withLock({ isOwn($0) ? exchange(&$0, with: nil) : nil }) { return row }
    do {
      return HeldRow(record, value: try read(record))
    } catch {
      return HeldRow(record, undecodable: error)
    }
  }

  func hold(_ records: PackedRecords) -> [HeldRow] {
    guard records.byteCount <= HeldRow.sharedBytes else { return records.map(hold) }
    // If any of them is wrong, each is held by itself, and so with its own error.
    guard let items = try? items(of: records) else { return records.map(hold) }
    return HeldRow.all(of: records, values: items)
  }

  /// Decodes records, whose values must have the records' ids. It is for one thread.
  func makeDecoder() -> Decoder {
    let decode: Decoder = coding.makeDecoder()
    return { stored in
      let item: Item = try decode(stored)
      let id: String = item.id.idText
      guard id.withBytes({ sameBytes($0, stored.id) }) || id.isSameID(as: stored.record.id) else {
        throw ListDBError(.undecodable, "its value has another id, \(quoted(id))")
      }
      return item
    }
  }

  func read(_ record: Record) throws -> Item { try record.borrowed(makeDecoder()) }

  /// Decodes a record, or throws an error that names the item.
  func item(of record: Record) throws -> Item {
    do {
      return try read(record)
    } catch {
      throw record.undecodable(error)
    }
  }

  /// Decodes records, or throws an error that names one that cannot be.
  func items(of records: PackedRecords, by kept: Decoder? = nil) throws -> [Item] {
    let decode: Decoder = kept ?? makeDecoder()
    var items: [Item] = []
    items.reserveCapacity(records.count)
    try records.withItems { stored in
      for slot in records.indices {
        do {
          items.append(try decode(stored(slot)))
        } catch {
          throw records[slot].undecodable(error)
        }
      }
    }
    return items
  }

  /// The same for the items at some flat indices.
  func items(in range: Range<Int>, of editor: ListEditor) throws -> [Item] {
    let pipeline: RunPipeline<PackedRecords, Item, any Error> = .init(count: range.count) { run in
      Result { try self.items(of: run) }
    }
    try editor.forEachPackedRun(in: range) {
      pipeline.add($0)
      return true
    }
    return try pipeline.finish().get()
  }

  /// Returns a record that is about to be written, or throws if it could not be read again. `decode` is for one of many.
  func checked(_ record: Record, by decode: Decoder? = nil) throws -> Record {
    do {
      let item: Item = try record.borrowed(decode ?? makeDecoder())
      if decode == nil { lastChecked.withLock { $0 = HeldRow(record, value: item) } }
      return record
    } catch {
      throw ListDBError(
        .invalidInput,
        "item \(quoted(record.id)) was not written, because it could not be read back: "
          + "\(ListDBError(wrapping: error).message). A model must decode what it encodes, with the same id; "
          + "`let id = UUID()` makes a new id each time, so write `var id = UUID()`")
    }
  }
}

extension RowCodec where Item: ListItem {
  static var codable: RowCodec { (Item.self as? any JoinedRow.Type)?.codec as? RowCodec ?? RowCodec(CodableCoding()) }
}

private struct CodableCoding<Item: ListItem>: RowCoding {
  func makeEncoder() -> (Item) throws -> Record {
    let encoder: ModelEncoder = .init()
    return { Record(id: $0.id.idText, value: try encoder.encode($0)) }
  }

  func makeDecoder() -> (BorrowedItem) throws -> Item {
    let decoder: ModelDecoder = .init()
    return { try decoder.item(Item.self, from: $0) }
  }

  func model(of item: Item) -> (any ListItem)? { item }
}

extension ModelDecoder {
  /// Decodes an item's value. One without an `id`, as a script, a Markdown file or totals give it, gets the item's.
  func item<Model: ListItem>(_ type: Model.Type, from stored: BorrowedItem) throws -> Model {
    do {
      return try decode(type, from: stored.value, isLegacy: stored.isLegacy)
    } catch let failure as ListDBError where isTextID(Model.ID.self) || Model.ID.self is any BinaryInteger.Type {
      guard let value = try? Model.listCoding.upgraded(stored.record.value), value.members != nil, value["id"] == nil
      else { throw failure }
      let isText: Bool = isTextID(Model.ID.self)
      func model(withID id: String) throws -> Model {
        try value.merging(["id": (isText ? nil : Int(id).map(JSON.init(int:))) ?? JSON(string: id)]).text.withBytes {
          try decode(type, from: $0, isLegacy: stored.isLegacy)
        }
      }
      do {
        // Its `CodingKeys` may have given that key to another property.
        let probe: String = !isText ? "86" : "00000000-0000-0000-0000-000000000000"
        guard try model(withID: probe).id.idText == probe else { throw failure }
        return try model(withID: stored.record.id)
      } catch var error as ListDBError {
        // No model wrote this row, so what else it lacks must not keep an adapter from opening.
        error.misfit = failure.misfit
        throw error
      }
    }
  }
}
