/// The rows of a live window. It follows the feed by itself, so that a huge commit elsewhere in the list is never loaded.
///
/// Its ``WindowState`` is a value. A copy is brought up to date, and ``receive(_:)`` swaps it in on the main actor. The
/// ``BackgroundFeedReader`` does that for others' commits; for an edit or a page it is done at once, and whatever was
/// being read in the background is dropped. While the group is busy nothing is swapped in: `waiting` notes what was
/// asked, and the state is read afresh when the callback has returned.
@MainActor
final class WindowMirror: StoredRowSource, FeedFollower {
  typealias Update = (state: WindowState, change: ListChange?)

  let store: ListStore
  let group: AdapterGroup
  let rows: RowTable
  private(set) var state: WindowState
  let router: CommitRouter
  private let background: BackgroundFeedReader<WindowMirror>
  /// What was asked of it inside a callback, and waits until that has returned.
  private var waiting: WindowState.Request?
  /// That of the last batch through it that was not to be animated.
  private var unanimatedRevision: Int?

  init(store: ListStore, state: WindowState, decoder: any RowDecoder) {
    self.store = store
    self.state = state
    group = AdapterGroup(store: store, revision: state.listRevision)
    rows = RowTable(decoder.hold(state.rows.map(\.record)), decoder: decoder)
    router = .of(store)
    background = BackgroundFeedReader(store: store)
    background.move(self, to: state)
    background.lookForNews()
    router.attach(self)
  }

  var target: Target { state.target }

  var layout: Layout { state.layout }

  var showsWholeTarget: Bool { false }

  func flatRange(of scope: Scope) -> Range<Int>? { layout.region(of: scope.part)?.range }

  /// A window is the only adapter of its group, so all rows are its own.
  func positions(of scope: Scope) -> Range<Int> { 0..<rows.count }

  func flatIndex(at position: Int) -> Int? { state.rows[position].index }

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

  /// Every section of the target, with its range among the rows that the window could show.
  var allSections: [SectionInfo] {
    var start: Int = 0
    return layout.sections(in: target.part, range: layout.region(of: target.part)?.range ?? 0..<0).map { section in
      let count: Int = state.skipsCollapsed && section.isCollapsed ? 0 : section.count
      defer { start += count }
      return SectionInfo(index: section.index, range: start..<start + count, heading: section.heading)
    }
  }

  var listState: ListRevision { state.listState }

  func prepare(_ share: inout CommitShare, for steps: [EditStep], in writer: ListWriter) {
    let arrivals: WindowArrivals = .init(to: state)
    writer.add(arrivals)
    share.arrivals = arrivals
  }

  func didCommit(_ share: CommitShare, with receipt: Receipt) {
    if !share.isAnimated { unanimatedRevision = receipt.revision }
    guard state.hasPaged || waiting != nil else { return }
    waiting = waiting ?? WindowState.Request()
    waiting?.arrivals.formUnion(share.arrivals?.newIDs ?? [])
  }

  /// Grows the window at one end. Past `limit` rows, it lets go of rows at the other.
  func grow(by count: Int, earlier: Bool, limit: Int?) throws {
    waiting = waiting ?? WindowState.Request()
    waiting?.pages.append(WindowPaging.Page(isEarlier: earlier, count: count, limit: limit))
    try refresh()
  }

  func refresh() throws {
    router.pending.settle()
    try refresh(waiting ?? WindowState.Request())
  }

  /// Catches up with an edit that was made through any adapter of the store.
  func followOwnWrite() {
    do {
      try refresh(waiting ?? WindowState.Request(), afterOwnWrite: true)
    } catch {
      report(ListDBError(wrapping: error))
    }
  }

  /// Forgets any pages that were waiting to be turned.
  func move(to extent: WindowExtent) throws {
    router.pending.settle()
    try refresh(WindowState.Request(extent: extent))
  }

  func deliverWaiting() { if waiting != nil { followOwnWrite() } }

  nonisolated static func news(after state: WindowState, in store: ListStore) throws -> Update? {
    let update: Update = try state.refreshed(in: store)
    return update.state.cursor == state.cursor ? nil : update
  }

  /// Rows may have to enter from outside, and a commit does not list those.
  nonisolated static func news(after state: WindowState, announcedBy announcement: Announcement) -> Update? { nil }

  func receive(_ update: Update) {
    // That commit will refresh the window.
    guard !router.pending.isCommitting else { return }
    guard !group.isBusy else {
      waiting = waiting ?? WindowState.Request()
      return
    }
    let old: WindowState = exchange(&state, with: update.state)
    background.move(self, to: state)
    guard update.change != nil || old.listRevision != state.listRevision || old.range != state.range else { return }
    var change: ListChange? = update.change
    if exchange(&unanimatedRevision, with: nil) == state.listRevision { change?.animated = false }
    if let change { rows.apply(change) }
    let notice: SubscriberTable.Notice = change.map { .change($0) } ?? .sectionsChanged
    let news: [AdapterNews] = group.adapters.map { AdapterNews(adapter: $0, notice: notice) }
    holdingCommits { publish(news, revision: state.listRevision) }
  }

  func report(_ error: ListDBError) { group.report(error) }

  private func refresh(_ request: WindowState.Request, afterOwnWrite: Bool = false) throws {
    let mustWait: Bool = group.isBusy || router.pending.isCommitting
    waiting = mustWait ? request : nil
    if !mustWait { receive(try state.refreshed(in: store, request, afterOwnWrite: afterOwnWrite)) }
  }
}
