#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// The home's side of editing on several devices. It knows no network: it takes a device's messages, and gives it news.
///
/// ```swift
/// let home = ListHome(store: server, lists: ["shopping"])
/// let replica = Replica(store: phone, isEditable: true)
/// for message in try replica.outbox() { try home.merge(message) }
/// try replica.take(home.news(after: replica.cursor()))
/// ```
public struct ListHome: Sendable {
  /// What became of some messages' edits.
  public struct Report: Sendable, Equatable {
    /// How many were applied, or refused and put on record.
    public internal(set) var merged: Int = 0
    /// How many had been merged before.
    public internal(set) var repeated: Int = 0
    /// How many came before their turn. They stay in their outbox, and are merged when they are sent again after the copy has had news.
    public internal(set) var early: Int = 0
    /// How many conflicts were recorded.
    public internal(set) var conflicts: Int = 0
    /// The store's revision afterwards.
    public internal(set) var revision: Int = 0
  }

  let store: ListStore
  let lists: Set<Key>?
  /// The relay's stream that it is the home of, and the identity that it has there.
  package var stream: (name: String, source: String?)?

  /// A home of some of a store's lists, or of all. Devices get only those, and can change only those, also through a cascade.
  public init(store: ListStore, lists: [any TargetConvertible]? = nil) {
    (self.store, self.lists) = (store, lists.map { Set($0.map { Key($0.target.list) }) })
  }

  /// Applies the edits of a message from ``Replica/outbox(limit:)``, each exactly once and as one commit.
  ///
  /// An edit never fails for what it does: whatever loses is kept as a ``ListConflict``. It throws only if the message is
  /// malformed or meant for another home, or the store cannot be written.
  @discardableResult
  public func merge(_ message: Data) throws -> Report { try merge([OutboxMessage(JSON(line: Array(message)))]) }

  /// What a device at a cursor has yet to get, for ``Replica/take(_:)``: the commits since, or else a snapshot. These are the
  /// lines of `listdb tail --json`.
  public func news(after cursor: Cursor?) throws -> Data {
    // A bare revision does not show that the device has this very store's contents.
    guard cursor?.token != nil, case let feed = try ListFeed(store: store, after: cursor), !feed.startedWithReset else {
      return try snapshot()
    }
    (feed.lists, feed.isForCopies) = (lists, true)
    var (lines, encoder): (Data, FeedEncoder) = (Data(), FeedEncoder(lists: lists, after: 0))
    encoder.source = try store.read(FeedSource.init(of:))
    try encoder.start(at: feed.cursor, isReset: false, snapshot: nil) { lines.append(contentsOf: $0) }
    lines.append(.lineFeed)
    repeat {
      for change in try feed.poll() {
        guard !change.isReset else { return try snapshot() }
        lines.append(contentsOf: encoder.line(for: change).text.utf8 + [.lineFeed])
      }
    } while !feed.isCaughtUp
    return lines
  }

  /// The edits of several messages share their writes to the disk.
  package func merge(_ messages: [OutboxMessage]) throws -> Report {
    for message in messages { try requireOwn(message) }
    var run: MergeRun = .init(of: messages, at: self)
    return try run.finish()
  }

  package func requireOwn(_ message: OutboxMessage) throws {
    guard try message.source != stream?.source ?? store.read(FeedSource.init(of:)).id else { return }
    throw ListDBError(
      .conflict, "these edits are of another store's lists, and stay in their outbox; send them to that one")
  }

  private func snapshot() throws -> Data {
    var (lines, encoder): (Data, FeedEncoder) = (Data(), FeedEncoder(lists: lists, after: 0))
    try store.read { reader in
      try encoder.start(at: reader.cursor, isReset: true, snapshot: reader) { lines.append(contentsOf: $0) }
    }
    return lines + [.lineFeed]
  }
}
