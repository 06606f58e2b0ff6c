/// Subscriptions to an adapter's changes.
extension AdapterCore {
  /// The rows and sections that an adapter showed.
  private typealias Sight = (items: [StoredItem], range: Range<Int>?, layout: Layout)

  func subscribe(
    _ owner: AnyObject, to topic: SubscriberTable.Topic, onChange action: @escaping @MainActor (ListChange) -> Void
  ) {
    add(owner, to: topic) { if case .change(let change) = $0 { action(change) } }
  }

  func subscribe(_ owner: AnyObject, onFoldedChange action: @escaping @MainActor (ListChange) -> Void) {
    var fold: ChangeFold?
    add(owner, to: .foldedChange) { [weak owner, weak self] notice in
      if case .caughtUp = notice { exchange(&fold, with: nil)?.result(withSections: self?.sections ?? []).map(action) }
      guard case .change(let change) = notice, fold?.add(change) == nil else { return }
      fold = ChangeFold(change)
      // More commits may have come than were read with this one. The background reader reports any error.
      try? self?.router.catchUp()
      self?.router.whenIdle {
        if let owner, let self {
          self.source.group.subscribers.send(.caughtUp, to: owner, of: self, topic: .foldedChange)
        }
      }
    }
  }

  /// For state that must be up to date before anyone else hears of a change. That is `nil` if it is not known which rows
  /// have come, gone or changed.
  func keepInStep(_ owner: AnyObject, _ action: @escaping @MainActor (ListChange?) -> Void) {
    add(owner, to: .derivedState) { [isLazy = source.rows.isLazy] notice in
      if case .change(let change) = notice { action(isLazy && change.isReset ? nil : change) }
      if case .rowsUnknown = notice { action(nil) }
    }
  }

  func unsubscribe(_ owner: AnyObject, from topics: SubscriberTable.Topic...) {
    source.group.subscribers.remove(owner, from: self, topics: topics)
  }

  /// Whoever subscribes in a batch has seen its draft, and so first gets the change that leads on from that.
  private func add(
    _ owner: AnyObject, to topic: SubscriberTable.Topic, action: @escaping @MainActor (SubscriberTable.Notice) -> Void
  ) {
    guard source.showsDraft else { return source.group.subscribers.add(owner, to: self, topic: topic, action: action) }
    var seen: Sight? = sight
    source.group.subscribers.add(owner, to: self, topic: topic) { [unowned self] notice in
      let commit: ListChange? = if case .change(let change) = notice { change } else { nil }
      guard commit != nil || notice.endsDraft, let old = exchange(&seen, with: nil) else { return action(notice) }
      let new: Sight = sight
      let info: CommitInfo =
        commit?.info ?? CommitInfo(cursor: Cursor(revision: source.group.revision), process: CommitInfo.thisProcess)
      let effect: NetEffect = .init(old: old.items, oldLayout: old.layout, new: new.items, newLayout: new.layout)
      guard var change = effect.change(of: target, from: old.range, to: new.range, layout: new.layout, info: info),
        commit != nil || !change.isEmpty
      else { return }
      change.animated = commit?.animated ?? true
      action(.change(change))
    }
  }

  private var sight: Sight {
    let (range, layout): (Range<Int>?, Layout) = (source.flatRange(of: scope), source.layout)
    let items: [StoredItem] = zip(source.rows[source.positions(of: scope)], range ?? 0..<0).map {
      StoredItem(index: $1, section: layout.heading(at: $1).id.text, record: $0.record)
    }
    return (items, range, layout)
  }
}
