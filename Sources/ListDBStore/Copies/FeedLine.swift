/// A line of `listdb tail --json` as a replica reads it. Its items wait on disk, so it may be of any length.
struct FeedLine {
  /// What a line says of one list.
  final class Contents {
    var members: [(key: String, value: JSON)] = []
    var items: ItemSpool?
    /// The `index` of each of `items`.
    var indices: [Int] = []
    var arrays: [String: [Int]] = [:]
    var lists: [Contents]?
    var conflicts: [JSON] = []

    var fields: Fields { Fields(members: members, role: "a feed line") }

    /// Its items as the copy is to have them.
    var copies: CopiedItems { CopiedItems(spool: items ?? ItemSpool(), isOutline: fields["outline"] == true) }

    func list() throws -> Key { Key(try fields.need("list", fields.string)) }

    var removals: [Int] { arrays["removals"] ?? [] }
    var insertions: [Int] { arrays["insertions"] ?? [] }
    /// How many items it removes, inserts or updates.
    var itemCount: Int { removals.count + indices.count + (lists ?? []).reduce(0) { $0 + $1.itemCount } }

    /// Whether a change is to anything but the list's items and slices.
    var changesStructure: Bool {
      members.contains { ["sections", "header", "references", "created", "dropped"].contains($0.key) }
    }

    /// Such a line only carries its commit's notes.
    var changesNothing: Bool { itemCount == 0 && !changesStructure && fields["slices"] == nil }

    /// All of a change that is needed to follow it.
    var json: JSON {
      get throws {
        let needed: Set<String> = ["list", "count", "slices", "outline"]
        let changed: [JSON] = try indices.enumerated().map { position, index in
          let item: NewItem = try copies.item(at: position)
          let nesting: Nesting = .init(
            parent: item.parent, depth: item.depth ?? 0, isCollapsed: item.isCollapsed == true)
          let stored: StoredItem = .init(
            index: index, section: item.section ?? "", record: try item.record(allowingEmptyID: true).nested(nesting))
          return stored.json(adding: ["legacy": item.value.isLegacy ? true : nil])
        }
        let lists: [(key: String, value: JSON?)] =
          arrays.map { ($0, JSON(elements: $1.map(JSON.init(int:)))) } + [("items", JSON(elements: changed))]
        return JSON(members: members.filter { changesStructure || needed.contains($0.key) } + lists)
      }
    }

    init() {}

    static func reading(_ json: JSON) throws -> Contents {
      try FeedLine.read(ByteReader(bytes: Array(json.text.utf8)), mayHaveLists: false)
    }

    func headings() throws -> [Heading]? { try fields.array("sections")?.map(Heading.init(json:)) }

    func renames() throws -> [Rename] {
      try fields.array("renames")?.map { json in
        let rename: Fields = try .init(json, role: "a rename")
        return try Rename(
          from: Target(rename.need("from", rename.string)), to: Target(rename.need("to", rename.string)))
      } ?? []
    }

    func references() throws -> [ListReference]? {
      guard let json = fields["references"] else { return nil }
      guard let references = [ListReference](json: json) else {
        throw ListDBError(.invalidInput, "a list's references are malformed")
      }
      for reference in references { try reference.validate() }
      return references
    }

    func slices() throws -> [SliceInfo]? {
      try fields.array("slices")?.map { json in
        let slice: Fields = try Fields(json, role: "a slice")
        let (start, end): (Int, Int) = try (slice.need("start", slice.int), slice.need("end", slice.int))
        guard 0 <= start, start <= end, end < 1 << 40 else {
          throw ListDBError(.invalidInput, "a slice has the range \(start) to \(end)")
        }
        return try SliceInfo(
          name: slice.need("name", slice.string), section: slice.need("section", slice.string), range: start..<end,
          depth: slice.int("depth") ?? 0)
      }
    }
  }

