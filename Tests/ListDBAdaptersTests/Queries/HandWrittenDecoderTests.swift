import Foundation
import ListDB
import Testing

@testable import ListDBTestHarness

/// A query follows what a model's own `init(from:)` does, or else says that it cannot.
@MainActor
struct HandWrittenDecoderTests {
  enum Keys: CodingKey { case id, value, former }

  /// A model with one more property, which a rule decodes.
  struct Model<Rule: DecodingRule>: ListItem {
    let id: Int
    var value: Rule.Value

    init(from decoder: any Decoder) throws {
      let container = try decoder.container(keyedBy: Keys.self)
      (id, value) = try (container.decode(Int.self, forKey: .id), Rule.decode(container))
    }
  }

  protocol DecodingRule: Sendable {
    associatedtype Value: Codable, Equatable, Sendable
    static func decode(_ container: KeyedDecodingContainer<Keys>) throws -> Value
  }

  enum Plain<Value: Codable & Equatable & Sendable>: DecodingRule {
    static func decode(_ container: KeyedDecodingContainer<Keys>) throws -> Value {
      try container.decode(Value.self, forKey: .value)
    }
  }

  enum Kind: String, Codable {
    case unknown, text, image

    init(from decoder: any Decoder) throws { self = Kind(rawValue: try String(from: decoder)) ?? .unknown }
  }

  let store = ListStore.inMemory()

  func list<Rule>(_ rule: Rule.Type, _ values: JSON...) throws -> TypedList<Model<Rule>> {
    let list = TypedList<Model<Rule>>("\(rule)".filter(\.isLetter))
    let items = values.indices.map { NewItem(value: ["id": JSON(int: $0), "value": values[$0]]) }
    try store.edit { try $0.insert(items, into: list) }
    return list
  }

  func ids<Rule>(_ query: TypedQuery<Model<Rule>>) throws -> [Int] {
    try ListAdapter(store: store, query: query).items.map(\.id)
  }

  func count(_ rule: (some DecodingRule).Type, _ value: JSON) throws -> Int {
    try ids(list(rule, value).query(sortedBy: .descending(\.id))).count
  }

  func refusal(of rule: (some DecodingRule).Type) -> String {
    failure { try ids(list(rule).query(groupedBy: \.value)) }?.message ?? ""
  }

  @Test func anEnumMayHaveACaseForUnknownOnes() throws {
    let (kinds, unknown) = (try list(Plain<Kind>.self, "text", "poll", "unknown", "image", "call"), Kind.unknown)
    #expect(try ids(kinds.query(where: #Predicate { $0.value == unknown })) == [1, 2, 4])
    #expect(try ids(kinds.query(where: #Predicate { $0.value.rawValue != "unknown" })) == [0, 3])
    #expect(try ids(kinds.query(sortedBy: \.value)) == [1, 2, 4, 0, 3])
    let grouped = try ListAdapter(store: store, query: kinds.query(groupedBy: \.value))
    #expect(try grouped.sections.map(\.id) == ["unknown", "text", "image"] && store.check() == [])

    let (arrays, text) = (try list(Plain<[Kind]>.self, ["poll"], ["text"]), Kind.text)
    #expect(failure { try ids(arrays.query(where: #Predicate { $0.value.contains(unknown) })) }?.code == .invalidInput)
    #expect(try ids(arrays.query(where: #Predicate { $0.value.contains(text) })) == [1])
  }

  @Test func anUnknownCaseMayBeNil() throws {
    enum Lenient: DecodingRule {
      enum State: Codable { case open, closed }
      static func decode(_ container: KeyedDecodingContainer<Keys>) -> State? {
        try? container.decode(State.self, forKey: .value)
      }
    }
    let (states, open) = (try list(Lenient.self, ["open": [:]], ["stuck": [:]], .null), Lenient.State.open)
    #expect(try ids(states.query(where: #Predicate { $0.value == nil })) == [1, 2])
    #expect(try ids(states.query(where: #Predicate { $0.value == open })) == [0])
  }

