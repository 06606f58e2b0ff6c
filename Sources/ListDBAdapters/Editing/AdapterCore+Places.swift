/// Turning an adapter's indices into ids and gaps, which mean the same after any other commit.
extension AdapterCore {
  /// Where an edit puts items.
  struct Destination {
    let target: Target
    let place: Edit.Place
    /// As for an ``Edit``.
    var lineage: [String]?
  }

  /// The named target that its edits are made to.
  var editTarget: Target { Target(list: source.target.list, part: root.scope.part) }

  /// Unlike `count`, it is not observed: an edit is no reason to draw its caller again.
  var rowCount: Int { source.positions(of: scope).count }

  func check(index: Int) throws { if index < 0 || index >= rowCount { throw outOfRange("index \(index)") } }
  func check(position: Int) throws { if position < 0 || position > rowCount { throw outOfRange("index \(position)") } }

  func check(_ range: Range<Int>) throws {
    if range.lowerBound < 0 || range.upperBound > rowCount { throw outOfRange("the range \(range)") }
  }

  /// The rows at some indices, ascending and each once. It checks them one by one, since there may be far too many to
  /// make room for.
  func items(at indices: some Sequence<Int>) throws -> [(row: Int, item: Edit.Item)] {
    var valid: [Range<Int>] = []
    for index in indices {
      try check(index: index)
      valid.append(index..<index + 1)
    }
    return try IndexRuns(valid).ranges.flatMap { rows in
      zip(rows, try ids(at: rows)).map { ($0, Edit.Item(id: $1, index: flatIndex(ofRow: $0, id: $1))) }
    }
  }

  /// The row at an index with its value.
  func itemWithBase(at index: Int) throws -> Edit.Item {
    try check(index: index)
    let row: HeldRow = source.rows[source.positions(of: scope).lowerBound + index]
    if row.id.isEmpty, let error = row.error { throw error }
    return Edit.Item(row.record, at: flatIndex(ofRow: index, id: row.id))
  }

  /// Where items go that are to stand before the row at an index, or with `nil` at the true end.
  ///
  /// - Parameters:
  ///   - index: It counts the rows that are `moving` too.
  ///   - moving: The rows that go there, and so cannot be its neighbours.
  ///   - section: The section to go to. By default, the rules for edges decide.
  ///   - leansForward: As for a ``Gap``.
  /// - Returns: The target, which for a list is the section, and the place in it.
  func destination(before index: Int?, moving: Set<Int> = [], in section: Key? = nil, leansForward: Bool = false) throws
    -> Destination
  {
    if let index { try check(position: index) }
    if let results = derivedSource { return try destination(before: index, moving: moving, among: results) }
    let (layout, window): (Layout, WindowMirror?) = (source.layout, source as? WindowMirror)
    let hasSections: Bool = target.isList && !layout.sections.isEmpty
    guard let index else {
      let open: Key? = hasSections ? window?.openSection(insteadOf: layout.sections.count - 1) : nil
      return Destination(
        target: open.map { Target(list: target.list, part: .section($0)) } ?? editTarget, place: .position(.end))
    }
    var home: Target = editTarget
    if hasSections, let whole = layout.region(of: .whole) {
      let flat: Int = flatIndex(before: index, skipping: moving)
      // A row that is moved to the edge of its own section stays in it.
      let origin: Spot? = moving.min().map { layout.run(at: source.flatIndex(ofRow: $0, in: scope)).spot }
      let own: Key? = origin.flatMap {
        layout.region(of: .section($0.section))?.range.touches(flat) == true ? $0.section : nil
      }
      let byRule: Key = section ?? own ?? layout.landing(at: flat, through: whole).section
      let open: Key? =
        section == nil ? layout.position(ofSection: byRule).flatMap { window?.openSection(insteadOf: $0) } : nil
      home = Target(list: target.list, part: .section(open ?? byRule))
    }
    let gap: Gap = try gap(
      before: index, skipping: moving, in: hasSections ? home.part : nil, leansForward: leansForward)
    return Destination(
      target: home, place: leansForward && gap.after.isEmpty ? .position(.end) : .gap(gap),
      lineage: lineage(before: index, moving: moving))
  }

