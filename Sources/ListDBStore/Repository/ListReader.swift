/// A list's name and size.
public struct ListInfo: Sendable, Equatable {
  /// The name.
  public let name: String
  /// The number of items.
  public let count: Int
  /// The number of sections.
  public let sectionCount: Int
  /// The number of named slices.
  public let sliceCount: Int
  /// The revision of the last commit that changed it.
  public let revision: Int
  /// The header.
  public let header: JSON?
}

/// Reads a store at one revision. It works only inside the closure that it was given to.
///
/// Reading a target that does not exist throws ``ListDBError/Code/notFound``.
///
/// ```swift
/// let (page, total) = try store.read { reader in
///   (try reader.items(in: "queue", range: 0..<50), try reader.count(of: "queue"))
/// }
/// ```
public class ListReader {
  /// The commit that is being read. In a write, the one before it.
  public let cursor: Cursor
  private var activeSession: Session?
  private var past: [Key: (editor: ListEditor, revision: Int)] = [:]
  /// The stored queries that are behind the clock, and the time to work them out for.
  private var overdue: (queries: Set<Key>, now: Double) = ([], 0)

  init(session: Session, atRevision revision: Int? = nil) throws {
    activeSession = session
    cursor = try revision.map(session.cursor(at:)) ?? session.head.cursor
  }

  /// The cursor's revision.
  public var revision: Int { cursor.revision }

  /// The lowest revision that a feed can start after, or that can be read.
  public func oldestRevision() throws -> Int { try session().feed.base().mark.cursor.revision }

  /// The full cursor of a revision, or the cursor itself if this store's history leads through it. Otherwise `nil`.
  package func resolve(_ cursor: Cursor) throws -> Cursor? { try session().feed.resolve(cursor) }

  /// A number that changes whenever the history is erased, or 0 if it never was.
  package func erasure() throws -> Int { try session().feed.erasure() }

  /// How much history the store keeps.
  public func retention() throws -> Retention { try session().feed.base().retention }

  /// Every list, ordered by the bytes of its name.
  public func lists() throws -> [ListInfo] {
    let names: [String] = try session().listTable.names().map(\.text).filter { !Target(list: $0).isAutomaticQuery }
    try rewind(names)
    return try names.compactMap { name in
      let (editor, revision): (ListEditor, Int) = try state(of: name)
      guard editor.layout.exists else { return nil }
      return ListInfo(
        name: name, count: editor.layout.count, sectionCount: editor.layout.sections.count,
        sliceCount: editor.layout.sliceHandles.count, revision: revision, header: editor.layout.header)
    }
  }

  /// Whether a list, section or slice exists.
  public func exists(_ target: some TargetConvertible) throws -> Bool {
    let target: Target = target.target
    return try editor(target.list).layout.region(of: target.part) != nil
  }

  /// The revision of the last commit that changed a list, or 0 if none is known.
  public func revision(of list: some TargetConvertible) throws -> Int { try state(of: list.wholeList()).revision }

  /// The number of items.
  public func count(of target: some TargetConvertible) throws -> Int { try range(of: target.target).count }

  /// The flat indices of a target's items in its list.
  public func range(of target: some TargetConvertible) throws -> Range<Int> {
    let target: Target = target.target
    return try editor(target.list).region(of: target.part).range
  }

  /// One item. O(log n).
  public func item(_ item: ItemReference, in target: some TargetConvertible) throws -> StoredItem {
    let target: Target = target.target
    let editor: ListEditor = try editor(target.list)
    let index: Int = try editor.index(of: item, in: target.part)
    return try editor.items(in: index..<index + 1)[0].at(index - range(of: target).lowerBound)
  }

  /// The index of an item in a target, or `nil` if it is not there. O(log n).
  public func index(of id: String, in target: some TargetConvertible) throws -> Int? {
    let target: Target = target.target
    let range: Range<Int> = try range(of: target)
    return try editor(target.list).index(of: id, within: range).map { $0 - range.lowerBound }
  }

  /// A target's items, or those in a range, which is clamped.
  public func items(in target: some TargetConvertible, range: Range<Int>? = nil) throws -> [StoredItem] {
    var items: [StoredItem] = []
    try forEachItem(in: target.target, range: range) { items.append($0) }
    return items
  }

