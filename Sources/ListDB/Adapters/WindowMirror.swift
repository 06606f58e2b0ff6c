/// The rows of a live window. It follows the feed by itself, so that a huge commit elsewhere in the list is never loaded.
@MainActor
final class WindowMirror: Mirror {
  private typealias Update = (state: WindowState, change: ListChange?)

  private(set) var state: WindowState
  private var courier: Courier<WindowState, Update>?
  /// A refresh that was asked for inside a callback, with the extent to move to.
  private var isRefreshWaiting: Bool = false
  private var waitingExtent: WindowExtent?

  init(store: ListStore, state: WindowState, hold: @escaping @Sendable (Record) -> HeldRow) {
    self.state = state
    super.init(
      store: store, target: state.target, rows: RowTable(part: state.target.part, hold: hold),
      revision: state.listRevision)
    for item in state.rows { rows.insert(hold(item.record), at: rows.count) }
    courier = Courier(
      store: store,
      fetch: { old, session in
        var state: WindowState = old
        let change: ListChange? = try state.refresh(in: session)
        return state.cursor == old.cursor ? nil : (state, change)
      },
      deliver: { [weak self] result in
        switch result {
        case .success(let update): self?.accept(update)
        case .failure(let error): self?.report(error)
        }
      })
    courier?.move(to: state)
    courier?.hurry()
    hub.attach(self)
  }

  override var layout: Layout { state.layout }

  /// The sections that have rows in the window, and the empty ones among them.
  override func sections(of scope: Scope) -> [SectionInfo] {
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

  override func start(of site: EditSite) throws -> Int {
    guard state.range.lowerBound > 0 else { return site.range.lowerBound }
    for row in state.rows { if let index = try site.editor.index(of: row.id, within: site.range) { return index } }
    return min(site.range.upperBound, site.range.lowerBound + state.range.lowerBound)
  }

  /// Grows the window at one end. Past `limit` rows, it lets go of rows at the other.
  func grow(by count: Int, earlier: Bool, limit: Int?) throws {
    var extent: WindowExtent = waitingExtent ?? state.extent
    let count: Int = WindowExtent.bounded(count)
    let origin: Int = waitingExtent == nil ? state.anchorIndex : 0
    // An extent may reach past an end of the list, or have slid there, so a window grows from where it is.
    if waitingExtent == nil {
      let room: Int = limit == nil ? extent.offsets.count : state.range.count
      extent.offsets =
        if case .end = extent.anchor { -room..<0 } else { (0..<room).shifted(by: state.range.lowerBound - origin) }
    }
    var (lower, upper): (Int, Int) = (extent.offsets.lowerBound, extent.offsets.upperBound)
    if earlier {
      lower -= min(count, state.range.lowerBound)
    } else {
      upper += min(count, state.total - state.range.upperBound)
    }
    if let limit = limit.map(WindowExtent.bounded), upper - lower > limit {
      if earlier { upper = lower + limit } else { lower = upper - limit }
    }
    extent.offsets = lower..<upper
    // Once it no longer reaches the end, it holds on to a row, so that new rows at the end do not scroll it.
    if case .end = extent.anchor, upper < 0, waitingExtent == nil, let first = state.rows.first {
      extent = WindowExtent(
        anchor: .item(id: first.id, index: first.index),
        offsets: extent.offsets.shifted(by: origin - state.range.lowerBound))
    }
    try refresh(to: extent)
  }

  func refresh(to extent: WindowExtent? = nil) throws {
    guard !isBusy else {
      (isRefreshWaiting, waitingExtent) = (true, extent ?? waitingExtent)
      return
    }
    var next: WindowState = state
    next.extent = extent ?? next.extent
    let change: ListChange? = try store.sessions.read { try next.refresh(in: $0, extentChanged: extent != nil) }
    accept((next, change))
  }

  func refreshReportingErrors(to extent: WindowExtent? = nil) {
    do {
      try refresh(to: extent)
    } catch {
      report(ListDBError(wrapping: error))
    }
  }

  private func accept(_ update: Update) {
    guard !isBusy else {
      isRefreshWaiting = true
      return
    }
    let old: WindowState = exchange(&state, with: update.state)
    courier?.move(to: state)
    guard update.change != nil || old.listRevision != state.listRevision || old.range != state.range else { return }
    if let change = update.change { rows.apply(change) }
    holdingCommits { publish(revision: state.listRevision) { _, _ in (true, update.change) } }
  }

  override func drain() {
    if !isBusy && exchange(&isRefreshWaiting, with: false) {
      refreshReportingErrors(to: exchange(&waitingExtent, with: nil))
    }
  }
}
