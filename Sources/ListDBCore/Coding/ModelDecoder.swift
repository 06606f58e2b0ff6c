#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// Decodes models straight from compact JSON, and gives what `JSONDecoder` would. One thread may use it at a time.
///
/// It does not validate the text. Bytes that are no JSON give an error or a meaningless model, but never a trap.
package final class ModelDecoder {
  @exclusivity(unchecked) private var input: DecoderInput

  package init(coding: ListCoding) { input = DecoderInput(coding: coding) }

  /// Decodes a whole model, to which the coding's upgrade and defaults apply.
  package func decode<Model: Decodable>(_ type: Model.Type, from json: Bytes) throws -> Model {
    guard input.coding.hasUpgrades else { return try decodePart(type, from: json) }
    return try input.coding.upgraded(JSON(bytes: json)).text.withBytes { try decodePart(type, from: $0) }
  }

  func decodePart<Value: Decodable>(_ type: Value.Type, from json: Bytes) throws -> Value {
    // A model may keep its `Decoder` to read from later, and then the buffers cannot be used again.
    if !isKnownUniquelyReferenced(&input) { input = DecoderInput(coding: input.coding) }
    input.load(json)
    do {
      return try ValueDecoder(input: input, part: 0).decode(type)
    } catch {
      throw ListDBError(.undecodable, "cannot decode \(type): \(Self.explain(error))")
    }
  }

  private static func explain(_ error: any Error) -> String {
    switch error as? DecodingError {
    case .keyNotFound(let key, _): return "the key \(quoted(key.stringValue)) is missing"
    case .typeMismatch(_, let context), .valueNotFound(_, let context), .dataCorrupted(let context):
      return ListDBCore.explain(context.debugDescription, at: context.codingPath)
    default: return String(describing: error)
    }
  }
}

/// The decoder of one value within the input.
struct ValueDecoder: Decoder, SingleValueDecodingContainer {
  let input: DecoderInput
  /// Its place in ``DecoderInput/parts``.
  let part: Int

  var codingPath: [any CodingKey] { input.path(to: part) }
  var userInfo: [CodingUserInfoKey: Any] { [:] }

  func container<Name: CodingKey>(keyedBy type: Name.Type) throws -> KeyedDecodingContainer<Name> {
    guard firstByte == .openBrace else { throw mismatch([String: Any].self, expecting: "an object") }
    return KeyedDecodingContainer(MemberDecoder(members: try DecoderInput.Members(of: self)))
  }

  func unkeyedContainer() throws -> any UnkeyedDecodingContainer {
    guard firstByte == .openBracket else { throw mismatch([Any].self, expecting: "an array") }
    return ElementDecoder(array: self, elements: try input.split(part))
  }

  func singleValueContainer() -> any SingleValueDecodingContainer { self }

  func decodeNil() -> Bool { firstByte == UInt8(ascii: "n") }

  func decode(_ type: Bool.Type) throws -> Bool {
    guard firstByte == UInt8(ascii: "t") || firstByte == UInt8(ascii: "f") else {
      throw mismatch(type, expecting: "true or false")
    }
    return firstByte == UInt8(ascii: "t")
  }

  func decode(_ type: String.Type) throws -> String {
    guard firstByte == .quote else { throw mismatch(type, expecting: "a string") }
    return input.withText(of: part, JSONString.decode)
  }

  func decode(_ type: Double.Type) throws -> Double { try floatingPoint() }
  func decode(_ type: Float.Type) throws -> Float { try floatingPoint() }

  func decode<Integer: FixedWidthInteger & Decodable>(_ type: Integer.Type) throws -> Integer { try integer(type) }

  func integer<Integer: FixedWidthInteger & Decodable>(_ type: Integer.Type) throws -> Integer {
    guard isNumber else { throw mismatch(type, expecting: "a number") }
    if let plain = input.withText(of: part, \.shortInteger), let integer = Integer(exactly: plain) { return integer }
    // What is left is rare: long, out of range, or spelled as in `1.0` or `1e3`.
    guard let integer = try? Integer(numberText) ?? decodeByFoundation(type) else { throw unfitNumber(for: type) }
    return integer
  }

  func decode<Value: Decodable>(_ type: Value.Type) throws -> Value {
    if type == String.self { return sameValue(try decode(String.self)) }
    if type == Date.self { return sameValue(try date()) }
    if type == Data.self { return sameValue(try data()) }
    if type == URL.self { return sameValue(try text(as: "a URL") { URL(string: $0) }) }
    if type == Decimal.self { return sameValue(try decimal()) }
    guard input.coding.keys.isSnakeCase && type is any StringKeyed.Type else { return try Value(from: self) }
    // Only for now: the model may go on to read the same object as something else.
    input.parts[part].keepsKeys = true
    defer { input.parts[part].keepsKeys = false }
    return try Value(from: self)
  }

