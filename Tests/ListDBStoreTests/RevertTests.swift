import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

struct RevertTests {
  let sandbox = try! Sandbox()
  let store = ListStore.inMemory()

  func apply(_ edits: String...) throws { for text in edits { try store.edit { try $0.apply(JSON(parsing: text)) } } }
  func revert(_ revision: Int) -> ListDBError? { failure { try store.edit { try $0.revert(revision) } } }
  func value(_ id: String, in list: Target = "l") throws -> JSON {
    try store.read { try $0.item(.id(id), in: list).value }
  }

  func merge(_ patch: JSON, into id: String, in list: Target = "l") throws {
    try store.edit { try $0.merge(patch, into: .id(id), in: list) }
  }

  /// With a limit of 0, no commit counts as small. Each revert also has to look past the reverts before it.
  @Test(arguments: 0..<scaled(6, 100), [0, 2048]) func revertingNewestFirstRetracesEveryState(seed: Int, limit: Int)
    throws
  {
    try store.limitSmallCommits(to: limit)
    var (generator, model, states) = (EditGenerator(seed: seed), Model(), [Model()])
    while states.count <= 40 {
      let edits = generator.transaction(on: &model)
      if try store.commit({ try $0.apply(edits) }).changed { states.append(model) }
    }
    for revision in (1...40).reversed() {
      try store.edit { try $0.revert(revision) }
      try #require(try store.model() == states[revision - 1], "seed \(seed), revision \(revision)")
    }
    #expect(try store.read { try $0.lists() }.isEmpty && store.check().isEmpty)
  }

  @Test func anUpdateRestoresOnlyItsFields() throws {
    try store.edit {
      try $0.insert([NewItem(id: "a", value: ["n": 1, "old": true, "o": ["x": 1, "y": 1]])], into: "l")
    }
    try merge(["n": 2, "old": .null, "new": 1, "o": ["x": 2]], into: "a")
    try merge(["later": 1, "o": ["y": 2]], into: "a")
    #expect(revert(2) == nil)
    #expect(try value("a") == ["n": 1, "old": true, "o": ["x": 1, "y": 2], "later": 1])
  }

