/// Writes a feed as the lines of `listdb tail --json`, which ``Replica`` reads.
public struct FeedEncoder {
  /// Members of the caller's own, for the lines that follow.
  package var extras: [(key: String, value: JSON?)] = []
  /// What a `ready` or `reset` line says that the feed is of. By default, the store of its snapshot.
  package var source: FeedSource?
  /// The relay's stream that the lines go to, if any.
  package var stream: String?
  /// Whether a snapshot is of a copy that stands in for its home, and so has the home's devices and conflicts.
  package var standsInForReplica: String?
  private let target: Target?
  /// Without a target, the only lists that a snapshot has.
  private var lists: Set<Key>?
  /// The last commit that was written whole, and how many lines of the next have been.
  private var after: Int = 0
  private var part: Int = 0

  /// An encoder for the feed of a target, or of every list.
  public init(target: (any TargetConvertible)?) { self.target = target?.target }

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
    snapshot?.showOnlyWhatIsCommitted()
    let allLists: [ListInfo] = try (target == nil ? snapshot?.lists() ?? [] : []).filter {
      lists?.contains(Key($0.name)) ?? true
    }
    let source: FeedSource? = try source ?? snapshot.map(FeedSource.init(of:))
    try FeedEncoder.open(
      [
        ("type", isReset ? "reset" : "ready"), ("revision", JSON(int: cursor.revision)),
        ("cursor", JSON(string: cursor.description)),
        ("time", JSON(string: timestamp(milliseconds: wallClockMilliseconds()))),
        ("latest", snapshot.map { JSON(int: try $0.session().head.cursor.revision) }),
        ("only", lists.map { JSON(elements: $0.map(\.text).sorted().map(JSON.init(string:))) }),
        ("target", target.flatMap { $0.isList ? nil : JSON(string: $0.description) }),
        ("list", target.map { JSON(string: $0.list) }),
      ] + (source?.members ?? []) + (range == nil ? snapshot.map(notes) ?? [] : []) + extras, write)
    if let snapshot, let target {
      try contents(of: target, range: range, in: snapshot, write)
    } else if let snapshot {
      try write(Array(",\"lists\":[".utf8))
      for (number, list) in allLists.enumerated() {
        if number > 0 { try write([.comma]) }
        try FeedEncoder.open([("list", JSON(string: list.name))], write)
        try contents(of: Target(list: list.name), range: nil, in: snapshot, write)
        try write([.closeBrace])
      }
      try write([.closeBracket])
    }
    try write([.closeBrace])
  }

  /// The line for a change. Its `after` and `part` fields let a reader notice a missing line.
  public mutating func line(for change: ListChange) -> JSON {
    defer { pass(change) }
    var change: ListChange = change
    change.references = change.references?.filter(carries)
    return change.json(
      adding: [("after", JSON(int: after)), ("part", part > 0 ? JSON(int: part) : nil)] + change.notes + extras)
  }

  /// Goes past a change, whether or not its line is written.
  package mutating func pass(_ change: ListChange) {
    (after, part) = change.isLast ? (change.revision, 0) : (after, part + 1)
  }

  /// What a snapshot of whole lists says of devices and conflicts.
  private func notes(in reader: ListReader) throws -> [(key: String, value: JSON?)] {
    guard target?.isList != false else { return [] }
    let audience: Audience = .init(lists: target.map { [Key($0.list)] } ?? lists, stream: stream)
    let devices: SenderLedger = standsInForReplica.map(SenderLedger.init(copiedBy:)) ?? .devices
    let conflicts: [JSON] = try ListConflict.all(in: reader).filter { $0.replica == standsInForReplica }.map(\.record)
    return [
      ("devices", JSON(ifAny: try devices.pastMarks(in: reader).map(\.json))),
      ("conflicts", JSON(ifAny: conflicts.filter(audience.maySee))),
    ]
  }

  /// A copy can keep a reference only if the feed has the lists at both of its ends.
  private func carries(_ reference: ListReference) -> Bool {
    target.map { Key($0.list) == Key(reference.target) } ?? lists?.contains(Key(reference.target)) ?? true
  }

  /// Writes an object but for its closing brace.
  private static func open(_ members: [(key: String, value: JSON?)], _ write: ([UInt8]) throws -> Void) throws {
    try write(Array(JSON(members: members).text.utf8.dropLast()))
  }

  private func contents(
    of target: Target, range: Range<Int>?, in reader: ListReader, _ write: ([UInt8]) throws -> Void
  ) throws {
    let layout: Layout = try reader.editor(target.list).layout
    let region: Layout.Region? = layout.region(of: target.part)
    let references: [ListReference] = target.isList ? try reader.references(of: target.list).filter(carries) : []
    let members: JSON = [
      "exists": JSON(bool: region != nil), "count": JSON(int: region?.range.count ?? 0),
      "sections": target.slice != nil
        ? nil : JSON(elements: layout.sections(in: target.part, range: region?.range ?? 0..<0).map(\.json)),
      "slices": target.isList ? JSON(elements: layout.sliceInfos.map(\.json)) : nil,
      "header": target.isList ? layout.header ?? .null : nil,
      "outline": layout.isOutline ? true : nil,
      "query": try reader.queryText(named: target.list) != nil || reader.copyMark(of: target.list)?.isQuery == true
        ? true : nil,
      "references": references.isEmpty ? nil : JSON(elements: references.map(\.json)),
    ]
    try write([.comma] + members.text.utf8.dropFirst().dropLast() + ",\"items\":[".utf8)
    var isFirst: Bool = true
    if region != nil {
      try reader.forEachItem(in: target, range: range) {
        try write(
          (exchange(&isFirst, with: false) ? [] : [.comma]) + $0.json(adding: ["legacy": $0.legacyMark]).text.utf8)
      }
    }
    try write([.closeBracket])
  }
}
