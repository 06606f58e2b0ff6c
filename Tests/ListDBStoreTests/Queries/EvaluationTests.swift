import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBCore
@testable import ListDBTestHarness

/// What conditions, searches, sorts and groups mean.
struct EvaluationTests {
  /// The positions of the values that a query picks. The stored form and the search index must agree.
  func pick(_ values: [String], where condition: String = "", search: String = "", sort: String = "") throws -> [Int] {
    let store = ListStore.inMemory()
    let query = try QueryText(source: "l", condition: condition, search: search, sort: sort).parse()
    try store.write {
      try $0.create("l")
      try $0.setQuery("q", to: query)
    }
    for (number, value) in values.enumerated() {
      try store.write { try $0.insert([NewItem(id: "\(number)", value: JSON(parsing: value))], into: "l") }
    }
    let once = try store.read { try $0.items(matching: query) }
    try store.write { try $0.addSearchIndex("l") }
    try store.read {
      try #expect($0.items(matching: query) == once && $0.count(matching: query) == once.count)
      try #expect($0.items(in: "q").map(\.id) == once.map(\.id))
    }
    return once.map(\.index)
  }

  static let mixed = [
    #"{"v":1}"#, #"{"v":1.0e0}"#, #"{"v":"1"}"#, #"{"v":"01"}"#, #"{"v":2}"#, #"{"v":"Élan"}"#, #"{"v":true}"#,
    #"{"v":null}"#, "{}", #"{"v":[1,"a"]}"#, #"{"v":{"w":"it's"}}"#, "7",
  ]

  @Test(arguments: [
    ("v = 1", [0, 1, 2]), ("v = '1'", [0, 1, 2]), ("v = '1.0'", [0, 1]), ("v = '01'", [3]), ("v = true", [6]),
    ("v != 1", [3, 4, 5, 6, 7, 8, 9, 10, 11]), ("v > 1", [4]), ("v <= 1", [0, 1, 2]), ("v > 'e'", [5]),
    ("v > false", []), ("v = 'élan'", []), ("v contains 'ELA'", [5]), ("v contains 1", [9]), ("v contains 'A'", [5]),
    ("v IS NULL", [7, 8, 11]), ("NOT v is not null", [7, 8, 11]), ("v in (2, 'Élan')", [4, 5]), ("v in ()", []),
    ("v.w = 'it''s'", [10]), (#""v".1 = 'a'"#, [9]), ("$value = 7", [11]), ("$id = 3 and $kind is null", [3]),
    ("v = 2 or v = 1 and $id = '0'", [0, 4]), ("(v = 2 or v = 1) and $id = '0'", [0]), ("$section != ''", []),
  ]) func conditions(condition: String, expected: [Int]) throws {
    #expect(try pick(Self.mixed, where: condition) == expected)
  }

  @Test func numbersCompareExactly() throws {
    let values = ["9007199254740993", "9007199254740992", "-0", "1e400", "-1e400", "1e-400", "-2", "-10", "0.10", "0"]
    #expect(try pick(values, where: "$value = 9007199254740993") == [0])
    #expect(try pick(values, sort: "$value") == [4, 7, 6, 2, 9, 5, 8, 1, 0, 3])
  }

  @Test(arguments: 0..<3) func numbersSortAsDoublesDo(seed: Int) throws {
    var random = Random(seed: seed)
    let values = (0..<60).map { _ in "\(random.below(400) - 200).\(random.below(100))e\(random.below(7) - 3)" }
    #expect(try pick(values, sort: "$value") == values.indices.sorted { Double(values[$0])! < Double(values[$1])! })
  }

  @Test func sortOrder() throws {
    let values = ["[1]", #""b""#, "{}", #""á""#, #""A""#, #""a""#, #""10""#, "9", "true", "false", "null", #""ab""#]
    #expect(try pick(values, sort: "$value") == [9, 8, 7, 6, 4, 5, 3, 11, 1, 0, 2, 10])
    #expect(try pick(values, sort: "$value desc") == [0, 1, 11, 3, 5, 4, 6, 7, 8, 9, 2, 10])
    #expect(try pick([#""10""#, "9.5", #""9""#, #""NA""#], sort: "$value numeric") == [2, 1, 0, 3])
  }

  static let texts = [
    #"{"title":"Tax return","tags":["Crème brûlée"]}"#, #""syntax: e\u0301te\nSTRASSE""#,
    #"{"tax":5,"n":"C++ (\"x\")"}"#,
    #""東京タワーへ行きました""#, #""iPhone手机 🎉party""#, #""한국어 사전""#, #""AND or NEAR*""#,
    #""pneumonoultramicroscopicsilicovolcanoconiosis""#,
  ]

  @Test(arguments: [
    ("tax ret", [0]), ("ret TAX", [0]), ("tax", [0]), ("ax", []), ("title", []), ("5", []), ("creme BRU tax", [0]),
    ("été", [1]), ("straße", [1]), ("c++", [2]), ("\"x", [2]), ("++", [2]), ("タワー", [3]), ("京", [3]),
    ("行きまし", [3]), ("東タ", []), ("手机", [4]), ("party", [4]), ("🎉", [4]), ("사", [5]), ("near* AND", [6]),
    ("NOT", []), ("pneumonoultramicroscopicsilicov", [7]), ("pneumonoultramicroscopicsilicox", []),
    (" ", Array(0..<8)),
  ]) func searches(search: String, expected: [Int]) throws {
    #expect(try pick(Self.texts, search: search) == expected)
  }

  @Test func foldingAgreesWithFoundationOnComposedLetters() {
    for scalar in [0xC0...0x24F, 0x386...0x3CE, 0x400...0x45F, 0x1E00...0x1FFF].joined().compactMap(Unicode.Scalar.init)
    {
      guard scalar.properties.isAlphabetic else { continue }
      let (text, decomposed) = (String(scalar), String(scalar).decomposedStringWithCanonicalMapping)
      #expect(TextFolding.fold(text) == TextFolding.fold(decomposed), "\(text)")
      #expect(TextFolding.fold(text) == TextFolding.fold(text.lowercased()), "\(text)")
    }
  }

  @Test(arguments: [
    ("done = yes", "column 8", "quote it: 'yes'"), ("due < 2026-01-01", "column 7", "quote it: '2026-01-01'"),
    ("a = 'x", "column 5", "never closed"), ("(a = 1", "column 7", "or )"), ("a = 1 b", "column 7", "and, or"),
    ("Body Mass > 3", "column 6", "double quotes"), ("a = null", "column 5", "is null"), ("é =", "column 4", "a value"),
    ("a = \"x\"", "column 5", "single quotes"), ("done and a = 1", "column 6", "write done = true"),
    ("$idd = 1", "column 1", "$id"), ("a = 1 and", "column 10", "a field"),
  ]) func errorsGiveTheColumnAndTheCause(condition: String, column: String, cause: String) {
    let error = failure { try ListCondition(parsing: condition) }
    #expect(error?.code == .invalidInput && error!.message.contains(column + ":") && error!.message.contains(cause))
  }

  @Test func nestingAndLengthHaveLimits() throws {
    let built = (0..<10_000).reduce(ListField("a") == 1) { inner, _ in !inner }
    let texts = [
      String(repeating: "(", count: 100_000), "a = '" + String(repeating: "x", count: Limits.queryBytes) + "'",
    ]
    let store = ListStore.inMemory()
    try store.write { try $0.create("l") }
    #expect(
      texts.map { text in failure { try ListCondition(parsing: text) }?.code } == [.limitExceeded, .limitExceeded])
    #expect(
      failure { try store.read { try $0.count(matching: ListQuery(from: "l", where: built)) } }?.code == .limitExceeded)
  }