  /// Where items go that are to stand at a position. An index there is the one that the first item has afterwards.
  func destination(at position: Position, moving: Set<Int> = []) throws -> Destination {
    guard case .index(var offset) = position else {
      guard let id = position.neighbour?.id else { return try destination(before: nil, moving: moving) }
      return try destination(beside: id, at: position, moving: root === self ? moving : [])
    }
    // To move to `count - 1` means to the end, though a root with descendants then comes to stand earlier.
    if source.layout.isOutline && !moving.isEmpty && offset < rowCount { offset = min(offset, rowCount - moving.count) }
    guard offset >= 0 && offset <= rowCount - moving.count else { throw outOfRange("index \(offset)") }
    for row in moving.sorted() where row < offset { offset += 1 }
    return try destination(before: offset, moving: moving)
  }

  /// The gap before the row at an index, among the adapter's rows or those of a `part` of its list.
  func gap(before index: Int, skipping moving: Set<Int> = [], in part: Part? = nil, leansForward: Bool = false) throws
    -> Gap
  {
    let range: Range<Int> = part.flatMap(source.layout.region(of:))?.range ?? source.flatRange(of: scope) ?? 0..<0
    let offset: Int =
      min(max(flatIndex(before: index, skipping: moving), range.lowerBound), range.upperBound) - range.lowerBound
    guard !showsLatestCommit || leansForward else { return Gap(before: [], after: [], offset: offset) }
    func nearest(_ rows: some Sequence<Int>) -> [Int] {
      var found: [Int] = []
      for row in rows where !moving.contains(row) {
        guard found.count < Gap.reach, range.contains(source.flatIndex(ofRow: row, in: scope)) else { break }
        found.append(row)
      }
      return found
    }
    let (before, after): ([Int], [Int]) = (nearest((0..<index).reversed()).reversed(), nearest(index..<rowCount))
    let rows: Range<Int> = (before.first ?? after.first ?? 0)..<(after.last ?? before.last ?? -1) + 1
    let ids: [String] = try ids(at: rows)
    func neighbours(_ indices: [Int]) -> [Neighbour] { indices.map { .item(Key(ids[$0 - rows.lowerBound])) } }
    let reachesStart: Bool = before.count < Gap.reach && source.flatIndex(ofRow: 0, in: scope) <= range.lowerBound
    return Gap(
      before: (reachesStart ? [.start] : []) + neighbours(before), after: neighbours(after),
      offset: offset, leansForward: leansForward)
  }

  /// The gaps in front of some rows and behind them.
  func gaps(around rows: Range<Int>) throws -> (start: Gap, end: Gap) {
    try check(rows)
    return try (gap(before: rows.lowerBound, leansForward: !rows.isEmpty), gap(before: rows.upperBound))
  }

  /// The gap for a section that is to have an index.
  func gap(forSectionAt index: Int, moving id: Key? = nil) throws -> Gap {
    let (layout, own): (Layout, Int?) = (layout, id.flatMap(layout.position(ofSection:)))
    guard index >= 0 && index <= layout.sections.count - (own == nil ? 0 : 1) else {
      throw ListDBError(
        .outOfRange,
        "section index \(index) is out of range: the adapter has \(counted(layout.sections.count, "section"))")
    }
    return layout.gap(beforeSection: index, skipping: own)
  }

  func refuseToPlaceInOrderedResults() throws {
    guard let results = derivedSource else { return }
    if results.isOrdered { throw results.base.target.refusalToPlace(in: "these results") }
    try results.base.refuseToPlaceInOrderedResults()
  }

  /// Should the item be gone by the commit, the gap beside it is still there, and its children have taken its place.
  private func destination(beside id: String, at position: Position, moving: Set<Int>) throws -> Destination {
    let isUnder: Bool = if case .under = position { true } else { false }
    if !isUnder { try refuseToPlaceInOrderedResults() }
    guard !root.showsLatestCommit, let row = root.index(of: id) else {
      return Destination(target: editTarget, place: .position(position))
    }
    let next: Int = if case .before = position { row } else { try root.subtree(at: row).upperBound }
    return Destination(
      target: editTarget, place: .position(position, else: try root.gap(before: next, skipping: moving)),
      lineage: (isUnder ? [id] : []) + root.ancestorIDs(ofRow: row))
  }

