/// Reversing the edits of items.
extension Reverser {
  /// Reverses an insertion. Whether a later change to the item is a clash depends on whether it comes back elsewhere,
  /// which ``carryAlterations(in:)`` settles.
  func takeOut(_ records: [Record], _ motion: Motion, with editor: ListEditor) throws {
    var finder: ItemFinder = .init(in: editor, allowingDamage: true)
    var indices: [Range<Int>] = []
    for record in records where isOurs(record, in: editor) {
      let found: (index: Int, record: Record)? = try finder.find(record.id)
      if found == nil { try clash(editor.subject(of: record), "is gone") }
      if found?.record != record { altered[Key(record.id)] = (Key(editor.name), record, found?.record) }
      if let index = found?.index { indices.append(index..<index + 1) }
    }
    try editor.remove(indices, motion: motion)
  }

  /// Reverses the second half of a move.
  func lift(
    _ records: [Record], _ motion: Motion, from section: Key, near surroundings: Surroundings, with editor: ListEditor
  ) throws {
    let bounds: Surroundings.Bounds = try locate(surroundings, in: section, of: editor)
    var indices: [Range<Int>] = []
    for record in records where isOurs(record, in: editor) && !stranded.moved.contains(Key(record.id)) {
      guard let index = try index(of: record, in: editor) else { continue }
      let spot: Spot = editor.layout.run(at: index).spot
      guard spot.section == section, bounds.enclose(spot.place) else {
        try clash(editor.subject(of: record), "has been moved since")
        continue
      }
      indices.append(index..<index + 1)
      lifted.insert(editor.subject(of: record))
    }
    try editor.remove(indices, motion: motion)
  }

  /// Reverses a removal, or the first half of a move.
  func putBack(
    _ records: [Record], _ motion: Motion, in section: Key, near surroundings: Surroundings, with editor: ListEditor
  ) throws {
    let returning: [Record] = try records.compactMap { record in
      let subject: Subject = editor.subject(of: record)
      // An item that has moved keeps the value that it has now.
      if motion.keepsItem { return lifted.remove(subject) == nil ? nil : try editor.table.record(id: record.id) }
      guard isOurs(record, in: editor) else { return nil }
      guard try editor.table.index(of: record.id, in: editor.layout) != nil else { return record }
      try cede(subject)
      return nil
    }
    guard !returning.isEmpty else { return }
    // The section is missing only if a rename could not be reversed. No item may be lost to that.
    try editor.ensure(.section(section))
    let position: Int = try editor.position(ofSection: section)
    let place: Int = try locate(surroundings, in: section, of: editor)
      .place(among: editor.layout.placeCount(inSection: position))
    try editor.emit(.insert(editor.layout.spot(atPlace: place, inSection: position), returning, motion))
  }

  func update(from old: Record, to new: Record, with editor: ListEditor) throws {
    guard !taken.contains(editor.subject(of: old)), let index = try index(of: old, in: editor) else { return }
    let present: (spot: Spot, record: Record) = try editor.outgoingItem(at: index)
    try editor.update(present, to: carry(from: old, to: new, over: present.record, in: editor))
  }

  func locate(_ surroundings: Surroundings, in section: Key, of editor: ListEditor) throws -> Surroundings.Bounds {
    try surroundings.locate { lifted.contains(editor.subject($0)) ? nil : try editor.place(of: $0, in: section) }
  }

