#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// Encodes models straight to compact JSON with sorted keys, and gives what `JSONEncoder` would. One thread may use it at
/// a time.
package final class ModelEncoder {
  @exclusivity(unchecked) private var output: EncoderOutput

  package init(coding: ListCoding) { output = EncoderOutput(coding: coding) }

  /// Encodes a whole model, to which the coding's defaults apply.
  package func encode<Model: Codable>(_ model: Model) throws -> JSON {
    var json: JSON = try encodePart(model)
    // An optional that is `nil` is left out, and would be read back as its default.
    if output.coding.hasUpgrades {
      json = try json.adding(missing: output.coding.defaults.get().map { ($0.key, .null) })
    }
    if output.coding.keys.isSnakeCase { try checkKeys(of: json, as: Model.self) }
    return json
  }

  func encodePart(_ value: some Encodable) throws -> JSON {
    // A model may have kept its `Encoder`, and must not write into the next one's text.
    if !isKnownUniquelyReferenced(&output) { output = EncoderOutput(coding: output.coding) }
    try output.record(value)
    return try output.json(of: 0)
  }

  /// Foundation writes `imageURL` as `image_url`, and reads that as `imageUrl`. An optional would be lost without a word.
  private func checkKeys<Model: Codable>(of json: JSON, as type: Model.Type) throws {
    func lostKey(of written: JSON, in reread: JSON?) -> String? {
      for (element, again) in zip(written.elements ?? [], reread?.elements ?? []) {
        if let key = lostKey(of: element, in: again) { return key }
      }
      for (key, value) in written.members ?? [] where !value.isNull {
        guard let again = reread?[key] else { return key }
        if let key = lostKey(of: value, in: again) { return key }
      }
      return nil
    }
    guard let reread = try? encodePart(output.coding.decodePart(type, from: json)),
      reread.text.utf8.count < json.text.utf8.count, let key = lostKey(of: json, in: reread)
    else { return }
    throw ListDBError(
      .invalidInput,
      "\(type) would not read its key \(quoted(key)) back: in snake case, name a property as in imageUrl, not imageURL")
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
    if output.coding.keys.isSnakeCase && Value.self is any StringKeyed.Type { output.nodes[node].keepsKeys = true }
    output.sources?[node, default: []].append(value)
    do {
      try value.encode(to: self)
    } catch {
      // A model may catch this, and write something else.
      if wasUnset { output.unset(node) }
      throw error
    }
  }

  func write(_ json: String) { output.setScalar(node) { $0.append(json) } }

  private func write(floatingPoint number: some BinaryFloatingPoint & CustomStringConvertible) throws {
    guard number.isFinite else {
      guard let spelling = output.coding.nonFiniteNumbers.spelling else { throw noNumber(number) }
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
    switch output.coding.dates.encoding {
    case .deferredToDate: try date.encode(to: self)
    case .secondsSince1970: try encode(date.timeIntervalSince1970)
    case .millisecondsSince1970: try encode(1000 * date.timeIntervalSince1970)
    case .custom(let write): try write(date, self)
    default: try encodeByFoundation(date)
    }
  }

  private func write(data: Data) throws {
    switch output.coding.data.encoding {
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
      output.coding.dates.encoding, output.coding.data.encoding
    )
    write(try JSON(parsing: String(decoding: encoder.encode(value), as: UTF8.self)).text)
  }

  private func noNumber(_ value: some CustomStringConvertible) -> EncodingError {
    .invalidValue(
      value, EncodingError.Context(codingPath: codingPath, debugDescription: "JSON has no number for \(value)"))
  }
}
