import Observation

/// The part of an adapter that does not depend on its item type.
@MainActor
class AdapterCore: Observable {
  let source: any RowSource
  let scope: Scope
  let router: CommitRouter
  /// For an unnamed slice, a slice with an empty name, which no named slice has.
  let target: Target
  /// Whether it is live results, whose rows and sections are not the list's.
  let isDerived: Bool
  /// Whether the target has been there at any time since the adapter was made.
  var hasExisted: Bool
  /// The unnamed slice that its insertions join: itself, or the one that it was cut from.
  var through: Int?
  /// The count that observers were last told of.
  private var publishedCount: Int
  private let registrar: ObservationRegistrar = ObservationRegistrar()

  init(source: any RowSource, scope: Scope) {
    self.source = source
    self.scope = scope
    router = .of(source.store)
    target = Target(list: source.target.list, part: scope.unnamedID == nil ? scope.part : .slice(Key("")))
    isDerived = source is any DerivedRowSource
    hasExisted = source.flatRange(of: scope) != nil
    through = scope.unnamedID
    publishedCount = source.positions(of: scope).count
    source.register(self)
  }

  /// Where the adapter's items are among the source's rows. Every read of them comes through here, and so is observed.
  var held: Range<Int> {
    registrar.access(self, keyPath: \AdapterCore.held)
    return source.positions(of: scope)
  }

  /// Observed apart from the rows, since most commits leave it as it is.
  var count: Int {
    registrar.access(self, keyPath: \AdapterCore.count)
    return source.positions(of: scope).count
  }

  var shown: ShownRows { shown(at: held) }

  /// Whether an edit that is made now will commit after other commits may have been shown.
  var editsLate: Bool { router.batch?.isLate == true }

  func shown(at positions: Range<Int>) -> ShownRows {
    ShownRows(source: source, range: positions, target: target, isLate: editsLate)
  }

  var layout: Layout {
    _ = held
    return source.layout
  }

  var sections: [SectionInfo] {
    _ = held
    return source.sections(of: scope)
  }

  func invalidateObservers() {
    registrar.withMutation(of: self, keyPath: \AdapterCore.held) {}
    guard exchange(&publishedCount, with: source.positions(of: scope).count) != publishedCount else { return }
    registrar.withMutation(of: self, keyPath: \AdapterCore.count) {}
  }

  func row(at index: Int) -> HeldRow? {
    let range: Range<Int> = held
    return index >= 0 && index < range.count ? source.rows[range.lowerBound + index] : nil
  }

  func index(of id: String) -> Int? {
    let range: Range<Int> = held
    return source.rows.position(of: id).flatMap { range.contains($0) ? $0 - range.lowerBound : nil }
  }

  func subscribe(
    _ owner: AnyObject, to topic: SubscriberTable.Topic, onChange action: @escaping @MainActor (ListChange) -> Void
  ) {
    source.group.subscribers.add(owner, to: self, topic: topic) { if case .change(let change) = $0 { action(change) } }
  }

  func subscribe(_ owner: AnyObject, onFoldedChange action: @escaping @MainActor (ListChange) -> Void) {
    var fold: ChangeFold?
    router.foldCommits(for: self)
    source.group.subscribers.add(owner, to: self, topic: .foldedChange) { [weak owner, weak self] notice in
      if case .caughtUp = notice { exchange(&fold, with: nil)?.result(withSections: self?.sections ?? []).map(action) }
      guard case .change(let change) = notice, fold?.add(change) == nil else { return }
      fold = ChangeFold(change)
      self?.source.group.afterWaitingCommits {
        if let owner, let self {
          self.source.group.subscribers.send(.caughtUp, to: owner, of: self, topic: .foldedChange)
        }
      }
    }
  }

  /// For state that must be up to date before anyone else hears of a change. That is `nil` if it is not known which rows
  /// have come, gone or changed.
  func keepInStep(_ owner: AnyObject, _ action: @escaping @MainActor (ListChange?) -> Void) {
    source.group.subscribers.add(owner, to: self, topic: .derivedState) { [isLazy = source.rows.isLazy] notice in
      if case .change(let change) = notice { action(isLazy && change.isReset ? nil : change) }
      if case .rowsUnknown = notice { action(nil) }
    }
  }

  func unsubscribe(_ owner: AnyObject, from topics: SubscriberTable.Topic...) {
    source.group.subscribers.remove(owner, from: self, topics: topics)
  }

  var flatRange: Range<Int>? {
    _ = held
    return source.flatRange(of: scope)
  }

  /// The source, for a batch or a slice.
  func batchingSource() throws -> any BatchingRowSource {
    guard let batching = source.batching else { throw ListDBError(.misuse, "this adapter has no batches or slices") }
    return batching
  }
}
