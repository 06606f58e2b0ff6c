import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBStore
@testable import ListDBTestHarness

/// A store with editable copies of a home's lists.
final class Device {
  let store: ListStore
  let replica: Replica

  /// With `defers`, it keeps an overlay however little waits.
  init(_ store: ListStore = .inMemory(), of home: ListHome? = nil, defers: Bool = false) throws {
    (self.store, replica) = (store, Replica(store: store, isEditable: true))
    if defers { replica.runner.deferralThreshold = 1 }
    try home.map(fetch)
  }

  func fetch(from home: ListHome) throws { try replica.take(home.news(after: replica.cursor())) }

  @discardableResult
  func send(to home: ListHome) throws -> [ListHome.Report] { try replica.outbox().map(home.merge) }

  func sync(with home: ListHome) throws {
    try send(to: home)
    try fetch(from: home)
  }

  var waiting: Int { try! store.read { try $0.outbox().count } }
}

extension ListStore {
  /// All that the lists have, but for the store's queries.
  func dump() throws -> [String] {
    try read { reader in
      try reader.lists().filter { try reader.query(named: $0.name) == nil }.flatMap { list -> [String] in
        var parts = [JSON(string: list.name), list.header ?? .null]
        parts += try reader.sections(of: list.name).map(\.json)
        parts += try reader.slices(of: list.name).map(\.json)
        parts += try reader.items(in: list.name).map(\.json)
        return try parts.map(\.sortedText) + reader.references(of: list.name).map(\.json.text).sorted()
      }
    }
  }

  func ids(_ list: String) throws -> [String] { try read { try $0.items(in: list) }.map(\.id) }

  var conflicts: [ListConflict] { try! read { try $0.conflicts() } }

  /// Each is a transaction, as a line of `listdb apply` with single quotes.
  func apply(_ lines: String...) throws {
    for line in lines { try edit { try $0.apply(JSON(parsing: line.replacing("'", with: "\""))) } }
  }

  func value(_ id: String, in list: String = "l") throws -> JSON { try read { try $0.item(.id(id), in: list).value } }

  /// As in `a -b --c`.
  func outline(_ list: String = "l") throws -> String {
    try read { try $0.items(in: list) }.map { String(repeating: "-", count: $0.depth) + $0.id }.joined(separator: " ")
  }
}

/// Random transactions of all that lists have. Most succeed.
struct AnyEdits {
  var random: Random
  private var serial = 0

  init(seed: Int) { random = Random(seed: seed) }

  /// The lists that they edit, under any of the names that they give those.
  static func seed(_ store: ListStore, rule: ListReference.Rule) throws {
    try store.edit { writer in
      for (target, ids) in [
        ("flat/a", "a b c d"), ("flat/b", "e f g"), ("more", "h i"), ("tree", "p q r s"), ("tags", "t u v"),
      ] {
        try writer.insert(newItems(ids), into: target)
      }
      try writer.addSlice("flat@s", range: 1..<3)
      try writer.indent([.id("q")], in: "tree")
      try writer.addReference(ListReference(from: "more", field: "tag", to: "tags", onRemove: rule))
    }
  }

  mutating func newID() -> String {
    serial += 1
    return "n\(serial)"
  }

  /// Returns false if the transaction was refused or changed nothing.
  mutating func edit(_ store: ListStore, then more: (ListWriter) throws -> Void = { _ in }) throws -> Bool {
    do {
      return try DispatchQueue(label: "writer").sync {
        try store.commit { writer in
          if random.chance(6), let list = try lists(in: writer).randomElement(using: &random) {
            _ = try random.chance(70) ? writer.undo(list) : writer.redo(list)
            return
          }
          for _ in 0...(random.chance(70) ? 0 : random.below(4)) { try step(in: writer) }
          try more(writer)
        }.changed
      }
    } catch let error as ListDBError where !error.isAboutStore {
      return false
    }
  }

  private func lists(in reader: ListReader) throws -> [String] {
    try reader.lists().map(\.name).filter { name in ["flat", "more", "tree", "tags"].contains { name.hasPrefix($0) } }
  }

