/// Joins live results to their base. They share its group, so one round of the subscriber table serves both, and
/// nobody sees them apart.
@MainActor
final class ResultSource<Item: ListElement>: DerivedRowSource {
  let base: AdapterCore
  let rows: ResultRows<Item>
  /// False while the base shows a draft, which may never be committed.
  private var isLoaded: Bool = false
  private var hasWarned: Bool = false

  init(of base: AdapterCore, rules: ResultRules<Item>) {
    self.base = base
    rows = ResultRows(rules: rules)
    guard base.source.showsDraft else {
      _ = load()
      return
    }
    rearrange { [unowned self] in load() }
  }

  var layout: Layout { rows.layout }
  var isSearch: Bool { rows.rules.query?.search != nil }
  var isOrdered: Bool { rows.rules.isSorted || rows.rules.grouping != nil }

  func flatRange(of scope: Scope) -> Range<Int>? { base.source.flatRange(of: base.scope).map { _ in 0..<rows.count } }

  func positions(of scope: Scope) -> Range<Int> { 0..<rows.count }

  func sections(of scope: Scope) -> [SectionInfo] { rows.layout.sectionInfos }

  func setFilter(_ filter: ((Item) -> Bool)?) {
    rearrange { [rows, base] in
      rows.rules.filter = filter
      return rows.arrange(resorting: false, in: base.source.layout)
    }
  }

  func setSort(_ sort: ((Item, Item) -> Bool)?) {
    guard sort == nil || !rows.rules.keepsAncestors else {
      return router.whenIdle { [weak self] in
        let message: String = "results that keep ancestors have their outline's order, and take no sort"
        if self?.group.subscribers.hasSubscriber(to: .error) == false { warn(message) }
        self?.report(ListDBError(.invalidInput, message))
      }
    }
    rearrange { [rows, base] in
      rows.rules.sort = sort
      return rows.arrange(resorting: true, in: base.source.layout)
    }
  }

  func follow(_ change: ListChange) -> ListChange? {
    guard isLoaded else { return nil }
    let (start, baseRows): (Int, any RowLookup) = (base.source.positions(of: base.scope).lowerBound, base.source.rows)
    let oldCount: Int = rows.count
    let effect: NetEffect = rows.follow(change, in: base.source.layout) { index in
      let row: HeldRow = baseRows[start + index]
      warnOnce(of: row.error)
      return row
    }
    var own: ListChange? = effect.change(
      of: target, from: change.isCreated ? nil : 0..<oldCount, to: change.isDropped ? nil : 0..<rows.count,
      layout: layout, info: change.info)
    own?.animated = change.animated
    own?.isReset = change.isReset
    return own?.isEmpty == false ? own : nil
  }

  /// Results leave out a row that cannot be decoded.
  private func warnOnce(of error: ListDBError?) {
    if let error, !exchange(&hasWarned, with: true) { group.warnUnlessHeard(of: error) }
  }

  private func load() -> ResultRows<Item>.Difference {
    isLoaded = true
    let source: any RowSource = base.source
    let held: [HeldRow] = source.rows[source.positions(of: base.scope)]
    warnOnce(of: held.first { $0.error != nil }?.error)
    rows.load(held, in: source.sections(of: base.scope), of: source.layout)
    return rows.arrange(resorting: false, in: source.layout)
  }

  /// Changes the rows without a commit, as soon as no subscriber is being served and no batch drafted.
  private func rearrange(_ body: @escaping @MainActor () -> ResultRows<Item>.Difference) {
    router.whenIdle { [weak self] in
      guard let self else { return }
      let (effect, changes): ResultRows<Item>.Difference = body()
      let info: CommitInfo = .init(cursor: Cursor(revision: group.revision), process: CommitInfo.thisProcess)
      guard
        let change = effect.change(
          of: target, with: changes, count: rows.count, existed: true, layout: layout, info: info),
        !change.isEmpty
      else { return }
      let adapter: AdapterCore? = group.derivedAdapters.first { $0.source === self }
      delivery(of: [AdapterNews(adapter: adapter, notice: .change(change))], revision: group.revision).send()
    }
  }
}
