import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBCore
@testable import ListDBTestHarness

/// Text, dates and blanks compare as people expect.
struct PeoplesValuesTests {
  let evaluation = EvaluationTests()

  func pick(_ texts: [String], where condition: String = "", search: String = "", sort: String = "") throws -> [String]
  {
    try evaluation.pick(texts.map { JSON(string: $0).text }, where: condition, search: search, sort: sort).map {
      texts[$0]
    }
  }

  func sections(_ values: [JSON], by group: String, in zone: String = "UTC") throws -> [String] {
    let store = ListStore.inMemory()
    try store.write { writer in
      try writer.insert(values.map { NewItem(value: ["v": $0]) }, into: "l")
      try writer.setQuery("q", to: QueryText(source: "l", group: group, zone: zone).parse())
    }
    return try store.read { try $0.sections(of: "q") }.map(\.id)
  }

  @Test(arguments: [
    ["_x", "007", "7", "90", "1200", "Part 2", "part 10", "Part 10a", "Partition"],
    ["Æsop", "Affe", "Ðe", "Ofen", "Øl", "Zeste", "Þór", "Άλφα", "ωμέγα", "їжак", "йод", "яблуко", "가나", "각", "中"],
    ["odd", "Œufs", "off"], ["иней", "імбир", "и\u{306}од", "кава"],
    [
      "2026-01-01T08:00+09:00", "2026-01-01T01:00:00Z", "2026-01-01T01:00:00.25Z", "2026-01-01T01:00:00.5Z", "2026-02",
      "2026-03-02",
    ],
    [
      "019a0000-0000-7000-8000-000000000000", "019B1000-0000-7000-8000-000000000000",
      "02000000-0000-7000-8000-000000000000",
    ],
  ]) func textsSort(expected: [String]) throws {
    #expect(try pick(expected.reversed(), sort: "$value") == expected)
    #expect(try pick(expected, sort: "$value desc") == expected.reversed())
  }

  @Test func lettersAreInUnicodesDefaultOrder() throws {
    let sandbox = try Sandbox()
    let letters = [0x61...0x7A, 0xC0...0x24F, 0x386...0x3CE, 0x400...0x52F, 0x1E00...0x1E99, 0x1F00...0x1FFC].joined()
      .compactMap(Unicode.Scalar.init).filter {
        $0.properties.isAlphabetic && $0 != "ŉ" && $0.properties.age!.major <= 13
      }
    // The letter behind each makes an expansion, such as œ, count as its two letters.
    let words = letters.flatMap { ["\($0)a", "\($0)z"] }
    try sandbox.write("words", words.joined(separator: "\n").utf8)
    let script = #"chomp(@w = <STDIN>); $c = Unicode::Collate->new(level => 1); print "$_\n" for $c->sort(sort @w)"#
    let expected = try sandbox.shell(#"perl -CS -MUnicode::Collate -e "$1" <words"#, script).split(separator: "\n")
    let keys = expected.map { word in
      var key: [UInt8] = []
      String(word).withBytes { Collation.appendKey(of: $0, to: &key) }
      return key
    }
    #expect(
      keys.count == words.count
        && keys.indices.dropFirst().filter { keys[$0 - 1].compare(keys[$0]) > 0 }.map { expected[$0] } == [])
  }

