import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

/// Renaming, copying, and moving many items.
struct WholeThingsTests {
  let sandbox = try! Sandbox()
  let store = ListStore.inMemory()

  func fill(seed: Int) throws -> Model {
    var (generator, model) = (EditGenerator(seed: seed), Model())
    for _ in 0..<60 { try store.edit { try $0.apply(generator.transaction(on: &model)) } }
    try store.edit { try $0.setHeader("top", of: "l") }
    return model
  }

  @Test(arguments: 0..<scaled(8, 100)) func aCopyAndARenamedListAreTheSame(seed: Int) throws {
    let model = try fill(seed: seed)
    try store.edit { try $0.copy("l", to: "copy") }
    let feeds = try ["l", "new"].map { try ListFeed(store: store, target: Target($0)) }
    try store.edit { try $0.rename("l", to: "new") }
    for name in ["copy", "new"] {
      #expect(try store.read { try Model($0, list: name) == model && $0.header(of: name) == "top" })
    }
    let (old, new) = try (feeds[0].poll(), feeds[1].poll())
    #expect(old.map(\.isDropped) == [true] && old[0].removed.map(\.id) == model.rows().map(\.id))
    #expect(new.map(\.isCreated) == [true] && new[0].items.map(\.id) == model.rows().map(\.id))
    #expect(try store.check().isEmpty)
  }

  @Test(arguments: 0..<scaled(8, 100)) func aRenamedSectionOrSliceKeepsAllButItsName(seed: Int) throws {
    let model = try fill(seed: seed)
    for target in model.targets.dropFirst() {
      var expected = model
      expected.tokens = model.tokens.map { token in
        switch token {
        case .section(let id, let header, let fold) where id == target.section:
          .section("new", header: header, isCollapsed: fold)
        case .open(let name) where name == target.slice: .open("new")
        case .close(let name) where name == target.slice: .close("new")
        default: token
        }
      }
      let feeds = try [target, target.slice == nil ? "l/new" : "l@new"].map { try ListFeed(store: store, target: $0) }
      try store.edit { try $0.rename(target, to: "new") }
      #expect(try store.model() == expected, "seed \(seed)")
      #expect(try feeds[0].poll().map(\.isDropped) == [true])
      #expect(try feeds[1].poll().map { $0.items.map(\.id) } == [model.rows(target).map(\.id)])
      try store.edit { if seed % 2 == 0 { try $0.undo("l") } else { try $0.revert($0.revision) } }
      #expect(try store.model() == model, "seed \(seed)")
    }
  }

