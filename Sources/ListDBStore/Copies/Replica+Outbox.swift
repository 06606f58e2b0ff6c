#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// Handing out the edits that wait.
extension Replica {
  /// One message, and the last edit that it has.
  package typealias Outgoing = (message: JSON, last: Int, digest: String)

  /// A message ends with the edit that takes it to this size.
  private static let messageBytes: Int = 512 << 10

  /// The edits that wait, as messages for ``ListHome/merge(_:)``, which merges them only in this order. Each is one line of JSON.
  ///
  /// They may be sent any number of times. An edit waits until the home's news shows it.
  ///
  /// - Parameter limit: The most messages to give. One has about 512 KiB of edits, or one larger edit.
  /// - Returns: Nothing if no edit waits.
  /// - Throws: ``ListDBError``.
  public func outbox(limit: Int = .max) throws -> [Data] {
    var (messages, last): ([Data], Int) = ([], 0)
    while messages.count < limit, let next = try nextMessage(after: last) {
      messages.append(Data(next.message.text.utf8 + [.lineFeed]))
      last = next.last
    }
    return messages
  }

  /// The first waiting edits that come after some number.
  package func nextMessage(after number: Int) throws -> Outgoing? {
    try store.read { reader in
      guard let state = try OutboxState(of: name, in: reader), state.source != nil else { return nil }
      let (table, start): (OutboxTable, Int) = (try reader.session().outbox(of: name), max(number, state.settled))
      var (edits, bytes): ([(label: OutboxMessage.Label, edit: JSON)], Int) = ([], 0)
      while bytes < Self.messageBytes, let row = try table.row(start + edits.count + 1) {
        edits.append((OutboxMessage.Label(row), try table.edit(row.number)))
        bytes += edits[edits.count - 1].edit.text.utf8.count
      }
      guard let first = edits.first?.label, let last = edits.last?.label else { return nil }
      // The first of all follows the mark that this copy has heard of. So a home that has gone back takes no more edits until the
      // copy has seen that, and has put the lost ones on record.
      let previous: OutboxMessage.Label? =
        start > state.settled
        ? try table.row(start).map(OutboxMessage.Label.init)
        : try SenderLedger(copiedBy: name).mark(of: first.sender, in: reader).map {
          OutboxMessage.Label(sender: $0.key, number: $0.number, digest: $0.digest)
        }
      return (OutboxMessage.json(from: state, after: previous, edits: edits), last.number, last.digest)
    }
  }

  /// The replicas of a store that have an outbox.
  package static func namesWithOutbox(in reader: ListReader) throws -> [String] {
    try OutboxState.all(in: reader.session().bookmarks).map(\.replica)
  }

  /// Its number, or `nil` if none waits.
  package func firstWaitingEdit() throws -> Int? {
    try store.read { reader in
      try OutboxState(of: name, in: reader).flatMap {
        try reader.session().outbox(of: name).row($0.settled + 1)?.number
      }
    }
  }

  package func waitingCount() throws -> Int {
    try store.read { reader in
      guard let state = try OutboxState(of: name, in: reader) else { return 0 }
      return max(0, try (reader.session().outbox(of: name).last()?.number ?? 0) - state.settled)
    }
  }

  /// Whether an edit is still in the outbox, and waiting.
  package func isWaiting(_ number: Int, digest: String) throws -> Bool {
    try store.read { reader in
      try number > OutboxState(of: name, in: reader)?.settled ?? .max
        && reader.session().outbox(of: name).row(number)?.digest == digest
    }
  }

  /// For a transport that learns from the home itself whether it merges edits, and of which lists. `isHeard` says that the home
  /// has just said so. It writes only if that is news, or the last such time is long past.
  package func noteHome(source: String?, lists: [Key]?, mergesEdits: Bool, isHeard: Bool) throws {
    func changed(in reader: ListReader) throws -> OutboxState? {
      let saved: OutboxState? = try .init(of: name, in: reader)
      guard saved != nil || mergesEdits else { return nil }
      var state: OutboxState = saved ?? OutboxState()
      let now: Int = wallClockMilliseconds()
      (state.isEditable, state.lists, state.source) = (mergesEdits, lists, state.source ?? source)
      state.sourceName = sourceName ?? state.sourceName
      state.base = try ReplicaProgress(named: name, in: reader)?.cursor ?? state.base
      if isHeard, abs(now - (state.heard ?? 0)) >= Self.heardMilliseconds { state.heard = now }
      return state.json == saved?.json ? nil : state
    }
    guard try store.read(changed) != nil else { return }
    try store.write { writer in
      writer.transaction.isFromElsewhere = true
      try changed(in: writer)?.save(as: name, in: writer)
    }
  }

  private static let heardMilliseconds: Int = 10_000
}
