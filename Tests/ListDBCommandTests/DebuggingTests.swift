import Foundation
import ListDB
import Testing

@testable import ListDBStore
@testable import ListDBTestHarness

/// `log`, `tail` and `diff` as someone uses them to find out what an app did.
struct DebuggingTests {
  let sandbox = try! Sandbox()

  /// The lines of changes, without their headings.
  func body(_ text: String) -> [String] {
    text.split(separator: "\n").filter { $0.hasPrefix("  ") }.map { $0.trimmingCharacters(in: .whitespaces) }
  }

  @Test func anIDPicksItsOwnLinesOutOfLargeCommits() throws {
    try sandbox.shell(
      """
      seq 500 | sed 's/.*/{"id":"i&","n":&}/' | listdb import l/s -; listdb set l --where 'n > 0' --merge '{"ok":true}'
      listdb add l other; listdb move l 5..9 --to 0; listdb drop l
      """)
    let expected = [#"+ 6  i7  {"id":"i7","n":7}"#, "~ 6  i7  ok: (none) → true  (in s)", "> 6 → 1  i7", "- 1  i7"]
    for text in try [
      sandbox.listdb("log", "l", "--id", "i7"), sandbox.listdb("tail", "--id", "i7", "--from", "0", "--no-follow"),
    ] {
      #expect(body(text).count == 4 && zip(body(text), expected).allSatisfy { $0.hasPrefix($1) }, "\(text)")
    }
    #expect(try sandbox.listdb("log", "l", "--id", "i7", "--json").jsonLines[0]["items"]?.elements?.count == 500)
  }

  @Test(arguments: [
    (
      #"{"a":1,"b":{"c":1,"d":2},"e":3}"#, #"{"a":1,"b":{"c":"1","d":2},"f g":[]}"#,
      #"b.c: 1 → "1", "f g": (none) → [], e: 3 → (none)"#
    ),
    (#""old""#, #""new\n""#, #"old → new\n"#), (#"{"a":1}"#, #""{\"a\":1}""#, #"{"a":1} → "{\"a\":1}""#),
    (#"{"a":[1]}"#, #"{"a":[1,2]}"#, "a: [1] → [1,2]"),
    (#"{"text":"Tea","done":false}"#, #"{"text":"Tea","done":true}"#, "[ ] Tea → [x] Tea"),
  ])
  func anUpdateShowsWhatItWas(old: String, new: String, text: String) throws {
    try sandbox.listdb("add", "l", old, "--value-json", "--id", "x")
    #expect(try body(sandbox.listdb("set", "l", "0", new, "--value-json")) == ["~ 0  x  " + text])
    for command in ["log l --last 1", "diff l 1", "tail l --from 1 --no-follow"] {
      #expect(try body(sandbox.shell("listdb \(command)")) == ["~ 0  x  " + text])
      let item = try sandbox.shell("listdb \(command) --json").jsonLines.last?["items"]?.elements?[0]
      #expect(item?["previous"]?.text == old && item?["value"]?.text == new && item?["previousKind"] == nil)
    }
    #expect(
      try sandbox.listdb("diff", "l", "2", "1", "--json").jsonLines[0]["items"]?.elements?[0]["previous"]?.text == new)
  }

  @Test func previousIsOnUpdatedItemsAloneEvenWhereTheCommitIsNotSmall() throws {
    let store = try sandbox.store()
    try store.limitSmallCommits(to: 0)
    try store.edit { try $0.insert(["a", "b", "c"].map { NewItem(id: $0, value: JSON(string: $0)) }, into: "l") }
    let window = try sandbox.start("tail", "l", "--last", "9", "--json")
    try window.expect("ready")
    try store.edit {
      try $0.update(.id("a"), in: "l", value: 1, kind: "n")
      try $0.move(.id("a"), in: "l", to: .end)
      try $0.update(.id("b"), in: "l", value: 2)
      try $0.insert([NewItem(id: "d", value: 3)], into: "l", at: .index(0))
    }
    try window.expect("total\":4")
    try store.edit { try $0.update(.id("b"), in: "l", value: 9) }
    for line in try [sandbox.listdb("log", "--json").jsonLines[1], window.output.jsonLines[1]] {
      let items = try #require(line["items"]?.elements)
      #expect(
        items.map { $0["previous"] } == [nil, "b", "a"] && items.map { $0["previousKind"] } == [nil, nil, .null])
    }
    #expect(try sandbox.listdb("log").contains(#"> 0 → 3  a  $kind: (none) → "n", a → 1  (changed)"#))
  }

  @Test func theFeedsItemsCanStillBeImportedAndInserted() throws {
    try sandbox.shell("listdb add l old --id x; listdb set l 0 new --kind k")
    let item = try #require(sandbox.listdb("log", "--json").jsonLines[1]["items"]?.elements?[0])
    try sandbox.listdb("import", "m", "-", input: item.text)
    try sandbox.listdb("apply", input: #"{"op":"insert","target":"n","items":[\#(item)]}"#)
    #expect(try sandbox.shell("listdb get m --id x; listdb get n --id x") == "new\nnew\n")
  }

  @Test func logTakesASpanOfTime() throws {
    for name in "abcde" { try sandbox.listdb("add", "l", String(name), "--durability", "normal") }
    // Noon UTC on 1, 2 and 3 March 2020, an hour ago, and now.
    try sandbox.tamper(
      """
      UPDATE commits SET time = 1583064000000 + (revision - 1) * 86400000 WHERE revision <= 3;
      UPDATE commits SET time = time - 3600000 WHERE revision = 4
      """)
    func revisions(_ flags: String) throws -> [Int?] {
      try sandbox.shell("TZ=EST5 listdb log l --json \(flags)").jsonLines.map { $0["revision"]?.int }
    }
    #expect(try revisions("--since '2020-03-02 06:59' --until '2020-03-02 06:59'") == [])
    try sandbox.tamper("UPDATE commits SET time = time + 1500 WHERE revision = 1")
    #expect(try revisions("--until '2020-03-01 07:00'") == [1] && revisions("--until '2020-03-01 07:00:01'") == [1])
    #expect(try revisions("--since 10m") == [5] && revisions("--since 1h30m --until 30s") == [4])
    #expect(try revisions("--since 2020-03-02 --until 2020-03-03") == [2, 3] && revisions("--until 2019-01-01") == [])
    #expect(try revisions("--since '2020-03-02 07:00' --until '2020-03-03 06:59:59.999'") == [2])
    #expect(try revisions("--since 2020-03-02T12:00:00.001Z --until 2020-03-03T17:30+05:30") == [3])
    #expect(
      try revisions("--until 1d --last 2") == [2, 3] && revisions("--since 2020-03-03 --until 1d --last 9") == [3])
    #expect(try revisions("--since 2020-03-03 --until 23:59:59.999").first == 3)
    for bad in ["10", "2020-02-31", "25:00", "2020-03-01 12:00 junk", "99999999999999999999w", ""] {
      let outcome = try sandbox.attempt("log", "--since", bad)
      #expect(outcome.status == 2 && outcome.errors.contains("10m"), "\(bad)")
    }
    #expect(try sandbox.attempt("log", "--since", "1m", "--until", "2m").status == 2)
  }

  @Test func sinceReadsNoEarlierCommit() throws {
    for name in "abcde" { try sandbox.listdb("add", "l", String(name), "--durability", "normal") }
    try sandbox.tamper("UPDATE commits SET time = 1000, edits = x'00' WHERE revision <= 3")
    #expect(try sandbox.attempt("log", "l").status == 1)
    #expect(try sandbox.listdb("log", "l", "--since", "1h", "--json").jsonLines.map { $0["revision"] } == [4, 5])
  }

  @Test func tailFiltersByAuthor() throws {
    try sandbox.shell("for who in ada bob ada; do listdb add l x --author $who; done")
    let filtered = try sandbox.listdb("tail", "l", "--by", "ada", "--from", "0", "--no-follow", "--json")
    #expect(filtered.jsonLines.map { $0["revision"] } == [0, 1, 3])
    #expect(try sandbox.attempt("replay", "--db", "copy.db", input: filtered).errors.contains("gap"))
  }

  @Test func aStringThatLooksLikeJSONIsQuotedAndRemarkedOn() throws {
    func remark(_ line: String) throws -> String { try sandbox.shell("listdb \(line) 2>&1 >/dev/null") }
    #expect(try remark(#"add l '{"n":1}' --id a"#).contains("--value-json"))
    #expect(try remark("add l 42 '[draft' --kind k") == "" && remark(#"add n '"{}"' --value-json"#) == "")
    #expect(
      try sandbox.listdb("show", "l").contains(#""{\"n\":1}""#) && sandbox.listdb("show", "l").contains(#"  "42""#))
    #expect(try sandbox.listdb("get", "l", "0") == "{\"n\":1}\n")
    #expect(try remark(#"set l 0 --value-json '{"m":2}'"#) == "")
    #expect(try remark(#"set l 0 --merge '{"m":3}'"#) == "" && remark("add l true").contains("--value-json"))
    #expect(try remark("set l 0 7").contains("--value-json") && remark("set l 0 8") == "")
  }
}
