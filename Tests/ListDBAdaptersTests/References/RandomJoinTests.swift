import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBAdapters
@testable import ListDBStore
@testable import ListDBTestHarness

/// Seeded edits of a music library, by this process and another. Every follower of its joins and totals is compared with what
/// SQLite's own `JOIN` and `GROUP BY` make of the plain lists.
@MainActor
struct RandomJoinTests {
  /// A stored query, and SQL that gives each of its rows as an id and some JSON.
  struct Spec {
    let name: String
    let text: QueryText
    let sql: String

    var hasTotals: Bool { !text.totals.isEmpty }

    func row(_ item: StoredItem) -> String {
      item.id + " "
        + JSON(elements: hasTotals ? item.value.members!.map(\.value) : [item.value, item.included ?? .null]).text
    }
  }

  static let tagsOfEntry = """
    (SELECT json_group_array(json(v)) FROM (SELECT g.v FROM json_each(e.v, '$.tags') AS j JOIN tags g ON g.id = j.value ORDER BY j.key))
    """

  static let specs = [
    Spec(
      name: "byTitle",
      text: QueryText(source: "entries", condition: "track.artist != 'c'", sort: "track.title desc", include: "track"),
      sql: """
        SELECT e.id, json_array(json(e.v), json_object('track', json(t.v))) FROM entries e JOIN library t ON t.id = e.v ->> 'track'
        WHERE t.v ->> 'artist' != 'c' ORDER BY t.v ->> 'title' DESC, e.position
        """),
    Spec(
      name: "byAlbum", text: QueryText(source: "entries", sort: "track.seconds", group: "track.album.name"),
      sql: """
        SELECT e.id, json_array(json(e.v), NULL) FROM entries e JOIN library t ON t.id = e.v ->> 'track'
        LEFT JOIN albums a ON a.id = t.v ->> 'album' ORDER BY a.v ->> 'name' NULLS LAST, t.v ->> 'seconds', e.position
        """),
    Spec(
      name: "playlist", text: QueryText(source: "entries/p1", include: "track.album, tags, after"),
      sql: """
        SELECT e.id, json_array(json(e.v), json_object('track.album', json(a.v), 'tags', json(\(tagsOfEntry)), 'after', json(p.v)))
        FROM entries e JOIN library t ON t.id = e.v ->> 'track' LEFT JOIN albums a ON a.id = t.v ->> 'album'
        LEFT JOIN entries p ON p.id = e.v ->> 'after' WHERE e.section = 'p1' ORDER BY e.position
        """),
    Spec(
      name: "tagged",
      text: QueryText(source: "entries", condition: "any tags (name = 'a' and $value != 'g0') or track = 't1'"),
      sql: """
        SELECT e.id, json_array(json(e.v), NULL) FROM entries e WHERE e.v ->> 'track' = 't1' OR EXISTS (
          SELECT 1 FROM json_each(e.v, '$.tags') AS j JOIN tags g ON g.id = j.value WHERE g.v ->> 'name' = 'a' AND g.id != 'g0'
        ) ORDER BY e.position
        """),
    Spec(
      name: "found",
      text: QueryText(source: "entries", condition: "tags contains 'g1'", search: "b", searchFields: "track.title"),
      sql: """
        SELECT e.id, json_array(json(e.v), NULL) FROM entries e JOIN library t ON t.id = e.v ->> 'track'
        WHERE t.v ->> 'title' = 'b' AND 'g1' IN (SELECT value FROM json_each(e.v, '$.tags')) ORDER BY e.position
        """),
    Spec(
      name: "lengths",
      text: QueryText(
        source: "entries", group: "$section", totals: "count, sum(track.seconds), min(track.seconds), max(track.title)"),
      sql: """
        SELECT s.id, json_array(count(e.id), coalesce(sum(t.v ->> 'seconds'), 0), min(t.v ->> 'seconds'), max(t.v ->> 'title'))
        FROM playlists s LEFT JOIN entries e ON e.section = s.id LEFT JOIN library t ON t.id = e.v ->> 'track'
        GROUP BY s.id ORDER BY s.rowid
        """),
    Spec(
      name: "popular",
      text: QueryText(
        source: "entries", condition: "stars > 0", sort: "count desc", group: "tags", totals: "count, sum(stars)"),
      sql: """
        SELECT coalesce(j.value, ''), json_array(count(*), sum(e.v ->> 'stars')) FROM entries e LEFT JOIN json_each(e.v, '$.tags') AS j
        WHERE e.v ->> 'stars' > 0 GROUP BY j.value ORDER BY count(*) DESC, j.value NULLS LAST
        """),
    Spec(
      name: "chained",
      text: QueryText(
        source: "entries", group: "after.track.artist", totals: "count(track.album.name), max(after.stars)"),
      sql: """
        SELECT coalesce(pt.v ->> 'artist', ''), json_array(count(a.id), max(p.v ->> 'stars')) FROM entries e
        JOIN library t ON t.id = e.v ->> 'track' LEFT JOIN albums a ON a.id = t.v ->> 'album'
        LEFT JOIN entries p ON p.id = e.v ->> 'after' LEFT JOIN library pt ON pt.id = p.v ->> 'track'
        GROUP BY 1 ORDER BY pt.v ->> 'artist' NULLS LAST
        """),
    Spec(
      name: "opening", text: QueryText(source: "entries@opening", totals: "count, sum(track.seconds)"),
      sql: """
        SELECT 'total', json_array(count(*), coalesce(sum(t.v ->> 'seconds'), 0)) FROM entries e
        JOIN library t ON t.id = e.v ->> 'track' WHERE e.id IN opening
        """),
  ]

