extension StoredItem {
  /// The item as `listdb` prints it: `index`, `id`, `section`, `kind` if it has one, and `value`.
  public var json: JSON { JSON(trusted: jsonBytes) }

  package var jsonBytes: [UInt8] {
    var bytes: [UInt8] = []
    bytes.reserveCapacity(record.byteCount + section.utf8.count + 64)
    bytes.append("{\"index\":")
    bytes.append(String(index))
    for (key, text) in [(",\"id\":", id), (",\"section\":", section), (",\"kind\":", kind)] {
      guard let text else { continue }
      bytes.append(key)
      JSONString.append(text, to: &bytes)
    }
    bytes.append(",\"value\":")
    bytes.append(value.text)
    bytes.append(.closeBrace)
    return bytes
  }
}

extension SectionInfo {
  /// The section as `listdb` prints it: `index`, `id`, `count`, and `header`, `footer` and `collapsed` where set.
  public var json: JSON {
    [
      "index": JSON(int: index), "id": JSON(string: id), "count": JSON(int: count), "header": header, "footer": footer,
      "collapsed": isCollapsed ? true : nil,
    ]
  }
}

extension SliceInfo {
  /// The slice as `listdb` prints it: `name`, `section`, `start`, `end`, and `depth` if it is nested.
  public var json: JSON {
    [
      "name": JSON(string: name), "section": JSON(string: section), "start": JSON(int: range.lowerBound),
      "end": JSON(int: range.upperBound), "depth": depth > 0 ? JSON(int: depth) : nil,
    ]
  }
}

extension ChangeSet {
  fileprivate var members: [(key: String, value: JSON?)] {
    func array(_ indices: [Int]) -> JSON { JSON(elements: indices.map(JSON.init(int:))) }
    return [
      ("removals", array(removals)), ("insertions", array(insertions)),
      ("moves", JSON(elements: moves.map { ["from": JSON(int: $0.from), "to": JSON(int: $0.to)] })),
      ("updates", array(updates)),
    ]
  }
}

extension ListChange {
  /// The change as a line of `listdb log --json`.
  public var json: JSON { json(adding: []) }

  package var localTime: String { timestamp(milliseconds: info.time, isLocal: true) }

  package func json(adding extra: [(key: String, value: JSON?)]) -> JSON {
    var members: [(key: String, value: JSON?)] = [
      ("type", "change"), ("revision", JSON(int: revision)), ("cursor", JSON(string: cursor.description)),
      ("last", JSON(bool: isLast)), ("time", JSON(string: timestamp(milliseconds: info.time))),
      ("author", JSON(string: author)), ("pid", JSON(int: pid)), ("list", JSON(string: target.list)),
      ("count", JSON(int: count)),
    ]
    members += changeSet.members
    members += [("items", JSON(elements: items.map(json(of:)))), ("removed", JSON(elements: removed.map(\.json)))]
    members += [
      ("sections", sections.map { JSON(elements: $0.map(\.json)) }),
      ("sectionChanges", sectionChanges.isEmpty ? nil : JSON(members: sectionChanges.members)),
      ("slices", slices.map { JSON(elements: $0.map(\.json)) }), ("header", headerChanged ? header ?? .null : nil),
    ]
    members += [
      ("created", isCreated ? true : nil), ("dropped", isDropped ? true : nil), ("undoes", undoes.map(JSON.init(int:))),
      ("redoes", redoes.map(JSON.init(int:))), ("total", totalCount.map(JSON.init(int:))),
      ("target", target.isList ? nil : JSON(string: target.description)),
    ]
    return JSON(members: members + extra)
  }

  /// One of `items`, with what it was before if it was updated.
  private func json(of item: StoredItem) -> JSON {
    guard let old = previous(at: item.index) else { return item.json }
    let oldKind: JSON? = old.hasSameKind(as: item.record) ? nil : old.kind.map { JSON(string: $0) } ?? .null
    let past: JSON = ["previous": old.value, "previousKind": oldKind]
    return JSON(trusted: item.jsonBytes.dropLast() + [.comma] + past.text.utf8.dropFirst())
  }
}

/// Writes a feed as the lines of `listdb tail --json`, which ``Replica`` reads.
public struct FeedEncoder {
  /// Members of the caller's own, for the lines that follow.
  package var extras: [(key: String, value: JSON?)] = []
  private let target: Target?
  /// Without a target, the only lists that a snapshot has.
  private var lists: Set<Key>?
  /// The last commit that was written whole, and how many lines of the next have been.
  private var after: Int = 0
  private var part: Int = 0

  /// An encoder for the feed of a target, or of every list.
  public init(target: Target?) { self.target = target }

