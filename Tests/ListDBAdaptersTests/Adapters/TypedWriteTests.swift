import Foundation
import ListDB
import Testing

@testable import ListDBTestHarness

/// What a typed write stores: the fields that a model lacks, and what counts as a change.
@MainActor
struct TypedWriteTests {
  struct Part: Codable, Hashable {
    var id: String?
    var size: Double
  }

  enum Shape: Codable, Equatable {
    case circle(radius: Int)
    case square(side: Int)

    private struct Flat: Codable {
      var radius: Int?
      var side: Int?
    }

    init(from decoder: any Decoder) throws {
      let flat = try Flat(from: decoder)
      self = flat.side.map(Shape.square) ?? .circle(radius: flat.radius ?? 0)
    }

    func encode(to encoder: any Encoder) throws {
      switch self {
      case .circle(let radius): try Flat(radius: radius).encode(to: encoder)
      case .square(let side): try Flat(side: side).encode(to: encoder)
      }
    }
  }

  struct Labels: Codable, Equatable {
    var all: Set<String>

    init(_ all: Set<String>) { self.all = all }
    init(from decoder: any Decoder) throws { all = try Set(from: decoder) }
    func encode(to encoder: any Encoder) throws { try all.encode(to: encoder) }
  }

  /// Its `==` compares only ids.
  struct Note: ListModel {
    static let kind = "note"
    static let listCoding = ListCoding(dates: .secondsSince2001)
    var id = "a"
    var title: String?
    var when: Date?
    var data: Data?
    var link: URL?
    var price: Decimal?
    var main: Part?
    var parts: [Part]?
    var bag: Set<Part>?
    var tags: Set<String>?
    var labels: Labels?
    var nested: [Part: Set<Int>]?
    var byPart: [Part: Part]?
    var shape: Shape?

    static func == (left: Note, right: Note) -> Bool { left.id == right.id }

    /// Equal each time, with its sets and dictionaries laid out differently.
    static func unordered(_ round: Int) -> Note {
      func set<Element>(_ elements: [Element]) -> Set<Element> {
        Set(minimumCapacity: 16 << round).union(elements.shuffled())
      }
      let words = (0..<12).map { "w\($0)" }
      let pairs = (0..<6).map { (Part(size: Double($0)), set(Array($0..<12))) }
      return Note(
        when: Date(timeIntervalSinceReferenceDate: 1.5), data: Data([1, 2]), link: URL(string: "a:b"), price: 1.25,
        bag: set(words.map { Part(id: $0, size: 1) }), tags: set(words), labels: Labels(set(words)),
        nested: Dictionary(uniqueKeysWithValues: pairs.shuffled()))
    }
  }

  let store = ListStore.inMemory()

  func stored() throws -> StoredItem { try store.read { try $0.item(.index(0), in: "l") } }

