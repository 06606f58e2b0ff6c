/// Each edit turns indices into ids at the call, and hands over a closure that runs on the draft, the store or both.
extension AdapterHandle {
  /// `index` is `nil` for the true end.
  func insert(_ items: [Item], at index: Int?) throws {
    let shown: ShownRows = shown
    if let index { try shown.check(position: index) }
    let records: [Record] = try items.map(codec.encode)
    guard !records.isEmpty else { return }
    try perform { site in
      let exists: Bool = site.editor.layout.region(of: site.part) != nil
      let flat: Int = try index.map { try shown.landing(at: $0, in: site) } ?? site.range.upperBound
      try site.editor.insert(records, into: site.part, at: exists ? site.position(flat) : .end)
    }
  }

  func delete(at indices: some Sequence<Int>) throws {
    let shown: ShownRows = shown
    try delete(ids: indices.map(shown.id(at:)))
  }

  func delete(ids: [String]) throws {
    try perform { site in
      try site.editor.remove(ids.compactMap { try site.editor.index(of: $0, within: site.range).map { $0..<$0 + 1 } })
    }
  }

  func replace(_ replacements: [(index: Int, element: Item)]) throws {
    let shown: ShownRows = shown
    let pairs: [(id: String, record: Record)] = try replacements.map {
      try (shown.id(at: $0.index), codec.encode($0.element))
    }
    var seen: Set<Int> = []
    if let twice = replacements.first(where: { !seen.insert($0.index).inserted }) {
      throw ListDBError(.invalidInput, "index \(twice.index) is given twice")
    }
    try perform { site in
      try site.editor.replace(
        pairs.map { id, new in
          let index: Int = try shown.index(of: id, in: site)
          return (index, try new.inheritingKind(from: site.editor.item(at: index).record))
        })
    }
  }

  func modify(id: String, _ change: @escaping @MainActor (inout Item) throws -> Void) throws {
    let (shown, codec): (ShownRows, RowCodec<Item>) = (shown, codec)
    // In a batch, `change` has run on the draft already. It runs again only if the store has another value.
    var last: (old: Record, new: Record)?
    try perform { site in
      let index: Int = try shown.index(of: id, in: site)
      let old: Record = try site.editor.item(at: index).record
      if last?.old != old {
        let row: HeldRow = codec.hold(old)
        guard let original: Item = row.item() else { throw (row as? UndecodableRow)?.error ?? Layout.misfit }
        var item: Item = original
        try change(&item)
        last = (old, item == original ? old : try codec.encode(item).inheritingKind(from: old))
      }
      if let last { try site.editor.replace([(index, last.new)]) }
    }
  }

  /// Moves items so that they stand, in their order, where the item shown at `offset` stood.
  func move(_ sources: some Sequence<Int>, before offset: Int) throws {
    let shown: ShownRows = shown
    try shown.check(position: offset)
    let moving: Set<Int> = Set(
      try sources.map {
        _ = try shown.id(at: $0)
        return $0
      })
    let ids: [String] = try moving.sorted().map(shown.id(at:))
    // Items that stay where the caller sees them change nothing, wherever the store has them.
    let isInPlace: Bool =
      moving.min().map { first in
        moving.max() == first + moving.count - 1 && (first..<first + moving.count).touches(offset)
      } ?? true
    try perform { site in
      for id in ids { _ = try shown.index(of: id, in: site) }
      guard !isInPlace else { return }
      var next: Int = try shown.landing(at: offset, in: site, skipping: moving)
      let start: Int = try site.editor.region(of: site.part).range.lowerBound
      for id in ids {
        let source: Int = try shown.index(of: id, in: site)
        let destination: Int = source < next ? next - 1 : next
        try site.editor.move(from: source, to: .index(destination - start), in: site.part)
        next = destination + 1
      }
      if ids.count > 1 { site.editor.mayCancelOut = true }
    }
  }

  func move(at source: Int, to destination: Int) throws {
    _ = try shown.id(at: destination)
    try move([source], before: destination > source ? destination + 1 : destination)
  }

  /// Reloads the items from `start` on.
  func reload(_ items: [Item], from start: Int? = nil) throws {
    let shown: ShownRows = shown
    if let start { try shown.check(position: start) }
    let isBounded: Bool = start != nil || scope.unnamedID != nil
    try perform { [unowned self] site in
      let range: Range<Int> =
        try (start.map { try shown.landing(at: $0, in: site) } ?? site.range.lowerBound)..<site.range.upperBound
      let exists: Bool = site.editor.layout.region(of: site.part) != nil
      let merged: [NewItem] = try merge(items.map { (nil, $0) }, with: site.editor.items(in: range))
      try Reload.run(merged, in: site.part, bounds: isBounded && exists ? range : nil, editor: site.editor)
    }
  }

  /// The new contents of a reload: an item that equals the stored one keeps its stored form, and rows that cannot be
  /// decoded stay behind the nearest predecessor that remains in their section.
  func merge(_ new: [(section: String?, item: Item)], with stored: [StoredItem]) throws -> [NewItem] {
    let origins: [Int] = matchIDs(old: stored.map(\.id), new: new.map { $0.item.id.idText })
    func decoded(_ stored: StoredItem) -> Item? {
      let shown: HeldRow? = mirror.rows.row(id: stored.id)
      return (shown.flatMap { $0.record == stored.record ? $0 : nil } ?? codec.hold(stored.record)).item()
    }
    var positions: [Int?] = [Int?](repeating: nil, count: stored.count)
    for (position, origin) in origins.enumerated() where origin >= 0 { positions[origin] = position }
    var merged: [NewItem] = []
    var followers: [Int: [NewItem]] = [:]
    var anchor: Int?
    for (origin, item) in stored.enumerated() {
      if origin > 0 && Key(stored[origin - 1].section) != Key(item.section) { anchor = nil }
      if let position = positions[origin] {
        if Key(new[position].section ?? item.section) == Key(item.section) { anchor = position }
      } else if decoded(item) == nil {
        let survivor: NewItem = NewItem(item.record, section: item.section)
        if let anchor { followers[anchor, default: []].append(survivor) } else { merged.append(survivor) }
      }
    }
    for (position, (section, item)) in new.enumerated() {
      let old: StoredItem? = origins[position] < 0 ? nil : stored[origins[position]]
      let record: Record =
        try old.flatMap { decoded($0) == item ? $0.record : nil }
        ?? codec.encode(item).inheritingKind(from: old?.record)
      merged.append(NewItem(record, section: section))
      if !followers.isEmpty { merged += followers[position] ?? [] }
    }
    return merged
  }
}

extension Record {
  /// A plain item knows nothing of kinds, so rewriting it leaves its kind alone.
  fileprivate func inheritingKind(from old: Record?) -> Record {
    guard kind == nil, let old, Key(old.id) == Key(id) else { return self }
    return Record(id: id, kind: old.kind, value: value)
  }
}