  /// The lists by their roles, which go through renames.
  @MainActor
  final class World {
    let sandbox = try! Sandbox()
    let store: ListStore
    var random: Random
    var names = ["albums": "albums", "library": "library", "tags": "tags", "entries": "entries"]
    private var serial = 100

    init(seed: Int) throws {
      (store, random) = (try sandbox.store(), Random(seed: seed))
      try store.write { writer in
        for list in names.values { try writer.create(list) }
        try writer.addReference(ListReference(from: "library", field: "album", to: "albums", onRemove: .clear))
        try writer.addReference(ListReference(from: "entries", field: "track", to: "library", onRemove: .cascade))
        try writer.addReference(ListReference(from: "entries", field: "tags", to: "tags", onRemove: .clear))
        try writer.addReference(ListReference(from: "entries", field: "after", to: "entries", onRemove: .cascade))
      }
      for (role, count) in [("albums", 3), ("tags", 4), ("library", 8), ("entries", 20)] {
        for number in 0..<count {
          try apply([insertion(into: role, id: role == "tags" ? "g\(number)" : role == "library" ? "t\(number)" : nil)])
        }
      }
      try store.write { writer in
        try writer.addSlice("entries@opening", range: 0..<writer.sections(of: "entries")[0].count / 2)
        for spec in specs { try writer.setQuery(spec.name, to: spec.text.parse()) }
      }
    }

    func apply(_ edits: [JSON]) throws { try store.write { try $0.apply(JSON(elements: edits)) } }

    func items(_ role: String) -> [StoredItem] { (try? store.read { try $0.items(in: names[role]!) }) ?? [] }

    /// A rename may have been refused or taken back, and another list may have come under the old name.
    func findNames() throws {
      for reference in try store.read({ try $0.references() }) {
        for name in [reference.list, reference.target] { names[name.filter(\.isLetter)] = name }
      }
    }

    private func someID(_ role: String) -> JSON {
      let ids = items(role).map(\.id)
      return ids.isEmpty ? .null : JSON(string: random.pick(ids))
    }

    private func letter() -> JSON { JSON(string: random.pick(["a", "b", "c", "d"])) }

    private func value(for role: String) -> JSON {
      switch role {
      case "library":
        [
          "title": letter(), "artist": letter(), "seconds": JSON(int: random.below(9) - 2),
          "album": random.chance(70) ? someID("albums") : nil,
        ]
      case "entries":
        [
          "track": someID("library").nonNull ?? "none", "stars": JSON(int: random.below(4)),
          "tags": JSON(
            elements: Set((0..<random.below(3)).compactMap { _ in someID("tags").string }).sorted().map(
              JSON.init(string:))),
          "after": random.chance(25) ? someID("entries") : .null,
        ]
      default: ["name": letter()]
      }
    }

    private func insertion(into role: String, id: String? = nil) -> JSON {
      serial += 1
      let target = names[role]! + (role == "entries" ? "/p\(random.below(3))" : "")
      let item: JSON = ["id": JSON(string: id ?? "\(role.first!)\(serial)"), "value": value(for: role)]
      return ["op": "insert", "target": JSON(string: target), "items": [item], "at": random.chance(50) ? 0 : nil]
    }

