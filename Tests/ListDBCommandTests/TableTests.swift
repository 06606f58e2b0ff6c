import Foundation
import ListDB
import Testing

@testable import ListDBTestHarness

/// Objects as a table, in `show` and `watch`. The terminal has 60 columns.
struct TableTests {
  let sandbox = try! Sandbox()

  init() throws {
    try sandbox.listdb(
      "import", "l", "-",
      input: #"""
        {"id":"a","title":"Emma","year":1815,"by":{"name":"Austen"},"Shelf mark":"7"}
        {"id":"b","title":"猫\u001b","year":905,"Shelf mark":8}
        {"id":"c","value":"a note"}
        """#)
  }

  func show(_ arguments: String...) throws -> [String] {
    let screen = try Screen(running: ["show"] + arguments, in: sandbox)
    try wait { !screen.text.isEmpty && !screen.child.isRunning }
    return screen.text.replacing(/\e\[[0-9;]*m/, with: "").split(separator: "\r\n").map(String.init)
  }

  @Test func aTerminalGetsATableAndAPipeDoesNot() throws {
    #expect(
      try show("l") == [
        "      title     year  by                 Shelf mark",
        #"0  a  Emma      1815  {"name":"Austen"}  "7""#,
        #"1  b  猫\u001b   905                     8"#,
        "2  c  a note",
      ])
    #expect(try sandbox.listdb("show", "l").hasPrefix(#"0  a  {"id":"a","title""#))
  }

  @Test func aSlicesNameStandsClearOfTheColumns() throws {
    try sandbox.listdb("slice", "add", "l@last", "2..3")
    let lines = try show("l")
    #expect(lines[3].hasSuffix("  @last") && lines[3].count > lines[0].count + 6 && lines.allSatisfy { $0.count <= 60 })
  }

  @Test func markdownItemsStayLinesAndHideNothing() throws {
    try sandbox.listdb("import", "m", "-", "--format", "markdown", input: "3. [x] Pack\n\n   A bag.\n\n[a]: /b\n")
    let lines = try show("m")
    #expect(lines.count == 1 && lines[0].hasSuffix(#"  3. [x] Pack  {"body":"A bag."}"#), "\(lines)")
  }

  @Test func columnsPicksFieldsAsQueriesNameThem() throws {
    #expect(
      try sandbox.listdb("show", "l", "--columns", "by.name, Shelf mark,$id", "--where", "year > 0", "--sort", "year")
        == """
              by.name  Shelf mark  $id
        1  b           8           b
        0  a  Austen   "7"         a

        """)
    #expect(try sandbox.attempt("show", "l", "--columns", "titel").errors.contains("has the field titel"))
    #expect(try sandbox.attempt("show", "l", "--columns", "a,,b").status == 2)
    #expect(try sandbox.attempt("show", "l", "--columns", "title", "--json").status == 2)
  }

  @Test func whatDoesNotFitIsNamedHoweverLateItAppears() throws {
    try sandbox.shell(
      #"seq 300 | sed 's/.*/{"id":&,"n":&&&,"text":"'$(printf %090d 0)'","a":"aaaaaaaaaaaaaa","b":"bbbbbbbbbbbbbb"}/; $s/}/,"late":1}/' | listdb import m -"#
    )
    let lines = try show("m")
    #expect(
      lines.dropLast().allSatisfy { $0.count <= 60 } && lines[300].contains(" 300300300 ") && lines[1].contains("0…"))
    #expect(lines.last == "… 2 more fields, which --columns can pick: b, late")
  }

  @Test func watchHasATableAndAPaneForTheWholeValue() throws {
    let fields = (1...30).map {
      ("field\($0)", JSON(string: $0 == 30 ? String(repeating: "x", count: 70) + "end" : "v\($0)") as JSON?)
    }
    try sandbox.listdb("add", "l", JSON(members: fields).text, "--value-json", "--id", "wide")
    let screen = try Screen("l", in: sandbox)
    try screen.expect {
      screen.lines[1].contains("id  title     year") && screen.lines[1].contains("+3")
        && screen.cursorLine.contains("a   Emma      1815")
    }
    screen.type("v")
    try screen.expect { screen.shows(#" by          {"name":"Austen"}"#) && !screen.shows("── feed") }
    screen.type("G")
    try screen.expect { screen.shows("── wide · lines 1–13 of 31") && screen.shows("field13  v13") }
    screen.type("]]]]")
    try screen.expect { screen.shows("xxend") && screen.shows("lines 19–31") }
    try sandbox.listdb("set", "l", "--id", "wide", "--merge", #"{"field29":"new"}"#)
    try screen.expect { screen.shows("field29  new") }
    screen.type("v")
    try screen.expect { screen.shows("── feed") && screen.shows("field29: ") }
  }

  @Test func watchTakesColumns() throws {
    let screen = try Screen(running: ["watch", "l", "--columns", "year,by.name"], in: sandbox)
    try screen.expect { screen.lines[1] == "   year  by.name" && screen.cursorLine.contains("│ 1815  Austen ") }
  }
}
