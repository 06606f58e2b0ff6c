import Dispatch

/// Reads a store's commits off the main actor, and hands them over there.
///
/// One *round* is under way at a time, so a busy main actor makes nothing pile up:
/// 1. A wake-up, or ``lookForNews()``, begins a round on a background thread, from the router's place. If a round is
///    under way already, it only sets `wantsAnotherRound`.
/// 2. The news is taken from the announcement, or read from the store. With none, the round ends here.
/// 3. On the main actor, the news is dropped if the router has moved meanwhile, as it does for a write that is made
///    there. Otherwise the router receives it, and moves.
/// 4. The round ends. Another begins if one was wanted, or if the news was dropped.
///
/// `state`'s lock guards all that both sides touch. It is never held during a read or a delivery.
final class BackgroundFeedReader: WakeupObserver {
  typealias Outcome = Result<CommitReader.Batch, ListDBError>

  private struct Round {
    let place: CommitReader
    let moveCount: Int
    var transientErrors: TransientErrorFilter
  }

  private struct State {
    var place: CommitReader?
    /// How often the router has moved.
    var moveCount: Int = 0
    var isInRound: Bool = false
    var wantsAnotherRound: Bool = false
    var transientErrors: TransientErrorFilter = .init()
    /// An error that lasts is reported once, not at every poll.
    var lastError: ListDBError?
  }

  private let state: Locked<State> = .init(State())
  private let store: ListStore
  private let receive: @MainActor (Outcome) -> Void
  @MainActor private var listener: Wakeups.Listener?

  init(store: ListStore, receive: @escaping @MainActor (Outcome) -> Void) {
    (self.store, self.receive) = (store, receive)
  }

  /// Says where the router has got to. The first call starts listening.
  @MainActor
  func move(to place: CommitReader) {
    state.withLock { state in
      state.place = place
      state.moveCount += 1
    }
    if listener == nil { listener = store.listen(to: .forMainActor, with: self) }
  }

  /// Begins a round without waiting for a wake-up.
  func lookForNews() {
    WorkQueue.reads.submit { [weak self] in
      if let delivery = self?.storeMayHaveChanged(announcing: nil) { DispatchQueue.main.async { delivery() } }
    }
  }

  func storeMayHaveChanged(announcing announcement: Announcement?) -> Wakeups.Delivery? {
    var announcement: Announcement? = announcement
    while let round = beginRound() {
      if let outcome = announced(exchange(&announcement, with: nil), in: round) ?? read(in: round) {
        // It may wait long for the main actor, so it does not keep the store open.
        return { [weak self, moveCount = round.moveCount] in self?.deliver(outcome, readAt: moveCount) }
      }
      guard endRound() else { break }
    }
    return nil
  }

  private func beginRound() -> Round? {
    state.withLock { state in
      state.wantsAnotherRound = state.isInRound
      guard !state.isInRound, let place = state.place else { return nil }
      state.isInRound = true
      return Round(place: place, moveCount: state.moveCount, transientErrors: state.transientErrors)
    }
  }

  private func announced(_ announcement: Announcement?, in round: Round) -> Outcome? {
    guard let announcement, !store.isSuspended else { return nil }
    return round.place.batch(announcedBy: announcement).map(Outcome.success)
  }

  private func read(in round: Round) -> Outcome? {
    var transientErrors: TransientErrorFilter = round.transientErrors
    var news: CommitReader.Batch?
    var failure: ListDBError?
    do {
      news = try transientErrors.filter { try round.place.nextBatch(in: store) } ?? nil
    } catch {
      failure = ListDBError(wrapping: error)
    }
    let previousFailure: ListDBError? = state.withLock { state in
      state.transientErrors = transientErrors
      return exchange(&state.lastError, with: failure)
    }
    guard let failure else { return news.map(Outcome.success) }
    return failure == previousFailure ? nil : .failure(failure)
  }

  @MainActor
  private func deliver(_ outcome: Outcome, readAt moveCount: Int) {
    let isStale: Bool = state.withLock { $0.moveCount != moveCount }
    if isStale { state.withLock { $0.lastError = nil } } else { receive(outcome) }
    if endRound() || isStale { lookForNews() }
    // Freeing a large commit's items takes longer than telling their indices.
    if case .success(let batch) = outcome,
      batch.commits.contains(where: { $0.effect.old.count + $0.effect.new.count > 4096 })
    {
      DispatchQueue.global().asyncAfter(deadline: .now() + 0.1) { withExtendedLifetime(batch) {} }
    }
  }

  /// Returns whether another is wanted.
  private func endRound() -> Bool {
    state.withLock { state in
      state.isInRound = false
      return state.wantsAnotherRound
    }
  }
}