  @Test func queriesAndTheSearchIndexFollowARenameAndItsUndo() throws {
    try store.edit { writer in
      try writer.insert((0..<300).map { NewItem(id: "\($0)", value: ["title": "word\($0)"]) }, into: "l/s")
      try writer.addSlice("l@p", range: 0..<2)
      for (name, source) in [("all", "l"), ("section", "l/s"), ("slice", "l@p")] {
        try writer.setQuery(name, to: ListQuery(from: Target(source), sortedBy: ["title desc"]))
      }
      try writer.addSearchIndex("l")
    }
    func sources() throws -> [String] { try store.read { try $0.queries().map(\.query.source.description) } }
    let feeds = try ["all", "section", "slice"].map { try ListFeed(store: store, target: Target($0)) }
    for (old, new) in [("l/s", "t"), ("l@p", "q"), ("l", "m")] {
      try store.edit { try $0.rename(Target(old), to: new) }
    }
    #expect(try sources() == ["m", "m/t", "m@q"] && store.check().isEmpty)
    #expect(
      try store.read { try $0.hasSearchIndex("m") && $0.count(matching: ListQuery(from: "m", search: "word299")) == 1 })
    for list in ["m", "l", "l"] { try store.edit { try $0.undo(list) } }
    #expect(
      try sources() == ["l", "l/s", "l@p"] && store.read { try $0.hasSearchIndex("l") && !$0.hasSearchIndex("m") })
    #expect(try feeds.allSatisfy { try $0.poll().isEmpty } && store.check().isEmpty)

    try store.edit { try $0.rename("slice", to: "top") }
    #expect(try store.text("top") == "1 0" && store.read { try $0.queries().map(\.name) } == ["all", "section", "top"])
  }

  @Test func revertingARenameTakesLaterEditsAlong() throws {
    try store.edit { try $0.insert(newItems("a b"), into: "l") }
    try store.edit { try $0.rename("l", to: "m") }
    try store.edit { try $0.insert(newItems("c"), into: "m") }
    try store.edit { try $0.revert(2) }
    #expect(try store.text() == "a b c" && store.read { try $0.lists().map(\.name) } == ["l"])
  }

  @Test func aListThatTookAnothersNameGivesItBack() throws {
    try store.edit {
      for (name, ids) in [("l", "a b"), ("m", "b c")] { try $0.insert(newItems(ids), into: Target(name)) }
    }
    try store.edit { writer in
      try writer.drop("l")
      try writer.rename("m", to: "l")
    }
    try store.edit { try $0.revert(2) }
    #expect(try store.text() == "a b" && store.text("m") == "b c")
  }

  @Test func aBadNameIsRefusedBeforeAnythingChanges() throws {
    try store.edit { writer in
      try writer.insert(newItems("a"), into: "l/s")
      try writer.addSection("l/t")
      try writer.setQuery("q", to: ListQuery(from: "l"))
      let codes = [("l", "q"), ("l/s", "t"), ("l", "a/b"), ("l", ""), ("x", "y"), ("l@x", "y"), ("q/", "y")].map {
        old, new in
        failure { try writer.rename(Target(old), to: new) }?.code
      }
      #expect(
        codes == [.alreadyExists, .alreadyExists, .invalidInput, .invalidInput, .notFound, .notFound, .invalidInput])
      #expect(failure { try writer.copy("l", to: "l") }?.code == .alreadyExists)
    }
    #expect(try !store.commit { try $0.rename("l", to: "l") }.changed && store.text("l/s") == "a")
  }

  @Test func everySelectionMovesToEveryIndex() throws {
    let ids = ["a", "b", "c", "d", "e"]
    for mask in 1..<32 {
      let picked = ids.indices.filter { mask >> $0 & 1 == 1 }
      for index in 0...ids.count - picked.count {
        var expected = ids.indices.filter { !picked.contains($0) }
        expected.insert(contentsOf: picked, at: index)
        try store.edit { try $0.reload("l", with: newItems("a b c d e")) }
        let position: Position = index == ids.count - picked.count && mask % 2 == 0 ? .end : .index(index)
        let receipt = try store.commit { try $0.move(picked.reversed().map { .index($0) }, in: "l", to: position) }
        #expect(try store.text() == expected.map { ids[$0] }.joined(separator: " "))
        #expect(receipt.changed == (expected != Array(ids.indices)))
      }
    }
    #expect(failure { try store.edit { try $0.move(ranges: [0..<2], in: "l", to: .index(4)) } }?.code == .outOfRange)
  }

  @Test func itemsMoveToAnotherListWholeOrNotAtAll() throws {
    try store.edit { try $0.insert((0..<400).map { NewItem(id: "\($0)", kind: "k", value: JSON(int: $0)) }, into: "l") }
    try store.edit { try $0.insert(newItems("x 399"), into: "m/s") }
    #expect(
      failure { try store.edit { try $0.move(ranges: [0..<400], in: "l", to: .end, into: "m") } }?.code == .duplicateID)
    try store.edit { try $0.move([.id("398")], ranges: [0..<300], in: "l", to: .after("x"), into: "m/s") }
    let moved = try store.read { try $0.items(in: "m/s") }
    #expect(moved.map(\.id) == ["x"] + (0..<300).map(String.init) + ["398", "399"] && moved[1].kind == "k")
    #expect(try store.read { try $0.count(of: "l") } == 99 && store.revision == 3)
  }

  @Test func applyTakesThemAll() throws {
    try store.edit { try $0.insert(newItems("a b c d e"), into: "l") }
    try store.edit {
      try $0.apply([
        ["op": "copy", "target": "l", "to": "m"], ["op": "rename", "target": "m", "to": "n"],
        ["op": "move", "target": "l", "at": 0, "count": 2, "to": "end"],
        ["op": "move", "target": "n", "ids": ["e", "b"], "into": "o"], ["op": "remove", "target": "n", "ids": ["a"]],
      ])
    }
    #expect(try ["l", "n", "o"].map { try store.text(Target($0)) } == ["c d e a b", "c d", "b e"])
    #expect(
      failure { try store.edit { try $0.apply(["op": "move", "target": "l", "ids": ["a"], "at": 0, "to": 0]) } }?.code
        == .invalidInput)
  }
}
