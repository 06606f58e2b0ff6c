import ListDB
import Testing

@testable import ListDBTestHarness

/// Exporting, editing and importing again changes only what was edited, or says what else.
struct EditLoopTests {
  let sandbox = try! Sandbox()

  @Test func childrenWithoutTheirParentStaySiblings() throws {
    try sandbox.listdb(
      "import", "l", "-", "--format", "markdown", input: "- [x] a\n  - [ ] x\n    - [ ] z\n  - [ ] y\n")
    #expect(
      try sandbox.listdb("export", "l", "--format", "markdown", "--where", "done = false")
        == "- [ ] x\n  - [ ] z\n- [ ] y\n")
  }

  @Test func aTickKeepsAnAppsOtherFields() throws {
    try sandbox.listdb("add", "l", "--value-json", #"{"title":"milk","done":false,"due":"2027"}"#)
    try sandbox.shell(
      #"listdb export l --format markdown | sed 's/\[ ]/[x]/' | listdb import l - --format markdown --replace"#)
    #expect(try sandbox.listdb("get", "l", "0") == #"{"title":"milk","done":true,"due":"2027"}"# + "\n")
  }

  @Test func aRenamedSectionHasItsNewHeading() throws {
    try sandbox.listdb("import", "l", "-", "--format", "markdown", input: "# Old\n- y\n")
    #expect(
      try sandbox.shell("listdb rename l/Old New >/dev/null; listdb export l --format markdown") == "# New\n\n- y\n")
    #expect(try sandbox.shell("listdb revert 2 >/dev/null; listdb export l --format markdown") == "# Old\n\n- y\n")
  }

  @Test(arguments: [
    ("id;price;name\na;1,5;Tea\n", ""), ("id;price;name\na;low;Tea\n", #"became text, the first "price" of item "a""#),
    ("id,price\na,2\n", #"no column for, the first "name" of item "a""#),
    ("id,section,price,name\na,s,1.5,Tea\n", "give --section-column"), ("id,price,name\na,2,Chai\n", ""),
  ]) func whatATableLosesIsSaid(table: String, words: String) throws {
    try sandbox.listdb("add", "l/s", "--id", "a", "--value-json", #"{"price":1.5,"name":"Tea"}"#)
    for flags in ["--replace", "--if-exists update"] {
      // An update keeps the fields that its table lacks.
      let words = words.hasPrefix("no column") && flags != "--replace" ? "" : words
      let notes = try sandbox.shell(
        #"printf %s "$1" | listdb import l - --format csv --dry-run \#(flags) 2>&1 >/dev/null"#, table)
      #expect(words.isEmpty ? notes.isEmpty : notes.contains(words), "\(notes)")
    }
  }

  @Test func anUpdateSaysThatItMovesNothing() throws {
    try sandbox.listdb("add", "l/s", "x", "--id", "a")
    func notes(section: String) throws -> String {
      try sandbox.attempt(
        "import", "l", "-", "--if-exists", "update", input: #"{"id":"a","section":"\#(section)","value":1}"#
      ).errors
    }
    #expect(try notes(section: "s") == "" && notes(section: "t").contains("passed over for 1 item"))
  }
}
