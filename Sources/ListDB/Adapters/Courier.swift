import Dispatch

/// Reads news from a store off the main actor and carries it there, one parcel at a time, so that a busy main actor
/// makes nothing pile up.
final class Courier<Position: Sendable, Parcel: Sendable>: Sendable {
  private struct State {
    var position: Position?
    /// A parcel that was fetched from an earlier position is thrown away.
    var generation: Int = 0
    var isBusy: Bool = false
    var isWanted: Bool = false
    var patience: Patience = Patience()
    var lastError: ListDBError?
    var listener: Wakeups.Listener?
  }

  private let state: Locked<State> = Locked(State())
  private let store: ListStore
  private let fetch: @Sendable (Position, Session) throws -> Parcel?
  /// The parcel for a commit, if the commit is all that it takes from there.
  private let unpack: @Sendable (Position, Announcement) -> Parcel?
  private let deliver: @MainActor (Result<Parcel, ListDBError>) -> Void

  init(
    store: ListStore, fetch: @escaping @Sendable (Position, Session) throws -> Parcel?,
    unpack: @escaping @Sendable (Position, Announcement) -> Parcel? = { _, _ in nil },
    deliver: @escaping @MainActor (Result<Parcel, ListDBError>) -> Void
  ) {
    self.store = store
    self.fetch = fetch
    self.unpack = unpack
    self.deliver = deliver
    let listener: Wakeups.Listener = store.listen(to: .forAdapters) { [weak self] in self?.run($0) }
    state.withLock { $0.listener = listener }
  }

  /// Says where the main actor has got to.
  func move(to position: Position) {
    state.withLock {
      $0.position = position
      $0.generation += 1
    }
  }

  /// Looks for news without waiting for a wake-up.
  func hurry() {
    WorkQueue.reads.submit { [weak self] in
      if let delivery = self?.run(nil) { DispatchQueue.main.async { delivery() } }
    }
  }

  private func run(_ announcement: Announcement?) -> Wakeups.Delivery? {
    var announcement: Announcement? = announcement
    while let start = begin() {
      if let commit = exchange(&announcement, with: nil), !store.sessions.isSuspended,
        let parcel = unpack(start.position, commit)
      {
        return delivery(of: .success(parcel), generation: start.generation)
      }
      var patience: Patience = start.patience
      var result: Result<Parcel, ListDBError>?
      do {
        result = try patience.tolerate { try store.sessions.read { try fetch(start.position, $0) } }?.map {
          .success($0)
        }
      } catch {
        result = .failure(ListDBError(wrapping: error))
      }
      let news: Result<Parcel, ListDBError>? = state.withLock { state in
        state.patience = patience
        var error: ListDBError?
        if case .failure(let failure) = result { error = failure }
        // An error that lasts is reported once, not at every poll.
        let isRepeat: Bool = error != nil && error == state.lastError
        state.lastError = error
        return isRepeat ? nil : result
      }
      if let news { return delivery(of: news, generation: start.generation) }
      guard end() else { break }
    }
    return nil
  }

  /// It may wait long for the main actor, so it does not keep the store open.
  private func delivery(of news: Result<Parcel, ListDBError>, generation: Int) -> Wakeups.Delivery {
    { [weak self] in self?.arrive(news, generation: generation) }
  }

  @MainActor
  private func arrive(_ news: Result<Parcel, ListDBError>, generation: Int) {
    let isCurrent: Bool = state.withLock { $0.generation == generation }
    if isCurrent { deliver(news) } else { state.withLock { $0.lastError = nil } }
    if end() || !isCurrent { hurry() }
  }

  private func begin() -> (position: Position, generation: Int, patience: Patience)? {
    state.withLock { state in
      state.isWanted = state.isBusy
      guard !state.isBusy, let position = state.position else { return nil }
      state.isBusy = true
      return (position, state.generation, state.patience)
    }
  }

  /// Returns whether a wake-up came meanwhile.
  private func end() -> Bool {
    state.withLock { state in
      state.isBusy = false
      return state.isWanted
    }
  }
}
