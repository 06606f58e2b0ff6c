import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

/// The rules by which a device's edits are merged. Edits are lines of `apply` for the list `l`, unless they name a target.
struct OfflineMergeTests {
  let store = ListStore.inMemory()

  /// Returns the device, after both sides have edited and synced. It must have shown the outcome before it sent anything.
  @discardableResult
  func merge(base: String, _ setUp: [String] = [], home theirs: [String], device ours: [String], trimming: Bool = false)
    throws -> Device
  {
    func run(_ edits: [String], in store: ListStore) throws {
      for edit in edits { try store.apply("{" + (edit.contains("'target'") ? "" : "'target':'l',") + edit + "}") }
    }
    try store.edit { try $0.insert(newItems(base), into: "l") }
    try run(setUp, in: store)
    let home = ListHome(store: store)
    let device = try Device(of: home)
    try run(theirs, in: store)
    try run(ours, in: device.store)
    if trimming { try store.compact(keepingCommits: 0) }
    try device.fetch(from: home)
    let shown = try device.store.dump()
    try device.sync(with: home)
    try expectSame(device.store, store)
    #expect(try shown == store.dump() && device.waiting == 0)
    #expect(device.store.conflicts.map(\.json) == store.conflicts.map(\.json))
    return device
  }

  static func insert(_ id: String, _ place: String = "") -> String {
    "'op':'insert','items':[{'value':{'id':'\(id)'}}]" + (place.isEmpty ? "" : "," + place)
  }

  static func set(_ id: String, _ patch: String) -> String {
    "'op':'update','id':'\(id)','merge':true,'value':\(patch)"
  }
  static func remove(_ id: String) -> String { "'op':'remove','id':'\(id)'" }
  static func move(_ id: String, _ place: String = "'to':'end'") -> String { "'op':'move','id':'\(id)',\(place)" }

  static let orders: [(String, [String], [String], String)] = [
    ("a b c", [insert("z", "'at':0")], ["'op':'remove','at':1"], "z a c"),
    ("a b c", [remove("b")], [insert("x", "'at':2")], "a x c"),
    ("a b c d", [move("a")], [insert("x", "'at':1")], "x b c d a"),
    ("a b c d", [move("b")], [insert("x", "'at':1")], "a x c d b"),
    ("a b c d", [move("a")], [insert("x", "'after':'a'")], "b c d a x"),
    ("a b", [insert("p")], [insert("x")], "a b p x"),
    ("a b c", [insert("x", "'at':1")], ["'op':'remove','at':0,'count':3"], "x"),
    ("a b c", [set("a", "{'title':'new'}")], [move("a")], "b c a"),
    ("a b c", [remove("b")], [remove("b")], "a c"),
    ("a b c", [move("a")], [move("a")], "b c a"),
  ]

  @Test(arguments: orders.indices, [false, true]) func orderIsNoClash(row: Int, trimming: Bool) throws {
    let (base, theirs, ours, result) = Self.orders[row]
    try merge(base: base, home: theirs, device: ours, trimming: trimming)
    #expect(try store.text() == result && store.conflicts.isEmpty)
  }

  @Test(arguments: [false, true], [false, true]) func runsNeverMix(theirsIsBackwards: Bool, oursIsBackwards: Bool)
    throws
  {
    func run(_ ids: [String], isBackwards: Bool) -> [String] {
      isBackwards
        ? ids.reversed().map { Self.insert($0, "'at':1") } : zip(ids, 1...).map { Self.insert($0, "'at':\($1)") }
    }
    try merge(
      base: "a b", home: run(["1", "2", "3"], isBackwards: theirsIsBackwards),
      device: run(["x", "y", "z"], isBackwards: oursIsBackwards))
    #expect(try ["a 1 2 3 x y z b", "a x y z 1 2 3 b"].contains(store.text()))
  }

  @Test(arguments: ["l/other", "m"]) func anItemIsChangedWhereItNowIs(target: String) throws {
    try merge(
      base: "a b", ["'op':'create','target':'m'", "'op':'addSection','target':'l/other'"],
      home: [Self.move("a", "'into':'\(target)'")], device: [Self.set("a", "{'title':'new'}")])
    #expect(try store.value("a", in: target)["title"] == "new" && store.conflicts.isEmpty)
  }

