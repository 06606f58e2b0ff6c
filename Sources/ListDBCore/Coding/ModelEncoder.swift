#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// Encodes models straight to compact JSON with sorted keys, and gives what `JSONEncoder` would in the same styles. One
/// thread may use it at a time.
package final class ModelEncoder {
  @exclusivity(unchecked) private var output: EncoderOutput

  /// `coding` is for whatever has none of its own.
  package init(coding: ListCoding = .standard) { output = EncoderOutput(coding: coding) }

  package func encode(_ value: some Encodable) throws -> JSON {
    // A model may have kept its `Encoder`, and must not write into the next one's text.
    if !isKnownUniquelyReferenced(&output) { output = EncoderOutput(coding: output.scope.coding) }
    try output.record(value)
    return try output.json(of: 0)
  }
}

/// The encoder of one value within the output.
struct ValueEncoder: Encoder, SingleValueEncodingContainer {
  let output: EncoderOutput
  /// Its place in ``EncoderOutput/nodes``.
  let node: Int

  var codingPath: [any CodingKey] { output.path(to: node) }
  var userInfo: [CodingUserInfoKey: Any] { [:] }

  func container<Name: CodingKey>(keyedBy type: Name.Type) -> KeyedEncodingContainer<Name> {
    output.open(node, as: .object)
    return KeyedEncodingContainer(MemberEncoder(object: self))
  }

  func unkeyedContainer() -> any UnkeyedEncodingContainer {
    output.open(node, as: .array)
    return ElementEncoder(array: self)
  }

  func singleValueContainer() -> any SingleValueEncodingContainer { self }

  func encodeNil() { write("null") }
  func encode(_ value: Bool) { write(value ? "true" : "false") }
  func encode(_ value: String) { output.setScalar(node) { JSONString.append(value, to: &$0) } }
  func encode(_ value: Double) throws { try write(floatingPoint: value) }
  func encode(_ value: Float) throws { try write(floatingPoint: value) }
  func encode(_ value: some FixedWidthInteger & Encodable) { write(value.description) }

  func encode<Value: Encodable>(_ value: Value) throws {
    if Value.self == String.self { return encode(sameValue(value) as String) }
    if Value.self == Date.self { return try write(date: sameValue(value)) }
    if Value.self == Data.self { return try write(data: sameValue(value)) }
    if Value.self == URL.self { return encode((sameValue(value) as URL).absoluteString) }
    if Value.self == Decimal.self { return try write(decimal: sameValue(value)) }
    guard output.nodes[node].depth <= Limits.valueDepth else { throw Limits.tooDeep }
    let wasUnset: Bool = output.nodes[node].kind == .unset
    if Value.self == UUID.self { return try value.encode(to: self) }
    if output.scope.isSnakeCase && Value.self is any StringKeyed.Type { output.nodes[node].keepsKeys = true }
    let own: CodingScope? = output.scope.scope(for: Value.self, isOutermost: node == 0)
    let outer: CodingScope? = own.map { exchange(&output.scope, with: $0) }
    defer { if let outer { output.scope = outer } }
    output.sources?[node, default: []].append((value, output.scope))
    do {
      try value.encode(to: self)
      if own?.coding.hasUpgradeOrDefaults == true { try output.addNullsForDefaults(to: node) }
    } catch {
      // A model may catch this, and write something else.
      if wasUnset { output.unset(node) }
      throw error
    }
  }

  func write(_ json: String) { output.setScalar(node) { $0.append(json) } }

  private func write(floatingPoint number: some BinaryFloatingPoint & CustomStringConvertible) throws {
    guard number.isFinite else {
      guard let spelling = output.scope.coding.nonFiniteNumbers?.spelling else { throw noNumber(number) }
      return encode(number.isNaN ? spelling.nan : number > 0 ? spelling.infinity : spelling.negativeInfinity)
    }
    let text: String = number.description
    write(text.hasSuffix(".0") ? String(text.dropLast(2)) : text)
  }

  private func write(decimal: Decimal) throws {
    guard !decimal.isNaN else { throw noNumber(decimal) }
    write(decimal.description)
  }

  private func write(date: Date) throws {
    switch output.scope.coding.dates?.encoding {
    case nil: encode(try date.isoText())
    case .deferredToDate: try date.encode(to: self)
    case .secondsSince1970: try encode(date.timeIntervalSince1970)
    case .millisecondsSince1970: try encode(1000 * date.timeIntervalSince1970)
    case .custom(let write): try write(date, self)
    default: try encodeByFoundation(date)
    }
  }

  private func write(data: Data) throws {
    switch output.scope.coding.data?.encoding ?? .base64 {
    case .base64: encode(data.base64EncodedString())
    case .deferredToData: try data.encode(to: self)
    case .custom(let write): try write(data, self)
    @unknown default: try encodeByFoundation(data)
    }
  }

  /// For a single value whose rules only Foundation knows.
  private func encodeByFoundation(_ value: some Encodable) throws {
    let encoder: JSONEncoder = .init()
    (encoder.dateEncodingStrategy, encoder.dataEncodingStrategy) = (
      output.scope.coding.dates?.encoding ?? .deferredToDate, output.scope.coding.data?.encoding ?? .base64
    )
    write(try JSON(parsing: String(decoding: encoder.encode(value), as: UTF8.self)).text)
  }

  private func noNumber(_ value: some CustomStringConvertible) -> EncodingError {
    .invalidValue(
      value, EncodingError.Context(codingPath: codingPath, debugDescription: "JSON has no number for \(value)"))
  }
}