  /// The ancestors of the row that items push down at an index. They are not needed if that is sure to be the same row in the
  /// store, and not known behind the last row of a slice or window.
  private func lineage(before index: Int, moving: Set<Int>) -> [String]? {
    let window: WindowMirror? = source as? WindowMirror
    guard !showsLatestCommit || window != nil else { return nil }
    guard source.layout.isOutline else { return [] }
    // Rows that stay where they are push nothing down.
    if let first = moving.min(), (first..<first + moving.count).touches(index), moving.max() == first + moving.count - 1
    {
      return nil
    }
    if let next = (index..<rowCount).first(where: { !moving.contains($0) }) { return ancestorIDs(ofRow: next) }
    guard let state = window?.state, state.range.upperBound < state.total else { return target.slice == nil ? [] : nil }
    return state.skipsCollapsed && state.rows.last?.isCollapsed == true ? ancestorIDs(ofRow: rowCount - 1) : nil
  }

  /// Among live results, items go beside the nearest shown neighbour, and into its section.
  private func destination(before index: Int?, moving: Set<Int>, among results: any DerivedRowSource) throws
    -> Destination
  {
    try refuseToPlaceInOrderedResults()
    let base: AdapterCore = results.base
    func baseRow(_ row: Int) -> Int? { base.index(of: source.rows[row].id) }
    func firstInBase(_ rows: some Sequence<Int>) -> Int? {
      rows.lazy.filter { !moving.contains($0) }.compactMap(baseRow).first { _ in true }
    }
    let (previous, baseMoving): (Int?, Set<Int>) = (
      firstInBase((0..<(index ?? rowCount)).reversed()), Set(moving.compactMap(baseRow))
    )
    guard let neighbour = previous ?? firstInBase(0..<rowCount) else {
      return try base.destination(before: nil, moving: baseMoving)
    }
    var next: Int = previous == nil ? neighbour : neighbour + 1
    var beside: Int = neighbour
    // In an outline they take the level of the shown row that they push down, or else go behind all that the last one is in.
    if previous != nil, base.source.layout.isOutline {
      let pushed: Int? = firstInBase((index ?? rowCount)..<rowCount)
      (next, beside) = (try pushed ?? base.topLevelRow(after: neighbour), pushed ?? neighbour)
    }
    // An append goes behind the rows that a batch has added there, and that the results do not know yet.
    while index == nil, next < base.count, source.rows.row(id: try base.ids(at: next..<next + 1)[0]) == nil {
      next += 1
    }
    let section: Key? =
      base.root === base ? base.layout.heading(at: base.source.flatIndex(ofRow: beside, in: base.scope)).id : nil
    return try base.destination(
      before: next, moving: baseMoving, in: section, leansForward: previous == nil || index == nil)
  }

  private func ids(at rows: Range<Int>) throws -> [String] {
    try source.rows.ids(at: rows.shifted(by: source.positions(of: scope).lowerBound))
  }

  /// The flat index just behind the nearest row before an index that is not moving.
  private func flatIndex(before index: Int, skipping moving: Set<Int>) -> Int {
    let previous: Int? = (0..<index).last { !moving.contains($0) }
    return source.flatIndex(ofRow: previous ?? 0, in: scope) + (previous == nil ? 0 : 1)
  }

  private func flatIndex(ofRow row: Int, id: String) -> Int? {
    guard root !== self else { return source.flatIndex(ofRow: row, in: scope) }
    return root.index(of: id).map { root.source.flatIndex(ofRow: $0, in: root.scope) }
  }

  private func outOfRange(_ what: String) -> ListDBError {
    ListDBError(.outOfRange, "\(what) is out of range: the adapter has \(counted(rowCount, "item"))")
  }
}
