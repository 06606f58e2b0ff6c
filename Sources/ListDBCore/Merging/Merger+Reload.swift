/// A reload sets the order of its items. What it does not know of stays: rows, fields, and changes since its base.
extension Merger {
  /// The rows that a reload keeps though it lacks them: those that its model cannot decode, or its author has not seen.
  private struct Survivors {
    /// Those that have no predecessor left in their section.
    var leading: [NewItem] = []
    /// The others, by the position of that predecessor in the new contents.
    var following: [Int: [NewItem]] = [:]
  }

  func reload(_ contents: Edit.Contents, by edit: Edit, at site: Site, with editor: ListEditor) throws {
    for section in Set(contents.items.compactMap(\.section).map(Key.init)) {
      try editor.requireFit(ofSection: section, in: site.part)
    }
    let exists: Bool = editor.layout.region(of: site.part) != nil
    var bounds: Range<Int>? = site.isUnnamedSlice && exists ? site.range : nil
    if exists, case .gap(let gap) = edit.place, let range = site.range {
      bounds = try editor.index(of: gap, within: range)..<range.upperBound
    }
    let range: Range<Int> = bounds ?? site.range ?? 0..<0
    let items: [NewItem] = try edit.model.map { try merge(contents, of: $0, with: range, in: editor) } ?? contents.items
    try Reload.run(
      items, in: site.part, bounds: bounds, sections: contents.sections, prune: contents.prunes, editor: editor)
  }

  /// The new items, each merged with its stored row, and each survivor behind the nearest predecessor that remains in
  /// its section.
  private func merge(_ contents: Edit.Contents, of model: any ItemModel, with range: Range<Int>, in editor: ListEditor)
    throws -> [NewItem]
  {
    let (new, stored): ([NewItem], [StoredItem]) = (contents.items, try editor.items(in: range))
    let seen: [Key: Record]? = contents.base.map { Dictionary($0.map { (Key($0.id), $0) }) { $1 } }
    let origins: [Int] = matchItemIDs(old: stored.map(\.id), new: new.map { $0.id ?? "" })
    let survivors: Survivors = Self.survivors(among: stored, replacedBy: new, origins: origins) { record in
      seen.map { $0[Key(record.id)] == nil } == true || !model.isDecodable(record)
    }
    var merged: [NewItem] = survivors.leading
    for (position, item) in new.enumerated() {
      let id: String = item.id ?? ""
      let old: Record? = origins[position] < 0 ? nil : stored[origins[position]].record
      let base: Record? = (old?.id ?? id).inEitherCase { seen?[Key($0)] } ?? old
      var record: Record = try model.record(storing: item.record(), over: base)
      if let old {
        record = try merge(base, into: record, over: old, in: editor.name, model: model)
      } else if base?.hasSameContent(as: record) == true, try editor.outgoingRecord(id: record.id) == nil {
        // Another writer has removed it, and the author only passes it on.
        continue
      }
      var result: NewItem = item
      (result.id, result.kind, result.value) = (record.id, record.kind, record.value)
      merged.append(result)
      if let followers = survivors.following[position] { merged += followers }
    }
    return merged
  }

  /// `origins` gives, for each new item, its position among the stored ones, or -1.
  private static func survivors(
    among stored: [StoredItem], replacedBy new: [NewItem], origins: [Int], where survives: (Record) -> Bool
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
      guard survives(item.record) else { continue }
      let survivor: NewItem = .init(item.record.nested(.top), section: item.section)
      if let predecessor {
        survivors.following[predecessor, default: []].append(survivor)
      } else {
        survivors.leading.append(survivor)
      }
    }
    return survivors
  }
}
