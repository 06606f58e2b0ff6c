extension ListEditor {
  /// Inserts the items that `next` yields side by side, whatever sections they name. A missing list or section is created.
  package func insert(
    into part: Part, at position: Position, ifExists policy: ExistingItemPolicy = .fail, next: () throws -> NewItem?
  ) throws {
    if let link {
      return try insert(through: link, into: part, at: position) { place in
        try link.source.insert(into: link.query.source.part, at: place, ifExists: policy, next: next)
      }
    }
    try place(Insertion.run(into: part, at: position, ifExists: policy, with: self, next: next))
  }

  package func insert(
    _ records: [Record], into part: Part, at position: Position, ifExists policy: ExistingItemPolicy = .fail
  ) throws {
    var remaining: IndexingIterator<[Record]> = records.makeIterator()
    try insert(into: part, at: position, ifExists: policy) { remaining.next().map { NewItem($0) } }
  }

  /// Removes ranges of flat indices, which may overlap and all refer to the list as it is now. The items' descendants go too,
  /// or else their children take their places.
  package func remove(_ ranges: [Range<Int>], keepingChildren: Bool = false, motion: Motion = .plain) throws {
    guard link == nil else {
      return try inSource(at: ranges.joined()) {
        try $0.remove($1.map { $0..<$0 + 1 }, keepingChildren: keepingChildren)
      }
    }
    for range in try (keepingChildren ? IndexRuns(ranges) : subtrees(of: IndexRuns(ranges))).ranges.reversed() {
      if keepingChildren { try promoteChildren(leftBy: range) }
      try takeOut(range, motion: motion)
    }
  }

  /// Takes out just these rows. An outline's go from the last on, so that an undo brings each parent back before its children.
  package func takeOut(_ range: Range<Int>, motion: Motion = .plain) throws {
    func read(at index: Int, atMost limit: Int) throws -> (spot: Spot, records: [Record]) {
      try run(at: index, atMost: limit, allowingDamage: !motion.keepsItem)
    }
    var remaining: Int = range.count
    while remaining > 0 {
      var (spot, records): (Spot, [Record])
      if layout.isOutline {
        let (end, last): (Int, Spot) = (
          range.lowerBound + remaining, layout.run(at: range.lowerBound + remaining - 1).spot
        )
        let count: Int = min(remaining, Self.runLength, end - (try layout.extent(of: Segment(at: last)).start.index))
        (spot, records) = try read(at: end - count, atMost: count)
        // They are too large to be read at once.
        if records.count < count { (spot, records) = try read(at: end - 1, atMost: 1) }
      } else {
        (spot, records) = try read(at: range.lowerBound, atMost: remaining)
      }
      try emit(.remove(spot, records, motion))
      remaining -= records.count
    }
  }

  /// Removes those of the items at some flat indices that pass a test, damaged ones included, and returns their number.
  /// Their children stay.
  @discardableResult
  package func remove(in range: Range<Int>, where isUnwanted: (Record) -> Bool) throws -> Int {
    var indices: [Range<Int>] = []
    try forEachRun(in: range, allowingDamage: true) { spot, records in
      for (index, record) in zip(spot.index..., records) where isUnwanted(record) { indices.append(index..<index + 1) }
    }
    try remove(indices, keepingChildren: true)
    return indices.count
  }

  package func update(at index: Int, to new: Record) throws { try update(outgoingItem(at: index), to: new) }

  /// Applies a JSON merge patch to an item's value.
  package func merge(_ patch: JSON, at index: Int) throws {
    let old: (spot: Spot, record: Record) = try item(at: index)
    var new: Record = old.record
    try new.merge(patch)
    try update(old, to: new)
  }

  /// Replaces an item's value, and its kind if one is given.
  package func update(at index: Int, value: JSON, kind: String?) throws {
    let old: (spot: Spot, record: Record) = try outgoingItem(at: index)
    try update(old, to: Record(id: old.record.id, kind: kind ?? old.record.kind, value: value))
  }

  package func update(_ old: (spot: Spot, record: Record), to new: Record) throws {
    guard link == nil else { return try inSource(at: [old.spot.index]) { try $0.update(at: $1[0], to: new) } }
    // An item keeps the spelling of its id and its nesting, and any date of version 1 that the new value still has keeps its meaning. Only
    // the draft of a query has rows that include anything.
    let new: Record = .init(
      id: old.record.id, kind: new.kind, value: new.value.markedAsLegacy(if: old.record.value.isLegacy)
    ).nested(try soundNesting(of: old)).including(old.record.included.map { new.included ?? $0 })
    try new.validate(allowingEmptyID: true)
    if old.record != new { try emit(.update(old.spot, old: old.record, new: new)) }
  }

  /// An update keeps that mark, also in copies and when it is redone, so a value can lose it only by taking its own item's place.
  package func update(_ old: (spot: Spot, record: Record), to new: Record, droppingLegacyMark: Bool) throws {
    guard droppingLegacyMark && old.record.value.isLegacy else { return try update(old, to: new) }
    try new.validate()
    try swap([(old.spot.index, new)])
  }

  /// The first and the last item of a part, as far as they can be read.
  package func ends(of part: Part) -> [Record] {
    let range: Range<Int> = layout.indices(of: part)
    return [range.first, range.last].compactMap { try? $0.map(item)?.record }
  }

  /// Puts each record in the exact place of the item at its flat index, which may have another id.
  package func replace(_ replacements: [(index: Int, record: Record)]) throws {
    guard link == nil else {
      return try inSource(at: replacements.map(\.index)) {
        try $0.replace(zip($1, replacements).map { ($0, $1.record) })
      }
    }
    var swaps: [(index: Int, new: Record)] = []
    for (index, new) in replacements.sorted(by: { $0.index < $1.index }) {
      try new.validate()
      let (spot, old): (Spot, Record) = try outgoingItem(at: index)
      if old.id.isSameID(as: new.id) { try update((spot, old), to: new) } else { swaps.append((index, new)) }
    }
    try swap(swaps)
  }

  /// Has records take the places of the items at some ascending indices, and their children.
  private func swap(_ swaps: [(index: Int, new: Record)]) throws {
    try handingOverChildren(to: swaps.map { ($0.index, $0.new.id) }) {
      let leaving: [(spot: Spot, record: Record)] = try swaps.map { try outgoingItem(at: $0.index) }
      // All leave before any arrives, so that two items can trade places.
      for (spot, old) in leaving.reversed() { try emit(.remove(spot, [old], .replacement)) }
      for (old, swap) in zip(leaving, swaps) {
        try emit(.insert(old.spot, [swap.new.nested(old.record.nesting)], .replacement))
      }
    }
  }

  /// Moves the item at a flat index. With `into`, it lands as a new item inserted through that target would.
  package func move(from source: Int, to position: Position, in part: Part, into: Part? = nil) throws {
    guard !isOutline(for: position) else {
      return try move(IndexRuns([source..<source + 1]), to: position, in: part, into: into)
    }
    if let link { return try move(through: link, from: source, to: position, in: into ?? part) }
    let (index, region): (Int, Layout.Region) = try destination(position, in: into ?? part, lifting: source)
    let (origin, record): (Spot, Record) = try item(at: source)
    if into == nil, index == source, region.section.map({ layout.sections[$0].heading.id == origin.section }) ?? true {
      return
    }
    let motion: Motion = into == nil ? .move : .transfer
    try emit(.remove(origin, [record], motion))
    let spot: Spot =
      into == nil
      ? layout.landing(at: index, through: region, from: (origin.section, origin.slot))
      : layout.landing(at: index, through: region)
    try emit(.insert(spot, [record], motion))
    if spot == origin { mayCancelOut = true }
  }

  /// Where an insertion lands, making the list's first section if it has none.
  func landing(at index: Int, through region: Layout.Region) throws -> Spot {
    if layout.sections.isEmpty { try ensure(.section(Key(""))) }
    return layout.landing(at: index, through: region)
  }

  /// The flat index that `position` names once the item at `lifting` is out, and the section and slice to go through.
  func destination(_ position: Position, in part: Part, lifting: Int?) throws -> (index: Int, region: Layout.Region) {
    var region: Layout.Region = try region(of: part)
    requestedPosition = position
    func lifted(_ index: Int) -> Int { lifting.map { $0 < index ? index - 1 : index } ?? index }
    let range: Range<Int> = lifted(region.range.lowerBound)..<lifted(region.range.upperBound)
    switch position {
    case .end:
      return (range.upperBound, region)
    case .index(let index):
      guard index >= 0 && index <= range.count else {
        throw outOfRange("index \(index)", in: part, count: region.range.count)
      }
      return (range.lowerBound + index, region)
    case .before(let id), .after(let id), .under(let id):
      let anchor: Int = try index(of: .id(id), in: part)
      region.section = layout.sections.locate(anchor).position
      if case .before = position { return (lifted(anchor), region) }
      let end: Int = try subtree(at: anchor).upperBound
      // A slice may end inside the subtree.
      if end > region.range.upperBound { region.slice = nil }
      return (lifted(end), region)
    }
  }
}
