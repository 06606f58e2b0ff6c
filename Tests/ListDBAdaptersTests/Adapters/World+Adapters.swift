import ListDB
import ListDBTestModel
import ListDBTesting
import Testing

@testable import ListDBTestHarness

/// An adapter of a ``World``, with a view and a subscriber, and what the model says of it.
@MainActor
final class AdapterProbe {
  let adapter: any ListAdapterInput<Row>
  let name: String
  /// The probe that it was cut from, or `nil` if it was opened alone.
  let parent: AdapterProbe?
  /// It shows a target of the model, or else is an unnamed slice.
  let target: Target?
  var cut: CutModel?
  /// The slice as it was when the adapter last caught up.
  var shownCut: CutModel?
  /// Items that it may have or not: those put on its edge through a slice that was cut from it.
  var optional: [String] = []
  let view = StrictListView<Row>()
  let subscriber: Subscriber

  init(_ adapter: any ListAdapterInput<Row>, of parent: AdapterProbe?, target: Target? = nil, cut: CutModel? = nil) {
    (self.adapter, self.parent, self.target, self.cut, shownCut) = (adapter, parent, target, cut, cut)
    name = (parent.map { $0.name + " > " } ?? "") + (target?.description ?? "unnamed")
    subscriber = Subscriber(adapter)
    adapter.attach(view)
  }

  var ancestors: [AdapterProbe] { parent.map { [$0] + $0.ancestors } ?? [] }
  var root: AdapterProbe { ancestors.last ?? self }

  func ids(in model: Model) -> [String] { cut?.ids ?? model.ids(target!) }

  /// Its section, if it has just one and that is there.
  func section(in model: Model) -> String? {
    guard let cut else { return target!.isList ? nil : model.section(of: target!) }
    return model.sections.first { $0 == cut.section }
  }

  func restore(to model: Model) {
    guard let shownCut else { return }
    cut = shownCut
    cut?.ids = model.ids(inSection: shownCut.section).stretch(over: shownCut.ids)
  }

  /// Whether only the lost commits could tell which section a flat list's slice is in.
  func isPastKnowing(in model: Model) -> Bool {
    guard let cut, let old = shownCut, cut.isOfList else { return false }
    return old.section == nil || cut.section != old.section || (old.section == "" && section(in: model) == nil)
  }
}

/// Opening adapters, cutting them from one another and editing through them.
extension World {
  private static let sliceNames = ["p", "q", "r", "s"]

  func openAdapter() throws {
    try refresh()
    let (section, slice) = (random.pick(model.sections + ["a"]), random.pick(model.slices + ["p"]))
    switch probes.isEmpty && random.chance(50) ? 0 : random.below(3) {
    case 0: add(AdapterProbe(try ListAdapter<Row>(store: store, list: "l"), of: nil, target: "l"))
    case 1:
      let adapter = try ListSectionAdapter<Row>(store: store, list: "l", section: section)
      add(AdapterProbe(adapter, of: nil, target: "l/\(section)"))
    default:
      add(AdapterProbe(try ListSliceAdapter<Row>(store: store, list: "l", slice: slice), of: nil, target: "l@\(slice)"))
    }
    try compare()
  }

  func cutAdapter() throws {
    try refresh()
    guard let parent = probes.randomElement(using: &random) else { return }
    if let list = parent.adapter as? ListAdapter<Row>, random.chance(20) {
      let section = random.pick(model.sections + ["b"])
      return add(AdapterProbe(list.section(section), of: parent, target: "l/\(section)"))
    }
    let ids = parent.ids(in: model)
    let start = random.below(ids.count + 1)
    let range = start..<min(ids.count, start + random.below(5))
    guard parent.target?.isList == true || parent.section(in: model) != nil,
      Set(ids[range].map(model.section(ofItem:))).count <= 1
    else { return }
    if random.chance(35) { return try cutNamedSlice(range, from: parent) }
    let next = ids.dropFirst(start).first.flatMap(model.section(ofItem:))
    let cut = CutModel(
      section: parent.section(in: model) ?? next ?? model.sections.last, ids: Array(ids[range]),
      isOfList: parent.cut?.isOfList ?? parent.target!.isList)
    add(AdapterProbe(try parent.adapter[range], of: parent, cut: cut))
    try compare()
  }

  private func cutNamedSlice(_ range: Range<Int>, from parent: AdapterProbe) throws {
    let (name, ids) = (random.pick(World.sliceNames), Array(parent.ids(in: model)[range]))
    do {
      let slice = try parent.adapter.slice(named: name, range: range)
      add(AdapterProbe(slice, of: parent, target: "l@\(name)"))
    } catch ListDBError.Code.invalidRange {
      let start = model.ids().firstIndex(of: ids[0])!
      return try check(!model.allowsSlice(start..<start + ids.count, in: "l"), "a slice over \(ids) was refused")
    }
    if !model.slices.contains(name) {
      follow(CutModel.Step(from: model, to: try store.model()))
      try check(model.ids("l@\(name)") == ids, "the new slice \(name) does not hold \(ids)")
    }
    try compare()
  }