  @Test(arguments: [false, true]) func anEditAppliesUnderTheNewName(isByDevice: Bool) throws {
    let renames = ["'op':'rename','target':'l/s','to':'t'", "'op':'rename','to':'m'"]
    let edits = [Self.insert("x", "'target':'l/s'"), Self.set("a", "{'title':'new'}")]
    try merge(
      base: "a", [Self.insert("b", "'target':'l/s'")], home: isByDevice ? edits : renames,
      device: isByDevice ? renames : edits)
    #expect(try store.text("m/t") == "b x" && store.value("a", in: "m")["title"] == "new")
    #expect(try !store.read { try $0.exists("l") } && store.conflicts.isEmpty)
  }

  @Test func ofTwoMovesTheLaterWins() throws {
    let device = try merge(base: "a b c d", home: [Self.move("a")], device: [Self.move("a", "'after':'b'")])
    #expect(try store.text() == "b a c d" && store.conflicts.map(\.reason) == [.moved])
    try device.applyConflicts(at: store)
    #expect(try store.text() == "b c d a")
  }

  @Test func fieldsAndElementsOfBothSidesStay() throws {
    try merge(
      base: "a", [Self.set("a", "{'size':{'w':1,'h':1},'tags':['old','kept']}")],
      home: [Self.set("a", "{'size':{'w':2},'same':1,'tags':['kept','theirs']}")],
      device: [Self.set("a", "{'size':{'h':3},'same':1,'tags':['old','kept','ours']}")])
    let value = try store.value("a")
    #expect(value["size"] == ["w": 2, "h": 3] && value["same"] == 1 && store.conflicts.isEmpty)
    #expect(value["tags"]?.elements?.compactMap(\.string).sorted() == ["kept", "ours", "theirs"])
  }

  @Test func theLaterChangeToAFieldWinsAndTheOtherIsKept() throws {
    let device = try merge(
      base: "a", home: [Self.set("a", "{'title':'theirs'}")], device: [Self.set("a", "{'title':'ours','n':1}")])
    let conflict = try #require(store.conflicts.first)
    #expect(try store.value("a")["title"] == "ours" && conflict.value?["title"] == "theirs")
    #expect(conflict.reason == .overwritten && conflict.itemID == "a" && conflict.fields == ["title"])
    try store.apply("{'op':'update','target':'l','id':'a','merge':true,'value':{'n':2}}")
    try device.applyConflicts(at: store)
    #expect(try store.value("a") == ["id": "a", "title": "theirs", "n": 2])
  }

  @Test(arguments: [false, true]) func aRemovalBeatsAChangeWhichIsKept(isByDevice: Bool) throws {
    let (removal, change) = ([Self.remove("b")], [Self.set("b", "{'title':'new'}")])
    let device = try merge(base: "a b c", home: isByDevice ? change : removal, device: isByDevice ? removal : change)
    #expect(try store.text() == "a c" && store.conflicts.map(\.reason) == [.removed])
    try device.applyConflicts(at: store)
    #expect(try store.text() == "a b c" && store.value("b")["title"] == "new")
  }

  @Test func theSameIDOnBothSidesHasTheFieldsOfBoth() throws {
    try merge(
      base: "a", home: ["'op':'insert','items':[{'id':'x','value':{'theirs':1}}]"],
      device: ["'op':'insert','items':[{'id':'x','value':{'ours':1}}]"])
    #expect(try store.text() == "a x" && store.value("x") == ["theirs": 1, "ours": 1] && store.conflicts.isEmpty)
  }

  @Test(arguments: ["'op':'removeSection','target':'l/s'", "'op':'drop'"], [false, true])
  func aNewItemBringsItsContainerBack(removal: String, isByDevice: Bool) throws {
    let addition = Self.insert("x", "'target':'l/s'")
    try merge(
      base: "a", [Self.insert("b", "'target':'l/s'")], home: [isByDevice ? addition : removal],
      device: [isByDevice ? removal : addition])
    #expect(try store.text("l/s") == "x" && store.text() == (removal.contains("drop") ? "x" : "a x"))
  }

