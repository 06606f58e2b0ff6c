/// Items that can be read twice, in any order: an array, or a file spooled to disk.
package protocol ItemSource {
  var count: Int { get }
  func item(at position: Int) throws -> NewItem
}

extension [NewItem]: ItemSource {
  package func item(at position: Int) -> NewItem { self[position] }
}

/// Replaces a target's contents by comparing ids, and writes only what differs. O(n log n), holding a few integers
/// for each item and none of the values.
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
    var reload: Reload = Reload(
      editor: editor, source: source, part: part, range: range, isWholeList: part == .whole,
      fates: [Fate](repeating: .gone, count: range.count))
    for id in sections {
      guard reload.groups[id] == nil else {
        throw ListDBError(.alreadyExists, "the section \(quoted(id.text)) is given twice")
      }
      _ = reload.group(for: id)
    }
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
    let sections: [Key] =
      try editor.region(of: part).section.map { [editor.layout.sections[$0].heading.id] }
      ?? editor.layout.sections.prefix(2).map(\.heading.id)
    var finder: ItemFinder = .init(in: editor, expectedIn: range, allowingDamage: true)
    for position in 0..<source.count {
      let item: NewItem = try source.item(at: position)
      try atLine(item.line) {
        let named: Key? = isWholeList ? item.section.map(Key.init) : nil
        guard named != nil || sections.count <= 1 else {
          throw ListDBError(
            .invalidInput,
            "item \(item.statedID.map(quoted) ?? "\(position)") names no section, and list \(quoted(editor.name)) has several;"
              + " give each item its section, or reload one section")
        }
        var origin: Int = -1
        var isChanged: Bool = false
        if editor.layout.count > 0, let id = item.statedID, let (index, stored) = try finder.find(id) {
          origin = index - range.lowerBound
          guard range.contains(index), fates[origin] == .gone else { throw ListEditor.duplicate(id) }
          fates[origin] = .moved
          isChanged = stored != Record(id: stored.id, kind: item.kind, value: item.value)
        }
        let group: Int = group(for: named ?? sections.first ?? Key(""))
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
        try editor.remove((start..<end).shifted(by: range.lowerBound), motion: fates[start] == .gone ? .plain : .move)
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