  @Test func blanksComeLastUnlessTheyAreAskedFirst() throws {
    let cells = ["", "NA", "9", "10"]
    #expect(try pick(cells, sort: "$value numeric desc") == ["10", "9", "NA", ""])
    #expect(try pick(cells, sort: "$value nulls first desc") == ["", "NA", "10", "9"])
    #expect(try pick(cells, sort: "$value exactly") == ["10", "9", "NA", ""])
    #expect(
      try ["v", "v desc", "v nulls first"].map { try sections([.null, 1, 2], by: $0) } == [
        ["1", "2", ""], ["2", "1", ""], ["", "1", "2"],
      ])
  }

  static let dates = ["2019-12-31", "2020-01-01T00:00:00Z", "2020-06-01T14:00:00+02:00", "2021-01-02", ""]

  @Test(arguments: [
    ("$value = '2020-06-01T12:00:00.000Z'", [2]), ("$value >= 2020", [1, 2, 3]), ("$value > 2020", [3]),
    ("$value = '2020-06'", [2]),
    ("$value <= '2020-06-01'", [0, 1, 2]), ("$value < now", [0, 1, 2, 3]), ("$value > today - 99999d", [0, 1, 2, 3]),
    ("year($value) = 2021", [3]), ("$value = exactly '2020-06'", []),
    ("$value in ('2019-12-31', '2021-01-02T00:00')", [0, 3]),
  ]) func datesCompare(condition: String, expected: [Int]) throws {
    #expect(try pick(Self.dates, where: condition) == expected.map { Self.dates[$0] })
  }

  @Test func aTypeThatNoItemHasIsNamed() throws {
    let store = ListStore.inMemory()
    let value: JSON = [
      "done": "FALSE", "flag": true, "unix": 1_767_225_600, "due": "1/25/2027", "on": "2020-01-01", "tags": ["a"],
    ]
    try store.write { try $0.insert([NewItem(value: value)], into: "l") }
    func count(_ condition: String) throws -> Int {
      try store.read { try $0.count(matching: QueryText(source: "l", condition: condition).parse()) }
    }
    #expect(try ["done = false", "done != false", "seconds1970(unix) = 2026", "on != ''"].map(count) == [1, 0, 1, 1])
    let refused = [
      ("flag != 'true'", "a Boolean", "text"), ("unix < now", "a number", "seconds1970(unix)"),
      ("due < '2028-01-01'", "text", "a date"),
      ("on > 5", "a date", "a number"), ("tags = 'a'", "an array", "tags contains"),
      ("day(due) = today", "text", "day()"), ("month(on) = 1", "a date", "a number"),
      ("on < 'tomorrow'", "a date", "text"), ("on != '1/1/2020'", "a date", "text"),
    ]
    for (condition, held, wanted) in refused {
      let message = failure { try count(condition) }?.message ?? ""
      #expect(message.contains("which is \(held)") && message.contains(wanted), "\(condition): \(message)")
    }
  }

  @Test func groupsTakeAPartOfTheValue() throws {
    let times: [JSON] = ["2026-01-01T03:00:00Z", "2026-01-01T23:00:00Z", "2026-01-01", .null]
    #expect(try sections(times, by: "day(v)", in: "America/New_York") == ["2025-12-31", "2026-01-01", ""])
    #expect(try sections(times, by: "day(v) desc", in: "+09:00") == ["2026-01-02", "2026-01-01", ""])
    #expect(try sections(times, by: "month(v)", in: "-05:00") == ["2025-12", "2026-01", ""])
    #expect(
      try sections(["émile", "Eve", "'Tis", "42", "Œil", "사과", "яр", ""], by: "initial(v)") == [
        "#", "E", "O", "T", "Я", "ㅅ", "",
      ])
    #expect(failure { try sections(times, by: "day(v)", in: "Mars/Olympus") }?.message.contains("Mars/Olympus") == true)
  }

  @Test(arguments: [
    "Europe/Berlin", "America/Sao_Paulo", "Australia/Lord_Howe", "Europe/Dublin", "America/Nuuk", "Asia/Kathmandu",
  ])
  func zonesAgreeWithTheCLibrary(name: String) throws {
    var random = Random(seed: 1)
    let (zone, times) = (try Zone(named: name), (0..<400).map { _ in random.below(100 * 365 * 48) * 1800 })
    let sandbox = try Sandbox()
    try sandbox.write("times", times.map { "@\($0)\n" }.joined().utf8)
    let days = try sandbox.shell("TZ=$1 date -f times +%F", name).split(separator: "\n")
    for (time, expected) in zip(times, days) {
      let day = zone.day(of: Timestamp(instant: Double(time) - Date.timeIntervalBetween1970AndReferenceDate))
      try #require(CalendarDate(number: day).text == expected)
      try #require([0.0, 1.0].map { zone.day(of: Timestamp(instant: zone.start(ofDay: day) - $0)) } == [day, day - 1])
    }
  }

  @Test func aPathThroughAnArrayMeansAnyElement() throws {
    let values = [#"{"l":[{"n":"a","x":1},{"n":"b","x":2}]}"#, #"{"l":[{"n":"b","x":1}]}"#, #"{"l":[]}"#]
    let expected = [
      ("l.n = 'a'", [0]), ("l.n != 'a'", [1, 2]), ("l.n is null", [2]), ("l.0.n = 'b'", [1]),
      ("l.n = 'b' and l.x = 1", [0, 1]),
      ("any l (n = 'b' and x = 1)", [1]), ("length(l) = 2", [0]), ("ifmissing(m, json '{\"k\":1}').k = 1", [0, 1, 2]),
      ("any in (1)", []), ("ifunknown(l.n, 'z', 'a') = 'z'", [0, 1]), ("ifunknown(l.n, null, 'a') is null", [1, 2]),
    ]
    for (condition, picked) in expected {
      #expect(try evaluation.pick(values, where: condition) == picked, "\(condition)")
    }
  }

  @Test func aTypoWithinAnArrayRemovesNothing() throws {
    let store = ListStore.inMemory()
    try store.write { try $0.insert([NewItem(value: ["labels": [["name": "keep"]]])], into: "l") }
    for condition in [
      "not any lables (name = 'keep')", "not any labels (nmae = 'keep')", "any labels (nmae != 'keep')",
    ] {
      let query = try QueryText(source: "l", condition: condition).parse()
      #expect(failure { try store.write { try $0.remove(matching: query) } }?.message.contains("no item") == true)
    }
  }

  @Test func monthsOfAnyCenturyAreInOrder() throws {
    #expect(
      try sections(["2120-01-01", "2020-01-01", "1850-01-01"], by: "month(v)") == ["1850-01", "2020-01", "2120-01"])
  }

  static let texts = [
    "Don’t call", "Wi-Fi cheese", "Œufs ＤＶＤ", "C++ in R.E.M.", "사과", "WiFi", "4fe1a2b3-0000-4000-8000-00000000beef",
    "2026-04-04T04:00:00Z", "see /x/4fe1a2b3-0000-4000-8000-00000000beef/y", "닭",
  ]

  @Test(arguments: [
    ("dont", [0]), ("don't", [0]), ("don'", [0]), ("wifi", [1, 5]), ("fi", [1]), ("wi-fi", [1, 5]), ("oeufs dvd", [2]),
    ("c++", [3]),
    ("rem", [3]), ("ㅅ", [4]), ("삭", [4]), ("사고", [4]), ("사과", [4]), ("과", []), ("달", [9]), ("4", []), ("2026", []),
    ("4FE1A2B3-0000-4000-8000-00000000BEEF", [6, 8]),
  ]) func searches(search: String, expected: [Int]) throws {
    #expect(try pick(Self.texts, search: search) == expected.map { Self.texts[$0] })
  }

  @Test func containsAndEqualityOverlookSpelling() throws {
    #expect(try pick(Self.texts, where: "$value contains 'n''t'") == ["Don’t call"])
    #expect(try pick(Self.texts, where: "$value = '\(Self.texts[6].uppercased())'") == [Self.texts[6]])
    #expect(try pick(["e\u{301}", "e"], where: "$value = 'é'").count == 1)
  }

  @Test func aSearchAndItsIndexKeepToTheirFields() throws {
    let sandbox = try Sandbox()
    try sandbox.listdb(
      "add", "l", "--value-json", #"{"id":"a","title":"Milk","note":"oat"}"#, #"{"id":"b","title":"Oats"}"#)
    try sandbox.listdb("query", "add", "q", "--from", "l", "--search", "oat", "--search-in", "title")
    try sandbox.listdb("search-index", "add", "l", "--search-in", "title")
    try sandbox.listdb("add", "l", "--value-json", #"{"id":"c","note":"oat"}"#)
    let found = try sandbox.shell(
      "listdb count q; listdb count l --search oat; for f in title note; do listdb count l --search oat --search-in $f; done"
    )
    #expect(try found == "1\n3\n1\n2\n" && sandbox.store().check() == [])
  }
}