  /// An encoder for a feed of some lists, or of all, whose start has been written already.
  package init(lists: Set<Key>?, after revision: Int) { (target, self.lists, after) = (nil, lists, revision) }

  /// Writes a `ready` or `reset` line, a piece at a time, without the line ending.
  ///
  /// - Parameters:
  ///   - cursor: The place after which the feed goes on.
  ///   - isReset: Whether continuity was lost.
  ///   - snapshot: A reader at that revision, if the line is to carry the contents.
  ///   - range: The indices of the items to carry; by default, all.
  ///   - write: Receives the pieces.
  /// - Throws: ``ListDBError``, or what `write` throws.
  public mutating func start(
    at cursor: Cursor, isReset: Bool, snapshot: ListReader?, range: Range<Int>? = nil, write: ([UInt8]) throws -> Void
  ) throws {
    (after, part) = (cursor.revision, 0)
    let allLists: [ListInfo] = try (target == nil ? snapshot?.lists() ?? [] : []).filter {
      lists?.contains(Key($0.name)) ?? true
    }
    let hasList: Bool = try target.map { try snapshot?.exists(Target(list: $0.list)) == true } ?? !allLists.isEmpty
    try FeedEncoder.open(
      [
        ("type", isReset ? "reset" : "ready"), ("revision", JSON(int: cursor.revision)),
        ("cursor", JSON(string: cursor.description)),
        ("time", JSON(string: timestamp(milliseconds: wallClockNanoseconds() / 1_000_000))),
        ("latest", snapshot.map { JSON(int: try $0.session().head.cursor.revision) }),
        ("droppedLists", hasList ? nil : snapshot.map(droppedLists)),
        ("target", target.flatMap { $0.isList ? nil : JSON(string: $0.description) }),
        ("list", target.map { JSON(string: $0.list) }),
      ] + extras, write)
    if let snapshot, let target {
      try FeedEncoder.contents(of: target, range: range, in: snapshot, write)
    } else if let snapshot {
      try write(Array(",\"lists\":[".utf8))
      for (number, list) in allLists.enumerated() {
        if number > 0 { try write([.comma]) }
        try FeedEncoder.open([("list", JSON(string: list.name))], write)
        try FeedEncoder.contents(of: Target(list: list.name), range: nil, in: snapshot, write)
        try write([.closeBrace])
      }
      try write([.closeBracket])
    }
    try write([.closeBrace])
  }

  /// The line for a change. Its `after` and `part` fields let a reader notice a missing line.
  public mutating func line(for change: ListChange) -> JSON {
    defer { pass(change) }
    return change.json(adding: [("after", JSON(int: after)), ("part", part > 0 ? JSON(int: part) : nil)] + extras)
  }

  /// Goes past a change, whether or not its line is written.
  package mutating func pass(_ change: ListChange) {
    (after, part) = change.isLast ? (change.revision, 0) : (after, part + 1)
  }

  /// For a snapshot without a list, the feed's lists that the store remembers having dropped. By these a replica
  /// tells its own source from a store that never had its lists.
  private func droppedLists(in snapshot: ListReader) throws -> JSON {
    let names: [Key] = try snapshot.session().listTable.droppedNames(among: target?.list)
    return JSON(elements: names.filter { lists?.contains($0) ?? true }.map { JSON(string: $0.text) })
  }

  /// Writes an object but for its closing brace.
  private static func open(_ members: [(key: String, value: JSON?)], _ write: ([UInt8]) throws -> Void) throws {
    try write(Array(JSON(members: members).text.utf8.dropLast()))
  }

  private static func contents(
    of target: Target, range: Range<Int>?, in reader: ListReader, _ write: ([UInt8]) throws -> Void
  ) throws {
    let layout: Layout = try reader.editor(target.list).layout
    let region: Layout.Region? = layout.region(of: target.part)
    let members: JSON = [
      "exists": JSON(bool: region != nil), "count": JSON(int: region?.range.count ?? 0),
      "sections": target.slice != nil
        ? nil : JSON(elements: layout.sections(in: target.part, range: region?.range ?? 0..<0).map(\.json)),
      "slices": target.isList ? JSON(elements: layout.sliceInfos.map(\.json)) : nil,
      "header": target.isList ? layout.header ?? .null : nil,
    ]
    try write([.comma] + members.text.utf8.dropFirst().dropLast() + ",\"items\":[".utf8)
    var isFirst: Bool = true
    if region != nil {
      try reader.forEachItem(in: target, range: range) {
        try write((exchange(&isFirst, with: false) ? [] : [.comma]) + $0.jsonBytes)
      }
    }
    try write([.closeBracket])
  }
}
