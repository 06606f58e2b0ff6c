/// Turns values into bytes that sort as a ``ListSort`` has them. No key starts another, so those of several fields can be
/// joined.
struct SortKeyWriter {
  /// The first byte of a key. A descending sort inverts all but those that stand at either end in both directions.
  private enum Rank: UInt8 {
    case emptyFirst = 0
    case listed = 2
    case bool, number, text, uuid, compound
    /// What is no number in a numeric sort, or is not among the values of a stated order.
    case other = 254
    case emptyLast = 255
  }

  private let isDescending: Bool
  private let isNumeric: Bool
  private let isExact: Bool
  private let emptyRank: Rank
  private let positions: [Key: Int]
  private let zone: Zone

  init(_ sort: ListSort, in zone: Zone) {
    (isDescending, isNumeric, self.zone) = (sort.isDescending, sort.isNumeric, zone)
    // Text such as `1850-03` is not taken for a month, but where all are months their bytes are in order.
    isExact = sort.isExact || sort.field.functions.last == .month
    emptyRank = sort.hasNullsFirst ? .emptyFirst : .emptyLast
    positions = Dictionary(zip(sort.order.map { FieldValue.read($0, Self.name) }, 0...)) { first, _ in first }
  }

  func append(_ given: FieldValue, to key: inout [UInt8]) {
    let value: FieldValue = isNumeric ? given.numeric : given
    let position: Int? = positions.isEmpty ? nil : positions[Self.name(of: value)]
    guard position != nil || !value.isEmpty else { return key.append(emptyRank.rawValue) }
    if position == nil && !positions.isEmpty || isNumeric && !value.isNumber { key.append(Rank.other.rawValue) }
    let start: Int = key.count
    if let position {
      key.append(Rank.listed.rawValue)
      withUnsafeBytes(of: UInt32(position).bigEndian) { key.append(contentsOf: $0) }
    } else {
      appendAscending(value, to: &key)
    }
    if isDescending { key.invert(from: start) }
  }

  /// Bytes that sort as the groups do. Values that tie have sections of their own, and those need an order.
  func key(ofGroup heading: Heading) -> [UInt8] {
    var key: [UInt8] = []
    FieldValue.read(heading.header ?? .null) { append($0, to: &key) }
    key.append(heading.id.text)
    return key
  }

  private func appendAscending(_ value: FieldValue, to key: inout [UInt8]) {
    switch value {
    case .bool(let isTrue): key += [Rank.bool.rawValue, isTrue ? 1 : 0]
    case .number(let number):
      key.append(Rank.number.rawValue)
      number.appendKey(to: &key)
    case .text(let text) where isExact:
      key.append(Rank.text.rawValue)
      key.append(terminated: text)
    case .text(let text):
      if let time = Timestamp(text) {
        // A time stands among the numbers as seconds since 2001, which is how legacy values have their dates.
        zone.instant(of: time).description.withBytes { FieldValue.read($0) { appendAscending($0, to: &key) } }
      } else if text.isUUID {
        // Its digits are no numbers, and those of version 7 are in the order of time.
        key.append(Rank.uuid.rawValue)
        key += text.lazy.map(\.lowerCased)
      } else {
        key.append(Rank.text.rawValue)
        Collation.appendKey(of: text, to: &key)
      }
    case .null, .compound: key.append(Rank.compound.rawValue)
    }
  }

  /// What a stated order knows a value by. An enum without raw values is an object with its case's name for a key.
  private static func name(of value: FieldValue) -> Key {
    let json: JSON = value.json
    return Key(json.string ?? json.members?.first?.key ?? json.text)
  }
}

extension FieldValue {
  fileprivate var isNumber: Bool { if case .number = self { true } else { false } }
}