  /// Notes the items that would come back to a section that is gone, or to a list that has their id, unless a step before
  /// sees to that. One that has moved between lists must not leave the one before it is known to fit into the other.
  func findStrandedItems(in reversal: Reversal) throws {
    var coming: Set<Target> = []
    // What these names stand for now says nothing of what they will.
    var renamedLists: Set<Key> = []
    var leaving: Set<Subject> = []
    let homeLists: Set<Key> = .init(reversal.homes.map { Key($0.list) })
    func willBeThere(_ target: Target) throws -> Bool {
      try coming.contains(target) || renamedLists.contains(Key(target.list)) || isThere(target)
    }
    try reversal.forEachStep { step in
      let list: Target = .init(list: step.list.text)
      switch step.edit {
      case .create where try !writer.exists(list): coming.insert(list)
      case .addSection(_, let heading) where try willBeThere(list):
        coming.insert(Target(list: list.list, part: .section(heading.id)))
      case .rename(let old, let new):
        if new.isList { renamedLists.formUnion([Key(old.list), Key(new.list)]) } else { coming.insert(new) }
      case .insert(let spot, let records, let motion)
      where try !willBeThere(Target(list: list.list, part: .section(spot.section))):
        let subject: Subject = .init(list: step.list, name: .item(Key(records[0].id)))
        try clash(
          subject, "cannot go back, since \(isThere(list) ? "section \(quoted(spot.section.text))" : "that") is gone")
        let ids: [Key] = records.map { Key($0.id) }
        if motion.keepsItem { stranded.moved.formUnion(ids) } else { stranded.removed.formUnion(ids) }
      case .insert(_, let records, let motion) where !motion.keepsItem && !renamedLists.contains(step.list):
        let editor: ListEditor = try writer.editor(list.list)
        for record in records
        where try !leaving.contains(editor.subject(of: record)) && editor.outgoingRecord(id: record.id) != nil {
          try cede(editor.subject(of: record))
          stranded.removed.insert(Key(record.id))
        }
      case .remove(_, let records, let motion) where !motion.keepsItem && homeLists.contains(step.list):
        leaving.formUnion(records.map { Subject(list: step.list, name: .item(Key($0.id))) })
      default: break
      }
    }
  }

  /// An id that the commits removed in one place and inserted in another is an item that moved, as between two lists.
  /// What has been done to it since goes back with it.
  func carryAlterations(in reversals: [Reversal]) throws {
    var unclaimed: Set<Key> = .init(altered.keys)
    func claim(by step: Reversal.Step) throws {
      guard case .insert(_, let records, let motion) = step.edit, !motion.keepsItem else { return }
      for record in records {
        guard let (_, asCommitted, asFound) = altered[Key(record.id)], try isThere(Target(list: step.list.text)) else {
          continue
        }
        try writer.edit(step.list.text) { editor in
          guard isOurs(record, in: editor), let index = try editor.table.index(of: record.id, in: editor.layout),
            unclaimed.remove(Key(record.id)) != nil
          else { return }
          guard let asFound else { return try editor.remove(index..<index + 1) }
          let back: (spot: Spot, record: Record) = try editor.outgoingItem(at: index)
          try editor.update(back, to: carry(from: asCommitted, to: back.record, over: asFound, in: editor))
        }
      }
    }
    for reversal in reversals { try reversal.forEachStep(claim) }
    guard let id = unclaimed.min(by: { $0.text < $1.text }), let list = altered[id]?.list else { return }
    try clash(Subject(list: list, name: .item(id)), "has been changed since it was added")
  }

  private func carry(from old: Record, to new: Record, over present: Record, in editor: ListEditor) throws -> Record {
    let subject: Subject = editor.subject(of: present)
    let kinds: [JSON?] = [old, new, present].map { $0.kind.map(JSON.init(string:)) }
    return try Record(
      id: present.id, kind: carry(from: kinds[0], to: kinds[1], over: kinds[2], "kind", of: subject)?.string,
      value: carry(from: old.value, to: new.value, over: present.value, "value", of: subject) ?? present.value)
  }

  private func isOurs(_ record: Record, in editor: ListEditor) -> Bool {
    !stranded.removed.contains(Key(record.id)) && !taken.contains(editor.subject(of: record))
  }

  private func index(of record: Record, in editor: ListEditor) throws -> Int? {
    if let index = try editor.table.index(of: record.id, in: editor.layout) { return index }
    try clash(editor.subject(of: record), "is gone")
    return nil
  }
}

extension ListEditor {
  fileprivate func subject(of record: Record) -> Reverser.Subject { subject(.item(Key(record.id))) }
}
