import Foundation
import ListDB
import Testing

@testable import ListDBTestHarness

/// `listdb-tasks`, worked with the pointer and the keyboard.
struct TasksTests {
  let sandbox = try! Sandbox()

  func launch(_ markdown: String? = "## Home\n\n- [ ] a\n- [ ] b\n- [ ] c\n\n## Work\n\n- [ ] d\n") throws -> Desktop {
    if let markdown { try sandbox.listdb("import", "tasks", "-", "--format", "markdown", input: markdown) }
    return try Desktop(["listdb-tasks", "--db", sandbox.db], in: sandbox)
  }

  /// Waits until the store has these sections and tasks.
  func expectStored(_ text: String, at location: SourceLocation = #_sourceLocation) throws {
    let store = try sandbox.store()
    func stored() throws -> String {
      try store.read { try $0.items(in: "tasks") }.map { item in
        [
          item.section, (item.value["text"] ?? item.value).string, item.value["done"] == true ? "x" : nil,
          item.value["due"]?.string,
        ]
        .compactMap { $0 }.joined(separator: ":")
      }.joined(separator: " ")
    }
    try? wait(seconds: Desktop.patience) { try stored() == text }
    try #require(try stored() == text, sourceLocation: location)
  }

  func id(of text: String) throws -> String {
    try sandbox.store().read { try $0.items(in: "tasks") }.first { $0.value["text"]?.string == text }!.id
  }

  @Test func samplesComeOnlyAtTheFirstLaunch() throws {
    var desktop: Desktop? = try launch(nil)
    try desktop?.expect {
      $0.lines.contains("Water the plants|Today")
        && $0.lists[0].words.hasSuffix("Home|2|Work|3|Lisbon trip|1|Tags|#errand|2|#focus|1")
    }
    try desktop?.click { $0.label("Today") }
    try desktop?.expect {
      $0.lines == [
        "Home", "Return the library books|#errand|Yesterday", "Water the plants|Today", "Work",
        "Send the invoice|Today",
      ]
    }
    try desktop?.press("ctrl+w")
    #expect(try desktop?.program.finish().status == 0)
    try sandbox.listdb("remove", "tasks", "--where", "true")
    desktop = try launch(nil)
    try desktop?.expect { $0.label("Nothing to do") != nil }
  }

