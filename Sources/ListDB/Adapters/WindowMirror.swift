/// The rows of a live window. It follows the feed by itself, so that a huge commit elsewhere in the list is never loaded.
@MainActor
final class WindowMirror: Mirror {
  private typealias Update = (state: WindowState, change: ListChange?)

  private(set) var state: WindowState
  private var courier: Courier<WindowState, Update>?
  /// What was asked of it inside a callback, and waits until that has returned.
  private var waiting: WindowState.Request?

  init(store: ListStore, state: WindowState, hold: @escaping @Sendable (Record) -> HeldRow) {
    self.state = state
    super.init(
      store: store, target: state.target, rows: RowTable(hold: hold),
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

  override func start(of site: EditSite) throws -> Int { try frontOfRows(at: site) }

  override func perform(for adapter: AdapterCore, _ edit: @escaping Edit) throws {
    var arrivals: [(id: String, motion: Motion)] = []
    let receipt: Receipt = try store.transact { writer in
      writer.transaction.observer = { edit in
        if case .insert(_, let records, let motion) = edit { arrivals += records.map { ($0.id, motion) } }
      }
      try writer.edit(target.list) { editor in
        try edit(site(for: adapter, in: editor, unnamed: UnnamedSlices()))
        // A replacement has its exact place, and a transfer names its section.
        try keepInSight(arrivals.filter { $0.motion == .plain || $0.motion == .move }.map(\.id), with: editor)
      }
    }.receipt
    if state.hasPaged || waiting != nil {
      waiting = waiting ?? WindowState.Request()
      waiting?.arrivals.formUnion(arrivals.filter { !$0.motion.keepsItem }.map { Key($0.id) })
    }
    hub.deliver(through: receipt)
  }

  /// Grows the window at one end. Past `limit` rows, it lets go of rows at the other.
  func grow(by count: Int, earlier: Bool, limit: Int?) throws {
    waiting = waiting ?? WindowState.Request()
    waiting?.pages.append(WindowPaging.Page(isEarlier: earlier, count: count, limit: limit))
    try refresh()
  }

  func refresh(to extent: WindowExtent? = nil) throws {
    let request: WindowState.Request = extent.map { .init(extent: $0) } ?? waiting ?? .init()
    waiting = isBusy ? request : nil
    guard !isBusy else { return }
    var next: WindowState = state
    let change: ListChange? = try store.sessions.read { try next.refresh(in: $0, request) }
    accept((next, change))
  }

  func refreshReportingErrors() {
    do {
      try refresh()
    } catch {
      report(ListDBError(wrapping: error))
    }
  }

  private func accept(_ update: Update) {
    guard !isBusy else {
      waiting = waiting ?? WindowState.Request()
      return
    }
    let old: WindowState = exchange(&state, with: update.state)
    courier?.move(to: state)
    guard update.change != nil || old.listRevision != state.listRevision || old.range != state.range else { return }
    if let change = update.change { rows.apply(change) }
    let news: News = .init(change: update.change, hasShifted: true, hasOtherSections: true)
    holdingCommits { publish(revision: state.listRevision) { _, _ in news } }
  }

  override func deliverWaiting() { if waiting != nil { refreshReportingErrors() } }
}