  @Test(arguments: [false, true]) func aNewChildTakesItsRemovedParentsPlace(isByDevice: Bool) throws {
    let (removal, addition) = ([Self.remove("b")], [Self.insert("x", "'under':'b'")])
    try merge(
      base: "a b c d", [Self.move("b", "'under':'a'"), Self.move("c", "'under':'a'")],
      home: isByDevice ? addition : removal, device: isByDevice ? removal : addition)
    #expect(try store.outline() == "a -x -c d")
  }

  @Test func aMoveNestsAnItemOfAFlatList() throws {
    try merge(base: "a b", home: [Self.insert("p")], device: [Self.move("a", "'under':'b'")])
    #expect(try store.outline() == "b -a p")
  }

  @Test(arguments: [remove("a"), set("a", "{'title':'oops'}"), move("a"), "'op':'drop'"])
  func anEditThatIsUndoneOfflineOverrulesNothing(edit: String) throws {
    try merge(
      base: "a b c", home: [Self.set("a", "{'title':'theirs'}"), Self.move("a", "'after':'b'")],
      device: [edit, "'op':'undo'"])
    #expect(try store.text() == "b a c" && store.value("a")["title"] == "theirs" && store.conflicts.isEmpty)
  }

  @Test func aRemovalThatMissesAMovedItemIsOnRecord() throws {
    let device = try merge(
      base: "a b", ["'op':'create','target':'m'"], home: [Self.move("a", "'into':'m'")], device: [Self.remove("a")])
    #expect(try store.text("m") == "a" && store.conflicts.map(\.reason) == [.passedOver])
    try device.applyConflicts(at: store)
    #expect(try store.text("m") == "")
  }

  @Test func aMoveUnderADescendantIsPassedOver() throws {
    let device = try merge(base: "a b", home: [Self.move("b", "'under':'a'")], device: [Self.move("a", "'under':'b'")])
    #expect(try store.outline() == "a -b" && store.conflicts.map(\.reason) == [.passedOver])
    #expect(failure { try device.applyConflicts(at: store) }?.code == .conflict && device.waiting == 0)
  }

  @Test(arguments: ListReference.Rule.allCases, [false, true])
  func aReferenceToARemovedItemFollowsItsRule(rule: ListReference.Rule, isRemovedByDevice: Bool) throws {
    try store.edit { writer in
      try writer.create("entries")
      try writer.create("l")
      try writer.addReference(ListReference(from: "entries", field: "to", to: "l", onRemove: rule))
    }
    let (removal, entry) = (
      [Self.remove("a")], ["'op':'insert','target':'entries','items':[{'id':'e','value':{'to':'a'}}]"]
    )
    let device = try merge(
      base: "a b", home: isRemovedByDevice ? entry : removal, device: isRemovedByDevice ? removal : entry)
    switch rule {
    case .refuse: #expect(try store.text() == "a b" && store.value("e", in: "entries") == ["to": "a"])
    case .cascade: #expect(try store.text() == "b" && store.text("entries") == "")
    case .clear: #expect(try store.text() == "b" && store.value("e", in: "entries") == ["to": .null])
    }
    #expect(try store.check() == [] && device.store.check() == [])
    guard rule != .refuse else { return #expect(store.conflicts.map(\.reason) == [.passedOver]) }
    #expect(store.conflicts.map(\.value) == [["to": "a"]])
    try device.applyConflicts(at: store)
    #expect(try store.text() == "a b" && store.value("e", in: "entries") == ["to": "a"])
  }

  @Test func slicesKeepWhatEachSidePutInThem() throws {
    try merge(
      base: "a b c d", ["'op':'addSlice','target':'l@s','start':1,'end':3"],
      home: [Self.insert("p", "'target':'l@s'"), Self.insert("z", "'at':0")],
      device: [Self.insert("x", "'target':'l@s'"), "'op':'addSlice','target':'l@t','start':4,'end':5"])
    #expect(try store.text("l@s") == "b c p x" && store.text("l@t") == "d")
  }
}

extension Device {
  fileprivate func applyConflicts(at home: ListStore) throws {
    try store.edit { writer in for conflict in try writer.conflicts() { try writer.applyAgain(conflict.id) } }
    try sync(with: ListHome(store: home))
    try expectSame(store, home)
    #expect(store.conflicts.isEmpty && home.conflicts.isEmpty)
  }
}
