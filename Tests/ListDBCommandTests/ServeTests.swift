import Foundation
import ListDB
import Testing

@testable import ListDBTestHarness

struct ServeTests {
  let sandbox = try! Sandbox()

  init() throws {
    try sandbox.listdb("add", "l/s", "--value-json", #"{"id":"a","n":3}"#, #"{"id":"b","n":1}"#, #"{"id":"c","n":2}"#)
  }

  func serve(_ lines: String...) throws -> [JSON] {
    let answers = try sandbox.listdb("apply", "--serve", input: lines.joined(separator: "\n")).jsonLines
    try #require(answers.count == lines.count)
    return answers
  }

  func ids(_ answer: JSON) -> String? { answer["items"]?.elements?.compactMap { $0["id"]?.string }.joined() }

  @Test(arguments: [
    ("add l/s x --id x", #"{"op":"insert","target":"l/s","items":[{"id":"x","value":"x"}]}"#),
    (#"set l 1 --merge {"n":1}"#, #"{"op":"update","target":"l","at":1,"value":{"n":1},"merge":true}"#),
    ("remove l 0..2", #"{"op":"remove","target":"l","at":0,"count":2}"#),
    ("move l 2 --into m", #"{"op":"move","target":"l","at":2,"into":"m"}"#),
    ("rename l/s t", #"{"op":"rename","target":"l/s","to":"t"}"#),
    ("copy l m", #"{"op":"copy","target":"l","to":"m"}"#),
    ("slice add l@x 0..1", #"{"op":"addSlice","target":"l@x","start":0,"end":1}"#),
    ("undo l", #"{"op":"undo","target":"l"}"#),
    ("get l --id b", #"{"op":"get","target":"l","id":"b"}"#),
    ("count l --where n>1", #"{"op":"count","target":"l","where":"n>1"}"#),
    ("pop l --sort n --into m", #"{"op":"pop","target":"l","sort":"n","into":"m"}"#),
  ])
  func anAnswerIsWhatTheCommandPrints(command: String, line: String) throws {
    try sandbox.listdb("backup", "twin.db")
    #expect(try serve(line) == sandbox.shell("listdb --db twin.db --json $1", command).jsonLines)
  }

  @Test func showsAndGetsWithQueries() throws {
    let answers = try serve(
      #"{"op":"show","target":"l"}"#, #"{"op":"show","target":"l","sort":"n desc","offset":1,"limit":1}"#,
      #"{"op":"show","target":"l/s","where":"n < 3","last":1}"#,
      #"{"op":"show","target":"l","offset":9,"limit":9223372036854775807}"#,
      #"{"op":"get","target":"l","sort":"n"}"#, #"{"op":"drop","target":"l"}"#,
      #"{"op":"count","target":"l","atRevision":1}"#)
    #expect(answers.prefix(4).map(ids) == ["abc", "c", "c", ""] && answers[0]["revision"] == 1)
    #expect(answers[4]["id"] == "b" && answers[6] == ["count": 3])
  }

  @Test func aBadLineGetsItsErrorAndTheNextItsAnswer() throws {
    let answers = try serve(
      "{", "", #"{"op":"show","target":"none"}"#, #"{"op":"show","target":"l","limit":-1}"#,
      #"{"op":"pop","target":"l","were":""}"#,
      #"{"op":"pop","target":"l","where":"n > 9"}"#, #"{"op":"get","target":"l"}"#,
      #"{"op":"count","target":"l","where":"n >"}"#,
      #"[{"op":"remove","target":"l","at":0},{"op":"count","target":"l"}]"#,
      #"{"op":"remove","target":"l","at":0,"ifRevision":0}"#,
      #"[{"op":"remove","target":"l","at":0,"ifRevision":1},{"op":"insert","target":"m","items":[{"value":1}]}]"#, "[]")
    #expect(
      answers.map { $0["error"]?.string } == [
        "invalid_json", "invalid_json", "not_found", "out_of_range", "invalid_input", "empty", "invalid_input",
        "invalid_input", "invalid_input", "conflict", nil, nil,
      ])
    #expect(answers[9]["line"] == 10 && answers[10]["items"]?.elements?.map { $0["list"] } == ["l", "m"])
    #expect(try sandbox.store().text() == "b c")
  }

  @Test func anEmptySearchShowsAllAndPopsNothing() throws {
    let answers = try serve(#"{"op":"pop","target":"l","search":" "}"#, #"{"op":"show","target":"l","search":""}"#)
    #expect(answers[0]["error"] == "invalid_input" && ids(answers[1]) == "abc")
  }

  @Test func aCarriageReturnEndsNoLine() throws {
    let answers = try serve("a\rb", "{\"op\":\"count\",\r\"target\":\"l\"}")
    #expect(answers[0]["error"] == "invalid_json" && answers[1] == ["count": 3])
  }

  @Test func anOverlongLineGetsOneAnswer() throws {
    let answers = try sandbox.shell(
      #"{ head -c 67200000 /dev/zero | tr '\0' 1; echo; echo '{"op":"count","target":"l"}'; } | listdb apply --serve"#
    ).jsonLines
    #expect(answers.count == 2 && answers[0]["error"] == "limit_exceeded" && answers[1] == ["count": 3])
  }

  @Test func itAnswersAtOnceHoldsNoLockAndCanWait() throws {
    let server = try sandbox.start("apply", "--serve", pipesInput: true)
    try server.send(#"{"op":"count","target":"l"}"# + "\r\n")
    try server.expect(#"{"count":3}"#)
    try server.send(#"{"op":"pop","target":"jobs","wait":true}"# + "\n")
    try sandbox.listdb("add", "jobs", "late")
    try server.expect("late")
    #expect(try server.finish().status == 0 && server.output.jsonLines.count == 2)
  }
}
