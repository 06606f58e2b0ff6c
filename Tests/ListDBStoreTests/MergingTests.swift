import ListDB
import ListDBTestModel
import Testing

@testable import ListDBCore
@testable import ListDBTestHarness

/// Edits that were made against revision 1 and are merged later, by each of the policies that callers differ in.
struct MergingTests {
  struct Kept: EditSequence {
    let edits: [Edit]
    var targets: Set<Target> { Set(edits.map(\.target)) }
    func forEachEdit(_ body: (Edit) throws -> Void) throws { try edits.forEach(body) }
  }

  static let policies: [ClashPolicy] = [.presentWins, .refuse("sync"), .laterWins]
  let a = Record(id: "a", value: ["n": 1, "m": 1])

  /// Merges edits into `a b c` after another writer's. It gives what the list then has, or the error's code.
  func merge(_ edits: [Edit], after theirs: String, by policy: ClashPolicy) throws -> (
    result: String, clashes: [Clash.Reason]
  ) {
    let store = ListStore.inMemory()
    try store.edit { try $0.insert([NewItem(a)] + ["b", "c"].map { NewItem(id: $0, value: 0) }, into: "l/s") }
    try store.edit { try $0.apply(JSON(parsing: theirs)) }
    var clashes: [Clash.Reason] = []
    let error = failure {
      try store.edit { writer in
        let merger = Merger(into: writer, onClash: policy)
        defer { clashes = merger.clashes.map(\.reason) }
        try merger.apply([Kept(edits: edits)])
      }
    }
    #expect(try store.check() == [] && (error == nil || store.revision == 2))
    let items = try store.read { reader in try reader.lists().flatMap { try reader.items(in: $0.name) } }
    return (
      error?.code.rawValue ?? items.map { $0.id + ($0.value == 0 ? "" : $0.value.sortedText) }.joined(separator: " "),
      clashes
    )
  }

  func expect(
    _ edits: Edit..., after theirs: String, is reason: Clash.Reason, _ results: [String],
    at location: SourceLocation = #_sourceLocation
  ) throws {
    let merged = try Self.policies.map { try merge(edits, after: theirs, by: $0) }
    #expect(merged.map(\.result) == results.map { $0.replacing("'", with: "\"") }, sourceLocation: location)
    #expect(merged.allSatisfy { $0.clashes == [reason] }, "\(merged)", sourceLocation: location)
  }

  func update(to value: JSON) -> Edit {
    Edit(.update([(Edit.Item(a), Record(id: "a", value: value))]), in: "l", base: 1)
  }

  func gap(_ before: String, _ after: String, leansForward: Bool = false) -> Gap {
    let sides = [before, after].map { $0.split(separator: " ").map { Neighbour.item(Key(String($0))) } }
    return Gap(before: [.start] + sides[0], after: sides[1], offset: sides[0].count, leansForward: leansForward)
  }

  @Test func differentChangesToOneFieldAreAClash() throws {
    try expect(
      update(to: ["n": 2, "m": 2]), after: #"{"op":"update","target":"l","id":"a","value":{"n":3,"m":1,"k":1}}"#,
      is: .changed(part: "value", path: ["n"]), ["a{'k':1,'m':2,'n':3} b c", "conflict", "a{'k':1,'m':2,'n':2} b c"])
  }

  @Test func aChangeAndARemovalAreAClashThatTheRemovalWinsForADevice() throws {
    let (removal, change) = (
      #"{"op":"remove","target":"l","id":"a"}"#, #"{"op":"update","target":"l","id":"a","value":1}"#
    )
    try expect(update(to: ["n": 2]), after: removal, is: .gone, ["b c", "conflict", "b c"])
    try expect(
      Edit(.remove([Edit.Item(a)]), in: "l", base: 1), after: change, is: .changedBeforeRemoval,
      ["a1 b c", "conflict", "b c"])
  }

  @Test func theSameIDOnBothSidesIsOneItemForADevice() throws {
    let rest = "a{'m':1,'n':1} b c "
    try expect(
      Edit(.insert([NewItem(id: "x", value: ["mine": 1])]), in: "l/s", base: 1),
      after: #"{"op":"insert","target":"l","items":[{"id":"x","value":{"theirs":1}}]}"#, is: .taken,
      [rest + "x{'theirs':1}", "conflict", rest + "x{'mine':1,'theirs':1}"])
  }

  @Test func twoMovesOfOneItemAreAClash() throws {
    let b = [Edit.Item(id: "b")]
    try expect(
      Edit(.lift(b), in: "l/s", at: .exact(gap("a", "c")), base: 1, motion: .move),
      Edit(.land(b), in: "l/s", at: .exact(gap("a c", "")), base: 1, motion: .move),
      after: #"{"op":"move","target":"l","id":"b","to":0}"#, is: .moved,
      ["b a{'m':1,'n':1} c", "conflict", "a{'m':1,'n':1} c b"])
  }

  @Test(arguments: [(#"{"op":"removeSection","target":"l/s"}"#, "s"), (#"{"op":"drop","target":"l"}"#, nil)])
  func anItemBringsItsContainerBackForADevice(theirs: String, section: String?) throws {
    try expect(
      Edit(.insert([NewItem(id: "x", value: 0)]), in: "l/s", at: .exact(gap("a", "b c")), base: 1), after: theirs,
      is: .containerGone(section: section.map(Key.init)), ["", "conflict", "x"])
  }

  @Test(arguments: policies) func aRenameOrAMoveToAnotherListIsNoClash(policy: ClashPolicy) throws {
    let edits = [
      update(to: 1), Edit(.insert([NewItem(id: "x", value: 0)]), in: "l/s", at: .exact(gap("a b", "c")), base: 1),
    ]
    let renames = #"[{"op":"rename","target":"l/s","to":"t"},{"op":"rename","target":"l","to":"m"}]"#
    #expect(try merge(edits, after: renames, by: policy) == ("a1 b x c", []))
    #expect(try merge(edits, after: #"{"op":"move","target":"l","id":"a","into":"z"}"#, by: policy) == ("b x c a1", []))
  }

  /// Two authors each make a run of insertions at one place, without seeing the other's, and their commits interleave.
  @Test(arguments: 0..<30) func runsOfInsertionsNeverMix(seed: Int) throws {
    var random = Random(seed: seed)
    let store = ListStore.inMemory()
    try store.edit { try $0.insert(newItems("a b"), into: "l") }
    var runs = [["1", "2", "3"], ["x", "y", "z"]].map { ids in
      let isBackwards = random.chance(50)
      return (isBackwards ? ids.indices.reversed() : Array(ids.indices)).map { index in
        let (own, isFirst) = (isBackwards ? ids[(index + 1)...] : ids[..<index], index == (isBackwards ? 2 : 0))
        let sides = isBackwards ? ["a", own.joined(separator: " ") + " b"] : ["a " + own.joined(separator: " "), "b"]
        let place = gap(sides[0], sides[1], leansForward: isBackwards && !isFirst)
        return Edit(.insert(newItems(ids[index])), in: "l", at: .gap(place), base: 1)
      }
    }
    while let author = runs.indices.filter({ !runs[$0].isEmpty }).randomElement(using: &random) {
      try store.edit { try Merger(into: $0, onClash: .laterWins).apply([Kept(edits: [runs[author].removeFirst()])]) }
    }
    #expect(["a 1 2 3 x y z b", "a x y z 1 2 3 b"].contains(try store.text()), "seed \(seed)")
  }
}