  /// Visits a target's items, or those in a range, which is clamped, holding only a few at a time.
  public func forEachItem(
    in target: some TargetConvertible, range: Range<Int>? = nil, _ body: (StoredItem) throws -> Void
  ) throws {
    let target: Target = target.target
    let whole: Range<Int> = try self.range(of: target)
    let wanted: Range<Int> = range?.clamped(to: 0..<whole.count).shifted(by: whole.lowerBound) ?? whole
    let editor: ListEditor = try editor(target.list)
    let (count, reorderCount): (Int, Int) = (editor.layout.count, editor.reorderCount)
    // An update can move a query's rows, which its caller would not expect.
    let isQuery: Bool = try session().list(target.list).rows.isQuery
    try editor.forEachRun(in: wanted) { spot, records in
      // A move that shifts the items which are yet to be read would have some passed over, and others visited twice.
      let unread: Range<Int> = self is ListWriter ? spot.index + records.count..<wanted.upperBound : 0..<0
      func unreadEnds() throws -> [Key] {
        try [unread.first, unread.last].compactMap { try $0.map { Key(try editor.id(at: $0)) } }
      }
      let ends: [Key] = try unreadEnds()
      for (offset, record) in records.enumerated() {
        try body(StoredItem(index: spot.index + offset - whole.lowerBound, section: spot.section.text, record: record))
        guard editor.layout.count == count, !isQuery || editor.reorderCount == reorderCount else {
          throw ListReader.reorderedDuringVisit
        }
      }
      guard try editor.reorderCount == reorderCount || unreadEnds() == ends else {
        throw ListReader.reorderedDuringVisit
      }
    }
  }

  /// A list's sections, in order.
  public func sections(of list: some TargetConvertible) throws -> [SectionInfo] {
    try layout(of: list.wholeList()).sectionInfos
  }

  /// A list's named slices, in order of position and outer first.
  public func slices(of list: some TargetConvertible) throws -> [SliceInfo] {
    try layout(of: list.wholeList()).sliceInfos
  }

  /// A list's header.
  public func header(of list: some TargetConvertible) throws -> JSON? { try layout(of: list.wholeList()).header }

  /// The value that ``ListWriter/setBookmark(_:to:)`` last saved under a name. Bookmarks have no history.
  public func bookmark(_ name: String) throws -> JSON? {
    try session().bookmarks.value(of: name)
  }

  package func bookmarks(withPrefix prefix: String) throws -> [(name: String, value: JSON)] {
    try session().bookmarks.values(withPrefix: prefix)
  }

  /// The net change to a target from an earlier revision to the one that is being read.
  public func changes(in target: some TargetConvertible, since revision: Int) throws -> ListChange {
    try session().difference(in: target.target, from: revision, to: self.revision)
  }

  static var reorderedDuringVisit: ListDBError {
    ListDBError(
      .misuse, "items cannot be inserted, removed or moved during forEachItem; get them as an array first"
    )
  }

  /// Has it work out the queries that are overdue for itself.
  func makeUp(for schedule: AlarmSchedule) throws {
    overdue.now = schedule.now
    try schedule.forEachOverdueItem(in: session()) { name, _ in overdue.queries.insert(Key(name)) }
  }

  /// For a follower, which will get the commit that brings such a query up to date, and must not have its rows beforehand.
  package func showOnlyWhatIsCommitted() { overdue.queries = [] }

  func end() {
    activeSession = nil
    past = [:]
  }

  func session() throws -> Session {
    guard let activeSession else { throw ListDBError(.misuse, "a transaction was used after its closure returned") }
    return activeSession
  }

  func list(_ name: String) throws -> Session.List { try session().list(name) }

  package func editor(_ name: String) throws -> ListEditor { try state(of: name).editor }

  private func layout(of list: String) throws -> Layout {
    _ = try range(of: Target(list: list))
    return try editor(list).layout
  }

  private func state(of name: String) throws -> (editor: ListEditor, revision: Int) {
    let list: Session.List = try list(name)
    if !overdue.queries.isEmpty, overdue.queries.contains(Key(name)), let text = try queryText(named: name) {
      let known: ListEditor? = past[Key(name)]?.editor
      let editor: ListEditor =
        try known
        ?? StoredQuery(name: name, text: text, references: session().references()).freshEditor(
          at: overdue.now, in: session())
      past[Key(name)] = (editor, list.rows.revision)
      return (editor, list.rows.revision)
    }
    guard list.rows.revision > revision else { return (list.editor, list.rows.revision) }
    try rewind([name])
    guard let state = past[Key(name)] else {
      throw ListDBError.corrupt("the feed does not lead list \(quoted(name)) back to revision \(revision)")
    }
    return state
  }

  /// Works out the past of those lists that have changed since the revision that is being read.
  private func rewind(_ names: [String]) throws {
    let changed: [Key] = try names.map(Key.init).filter {
      try past[$0] == nil && list($0.text).rows.revision > revision
    }
    guard !changed.isEmpty else { return }
    let session: Session = try session()
    for (name, rewinder) in try session.rewinders(of: changed, at: revision, tracksOrder: true).lists {
      past[name] = (
        PastItems(of: name.text, at: revision, rewoundBy: rewinder, in: session).editor, rewinder.lastChange
      )
    }
  }
}