  @Test func aFormerNameIsRefused() throws {
    enum FormerLast: DecodingRule {
      static func decode(_ container: KeyedDecodingContainer<Keys>) throws -> String {
        try container.decodeIfPresent(String.self, forKey: .value) ?? container.decode(String.self, forKey: .former)
      }
    }
    enum FormerFirst: DecodingRule {
      static func decode(_ container: KeyedDecodingContainer<Keys>) throws -> Int {
        try container.decodeIfPresent(Int.self, forKey: .former) ?? container.decode(Int.self, forKey: .value)
      }
    }
    #expect(
      [refusal(of: FormerLast.self), refusal(of: FormerFirst.self)].allSatisfy { $0.contains("under \"former\"") })
    #expect(try ids(list(FormerFirst.self, 5, 6).query(sortedBy: \.id, order: .reverse)) == [1, 0])
  }

  @Test func aValueThatIsChangedAsItIsReadIsRefused() throws {
    enum Lowercased: DecodingRule {
      static func decode(_ container: KeyedDecodingContainer<Keys>) throws -> String {
        try container.decode(String.self, forKey: .value).lowercased()
      }
    }
    enum BlankIsNil: DecodingRule {
      static func decode(_ container: KeyedDecodingContainer<Keys>) throws -> String? {
        try container.decodeIfPresent(String.self, forKey: .value).flatMap { $0.isEmpty ? nil : $0 }
      }
    }
    enum Clamped: DecodingRule {
      static func decode(_ container: KeyedDecodingContainer<Keys>) throws -> Double {
        max(0, try container.decode(Double.self, forKey: .value))
      }
    }
    enum AnyCase: DecodingRule {
      static func decode(_ container: KeyedDecodingContainer<Keys>) throws -> Kind {
        Kind(rawValue: try container.decode(String.self, forKey: .value).lowercased()) ?? .text
      }
    }
    let refusals = [
      refusal(of: Lowercased.self), refusal(of: BlankIsNil.self), refusal(of: Clamped.self), refusal(of: AnyCase.self),
    ]
    #expect(refusals.allSatisfy { $0.contains("changes \"value\" as it reads it") }, "\(refusals)")
  }

  @Test func aRemovalAsksSwiftToo() throws {
    enum OneExceptionOnly: DecodingRule {
      static func decode(_ container: KeyedDecodingContainer<Keys>) throws -> String {
        try container.decode(String.self, forKey: .value).replacing("old", with: "keep")
      }
    }
    let notes = try list(OneExceptionOnly.self, "old", "keep", "junk")
    #expect(try store.write { try $0[notes].remove(where: #Predicate { $0.value != "keep" }) } == 1)
  }

  @Test func aFlagMayBeStoredOnlyWhenItIsSet() throws {
    struct Flagged: ListItem {
      let id: Int
      var value: Bool

      init(from decoder: any Decoder) throws {
        let container = try decoder.container(keyedBy: Keys.self)
        (id, value) = try (
          container.decode(Int.self, forKey: .id), container.decodeIfPresent(Bool.self, forKey: .value) ?? false
        )
      }

      func encode(to encoder: any Encoder) throws {
        var container = encoder.container(keyedBy: Keys.self)
        try container.encode(id, forKey: .id)
        if value { try container.encode(true, forKey: .value) }
      }
    }
    try store.write { writer in
      try writer.insert([NewItem(value: ["id": 0]), NewItem(value: ["id": 1, "value": true])], into: "l")
      try #expect(writer[TypedList<Flagged>("l")].items(where: #Predicate { $0.value == false }).map(\.id) == [0])
    }
  }

  @Test func otherPropertiesMayBeOfAwkwardTypes() throws {
    indirect enum Formula: Codable, Equatable, Sendable {
      case both(Formula, Formula)
      case leaf(String)
    }
    enum Coordinates: DecodingRule {
      static func decode(_ container: KeyedDecodingContainer<Keys>) throws -> [Double] {
        let numbers = try container.decode([Double].self, forKey: .value)
        return [numbers[0], numbers[1]]
      }
    }
    enum Postcode: DecodingRule {
      static func decode(_ container: KeyedDecodingContainer<Keys>) throws -> String {
        let text = try container.decode(String.self, forKey: .value)
        guard text.hasPrefix("SW1") else { throw CancellationError() }
        return text
      }
    }
    #expect(try count(Plain<Formula>.self, ["leaf": ["_0": "a"]]) == 1 && count(Coordinates.self, [1, 2]) == 1)
    #expect(try count(Plain<TimeZone>.self, ["identifier": "GMT"]) == 1)
    #expect(refusal(of: Postcode.self).contains(".value, so where it stores"))
  }
}
