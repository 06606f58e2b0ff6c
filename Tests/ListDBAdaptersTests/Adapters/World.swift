import Foundation
import ListDB
import ListDBTestModel
import ListDBTesting
import Testing

@testable import ListDBTestHarness

/// A store with adapters and windows on its list `l`, beside a plain model of what each must show.
///
/// A test runs on the main actor without a pause, so adapters hear of the racing writer only when a step refreshes
/// them or edits through one. They are compared with the model at each such moment.
@MainActor
final class World {
  let sandbox: Sandbox
  let store: ListStore
  private let racer: ListStore
  private var generator: EditGenerator
  private var backup: Model?
  private var serial = 0
  private var log: [String]

  /// What the store holds, and what it held when the adapters last caught up.
  private(set) var model = Model()
  private(set) var shown = Model()
  /// What it held at each revision that changed the list.
  private(set) var models: [Int: Model] = [:]
  /// Whether the commits from `shown` to `model` may be gone.
  private(set) var hasGap = false
  var probes: [AdapterProbe] = []
  var windows: [WindowProbe] = []
  var random: Random

  init(seed: Int, backend: Backend) throws {
    sandbox = try Sandbox()
    store = try backend.store(in: sandbox)
    racer = backend == .file ? try sandbox.store() : store
    if seed % 5 < 2 { for writer in [store, racer] { try writer.limitSmallCommits(to: 0) } }
    (generator, random, log) = (EditGenerator(seed: seed), Random(seed: ~seed), ["seed \(seed), \(backend):"])
  }

  func note(_ text: String) { log.append(text) }

  func check(_ condition: Bool, _ problem: @autoclosure () -> String, at location: SourceLocation = #_sourceLocation)
    throws
  {
    guard !condition else { return }
    let steps = log.dropFirst().suffix(8).joined(separator: "\n")
    try #require(condition, "\(log[0]) \(problem()), after step \(log.count)\n\(steps)", sourceLocation: location)
  }

  func newID() -> String {
    serial += 1
    return "n\(serial)"
  }

  // MARK: Behind the adapters' backs

  func race(_ edits: [JSON]) throws {
    note("race \(JSON(elements: edits))")
    try racer.edit { try $0.apply(JSON(elements: edits)) }
    let start = model
    var end = model
    end.apply(JSON(elements: edits))
    // Edits that cancel out are no commit, so they move nothing out of a slice.
    guard end != start else { return }
    for edit in edits { follow(CutModel.Step(edit, on: model, start: start)) }
  }

  func raceAtRandom() throws {
    var scratch = model
    try race(generator.transaction(on: &scratch).elements!)
  }

  /// Adds rows to a section, which is made if need be.
  func raceToFill(_ section: String) throws {
    let target = JSON(string: "l/\(section)")
    let items = (0...random.below(6)).map { _ -> JSON in ["value": Row(newID()).json] }
    let creation: [JSON] = model.sections.contains(section) ? [] : [["op": "addSection", "target": target, "at": 0]]
    try race(creation + [["op": "insert", "target": target, "items": JSON(elements: items)]])
  }

  /// Removes or folds what adapters stand on, which random edits seldom do.
  func raceToUndermine() throws {
    let parents = probes.compactMap { $0.parent?.target }
    let sections = probes.compactMap { $0.cut?.section }.map { Target(list: "l", section: $0) }
    let candidates = model.targets.dropFirst().flatMap { target in
      [target] + (parents + sections).filter { $0 == target }
    }
    guard let target = candidates.randomElement(using: &random) else { return }
    let name = JSON(string: target.description)
    if target.slice != nil { return try race([["op": "removeSlice", "target": name]]) }
    let fold: JSON = ["op": "setSection", "target": name, "header": 0, "collapsed": JSON(bool: random.chance(70))]
    try race([!windows.isEmpty && random.chance(60) ? fold : ["op": "removeSection", "target": name]])
  }

  func trimHistory() throws {
    note("trim")
    for _ in 0..<2 { try racer.edit { try $0.insert([NewItem(value: 1)], into: "other") } }
    for commits in [1, 1000] { try racer.setRetention(commits: commits) }
    hasGap = true
  }

  /// Takes a backup, or puts the last one in the store's place.
  func backUpOrRestore() throws {
    guard store.path != nil else { return }
    guard let saved = exchange(&backup, with: nil) else {
      note("back up")
      try store.backup(to: sandbox.path("backup.db"))
      backup = model
      return
    }
    note("restore")
    try check(rename(sandbox.path("backup.db"), sandbox.db) == 0, "the backup could not be moved")
    (model, hasGap) = (saved, true)
    for probe in probes { probe.restore(to: saved) }
  }

  // MARK: Catching up

  /// Takes the model through an edit. `joining` has the items that were inserted through each probe.
  func follow(_ step: CutModel.Step, joining: [(probe: AdapterProbe, ids: [String])] = []) {
    model = step.result
    models[racer.revision] = model

    for probe in probes { probe.cut?.follow(step, joining: joining.filter { $0.probe === probe }.flatMap(\.ids)) }
  }

  func refresh() throws {
    note("refresh")
    for probe in probes { try probe.adapter.refresh() }
    for probe in windows { try probe.window.refresh() }
    try compare()
  }

  /// Checks every adapter, window and view, which have just caught up.
  func compare() throws {
    try check(store.model() == model, "the store differs from the model")
    probes.removeAll { hasGap && $0.isPastKnowing(in: model) }
    for probe in probes { try compare(probe) }
    for probe in windows { try compare(probe) }
    (shown, hasGap) = (model, false)
  }

  func compare(_ view: StrictListView<Row>, with adapter: any ListAdapterOutput<Row>) throws {
    let ids = adapter.ids
    try check(view.violations.isEmpty, "a view refused a batch: \(view.violations)")
    try check(
      view.data.sections.map(\.id) == adapter.sections.map(\.id),
      "a view has the sections \(view.data.sections.map(\.id)), not \(adapter.sections.map(\.id))")
    try check(
      view.ids == adapter.sections.map { $0.isCollapsed ? [] : Array(ids[$0.range]) },
      "a view shows \(view.ids), and its adapter \(ids)")
  }

  /// Drags a row of a list or window that is up to date, and checks its new section and neighbour.
  func drag(in adapter: any ListAdapterEditing<Row>, view: StrictListView<Row>) throws {
    let sections = view.ids
    let paths = sections.indices.flatMap { section in
      sections[section].indices.map { RowPath(section: section, row: $0) }
    }
    guard let source = paths.randomElement(using: &random) else { return }
    let (id, section) = (sections[source.section][source.row], random.below(sections.count))
    let (others, home) = (sections[section].filter { $0 != id }, view.data.sections[section].id)
    let destination = RowPath(section: section, row: random.below(others.count + 1))
    note("drag \(id) to \(destination) of \(sections)")
    if random.chance(50) {
      try view.dragRow(from: source, to: destination)
      try adapter.reorder(from: source, to: destination, shownBy: view)
    } else {
      try adapter.reorder(from: source, to: destination)
    }
    let after = try store.model()
    var expected = others
    expected.insert(id, at: destination.row)
    try check(
      after.ids(inSection: home).stretch(over: expected) == expected,
      "a drag left section \(home) as \(after.ids(inSection: home)), not around \(expected)")
    let moved = source == destination ? nil : id
    follow(CutModel.Step(from: model, to: after, moving: moved, isTransfer: source.section != section))
    try compare()
  }
}
