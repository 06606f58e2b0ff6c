import ListDB
import Testing

@testable import ListDBTestHarness

/// Editing a copy through pipes. The sandbox's store is the device's.
struct OutboxCommandTests {
  let sandbox = try! Sandbox()

  init() throws {
    try sandbox.shell("for id in milk eggs; do listdb --db home.db add l $id --id $id; done")
    try sync()
  }

  func sync() throws {
    try sandbox.shell(
      """
      set -o pipefail
      listdb outbox | listdb --db home.db apply
      listdb --db home.db tail --json --snapshot-if-needed --no-follow --from "$(listdb replay --cursor)" | listdb replay --editable
      """)
  }

  @Test func editsWaitUntilTheyHaveComeBack() throws {
    try sandbox.listdb("add", "l", "tea", "--id", "tea")
    let status = try sandbox.listdb("outbox", "--status", "--json").jsonLines[0]
    #expect(status["waiting"] == 1 && status["items"] == ["l": ["tea"]])
    let answers = try sandbox.shell("for _ in 1 2; do listdb outbox | listdb --db home.db apply; done").jsonLines
    #expect(answers.map { $0["merged"] } == [1, 0] && answers.map { $0["repeated"] } == [0, 1])
    try sync()
    #expect(
      try sandbox.listdb("outbox") == ""
        && sandbox.listdb("show", "l") == sandbox.listdb("show", "l", "--db", "home.db"))
  }

  @Test(arguments: [("apply", "oat"), ("dismiss", "soy")]) func conflictsAreSettledEverywhere(
    verb: String, value: String
  ) throws {
    try sandbox.shell("listdb --db home.db set l --id milk oat; listdb set l --id milk soy")
    try sync()
    let conflict = try sandbox.listdb("conflicts", "--json").jsonLines[0]
    #expect(conflict["reason"] == "overwritten" && conflict["value"] == "oat" && conflict["item"] == "milk")
    #expect(try sandbox.listdb("conflicts") == sandbox.listdb("conflicts", "l", "--db", "home.db"))
    try sandbox.listdb("conflicts", verb, conflict["id"]!.string!)
    try sync()
    #expect(
      try sandbox.shell("listdb conflicts; listdb conflicts --db home.db; listdb get l 0 --db home.db") == value + "\n")
    #expect(try sandbox.attempt("conflicts", verb, conflict["id"]!.string!).errors.contains("no conflict"))
  }

  @Test func aNewListStaysHereUntilItIsShared() throws {
    #expect(try sandbox.attempt("add", "own", "a").errors.contains("not sent to the home"))
    #expect(try sandbox.attempt("add", "own", "b").errors == "" && sandbox.listdb("outbox") == "")
    try sandbox.listdb("share", "own")
    try sync()
    #expect(try sandbox.listdb("show", "own", "--json", "--db", "home.db").values == ["a", "b"])
  }

  @Test func aConflictThatNoLongerFitsHoldsUpNoOther() throws {
    try sandbox.shell(
      """
      listdb --db home.db move l --id eggs --under milk; listdb --db home.db set l --id milk oat
      listdb move l --id milk --under eggs; listdb set l --id milk soy
      """)
    try sync()
    let outcome = try sandbox.attempt("conflicts", "apply", "--all")
    let left = try sandbox.listdb("conflicts", "--json").ids
    #expect(
      try outcome.status == 4 && left.count == 1 && outcome.errors.contains(left[0])
        && sandbox.listdb("get", "l", "0") == "oat\n")
  }

  @Test func aMessageThatIsCutShortChangesNothing() throws {
    try sandbox.listdb("add", "l", "tea")
    let outcome = try sandbox.attempt("--db", "home.db", "apply", input: String(sandbox.listdb("outbox").dropLast(9)))
    #expect(try outcome.status == 1 && sandbox.listdb("count", "l", "--db", "home.db") == "2\n")
  }
}
