import Foundation
import ListDB
import Testing

@testable import ListDBTestHarness

/// Slips that could lose, misplace or hide data, and what comes of them.
struct GuardTests {
  let sandbox = try! Sandbox()

  func attempt(_ script: String) throws -> Child.Outcome {
    try Child(["/bin/bash", "-c", script], in: sandbox).finish()
  }

  func addTasks() throws {
    try sandbox.shell(
      #"listdb add t/a --value-json '{"id":"a","n":1}'; listdb add t/b --value-json '{"id":"b","done":true,"due":null}'"#
    )
  }

  @Test(arguments: [
    "dnoe != false", "not dnoe = 1", "dnoe not in (1, 2)", "done = true or not (dnoe contains 'x')",
    "n = 1 and done.x != 1",
  ])
  func anEditByAMistypedFieldFails(condition: String) throws {
    try addTasks()
    try sandbox.listdb("query", "add", "all", "--from", "t")
    let serve: JSON = ["op": "pop", "target": "t", "where": JSON(string: condition)]
    let errors = try [
      sandbox.attempt("rm", "t", "--where", condition).errors,
      sandbox.attempt("rm", "all", "--where", condition).errors,
      sandbox.attempt("set", "t", "--where", condition, "--merge", #"{"x":1}"#).errors,
      sandbox.attempt("pop", "t", "--where", condition).errors, sandbox.listdb("apply", "--serve", input: serve.text),
      failure {
        try sandbox.store().edit { try $0.remove(matching: ListQuery(from: "t", where: .init(parsing: condition))) }
      }?.message ?? "",
    ]
    #expect(errors.allSatisfy { $0.ranges(of: "has the field").count == 1 }, "\(errors)")
    #expect(try sandbox.store().revision == 3)
  }

  @Test(arguments: ["done != 'false'", "done != 1", "n != true", "not n > 'x'", "not done contains 't'"])
  func anEditByAValueOfTheWrongTypeFails(condition: String) throws {
    try addTasks()
    #expect(try sandbox.attempt("rm", "t", "--where", condition).errors.contains("another type"))
    #expect(try sandbox.store().revision == 2)
  }

  @Test func aStoredQuerysMistypedFieldIsNoWayRound() throws {
    try addTasks()
    try sandbox.shell("listdb query add q --from t --where 'dnoe != false'")
    let errors = try [sandbox.attempt("rm", "q", "--where", "true"), sandbox.attempt("trim", "q", "--keep-last", "0")]
    #expect(try errors.allSatisfy { $0.errors.contains("has the field") } && sandbox.store().revision == 3)
    #expect(try sandbox.attempt("pop", "t", "--sort", "prio").errors.contains("has the field prio"))
  }

  @Test(arguments: [
    ("t", "dnoe is null", ""), ("t", "dnoe is null or dnoe != 1", ""), ("t", "done != true", "b"),
    ("t/a", "done != true", "b"), ("t", "due != 1", ""), ("t", "dnoe = 1 or done = true", "a"),
    ("t", "dnoe != 1 and n = 2", "a b"), ("t", "$kind != 'x'", ""),
  ])
  func otherConditionsOnMissingFieldsWork(target: String, condition: String, left: String) throws {
    try addTasks()
    try sandbox.listdb("rm", target, "--where", condition)
    #expect(try sandbox.store().text("t") == left)
  }

  @Test(arguments: [
    (#""Buy milk""#, #"{"done":true}"#), ("[1]", "{}"), (#"{"by":"Ada"}"#, #"{"by":{"born":1815}}"#),
    (#"{"a":1}"#, "5"),
  ])
  func aMergeThatWouldEraseIsRefused(value: String, patch: String) throws {
    try sandbox.shell(#"listdb add t --value-json '{"fine":1}' "$1""#, value)
    let outcomes = try [
      sandbox.attempt("set", "t", "1", "--merge", patch),
      sandbox.attempt("set", "t", "--where", "true", "--merge", patch),
      sandbox.attempt("apply", input: #"{"op":"update","target":"t","at":1,"merge":true,"value":\#(patch)}"#),
    ]
    let store = try sandbox.store()
    #expect(outcomes.allSatisfy { $0.status == 1 && $0.errors.contains("object") })
    #expect(
      failure { try store.edit { try $0.merge(JSON(parsing: patch), into: .index(1), in: "t") } }?.code == .invalidInput
    )
    #expect(store.revision == 1)
  }

  @Test func aMergeFillsAFieldThatIsNullOrMissing() throws {
    try sandbox.shell(
      #"listdb add t --value-json '{"a":null,"c":"x"}'; listdb set t 0 --merge '{"a":{"x":1},"b":{"y":2},"c":[1]}'"#)
    #expect(try sandbox.listdb("get", "t", "0") == #"{"a":{"x":1},"c":[1],"b":{"y":2}}"# + "\n")
  }

  /// Each of the new items x, y and z names a section, or with `-` none. The list has a in home and b in work.
  @Test(
    arguments: [
      ("t", "", "home", "home:a home:x work:b"), ("t", "", "new home -", "home:a home:y work:b new:x new:z"),
      ("t", #","at":1"#, "work", "home:a work:x work:b"),
      ("t", #","at":1"#, "home - work", "home:a home:x home:y work:z work:b"),
      ("t", #","at":2"#, "new", "home:a work:b new:x"),
      ("t", #","after":"a""#, "home - home", "home:a home:x home:y home:z work:b"),
      ("t/home", "", "home", "home:a home:x work:b"), ("t/work", "", "_", "home:a work:b work:x"),
      ("all", "", "home", "home:a home:x work:b"), ("t", #","sections":true"#, "home", "home:a home:x work:b"),
      ("t/work", #","sections":false"#, "home", "home:a work:b work:x"),
      ("t", #","at":2"#, "home", nil), ("t", #","at":0"#, "home new", nil), ("t", #","before":"b""#, "home", nil),
      ("t/work", "", "home", nil), ("t@top", "", "work", nil),
    ] as [(String, String, String, String?)])
  func anItemGoesToTheSectionThatItNames(target: String, extra: String, sections: String, expected: String?) throws {
    try sandbox.shell(
      "listdb add t/home A --id a; listdb add t/work B --id b; listdb slice add t@top 0..1; listdb query add all --from t"
    )
    var items: [JSON] = []
    for (id, section) in zip(["x", "y", "z"], sections.split(separator: " ")) {
      let named: JSON? = section == "-" ? nil : JSON(string: section == "_" ? "" : String(section))
      items.append(["id": JSON(string: id), "section": named, "value": 1])
    }
    let outcome = try sandbox.attempt(
      "apply", input: #"{"op":"insert","target":"\#(target)","items":\#(JSON(elements: items))\#(extra)}"#)
    let rows = try sandbox.store().read { try $0.items(in: "t") }.map { "\($0.section):\($0.id)" }.joined(
      separator: " ")
    #expect(rows == expected ?? "home:a work:b")
    #expect(expected == nil ? outcome.status == 1 && outcome.errors.contains("names section") : outcome.errors == "")
  }

  @Test func aReloadOfOneSectionTakesNoItemOfAnother() throws {
    let outcome = try sandbox.attempt(
      "apply", input: #"{"op":"reload","target":"t/work","items":[{"section":"home","value":1}]}"#)
    #expect(outcome.status == 1 && outcome.errors.contains("names section"))
  }

  @Test func noReaderCreatesAStore() throws {
    for command in [
      "tail --no-follow", "tail l --resume n --no-follow -- cat", "tail l --last 1 --no-follow", "pop l", "log",
    ] {
      #expect(try attempt("listdb --json \(command)").errors.jsonLines[0]["error"] == "store_missing")
    }
    #expect(try sandbox.listdb("apply", "--serve", input: #"{"op":"count","target":"l"}"#).contains("store_missing"))
    let waiting = try [
      sandbox.start("tail", "l"), sandbox.start("tail", "l", "--resume", "n", "--", "cat"),
      sandbox.start("pop", "q", "--wait"),
    ]
    for child in waiting { try child.expectNote("waiting") }
    #expect(sandbox.files == [])
    try sandbox.shell("listdb add l first; listdb add q first")
    for child in waiting { try child.expect("first") }
  }

  @Test(arguments: ["tail --no-follow --author x", "--author me log", "log --by a --author a"])
  func anAuthorIsNoFilter(command: String) throws {
    try sandbox.listdb("add", "l", "a")
    let outcome = try attempt("listdb \(command)")
    #expect(outcome.status == 2 && outcome.errors.contains("--by"))
    #expect(try sandbox.shell("LISTDB_AUTHOR=me listdb log --json").jsonLines.count == 1)
  }

  @Test func applySaysHowManyLinesItCommitted() throws {
    let (good, bad) = (
      #"{"op":"insert","target":"l","items":[{"value":1}]}"# + "\n", #"{"op":"drop","target":"none"}"# + "\n"
    )
    #expect(try sandbox.attempt("apply", input: bad + good).status == 1)
    #expect(try sandbox.attempt("apply", "--atomic", input: good + bad).status == 1 && sandbox.store().revision == 0)
    let partial = try sandbox.attempt("apply", "--json", input: good + "\n" + good + bad)
    let error = partial.errors.jsonLines[0]
    #expect(partial.status == 4 && [error["error"], error["line"], error["committed"]] == ["not_found", 4, 2])
    #expect(try sandbox.attempt("apply", input: good + "{").errors.contains("1 line was committed"))
    #expect(try attempt("echo '\(good)' | listdb apply --atomic >/dev/full").status == 4)
  }

  @Test func aPipeGetsTextAsItIs() throws {
    try sandbox.listdb("add", "l", "a\tb\u{1B}", #"a\tb"#)
    #expect(try sandbox.shell("listdb get l 0; listdb pop l; listdb pop l") == "a\tb\u{1B}\na\tb\u{1B}\na\\tb\n")
  }

  /// The large value makes the feed store the insertion without its item.
  @Test(arguments: [1, 5000]) func theLogTellsAMoveFromARemoval(size: Int) throws {
    try sandbox.listdb("add", "t/a", String(repeating: "x", count: size), "--id", "x")
    try sandbox.shell(
      """
      listdb section add t/b; listdb mv t --id x --into t/b; listdb mv t --id x --into done; listdb add t y --id y
      echo '[{"op":"remove","target":"t","id":"y"},{"op":"insert","target":"done","items":[{"id":"y","value":"other"}]}]' | listdb apply
      """)
    func remarks(_ target: String) throws -> [Substring] {
      try sandbox.listdb("log", target).matches(of: /\(moved (.*)\)/).map(\.1)
    }
    #expect(try remarks("t") == ["to done"] && remarks("done") == ["from t/b"])
    #expect(try remarks("t/a") == ["to t/b"] && remarks("t/b") == ["from t/a", "to done"])
    #expect(
      try sandbox.listdb("log", "t", "--json").jsonLines.flatMap { $0["removed"]!.elements! }.map { $0["movedTo"] } == [
        "done", nil,
      ])
  }

  @Test func theLogSaysWhenItsStartWasTrimmed() throws {
    try sandbox.shell("listdb config --keep-commits 3; for list in l l l new l; do listdb add $list x; done")
    let asked = ["", "l", "l --last 3", "l --since 1h", "l --by nobody", "l --last 2", "new", "--since 2999-01-01"]
    #expect(
      try asked.map { try attempt("listdb log \($0)").errors.contains("up to revision 2 are no longer kept") } == [
        true, true, true, true, true, false, false, false,
      ])
  }
}
