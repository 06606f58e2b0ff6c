/// Joins live results to their base. They share its group, so one round of the subscriber table serves both, and
/// nobody sees them apart.
@MainActor
final class ResultSource<Item: ListElement>: DerivedRowSource {
  let base: AdapterCore
  let rows: ResultRows<Item>
  /// False while the base shows a draft, which may never be committed.
  private var isLoaded: Bool = false

  init(of base: AdapterCore, rules: ResultRules<Item>) {
    self.base = base
    rows = ResultRows(rules: rules)
    guard base.source.batching?.showsDraft == true else {
      _ = load()
      return
    }
    rearrange { [unowned self] in load() }
  }

  var store: ListStore { base.source.store }
  var target: Target { Target(list: base.target.list) }
  var group: AdapterGroup { base.source.group }
  var layout: Layout { rows.layout }
  var showsWholeTarget: Bool { base.source.showsWholeTarget }

  func flatRange(of scope: Scope) -> Range<Int>? { base.source.flatRange(of: base.scope).map { _ in 0..<rows.count } }

  func positions(of scope: Scope) -> Range<Int> { 0..<rows.count }

  func sections(of scope: Scope) -> [SectionInfo] { rows.layout.sectionInfos }

  func refresh() throws { try base.source.refresh() }

  func deliverWaiting() { base.source.deliverWaiting() }

  func setFilter(_ filter: ((Item) -> Bool)?) {
    rearrange { [rows, base] in
      rows.rules.filter = filter
      return rows.arrange(resorting: false, in: base.source.layout)
    }
  }

  func setSort(_ sort: ((Item, Item) -> Bool)?) {
    rearrange { [rows, base] in
      rows.rules.sort = sort
      return rows.arrange(resorting: true, in: base.source.layout)
    }
  }

  func follow(_ change: ListChange) -> ListChange? {
    guard isLoaded else { return nil }
    let (start, baseRows): (Int, any RowLookup) = (base.source.positions(of: base.scope).lowerBound, base.source.rows)
    let oldCount: Int = rows.count
    let effect: NetEffect = rows.follow(change, in: base.source.layout) { baseRows[start + $0] }
    var own: ListChange? = effect.change(
      of: target, from: change.isCreated ? nil : 0..<oldCount, to: change.isDropped ? nil : 0..<rows.count,
      layout: layout, info: change.info)
    own?.animated = change.animated
    own?.isReset = change.isReset
    return own?.isEmpty == false ? own : nil
  }

  /// The edit is made in the base, among the rows that are shown here.
  func perform(_ edit: @escaping AdapterEdit, for adapter: AdapterCore) throws {
    let isOrdered: Bool = rows.rules.sort != nil || rows.rules.grouping != nil
    let refusal: ListDBError? = isOrdered ? base.target.refusalToPlace(in: "these results") : nil
    try base.source.perform(
      { [rows] site in
        var narrowed: EditSite = site
        narrowed.view = EditSite.View(
          shows: { rows.position(of: $0) != nil }, knows: { rows.row(id: $0) != nil },
          refusalToPlace: refusal ?? site.view?.refusalToPlace)
        try edit(narrowed)
      }, for: base)
  }

  /// Just before the first row that is shown and still there, or else at the end.
  func front(of site: EditSite) throws -> Int {
    for position in 0..<rows.count { if let index = try site.index(of: rows[position].id) { return index } }
    return site.range.upperBound
  }

  private func load() -> ResultRows<Item>.Difference {
    isLoaded = true
    let source: any RowSource = base.source
    rows.load(source.rows[source.positions(of: base.scope)], in: source.sections(of: base.scope))
    return rows.arrange(resorting: false, in: source.layout)
  }

  /// Changes the rows without a commit, as soon as no subscriber is being served and no batch drafted.
  private func rearrange(_ body: @escaping @MainActor () -> ResultRows<Item>.Difference) {
    afterDelivery { [weak self] in
      guard let self else { return }
      let (effect, changes): ResultRows<Item>.Difference = body()
      let info: CommitInfo = .init(cursor: Cursor(revision: group.revision), process: CommitInfo.thisProcess)
      guard
        let change = effect.change(
          of: target, with: changes, count: rows.count, existed: true, layout: layout, info: info),
        !change.isEmpty
      else { return }
      let adapter: AdapterCore? = group.derivedAdapters.first { $0.source === self }
      publish([AdapterNews(adapter: adapter, notice: .change(change))], revision: group.revision)
    }
  }
}
