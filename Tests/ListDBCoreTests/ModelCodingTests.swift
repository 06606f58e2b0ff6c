import Foundation
import ListDBTestModel
import Testing

@testable import ListDBCore
@testable import ListDBTestHarness

/// Our coder beside Foundation's.
struct ModelCodingTests {
  struct Style {
    let coding: ListCoding
    let encoder = JSONEncoder()
    let decoder = JSONDecoder()

    init(_ number: Int) {
      let dates: ListCoding.Dates = [
        .secondsSince2001, .secondsSince1970, .millisecondsSince1970, .iso8601,
        .init(encoding: .iso8601, decoding: .iso8601),
      ][number % 5]
      let (data, isSnakeCase): (ListCoding.Binary, Bool) = (number % 3 == 0 ? .bytes : .base64, number % 2 == 1)
      coding = ListCoding(
        dates: dates, data: data, keys: isSnakeCase ? .snakeCase : .asDeclared, nonFiniteNumbers: .strings())
      encoder.outputFormatting = [.sortedKeys, .withoutEscapingSlashes]
      (encoder.dateEncodingStrategy, decoder.dateDecodingStrategy) = (dates.encoding, dates.decoding)
      (encoder.dataEncodingStrategy, decoder.dataDecodingStrategy) = (data.encoding, data.decoding)
      encoder.nonConformingFloatEncodingStrategy = .convertToString(
        positiveInfinity: "Infinity", negativeInfinity: "-Infinity", nan: "NaN")
      decoder.nonConformingFloatDecodingStrategy = .convertFromString(
        positiveInfinity: "Infinity", negativeInfinity: "-Infinity", nan: "NaN")
      if isSnakeCase {
        (encoder.keyEncodingStrategy, decoder.keyDecodingStrategy) = (.convertToSnakeCase, .convertFromSnakeCase)
      }
    }

    func foundation(_ value: some Encodable) throws -> JSON {
      try JSON(parsing: String(decoding: encoder.encode(value), as: UTF8.self))
    }

    /// Both give the same value, or both fail.
    func requireAgreement<Value: Decodable & Equatable>(on json: JSON, as type: Value.Type) throws {
      let (ours, theirs) = (
        try? coding.decode(type, from: json), try? decoder.decode(type, from: Data(json.text.utf8))
      )
      try #require(ours == theirs, "\(type) from \(json)")
    }
  }

  enum Shape: Codable, Equatable {
    case point
    case circle(outerRadius: Double)
    indirect case pair(Shape, Shape)
  }

  enum Colour: String, Codable, CaseIterable {
    case red
    case darkBlue = "dark blue"
  }

  class Base: Codable {
    var baseName = ""
  }

  final class Derived: Base, Equatable {
    enum Keys: CodingKey { case extraCount, nestedPart, listPart }
    var (count, numbers) = (0, [Int?]())

    override init() { super.init() }

    /// It takes a former spelling, passes over elements of other types, and opens a container twice.
    required init(from decoder: any Decoder) throws {
      let container = try decoder.container(keyedBy: Keys.self)
      let nested = try container.nestedContainer(keyedBy: Keys.self, forKey: .nestedPart)
      count =
        try (try? nested.decode(Int.self, forKey: .extraCount)) ?? nested.decode(String.self, forKey: .extraCount).count
      var list = try nested.nestedUnkeyedContainer(forKey: .listPart)
      while !list.isAtEnd {
        if try list.decodeNil() {
          numbers.append(nil)
        } else if let number = try? list.decode(Int.self) {
          numbers.append(number + list.currentIndex - numbers.count - 1)
        } else {
          _ = try list.superDecoder()
        }
      }
      try super.init(from: container.superDecoder())
    }

    override func encode(to encoder: any Encoder) throws {
      var container = encoder.container(keyedBy: Keys.self)
      var nested = container.nestedContainer(keyedBy: Keys.self, forKey: .nestedPart)
      var list = nested.nestedUnkeyedContainer(forKey: .listPart)
      try super.encode(to: container.superEncoder())
      var again = container.nestedContainer(keyedBy: Keys.self, forKey: .nestedPart)
      for number in [-1, count] { try again.encode(number, forKey: .extraCount) }
      for number in numbers { if let number { try list.encode(number) } else { try list.encodeNil() } }
    }

