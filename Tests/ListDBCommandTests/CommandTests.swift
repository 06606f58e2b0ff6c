import Foundation
import ListDB
import Testing

@testable import ListDBTestHarness

struct CommandTests {
  let sandbox = try! Sandbox()

  init() throws {
    try sandbox.listdb(
      "apply", "--durability", "normal",
      input: """
        [{"op":"insert","target":"todo/work","items":[{"id":"a","value":"A"},{"id":"b","kind":"task","value":{"n":1.0,"m":2}}]},\
        {"op":"insert","target":"todo/home","items":[{"id":"c","value":"C"}]},{"op":"addSlice","target":"todo@top","start":0,"end":1}]
        """)
  }

  func ids(_ target: String = "todo") throws -> String {
    try sandbox.listdb("show", target, "--json").ids.joined(separator: " ")
  }

  @Test func printsTheContractsShapes() throws {
    #expect(
      try sandbox.listdb("--json", "show", "todo", "--range", "1..<2")
        == #"{"index":1,"id":"b","section":"work","kind":"task","value":{"n":1.0,"m":2}}"# + "\n")
    #expect(try sandbox.listdb("section", "list", "todo", "--json").hasPrefix(#"{"index":0,"id":"work","count":2}"#))
    #expect(
      try sandbox.listdb("slice", "list", "todo", "--json") == #"{"name":"top","section":"work","start":0,"end":1}"#
        + "\n")
    #expect(
      try sandbox.listdb("add", "todo/home", "D", "--id", "d", "--json").hasPrefix(
        #"{"revision":2,"changed":true,"items":[{"index":1,"id":"d","section":"home","value":"D"}]"#))
    #expect(
      try sandbox.listdb("set", "todo", "0", "A", "--json").hasPrefix(#"{"revision":2,"changed":false,"items":[]"#))
    let snapshot = try sandbox.listdb("show", "todo", "--snapshot").jsonLines[0]
    #expect(
      snapshot["type"] == "ready" && snapshot["items"]?.elements?.count == 4 && snapshot["slices"]?.elements?.count == 1
    )
    #expect(try sandbox.listdb("info", "--json").jsonLines[0]["oldestRevision"] == 0)
    #expect(
      try sandbox.shell("listdb get todo --id a; listdb get todo 1; listdb count todo@top; listdb lists --names")
        == "A\n{\"n\":1.0,\"m\":2}\n1\ntodo\n")
  }

  @Test func editsItems() throws {
    try sandbox.shell(
      "listdb add todo@top X --id x; listdb add todo Y --id y --at 3; listdb add todo Z --id z --after b")
    #expect(try ids("todo/work") == "a x b z" && ids("todo/home") == "y c" && ids("todo@top") == "a x")
    try sandbox.shell(
      "listdb move todo --id c --into todo@top --to 0; listdb move todo 1 --to end; listdb move todo/work --id z --before c"
    )
    #expect(try ids() == "z c x b y a")
    try sandbox.shell(
      "listdb remove todo 0 1..3 --id c; listdb set todo --id b --merge '{\"n\":null,\"k\":3}'; listdb trim todo --keep-last 3"
    )
    try sandbox.shell(
      "listdb add todo new --id y --if-exists skip; listdb add todo -5 --id a --if-exists update; listdb add todo -- --dashes"
    )
    #expect(try sandbox.listdb("show", "todo", "--json").values == [["m": 2, "k": 3], "Y", "-5", "--dashes"])
  }

  @Test func editsStructure() throws {
    try sandbox.shell(
      """
      listdb section add todo/new --at 0 --header '{"title":"New"}' --footer End; listdb section move todo/home --to 1
      listdb slice add todo@in 0..1 --in todo@top; listdb slice add todo@none 2..2 --in todo/work; listdb header todo Week
      listdb add todo/home $'bell\\a\\e[31m'
      """)
    #expect(
      try sandbox.listdb("show", "todo").replacing(/3[0-9a-z]{17}|[0-9a-z]{18}/, with: "generated         ") == """
        Week
        new · {"title":"New"} (empty)
          End
        home
          0     c                   C
          1     generated           bell\\u0007\\u001b[31m
        work
          2  [[ a                   A  @top @in
          3     b                   (task)  {"n":1.0,"m":2}
             [] @none

        """)
    try sandbox.shell("listdb slice remove todo@top; listdb section remove todo/home")
    #expect(try ids("todo@in") == "a" && ids() == "a b")
    try sandbox.shell("listdb drop todo; listdb create todo")
    #expect(try ids() == "")
  }

  @Test(arguments: [
    ("remove todo 3", 1, "out_of_range", "3"), ("remove todo -1", 1, "out_of_range", "-1"),
    ("remove todo 0..9223372036854775807", 1, "out_of_range", "922"),
    ("add todo x --id a", 1, "duplicate_id", "\"a\""), ("get todo --id zz", 1, "not_found", "zz"),
    ("show none", 1, "not_found", "none"),
    ("add todo@none x", 1, "not_found", "none"), ("add todo {bad --value-json", 1, "invalid_json", "bad"),
    ("create todo", 1, "already_exists", "todo"),
    ("slice add todo@x 1..3", 1, "invalid_range", "work"),
    ("set todo 0 x --if-revision 0", 1, "conflict", "revision 1"),
    ("move todo 0 --into other@none --to 0", 1, "not_found", "other"),
    ("section add todo", 1, "invalid_input", "LIST/SECTION"),
    ("show todo --at-revision 9", 1, "history_unavailable", "9"),
    ("import todo lists.db", 1, "invalid_input", "own files"),
    ("redo todo", 1, "nothing_to_undo", "redo"), ("watch todo", 1, "invalid_input", "tail"),
    ("shwo todo", 2, "usage", "\"show\""),
    ("add todo x --afer a", 2, "usage", "--after"), ("section lsit todo", 2, "usage", "section list"),
    ("add todo", 2, "usage", "missing"),
    ("show todo --range 3..1", 2, "usage", "3..1"), ("move todo 0", 2, "usage", "--to"),
    ("add todo x --at 0 --after a", 2, "usage", "together"),
    ("count todo --durability some", 2, "usage", "some"), ("count todo --timeout nan", 2, "usage", "nan"),
    ("tail --from x", 2, "usage", "cursor"),
  ])
  func badInputNamesItsCause(line: String, status: Int32, code: String, word: String) throws {
    let outcome = try Child(
      [binaries + "/listdb", "--json"] + line.split(separator: " ").map(String.init), in: sandbox
    ).finish()
    let error = outcome.errors.jsonLines[0]
    #expect(
      outcome.status == status && outcome.output == "" && error["error"]?.string == code
        && error["message"]?.string?.contains(word) == true, "\(error)")
    #expect(try sandbox.store().revision == 1)
  }

  @Test(arguments: [
    (#"{"op":"remove","target":"todo","at":0,"cuont":1}"#, "cuont"), (#"{"op":"frob","target":"todo"}"#, "frob"),
    ("{", "invalid JSON"),
    (#"{"op":"remove","target":"todo","at":"0"}"#, "integer"),
    (#"{"op":"insert","target":"todo","items":[{"id":"q"}]}"#, "value"),
    (#"{"op":"remove","target":"todo","at":1,"count":9223372036854775807}"#, "count"),
    (#"{"op":"reload","target":"todo","items":[{"value":1}]}"#, "section"),
  ])
  func applyStopsAtTheFirstBadLine(line: String, word: String) throws {
    let input =
      "{\"op\":\"remove\",\"target\":\"todo\",\"id\":\"a\"}\r\n\n\(line)\n{\"op\":\"drop\",\"target\":\"todo\"}\n"
    #expect(try sandbox.attempt("apply", "--atomic", input: input).errors.contains("line 3") && ids() == "a b c")
    let outcome = try sandbox.attempt("apply", input: input)
    #expect(
      outcome.status == 4 && outcome.output == "{\"revision\":2}\n" && outcome.errors.contains("line 3")
        && outcome.errors.contains(word))
    #expect(try ids() == "b c")
  }

  @Test func applyAcknowledgesEachLineAndWatchesOnlyOtherWriters() throws {
    let apply = try sandbox.start("apply", "--if-revision", "1", pipesInput: true)
    for revision in 2...3 {
      try apply.send("{\"op\":\"insert\",\"target\":\"todo\",\"items\":[{\"value\":1}]}\n")
      try apply.expect("{\"revision\":\(revision)}")
    }
    try sandbox.listdb("add", "todo", "other")
    try apply.send("{\"op\":\"drop\",\"target\":\"todo\"}\n")
    #expect(try apply.finish().errors.contains("changed at revision 4"))
  }

  @Test func tailGivesALineForEachListAndReadsLikeADiff() throws {
    let tails = try [
      sandbox.start("tail", "--json"), sandbox.start("tail", "todo"), sandbox.start("tail", "todo@top", "--json"),
    ]
    for tail in tails { try tail.expect("revision") }
    try sandbox.listdb(
      "apply", "--author", "ada",
      input:
        #"[{"op":"move","target":"todo","at":1,"to":0},{"op":"create","target":"new"},{"op":"remove","target":"todo","id":"a"}]"#
    )
    try tails[0].expect("\"last\":true")
    #expect(
      tails[0].output.jsonLines.dropFirst().map { [$0["list"], $0["last"], $0["author"], $0["count"]] } == [
        ["todo", false, "ada", 2], ["new", true, "ada", 0],
      ])
    try tails[1].expect("  - 0  a  A\n")
    try tails[2].expect("\"removed\":[{\"index\":0,\"id\":\"a\"")
  }

  @Test func importsThroughPipes() throws {
    #expect(try sandbox.shell("listdb export todo | listdb import todo - --replace") == "no change (revision 1)\n")
    #expect(try sandbox.attempt("import", "todo", "-", "--replace").errors.contains("--allow-empty"))
    #expect(
      try sandbox.shell("listdb export todo | grep -v '\"c\"' | listdb import todo - --replace --prune --dry-run")
        .contains("- 2  c  C"))
    #expect(
      try sandbox.attempt("import", "todo", "-", input: "{\"value\":1}\n{\"id\":\"b\",\"value\":2}").errors.contains(
        "line 2: duplicate id \"b\""))
    #expect(
      try sandbox.shell("listdb export todo --format csv --id-column id --section-column in")
        == "id,in,value,n,m\na,work,A,,\nb,work,,1.0,2\nc,home,C,,\n")
    #expect(try sandbox.store().revision == 1)
    #expect(
      try sandbox.shell(
        "seq 30000 | listdb import big - --format lines >/dev/null; listdb show big --json 2>&1 | head -1 | wc -l")
        == "1\n")
  }

  @Test func aLostReaderOrAKnownIDChangesNoOutcome() throws {
    try sandbox.shell(
      #"yes '{"op":"insert","target":"n","items":[{"value":1}]}' | head -300 > edits; listdb apply edits --durability normal | head -1"#
    )
    #expect(try sandbox.shell("listdb add n x > /dev/full; listdb count n") == "301\n")
    #expect(try sandbox.listdb("add", "todo/new", "x", "--id", "a", "--if-exists", "skip").hasPrefix("no change"))
    #expect(
      try sandbox.listdb("add", "todo/new", "x", "--id", "a", "--if-exists", "update").hasPrefix("  ~ 0  a  A → x"))
    let renamed = try sandbox.shell(
      "listdb section set todo/work --header H; EDITOR='sed -i s/work/job/' listdb edit todo")
    #expect(renamed.contains("+ section job · H\n  - section work\n"))
    #expect(try sandbox.listdb("count", "todo@top") != "0\n")
  }

  @Test func anOverlongLineIsRefused() throws {
    let output = try sandbox.shell("head -c 70000000 /dev/zero | tr '\\0' 1 | listdb apply --json 2>&1 || true")
    #expect(output.jsonLines[0]["error"] == "limit_exceeded")
  }

  @Test func theEditorCommitsAMinimalDiffOrKeepsTheText() throws {
    func edit(_ script: String, _ flags: String...) throws -> Child.Outcome {
      try sandbox.write("editor.sh", script.utf8)
      return try Child(
        [binaries + "/listdb", "edit", "todo", "--json"] + flags, in: sandbox, environment: ["EDITOR": "sh editor.sh"]
      ).finish()
    }
    #expect(try edit("true").output.contains("\"changed\":false"))
    let done = try edit(
      #"sed -i -e '/^b\t/d' -e 's/\tC$/\tSee/' "$1"; printf 'b\t{"n":1.0,"m":2}\n3 apples\n' >> "$1""#)
    #expect(done.output.jsonLines[0]["counts"] == ["inserted": 1, "removed": 0, "moved": 1, "updated": 1])
    #expect(
      try sandbox.listdb("show", "todo/home", "--json").values == [
        "See", ["n": try JSON(parsing: "1.0"), "m": 2], "3 apples",
      ])
    for (script, word) in [
      ("echo '{mine' >> \"$1\"", "line 12"), ("echo mine >> \"$1\"; exit 3", "status 3"),
      (
        #"echo mine >> "$1"; sed -i s/See/Sea/ "$1"; listdb set todo --id c Saw; listdb add todo/home theirs"#,
        "both sides changed"
      ),
    ] {
      let message = try #require(edit(script).errors.jsonLines[0]["message"]?.string)
      let path = String(try #require(message.firstMatch(of: /kept in (\S+)/)).1)
      #expect(
        try message.contains(word) && String(contentsOfFile: path, encoding: .utf8).contains("mine"), "\(message)")
      if word == "both sides changed" {
        #expect(
          try edit("true", "--file", path).status == 1 && edit("true", "--file", path, "--prefer", "file").status == 0)
        let values = try sandbox.listdb("show", "todo/home", "--json").values
        #expect(values.first == "Sea" && values.suffix(2) == ["theirs", "mine"])
      }
    }
  }

  @Test func theDefaultStoreIsUnderTheDataFolder() throws {
    try sandbox.shell(
      "unset LISTDB_PATH; XDG_DATA_HOME=$PWD/data listdb add l a; XDG_DATA_HOME= HOME=$PWD listdb add l a; ls data/listdb/lists.db .local/share/listdb/lists.db"
    )
  }

  @Test(.enabled(if: hasSharedData)) func aRealEditingTraceEndsOnItsText() throws {
    let (lines, endContent) = try sandbox.editingTrace()
    _ = try sandbox.store()
    let tail = try sandbox.start("tail", "text", "--json")
    try tail.expect("ready")
    #expect(
      try sandbox.listdb("apply", "--durability", "normal", input: lines).hasSuffix("{\"revision\":26079}\n"))
    try wait { tail.output.utf8.suffix(600).contains("\"after\":26078}".utf8) }
    var copy: [JSON] = []
    for line in tail.output.jsonLines.dropFirst() { copy.follow(line) }
    #expect(copy.map { $0.string! }.joined() == endContent)
    #expect(try sandbox.listdb("show", "text", "--json").values == copy)
  }

  @Test(.enabled(if: hasSharedData)) func fortyVersionsOfARealListReloadInTurn() throws {
    for version in 1...40 {
      let path = "\(sharedData)/awesome/v\(version < 10 ? "0" : "")\(version).jsonl"
      try sandbox.listdb("import", "awesome", path, "--replace", "--durability", "normal")
      let shown = try sandbox.listdb("show", "awesome", "--json").jsonLines.map { $0.merging(["index": .null]) }
      #expect(try shown == String(contentsOfFile: path, encoding: .utf8).jsonLines, "version \(version)")
    }
    #expect(try sandbox.listdb("check") == "ok\n")
  }
}
