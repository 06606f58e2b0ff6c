import Foundation
import ListDB
import Testing

@testable import ListDBTestHarness

struct QueryCommandTests {
  let sandbox = try! Sandbox()

  func addTasks() throws {
    try sandbox.listdb("add", "l/home", "--value-json", #"{"id":"a","n":3}"#, #"{"id":"b","n":1,"t":"tax"}"#)
    try sandbox.listdb("add", "l/work", "--value-json", #"{"id":"c","n":2,"t":"Taxi"}"#, #"{"id":"d","n":0}"#)
  }

  @Test func showAndExportKeepEachItemsIndex() throws {
    try addTasks()
    let options = "--where 'n > 0' --search ta --sort 'n desc' --limit 5"
    let shown = try sandbox.shell("listdb show l --json \(options)")
    #expect(try shown.jsonLines.map { $0["index"] } == [2, 1] && sandbox.shell("listdb export l \(options)") == shown)
    #expect(try JSON(parsing: sandbox.shell("listdb export l --format json \(options)")).elements == shown.jsonLines)
    #expect(try sandbox.listdb("export", "l", "--format", "csv", "--sort", "n", "--limit", "1") == "id,n\nd,0\n")
    #expect(
      try sandbox.listdb("show", "l/work", "--where", "n < 9", "--last", "1", "--json").jsonLines[0]["index"] == 1)
    #expect(try sandbox.listdb("show", "l", "--where", "n = 0") == "work\n  3  d  {\"id\":\"d\",\"n\":0}\n")
    #expect(try sandbox.listdb("count", "l", "--where", "n > 0", "--at-revision", "1") == "2\n")
  }

  @Test func editsOfMatchesTakeADryRun() throws {
    try addTasks()
    #expect(try sandbox.listdb("remove", "l", "--search", "tax", "--dry-run").hasSuffix("nothing written: 2 removed\n"))
    #expect(
      try sandbox.listdb("set", "l", "--where", "n < 2", "--merge", #"{"n":9}"#).hasSuffix("revision 3: 2 updated\n"))
    #expect(try sandbox.listdb("sort", "l", "n desc").hasSuffix("revision 4: 2 moved\n"))
    try sandbox.listdb("remove", "l", "--where", "n = 3")
    #expect(try sandbox.listdb("show", "l", "--json").ids == ["b", "d", "c"])
  }

  @Test(arguments: [
    ("remove l --where ''", 2, "every item"), ("remove l 0 --where true", 2, "either"),
    ("set l --where true 1", 2, "--merge"), ("show l --where true --range 0..1", 2, "together"),
    ("remove l --where 'n = x'", 1, "column 5"), ("sort l 'n down'", 1, "column 3"), ("query add q", 2, "--from"),
    ("query add l --from l", 1, "already a list"), ("query add q --from m", 1, "no list"),
    ("query set q --sort n", 1, "no query"), ("query add q --from l --group 'n, t'", 1, "invalid group"),
  ]) func badInputChangesNothing(command: String, status: Int, cause: String) throws {
    try addTasks()
    let output = try sandbox.shell("listdb \(command) 2>&1 || echo status $?")
    #expect(try output.contains(cause) && output.hasSuffix("status \(status)\n") && sandbox.store().revision == 2)
  }

  @Test(arguments: [
    ("count l --where 'N = 1'", "has the field N"), ("show l --where \"section = 'home'\"", "own is $section"),
    ("export l --sort m", "field m"), ("sort l m", "field m"), ("remove l --where 'm = 1' --dry-run", "field m"),
    ("query set q --group m", "field m"),
    ("add q --id e 1", #"item "e" does not match the query, so it is only in "l""#),
  ]) func likelyMistakesGetARemark(command: String, remark: String) throws {
    try addTasks()
    #expect(try sandbox.attempt("query", "add", "q", "--from", "l", "--where", "t is not null").errors == "")
    #expect(try sandbox.shell("listdb \(command) 2>&1 >/dev/null").contains(remark))
  }

  @Test func aDryRunDoesNotUpgradeAStore() throws {
    try FileManager.default.copyItem(atPath: projectRoot + "/Tests/Fixtures/format-1.db", toPath: sandbox.db)
    let bytes = sandbox.bytes("lists.db")
    #expect(try sandbox.listdb("remove", "todo", "--where", "true", "--dry-run").contains("removed"))
    #expect(
      try sandbox.listdb("import", "todo/new", "-", "--format", "lines", "--dry-run", input: "a").contains("1 inserted")
    )
    #expect(sandbox.bytes("lists.db") == bytes)
  }

  @Test func aStoredQueryIsAListToEveryReader() throws {
    try addTasks()
    try sandbox.listdb("query", "add", "q", "--from", "l", "--where", "n>0", "--sort", "n", "--group", "$section")
    #expect(try sandbox.attempt("query", "add", "q", "--from", "l").errors.contains("already a query"))
    try sandbox.listdb("query", "set", "q", "--group", "")
    #expect(
      try sandbox.listdb("query", "list", "--json").jsonLines == [
        ["name": "q", "count": 3, "from": "l", "where": "n > 0", "sort": "n"]
      ])
    try sandbox.listdb("set", "q", "0", "--merge", #"{"n":7}"#)
    let last = try sandbox.listdb("tail", "q", "--from", "4", "--no-follow", "--json").jsonLines.last!
    #expect(last["removals"] == [0] && last["insertions"] == [2] && last["updates"] == [2])
    #expect(try sandbox.listdb("show", "q", "--json", "--at-revision", "4").ids == ["b", "c", "a"])
    let viewed = try Connection(path: sandbox.db).sql("SELECT group_concat(id) FROM list_items WHERE list = 'q'").first
    { $0.text(0) }
    #expect(try viewed == "c,a,b" && sandbox.listdb("lists").contains("query of l"))
  }

  @Test func applysOwnLinesAreNoConflictThroughAQuery() throws {
    try addTasks()
    try sandbox.listdb("query", "add", "q", "--from", "l")
    let lines = ["l", "q", "l"].map { #"{"op":"remove","target":"\#($0)","at":0}"# + "\n" }.joined()
    #expect(try sandbox.listdb("apply", "--if-revision", "3", input: lines).jsonLines.count == 3)
  }

  @Test(.enabled(if: hasSharedData)) func penguinsCompareAndSortAsNumbers() throws {
    try sandbox.listdb("import", "p", sharedData + "/csv/penguins_raw.csv")
    let all = try sandbox.listdb("show", "p", "--json").values
    func number(_ row: JSON, _ column: String) -> Double? { Double(row[column]!.string ?? row[column]!.text) }
    let (mass, carbon) = ("Body Mass (g)", "Delta 13 C (o/oo)")
    let expected = all.filter { number($0, mass) ?? 0 >= 4000 && number($0, carbon) ?? 0 < -25.5 }
      .sorted { number($0, "Sample Number")! > number($1, "Sample Number")! }
    let options = #"--where '"\#(mass)" >= 4e3 and "\#(carbon)" < -25.5' --sort '"Sample Number" numeric desc'"#
    try sandbox.shell("listdb query add heavy --from p \(options)")
    #expect(try expected.count > 100 && sandbox.shell("listdb show p --json \(options)").values == expected)
    #expect(try sandbox.listdb("show", "heavy", "--json").values == expected)
    let byMass = try sandbox.listdb("show", "p", "--json", "--sort", "\"\(mass)\" numeric").values.map { $0[mass] }
    #expect(byMass.first == "2700" && byMass.suffix(3) == ["6300", "NA", "NA"])
  }

  @Test(.enabled(if: hasSharedData)) func queriesFollowFortyRealVersions() throws {
    func fold(_ text: String) -> String { text.folding(options: .diacriticInsensitive, locale: nil).lowercased() }
    func strings(_ item: StoredItem) -> [String] { item.value.members!.compactMap(\.value.string) }
    func title(_ item: StoredItem) -> [UInt8] {
      Array((fold(item.value["title"]!.string!) + "\0" + item.value["title"]!.string!).utf8)
    }
    func words(_ item: StoredItem) -> [Substring] {
      strings(item).flatMap { fold($0).split { !$0.isLetter && !$0.isNumber } }
    }
    let cases: [(options: String, expected: ([StoredItem]) -> [StoredItem])] = [
      ("--sort 'title desc'", { $0.sorted { title($1).lexicographicallyPrecedes(title($0)) } }),
      (
        "--search 'prog LANG' --group '$section'",
        { $0.filter { item in ["prog", "lang"].allSatisfy { start in words(item).contains { $0.hasPrefix(start) } } } }
      ),
      (
        "--where \"title contains 'S' and \\$section < 'M'\"",
        { $0.filter { fold($0.value["title"]!.string!).contains("s") && fold($0.section) < "m" } }
      ),
    ]
    let store = try sandbox.store()
    try sandbox.shell("listdb create awesome; listdb search-index add awesome")
    for (number, query) in cases.enumerated() {
      try sandbox.shell("listdb query add q\(number) --from awesome \(query.options)")
    }
    let feeds = try cases.indices.map { try ListFeed(store: store, target: "q\($0)") }
    var copies = cases.map { _ in [StoredItem]() }
    for version in 1...40 {
      let path = "\(sharedData)/awesome/v\(version < 10 ? "0" : "")\(version).jsonl"
      try sandbox.listdb("import", "awesome", path, "--replace", "--durability", "normal")
      let source = try store.read { try $0.items(in: "awesome") }
      for (number, query) in cases.enumerated() {
        for change in try feeds[number].poll() { change.apply(to: &copies[number]) }
        #expect(copies[number].map(\.record) == query.expected(source).map(\.record), "\(version) \(query.options)")
      }
    }
    #expect(try copies.allSatisfy { $0.count > 5 } && store.check() == [])
  }
}