  private func add(_ probe: AdapterProbe) {
    note("open \(probe.name) with \(probe.adapter.ids)")
    probes.append(probe)
    if probes.count > 8 { probes.remove(at: random.below(8)) }
  }

  /// Edits through an adapter, which may be behind the store. Or it makes the edit in a batch, where it runs first on
  /// only the rows that the adapter holds.
  func editThroughAdapter() throws {
    let isBatched = random.chance(35)
    if isBatched { try refresh() }
    guard let probe = probes.randomElement(using: &random), !(hasGap && probe.isPastKnowing(in: model)) else { return }
    let (adapter, seen, new) = (probe.adapter, probe.adapter.ids, newID())
    let isGone =
      probe.section(in: model) == nil && probe.target?.isList != true && probe.cut.map { $0.section != nil } ?? true
    if isGone {
      // Adding to a section that never was makes it.
      guard probe.target?.section == nil else { return }
      note("append through \(probe.name), which is gone")
      let code = failure { try adapter.appendItem(Row(new)) }?.code
      return try check(code == .notFound, "an edit through \(probe.name), which is gone, gave \(code as Any)")
    }
    var expected = probe.ids(in: model)
    func landing(after predecessors: some BidirectionalCollection<String>) -> Int {
      predecessors.reversed().lazy.compactMap { expected.firstIndex(of: $0) }.first.map { $0 + 1 } ?? 0
    }
    // Without the commits in between, the model knows an unnamed slice's items only roughly.
    let isExact = !hasGap || probe.cut == nil
    let (index, gap) = (random.below(max(1, seen.count)), random.below(seen.count + 1))
    // This model has no history, so it knows a gap only while the rows in front of it stand as they were seen, and in
    // their section. GapTests has the model that knows any.
    func knowsGap(after predecessors: [String]) -> Bool {
      expected.filter(seen.contains) == seen.filter(expected.contains)
        && predecessors.last.map(expected.contains) != false
        && seen.allSatisfy { [nil, shown.section(ofItem: $0)].contains(model.section(ofItem: $0)) }
        && (probe.target?.isList != true || shown.sections == model.sections)
        // Between two sections, the gap may be on either side of what others have put there.
        && expected.dropFirst(landing(after: predecessors)).prefix { !seen.contains($0) }.allSatisfy {
          model.section(ofItem: $0) == (predecessors.last ?? seen.first).flatMap(model.section(ofItem:))
        }
    }
    var loose: String?
    var (added, moved, isReload) = ([new], String?.none, false)
    let edit: () throws -> Void
    switch isBatched && random.chance(40) ? 0 : random.below(5) {
    case 0 where probe.target?.isList != true:
      (added, isReload) = ([new, newID()], true)
      let keptPercent = isExact ? random.pick([60, 100]) : 0
      let given = [added[0]] + expected.filter { _ in random.chance(keptPercent) } + [added[1]]
      // What it has not seen stays, behind the row before it.
      let staying = expected.filter { given.contains($0) || !seen.contains($0) }
      let leading = staying.prefix { !given.contains($0) }
      expected = leading + [added[0]] + staying.dropFirst(leading.count) + [added[1]]
      edit = { try adapter.reload(items: given.map { id in self.model.rows().first { $0.id == id } ?? Row(id) }) }
    case 1 where isExact && !seen.isEmpty:
      added = []
      expected.removeAll { $0 == seen[index] }
      edit = { try adapter.deleteItem(at: index) }
    case 2 where isExact && gap < seen.count && gap != index && expected.contains(seen[index]):
      let old = expected
      if !knowsGap(after: Array(seen.filter { $0 != seen[index] }.prefix(gap))) { loose = seen[index] }
      expected.removeAll { $0 == seen[index] }
      expected.insert(seen[index], at: landing(after: seen.filter { $0 != seen[index] }.prefix(gap)))
      (added, moved) = ([], old == expected ? nil : seen[index])
      edit = { try adapter.moveItem(at: index, to: gap) }
    case 3:
      if !knowsGap(after: Array(seen[..<gap])) { loose = new }
      expected.insert(new, at: landing(after: seen[..<gap]))
      edit = { try adapter.insertItem(Row(new), at: gap) }
    default:
      expected.append(new)
      edit = { try adapter.appendItem(Row(new)) }
    }
    note("edit \(probe.name) from \(seen) to \(expected)\(isBatched ? " in a batch" : "")")
    var drafted = expected
    let error = failure {
      guard isBatched else { return try edit() }
      try store.performBatchUpdates {
        try edit()
        drafted = adapter.ids
      }
    }
    try check(error == nil, "an edit through \(probe.name) threw \(error!)")
    if let loose, let place = adapter.ids.firstIndex(of: loose), isExact {
      let others = expected.filter { $0 != loose }
      expected = others.prefix(place) + [loose] + others.dropFirst(place)
      (drafted, moved) = (expected, added.isEmpty && expected != probe.ids(in: model) ? loose : nil)
    }
    if isReload && !isExact {
      expected = adapter.ids.filter { !seen.contains($0) && !added.contains($0) } + added
      drafted = expected
    }
    try check(drafted == expected, "the draft of \(probe.name) shows \(drafted), not \(expected)")
    let (after, own) = (try store.model(), probe.ids(in: model))
    try check(
      isExact || isReload ? adapter.ids == expected : adapter.ids.contains(new),
      "an edit\(isExact ? "" : " after lost history") left \(probe.name) with \(adapter.ids), not \(expected)")
    if isExact {
      try check(
        after.ids().filter { !expected.contains($0) } == model.ids().filter { !own.contains($0) },
        "an edit through \(probe.name) changed rows outside it")
    }
    for ancestor in probe.ancestors { ancestor.optional += added + (moved.map { [$0] } ?? []) }
    follow(CutModel.Step(from: model, to: after, moving: moved), joining: [(probe, added)])
    try compare()
  }

