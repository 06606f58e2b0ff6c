import Foundation
import ListDB
import Testing

@testable import ListDBTestHarness

struct OutlineCommandTests {
  let sandbox = try! Sandbox()

  init() throws {
    try sandbox.shell(
      """
      listdb add l trip --id trip; listdb add l summer --id summer
      listdb add l hotel --id hotel --under trip; listdb add l flights --id flights --under trip
      listdb add l seat --id seat --under flights
      """)
  }

  /// Each id has a dot in front for each level, and a plus behind if it is folded.
  func shape(_ arguments: String..., in db: String? = nil) throws -> String {
    let target = arguments.isEmpty ? ["l"] : arguments
    return try sandbox.shell(
      #"eval "listdb show --json $1""#, (target + ["--db", db ?? sandbox.db]).joined(separator: " ")
    )
    .jsonLines.map {
      String(repeating: ".", count: $0["depth"]?.int ?? 0) + $0["id"]!.string! + ($0["collapsed"] == true ? "+" : "")
    }.joined(separator: " ")
  }

  @Test(arguments: [
    ("move l --id trip --under summer", "summer .trip ..hotel ..flights ...seat"),
    ("move l --id flights --after summer --keep-children", "trip .hotel .seat summer flights"),
    ("move l --id summer --to 1", "trip .summer .hotel .flights ..seat"),
    ("add l x --id x --after trip", "trip .hotel .flights ..seat x summer"),
    ("add l x --id x --at 3", "trip .hotel .flights ..x ..seat summer"),
    ("remove l --id flights", "trip .hotel summer"),
    ("remove l 0 --keep-children", "hotel flights .seat summer"),
    ("remove l --search flights --keep-children", "trip .hotel .seat summer"),
    ("sort l '$id'", "summer trip .flights ..seat .hotel"),
    ("indent l --id flights", "trip .hotel ..flights ...seat summer"),
    ("outdent l --id hotel", "trip .flights ..seat hotel summer"),
    ("outdent l 1..3", "trip hotel flights .seat summer"),
    ("fold l 0 --id flights", "trip+ .hotel .flights+ ..seat summer"),
    ("pop l", "hotel flights .seat summer"),
    ("trim l --keep-last 3", "flights .seat summer"),
  ]) func anEditKeepsTheTreeAndIsUndone(command: String, result: String) throws {
    let before = try shape()
    try sandbox.shell("listdb " + command)
    #expect(try shape() == result)
    #expect(try shape("l", "--at-revision", "5") == before)
    try sandbox.shell("listdb undo l; listdb check")
    #expect(try shape() == before)
  }

  @Test(arguments: [
    ("move l --id trip --under seat", "one of its descendants"), ("indent l --id hotel", "no sibling before"),
    ("outdent l --id trip", "top level"), ("add l x --under nobody", "nobody"),
    ("add l/other x --under trip", "trip"), ("add l x --under trip --at 0", "--under"),
  ]) func whatCannotBeIsRefused(command: String, cause: String) throws {
    #expect(try sandbox.shell("! listdb \(command) 2>&1").contains(cause))
    #expect(try sandbox.store().revision == 5)
  }

  @Test func applyHasTheSameEdits() throws {
    let answers = try sandbox.listdb(
      "apply", "--serve",
      input: """
        {"op":"insert","target":"l","under":"summer","items":[{"id":"a","value":1},{"id":"b","parent":"a","value":2}]}
        {"op":"move","target":"l","id":"flights","under":"a","keepChildren":true}
        [{"op":"indent","target":"l","id":"seat"},{"op":"outdent","target":"l","ids":["b"]},{"op":"fold","target":"l","at":0}]
        {"op":"remove","target":"l","id":"hotel","keepChildren":true}
        {"op":"show","target":"l","search":"flights","keepAncestors":true}

        """
    ).jsonLines
    #expect(try shape() == "trip+ .seat summer .a ..flights .b")
    #expect(answers.last?["items"]?.elements?.map { $0["id"] } == ["summer", "a", "flights"])
  }

