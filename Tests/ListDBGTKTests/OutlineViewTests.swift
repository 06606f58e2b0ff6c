import Foundation
import ListDB
import Testing

@testable import ListDBTestHarness

/// Subtasks in `listdb-tasks`, and through it outlines in a `ListView`.
struct OutlineViewTests {
  let sandbox = try! Sandbox()
  let desktop: Desktop

  init() throws {
    try sandbox.listdb(
      "import", "tasks", "-", "--format", "markdown",
      input: "## Home\n\n- [ ] a\n  - [x] b\n  - [ ] c\n- [ ] d\n- [ ] e\n")
    desktop = try Desktop(["listdb-tasks", "--db", sandbox.db], in: sandbox)
  }

  func expectStored(_ shape: String, at location: SourceLocation = #_sourceLocation) throws {
    let store = try sandbox.store()
    func stored() throws -> String {
      try store.read { try $0.items(in: "tasks") }.map {
        String(repeating: ".", count: $0.depth) + $0.value["text"]!.string! + ($0.isCollapsed ? "+" : "")
      }.joined(separator: " ")
    }
    try? wait(seconds: Desktop.patience) { try stored() == shape }
    try #require(try stored() == shape, sourceLocation: location)
  }

  func fold(_ row: String) throws { try desktop.click { $0.row(row)?.all.first { $0.has(style: "fold") } } }

  @Test func rowsAreIndentedFoldedAndCounted() throws {
    let window = try desktop.expect {
      $0.lines == ["Home", "a|1 of 2 done", "b", "c", "d", "e"] && $0.label("e")?.frame != nil
    }
    #expect(window.label("b")!.frame![0] > window.label("a")!.frame![0])
    #expect(window.label("d")!.frame![0] == window.label("a")!.frame![0])
    try fold("a")
    try desktop.expect { $0.lines == ["Home", "a|1 of 2 done", "d", "e"] }
    try sandbox.listdb("set", "tasks", "2", "--merge", #"{"done":true}"#)
    try desktop.expect { $0.lines == ["Home", "a|2 of 2 done", "d", "e"] }
    try desktop.click { $0.row("d") }
    try desktop.press("alt+Right")
    try desktop.expect { $0.lines == ["Home", "a|2 of 3 done", "b", "c", "d", "e"] }
    try desktop.press("ctrl+z")
    try expectStored("a+ .b .c d e")
    try desktop.press("ctrl+f")
    try desktop.expect { $0.all.contains { $0.type == "GtkSearchEntry" && $0.all.contains(where: \.hasFocus) } }
    try desktop.type("c")
    try desktop.expect { $0.lines == ["Home", "a|2 of 2 done", "c"] }
  }

  @Test func aDropIsOntoARowOrAtALevelAndAdoptsNothing() throws {
    try fold("a")
    try desktop.expect { $0.rows.count == 4 }
    try desktop.lift("e")
    try desktop.drop(at: desktop.point(down: 0.9) { $0.row("a") }) { $0.row("a")!.has(style: "drop-below") }
    try expectStored("a+ .b .c e d")
    try desktop.expect { $0.lines.last == "d" }

    try desktop.lift("a")
    try desktop.drop(at: desktop.point { $0.row("d") }) { $0.row("d")!.has(style: "drop-onto") }
    try expectStored("e d .a+ ..b ..c")
    try desktop.expect { $0.lines.last == "a|1 of 2 done" }

    try desktop.lift("e")
    let below = try desktop.point(down: 0.9) { $0.row("a") }
    try desktop.drop(at: [String(Int(below[0])! + 100), below[1]]) { $0.row("a")!.has(style: "level-1") }
    try expectStored("d .a+ ..b ..c .e")
  }
}
