import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

struct MarkdownSyncTests {
  static let page = """
    ---
    title: Trip
    ---
    Plans
    =====

    Some *prose*,  
    wrapped.

    *   [ ] Pack
        the bags

        Take the small one.
    *   [X] Book
    \t+ Hotel
    \t+ Train

    ```
    - code
    ```

    ### Later ###

    | a | b |
    |---|---|

    9) Unpack
    10) Rest

    The end.
    """

  @Test(arguments: ["\n", "\r\n"]) func onlyWhatTheStoreChangesIsRewritten(ending: String) throws {
    let edits: [(old: String, new: String, edit: (SyncedList, ListWriter) throws -> Void)] = [
      ("[ ] Pack", "[x] Pack", { try $1.merge(["done": true], into: .index(0), in: "l") }),
      ("+ Hotel", "+ [ ] Hotel", { try $1.merge(["done": false], into: .index(2), in: "l") }),
      ("Pack\n    the bags", "Pack all", { try $1.merge(["text": "Pack all"], into: .index(0), in: "l") }),
      ("small", "big", { try $1.merge(["body": "Take the big one."], into: .index(0), in: "l") }),
      ("Pack", "Pack", { try $1.merge(["due": "2027"], into: .index(0), in: "l") }),
      ("\t+ Hotel\n", "", { try $1.remove(.index(2), from: "l") }),
      (
        "Train\n", "Train\n\t+ Bus\n",
        { try $1.insert([NewItem(value: "Bus")], into: "l", at: .under($0.id(of: "Book"))) }
      ),
      ("Rest\n", "Rest\n11) \\# 1\n", { try $1.insert([NewItem(value: "# 1")], into: "l") }),
      (
        "Rest\n", "Rest\n    - Nap\n",
        { try $1.insert([NewItem(value: "Nap")], into: "l", at: .under($0.id(of: "Rest"))) }
      ),
      ("9) Unpack\n10) Rest", "9) Rest", { try $1.remove(.id($0.id(of: "Unpack")), from: "l") }),
      (
        "\t+ Hotel\n\t+ Train", "\t+ Train\n\t+ Hotel",
        { _, writer in try writer.move([.index(2)], in: "l", to: .after(writer.item(.index(3), in: "l").id)) }
      ),
      ("### Later ###", "### Soon", { try $1.rename("l/Later", to: "Soon") }),
      ("The end.", "The end.\n\n## New\n\n- x", { try $1.insert([NewItem(value: "x")], into: "l/New") }),
      (
        "### Later ###\n\n| a | b |\n|---|---|\n\n9) Unpack\n10) Rest\n\n", "| a | b |\n|---|---|\n\n",
        { try $1.removeSection("l/Later") }
      ),
    ]
    for (old, new, edit) in edits {
      let list = try SyncedList("l.md", text: Self.page.replacing("\n", with: ending))
      #expect(list.text == Self.page.replacing("\n", with: ending) && list.items.count == 6)
      let ids = list.items
      try list.store.write { try edit(list, $0) }
      let items = list.items
      try list.settle()
      #expect(list.text == Self.page.replacing(old, with: new).replacing("\n", with: ending), "\(new)")
      #expect(list.items == items && ids != items)
    }
  }