  func context(_ cause: String) -> DecodingError.Context {
    DecodingError.Context(codingPath: codingPath, debugDescription: cause)
  }

  private var firstByte: UInt8 { input.withText(of: part) { $0.first ?? 0 } }
  private var isNumber: Bool { firstByte.isDigit || firstByte == .minus }
  private var numberText: String { input.withText(of: part) { String(decoding: $0, as: UTF8.self) } }

  private func floatingPoint<Number: BinaryFloatingPoint & LosslessStringConvertible>() throws -> Number {
    if firstByte == .quote, let (infinity, negativeInfinity, nan) = input.coding.nonFiniteNumbers.spelling {
      switch try decode(String.self) {
      case infinity: return .infinity
      case negativeInfinity: return -.infinity
      case nan: return .nan
      default: break
      }
    }
    guard isNumber else { throw mismatch(Number.self, expecting: "a number") }
    guard let number = Number(numberText), number.isFinite,
      !number.isZero || input.withText(of: part, { DecimalNumber($0)?.isZero == true })
    else { throw unfitNumber(for: Number.self) }
    return number
  }

  private func decimal() throws -> Decimal {
    guard isNumber else { throw mismatch(Decimal.self, expecting: "a number") }
    guard let decimal = Decimal(string: numberText) else { throw unfitNumber(for: Decimal.self) }
    return decimal
  }

  private func date() throws -> Date {
    switch input.coding.dates.decoding {
    case .deferredToDate: try Date(from: self)
    case .secondsSince1970: Date(timeIntervalSince1970: try decode(Double.self))
    case .millisecondsSince1970: Date(timeIntervalSince1970: try decode(Double.self) / 1000)
    case .custom(let read): try read(self)
    default: try decodeByFoundation(Date.self)
    }
  }

  private func data() throws -> Data {
    switch input.coding.data.decoding {
    case .base64: try text(as: "Base64") { Data(base64Encoded: $0) }
    case .deferredToData: try Data(from: self)
    case .custom(let read): try read(self)
    @unknown default: try decodeByFoundation(Data.self)
    }
  }

  private func text<Value>(as form: String, _ parse: (String) -> Value?) throws -> Value {
    let text: String = try decode(String.self)
    guard let value = parse(text) else { throw DecodingError.dataCorrupted(context("\(quoted(text)) is not \(form)")) }
    return value
  }

  /// For a single value whose rules only Foundation knows.
  private func decodeByFoundation<Value: Decodable>(_ type: Value.Type) throws -> Value {
    let decoder: JSONDecoder = .init()
    (decoder.dateDecodingStrategy, decoder.dataDecodingStrategy) = (
      input.coding.dates.decoding, input.coding.data.decoding
    )
    do {
      return try decoder.decode(type, from: input.withText(of: part) { Data(buffer: $0) })
    } catch DecodingError.dataCorrupted(let cause) {
      throw DecodingError.dataCorrupted(context(cause.debugDescription))
    } catch is DecodingError {
      throw mismatch(type, expecting: "a \(type)")
    }
  }

  private var excerpt: String { input.withText(of: part) { JSON(trusted: $0.prefix(61)).excerpt } }

  private func mismatch(_ type: any Any.Type, expecting expected: String) -> DecodingError {
    let context: DecodingError.Context = context("expected \(expected), but found \(excerpt)")
    return decodeNil() ? .valueNotFound(type, context) : .typeMismatch(type, context)
  }

  private func unfitNumber(for type: any Any.Type) -> DecodingError {
    .dataCorrupted(context("the number \(excerpt) does not fit in \(type)"))
  }
}

/// Gives a value its own type under another name, where a generic parameter has been compared with that type.
@inline(__always)
func sameValue<Value, Same>(_ value: Value) -> Same {
  precondition(Value.self == Same.self)
  return unsafeBitCast(value, to: Same.self)
}

extension Bytes {
  /// The value of up to 18 digits, with or without a minus sign.
  var shortInteger: Int? {
    let start: Int = first == .minus ? 1 : 0
    guard count > start, count - start <= 18 else { return nil }
    var value: Int = 0
    for offset in start..<count {
      guard self[offset].isDigit else { return nil }
      value = value &* 10 &+ Int(self[offset] & 0x0F)
    }
    return start == 0 ? value : -value
  }
}