  /// Appends through two adapters that were cut from the same one, in a batch that commits once or not at all.
  func editInBatch() throws {
    try refresh()
    let present = probes.filter { $0.section(in: model) != nil }
    guard let first = present.randomElement(using: &random) else { return }
    let second = random.pick(present.filter { $0.root === first.root })
    let (appends, revision, fails) = ([first, second].map { ($0, [newID()]) }, store.revision, random.chance(30))
    note("batch \(first.name) and \(second.name)\(fails ? ", which fails" : "")")
    func run(_ adapter: some ListAdapterInput<Row>) throws {
      try adapter.performBatchUpdates { _ in
        for (probe, ids) in appends {
          try probe.adapter.appendItem(Row(ids[0]))
          try check(probe.adapter.ids.last == ids[0], "the draft of \(probe.name) lacks its append")
        }
        if fails { throw ListDBError(.conflict, "on purpose") }
      }
    }
    let (adapter, expectedCode): (any ListAdapterInput<Row>, ListDBError.Code?) = (
      first.adapter, fails ? .conflict : nil
    )
    let error = failure { try run(adapter) }
    try check(error?.code == expectedCode, "a batch gave \(error as Any)")
    try check(store.revision == revision + (fails ? 0 : 1), "a batch took \(store.revision - revision) commits")
    if !fails {
      for (probe, _) in appends { for ancestor in probe.ancestors { ancestor.optional += appends.flatMap(\.1) } }
      follow(CutModel.Step(from: model, to: try store.model()), joining: appends)
    }
    try compare()
  }

  func dragInList() throws {
    try refresh()
    if let probe = probes.first(where: { $0.target?.isList == true }) { try drag(in: probe.adapter, view: probe.view) }
  }

  func compare(_ probe: AdapterProbe) throws {
    let (actual, expected) = (probe.adapter.ids, probe.ids(in: model))
    let problem = "\(probe.name) shows \(actual), not \(expected)"
    if let cut = probe.cut, let old = probe.shownCut {
      let (was, now) = (shown.ids(inSection: cut.section), model.ids(inSection: cut.section))
      try check(now.stretch(over: actual) == actual, problem)
      if !hasGap {
        try check(Set(actual).symmetricDifference(expected).isSubset(of: probe.optional), problem)
      } else if was.filter(now.contains) == now.filter(was.contains) {
        // Nothing moved, so it keeps its items, and takes in none that stood outside it.
        try check(old.ids.filter(expected.contains).allSatisfy(actual.contains), problem + " after lost history")
        try check(actual.allSatisfy { old.ids.contains($0) || expected.contains($0) || !was.contains($0) }, problem)
      }
      probe.cut?.ids = actual
      (probe.shownCut, probe.optional) = (probe.cut, [])
    } else {
      try check(probe.adapter.items == model.rows(probe.target!), problem)
    }
    let sections = probe.target?.isList == true ? model.sections : probe.section(in: model).map { [$0] } ?? []
    try check(probe.adapter.sections.map(\.id) == sections, "\(probe.name) is not in the sections \(sections)")
    try check(probe.subscriber.copy == probe.adapter.items, "the subscriber of \(probe.name) missed a change")
    try compare(probe.view, with: probe.adapter)
  }
}
