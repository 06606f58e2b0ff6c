/// The rows of a live window. The router tells it only that its list has changed, and it reads the rows that it needs, so
/// that a huge commit elsewhere in the list is never loaded.
@MainActor
final class WindowMirror: RowSource, CommitFollower {
  let router: CommitRouter
  let group: AdapterGroup
  let rows: RowTable
  let arrivals: WindowArrivals = .init()
  private(set) var state: WindowState
  var needsReset: Bool = false
  /// What has been asked of it, and is not shown yet.
  private var request: WindowState.Request?

  init(store: ListStore, state: WindowState, decoder: any RowDecoder) throws {
    let held: [HeldRow] = decoder.hold(state.rows.map(\.record))
    try held.requireFittingModel()
    (router, self.state) = (.of(store), state)
    group = AdapterGroup(store: store, revision: state.listRevision)
    rows = RowTable(held, decoder: decoder)
    router.attach(self)
  }

  var target: Target { state.target }
  var shown: Cursor { state.cursor ?? Cursor(revision: 0) }
  var watch: Watch? { nil }
  var layout: Layout { state.layout }
  var showsWholeTarget: Bool { false }

  func flatRange(of scope: Scope) -> Range<Int>? { layout.region(of: scope.part)?.range }

  /// A window is the only adapter of its group, so all rows are its own.
  func positions(of scope: Scope) -> Range<Int> { 0..<rows.count }

  func flatIndex(ofRow index: Int, in scope: Scope) -> Int {
    state.rows.isEmpty ? state.firstIndex : state.rows[index].index
  }

  /// The sections that have rows in the window, and the empty ones among them.
  func sections(of scope: Scope) -> [SectionInfo] {
    var sections: [SectionInfo] = []
    for section in allSections {
      let part: Range<Int> = section.range.clamped(to: state.range)
      let position: Int = section.range.lowerBound
      let isAmongRows: Bool =
        (position > state.range.lowerBound || position == 0 && state.range.lowerBound == 0)
        && (position < state.range.upperBound || state.range.upperBound == state.total)
      guard !part.isEmpty || (section.range.isEmpty && isAmongRows) else { continue }
      sections.append(
        SectionInfo(index: sections.count, range: part.shifted(by: -state.range.lowerBound), heading: section.heading))
    }
    return sections
  }

  var allSections: [SectionInfo] { state.sections }

  /// If the window skips the section at a position, the nearest that it shows: the one before, or else the one after.
  func openSection(insteadOf position: Int) -> Key? {
    guard state.skipsCollapsed, layout.sections[position].heading.isCollapsed else { return nil }
    func isOpen(_ section: SectionList.Section) -> Bool { !section.heading.isCollapsed }
    return (layout.sections[..<position].last(where: isOpen) ?? layout.sections[position...].first(where: isOpen))?
      .heading.id
  }

  /// Grows the window at one end. Past `limit` rows, it lets go of rows at the other.
  func grow(by count: Int, earlier: Bool, limit: Int?) throws {
    request = request ?? WindowState.Request()
    request?.pages.append(WindowPaging.Page(isEarlier: earlier, count: count, limit: limit))
    // A commit that is waiting turns the page too, from the rows that the caller saw.
    if !router.isBusy { try router.catchUp() }
    try showRequest()
  }

  /// Forgets any pages that were waiting to be turned.
  func move(to extent: WindowExtent) throws {
    if !router.isBusy { try router.catchUp() }
    request = WindowState.Request(extent: extent)
    try showRequest()
  }

  /// A window that is the store's only follower has nobody to keep in step with, and goes straight to the latest commit.
  func advance(through commit: ListCommit) throws -> Delivery? {
    try read(.commit(commit.info.cursor, orLatest: !router.hasSeveralFollowers))
  }

  func reset() throws -> Delivery? { try read(.reset) }

  private func showRequest() throws {
    func show() throws { if request != nil { try read(.commit(router.cursor ?? shown, orLatest: false))?.send() } }
    guard router.isBusy else { return try router.holdingCommits(show) }
    router.whenIdle { [weak self] in
      do { try show() } catch { self?.report(ListDBError(wrapping: error)) }
    }
  }

  private func read(_ goal: WindowState.Goal) throws -> Delivery? {
    var request: WindowState.Request = exchange(&self.request, with: nil) ?? WindowState.Request()
    (request.goal, request.arrivals) = (goal, arrivals.ids)
    let update: (state: WindowState, change: ListChange?) = try state.refreshed(in: store, request)
    let old: WindowState = exchange(&state, with: update.state)
    arrivals.forget(upTo: shown.revision)
    guard update.change != nil || old.listRevision != state.listRevision || old.range != state.range else { return nil }
    if old.target != target { for adapter in group.adapters { adapter.scope = .part(target.part) } }
    var change: ListChange? = update.change
    change?.animated = router.hints.isAnimated
    if let change { rows.apply(change) }
    let notice: SubscriberTable.Notice = change.map { .change($0) } ?? .sectionsChanged
    return delivery(of: group.adapters.map { AdapterNews(adapter: $0, notice: notice) }, revision: state.listRevision)
  }
}

/// The rows that edits through a window have brought to its list, which it keeps in sight. The thread that commits them
/// notes them here.
final class WindowArrivals: Sendable {
  private let byRevision: Locked<[Int: Set<Key>]> = .init([:])

  fileprivate var ids: Set<Key> { byRevision.withLock { Set($0.values.joined()) } }

  func add(_ ids: [Key], at revision: Int) { byRevision.withLock { $0[revision, default: []].formUnion(ids) } }

  fileprivate func forget(upTo revision: Int) { byRevision.withLock { $0 = $0.filter { $0.key > revision } } }
}
