/// A reload has no base: it compares with the present, and wins.
extension Merger {
  /// The rows that a model cannot decode, which its reload keeps.
  private struct Survivors {
    /// Those that have no predecessor left in their section.
    var leading: [NewItem] = []
    /// The others, by the position of that predecessor in the new contents.
    var following: [Int: [NewItem]] = [:]
  }

  func reload(_ items: [NewItem], sections: [Key], prune: Bool, by edit: Edit, at site: Site, with editor: ListEditor)
    throws
  {
    for section in Set(items.compactMap(\.section).map(Key.init)) {
      try editor.requireFit(ofSection: section, in: site.part)
    }
    let exists: Bool = editor.layout.region(of: site.part) != nil
    var bounds: Range<Int>? = site.isUnnamedSlice && exists ? site.range : nil
    if exists, case .gap(let gap) = edit.place, let range = site.range {
      bounds = try editor.index(of: gap, within: range)..<range.upperBound
    }
    let range: Range<Int> = bounds ?? site.range ?? 0..<0
    let contents: [NewItem] = try edit.model.map { try Self.merge(items, of: $0, with: range, in: editor) } ?? items
    try Reload.run(contents, in: site.part, bounds: bounds, sections: sections, prune: prune, editor: editor)
  }

  /// The new contents for a model: each item keeps the fields that the model lacks, and rows that it cannot decode stay
  /// behind the nearest predecessor that remains in their section.
  private static func merge(_ new: [NewItem], of model: any ItemModel, with range: Range<Int>, in editor: ListEditor)
    throws -> [NewItem]
  {
    let stored: [StoredItem] = try editor.items(in: range)
    let origins: [Int] = matchIDs(old: stored.map { model.idText(of: $0.record) }, new: new.map { $0.id ?? "" })
    let survivors: Survivors = survivors(among: stored, replacedBy: new, origins: origins, of: model)
    var merged: [NewItem] = survivors.leading
    for (position, item) in new.enumerated() {
      let record: Record = try item.record()
      let old: Record? = origins[position] < 0 ? nil : stored[origins[position]].record
      if old == nil, case let storedID = try editor.storedID(for: record.id, of: model), storedID != record.id {
        throw ListEditor.duplicate(storedID)
      }
      merged.append(NewItem(try model.record(storing: record, over: old), section: item.section))
      if let followers = survivors.following[position] { merged += followers }
    }
    return merged
  }

  /// `origins` gives, for each new item, its position among the stored ones, or -1.
  private static func survivors(
    among stored: [StoredItem], replacedBy new: [NewItem], origins: [Int], of model: any ItemModel
  ) -> Survivors {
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
      guard !model.isDecodable(item.record) else { continue }
      let survivor: NewItem = .init(item.record, section: item.section)
      if let predecessor {
        survivors.following[predecessor, default: []].append(survivor)
      } else {
        survivors.leading.append(survivor)
      }
    }
    return survivors
  }
}
