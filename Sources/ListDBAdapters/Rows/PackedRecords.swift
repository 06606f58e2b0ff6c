/// A run of small records in one buffer: their values as a JSON array, and then the ids that no value has in it.
///
/// A string each would double their memory, and the array can be decoded as it is.
struct PackedRecords: RandomAccessCollection, Sendable {
  private var bytes: [UInt8] = []
  /// Where each value starts, and where the array ends.
  private var offsets: [UInt16] = []
  private var ids: [Range<UInt16>] = []

  /// `nil` if the records are too few or too large to gain by it, or have kinds.
  init?(_ records: [Record]) {
    guard records.count >= 8, records.reduce(1, { $0 + $1.byteCount + 1 }) <= UInt16.max,
      records.allSatisfy({ $0.kind == nil })
    else { return nil }
    bytes.reserveCapacity(records.reduce(1) { $0 + $1.value.text.utf8.count + 1 })
    offsets.reserveCapacity(records.count + 1)
    for record in records {
      bytes.append(bytes.isEmpty ? .openBracket : .comma)
      offsets.append(UInt16(bytes.count))
      bytes.append(record.value.text)
    }
    bytes.append(.closeBracket)
    offsets.append(UInt16(bytes.count))
    ids = zip(records, offsets).map { record, start in
      let inValue: Int? = record.value.text.withBytes { value in record.id.withBytes { value.firstOffset(of: $0) } }
      let first: Int = inValue.map { Int(start) + $0 } ?? bytes.count
      if inValue == nil { bytes.append(record.id) }
      return UInt16(first)..<UInt16(first + record.id.utf8.count)
    }
  }

  var startIndex: Int { 0 }
  var endIndex: Int { ids.count }

  var jsonArray: ArraySlice<UInt8> { bytes[..<Int(offsets[count])] }

  subscript(slot: Int) -> Record {
    Record(id: id(at: slot), value: JSON(trusted: text(Int(offsets[slot])..<Int(offsets[slot + 1]) - 1)))
  }

  func id(at slot: Int) -> String { withID(at: slot) { String(decoding: $0, as: UTF8.self) } }

  /// Spares making a string of it.
  func withID<Value>(at slot: Int, _ body: (Bytes) -> Value) -> Value {
    bytes.withUnsafeBufferPointer { body($0.part(Int(ids[slot].lowerBound)..<Int(ids[slot].upperBound))) }
  }

  private func text(_ range: Range<Int>) -> String {
    bytes.withUnsafeBufferPointer { String(decoding: $0.part(range), as: UTF8.self) }
  }
}
