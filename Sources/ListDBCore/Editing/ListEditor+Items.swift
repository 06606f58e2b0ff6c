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
    if layout.region(of: part) == nil {
      // Refuse a bad position before anything is created.
      if case .slice = part { _ = try region(of: part) }
      if case .index(let index) = position, index != 0 { throw outOfRange("index \(index)", in: part, count: 0) }
    }
    // A missing section is made for the first new item, so that skipping known ones changes nothing.
    if policy == .fail || !layout.exists { try ensure(part) }
    var home: (index: Int, region: Layout.Region)? = try layout.region(of: part).map { _ in
      try destination(position, in: part, lifting: nil)
    }
    var spot: Spot?
    var run: InsertionRun = InsertionRun(editor: self)
    while let item = try next() {
      try atLine(item.line) {
        let record: Record = try item.record(allowingEmptyID: takesAnyID)
        if policy != .fail {
          try run.flush()
          if let existing = try table.index(of: record.id, in: layout) {
            mayCancelOut = true
            if policy == .update { try update(at: existing, value: record.value, kind: record.kind) }
            return
          }
        }
        if home == nil { try ensure(part) }
        let (index, region): (Int, Layout.Region) = try home ?? destination(position, in: part, lifting: nil)
        home = (index, region)
        let place: Spot = try spot ?? landing(at: index, through: region)
        try run.add(record, at: place, line: item.line)
        spot = place.advanced(by: 1)
      }
    }
    try run.flush()
  }

  package func insert(
    _ records: [Record], into part: Part, at position: Position, ifExists policy: ExistingItemPolicy = .fail
  ) throws {
    var remaining: IndexingIterator<[Record]> = records.makeIterator()
    try insert(into: part, at: position, ifExists: policy) { remaining.next().map { NewItem($0) } }
  }

  package func remove(_ range: Range<Int>, motion: Motion = .plain) throws {
    guard link == nil else { return try remove([range]) }
    var remaining: Int = range.count
    while remaining > 0 {
      let (spot, length): (Spot, Int) = layout.run(at: range.lowerBound)
      let count: Int = min(length, remaining, Self.runLength)
      let records: [Record] =
        motion.keepsItem ? try table.records(at: spot, count: count) : try table.outgoingRecords(at: spot, count: count)
      try emit(.remove(spot, records, motion))
      remaining -= records.count
    }
  }

  /// Removes ranges of flat indices, which may overlap and all refer to the list as it is now.
  package func remove(_ ranges: [Range<Int>], motion: Motion = .plain) throws {
    guard link == nil else { return try inSource(at: ranges.joined()) { try $0.remove($1.map { $0..<$0 + 1 }) } }
    for range in IndexRuns(ranges).ranges.reversed() { try remove(range, motion: motion) }
  }

  /// Removes those of the items at some flat indices that pass a test, damaged ones included, and returns their number.
  @discardableResult
  package func remove(in range: Range<Int>, where isUnwanted: (Record) -> Bool) throws -> Int {
    var indices: [Range<Int>] = []
    try forEachRun(in: range, allowingDamage: true) { spot, records in
      for (index, record) in zip(spot.index..., records) where isUnwanted(record) { indices.append(index..<index + 1) }
    }
    try remove(indices)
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
    // An item keeps the spelling of its id, and any date of version 1 that the new value still has keeps its meaning. Only
    // the draft of a query has rows that include anything.
    let new: Record = .init(
      id: old.record.id, kind: new.kind, value: new.value.markedAsLegacy(if: old.record.value.isLegacy)
    ).including(old.record.included.map { new.included ?? $0 })
    try new.validate(allowingEmptyID: true)
    if old.record != new { try emit(.update(old.spot, old: old.record, new: new)) }
  }

  /// An update keeps that mark, also in copies and when it is redone, so a value can lose it only by taking its own item's place.
  package func update(_ old: (spot: Spot, record: Record), to new: Record, droppingLegacyMark: Bool) throws {
    guard droppingLegacyMark && old.record.value.isLegacy else { return try update(old, to: new) }
    try new.validate()
    try emit(.remove(old.spot, [old.record], .replacement))
    try emit(.insert(old.spot, [new], .replacement))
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
    var swaps: [(spot: Spot, old: Record, new: Record)] = []
    for (index, new) in replacements.sorted(by: { $0.index < $1.index }) {
      try new.validate()
      let (spot, old): (Spot, Record) = try outgoingItem(at: index)
      if old.id.isSameID(as: new.id) { try update((spot, old), to: new) } else { swaps.append((spot, old, new)) }
    }
    // All leave before any arrives, so that two items can trade places.
    for swap in swaps.reversed() { try emit(.remove(swap.spot, [swap.old], .replacement)) }
    for swap in swaps { try emit(.insert(swap.spot, [swap.new], .replacement)) }
  }

  /// Moves the item at a flat index. With `into`, it lands as a new item inserted through that target would.
  package func move(from source: Int, to position: Position, in part: Part, into: Part? = nil) throws {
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
    case .before(let id), .after(let id):
      let anchor: Int = try index(of: .id(id), in: part)
      region.section = layout.sections.locate(anchor).position
      if case .after = position { return (lifted(anchor + 1), region) }
      return (lifted(anchor), region)
    }
  }
}

/// Gathers neighbouring insertions into bounded resolved edits.
package struct InsertionRun {
  private let editor: ListEditor
  private var start: Spot?
  private var records: [Record] = []
  private var lines: [Int?] = []
  private var bytes: Int = 0

  package init(editor: ListEditor) { self.editor = editor }

  /// `spot` is just behind the previous record's, unless the run was flushed in between.
  package mutating func add(_ record: Record, at spot: Spot, line: Int?) throws {
    if start == nil { start = spot }
    records.append(record)
    if line != nil { lines.append(line) }
    bytes += record.byteCount
    if records.count == ListEditor.runLength || bytes >= ListEditor.runBytes { try flush() }
  }

  package mutating func flush() throws {
    guard let start else { return }
    do {
      try editor.emit(.insert(start, records, .plain))
    } catch let error as ListDBError where error.code == .duplicateID && lines.count == records.count {
      var seen: Set<Key> = []
      let culprit: Int? = try records.firstIndex {
        try !seen.insert(Key($0.id)).inserted || $0.id.otherUUIDCase.map { seen.contains(Key($0)) } == true
          || editor.table.index(of: $0.id, in: editor.layout) != nil
      }
      throw ListDBError(error.code, error.message, line: culprit.flatMap { lines[$0] })
    }
    self = InsertionRun(editor: editor)
  }
}
