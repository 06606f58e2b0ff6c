#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// What waits in a store's outboxes, for an app to show.
///
/// ```swift
/// for try await status in store.outboxStatuses() {
///   print("\(status.count) edits wait;", status.isWaiting("milk", in: "shopping") ? "milk is one" : "milk is sent")
/// }
/// ```
public struct OutboxStatus: Sendable, Equatable {
  /// How many transactions the home has not yet confirmed.
  public private(set) var count: Int = 0
  /// When the copy last heard from its home, by this device's clock. With several homes it is the earliest of those times.
  /// `nil` if the store has no editable copy.
  public private(set) var lastHeard: Date?
  /// How many conflicts there are to apply again or dismiss.
  public var conflictCount: Int { conflictIDs.count }
  private var conflictIDs: [String] = []
  /// For each list, how many of the edits concern each item.
  private var concerns: [Key: [Key: Int]] = [:]
  /// For each outbox, the items of the waiting edits, by which the next reading goes on from this one.
  private var edits: [String: ArraySlice<WaitingEdit>] = [:]

  private struct WaitingEdit: Sendable, Equatable {
    let number: Int
    let digest: String
    let items: Set<Clash.Subject>
  }

  /// The status of a store in which nothing waits.
  public init() {}

  /// The lists whose items waiting edits concern, ordered by the bytes of their names.
  public var lists: [String] { concerns.keys.map(\.text).sorted { $0.utf8.lexicographicallyPrecedes($1.utf8) } }

  /// Whether a waiting edit has inserted, changed, moved or removed an item.
  public func isWaiting(_ id: String, in list: some TargetConvertible) -> Bool {
    id.inEitherCase { concerns[Key(list.target.list)]?[Key($0)] } != nil
  }

  /// The ids of all such items of a list, in no order.
  public func ids(in list: some TargetConvertible) -> [String] {
    concerns[Key(list.target.list)]?.keys.map(\.text) ?? []
  }

  /// Of the edits, it reads only those that are new.
  fileprivate mutating func update(from reader: ListReader) throws {
    let outboxes: [(replica: String, state: OutboxState)] = try OutboxState.all(in: reader.session().bookmarks)
    var known: [String: ArraySlice<WaitingEdit>] = exchange(&edits, with: [:])
    for (replica, state) in outboxes {
      let table: OutboxTable = try reader.session().outbox(of: replica)
      var waiting: ArraySlice<WaitingEdit> = known.removeValue(forKey: replica) ?? []
      // After a restore, the numbers may be those of other edits.
      let isContinued: Bool =
        try waiting.first?.number ?? 0 <= state.settled + 1
        && waiting.last.map { try table.row($0.number)?.digest == $0.digest } == true
      while let first = waiting.first, !isContinued || first.number <= state.settled {
        tally(waiting.removeFirst(), by: -1)
      }
      while let row = try table.row((waiting.last?.number ?? state.settled) + 1) {
        let edit: WaitingEdit = .init(
          number: row.number, digest: row.digest, items: try Self.items(of: row.number, in: table))
        tally(edit, by: 1)
        waiting.append(edit)
      }
      if !waiting.isEmpty { edits[replica] = waiting }
    }
    for edit in known.values.joined() { tally(edit, by: -1) }
    count = edits.values.reduce(0) { $0 + $1.count }
    lastHeard = outboxes.compactMap(\.state.heard).min().map { Date(timeIntervalSince1970: Double($0) / 1000) }
    conflictIDs = try reader.bookmarks(withPrefix: ListConflict.bookmarkPrefix).filter {
      $0.value["dismissed"] != true
    }.map(\.name)
  }

  private static func items(of number: Int, in table: OutboxTable) throws -> Set<Clash.Subject> {
    let steps: [RecordedEdit] = try OutboxEdit(number, in: table).steps
    return Set(steps.flatMap { step in step.edit.items.map { Clash.Subject(item: $0.id, of: step.list.text) } })
  }

  private mutating func tally(_ edit: WaitingEdit, by delta: Int) {
    for item in edit.items {
      let id: Key = .init(item.itemID ?? "")
      let count: Int = (concerns[item.list]?[id] ?? 0) + delta
      concerns[item.list, default: [:]][id] = count > 0 ? count : nil
      if concerns[item.list]?.isEmpty == true { concerns[item.list] = nil }
    }
  }
}

/// A store's ``OutboxStatus`` at first and after each change of it, by any process. It ends when its task is cancelled.
public struct OutboxStatuses: AsyncSequence, Sendable {
  let store: ListStore

  /// Reads the statuses in order.
  public struct AsyncIterator: AsyncIteratorProtocol {
    let store: ListStore
    var waiter: AsyncWaiter
    var last: OutboxStatus?
    var transientErrors: TransientErrorFilter = .init()

    /// The next status, or `nil` if the task is cancelled.
    public mutating func next() async throws -> OutboxStatus? {
      while !Task.isCancelled {
        if last != nil, await !waiter.wait() { break }
        let reading: Result<OutboxStatus, any Error>
        do {
          reading = .success(try await store.read { [last] in try $0.outbox(goingOnFrom: last ?? OutboxStatus()) })
        } catch is CancellationError {
          break
        } catch {
          reading = .failure(error)
        }
        guard let status = try transientErrors.filter(reading.get) else {
          last = last ?? OutboxStatus()
          continue
        }
        if exchange(&last, with: status) != status { return status }
      }
      return nil
    }
  }

  /// Starts with the present status.
  public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(store: store, waiter: AsyncWaiter(store: store)) }
}

extension ListReader {
  /// What waits to be sent to the homes of the store's copies. O(waiting edits). It has no history.
  public func outbox() throws -> OutboxStatus { try outbox(goingOnFrom: OutboxStatus()) }

  fileprivate func outbox(goingOnFrom earlier: OutboxStatus) throws -> OutboxStatus {
    var status: OutboxStatus = earlier
    try status.update(from: self)
    return status
  }
}

extension ListStore {
  /// Follows what waits to be sent to the homes of the store's copies.
  public func outboxStatuses() -> OutboxStatuses { OutboxStatuses(store: self) }
}
