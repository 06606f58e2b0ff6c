/// Follows part of a target, for code that may block. ``ListWindow`` is the adapter for the main actor.
///
/// One thread may use it at a time.
public final class WindowFeed {
  private let store: ListStore
  private let waiter: Waiter
  private var state: WindowState

  /// Reads the window's first rows.
  public init(store: ListStore, target: some TargetConvertible, extent: WindowExtent) throws {
    self.store = store
    waiter = Waiter(store: store)
    state = try WindowState(store: store, target: target.target, extent: extent, skipsCollapsed: false)
  }

  /// The commit that the window shows.
  public var cursor: Cursor { state.cursor ?? Cursor(revision: 0) }

  /// The rows, with indices from 0.
  public var items: [StoredItem] { state.rows.enumerated().map { $1.at($0) } }

  /// The length of the whole target.
  public var totalCount: Int { state.total }

  /// The change since the last call, after waiting up to `timeout` seconds for one. It may fold several commits.
  public func next(timeout: Double = .infinity) throws -> ListChange? {
    try waiter.next(timeout: timeout) {
      let change: ListChange?
      (state, change) = try state.refreshed(in: store)
      return (change.map { [$0] } ?? [], true)
    }.first
  }
}
