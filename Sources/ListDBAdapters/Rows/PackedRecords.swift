/// A run of small records in one buffer: their values as a JSON array, and then their ids.
///
/// A string each would double their memory, and the array can be decoded as it is.
struct PackedRecords: RandomAccessCollection, Sendable {
  private var bytes: [UInt8] = []
  /// Where each value starts and where the array ends, which is where the first id starts; and where each id ends.
  private var offsets: [UInt16] = []

  /// `nil` if the records are too few or too large to gain by it, or have kinds.
  init?(_ records: [Record]) {
    let size: Int = records.reduce(1) { $0 + $1.byteCount + 1 }
    guard records.count >= 8, size <= UInt16.max, records.allSatisfy({ $0.kind == nil }) else { return nil }
    bytes.reserveCapacity(size)
    offsets.reserveCapacity(2 * records.count + 1)
    for record in records {
      bytes.append(bytes.isEmpty ? .openBracket : .comma)
      offsets.append(UInt16(bytes.count))
      bytes.append(record.value.text)
    }
    bytes.append(.closeBracket)
    offsets.append(UInt16(bytes.count))
    for record in records {
      bytes.append(record.id)
      offsets.append(UInt16(bytes.count))
    }
  }

  var startIndex: Int { 0 }
  var endIndex: Int { offsets.count / 2 }

  var jsonArray: ArraySlice<UInt8> { bytes[..<Int(offsets[count])] }

  subscript(slot: Int) -> Record {
    Record(id: id(at: slot), value: JSON(trusted: text(Int(offsets[slot])..<Int(offsets[slot + 1]) - 1)))
  }

  func id(at slot: Int) -> String { text(Int(offsets[count + slot])..<Int(offsets[count + slot + 1])) }

  private func text(_ range: Range<Int>) -> String {
    bytes.withUnsafeBufferPointer { String(decoding: $0.part(range), as: UTF8.self) }
  }
}

/// Records that wait to be decoded, packed where they can be.
struct RecordRuns: Sendable {
  enum Run: Sendable {
    case packed(PackedRecords)
    case loose([Record])
  }

  private(set) var runs: [Run] = []
  private let packs: Bool

  init(for decoder: any RowDecoder) { packs = decoder.decodesArrays }

  /// `records` are at most ``ListEditor/runLength``.
  mutating func append(_ records: [Record]) {
    runs.append((packs ? PackedRecords(records) : nil).map(Run.packed) ?? .loose(records))
  }
}
