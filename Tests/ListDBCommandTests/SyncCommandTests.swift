import ListDB
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

struct SyncCommandTests {
  let sandbox = try! Sandbox()

  func values() throws -> [JSON] { try sandbox.listdb("export", "l").values }

  @Test func itSaysWhatItDoes() throws {
    try sandbox.write("l.csv", "id,qty\na,1\n".utf8)
    #expect(try sandbox.listdb("sync", "l", "l.csv", "--dry-run").contains("1 inserted") && sandbox.files == ["l.csv"])
    try sandbox.shell(#"listdb sync l l.csv; listdb set l 0 --merge '{"qty":2}'"#)
    #expect(try sandbox.listdb("sync", "l", "l.csv", "--dry-run") == "dry run: would write l.csv\n")
    try sandbox.write("l.csv", "id,qty\na,3\n".utf8)
    let error = try sandbox.attempt("sync", "l", "l.csv", "--json").errors.jsonLines[0]
    #expect(
      error["error"] == "conflict" && error["message"]?.string?.hasSuffix("--prefer file or --prefer store") == true)
    #expect(try sandbox.listdb("sync", "l", "l.csv", "--prefer", "store", "--json").jsonLines[0]["wroteFile"] == true)
    #expect(try sandbox.listdb("sync", "l", "l.csv") == "no change (revision 2)\n")
  }

  @Test(arguments: ["l lists.db --format csv", "l . --format csv", "l l.txt", "l l.json", "q q.csv", "l missing/l.csv"])
  func whatCannotBeSyncedIsRefused(arguments: String) throws {
    try sandbox.shell("listdb add l a; listdb query add q --from l")
    #expect(try sandbox.shell("listdb sync $1 2>/dev/null || echo $?", arguments) == "1\n" && values() == ["a"])
  }

  @Test(arguments: ["l.csv", "l.md"]) func syncsThatAreKilledOrRunTogetherLoseNothing(name: String) throws {
    var random = Random(seed: 31)
    try sandbox.shell("listdb add l first; listdb sync l $1", name)
    let store = try sandbox.store()
    let rounds = scaled(25, 400)
    for round in 0..<rounds {
      try store.write { try $0.insert([NewItem(value: JSON(string: "store \(round)"))], into: "l") }
      try sandbox.write(name, sandbox.bytes(name) + "\(name == "l.md" ? "- " : ",")file \(round)\n".utf8)
      let children = try (0..<2).map { _ in try sandbox.start("sync", "l", name) }
      pause(microseconds: random.below(90_000))
      for child in children { child.kill() }
    }
    try sandbox.listdb("sync", "l", name)
    let expected = ["first"] + (0..<rounds).flatMap { ["store \($0)", "file \($0)"] }
    #expect(try values().map { $0.string! }.sorted() == expected.sorted())
    #expect(
      try ImportedItems(path: sandbox.path(name)).count == expected.count
        && sandbox.shell("ls -A | grep -c sync || true") == "0\n")
  }

  @Test func aFilterIsMergedWithWhatIsDoneMeanwhile() throws {
    try sandbox.listdb(
      "add", "l", "--value-json", #"{"id":"a","n":1,"big":12345678901234567890,"price":1.50}"#, #"{"id":"b","n":2}"#)
    let rival = #"listdb add l late >/dev/null; listdb set l 0 --merge '{"m":0}' >/dev/null; "#
    try sandbox.listdb("edit", "l", "--", "sh", "-c", rival + "jq 'select(.value.n == 1) | .value.n += 1'")
    #expect(
      try values().map(\.text) == [#"{"id":"a","n":2,"big":12345678901234567890,"price":1.50,"m":0}"#, #""late""#])
  }

  @Test(arguments: [
    ("cat; exit 3", "status 3"), ("true", "--allow-empty"), ("jq .id", "as it gets them"), ("echo '{'", "invalid JSON"),
  ])
  func aFilterThatFailsChangesNothing(command: String, words: String) throws {
    try sandbox.listdb("add", "l", "a")
    let run = try sandbox.attempt("edit", "l", "--", "sh", "-c", command)
    #expect(try run.status == 1 && run.errors.contains(words) && values() == ["a"], "\(run.errors)")
  }

  @Test func theEditorMergesAndATextWithoutItsBaseRemovesNothing() throws {
    try sandbox.write("editor.sh", #"sed -i -e s/one/uno/ -e /two/d "$1"; listdb add l late >/dev/null"#.utf8)
    try sandbox.shell("listdb add l one two; EDITOR='sh editor.sh' listdb edit l")
    #expect(try values() == ["uno", "late"])
    try sandbox.shell("echo mine > kept; EDITOR=true listdb edit l --file kept")
    #expect(try values() == ["uno", "late", "mine"])
  }
}
