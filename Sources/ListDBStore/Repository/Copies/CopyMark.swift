/// What makes a list a copy, which only its replica may edit, unless it has an outbox. It is kept in a bookmark.
struct CopyMark {
  /// The name of the ``Replica``.
  let replica: String
  /// Where the list comes from, in words for people.
  let source: String
  /// Whether the source has stopped publishing the list, which is then the store's own. Its first edit deletes the
  /// mark. Until then a snapshot that has all of its items makes it a copy again.
  var isReleased: Bool = false
  /// Whether it is a query at the source, and so cannot be edited even if the other copies can.
  var isQuery: Bool = false

  static let bookmarkPrefix: String = "listdb.copy."

  var json: JSON {
    [
      "replica": JSON(string: replica), "source": JSON(string: source), "released": isReleased ? true : nil,
      "query": isQuery ? true : nil,
    ]
  }
}

extension CopyMark {
  init?(_ json: JSON?) {
    guard let json, let fields = try? Fields(json, role: "a copy's mark"), let replica = fields["replica"]?.string,
      let source = fields["source"]?.string
    else { return nil }
    self.init(
      replica: replica, source: source, isReleased: fields["released"] == true, isQuery: fields["query"] == true)
  }
}

extension Transaction {
  func setCopyMark(_ mark: CopyMark?, of list: String) {
    bookmarks.values[Key(CopyMark.bookmarkPrefix + list)] = .some(mark?.json)
  }

  func copyMark(of list: String) throws -> CopyMark? {
    CopyMark(try bookmarks.value(of: CopyMark.bookmarkPrefix + list, in: session.bookmarks))
  }
}

extension ListReader {
  /// Where a list is copied from, in words for people, or `nil` if it is the store's own.
  public func source(ofCopy list: some TargetConvertible) throws -> String? {
    try copyMark(of: list.wholeList()).flatMap { $0.isReleased ? nil : $0.source }
  }

  func copyMark(of list: String) throws -> CopyMark? { CopyMark(try bookmark(CopyMark.bookmarkPrefix + list)) }

  /// The lists that have a replica's mark, and had one before this transaction.
  func copyMarks(by replica: String) throws -> [(list: String, mark: CopyMark)] {
    try bookmarks(withPrefix: CopyMark.bookmarkPrefix).compactMap { list, _ in
      try copyMark(of: list).flatMap { $0.replica.hasSameBytes(as: replica) ? (list, $0) : nil }
    }
  }
}

extension ListWriter {
  /// Makes a copy an ordinary list of this store, with the items that it has, and any waiting edits. It takes no
  /// revision.
  ///
  /// Nothing overwrites it from then on: a feed that still has the list stops with ``ListDBError/Code/conflict``.
  public func detach(_ list: some TargetConvertible) throws {
    let list: String = try list.wholeList()
    _ = try range(of: Target(list: list))
    guard let mark = try copyMark(of: list) else {
      throw ListDBError(.invalidInput, "list \(quoted(list)) is not a copy")
    }
    transaction.setCopyMark(nil, of: list)
    guard try !copyMarks(by: mark.replica).isEmpty else { return try detachAll(copiedBy: mark.replica) }
    if !mark.isReleased { try requireSnapshot(for: mark.replica) }
  }

  /// Detaches all of a replica's lists, and forgets its source.
  package func detachAll(copiedBy replica: String) throws {
    for (list, _) in try copyMarks(by: replica) { transaction.setCopyMark(nil, of: list) }
    try setBookmark(ReplicaProgress.bookmarkPrefix + replica, to: nil)
    try becomeHome(inPlaceOfSourceOf: replica)
  }

  /// Takes on what a replica has heard of its home's devices and conflicts. The lists keep the edits that were waiting, so those
  /// count as applied.
  private func becomeHome(inPlaceOfSourceOf replica: String) throws {
    let copied: SenderLedger = .init(copiedBy: replica)
    for mark in try copied.marks(in: self) { try SenderLedger.devices.saveAtOwnRevision(mark, in: self) }
    try copied.trim(to: 0, in: self)
    for var conflict in try ListConflict.all(in: self) where conflict.replica == replica {
      conflict.replica = nil
      if conflict.isDismissed { transaction.forgetConflict(conflict.id) } else { transaction.save(conflict) }
    }
    guard try OutboxState(of: replica, in: self) != nil else { return }
    let outbox: OutboxTable = try session().outbox(of: replica)
    for (sender, last) in try outbox.senders()
    where try last > SenderLedger.devices.mark(of: sender, in: self)?.number ?? 0 {
      let mark: SenderMark = .init(key: sender, number: last, digest: try outbox.row(last)?.digest ?? "")
      try SenderLedger.devices.saveAtOwnRevision(mark, in: self)
    }
    try setBookmark(OutboxState.bookmarkPrefix + replica, to: nil)
    transaction.bookmarks.attachments.append { try OutboxTable(db: $0, replica: replica).removeAll() }
  }

  /// Notes that a replica's lists are no longer what its cursor says.
  func requireSnapshot(for replica: String) throws {
    var progress: ReplicaProgress? = try .init(named: replica, in: self)
    progress?.needsSnapshot = true
    try progress?.save(as: replica, in: self)
  }
}
