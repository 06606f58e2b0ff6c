import Observation

/// The adapters that share a ``RowSource``: one that was opened, and the sections and slices that were cut from it.
/// The live results of any of them are served with them.
///
/// Everything here runs on the main actor, so the only concurrency is re-entry: a subscriber or a batch may edit, and
/// so cause commits, in the middle of being served. ``isBusy`` is set for as long as either runs. A source then only
/// queues what comes, and whoever set the flag calls ``RowSource/drain()`` after clearing it. So each subscriber hears
/// of each commit in order, and while the adapters show exactly that commit.
@MainActor
final class AdapterGroup: Observable {
  let subscribers: SubscriberTable
  /// Whether subscribers are being called, or a batch is being drafted.
  var isBusy: Bool = false
  /// Whether an edit is running, and may be calling out to `modifyItem`'s closure.
  var isEditing: Bool = false
  /// The batch in progress that its source has joined.
  var batch: AdapterBatch?
  /// The completion of the local batch that is being delivered.
  var completion: Completion?
  fileprivate var members: [Weak<AdapterCore>] = []
  /// Each comes after its base.
  fileprivate var derivedMembers: [Weak<AdapterCore>] = []
  fileprivate var waitingForDelivery: [@MainActor () -> Void] = []
  fileprivate var nextSweep: Int = 16
  private var lastRevision: Int
  private let registrar: ObservationRegistrar = .init()

  init(store: ListStore, revision: Int) {
    subscribers = SubscriberTable(store: store)
    lastRevision = revision
  }

  var adapters: [AdapterCore] { members.live }

  /// The live results, which have sources of their own.
  var derivedAdapters: [AdapterCore] { derivedMembers.live }

  /// The last commit to the list that is shown.
  fileprivate(set) var revision: Int {
    get {
      registrar.access(self, keyPath: \.revision)
      return lastRevision
    }
    set { registrar.withMutation(of: self, keyPath: \.revision) { lastRevision = newValue } }
  }

  /// Runs an action once all the commits that are waiting have been shown. The group is busy now, and will be then.
  func afterWaitingCommits(_ action: @escaping @MainActor () -> Void) { waitingForDelivery.append(action) }

  func report(_ error: ListDBError) { subscribers.send { _ in [.error(error)] } }
}

/// What a commit did to one adapter. An adapter that it left alone has no news.
struct AdapterNews {
  /// Weak, so that a subscriber can release the adapter while others have yet to hear.
  weak var adapter: AdapterCore?
  /// `nil` if its rows only shifted, which concerns its observers alone.
  let notice: SubscriberTable.Notice?
}

/// How any source serves its group.
extension RowSource {
  func register(_ adapter: AdapterCore) {
    guard !adapter.isDerived else {
      group.derivedMembers = (group.derivedAdapters + [adapter]).map { Weak(object: $0) }
      return
    }
    group.members.append(Weak(object: adapter))
    if group.members.count >= group.nextSweep && !group.isBusy { forgetReleasedAdapters() }
  }

  /// Tells observers and subscribers of one commit, which the rows already show. The group is busy meanwhile.
  func publish(_ ownNews: [AdapterNews], revision: Int) {
    let allNews: [AdapterNews] = group.derivedMembers.isEmpty ? ownNews : passOnToResults(ownNews)
    var notices: [ObjectIdentifier: [SubscriberTable.Notice]] = [:]
    for news in allNews {
      guard let notice = news.notice, let adapter = news.adapter else { continue }
      notices[ObjectIdentifier(adapter)] = [notice]
      guard case .change(let change) = notice else { continue }
      if change.isCreated || change.count > 0 { adapter.hasExisted = true }
      // Live results leave out the rows that cannot be decoded, so they have none to report. Lazy rows report
      // their own.
      for item in adapter.isDerived || rows.isLazy ? [] : change.items {
        if let error = rows.row(id: item.id)?.error { notices[ObjectIdentifier(adapter)]?.append(.error(error)) }
      }
    }
    if group.members.hasReleased { forgetReleasedAdapters() }
    func tellObservers() {
      group.revision = revision
      for news in allNews { news.adapter?.invalidateObservers() }
    }
    group.subscribers.send(first: tellObservers) { notices[ObjectIdentifier($0)] ?? [] }
  }

  /// Shows what is waiting, unless a callback or a batch further up the stack will.
  func drain() {
    guard !group.isBusy else { return }
    deliverWaiting()
    if !group.waitingForDelivery.isEmpty { holdingCommits(group.waitingForDelivery.removeFirst()) }
  }

  /// For a caller that has nobody to throw to.
  func refreshReportingErrors() {
    do {
      try refresh()
    } catch {
      group.report(ListDBError(wrapping: error))
    }
  }

  /// Runs an action once the commits made so far are shown: at once, unless in a callback or a batch.
  func afterDelivery(_ action: @escaping @MainActor () -> Void) {
    group.waitingForDelivery.append(action)
    drain()
  }

  /// Keeps the rows as they are while `body` runs.
  func holdingCommits<Value>(_ body: @MainActor () throws -> Value) rethrows -> Value {
    let wasBusy: Bool = exchange(&group.isBusy, with: true)
    defer {
      group.isBusy = wasBusy
      drain()
    }
    return try body()
  }

  /// Takes live results through their bases' changes, and adds their news.
  private func passOnToResults(_ ownNews: [AdapterNews]) -> [AdapterNews] {
    var allNews: [AdapterNews] = ownNews
    for adapter in group.derivedAdapters {
      guard let results = adapter.source as? any DerivedRowSource,
        case .change(let change)? = allNews.first(where: { $0.adapter === results.base })?.notice,
        let own = results.follow(change)
      else { continue }
      allNews.append(AdapterNews(adapter: adapter, notice: .change(own)))
    }
    return allNews
  }

  private func forgetReleasedAdapters() {
    // Only their own source knows what the adapters leave behind.
    guard !(self is any DerivedRowSource) else { return }
    group.members.removeAll { $0.object == nil }
    group.nextSweep = 2 * group.members.count + 16
    batching?.forgetUnusedSlices()
  }
}

extension [any RowSource] {
  /// Keeps the rows of all as they are while `body` runs.
  @MainActor
  func holdingCommits<Value>(_ body: () throws -> Value) rethrows -> Value {
    var held: [any RowSource] = []
    for source in self where !exchange(&source.group.isBusy, with: true) { held.append(source) }
    defer {
      for source in held { source.group.isBusy = false }
      for source in held { source.drain() }
    }
    return try body()
  }
}

/// Outside the main actor, where each call of a closure would first check that it is on it.
extension [Weak<AdapterCore>] {
  fileprivate var live: [AdapterCore] { compactMap { $0.object } }
  fileprivate var hasReleased: Bool { contains { $0.object == nil } }
}