  /// The stored text after `modifyItem`, of a note with these members after its id.
  func modified(_ members: String, _ change: @escaping @MainActor (inout Note) -> Void) throws -> String {
    try store.write { try $0.reload("l", with: [NewItem(value: JSON(parsing: #"{"id":"a",\#(members)}"#))]) }
    try ListAdapter<Note>(store: store, list: "l").modifyItem(id: "a", change)
    return try String(stored().value.text.dropFirst(10).dropLast())
  }

  @Test func modifyingKeepsWhatTheModelLacks() throws {
    #expect(
      try modified(#""new":[1],"title":"x","main":{"z":null,"size":1.50},"when":1e2"#) { $0.title = "y" }
        == #""new":[1],"title":"y","main":{"z":null,"size":1.50},"when":1e2"#)
    #expect(
      try modified(#""title":"x","main":{"id":"m","size":1.0,"z":2},"new":1"#) { ($0.title, $0.main!.id) = (nil, nil) }
        == #""main":{"size":1.0,"z":2},"new":1"#)
    #expect(try modified(#""main":{"size":1,"z":2},"new":1"#) { $0.main = nil } == #""new":1"#)
    #expect(
      try modified(#""title":null,"new":1"#) { ($0.title, $0.data) = ("t", Data([0])) }
        == #""title":"t","new":1,"data":"AA==""#)
  }

  @Test func removingOneOfTwoEqualElementsKeepsTheOther() throws {
    let parts = #""parts":[{"size":1,"z":1},{"size":2,"z":2},{"size":1,"z":3}]"#
    #expect(try modified(parts) { $0.parts!.removeFirst() } == #""parts":[{"size":2,"z":2},{"size":1,"z":3}]"#)
    #expect(try modified(parts) { $0.parts!.removeLast() } == #""parts":[{"size":1,"z":1},{"size":2,"z":2}]"#)
  }

  @Test func elementsThatTheModelPassesOverStay() throws {
    struct Post: ListItem {
      enum Tag: String, Codable { case x, y }
      var id = "a"
      var tags: [Tag]

      init(from decoder: any Decoder) throws {
        let names = try decoder.container(keyedBy: CodingKeys.self).decode([String].self, forKey: .tags)
        tags = names.compactMap(Tag.init)
      }
    }
    try store.write { try $0.insert([NewItem(value: ["id": "a", "tags": ["x", "new", "y"]])], into: "l") }
    let posts = try ListAdapter<Post>(store: store, list: "l")
    try posts.modifyItem(id: "a") { $0.tags.append(.x) }
    #expect(try stored().value["tags"] == ["x", "new", "y", "x"])
    try posts.modifyItem(id: "a") { $0.tags.removeFirst() }
    #expect(try stored().value["tags"] == ["new", "y", "x"])
  }

  @Test func elementsKeepTheirOwnFields() throws {
    let named = #""parts":[{"id":"p","size":1,"z":1},{"id":"q","size":2,"z":2}]"#
    #expect(
      try modified(named) { $0.parts = [Part(id: "q", size: 5), Part(id: "r", size: 1), $0.parts![0]] }
        == #""parts":[{"id":"q","size":5,"z":2},{"id":"r","size":1},{"id":"p","size":1,"z":1}]"#)
    #expect(
      try modified(named) { $0.parts![0].id = "r" } == #""parts":[{"id":"r","size":1},{"id":"q","size":2,"z":2}]"#)
    let twins = #""parts":[{"size":1,"z":1},{"size":1,"z":2},{"size":3,"z":3}]"#
    #expect(
      try modified(twins) { $0.parts![0].size = 9 } == #""parts":[{"size":9,"z":1},{"size":1,"z":2},{"size":3,"z":3}]"#)
    #expect(
      try modified(#""parts":[{"size":1,"z":1},{"size":2,"z":2}]"#) { $0.parts = [$0.parts![1], Part(size: 7)] }
        == #""parts":[{"size":2,"z":2},{"size":7}]"#)
  }

  @Test func elementsOfSetsAndDictionariesKeepTheirOwnFields() throws {
    let bag = (0..<8).map { #"{"size":\#($0).0,"z":\#($0)}"# }
    _ = try modified(#""bag":[\#(bag.joined(separator: ","))]"#) { $0.bag!.remove(Part(size: 0)) }
    #expect(try stored().value["bag"]?.elements?.map(\.text).sorted() == Array(bag.dropFirst()))
    let pairs = (0..<8).map { #"{"size":\#($0)},{"size":0,"z":\#($0)}"# }
    let text = try modified(#""byPart":[\#(pairs.joined(separator: ","))]"#) { $0.byPart![Part(size: 0)]!.size = 9 }
    #expect(text.contains(#"{"size":0},{"size":9,"z":0}"#) && pairs.dropFirst().allSatisfy(text.contains))
  }

  @Test func anEnumThatChangesCaseLeavesNothingOfTheOldCase() throws {
    let circle = #""shape":{"radius":1,"arc":90},"new":1"#
    #expect(try modified(circle) { $0.shape = .circle(radius: 2) } == #""shape":{"radius":2,"arc":90},"new":1"#)
    #expect(try modified(circle) { $0.shape = .square(side: 2) } == #""shape":{"side":2},"new":1"#)
  }

  @Test func aKeptFieldNeverOverridesTheChange() throws {
    struct Renamed: ListItem {
      let id: String
      var title: String?

      init(from decoder: any Decoder) throws {
        let fields = try [String: String](from: decoder)
        (id, title) = (fields["id"]!, fields["name"] ?? fields["title"])
      }
    }
    try store.write { try $0.insert([NewItem(value: ["id": "a", "x": "1", "name": "old", "y": "2"])], into: "l") }
    try ListAdapter<Renamed>(store: store, list: "l").modifyItem(id: "a") { $0.title = nil }
    #expect(try stored().value.text == #"{"id":"a","x":"1","y":"2"}"#)
  }

  func writes<Item>(to list: ListAdapter<Item>) -> [(Item) throws -> Void] {
    [
      { try list.updateItem($0, at: 0) }, { try list.reloadItems([$0], at: [0]) }, { try list.reload(items: [$0]) },
      { try list.setSections([ListSection(id: "", items: [$0])]) },
      { try list.apply(ListSnapshot(sections: [ListSection(id: "", items: [$0])])) },
      { item in try list.modifyItem(id: item.id) { $0 = item } },
      { item in try list.performBatchUpdates { try $0.modifyItem(id: item.id) { $0 = item } } },
    ]
  }

  func expectOnlyRealChanges<Item>(in list: ListAdapter<Item>, wrap: (Note) -> Item) throws {
    try list.appendItem(wrap(.unordered(0)))
    #expect(try stored().value["price"] == JSON(parsing: "1.25"))
    try store.write { try $0.merge(["new": 1], into: .index(0), in: "l") }
    let before = try stored().value.text
    for (round, write) in writes(to: list).enumerated() { try write(wrap(.unordered(round))) }
    #expect(try store.revision == 2 && stored().value.text == before)
    var note = Note(parts: [Part(size: 1), Part(size: 2)])
    for write in writes(to: list) {
      note.parts!.reverse()
      try write(wrap(note))
      #expect(try stored().value == JSON(encoding: note).merging(["new": 1]))
    }
  }

  @Test func onlyWhatIsEncodedCountsAsAChange() throws {
    try expectOnlyRealChanges(in: ListAdapter<Note>(store: store, list: "l")) { $0 }
  }

  @Test func theSameHoldsInAMixedList() throws {
    try expectOnlyRealChanges(in: AnyListAdapter(store: store, list: "l", kinds: [Note.self])) { AnyListItem($0) }
  }

  @Test func aRawItemIsItsWholeValue() throws {
    let list = try ListAdapter<RawItem>(store: store, list: "l")
    try list.appendItem(RawItem(id: "a", kind: "k", value: ["b": 1, "a": [1, 2]]))
    for write in writes(to: list) { try write(RawItem(id: "a", kind: "k", value: ["a": [1, 2], "b": 1])) }
    #expect(store.revision == 1)
    try list.modifyItem(id: "a") { ($0.kind, $0.value) = (nil, ["a": [2, 1]]) }
    #expect(try stored().kind == nil && stored().value == ["a": [2, 1]])
  }

  @Test func aBinderDoesNotReportTheOrderOfASet() throws {
    let list = ListAdapter<Note>()
    try list.appendItem(Note())
    let binder = try SectionBinder(list) { note, _ in [Note.unordered(note.title?.count ?? 0)] }
    let revision = binder.revision
    for round in 1..<5 { try list.modifyItem(id: "a") { $0.title = String(repeating: "x", count: round) } }
    #expect(binder.revision == revision && binder.count == 1)
  }
}
