import Observation

/// The adapters that share a ``RowSource``: one that was opened, and the sections and slices that were cut from it.
/// The live results of any of them are served with them.
@MainActor
final class AdapterGroup: Observable {
  let subscribers: SubscriberTable
  fileprivate var members: [Weak<AdapterCore>] = []
  /// Each comes after its base.
  fileprivate var derivedMembers: [Weak<AdapterCore>] = []
  fileprivate var nextSweep: Int = 16
  fileprivate var lastRevision: Int
  private let registrar: ObservationRegistrar = .init()

  /// What keeps its automatic query in the store, if it shows one.
  var lease: QueryLease?

  init(store: ListStore, revision: Int) {
    subscribers = SubscriberTable(store: store)
    lastRevision = revision
  }

  var adapters: [AdapterCore] { members.live }
  /// The live results, which have sources of their own.
  var derivedAdapters: [AdapterCore] { derivedMembers.live }

  /// The last commit to the list that is shown.
  var revision: Int {
    registrar.access(self, keyPath: \.revision)
    return lastRevision
  }

  /// Gives the adapters the names that their parts of a list have after some renames. It returns the way to undo that.
  @discardableResult
  func follow(_ renames: [Rename], in list: String) -> () -> Void {
    let before: [(adapter: AdapterCore, scope: Scope)] = renames.isEmpty ? [] : adapters.map { ($0, $0.scope) }
    for (adapter, scope) in before {
      let part: Part = Target(list: list, part: scope.part).following(renames).part
      adapter.scope = scope.unnamedID.map { .unnamed(id: $0, parent: part) } ?? .part(part)
    }
    return { for (adapter, scope) in before { adapter.scope = scope } }
  }

  fileprivate func invalidateObservers() { registrar.withMutation(of: self, keyPath: \.revision) {} }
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
    guard adapter.derivedSource == nil else {
      group.derivedMembers = (group.derivedAdapters + [adapter]).map { Weak(object: $0) }
      return
    }
    group.members.append(Weak(object: adapter))
    if group.members.count >= group.nextSweep && !router.isBusy { forgetReleasedAdapters() }
  }

  /// Brings live results up to a commit that the rows already show, and gives what is left to tell of it.
  func delivery(of ownNews: [AdapterNews], revision: Int) -> Delivery {
    let allNews: [AdapterNews] = group.derivedMembers.isEmpty ? ownNews : passOnToResults(ownNews)
    var notices: [ObjectIdentifier: [SubscriberTable.Notice]] = [:]
    for news in allNews {
      guard let notice = news.notice, let adapter = news.adapter else { continue }
      if case .change(let change) = notice, change.isCreated || change.count > 0 { adapter.hasExisted = true }
      guard !group.subscribers.isEmpty else { continue }
      notices[ObjectIdentifier(adapter)] = [notice]
      guard case .change(let change) = notice else { continue }
      // Live results leave out the rows that cannot be decoded, so they have none to report. Lazy rows report
      // their own.
      for item in adapter.derivedSource != nil || rows.isLazy ? [] : change.items {
        if let error = rows.row(id: item.id)?.error { notices[ObjectIdentifier(adapter)]?.append(.error(error)) }
      }
    }
    if group.members.hasReleased { forgetReleasedAdapters() }
    group.lastRevision = revision
    let round: Delivery = group.subscribers.delivery { notices[ObjectIdentifier($0)] ?? [] }
    return Delivery(
      prepare: { [group] in
        group.invalidateObservers()
        for news in allNews { news.adapter?.invalidateObservers() }
        round.prepare()
      }, callSubscribers: round.callSubscribers)
  }

  /// Takes live results through their bases' changes, and adds their news.
  private func passOnToResults(_ ownNews: [AdapterNews]) -> [AdapterNews] {
    var allNews: [AdapterNews] = ownNews
    for adapter in group.derivedAdapters {
      guard let results = adapter.derivedSource,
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
    adaptersDidGo()
  }
}

/// Outside the main actor, where each call of a closure would first check that it is on it.
extension [Weak<AdapterCore>] {
  fileprivate var live: [AdapterCore] { compactMap { $0.object } }
  fileprivate var hasReleased: Bool { contains { $0.object == nil } }
}

extension AdapterGroup {
  /// Rows never vanish unheard.
  func warnUnlessHeard(of error: ListDBError) {
    guard !subscribers.hasSubscriber(to: .error) else { return }
    warn("a row is left out, and nothing is subscribed to onError: \(error.message)")
  }
}
