import Dispatch

/// Who wants to hear from a list's adapters, in the order in which they subscribed. Owners and adapters are held weakly.
///
/// Every notification goes through here: of a list, section, slice or window; in memory or on a store; local or not.
///
/// A subscriber may subscribe, unsubscribe or release anything while it is called. So a round goes through the
/// subscriptions as they were when it began, and checks before each call that the subscription is still live.
@MainActor
final class SubscriberTable: WakeupObserver {
  /// An owner has one subscription to each topic of an adapter.
  enum Topic {
    case resize
    case change
    case foldedChange
    case error
    case ready
    case empty
    case batches
    case event
    case select
    /// State such as a selection, which must be up to date before anyone else hears of a change.
    case derivedState
  }

  enum Notice {
    /// Indirect because a change is large, and a notice is copied for every subscriber.
    indirect case change(ListChange)
    case error(ListDBError)
    case event(ListEvent)
    /// For one folding subscriber: all the commits that were waiting have been shown.
    case caughtUp
    /// For one subscriber: the batch has ended whose draft it saw.
    case draftEnded
    /// The adapter may show other sections, though it has no change set.
    case sectionsChanged
    /// Any of a lazy adapter's rows may be other than they were seen to be, and no change set says which.
    case rowsUnknown
    /// For one view: it has moved a row by itself, and the adapter is about to.
    case dragBegan(from: RowPath, to: RowPath)
    /// For that view: the adapter shows what became of the move.
    case dragEnded

    var endsDraft: Bool { if case .draftEnded = self { true } else { false } }
  }

  private struct Slot: Hashable {
    let owner: ObjectIdentifier
    let adapter: ObjectIdentifier
    let topic: Topic
  }

  private final class Subscription {
    let slot: Slot
    weak var owner: AnyObject?
    weak var adapter: AdapterCore?
    var action: (@MainActor (Notice) -> Void)?
    var hasSeenDraft: Bool = false

    init(slot: Slot) { self.slot = slot }

    var isLive: Bool { action != nil && owner != nil && adapter != nil }
  }

  private var subscriptions: [Subscription] = []
  private var bySlot: [Slot: Subscription] = [:]
  private var nextSweep: Int = 16
  private var isPatrolled: Bool = false
  private let store: ListStore
  /// Set while the store is suspended, to take up the patrol again when it resumes.
  private(set) var resumption: Wakeups.Listener?
  private static var patrolled: [Weak<SubscriberTable>] = []

  init(store: ListStore) { self.store = store }

  func add(_ owner: AnyObject, to adapter: AdapterCore, topic: Topic, action: @escaping @MainActor (Notice) -> Void) {
    let subscription: Subscription = Subscription(slot: slot(owner, adapter, topic))
    (subscription.owner, subscription.adapter, subscription.action) = (owner, adapter, action)
    subscription.hasSeenDraft = adapter.source.showsDraft
    bySlot.updateValue(subscription, forKey: subscription.slot)?.action = nil
    subscriptions.append(subscription)
    if subscriptions.count >= nextSweep { sweep() }
    if !exchange(&isPatrolled, with: true) { SubscriberTable.patrol(self) }
  }

  func remove(_ owner: AnyObject, from adapter: AdapterCore, topics: [Topic]) {
    for topic in topics { bySlot.removeValue(forKey: slot(owner, adapter, topic))?.action = nil }
  }

  var isEmpty: Bool { subscriptions.isEmpty }

  func hasSubscriber(to topics: Topic...) -> Bool {
    subscriptions.contains { $0.isLive && topics.contains($0.slot.topic) }
  }

  /// A round for those who are subscribed now, in which each gets the notices for its adapter.
  func delivery(_ notices: @escaping (AdapterCore) -> [Notice]) -> Delivery {
    Delivery(
      prepare: { [subscriptions] in self.call(subscriptions, derivedState: true, with: notices) },
      callSubscribers: { [subscriptions] in self.call(subscriptions, derivedState: false, with: notices) })
  }

  func send(_ notices: @escaping (AdapterCore) -> [Notice]) { delivery(notices).send() }

  /// No other subscriber may hear of it: inside a callback, a view that is still to get the current commit would show that
  /// twice.
  func draftDidEnd() {
    for subscription in subscriptions where exchange(&subscription.hasSeenDraft, with: false) && subscription.isLive {
      subscription.action?(.draftEnded)
    }
  }

  /// Calls one subscriber of an adapter, by default a view, and returns whether it is there.
  @discardableResult
  func send(_ notice: Notice, to owner: AnyObject, of adapter: AdapterCore, topic: Topic = .batches) -> Bool {
    guard let subscription = bySlot[slot(owner, adapter, topic)], subscription.isLive else { return false }
    subscription.action?(notice)
    return true
  }

  private func call(_ audience: [Subscription], derivedState: Bool, with notices: (AdapterCore) -> [Notice]) {
    var hasDead: Bool = false
    for subscription in audience where (subscription.slot.topic == .derivedState) == derivedState {
      guard let adapter = subscription.adapter, subscription.isLive else {
        hasDead = true
        continue
      }
      for notice in notices(adapter) where subscription.isLive { subscription.action?(notice) }
    }
    if hasDead { sweep() }
  }

  private func slot(_ owner: AnyObject, _ adapter: AdapterCore, _ topic: Topic) -> Slot {
    Slot(owner: ObjectIdentifier(owner), adapter: ObjectIdentifier(adapter), topic: topic)
  }

  /// A callback that captures its adapter keeps it alive, and nothing tells us when the owner goes. So one timer
  /// looks for released owners, for as long as any table has subscribers and its store is not suspended.
  private static func patrol(_ table: SubscriberTable) {
    patrolled.append(Weak(object: table))
    guard patrolled.count == 1 else { return }
    DispatchQueue.main.asyncAfter(deadline: .now() + 1) {
      for table in exchange(&patrolled, with: []).compactMap(\.object) {
        if !table.subscriptions.allSatisfy(\.isLive) { table.sweep() }
        table.isPatrolled = !table.subscriptions.isEmpty
        guard table.isPatrolled else { continue }
        if table.store.isSuspended { table.restUntilResumed() } else { patrol(table) }
      }
    }
  }

  private func restUntilResumed() {
    resumption = store.listen(to: .forMainActor, with: self)
    // Another thread may have resumed the store before there was a listener to hear of it.
    if !store.isSuspended { stopResting() }
  }

  nonisolated func storeMayHaveChanged(announcing announcement: Announcement?) -> Wakeups.Delivery? {
    { [weak self] in self?.stopResting() }
  }

  private func stopResting() {
    if exchange(&resumption, with: nil) != nil { SubscriberTable.patrol(self) }
  }

  private func sweep() {
    let live: [Subscription] = subscriptions.filter(\.isLive)
    bySlot = Dictionary(live.map { ($0.slot, $0) }) { $1 }
    subscriptions = live
    nextSweep = 2 * live.count + 16
  }
}
