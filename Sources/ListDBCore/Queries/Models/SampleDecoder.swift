#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// Makes up a value of any `Decodable` type, by answering whatever its `init(from:)` asks for. Every optional is filled, and
/// every collection has an element. The samples of variant 0 and 1 differ wherever their type allows.
struct SampleDecoder: Decoder, SingleValueDecodingContainer {
  private final class State {
    let variant: Int
    /// By path, how many of its spellings the model has refused; and the path of the last leaf, which gets the blame.
    var refusals: [String: Int] = [:]
    var lastLeaf: String = ""
    /// By path, how many cases an enum has, and how many of them have led too deep.
    var cases: [String: (count: Int, refused: Int)] = [:]
    /// The types that are being made, so that a recursive one ends.
    var open: [ObjectIdentifier] = []

    init(variant: Int) { self.variant = variant }
  }

  private struct TooDeep: Error {}

  private let state: State
  private let path: String
  /// How many elements an array here has, or keys a dictionary.
  fileprivate var count: Int = 2

  var codingPath: [any CodingKey] { [] }
  fileprivate var variant: Int { state.variant }
  var userInfo: [CodingUserInfoKey: Any] { [:] }

  /// A model that parses its strings or checks its numbers is offered these in turn.
  private static let spellings: [(text: [String], number: Int)] = [
    (["Sample A", "Sample B"], 1), (["2026-01-01T00:00:00Z", "2026-01-02T00:00:00Z"], 0),
    (["2026-01-01", "2026-01-02"], 10),
    (["1", "2"], 100), (["https://example.com/a", "https://example.com/b"], 2000), (["a", "b"], 2),
    (["a@example.com", "b@example.com"], 50), (["GMT", "UTC"], 1_700_000_000), (["#000000", "#ffffff"], -2),
  ]

  static func make<Value: Decodable>(_ type: Value.Type, variant: Int) throws -> Value {
    let state: State = .init(variant: variant)
    guard let value = try? SampleDecoder(state: state, path: "").decode(type) else {
      throw ListDBError(
        untranslatable: "\(type)",
        "its init(from:) takes none of the values that were made up for \(type)\(state.lastLeaf), so where it stores its "
          + "properties cannot be found out; make that one optional, or write the query's fields as ListFields")
    }
    return value
  }

  func container<Name: CodingKey>(keyedBy type: Name.Type) -> KeyedDecodingContainer<Name> {
    KeyedDecodingContainer(SampleMembers(object: self))
  }

  func unkeyedContainer() -> any UnkeyedDecodingContainer { SampleElements(array: self) }
  func singleValueContainer() -> any SingleValueDecodingContainer { self }

  func decodeNil() -> Bool { false }
  func decode(_ type: Bool.Type) -> Bool { state.variant == 1 }
  func decode(_ type: String.Type) -> String { nextLeaf().text[state.variant] }
  func decode(_ type: Double.Type) -> Double { Double(nextLeaf().number + state.variant) + 0.25 }
  func decode(_ type: Float.Type) -> Float { Float(decode(Double.self)) }

  func decode<Integer: FixedWidthInteger & Decodable>(_ type: Integer.Type) -> Integer {
    Integer(clamping: nextLeaf().number + state.variant)
  }

  func decode<Value: Decodable>(_ type: Value.Type) throws -> Value {
    if let cases = EnumCases.all(of: type) { return cases[state.variant % cases.count] }
    if let known = knownSample(of: type), let value = known as? Value { return value }
    guard state.open.count < 16, state.open.count(where: { $0 == ObjectIdentifier(type) }) < 2 else { throw TooDeep() }
    state.open.append(ObjectIdentifier(type))
    defer { state.open.removeLast() }
    guard let collection = type as? any StandardCollection.Type else { return try makeOfferingAllSpellings(type) }
    // A model may take numbers by their places, as it does coordinates.
    let hasNumbers: Bool = (type as? any AnyCountable.Type)?.elementType is any Numeric.Type
    let count: Int = collection.arrangement == .sequence && hasNumbers ? 4 : collection.arrangement.width
    return try (try? Value(from: having(count))) ?? Value(from: having(0))
  }

  fileprivate func child(_ name: String) -> SampleDecoder { SampleDecoder(state: state, path: path + "." + name) }