    /// One or two edits, some of which cannot be committed.
    func edits() -> [JSON] {
      let role = random.pick(["albums", "tags", "library", "library", "entries", "entries", "entries"])
      let (list, id) = (JSON(string: names[role]!), someID(role))
      let playlist = JSON(string: names["entries"]! + "/p\(random.below(4))")
      switch id.isNull ? 0 : random.below(24) {
      case 0...5: return [insertion(into: role, id: random.chance(20) ? (role == "tags" ? "g1" : "t1") : nil)]
      case 6...11:
        let (key, new) = random.pick(value(for: role).members!)
        return [
          [
            "op": "update", "target": list, "id": id, "merge": true,
            "value": JSON(members: [(key, new.isNull ? nil : new)]),
          ]
        ]
      case 12, 13: return [["op": "remove", "target": list, "id": id]]
      case 14: return [["op": "remove", "target": list, "id": id], insertion(into: role, id: id.string)]
      case 15: return [["op": "move", "target": list, "id": id, "to": 0]]
      case 16:
        return [["op": "move", "target": JSON(string: names["entries"]!), "id": someID("entries"), "into": playlist]]
      case 17:
        let kept = items(role).filter { _ in random.chance(90) }.shuffled(using: &random).map { item -> JSON in
          [
            "id": JSON(string: item.id), "section": JSON(string: item.section),
            "value": random.chance(30) ? value(for: role) : item.value,
          ]
        }
        return [["op": "reload", "target": list, "items": JSON(elements: kept)]]
      case 18: return [["op": "moveSection", "target": playlist, "to": 0]]
      case 19: return [["op": random.chance(30) ? "removeSection" : "addSection", "target": playlist]]
      case 20: return [["op": "rename", "target": list, "to": JSON(string: names[role] == role ? role + "2" : role)]]
      case 21: return [["op": "trim", "target": list, "keepLast": JSON(int: items(role).count - 1)]]
      case 22:
        return random.chance(30) && role != "entries" ? [["op": "drop", "target": list]] : [insertion(into: "entries")]
      default: return [["op": random.chance(70) ? "undo" : "redo", "target": list]]
      }
    }

    /// Each query's rows by SQLite. It also sees that no id dangles.
    func expectedRows() throws -> [[String]] {
      let db = try Connection(path: ":memory:")
      try db.execute(
        "CREATE TABLE rows (role, position, section, id, v); CREATE TABLE playlists (id); CREATE TABLE opening (id)")
      for role in names.keys {
        try db.execute("CREATE VIEW \(role) AS SELECT * FROM rows WHERE role = '\(role)'")
        for item in items(role) {
          try db.sql("INSERT INTO rows VALUES (?, ?, ?, ?, ?)").bind(role).bind(item.index).bind(item.section).bind(
            item.id
          ).bind(item.value.text).run()
        }
      }
      try store.read { reader in
        for section in try reader.sections(of: names["entries"]!) {
          try db.sql("INSERT INTO playlists VALUES (?)").bind(section.id).run()
        }
        for item in (try? reader.items(in: names["entries"]! + "@opening")) ?? [] {
          try db.sql("INSERT INTO opening VALUES (?)").bind(item.id).run()
        }
      }
      let dangling = try db.sql(
        """
        SELECT count(*) FROM entries e WHERE e.v ->> 'track' NOT IN (SELECT id FROM library)
          OR e.v ->> 'after' NOTNULL AND e.v ->> 'after' NOT IN (SELECT id FROM entries)
          OR EXISTS (SELECT 1 FROM json_each(e.v, '$.tags') WHERE value NOT IN (SELECT id FROM tags))
        """
      ).number()
      #expect(dangling == 0)
      return try specs.map { spec in
        try db.execute("DROP TABLE IF EXISTS result; CREATE TABLE result (id, json); INSERT INTO result \(spec.sql)")
        return try db.sql("SELECT id || ' ' || json FROM result ORDER BY rowid").all { $0.text(0) }
      }
    }
  }

  /// A query's rows, kept from change sets alone. Each update has to be of a row that differs.
  @MainActor
  final class Copy {
    var items: [StoredItem]

    init(_ items: [StoredItem]) { self.items = items }