    static func == (left: Derived, right: Derived) -> Bool {
      (left.baseName, left.count, left.numbers) == (right.baseName, right.count, right.numbers)
    }
  }

  struct Sample: Codable, Equatable {
    var title: String
    var playCount: Int
    var small: Int8
    var wide: UInt64
    var huge: Int128
    var ratio: Double
    var weight: Float
    var price: Decimal
    var isDone: Bool?
    var addedAt: Date
    var coverArt: Data
    var link: URL?
    var uuid: UUID
    var colour: Colour
    var shape: Shape
    var byName: [String: Int?]
    var byNumber: [Int: String]
    var grid: [[Double]]
    var derived: Derived
    var parts2d: [Sample]

    init(_ random: inout Random, depth: Int = 0) {
      func text() -> String {
        (0..<random.below(6)).map { _ in
          random.pick(["a", "B", "_", "\"", "\\", "/", "\n", "\u{1}", "é", "日", "😀", " ", "7"])
        }.joined()
      }
      func number() -> Double {
        random.pick([
          Double(random.below(100)), Double(random.below(1 << 40)) / 1000, -1e-7, 1e22, -0.0, .leastNonzeroMagnitude,
          .infinity,
        ])
      }
      (title, playCount) = (text(), random.pick([0, -1, .max, .min, random.below(1 << 40)]))
      (small, wide, huge) = (Int8(random.below(256) - 128), .max - UInt64(random.below(9)), random.pick([.min, 7]))
      (ratio, weight, price) = (number(), Float(number()), Decimal(random.below(1 << 50) - 1 << 49) / 1000)
      (isDone, addedAt) = (
        random.pick([nil, true, false]), Date(timeIntervalSince1970: Double(random.below(1 << 40)) / 1000)
      )
      (coverArt, link) = (Data(text().utf8), random.pick([nil, URL(string: "https://example.com/a%20b?c=d")]))
      uuid = UUID(uuid: (UInt8(random.below(256)), 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 255))
      (colour, shape) = (
        random.pick(Colour.allCases), random.pick([.point, .pair(.circle(outerRadius: number()), .point)])
      )
      byName = Dictionary(
        (0..<random.pick([0, 3, 60])).map { (n: Int) in (text() + "aB\(n)", random.pick([nil, n])) }
      ) { $1 }
      byNumber = Dictionary((0..<random.below(4)).map { _ in (random.below(200) - 100, text()) }) { $1 }
      grid = (0..<random.below(3)).map { _ in (0..<random.below(3)).map { _ in number() } }
      derived = Derived()
      (derived.baseName, derived.count, derived.numbers) = (
        text(), random.below(9), (0..<random.below(4)).map { random.pick([nil, $0]) }
      )
      parts2d = (0..<random.below(3 - depth)).map { _ in Sample(&random, depth: depth + 1) }
    }
  }

