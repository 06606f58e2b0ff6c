#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// Decodes models straight from compact JSON, and gives what `JSONDecoder` would in the same styles. One thread may use it at a time.
///
/// It does not validate the text. Bytes that are no JSON give an error or a meaningless model, but never a trap.
package final class ModelDecoder {
  @exclusivity(unchecked) private var input: DecoderInput
  private let scope: CodingScope
  private lazy var legacyScope: CodingScope = {
    var coding: ListCoding = scope.coding
    coding.isForLegacyValue = true
    return CodingScope(coding)
  }()

  /// `coding` is for whatever has none of its own.
  package init(coding: ListCoding = .standard) {
    scope = CodingScope(coding)
    input = DecoderInput(scope: scope)
  }

  package func decode<Value: Decodable>(_ type: Value.Type, from json: Bytes, isLegacy: Bool = false) throws -> Value {
    // A model may keep its `Decoder` to read from later, and then the buffers cannot be used again.
    if !isKnownUniquelyReferenced(&input) { input = DecoderInput(scope: scope) }
    input.scope = isLegacy ? legacyScope : scope
    input.load(json)
    do {
      return try ValueDecoder(input: input, part: 0).decode(type)
    } catch {
      throw ListDBError(decoding: type, error)
    }
  }

  /// The members that a model asks for and does not get, whether or not it can do without them.
  func namesMissed<Value: Decodable>(decoding type: Value.Type, from json: JSON) -> Set<String> {
    input.missedNames = []
    _ = json.text.withBytes { try? decode(type, from: $0) }
    return exchange(&input.missedNames, with: nil) ?? []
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
    if type == UUID.self { return try Value(from: self) }
    if let own = input.scope.scope(for: type, isOutermost: input.parts[part].depth == 0) { return try model(in: own) }
    guard input.scope.isSnakeCase && type is any StringKeyed.Type else { return try Value(from: self) }
    // Only for now: the model may go on to read the same object as something else.
    input.parts[part].keepsKeys = true
    defer { input.parts[part].keepsKeys = false }
    return try Value(from: self)
  }

  private func model<Model: Decodable>(in scope: CodingScope) throws -> Model {
    let outer: CodingScope = exchange(&input.scope, with: scope)
    defer { input.scope = outer }
    return try Model(
      from: scope.coding.hasUpgradeOrDefaults ? ValueDecoder(input: input, part: input.addUpgraded(part)) : self)
  }

  func context(_ cause: String, misfit: ModelMisfit? = nil) -> DecodingError.Context {
    DecodingError.Context(codingPath: codingPath, debugDescription: cause, underlyingError: misfit)
  }

  private var firstByte: UInt8 { input.withText(of: part) { $0.first ?? 0 } }
  private var isNumber: Bool { firstByte.isDigit || firstByte == .minus }
  private var numberText: String { input.withText(of: part) { String(decoding: $0, as: UTF8.self) } }

  private func floatingPoint<Number: BinaryFloatingPoint & LosslessStringConvertible>() throws -> Number {
    if firstByte == .quote, let (infinity, negativeInfinity, nan) = input.coding.nonFiniteNumbers?.spelling {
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
    switch input.scope.coding.dates?.decoding {
    case nil where !isNumber: try Date(isoTextIn: self)
    case nil: input.coding.isForLegacyValue ? try Date(from: self) : try refuseBareNumber()
    case .deferredToDate: try Date(from: self)
    case .secondsSince1970: Date(timeIntervalSince1970: try decode(Double.self))
    case .millisecondsSince1970: Date(timeIntervalSince1970: try decode(Double.self) / 1000)
    case .custom(let read): try read(self)
    default: try decodeByFoundation(Date.self)
    }
  }

  private func refuseBareNumber() throws -> Date {
    let cause: String =
      "the number \(excerpt) could be any of several dates; say which in the model: static let listCoding = "
      + "ListCoding(dates: .secondsSince1970), or .millisecondsSince1970, or .secondsSince2001"
    throw DecodingError.dataCorrupted(context(cause, misfit: .certain))
  }

  private func data() throws -> Data {
    switch input.coding.data?.decoding ?? .base64 {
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
      input.coding.dates?.decoding ?? .deferredToDate, input.coding.data?.decoding ?? .base64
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
    let context: DecodingError.Context = context(
      "expected \(expected), but found \(excerpt)", misfit: input.parts[part].depth > 0 ? .possible : nil)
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