  @Test func aCopyMarksRowsThatWaitAndShowsConflicts() throws {
    let (server, path) = (ListStore.inMemory(), sandbox.db)
    try server.write {
      try $0.insert(["a", "b"].map { NewItem(id: $0, value: ["text": JSON(string: $0)]) }, into: "tasks/Home")
    }
    let (home, replica) = try (ListHome(store: server), Replica(store: ListStore(path: path), isEditable: true))
    try replica.take(home.news(after: nil))
    let desktop = try launch(nil)
    try sandbox.listdb("set", "tasks", "--id", "b", "--merge", #"{"text":"ours"}"#)
    try desktop.expect { $0.lines == ["Home", "a", "ours|Waiting"] && $0.label("1 edit is waiting") != nil }
    try server.write { try $0.merge(["text": "theirs"], into: .id("b"), in: "tasks") }
    for message in try replica.outbox() { try home.merge(message) }
    try replica.take(home.news(after: replica.cursor()))
    try desktop.expect { $0.lines == ["Home", "a", "ours"] && $0.words.contains("“theirs” was overwritten") }
    try desktop.click { $0.label("Apply Again") }
    try desktop.expect { $0.lines == ["Home", "a", "theirs|Waiting"] && $0.label("Dismiss") == nil }
  }

  @Test func addingTickingEditingAndUndo() throws {
    let desktop = try launch()
    try desktop.click { $0.lists[0].row("Work") }
    try desktop.expect { $0.lines == ["d"] }
    try desktop.press("ctrl+n")
    try desktop.expect { $0.all.contains { $0.type == "GtkText" && $0.hasFocus } }
    try desktop.type("<b>e</b>\n")
    try desktop.expect { $0.lines == ["<b>e</b>", "d"] }
    try desktop.click { $0.row("d")?.children.first }
    try expectStored("Home:a Home:b Home:c Work:<b>e</b> Work:d:x")

    try desktop.click(times: 2) { $0.row("<b>e</b>") }
    try desktop.expect { $0.rows[0].all.contains { $0.type == "GtkText" && $0.hasFocus } }
    try desktop.type("new")
    // What others write meanwhile stays, and so does what is being typed.
    try sandbox.listdb("set", "tasks", "--id", id(of: "<b>e</b>"), "--merge", #"{"due":"2090-01-02"}"#)
    try sandbox.listdb("add", "tasks/Work", "plain")
    for place in ["2", "0"] { try sandbox.listdb("move", "tasks/Work", "--id", id(of: "<b>e</b>"), "--to", place) }
    try sandbox.listdb("add", "tasks/Work", "last")
    try desktop.expect { $0.lines.last == "last" }
    try sandbox.listdb("undo", "tasks")
    try desktop.type("er\n")
    try desktop.expect { $0.lines == ["newer|2 Jan 2090", "d", "plain"] && $0.rows[0].hasFocus }

    try desktop.press("Down", "Down", "space")
    try expectStored("Home:a Home:b Home:c Work:newer:2090-01-02 Work:d:x Work:plain:x")
    try desktop.press("Delete")
    try desktop.expect { $0.lines.count == 2 }
    try desktop.press("ctrl+z", "ctrl+z", "ctrl+z")
    try desktop.click { $0.label("Undo") }
    try expectStored("Home:a Home:b Home:c Work:<b>e</b>:2090-01-02 Work:d Work:plain")
    try desktop.expect { $0.label("Redo")!.isEnabled && $0.lines == ["<b>e</b>|2 Jan 2090", "d", "plain"] }
  }

  @Test func anEditorSavesWhenItIsLeftAndRefusesABadDay() throws {
    let desktop = try launch()
    func edit(_ row: String) throws {
      try desktop.click(times: 2) { $0.row(row) }
      try desktop.expect { $0.all.contains { $0.text == row && $0.hasFocus } }
    }
    try edit("a")
    try desktop.type("lost")
    try desktop.press("Escape")
    try desktop.expect { $0.lines[1] == "a" && $0.rows[1].frame?[3] == $0.rows[2].frame?[3] }
    try edit("b")
    try desktop.type("kept\tsoon\n")
    try desktop.expect { $0.words.contains("“soon” is not a day") }
    try desktop.click { $0.label("Tomorrow") }
    try desktop.click { $0.row("a")?.children.first }
    try desktop.expect {
      $0.lines == ["Home", "a", "kept|Tomorrow", "c", "Work", "d"] && $0.row("a")!.children[0].isOn
    }
    try edit("kept")
    try desktop.type("last")
    try desktop.click { $0.label("None") }
    try desktop.press("ctrl+w")
    #expect(try desktop.program.finish().status == 0)
    try expectStored("Home:a:x Home:last Home:c Work:d")
  }

  @Test func aRestingPointerClicksWhatIsUnderIt() throws {
    let desktop = try launch()
    try desktop.click { $0.row("b")?.children.first }
    try desktop.expect { $0.row("b")!.children[0].isOn }
    try desktop.xdotool(["click", "1"])
    try expectStored("Home:a Home:b Home:c Work:d")
    try sandbox.listdb("add", "tasks/Home", "new", "--at", "0")
    try desktop.expect { $0.row("a")?.children.first?.isUnderPointer == true }
    try desktop.xdotool(["click", "1"])
    try expectStored("Home:new Home:a:x Home:b Home:c Work:d")
  }

  @Test func anEditIsSavedWhereverItsTaskAndTheFocusGo() throws {
    let desktop = try launch()
    func edit(_ row: String, appending text: String) throws {
      try desktop.click(times: 2) { $0.row(row) }
      try desktop.expect { $0.all.contains { $0.text == row && $0.hasFocus } }
      try desktop.press("End", "1", "ctrl+z")
      try desktop.type(text)
      try desktop.expect { $0.label(row + text) != nil }
    }
    try desktop.click { $0.lists[0].row("Home") }
    try desktop.expect { $0.lines == ["a", "b", "c"] }
    try edit("a", appending: "x")
    try desktop.click { $0.label("Add a task…") }
    try desktop.expect { $0.lines == ["ax", "b", "c"] }
    try desktop.type("new\n")
    try desktop.expect { $0.lines == ["new", "ax", "b", "c"] }
    try edit("c", appending: "y")
    try sandbox.listdb("move", "tasks", "--id", id(of: "c"), "--into", "tasks/Work")
    try expectStored("Home:new Home:ax Home:b Work:d Work:cy")
  }

  @Test func draggingGoesByIDAndSelectionSurvivesMoves() throws {
    let desktop = try launch()
    try desktop.click { $0.row("b") }
    try desktop.press("Up")
    try desktop.lift("a")
    try sandbox.listdb("move", "tasks", "--id", id(of: "c"), "--to", "0")
    try desktop.expect { $0.lines == ["Home", "c", "a", "b", "Work", "d"] }
    try desktop.drop(at: desktop.point(down: 0.8) { $0.row("d") }) { $0.row("d")!.has(style: "drop-below") }
    try expectStored("Home:c Home:b Work:d Work:a")
    try desktop.expect { $0.rows.filter(\.isOn).map(\.words) == ["a"] }

    try desktop.click(holding: "ctrl") { $0.row("d") }
    try desktop.expect { $0.rows.filter(\.isOn).count == 2 }
    try desktop.lift("a")
    try desktop.drop(at: desktop.point { $0.row("Inbox") }) { $0.row("Inbox")!.isDropTarget }
    try expectStored("Home:c Home:b :d :a")
  }

  @Test func searchFoldsAndProjects() throws {
    let desktop = try launch()
    try desktop.click { $0.rows.first }
    try desktop.expect { $0.lines == ["Home", "Work", "d"] }
    try desktop.press("ctrl+f")
    try desktop.expect { $0.all.contains { $0.type == "GtkSearchEntry" && $0.all.contains(where: \.hasFocus) } }
    try desktop.type("b")
    try desktop.expect { $0.lines == ["Home", "b"] }
    try sandbox.listdb("add", "tasks/Work", "Buy ink")
    try desktop.expect { $0.lines == ["Home", "b", "Work", "Buy ink"] }
    try desktop.type("zz")
    try desktop.expect { $0.label("No task has these words") != nil }

    // Its own screen shows a project that is folded.
    try desktop.click { $0.lists[0].row("Home") }
    try desktop.expect { $0.lines == ["a", "b", "c"] }
    try desktop.click(times: 2) { $0.row("a") }
    try desktop.expect { $0.all.contains { $0.text == "a" && $0.hasFocus } }
    try desktop.type("typed")
    try desktop.expect { $0.lines[0].hasPrefix("typed") }
    try sandbox.listdb("rename", "tasks/Home", "House")
    try desktop.expect { $0.lines == ["typed", "b", "c"] && $0.lists[0].row("House")?.isOn == true }
    try desktop.click { $0.row("b") }
    try desktop.press("Delete", "Delete", "Delete")
    try desktop.click { $0.label("Remove Project") }
    try desktop.expect { $0.lines == ["Work", "d", "Buy ink"] && $0.lists[0].row("All Tasks")!.isOn }
    try desktop.click { $0.label("New project…") }
    try desktop.type("Garden\n")
    try desktop.expect { $0.lists[0].row("Garden")?.isOn == true && $0.label("Nothing to do") != nil }
  }

  @Test func tagsAndCountsFollowEveryWriter() throws {
    let desktop = try launch()
    func expectCounts(_ counts: [String], at location: SourceLocation = #_sourceLocation) throws {
      try desktop.expect(at: location) {
        $0.lists[0].children.map(\.words).filter { $0.last?.isNumber == true } == counts
      }
    }
    try expectCounts(["All Tasks|4", "Home|3", "Work|1"])
    try desktop.click(times: 2) { $0.row("a") }
    try desktop.click { $0.label("#tags") }
    try desktop.type("#shop, call\n")
    try expectCounts(["All Tasks|4", "Home|3", "Work|1", "#shop|1", "#call|1"])
    try sandbox.listdb("set", "tasks", "--id", id(of: "d"), "--merge", #"{"tags":["shop"],"due":"2020-01-01"}"#)
    try desktop.click { $0.lists[0].row("#shop") }
    try desktop.expect { $0.lines == ["Home", "a|#shop #call", "Work", "d|#shop|1 Jan 2020"] }
    try desktop.click { $0.row("a")?.children.first }
    try expectCounts(["All Tasks|3", "Today|1", "Home|2", "Work|1", "#shop|1"])
    try desktop.click { $0.label("Remove Tag") }
    try desktop.expect { $0.lines == ["Home", "a|#call", "b", "c", "Work", "d|1 Jan 2020"] }
    try desktop.click { $0.label("Undo") }
    try expectCounts(["All Tasks|3", "Today|1", "Home|2", "Work|1", "#shop|1"])
  }

  @Test func twoWindowsAndWatchStayInStep() throws {
    let desktop = try launch()
    let watch = try Child(
      ["script", "-qfec", "stty rows 20 cols 80; listdb watch tasks", "/dev/null"], in: sandbox, pipesInput: true)
    try watch.expect("Work")
    try desktop.click { $0.label("New Window") }
    try wait { try desktop.windows().last?.rows.first?.frame != nil && desktop.windows().count == 2 }
    try desktop.focusNewestWindow()
    try desktop.press("ctrl+n")
    try wait { try desktop.windows()[1].all.contains { $0.type == "GtkText" && $0.hasFocus } }
    try desktop.type("second\n")
    try wait { try desktop.windows().allSatisfy { $0.lines.contains("second") } }
    try watch.expect("second")
    try watch.send("q")
    try watch.finish()
  }

  @Test func badStartsAreNamed() throws {
    func start(_ arguments: String...) throws -> Child.Outcome {
      try Child(
        [binaries + "/listdb-tasks"] + arguments, in: sandbox,
        environment: ["DISPLAY": "", "WAYLAND_DISPLAY": "", "GDK_BACKEND": "x11"]
      ).finish()
    }
    #expect(try start("--bad").status == 2 && start("--help").output.hasPrefix("usage: listdb-tasks"))
    #expect(try start().errors.hasSuffix("listdb-tasks: cannot open a display; set DISPLAY or WAYLAND_DISPLAY\n"))
    #expect(try Child([binaries + "/ListDBGTKWorker", "in-task"], in: sandbox).finish().output.contains("async code"))
  }

  @Test func nothingElseLinksGTK() throws {
    let linking = try sandbox.shell(
      #"cd "$1"; for name in listdb listdb-relay listdb-tasks ListDBExamples; do ldd $name | grep -q libgtk && echo $name; done; true"#,
      binaries)
    #expect(linking == "listdb-tasks\n")
  }
}
