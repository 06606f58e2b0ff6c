/// Replacing an adapter's contents with typed items.
extension AdapterHandle {
  /// An item of the new contents, with its section if the reload names sections.
  typealias Placed = (section: String?, item: Item)

  /// The rows that cannot be decoded, which a reload keeps.
  private struct Survivors {
    /// Those that have no predecessor left in their section.
    var leading: [NewItem] = []
    /// The others, by the position of that predecessor in the new contents.
    var following: [Int: [NewItem]] = [:]
  }

  /// Reloads the items from `start` on.
  func reload(_ items: [Item], from start: Int? = nil) throws {
    let shown: ShownRows = shown
    if let start { try shown.check(position: start) }
    let isBounded: Bool = start != nil || scope.unnamedID != nil
    try perform { [unowned self] site in
      var range: Range<Int> = site.range
      if let start { range = try shown.landing(at: start, in: site)..<range.upperBound }
      let exists: Bool = site.editor.layout.region(of: site.part) != nil
      let merged: [NewItem] = try merge(items.map { (nil, $0) }, with: range, in: site.editor)
      try Reload.run(merged, in: site.part, bounds: isBounded && exists ? range : nil, editor: site.editor)
    }
  }

  /// The new contents of a reload: an item that has not changed keeps its stored form, and rows that cannot be
  /// decoded stay behind the nearest predecessor that remains in their section.
  func merge(_ new: [Placed], with range: Range<Int>, in editor: ListEditor) throws -> [NewItem] {
    let stored: [StoredItem] = try editor.items(in: range)
    let origins: [Int] = matchIDs(old: stored.map { codec.idText(of: $0.record) }, new: new.map { $0.item.id.idText })
    let survivors: Survivors = survivors(among: stored, replacedBy: new, origins: origins)
    var merged: [NewItem] = survivors.leading
    for (position, (section, item)) in new.enumerated() {
      let old: Record? = origins[position] < 0 ? nil : stored[origins[position]].record
      if old == nil { try codec.refuseDuplicate(of: item.id.idText, in: editor.outgoingRecord(id:)) }
      merged.append(NewItem(try codec.record(for: item, replacing: old), section: section))
      if let followers = survivors.following[position] { merged += followers }
    }
    return merged
  }

  /// `origins` gives, for each new item, its position among the stored ones, or -1.
  private func survivors(among stored: [StoredItem], replacedBy new: [Placed], origins: [Int]) -> Survivors {
    var newPositions: [Int?] = .init(repeating: nil, count: stored.count)
    for (position, origin) in origins.enumerated() where origin >= 0 { newPositions[origin] = position }
    var survivors: Survivors = .init()
    var predecessor: Int?
    for (origin, item) in stored.enumerated() {
      let startsSection: Bool = origin > 0 && Key(stored[origin - 1].section) != Key(item.section)
      if startsSection { predecessor = nil }
      if let position = newPositions[origin] {
        let staysInSection: Bool = Key(new[position].section ?? item.section) == Key(item.section)
        if staysInSection { predecessor = position }
        continue
      }
      guard !isDecodable(item.record) else { continue }
      let survivor: NewItem = .init(item.record, section: item.section)
      if let predecessor {
        survivors.following[predecessor, default: []].append(survivor)
      } else {
        survivors.leading.append(survivor)
      }
    }
    return survivors
  }

  /// A row that is shown as it is stored has been decoded already.
  func isDecodable(_ record: Record) -> Bool {
    if !source.rows.isLazy, let shown = source.rows.row(id: record.id), shown.record == record {
      return shown.error == nil
    }
    return codec.isDecodable(record)
  }
}