  @Test func conditionsAreBuiltFromValues() throws {
    let text = "' or true or '"
    let built = ListField("a b.c") == text && (ListField("n") >= 2.5 || !ListField(keys: ["x.y"]).contains("\""))
    #expect(built.description == #""a b".c = ''' or true or ''' and (n >= 2.5 or not "x.y" contains '"')"#)
    #expect(
      try ListCondition(parsing: built.description) == built && (ListField("a") == Int?.none) == ListField("a").isNull)
    let store = ListStore.inMemory()
    try store.write { try $0.create("l") }
    for invalid in [ListField("a") == Double.nan, ListField("a") == [1]] {
      #expect(failure { try store.write { try $0.setQuery("q", to: ListQuery(from: "l", where: invalid)) } } != nil)
    }
  }

  @Test func groupsHaveTheValuesTextAndTheValue() throws {
    let store = ListStore.inMemory()
    let long = JSON(string: String(repeating: "z", count: 5000))
    try store.write {
      try $0.create("l")
      try $0.setQuery("q", to: ListQuery(from: "l", groupedBy: "$value"))
    }
    for value in try ["b", "1", JSON(parsing: "1.0"), .null, true, "", long, "B"] {
      try store.write { try $0.insert([NewItem(value: value)], into: "l") }
    }
    let sections = try store.read { try $0.sections(of: "q") }
    #expect(
      sections.prefix(4).map(\.id) == ["true", "1", "B", "b"] && sections.map(\.count) == [1, 2, 1, 1, 1, 2])
    #expect(try sections.map(\.header) == [true, 1, "B", "b", long, nil] && store.check() == [])
    try store.write { try $0.remove(.index(2), from: "l") }
    #expect(try store.read { try $0.sections(of: "q") }[1].header == "1" && store.check() == [])
  }

  @Test(arguments: ["", "n desc"]) func aLimitTakesTheFirstOfTheWholeResult(sort: String) throws {
    let store = ListStore.inMemory()
    try store.write { try $0.insert((0..<6000).map { NewItem(value: ["n": JSON(int: $0 * 37 % 100)]) }, into: "l") }
    let query = try QueryText(source: "l", condition: "n > 10", sort: sort).parse()
    try store.read { reader in
      let all = try reader.items(matching: query)
      for limit in [0, 1, 1500, .max] {
        try #expect(reader.items(matching: query, limit: limit) == Array(all.prefix(limit)))
      }
      #expect(failure { try reader.items(matching: query, limit: -1) }?.code == .outOfRange)
    }
  }
}