  @Test func peopleSeeLevelsAndWhatChanged() throws {
    try sandbox.shell("listdb fold l --id flights; listdb move l --id flights --under hotel")
    let lines = try sandbox.listdb("show", "l").split(separator: "\n").suffix(5)
    #expect(lines.map { $0.dropFirst(12) } == ["trip", "  hotel", "    ▸ flights", "      seat", "summer"])
    let log = try sandbox.listdb("log")
    for text in ["(under trip)", "folded", #"$parent: "trip" → "hotel""#, "$depth: 2 → 3"] {
      #expect(log.contains(text))
    }
    let rows = try sandbox.shell(
      #"sqlite3 "$LISTDB_PATH" 'SELECT id, parent, depth, collapsed, value FROM list_items ORDER BY depth, id'"#)
    #expect(
      rows == """
        summer||0|0|"summer"
        trip||0|0|"trip"
        hotel|trip|1|0|"hotel"
        flights|hotel|2|1|"flights"
        seat|flights|3|0|"seat"

        """)
  }

  @Test func filesAndCopiesKeepTheTree() throws {
    try sandbox.shell(
      """
      listdb fold l --id flights; listdb copy l copied; listdb move copied --id flights --into moved
      listdb export l | listdb import lines - --format jsonl
      listdb export l --format json | listdb import array - --format json
      listdb export l | tac | listdb import backwards - --format jsonl
      listdb export l --where '$depth > 0' | listdb import part - --format jsonl
      listdb export l --format csv --id-column key | listdb import l - --format csv --id-column key --replace
      listdb query add found --from l --search seat --keep-ancestors; listdb query add flat --from l --where '$depth > 0'
      listdb tail --json --snapshot-if-needed --no-follow | listdb replay --db copy.db
      listdb check; listdb check --db copy.db
      """)
    let whole = "trip .hotel .flights+ ..seat summer"
    for list in ["l", "lines", "array"] { #expect(try shape(list) == whole, "\(list)") }
    #expect(try shape("l", in: "copy.db") == whole)
    #expect(try shape("moved") == "flights+ .seat" && shape("copied") == "trip .hotel summer")
    #expect(try shape("backwards") == "summer trip .flights+ ..seat .hotel")
    #expect(try shape("part") == "hotel flights+ .seat")
    #expect(try shape("found", in: "copy.db") == "trip .flights+ ..seat")
    #expect(try shape("flat", in: "copy.db") == "hotel flights seat")
  }

  @Test func childrenKeepTheirOrderAroundTheirParentAndAnUpdateSaysWhatItLeaves() throws {
    let lines = """
      {"id":"a","parent":"p","value":1}
      {"id":"b","parent":"p","value":1}
      {"id":"p","value":1}
      {"id":"c","parent":"p","value":1}
      """
    try sandbox.listdb("import", "m", "-", "--format", "jsonl", input: lines)
    let update = try sandbox.attempt(
      "import", "m", "-", "--format", "jsonl", "--if-exists", "update",
      input: #"{"id":"b","parent":"a","collapsed":true,"value":2}"#)
    #expect(try shape("m") == "p .a .b+ .c" && update.errors.contains("other parent was passed over for 1 item"))
  }

  @Test func damagedLevelsRemoveNothing() throws {
    try sandbox.tamper(
      "UPDATE nodes SET levels = CAST(substr(levels, 1, 8) || x'01' || substr(levels, 10) AS BLOB) WHERE levels NOTNULL"
    )
    #expect(try sandbox.attempt("remove", "l", "--id", "trip").errors.contains("checksum"))
    try sandbox.shell("listdb recover new.db || true")
    #expect(try shape("l", in: "new.db") == "trip .hotel .flights ..seat summer")
  }

  @Test func theEditorsIndentationIsTheTree() throws {
    try sandbox.shell(#"EDITOR='sed -i -e /^summer/s/^/\ \ / -e /hotel/s/^\ *//' listdb edit l"#)
    #expect(try shape() == "trip hotel .flights ..seat .summer")
    #expect(try sandbox.shell("EDITOR=true listdb edit l 2>&1").contains("no change"))
  }

  @Test func markdownIsNestedAndRenumbered() throws {
    try sandbox.listdb(
      "import", "m", "-", "--format", "markdown", input: "1. c\n   1. z\n   2. y\n2. b\n   - x\n3. a\n")
    try sandbox.listdb("sort", "m", "text")
    #expect(try sandbox.listdb("export", "m", "--format", "markdown") == "1. a\n2. b\n   - x\n3. c\n   1. y\n   2. z\n")
    try sandbox.listdb("outdent", "m", "4")
    #expect(try sandbox.listdb("export", "m", "--format", "markdown") == "1. a\n2. b\n   - x\n3. c\n   1. z\n4. y\n")
  }

  @Test(arguments: [
    ("1. a\n2. b\n3. c\n", "remove m 0", "1. b\n2. c\n"), ("1. a\n2. b\n3. c\n", "indent m 1", "1. a\n   1. b\n2. c\n"),
    ("1. a\n1. b\n", "move m 0 --to end", "1. b\n1. a\n"), ("7. a\n8. b\n", "move m 0 --to end", "7. b\n8. a\n"),
    ("1999. a\n2004. b\n2010. c\n", "remove m 1", "1999. a\n2010. c\n"),
  ]) func numbersFollowTheOrderUnlessTheyMeanSomething(file: String, command: String, result: String) throws {
    try sandbox.listdb("import", "m", "-", "--format", "markdown", input: file)
    #expect(try sandbox.shell("listdb \(command) >/dev/null; listdb export m --format markdown") == result)
  }

  @Test func aTablesDepthsCanBeNested() throws {
    try sandbox.listdb("import", "t", "-", "--format", "csv", "--id-column", "id", input: "id,depth\na,0\nb,1\n")
    try sandbox.listdb("nest", "t")
    #expect(try shape("t") == "a .b")
  }

  @Test func aListWithDepthsInItsValuesExportsAsItDidAndCanBeNested() throws {
    try sandbox.listdb(
      "add", "old", "--value-json", #"{"id":"a","text":"a"}"#, #"{"id":"b","text":"b","depth":1}"#,
      #"{"id":"c","text":"c","depth":2}"#, #"{"id":"d","text":"d"}"#)
    let markdown = try sandbox.listdb("export", "old", "--format", "markdown")
    #expect(try markdown.contains("\n    - c") && shape("old") == "a b c d")
    try sandbox.listdb("nest", "old")
    #expect(try shape("old") == "a .b ..c d" && sandbox.listdb("export", "old", "--format", "markdown") == markdown)
    #expect(try sandbox.listdb("get", "old", "1").jsonLines == [["id": "b", "text": "b"]])
  }

  @Test func checkFindsALostParentAndRecoverKeepsItsChildren() throws {
    try sandbox.tamper("DELETE FROM items WHERE id = 'flights'")
    #expect(try sandbox.attempt("check").status != 0)
    try sandbox.shell("listdb recover new.db || true; listdb check --db new.db")
    #expect(try shape("l", in: "new.db") == "trip .hotel seat summer")
  }

  @Test func watchIndentsMovesAndFolds() throws {
    let screen = try Screen("l", in: sandbox)
    try screen.expect { screen.shows("    seat") }
    screen.type("jJ>")
    try screen.expect { try shape() == "trip .flights ..seat ..hotel summer" }
    screen.type("<K")
    try screen.expect { try shape() == "trip .hotel .flights ..seat summer" }
    screen.type("j ")
    try screen.expect { screen.cursorLine.contains("▸ flights") && !screen.shows("  seat") }
    screen.type("j")
    try screen.expect { screen.cursorLine.contains("summer") }
  }
}