  /// The one of an enum's cases, or a dictionary's keys, that it answers with.
  fileprivate func choose<Name>(from names: [Name]) -> Name {
    let refused: Int = state.cases[path]?.refused ?? 0
    state.cases[path] = (names.count, refused)
    return names[(variant + refused) % names.count]
  }

  private func having(_ count: Int) -> SampleDecoder { SampleDecoder(state: state, path: path, count: count) }

  private func makeOfferingAllSpellings<Value: Decodable>(_ type: Value.Type) throws -> Value {
    while true {
      do {
        return try Value(from: self)
      } catch is TooDeep {
        guard let (count, refused) = state.cases[path], refused + 1 < count else { throw TooDeep() }
        state.cases[path] = (count, refused + 1)
      } catch  where state.refusals[state.lastLeaf, default: 0] + 1 < Self.spellings.count {
        state.refusals[state.lastLeaf, default: 0] += 1
      }
    }
  }

  private func nextLeaf() -> (text: [String], number: Int) {
    state.lastLeaf = path
    return Self.spellings[state.refusals[path, default: 0]]
  }

  /// The types that a coder handles itself.
  private func knownSample(of type: any Any.Type) -> Any? {
    let variant: Int = state.variant
    return switch type {
    case is Date.Type: Date(timeIntervalSinceReferenceDate: Double(9000 + variant) * CalendarDate.secondsPerDay)
    case is UUID.Type: UUID(uuidString: "ABCDEF00-0000-4000-8000-00000000000\(variant)")
    case is URL.Type: URL(string: "https://example.com/\(variant)")
    case is Data.Type: Data([UInt8(variant)])
    case is Decimal.Type: Decimal(string: "\(variant).25")
    default: nil
    }
  }
}

private struct SampleMembers<Name: CodingKey>: KeyedDecodingContainerProtocol {
  let object: SampleDecoder

  var codingPath: [any CodingKey] { [] }

  /// One key: a dictionary's only entry, or an enum's case.
  var allKeys: [Name] {
    let names: [Name] =
      EnumCases.all(of: Name.self) ?? [Name(intValue: object.variant) ?? Name(stringValue: "a")].compactMap { $0 }
    return object.count == 0 || names.isEmpty ? [] : [object.choose(from: names)]
  }

  func contains(_ key: Name) -> Bool { true }
  func decodeNil(forKey key: Name) -> Bool { false }
  func decode<Value: Decodable>(_ type: Value.Type, forKey key: Name) throws -> Value { try member(key).decode(type) }
  func decodeIfPresent<Value: Decodable>(_ type: Value.Type, forKey key: Name) -> Value? {
    try? member(key).decode(type)
  }

  func nestedContainer<Inner: CodingKey>(keyedBy type: Inner.Type, forKey key: Name) -> KeyedDecodingContainer<Inner> {
    member(key).container(keyedBy: type)
  }

  func nestedUnkeyedContainer(forKey key: Name) -> any UnkeyedDecodingContainer { member(key).unkeyedContainer() }
  func superDecoder() -> any Decoder { object.child("super") }
  func superDecoder(forKey key: Name) -> any Decoder { member(key) }

  private func member(_ key: Name) -> SampleDecoder { object.child(key.stringValue) }
}

private struct SampleElements: UnkeyedDecodingContainer {
  let array: SampleDecoder
  private(set) var currentIndex: Int = 0

  init(array: SampleDecoder) { self.array = array }

  var codingPath: [any CodingKey] { [] }
  var count: Int? { array.count }
  var isAtEnd: Bool { currentIndex >= array.count }

  func decodeNil() -> Bool { false }
  mutating func decode<Value: Decodable>(_ type: Value.Type) throws -> Value { try next().decode(type) }

  mutating func nestedContainer<Name: CodingKey>(keyedBy type: Name.Type) -> KeyedDecodingContainer<Name> {
    next().container(keyedBy: type)
  }

  mutating func nestedUnkeyedContainer() -> any UnkeyedDecodingContainer { next().unkeyedContainer() }
  mutating func superDecoder() -> any Decoder { next() }

  private mutating func next() -> SampleDecoder {
    currentIndex += 1
    return array.child(String(currentIndex))
  }
}
