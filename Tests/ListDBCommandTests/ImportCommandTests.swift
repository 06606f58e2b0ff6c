import ListDB
import Testing

@testable import ListDBTestHarness

struct ImportCommandTests {
  let sandbox = try! Sandbox()

  func values(_ list: String = "l") throws -> [String] { try sandbox.listdb("export", list).values.map(\.text) }

  @Test(arguments: [
    ("a.csv", Array("Rent,700\nBus,3\n".utf8), "--no-header", #"{"column 1":"Rent","column 2":"700"}"#),
    ("a.json", Array(#"{"v":1,"rows":[{"n":1}]}"#.utf8), "--items rows", #"{"n":1}"#),
    ("a.txt", [0xE8, 0x61, 0x6A], "--encoding windows-1250", #""čaj""#),
    ("a.csv", Array("ID,Id\n1,a\n".utf8), "--id-column Id", #"{"ID":"1","Id":"a"}"#),
  ]) func aNoteNamesTheFlagThatReadsAFileRightly(name: String, bytes: [UInt8], flag: String, first: String) throws {
    try sandbox.write(name, bytes)
    let unaided = try sandbox.attempt("import", "other", name)
    #expect(unaided.status == 0 && unaided.errors.contains(flag.prefix { $0 != " " }))
    #expect(try sandbox.shell("listdb import l $1 $2 2>&1 >/dev/null", name, flag) == "" && values()[0] == first)
  }

  @Test(arguments: [
    "--header-line 0", "--header-line 2 --no-header", "--encoding klingon", "--encoding utf-8//IGNORE", "--encoding=",
    "--if-exists skip --replace", "--if-exists merge",
  ]) func usageErrors(flags: String) throws {
    #expect(try sandbox.shell("echo a > a.csv; listdb import l a.csv $1 2>/dev/null || echo $?", flags) == "2\n")
  }

  @Test(arguments: ["l", "l/s"], [("skip", ["1", "2", "3"]), ("update", ["5", "2", "4"])])
  func knownIDsAreSkippedOrUpdated(target: String, policy: (name: String, values: [String])) throws {
    func records(_ pairs: (String, Int)...) -> String { pairs.map { #"{"id":"\#($0)","value":\#($1)}"# }.joined() }
    try sandbox.listdb("import", target, "-", input: records(("a", 1), ("b", 2)))
    let input = records(("c", 3), ("a", 5), ("c", 4))
    #expect(try sandbox.attempt("import", target, "-", input: input).errors.contains("--if-exists skip or update"))
    try sandbox.listdb("import", target, "-", "--if-exists", policy.name, input: input)
    #expect(try values() == policy.values)
    #expect(try sandbox.listdb("import", target, "-", "--if-exists", policy.name, input: input).hasPrefix("no change"))
    #expect(
      try sandbox.attempt("import", target, "-", "--if-exists", policy.name, input: "{}").errors.contains("no ids"))
  }

  @Test func noPipeInTheHelpLosesWhatIsAddedMeanwhile() throws {
    let pipes = try sandbox.listdb("import", "--help").split(separator: "\n").filter { $0.contains("listdb export") }
    try #require(pipes.count == 2)
    // Another process adds an item once the export is over, and before the import has its input.
    let rival = #"jq() { out=$(command jq "$@"); [[ $1 != -c ]] || listdb add todo late >/dev/null; echo "$out"; }; "#
    for (pipe, error) in zip(pipes, ["", "changed at revision"]) {
      let errors = try sandbox.shell(
        "listdb add todo a b >/dev/null; \(rival) eval \"$1\" 2>&1 >/dev/null || true", String(pipe))
      #expect(try values("todo").last == #""late""# && (error.isEmpty ? errors.isEmpty : errors.contains(error)))
    }
    #expect(try sandbox.listdb("export", "todo").jsonLines.prefix(3).map { $0["kind"] } == ["task", "task", nil])
    #expect(try sandbox.shell(String(pipes[1])).hasSuffix("1 removed\n"))
  }
}