  static let oddValues = try! JSON(
    parsing: #"""
      [null, true, "", "NaN!", "Infinity", "2026-01-02T03:04:05Z", "AQ==", [], [1, "x", null], {}, {"point": {}}, 0, -0, -1, 300, 1.0,
       1.5, 1e2, 1E+2, 1e-2, 0.0, 1e39, 1e400, 1e-400, 1e-50, 9007199254740993, 9007199254740993.0, 9223372036854775808,
       -9223372036854775809, 18446744073709551616, 0.1234567890123456789012345678901234567890123, "\u0000\b", "e\u0301"]
      """#
  ).elements!

  /// The value with one part, at any depth, replaced, left out or given twice.
  func spoiled(_ json: JSON, _ random: inout Random) -> JSON {
    if var members = json.members, !members.isEmpty, random.chance(90) {
      let place = random.below(members.count)
      switch random.below(8) {
      case 0: members.remove(at: place)
      // In a dictionary, Foundation also decodes the repeats that it passes over.
      case 1 where !members[place].key.contains("aB"):
        members.insert((members[place].key, random.pick(Self.oddValues)), at: random.below(members.count + 1))
      default: members[place].value = spoiled(members[place].value, &random)
      }
      return JSON(members: members)
    }
    guard var elements = json.elements, !elements.isEmpty, random.chance(80) else { return random.pick(Self.oddValues) }
    let place = random.below(elements.count)
    elements[place] = spoiled(elements[place], &random)
    return JSON(elements: elements)
  }

  @Test(arguments: 0..<scaled(10, 300)) func randomModelsAreCodedAsFoundationCodesThem(seed: Int) throws {
    var random = Random(seed: seed)
    let style = Style(seed)
    for _ in 0..<8 {
      let sample = Sample(&random)
      let json = try style.coding.encode(sample)
      try #require(try json == style.foundation(sample) && Key(json.text) == Key(JSON(parsing: json.text).text))
      try #require(
        try style.coding.decode(Sample.self, from: json)
          == style.decoder.decode(Sample.self, from: Data(json.text.utf8)))
      for _ in 0..<8 { try style.requireAgreement(on: spoiled(json, &random), as: Sample.self) }
    }
  }

  @Test func oddValuesAreReadAsFoundationReadsThem() throws {
    let types: [any (Decodable & Equatable).Type] = [
      Int.self, Int8.self, UInt.self, Int64.self, UInt128.self, Double.self, Float.self, Decimal.self, String.self,
      Bool.self,
      Date.self, Data.self, URL.self, Int?.self, [Int?].self, [String: Int].self, Shape.self,
    ]
    for style in [Style(2), Style(4)] {
      for json in Self.oddValues { for type in types { try style.requireAgreement(on: json, as: type) } }
    }
  }

  @Test func aModelMayTryOneTypeAndThenAnother() throws {
    struct Plays: Codable, Equatable {
      var playCount: Int?
      var rating: Double?
    }
    struct Either: Codable, Equatable {
      var plays: Plays?

      init(_ plays: Plays) { self.plays = plays }

      init(from decoder: any Decoder) throws {
        let container = try decoder.singleValueContainer()
        if (try? container.decode([String: String].self)) == nil { plays = try container.decode(Plays.self) }
      }

      func encode(to encoder: any Encoder) throws {
        var container = encoder.singleValueContainer()
        do { try container.encode(plays) } catch { try container.encodeNil() }
      }
    }
    #expect(try Style(1).coding.decode(Either.self, from: ["play_count": 1]) == Either(Plays(playCount: 1)))
    try Style(1).requireAgreement(on: ["play_count": 1], as: Either.self)
    #expect(try JSON(encoding: [Either(Plays(playCount: 1, rating: .nan))]) == [.null])
  }

  @Test func anErrorNamesItsPlace() throws {
    let decoding = failure { try JSON(parsing: #"{"a":[1,"two"]}"#).decode([String: [Int]].self) }
    #expect(decoding?.message.hasSuffix(#"at "a.1": expected a number, but found "two""#) == true)
    #expect(
      failure { try JSON(encoding: ["a": [1, Double.nan]]) }?.message.hasSuffix(
        #"at "a.1": JSON has no number for nan"#) == true)
  }

  @Test func aDecoderThatAModelKeepsStaysValid() throws {
    struct Deferred: Decodable {
      let decoder: any Decoder
      init(from decoder: any Decoder) { self.decoder = decoder }
    }
    let decoder = ModelDecoder(coding: .standard)
    let kept = try ["[1]", "[2,3]"].map { try $0.withBytes { try decoder.decode(Deferred.self, from: $0) } }
    #expect(try kept.map { try [Int](from: $0.decoder) } == [[1], [2, 3]])
  }

  @Test func aModelThatMisusesItsEncoderGetsAnError() {
    final class Loop: Encodable { var next: Loop? }
    struct Both: Encodable {
      func encode(to encoder: any Encoder) { _ = (encoder.unkeyedContainer(), encoder.container(keyedBy: AnyKey.self)) }
    }
    let loop = Loop()
    loop.next = loop
    defer { loop.next = nil }
    #expect(
      failure { try JSON(encoding: loop) }?.code == .limitExceeded
        && failure { try JSON(encoding: Both()) }?.code == .invalidInput)
  }
}
