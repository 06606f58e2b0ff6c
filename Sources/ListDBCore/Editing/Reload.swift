/// Items that can be read twice, in any order: an array, or a file spooled to disk.
package protocol ItemSource {
  var count: Int { get }
  /// Whether any item is nested or folded.
  var hasNesting: Bool { get }
  func item(at position: Int) throws -> NewItem
}

extension [NewItem]: ItemSource {
  package var hasNesting: Bool { contains(where: \.isNested) }

  package func item(at position: Int) -> NewItem { self[position] }
}

/// Replaces a target's contents by comparing ids, and writes only what differs. O(n log n), holding a few integers
/// for each item and none of the values. An outline is left to ``OutlineReload``.
package struct Reload {
  private enum Fate: UInt8 {
    case gone
    case kept
    case moved
  }

  /// An item of the new contents.
  private struct Entry {
    let position: Int32
    /// Its offset in the old contents, or -1.
    let origin: Int32
    let isChanged: Bool
  }

  private let editor: ListEditor
  private let source: any ItemSource
  private let part: Part
  /// The flat indices that are being replaced.
  private let range: Range<Int>
  private let isWholeList: Bool
  private var order: [Key] = []
  private var groups: [Key: Int] = [:]
  private var entries: [[Entry]] = []
  private var fates: [Fate]
  /// For each moved item, the slot that it had if it stays in its section, and otherwise -1.
  private var slots: [Int32] = []

  /// Reloads a target, or just the flat indices `bounds` of it. `sections`, for a whole list, names sections that
  /// are wanted in this order even if no item names them.
  package static func run(
    _ source: any ItemSource, in part: Part, bounds: Range<Int>? = nil, sections: [Key] = [], prune: Bool = false,
    editor: ListEditor
  ) throws {
    try editor.refuseIfQuery()
    try editor.ensure(part)
    var part: Part = part
    if part == .whole, let bounds, !editor.layout.sections.isEmpty {
      let region: Layout.Region = try editor.region(of: part)
      if !bounds.isEmpty { _ = try editor.layout.section(holding: bounds) }
      part = .section(editor.layout.landing(at: bounds.lowerBound, through: region).section)
    }
    let range: Range<Int> = try bounds ?? editor.region(of: part).range
    if let twice = sections.firstRepeated {
      throw ListDBError(.alreadyExists, "the section \(quoted(twice.text)) is given twice")
    }
    guard !editor.layout.isOutline && !source.hasNesting else {
      return try OutlineReload.run(source, in: part, range: range, sections: sections, prune: prune, editor: editor)
    }
    var reload: Reload = Reload(
      editor: editor, source: source, part: part, range: range, isWholeList: part == .whole,
      fates: [Fate](repeating: .gone, count: range.count))
    for id in sections { _ = reload.group(for: id) }
    try reload.match()
    reload.chooseMoves()
    try reload.lift()
    if reload.isWholeList { try editor.arrangeSections(reload.order, prune: prune) }
    for group in reload.order.indices { try reload.fill(group) }
  }

  private mutating func group(for section: Key) -> Int {
    if let last = order.last, last == section { return order.count - 1 }
    if let known = groups[section] { return known }
    groups[section] = order.count
    order.append(section)
    entries.append([])
    return order.count - 1
  }

  /// 1. Finds each new item among the old ones, and sorts it into its section.
  private mutating func match() throws {
    let home: Key? = try editor.onlySection(of: part)
    var finder: ItemFinder = .init(in: editor, expectedIn: range, allowingDamage: true)
    for position in 0..<source.count {
      let item: NewItem = try source.item(at: position)
      try atLine(item.line) {
        guard let section = (isWholeList ? item.section.map(Key.init) : nil) ?? home else {
          throw editor.lacksSection(item, at: position)
        }
        var origin: Int = -1
        var isChanged: Bool = false
        if editor.layout.count > 0, let id = item.statedID, let (index, stored) = try finder.find(id) {
          origin = index - range.lowerBound
          guard range.contains(index), fates[origin] == .gone else { throw ListEditor.duplicate(id) }
          fates[origin] = .moved
          isChanged = stored != Record(id: stored.id, kind: item.kind, value: item.value)
        }
        let group: Int = group(for: section)
        entries[group].append(Entry(position: Int32(position), origin: Int32(origin), isChanged: isChanged))
      }
    }
  }

  /// 2. In each section, the longest run of old items that is still in order stays where it is.
  private mutating func chooseMoves() {
    slots = [Int32](repeating: -1, count: range.count)
    for (section, members) in zip(order, entries) {
      guard let home = editor.layout.region(of: .section(section))?.range.shifted(by: -range.lowerBound) else {
        continue
      }
      let origins: [Int] = members.lazy.map { Int($0.origin) }.filter { $0 >= 0 && home.contains($0) }
      for origin in longestIncreasingSubsequence(of: origins) { fates[origin] = .kept }
      for origin in origins where fates[origin] == .moved {
        slots[origin] = Int32(editor.layout.run(at: range.lowerBound + origin).spot.slot)
      }
    }
  }

  /// 3. Takes out what is gone and what moves. With all movers out, none stands between another and its old slice.
  private func lift() throws {
    var end: Int = fates.count
    while end > 0 {
      var start: Int = end - 1
      while start > 0 && fates[start - 1] == fates[end - 1] { start -= 1 }
      if fates[start] != .kept {
        try editor.takeOut((start..<end).shifted(by: range.lowerBound), motion: fates[start] == .gone ? .plain : .move)
      }
      end = start
    }
  }

  /// 4. Puts back a section's movers, and only then its new items, which would otherwise keep them from an edge.
  private func fill(_ group: Int) throws {
    let region: Layout.Region = try editor.region(of: isWholeList ? .section(order[group]) : part)
    let start: Int = isWholeList ? region.range.lowerBound : range.lowerBound
    var index: Int = start
    for entry in entries[group] where entry.origin >= 0 {
      defer { index += 1 }
      guard fates[Int(entry.origin)] == .moved else { continue }
      guard let id = try source.item(at: Int(entry.position)).statedID, let record = try editor.table.record(id: id)
      else {
        throw ListDBError.corrupt("an item that a reload moves has gone from list \(quoted(editor.name))")
      }
      let slot: Int = Int(slots[Int(entry.origin)])
      try editor.emit(
        .insert(editor.layout.landing(at: index, through: region, from: (order[group], slot)), [record], .move))
    }
    var run: InsertionRun = InsertionRun(editor: editor)
    var next: Spot?
    for (offset, entry) in entries[group].enumerated() {
      if entry.origin >= 0 {
        try run.flush()
        next = nil
        guard entry.isChanged else { continue }
      }
      let item: NewItem = try source.item(at: Int(entry.position))
      try atLine(item.line) {
        guard entry.origin < 0 else {
          return try editor.update(at: start + offset, to: item.record(allowingEmptyID: editor.takesAnyID))
        }
        let spot: Spot = next ?? editor.layout.landing(at: start + offset, through: region)
        try run.add(item.record(allowingEmptyID: editor.takesAnyID), at: spot, line: item.line)
        next = spot.advanced(by: 1)
      }
    }
    try run.flush()
  }
}

extension ListEditor {
  /// The section of a reload's items that name none, or `nil` if the part has several.
  func onlySection(of part: Part) throws -> Key? {
    let position: Int? = try region(of: part).section ?? (layout.sections.count == 1 ? 0 : nil)
    return layout.sections.isEmpty ? Key("") : position.map { layout.sections[$0].heading.id }
  }

  func lacksSection(_ item: NewItem, at position: Int) -> ListDBError {
    ListDBError(
      .invalidInput,
      "item \(item.statedID.map(quoted) ?? "\(position)") names no section, and list \(quoted(name)) has several;"
        + " give each item its section, or reload one section")
  }
}

extension [Key] {
  fileprivate var firstRepeated: Key? {
    var seen: Set<Key> = []
    return first { !seen.insert($0).inserted }
  }
}