    func follow(_ change: ListChange) {
      let old = Dictionary(uniqueKeysWithValues: items.map { ($0.id, $0.record) })
      #expect(change.removed.allSatisfy { old[$0.id] == $0.record })
      change.apply(to: &items)
      #expect(
        change.updates
          == items.indices.filter { index in old[items[index].id].map { $0 != items[index].record } ?? false })
    }
  }

  @Test(arguments: 0..<scaled(2, 40))
  func followersAgreeWithSQLite(seed: Int) throws {
    let world = try World(seed: seed)
    let (store, specs, start) = (world.store, Self.specs, try world.store.read(\.cursor))
    if seed % 2 == 1 { try store.limitSmallCommits(to: 0) }
    func stored(_ row: ListEntry<RawItem>) -> StoredItem { StoredItem(index: 0, section: "", record: row.row.record) }
    func firstRows() throws -> [Copy] {
      try specs.map { spec in Copy(try store.read(atRevision: start.revision) { try $0.items(in: spec.name) }) }
    }
    let (adapters, copies) = try (specs.map { try ListAdapter<RawItem>(store: store, list: $0.name) }, firstRows())
    for (adapter, copy) in zip(adapters, copies) { adapter.subscribe(copy, onChange: copy.follow) }
    let elsewhere = try world.sandbox.store()
    let lazies = try specs.map { try LazyListAdapter<RawItem>(store: elsewhere, target: $0.name) }
    let history = ListUndoStack(store: store)
    let server = try world.sandbox.start("apply", "--serve", "--durability", "normal", pipesInput: true)
    var (expected, served) = ([start.revision: try world.expectedRows()], 0)

    for step in 0..<scaled(60, 250) {
      let edits = (0...(world.random.chance(30) ? 2 : 0)).flatMap { _ in world.edits() }
      switch world.random.below(10) {
      case 0...2:
        served += 1
        try server.send(JSON(elements: edits).text + "\n")
        try wait { server.output.utf8.count { $0 == 10 } == served }
      case 3 where history.canUndo: try history.undo()
      case 4 where history.canRedo: try history.redo()
      default:
        let error = failure {
          try store.write { writer in
            for edit in edits {
              try writer.apply(edit)
              if step % 3 == 0 && edit["op"] != "undo" && edit["op"] != "redo" {
                _ = try writer.count(of: specs[step % specs.count].name)
              }
            }
          }
        }
        #expect(error?.code != .corrupt, "\(error!), seed \(seed)")
      }
      try world.findNames()
      let rows = try world.expectedRows()
      expected[store.revision] = rows
      try adapters[0].refresh()
      for (number, spec) in specs.enumerated() {
        try #require(
          copies[number].items.map(spec.row) == rows[number], "\(spec.name), seed \(seed), step \(step): \(edits)")
        #expect(adapters[number].entries.map(stored).map(spec.row) == rows[number])
      }
      // These have yet to hear of some commits, and read their rows as they were.
      guard step % 7 == 6 else { continue }
      for (number, spec) in specs.enumerated() {
        let shown = expected.keys.filter { $0 <= max(start.revision, lazies[number].revision) }.max()!
        #expect(
          lazies[number].entries.map(stored).map(spec.row) == expected[shown]![number], "\(spec.name), seed \(seed)")
      }
      try lazies[0].refresh()
    }
    #expect(try store.check() == [] && !server.output.contains("corrupt"))

    // Long after, the feed and the past revisions tell the same.
    let (feed, replayed) = try (ListFeed(store: store, after: start), firstRows())
    while case let changes = try feed.poll(), !changes.isEmpty || !feed.isCaughtUp {
      for change in changes {
        guard let number = specs.firstIndex(where: { $0.name == change.target.list }) else { continue }
        replayed[number].follow(change)
        #expect(replayed[number].items.map(specs[number].row) == expected[change.revision]![number], "seed \(seed)")
      }
    }
    for revision in expected.keys where revision % 8 == 0 {
      let past = try store.read(atRevision: revision) { reader in
        try specs.map { try reader.items(in: $0.name).map($0.row) }
      }
      #expect(past == expected[revision], "seed \(seed), revision \(revision)")
    }

    // A copy has the references, and so gives the same answers when it is asked once.
    try world.sandbox.shell(
      "listdb tail --json --from 0 --no-follow | listdb replay --db copy.db --durability normal >/dev/null")
    let copy = try ListStore(path: world.sandbox.path("copy.db"))
    #expect(try copy.check() == [])
    for (spec, rows) in zip(specs, expected[store.revision]!) {
      let query = try store.read { try $0.query(named: spec.name)! }
      guard try copy.read({ try $0.exists(query.source) && $0.exists(world.names["library"]!) }) else { continue }
      #expect(try copy.read { try $0.items(matching: query) }.map(spec.row) == rows, "\(spec.name), seed \(seed)")
    }
  }
}