  private mutating func step(in writer: ListWriter) throws {
    let all = try lists(in: writer)
    guard let list = all.randomElement(using: &random) else { return }
    let (items, sections, slices) = try (writer.items(in: list), writer.sections(of: list), writer.slices(of: list))
    let section =
      sections.randomElement(using: &random).map { Target(list: list, section: $0.id) } ?? Target(list: list)
    let slice = slices.randomElement(using: &random).map { Target(list: list, slice: $0.name) }
    let part = random.pick([Target(list: list), section, slice ?? section])
    let id = items.randomElement(using: &random)?.id ?? "none"
    func place(_ random: inout Random) throws -> Position {
      let rows = try writer.items(in: part)
      guard let other = rows.randomElement(using: &random)?.id else { return .end }
      let places: [Position] = [.end, .index(random.below(rows.count)), .before(other), .after(other)]
      return random.pick(
        places + (list.hasPrefix("tree") ? [.under(other), .under(other)] : random.chance(15) ? [.under(other)] : []))
    }
    switch random.below(100) {
    case 0..<24 where items.count < 25:
      let new = (0...random.below(3) / 2).map { _ in NewItem(value: Row(random.chance(8) ? "same" : newID()).json) }
      try writer.insert(new, into: part, at: place(&random))
    case 24..<32: try writer.remove(.id(id), from: list, keepingChildren: random.chance(50))
    case 32..<48:
      let patch = JSON(members: [(random.pick(["title", "note"]), JSON(int: random.below(3)))])
      try writer.merge(patch, into: .id(id), in: list)
    case 48..<62:
      try writer.move(.id(id), in: list, to: place(&random), into: part, keepingChildren: random.chance(15))
    case 62..<66: try writer.move(.id(id), in: list, to: .end, into: random.pick(all))
    case 66..<70 where list.hasPrefix("tree"):
      switch random.below(3) {
      case 0: try writer.indent([.id(id)], in: list)
      case 1: try writer.outdent([.id(id)], in: list)
      default: try writer.fold([.id(id)], in: list)
      }
    case 70..<76:
      guard let tags = all.first(where: { $0.hasPrefix("tags") }),
        let more = all.first(where: { $0.hasPrefix("more") }),
        let tag = try writer.items(in: tags).randomElement(using: &random)
      else { break }
      try writer.insert([NewItem(id: newID(), value: ["tag": JSON(string: tag.id)])], into: more)
    case 76..<80:
      try writer.addSection(
        Target(list: list, section: random.pick(["a", "b", "c"])), at: random.below(sections.count + 1))
    case 80..<83 where !sections.isEmpty: try writer.moveSection(section, to: random.below(sections.count))
    case 83..<85: try writer.removeSection(section)
    case 85..<88: try writer.setHeader(JSON(int: random.below(3)), of: random.pick([section, Target(list: list)]))
    case 88..<92:
      let start = try random.below(writer.count(of: part) + 1)
      let range = try start..<min(writer.count(of: part), start + random.below(4))
      try writer.addSlice(Target(list: list, slice: random.pick(["s", "t", "u"])), range: range, in: part)
    case 92..<93: try slice.map(writer.removeSlice)
    case 93..<96:
      try writer.rename(
        part, to: part.isList ? list.prefix(4) + random.pick(["", "1", "2"]) : random.pick(["a", "c", "d"]))
    case 96..<99:
      let kept = try writer.items(in: section).filter { _ in random.chance(90) }.shuffled(using: &random)
      try writer.reload(
        section, with: kept.map { NewItem(id: $0.id, value: $0.value) } + [NewItem(value: Row(newID()).json)])
    case 99 where random.chance(20): try writer.drop(list)
    default: break
    }
  }
}

func expectSame(
  _ left: ListStore, _ right: ListStore, _ comment: String = "", at location: SourceLocation = #_sourceLocation
)
  throws
{
  let (one, other) = try (left.dump(), right.dump())
  let difference = other.difference(from: one).prefix(8).map { "\($0)" }.joined(separator: "\n")
  try #require(one.elementsEqual(other) == true, "\(comment)\n\(difference)", sourceLocation: location)
}
