import Foundation
import ListDB
import Testing

@testable import ListDBTestHarness

struct ReferenceCommandTests {
  let sandbox = try! Sandbox()

  init() throws {
    try sandbox.shell(
      #"""
      listdb add library --value-json '{"id":"a","title":"Sinnerman","artist":"Nina","seconds":600}' \
        '{"id":"b","title":"Four Women","artist":"Nina","seconds":260}' '{"id":"c","title":"So What","artist":"Miles","seconds":540}'
      listdb add entries/p1 --value-json '{"id":"x","track":"a"}' '{"id":"y","track":"c"}' '{"id":"z","track":"b"}'
      listdb section add entries/p2
      listdb reference add entries track --to library --on-remove cascade
      """#)
  }

  @Test func joinsAndTotalsAreShownExportedAndServed() throws {
    let rows = try sandbox.listdb(
      "show", "entries", "--where", "track.artist = 'Nina'", "--sort", "track.title", "--include", "track", "--json")
    #expect(
      rows.ids == ["z", "x"]
        && rows.jsonLines[0]["included"] == [
          "track": ["id": "b", "title": "Four Women", "artist": "Nina", "seconds": 260]
        ])
    try sandbox.listdb("import", "saved", "-", "--format", "jsonl", input: rows)
    #expect(
      try sandbox.listdb("show", "entries", "--columns", "track.title", "--range", "1..2").hasSuffix("y  So What\n"))
    try sandbox.listdb(
      "query", "add", "lengths", "--from", "entries", "--group", "$section", "--total",
      "count, sum(track.seconds) as seconds")
    #expect(
      try sandbox.listdb("export", "lengths", "--format", "csv").replacing("\r", with: "")
        == "id,count,seconds\np1,3,1400\np2,0,0\n")
    #expect(
      try sandbox.listdb("export", "entries", "--include", "track", "--format", "csv").contains(
        "x,a,Sinnerman,Nina,600"))
    let answer = try sandbox.listdb(
      "apply", "--serve", input: #"{"op":"show","target":"entries","group":"track.artist","total":"count"}"# + "\n")
    #expect(
      answer.jsonLines[0]["items"]?.elements?.map { [$0["id"], $0["value"]] } == [
        ["Miles", ["count": 1]], ["Nina", ["count": 2]],
      ])
    #expect(try sandbox.listdb("remove", "entries", "--where", "track.artist != 'Nina'").contains("1 removed"))
    #expect(try sandbox.attempt("remove", "entries", "--where", "track.artsit != 'Nina'").errors.contains("no item of"))
    #expect(try sandbox.attempt("show", "entries", "--include", "trak").errors.contains("it is no reference"))
    #expect(try sandbox.attempt("show", "entries", "--group", "track").status == 2)
    #expect(
      try sandbox.listdb("reference", "list", "--json").jsonLines == [
        ["list": "entries", "field": "track", "to": "library", "onRemove": "cascade"]
      ])
  }

  @Test func blankCellsTyposAndCascadesAreNotSilent() throws {
    let output = try sandbox.shell(
      """
      export LISTDB_PATH=other.db; exec 2>&1
      printf 'id,parent\\nr,\\nk,r\\ng,k\\n' > t.csv; listdb import todo t.csv >/dev/null
      listdb reference add todo parnet --to todo >/dev/null
      listdb reference add todo parent --to todo --on-remove cascade >/dev/null
      listdb reference add todo parent --to todo >/dev/null
      listdb count todo --where 'parent is null'
      listdb export todo --format csv --include parent > joined.csv; listdb import todo joined.csv --replace || true
      listdb move todo --id k --into done --dry-run | tail -1
      listdb pop todo >/dev/null
      """)
    #expect(
      output == """
        listdb: no item of "todo" has the field parnet
        1
        listdb: column "parent.parent" belongs to the items of "todo", which parent refers to; take it out of the file
        dry run, nothing written: 1 inserted, 2 removed
        listdb: taking it made 2 more edits; see listdb log --last 1

        """)
  }

  @Test func aDryRunShowsTheCascadeOrTheRefusal() throws {
    let text = try sandbox.listdb("trim", "library", "--keep-last", "2", "--dry-run")
    #expect(text.contains("entries\n  - 0  x") && text.hasSuffix("dry run, nothing written: 2 removed\n"))
    let items = try sandbox.listdb("drop", "library", "--dry-run", "--json").jsonLines[0]["items"]!.elements!
    #expect(items.map { $0["list"] } == [nil, nil, nil, "entries", "entries", "entries"])
    try sandbox.listdb("reference", "add", "entries", "track", "--to", "library", "--on-remove", "refuse")
    let refused = try sandbox.attempt("remove", "library", "--id", "a", "--dry-run", "--json")
    #expect(refused.status == 1 && refused.errors.contains("dangling_reference"))
    try sandbox.listdb("reference", "remove", "entries", "track")
    try sandbox.listdb("remove", "library", "--id", "a")
    #expect(try sandbox.listdb("count", "entries") == "3\n")
  }

  @Test func aCopyGetsTheReferencesBetweenItsLists() throws {
    func copy(_ db: String, _ list: String = "") throws -> String {
      try sandbox.shell(
        #"""
        listdb tail $2 --json --no-follow --snapshot-if-needed --from "$(listdb replay --db "$1" --cursor)" | listdb replay --db "$1" >/dev/null
        listdb check --db "$1" >/dev/null
        listdb reference list --db "$1"
        """#, db, list)
    }
    try sandbox.shell(
      "listdb add entries/ --value-json '{}'; listdb query add sizes --from entries --group '$section' --total count")
    #expect(try copy("all.db") == "entries  track → library (on remove: cascade)\n" && copy("one.db", "entries") == "")
    #expect(
      try sandbox.attempt("reference", "remove", "entries", "track", "--db", "all.db").errors.contains("is a copy"))
    try sandbox.shell(
      #"""
      listdb add mine --db all.db --value-json '{"id":"m","track":"a"}' '{"id":"n","track":"b"}'
      listdb reference add mine track --to library --on-remove cascade --db all.db
      listdb remove library --id a
      listdb add entries/ --value-json '{}'
      listdb rename entries played
      listdb reference add played track --to library --on-remove clear
      """#)
    #expect(try copy("all.db").hasSuffix("played  track → library (on remove: clear)\n"))
    #expect(try sandbox.listdb("show", "mine", "--db", "all.db", "--json").ids == ["n"])
    #expect(try sandbox.listdb("show", "sizes", "--db", "all.db") == sandbox.listdb("show", "sizes"))

    // The copy's own reference follows a rename. A drop must not take its own items.
    try sandbox.listdb("rename", "library", "tracks")
    #expect(
      try copy("all.db") == "mine    track → tracks (on remove: cascade)\nplayed  track → tracks (on remove: clear)\n")
    try sandbox.shell("listdb reference remove played track; listdb drop tracks")
    let stopped = try sandbox.shell(
      #"listdb tail --json --no-follow --from "$(listdb replay --db all.db --cursor)" | listdb replay --db all.db 2>&1 || true"#
    )
    #expect(stopped.contains(#"item "n" of "mine" refers to it"#))
    try sandbox.listdb("reference", "remove", "mine", "track", "--db", "all.db")
    #expect(try copy("all.db") == "" && sandbox.listdb("show", "mine", "--db", "all.db", "--json").ids == ["n"])
  }
}
