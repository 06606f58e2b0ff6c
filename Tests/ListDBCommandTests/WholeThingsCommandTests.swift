import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

struct WholeThingsCommandTests {
  let sandbox = try! Sandbox()

  init() throws { try sandbox.shell("for id in a b c d; do listdb add l/s $id --id $id; done") }

  func ids(_ target: String) throws -> [String] { try sandbox.listdb("show", target, "--json").ids }

  @Test func moveTakesRangesIDsAndAnotherList() throws {
    try sandbox.listdb("move", "l", "0..2", "--to", "end")
    let moved = try sandbox.listdb("move", "l", "--id", "b", "--id", "c", "--into", "m", "--json").jsonLines[0]
    #expect(try ids("l") == ["d", "a"] && ids("m") == ["c", "b"] && moved["revision"] == 6)
    #expect(try sandbox.attempt("move", "l", "--to", "0").status == 2)
    #expect(try sandbox.attempt("copy", "l/s", "z").errors.contains("only a whole list"))
  }

  @Test func revertReportsEveryListAndCanBeTriedOut() throws {
    try sandbox.listdb("move", "l", "1", "--into", "m")
    #expect(
      try sandbox.listdb("revert", "5", "--dry-run")
        == "l\n  + 1  b  b\nm\n  - 0  b  b\n  - dropped\ndry run, nothing written: 1 inserted, 1 removed\n")
    let reverted = try sandbox.listdb("revert", "5", "--json").jsonLines[0]
    #expect(try reverted["items"]?.elements?.map { $0["list"] } == ["l", "m"] && ids("l") == ["a", "b", "c", "d"])
    let again = try sandbox.attempt("revert", "5", "--json")
    #expect(
      again.status == 1 && again.errors.jsonLines[0]["error"] == "conflict" && again.errors.contains(#"item \"b\""#))
  }

  @Test func aRenameSaysSoAndListsNoItem() throws {
    #expect(try sandbox.listdb("rename", "l/s", "t").hasSuffix(": renamed l/s to l/t\n"))
    #expect(try sandbox.listdb("rename", "l", "m").split(separator: "\n").count == 1)
  }

  @Test func aCopyInAnotherStoreFollowsRenames() throws {
    try sandbox.shell(
      """
      listdb slice add l@p 1..3; listdb section set l/s --header Title --collapse
      listdb rename l/s l/t; listdb rename l@p q; listdb copy l backup; listdb rename l m; listdb undo m; listdb redo m
      listdb tail --from 0 --no-follow --json | listdb --db copy.db replay
      for list in m backup; do diff <(listdb show $list) <(listdb --db copy.db show m); done
      """)
    #expect(try ids("m@q") == ["b", "c"] && ids("m/t").count == 4 && sandbox.attempt("show", "l").status == 1)
  }
}