  /// A query's rows may have parents that it lacks, so only the items of an outline keep their nesting.
  struct CopiedItems: ItemSource {
    let spool: ItemSpool
    let isOutline: Bool

    var count: Int { spool.count }
    var hasNesting: Bool { isOutline && spool.hasNesting }

    func item(at position: Int) throws -> NewItem {
      var item: NewItem = try spool.item(at: position)
      if !isOutline { (item.parent, item.depth, item.isCollapsed) = (nil, nil, nil) }
      (item.depth, item.isCollapsed) = (item.depth ?? 0, item.isCollapsed ?? false)
      return item
    }
  }

  let line: Int
  let type: String
  let cursor: Cursor
  /// ISO 8601 in UTC, which sorts as text.
  let time: String
  let source: FeedSource
  let contents: Contents

  /// The lists of a `ready` or `reset` line, or `nil` if it has no snapshot.
  var snapshots: [Contents]? { contents.lists ?? (contents.items == nil ? nil : [contents]) }

  /// The list that a `ready` or `reset` line's feed is of, or `nil` if it is of all.
  var list: Key? { get throws { try contents.fields.string("list").map(Key.init) } }

  /// `nil` at the end of the input.
  init?(from reader: ByteReader) throws {
    guard let first = try reader.skipSpace() else { return nil }
    line = reader.line
    guard first == .openBrace else {
      throw ListDBError(.invalidJSON, "expected a line of listdb tail --json", line: line)
    }
    let contents: Contents = try atLine(line) { try FeedLine.read(reader, mayHaveLists: true) }
    self.contents = contents
    (type, cursor, time, source) = try atLine(line) {
      let fields: Fields = contents.fields
      guard let cursor = Cursor(try fields.need("cursor", fields.string)), cursor.revision < 1 << 56 else {
        throw ListDBError(.invalidInput, "the line's cursor is malformed")
      }
      return try (fields.need("type", fields.string), cursor, fields.string("time") ?? "", FeedSource(fields))
    }
  }

  private static func read(_ reader: ByteReader, mayHaveLists: Bool) throws -> Contents {
    let contents: Contents = Contents()
    try reader.forEachPart { key in
      switch key {
      case "items":
        let items: ItemSpool = ItemSpool(allowsEmptyID: true)
        (contents.items, contents.indices) = (items, [])
        try reader.forEachPart { _ in
          let fields: Fields = try Fields(reader.readJSON(), role: "an item")
          contents.indices.append(try fields.need("index", fields.int))
          // Unlike an import, this passes over fields that a later version may add.
          var item: NewItem = try .init(
            id: fields.need("id", fields.string), section: fields.need("section", fields.string),
            kind: fields.string("kind"),
            value: fields.need("value") { fields[$0] }.markedAsLegacy(if: fields.bool("legacy") == true))
          try fields.readNesting(into: &item, isComplete: false)
          try items.append(item)
        }
      case "removals", "insertions":
        var indices: [Int] = []
        try reader.forEachPart { _ in
          guard let index = try reader.readJSON().int, index > indices.last ?? -1, index < 1 << 40 else {
            throw ListDBError(.invalidInput, "\(key) must be ascending indices")
          }
          indices.append(index)
        }
        contents.arrays[key] = indices
      case "conflicts":
        try reader.forEachPart { _ in contents.conflicts.append(try reader.readJSON()) }
      case "removed", "moves", "updates":
        try reader.forEachPart { _ in _ = try reader.readJSON() }
      case "lists" where mayHaveLists:
        var lists: [Contents] = []
        try reader.forEachPart { _ in lists.append(try read(reader, mayHaveLists: false)) }
        contents.lists = lists
      default:
        contents.members.append((key, try reader.readJSON()))
      }
    }
    return contents
  }
}

extension FeedLine {
  /// The lists that a first line says are the only ones in its feed.
  var only: Set<Key>? { contents.fields["only"]?.keys.map(Set.init) }
}
