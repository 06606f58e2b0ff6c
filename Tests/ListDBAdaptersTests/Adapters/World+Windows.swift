import ListDB
import ListDBTestModel
import ListDBTesting
import Testing

@testable import ListDBTestHarness

/// A window of a ``World``, with a view and a subscriber, and what is known of where it must be.
@MainActor
final class WindowProbe {
  let window: ListWindow<Row>
  let target: Target
  let skipsCollapsed: Bool
  var openingCount = 0
  /// Which of all the rows its extent stands for, until it pages. That is not known for one around an item.
  var extent: (([String]) -> [String])?
  /// Its last paging. The direction is not known after an insertion of its own, which may count as one.
  var paging: (isEarlier: Bool?, limit: Int)?
  /// Its rows when it last caught up, and all that it could have shown then.
  var shown: (rows: [String], all: [String]) = ([], [])
  /// Its rows at each change since then.
  var steps: [(revision: Int, rows: [String])] = []
  let view = StrictListView<Row>()
  let subscriber: Subscriber

  init(store: ListStore, target: Target, extent: WindowExtent, skipsCollapsed: Bool) throws {
    window = try ListWindow(store: store, target: target, extent: extent, skippingCollapsed: skipsCollapsed)
    (self.target, self.skipsCollapsed, subscriber) = (target, skipsCollapsed, Subscriber(window))
    window.attach(view)
    window.subscribe(self, onChange: { [unowned self] in steps.append(($0.revision, window.ids)) })
  }

  func all(in model: Model) -> [String] {
    let hidden = skipsCollapsed && target.slice == nil ? model.collapsedSections.flatMap(model.ids(inSection:)) : []
    return model.ids(target).filter { !hidden.contains($0) }
  }
}

/// Opening windows, paging them and editing through them.
extension World {
  func openWindow() throws {
    try refresh()
    let target = random.chance(70) ? "l" : random.pick(model.targets)
    let (count, start) = (1 + random.below(4), random.below(6))
    var choices: [(WindowExtent, (([String]) -> [String])?)] = [
      (.first(count), { Array($0.prefix(count)) }), (.last(count), { $0.suffix(count) }),
      (.range(start..<start + count), { Array($0.dropFirst(start).prefix(count)) }),
    ]
    if let id = model.ids(target).randomElement(using: &random) { choices.append((.around(id: id, count: count), nil)) }
    let (extent, rows) = random.pick(choices)
    let probe = try WindowProbe(store: store, target: target, extent: extent, skipsCollapsed: random.chance(50))
    (probe.extent, probe.openingCount) = (rows, count)
    note("open a window on \(target) with \(probe.window.ids), skipping: \(probe.skipsCollapsed)")
    windows = windows.suffix(2) + [probe]
    try compare()
  }

  func pageWindow() throws {
    try refresh()
    guard let probe = windows.randomElement(using: &random) else { return }
    let (window, isEarlier, count) = (probe.window, random.chance(50), random.below(6))
    let (old, all, limit) = (window.windowRange, probe.all(in: model), random.chance(70) ? 2 + random.below(6) : nil)
    note("page \(window.ids) \(isEarlier ? "earlier" : "later") by \(count), limit \(limit as Any)")
    if isEarlier { try window.loadEarlier(count, limit: limit) } else { try window.loadLater(count, limit: limit) }
    let expected =
      isEarlier
      ? all[max(0, old.lowerBound - count)..<old.upperBound].prefix(limit ?? .max)
      : all[old.lowerBound..<min(all.count, old.upperBound + count)].suffix(limit ?? .max)
    try check(window.ids == Array(expected), "paging gave \(window.ids), not \(expected)")
    (probe.extent, probe.paging, probe.shown) = (nil, (isEarlier, limit ?? .max), (window.ids, all))
    try compare()
  }

  func editThroughWindow() throws {
    try refresh()
    guard let probe = windows.randomElement(using: &random), !probe.window.isEmpty else { return }
    if random.chance(40) { return try drag(in: probe.window, view: probe.view) }
    let (window, seen, new) = (probe.window, probe.window.ids, newID())
    let index = random.chance(30) ? nil : random.pick([0, random.below(seen.count + 1)])
    var expected = probe.all(in: model)
    let wasAtEnd = seen.last == expected.last
    expected.insert(new, at: index.map { window.windowRange.lowerBound + $0 } ?? expected.count)
    note("insert \(new) at \(index as Any) of the window \(seen)")
    if let index { try window.insertItem(Row(new), at: index) } else { try window.appendItem(Row(new)) }
    follow(CutModel.Step(from: model, to: try store.model()))
    try check(probe.all(in: model) == expected, "a window's insertion gave \(probe.all(in: model)), not \(expected)")
    if probe.paging != nil {
      try check(index != nil || !wasAtEnd || window.ids.last == new, "a paged window at the end missed its own append")
      probe.paging?.isEarlier = nil
      probe.shown = ([], [])
    }
    try compare()
  }

  func compare(_ probe: WindowProbe) throws {
    let (window, rows, all) = (probe.window, probe.window.ids, probe.all(in: model))
    try check(window.totalCount == all.count && rows == Array(all[window.windowRange]), "a window shows \(rows)")
    if let extent = probe.extent { try check(rows == extent(all), "a window shows \(rows), not \(extent(all))") }
    for step in exchange(&probe.steps, with: []).dropLast() {
      let allThen = probe.all(in: models[step.revision] ?? Model())
      try comparePaged(probe, rows: step.rows, all: allThen)
      probe.shown = (step.rows, allThen)
    }
    try comparePaged(probe, rows: rows, all: all)

    try check(probe.subscriber.copy == window.items, "the subscriber of a window missed a change")
    try compare(probe.view, with: window)
    probe.shown = (rows, all)
  }

  /// If the edits were all elsewhere, a paged window has the rows that it had, and follows the end that it was at.
  private func comparePaged(_ probe: WindowProbe, rows: [String], all: [String]) throws {
    guard let (isEarlier, limit) = probe.paging else { return }
    let old = probe.shown.rows
    let problem = "a paged window went from \(old) to \(rows) of \(all)"
    try check(rows.count <= limit, problem)
    try check(rows.count >= min(probe.openingCount, limit, all.count) || all.count == probe.shown.all.count, problem)
    guard !old.isEmpty, all.stretch(over: old) == old else { return }
    let (wasAtStart, wasAtEnd) = (old.first == probe.shown.all.first, old.last == probe.shown.all.last)
    guard wasAtStart || wasAtEnd else {
      let mayFill = old.count < min(probe.openingCount, limit)
      return try check(mayFill ? rows.stretch(over: old) == old : rows == old, problem)
    }
    let reach = all.stretch(over: old + [wasAtStart ? all.first! : old[0], wasAtEnd ? all.last! : old[0]])
    let fits = reach.count <= limit
    if wasAtEnd && (fits || isEarlier == false) { try check(rows.last == all.last, problem + ", and left the end") }
    // At its limit, it lets go of rows only to follow the end, if it last paged towards that.
    let mayEvict = !fits && wasAtEnd && isEarlier != true
    if !mayEvict { try check(rows.stretch(over: old) == old, problem) }
  }
}