  @Test(arguments: [
    ("- [ ] Call Ada\n- [ ] Buy oat milk\n- [ ] Pay\n", "a b c"),
    ("- [ ] Call Ada\n- [ ] Groceries\n- [ ] Pay\n", "a b c"),
    ("- [ ] Call Ada\n- [ ] Walk\n- [x] Buy the milk\n- [ ] Pay\n", "a + b c"),
    ("- [ ] Call Ada Byron\n- [ ] Pay\n", "a c"),
    ("- [ ] Buy milk\n- [ ] Pay\n- [ ] Call Ada tomorrow\n", "b c a"),
    ("- [ ] Pay\n- [ ] Call Bo\n- [ ] Buy milk\n", "c a b"), ("# Now\n- [x] Buy milk\n  - [ ] Call Ada\n", "b a"),
  ]) func anEditedTaskKeepsItsIDAndFields(text: String, ids: String) throws {
    let tasks = [("a", "Call Ada"), ("b", "Buy milk"), ("c", "Pay")].map {
      NewItem(id: $0, value: ["title": JSON(string: $1), "done": false, "due": JSON(string: $0)])
    }
    let list = try SyncedList("l.md", items: tasks)
    try list.write(text)
    try list.settle()
    #expect(list.items.map { $0.value["due"]?.string ?? "+" }.joined(separator: " ") == ids && list.text == text)
    #expect(
      list.items.allSatisfy { $0.value["due"]?.string ?? $0.id == $0.id && text.contains($0.value["title"]!.string!) })
  }

  @Test(
    arguments: ["- One\n- Groceries\n- Walk\n- End\n", "- One\n  - Groceries\n- End\n", "- One\n- End\n- Buy silk\n"],
    [SyncSide.file, .store])
  func aRetitleThatIsInDoubtIsAClash(text: String, side: SyncSide) throws {
    let list = try SyncedList(
      "l.md", items: ["One", ["text": "Buy milk", "due": 1], "End"].map { NewItem(value: $0) })
    try list.write(text)
    #expect(list.conflict().contains("removed or retitled"))
    #expect(
      try list.settle(preferring: side).receipt.removed == (side == .file ? 1 : 0)
        && list.text.contains("milk") == (side == .store))
  }

  @Test func anotherTaskInThePlaceOfOneIsNotTickedWithIt() throws {
    let list = try SyncedList("l.md", text: "- [ ] one\n- [ ] two\n")
    try list.store.write { try $0.merge(["done": true], into: .index(0), in: "l") }
    try list.replace("one", with: "Renew passport")
    #expect(list.conflict().contains(#"field "done""#))
    try list.settle(preferring: .file)
    #expect(list.text == "- [ ] Renew passport\n- [ ] two\n")
  }

  @Test func renumberingDoesNotClashWithARemoval() throws {
    let list = try SyncedList("l.md", text: "1. a\n2. b\n3. c\n")
    try list.store.write { try $0.remove(.index(2), from: "l") }
    try list.write("1. z\n2. a\n3. b\n4. c\n")
    try list.settle()
    #expect(list.text == "1. z\n2. a\n3. b\n")
  }

  @Test func headingsThatRepeatKeepTheirSections() throws {
    let days = ["Sun", "Mon", "Tue"].map { "## \($0)\n\n### Tasks\n\n- on \($0)\n\n" }
    let list = try SyncedList("l.md", text: days[1] + days[2])
    try list.store.write { try $0.insert([NewItem(value: "more")], into: "l/Tasks") }
    try list.write(days.joined())
    try list.settle()
    #expect(list.text == days.joined().replacing("on Mon\n", with: "on Mon\n- more\n"))
    try list.store.write { try $0.insert([NewItem(value: "late")], into: "l/Tasks") }
    try list.write(days[0] + days[2])
    #expect(list.conflict().contains(#"section "Tasks" was removed from the file"#))
  }

  @Test func aValueWithoutTextIsEditedAsJSON() throws {
    let list = try SyncedList("l.md", items: [NewItem(value: ["name": "Tea", "qty": 3])])
    try list.replace("Tea", with: "Green tea")
    try list.settle()
    #expect(list.values == [#"{"name":"Green tea","qty":3}"#])
  }

  @Test(
    arguments: [
      ("- - in\n", 1, ["text": "new"], "- \n  - new\n"), ("- - один\n", 1, ["text": "два"], "- \n  - два\n"),
      ("-\u{A0}[ ] one\n", 0, ["done": true], "-\u{A0}[x] one\n"),
      ("-\n- [ ] two\n", 0, ["text": "one"], "- one\n- [ ] two\n"),
      ("-\nProse.\n", 0, ["text": "one"], "- one\n\nProse.\n"),
    ] as [(String, Int, JSON, String)]) func anUnusualLineIsEditedToo(
      text: String, index: Int, patch: JSON, new: String
    ) throws
  {
    let list = try SyncedList("l.md", text: text)
    try list.store.write { try $0.merge(patch, into: .index(index), in: "l") }
    try list.settle()
    #expect(list.text == new, "\(list.text)")
  }

  @Test func aTickAndANewTitleMerge() throws {
    let list = try SyncedList("l.md", text: "- [ ] Pack\n\n  Lightly.\n- [ ] Go\n")
    try list.store.write { try $0.merge(["done": true, "due": 1], into: .index(0), in: "l") }
    try list.replace("Pack", with: "Pack bags")
    try list.settle()
    #expect(list.text == "- [x] Pack bags\n\n  Lightly.\n- [ ] Go\n" && list.items[0].value["due"] == 1)
    #expect(try list.store.export(.markdown) == list.text)
    try list.store.write { try $0.merge(["text": "Leave"], into: .index(1), in: "l") }
    try list.replace("Go", with: "Go now")
    #expect(list.conflict().contains(#"field "text""#))
  }

  @Test func aSectionOutlivesItsHeadingWhileTheStoreHasMoreInIt() throws {
    let list = try SyncedList("l.md", text: "# A\n- a\n# B\n- b\n")
    try list.store.write { try $0.insert([NewItem(value: "new")], into: "l/B") }
    try list.write("# Z\n- a\n")
    #expect(list.conflict().contains(#"section "B""#))
    try list.settle(preferring: .file)
    #expect(list.text == "# Z\n- a\n\n# B\n\n- new\n")
  }

  @Test func aFileKeepsItsEncoding() throws {
    let list = try SyncedList("l.md", text: "")
    try list.sandbox.write("l.md", [0x2D, 0x20, 0xCC, 0xEE, 0x0A])
    func sync() throws { try list.sync { $0.file.encoding = TextEncoding(rawValue: "windows-1251") } }
    try sync()
    try list.store.write { try $0.insert([NewItem(value: "Я")], into: "l") }
    try sync()
    #expect(list.sandbox.bytes("l.md") == [0x2D, 0x20, 0xCC, 0xEE, 0x0A, 0x2D, 0x20, 0xDF, 0x0A])
    try list.store.write { try $0.insert([NewItem(value: "日")], into: "l") }
    #expect(failure(sync)?.message.contains("cannot hold") == true)
  }

  /// Makes a few edits at random.
  func edit(_ list: SyncedList, by random: inout Random) throws {
    for _ in 0...random.below(3) {
      let ids = list.items.map(\.id)
      guard !ids.isEmpty else { return }
      let (id, other) = (random.pick(ids), random.pick(ids))
      let position = random.pick([Position.before(other), .after(other), .under(other)])
      let choice = random.below(6)
      // A move under the item's own descendant fails.
      try? list.store.write {
        switch choice {
        case 0: try $0.merge(["done": true], into: .id(id), in: "l")
        case 1: try $0.merge(["text": "new\ntitle"], into: .id(id), in: "l")
        case 2: try $0.remove(.id(id), from: "l")
        case 3: try $0.insert([NewItem(value: ["text": "added", "body": "More."])], into: "l", at: position)
        default: try $0.move([.id(id)], in: "l", to: position)
        }
      }
    }
  }

  func expectInStep(_ list: SyncedList, _ label: Comment) throws {
    let shown = try imported(list.text.utf8, .markdown).all.map {
      "\($0.depth!) \($0.section ?? "") \($0.value["done"] ?? .null) \($0.value["text"]!)"
    }
    #expect(
      shown == list.items.map { "\($0.depth) \($0.section) \($0.value["done"] ?? .null) \($0.value["text"]!)" }, label)
  }

  @Test func anyDocumentFollowsTheStore() throws {
    var rewritten: [Int] = []
    defer { #expect(rewritten.count <= scaled(150, 5_000) / 50, "Lines were not kept for the seeds \(rewritten)") }
    for seed in 0..<scaled(150, 5_000) {
      var random = Random(seed: seed)
      let text = random.document()
      let list = try SyncedList("l.md", text: text)
      #expect(list.text == text, "seed \(seed)")
      try edit(list, by: &random)
      let items = list.items
      let notes = try? list.sync().notes
      let label: Comment = "seed \(seed): \(text.debugDescription) became \(list.text.debugDescription)"
      #expect(notes != nil, label)
      if notes != [] { rewritten.append(seed) }
      try expectInStep(list, label)
      #expect(list.text.ranges(of: "Prose.").count == text.ranges(of: "Prose.").count, label)
      try list.write("Above.\n\n" + list.text)
      #expect(try !list.sync().receipt.changed && list.items == items, label)
    }
  }

  @Test func aTangleFollowsTheStoreOrIsLeftAlone() throws {
    var refused: [Int] = []
    for seed in 0..<scaled(150, 5_000) {
      var random = Random(seed: seed)
      let text = random.tangle()
      let list = try SyncedList("l.md", text: text)
      try edit(list, by: &random)
      if failure({ try list.sync() }) != nil { refused.append(seed) }
      let label: Comment = "seed \(seed): \(text.debugDescription) became \(list.text.debugDescription)"
      let depths = try imported(list.text.utf8, .markdown).all.map(\.depth)
      #expect(refused.last == seed ? list.text == text : depths == list.items.map(\.depth), label)
    }
    #expect(refused.count <= scaled(150, 5_000) / 100, "\(refused)")
  }

  @Test(.enabled(if: hasSharedData), arguments: ["front-end-checklist.md", "nil-features.md"])
  func aTickInARealFileChangesOneCharacter(name: String) throws {
    let text = try String(contentsOfFile: "\(sharedData)/markdown/\(name)", encoding: .utf8)
    let list = try SyncedList("l.md", text: text)
    try list.store.write {
      try $0.merge(["done": true], into: .id(list.items.last { $0.value["done"] == false }!.id), in: "l")
    }
    try list.settle()
    #expect(list.text.utf8.count == text.utf8.count && zip(list.text.utf8, text.utf8).count(where: !=) == 1)
    var random = Random(seed: 1)
    for round in 0..<5 {
      try edit(list, by: &random)
      #expect(try list.sync().notes == [])
      try expectInStep(list, "round \(round)")
    }
  }
}