  @Test(arguments: [
    (
      #"{"op":"update","target":"l","id":"b","value":{"title":"x"},"merge":true}"#,
      #"{"op":"update","target":"l","id":"b","value":{"title":"y"},"merge":true}"#,
      #"has had its field "title" changed since"#
    ),
    (
      #"{"op":"update","target":"l","id":"b","kind":"x"}"#, #"{"op":"update","target":"l","id":"b","kind":"y"}"#,
      "has had its kind changed since"
    ),
    (#"{"op":"update","target":"l","id":"b","value":1}"#, #"{"op":"remove","target":"l","id":"b"}"#, "is gone"),
    (#"{"op":"move","target":"l","id":"b","to":3}"#, #"{"op":"remove","target":"l","id":"b"}"#, "is gone"),
    (
      #"{"op":"move","target":"l","id":"b","to":3}"#, #"{"op":"move","target":"l","id":"b","to":0}"#,
      "has been moved since"
    ),
    (
      #"{"op":"remove","target":"l","id":"b"}"#, #"{"op":"insert","target":"l","items":[{"id":"b","value":1}]}"#,
      "has been added again since"
    ),
    (
      #"{"op":"remove","target":"l","id":"b"}"#, #"{"op":"removeSection","target":"l/"}"#,
      #"cannot go back, since section "" is gone"#
    ),
  ])
  func aConflictNamesTheItemAndChangesNothing(edit: String, later: String, fate: String) throws {
    try store.edit { try $0.insert(newItems("a b c d e"), into: "l") }
    try apply(#"[\#(edit),{"op":"insert","target":"other","items":[{"value":1}]}]"#, later)
    #expect(revert(2) == ListDBError(.conflict, #"cannot revert revision 2: item "b" of list "l" \#(fate)"#))
    // The other list's step has run by then, so catching the error must not commit it.
    #expect(failure { try store.edit { try? $0.revert(2) } }?.code == .conflict)
    #expect(try store.revision == 3 && store.read { try $0.count(of: "other") } == 1)
  }

  @Test func anInsertionIsRevertedUnlessItsItemHasChanged() throws {
    for id in ["a", "b", "c"] { try store.edit { try $0.insert(newItems(id), into: "l") } }
    try merge(["n": 1], into: "b")
    #expect(revert(2)?.message.hasSuffix(#"item "b" of list "l" has been changed since it was added"#) == true)
    // The first commit also made the list, which stays for the others.
    #expect(try revert(1) == nil && store.text() == "b c")
  }

  @Test func aRemovedItemGoesBackAmongTheNeighboursThatStayed() throws {
    try store.edit { try $0.insert(newItems("a b c d e f g"), into: "l") }
    try apply(
      #"{"op":"addSlice","target":"l@s","start":3,"end":5}"#, #"{"op":"remove","target":"l","id":"d"}"#,
      #"{"op":"move","target":"l","id":"c","to":"end"}"#,
      #"{"op":"insert","target":"l","after":"b","items":[{"id":"n","value":1}]}"#)
    #expect(try revert(3) == nil && store.text() == "a b n d e f g c" && store.text("l@s") == "d e")
  }

  @Test func anItemThatMovedToAnotherListTakesLaterChangesBack() throws {
    try store.edit { try $0.insert(newItems("a b c"), into: "l") }
    try store.edit { try $0.move(.id("b"), in: "l", to: .end, into: "archive") }
    try merge(["note": "kept"], into: "b", in: "archive")
    #expect(try revert(2) == nil && store.text() == "a b c" && value("b")["note"] == "kept")
    #expect(try !store.read { try $0.exists("archive") })
  }

  @Test func severalRevertsAndOtherEditsShareATransaction() throws {
    for id in ["a", "b", "c"] { try store.edit { try $0.insert(newItems(id), into: "l") } }
    try store.edit { writer in
      try writer.insert(newItems("x"), into: "l", at: .index(0))
      try writer.revert(2)
      try writer.revert(3)
    }
    #expect(try store.text() == "x a" && store.revision == 4)
  }

  @Test func aLargeCommitIsRevertedFromItsKeys() throws {
    let many = (0..<30_000).map {
      NewItem(id: "\($0)", value: ["n": JSON(int: $0), "text": "some words to fill the spool"])
    }
    try store.edit { try $0.insert(many, into: "l") }
    try store.edit { try $0.remove(ranges: [100..<29_000], from: "l") }
    try store.edit { try $0.insert(newItems("x"), into: "l", at: .index(50)) }
    #expect(try revert(2) == nil && store.read { try $0.item(.index(20_001), in: "l") }.value == many[20_000].value)
    #expect(try revert(1) == nil && store.text() == "x")
  }

  @Test func equalIDsInTwoListsAreTwoItemsUnlessTheValueWentAlong() throws {
    try apply(
      #"{"op":"insert","target":"l","items":[{"id":"1","value":{"n":1}}]}"#,
      #"{"op":"update","target":"l","id":"1","value":{"n":2}}"#,
      #"[{"op":"remove","target":"l","id":"1"},{"op":"insert","target":"m","items":[{"id":"1","value":{"n":2,"other":1}}]}]"#
    )
    #expect(revert(2)?.message.hasSuffix("is gone") == true)
    try merge(["rating": 5], into: "1", in: "m")
    #expect(revert(3)?.message.hasSuffix("has been changed since it was added") == true)
  }

  @Test func aLargeItemIsFollowedIntoAnotherList() throws {
    try store.edit {
      try $0.insert([NewItem(id: "a", value: ["text": JSON(string: String(repeating: "x", count: 5000))])], into: "l")
    }
    try merge(["n": 1], into: "a")
    try store.edit { try $0.move(.id("a"), in: "l", to: .end, into: "m") }
    #expect(try revert(2) == nil && value("a", in: "m")["n"] == nil)
  }

  func write(as author: String, _ edit: String) throws {
    try store.edit { writer in
      try writer.setAuthor(author)
      try writer.apply(JSON(parsing: edit))
    }
  }

  @Test func undoTakesBackOnlyItsAuthorsCommitsAlsoUnderANewName() throws {
    for (author, id) in [("me", "a"), ("app", "b"), ("me", "c"), ("app", "d")] {
      try write(as: author, #"{"op":"insert","target":"l","items":[{"id":"\#(id)","value":1}]}"#)
    }
    try write(as: "app", #"{"op":"rename","target":"l","to":"m"}"#)
    let (undo, redo) = (#"{"op":"undo","target":"m"}"#, #"{"op":"redo","target":"m"}"#)
    for rest in ["a b d", "b d"] {
      try write(as: "me", undo)
      #expect(try store.text("m") == rest)
    }
    let error = failure { try write(as: "me", undo) }
    #expect(error?.code == .nothingToUndo && error?.message.contains(#"revision 5 is by "app""#) == true)
    // Another's edit does not clear what can be redone.
    try write(as: "app", #"{"op":"revert","revision":2}"#)
    #expect(failure { try write(as: "app", redo) }?.code == .nothingToUndo)
    for all in ["a d", "a c d"] {
      try write(as: "me", redo)
      #expect(try store.text("m") == all)
    }
  }

  @Test func undoUnderAReusedNameLeavesTheListThatHadIt() throws {
    try write(as: "me", #"{"op":"insert","target":"l","items":[{"id":"a","value":1}]}"#)
    try write(as: "app", #"{"op":"rename","target":"l","to":"m"}"#)
    try write(as: "app", #"{"op":"insert","target":"l","items":[{"id":"n","value":1}]}"#)
    #expect(failure { try write(as: "me", #"{"op":"undo","target":"l"}"#) }?.code == .nothingToUndo)
    #expect(try store.text("m") == "a")
  }

  @Test func anUndoThatFindsNothingLeftIsUsedUp() throws {
    try write(as: "me", #"{"op":"insert","target":"l","items":[{"id":"a","value":{"n":1}}]}"#)
    try write(as: "me", #"{"op":"update","target":"l","id":"a","value":{"n":2}}"#)
    try write(as: "app", #"{"op":"update","target":"l","id":"a","value":{"n":3}}"#)
    #expect(failure { try write(as: "me", #"{"op":"undo","target":"l"}"#) }?.code == .conflict)
    try write(as: "app", #"{"op":"update","target":"l","id":"a","value":{"n":1}}"#)
    for _ in 0..<2 { try write(as: "me", #"{"op":"undo","target":"l"}"#) }
    #expect(try store.read { try $0.lists() }.isEmpty && store.check().isEmpty)
  }

  @Test func whatCannotBeRevertedSaysWhy() throws {
    for id in ["a", "b", "c"] { try store.edit { try $0.insert(newItems(id), into: "l") } }
    try store.edit { try $0.setQuery("q", to: ListQuery(from: "l")) }
    try store.setRetention(commits: 2)
    #expect([-1, 0, 1, 5, .max].allSatisfy { revert($0)?.code == .historyUnavailable })
    #expect(revert(4)?.code == .invalidInput)
    #expect(try revert(3) == nil && store.text("q") == "a b")
  }
}
