import ListDB
import Testing

@testable import ListDBTestHarness

struct ImportCommandTests {
  let sandbox = try! Sandbox()

  func values(_ list: String = "l") throws -> [String] { try sandbox.listdb("export", list).values.map(\.text) }

  @Test(arguments: [
    ("a.csv", Array("Rent,700\nBus,3\n".utf8), "--no-header", #"{"column 1":"Rent","column 2":700}"#),
    ("a.csv", Array("n\n\"1,250\"\n".utf8), "--type n=decimal-point", #"{"n":1250}"#),
    ("a.txt", Array("Name\tPlays\nAria\t3\n".utf8), "--format tsv", #"{"Name":"Aria","Plays":3}"#),
    ("a.csv", Array("a,b\n\"1, 2\",\"x \"y\" z\"\n".utf8), "--stray-quotes", #"{"a":"1, 2","b":"x \"y\" z"}"#),
    ("a.json", Array(#"{"v":1,"rows":[{"n":1}]}"#.utf8), "--items rows", #"{"n":1}"#),
    ("a.txt", [0xE8, 0x61, 0x6A], "--encoding windows-1250", #""čaj""#),
    ("a.csv", Array("ID,Id\n1,a\n".utf8), "--id-column Id", #"{"ID":1,"Id":"a"}"#),
  ]) func aMessageNamesTheFlagThatReadsAFileRightly(name: String, bytes: [UInt8], flag: String, first: String) throws {
    try sandbox.write(name, bytes)
    let unaided = try sandbox.attempt("import", "other", name)
    // Where a guess could lose anything, it is an error.
    #expect((unaided.status == 0) == ["--items rows", "--id-column Id"].contains(flag))
    #expect(unaided.errors.contains(flag.prefix { $0 != " " }))
    #expect(try sandbox.shell("listdb import l $1 $2 2>&1 >/dev/null", name, flag) == "" && values()[0] == first)
  }

  @Test(arguments: [
    "--header-line 0", "--header-line 2 --no-header", "--encoding klingon", "--encoding utf-8//IGNORE", "--encoding=",
    "--if-exists skip --replace", "--if-exists merge", "--type a", "--type a=money", "--no-quotes --stray-quotes",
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

  @Test func theLargestNumberIsTheLargest() throws {
    try sandbox.listdb(
      "import", "l", "-", "--format", "csv", input: "n,day\n10,3.2.2027\n9,25.01.2027\n100,1.12.2026\n")
    #expect(try sandbox.listdb("show", "l", "--json", "--total", "max(n) as most").values.map { $0["most"] } == [100])
    #expect(
      try sandbox.listdb("show", "l", "--json", "--where", "n > 9", "--sort", "day").values.map { $0["n"] } == [
        100, 10,
      ])
  }

  @Test func aTaskCanBeAdded() throws {
    #expect(try sandbox.attempt("add", "other", "[ ] Pack").errors.contains("--task"))
    try sandbox.listdb("add", "l", "--task", "[ ] Pack", "[x] Book", "Leave")
    #expect(try sandbox.listdb("export", "l", "--format", "markdown") == "- [ ] Pack\n- [x] Book\n- [ ] Leave\n")
  }
}
