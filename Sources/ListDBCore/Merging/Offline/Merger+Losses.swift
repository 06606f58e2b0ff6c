/// Noting what a device's edit is about to overrule. Those that every merge calls do nothing under any other policy.
extension Merger {
  /// For an item that is about to be removed or moved.
  func noteLoss(ofItemAt index: Int, _ kind: Loss.Kind, in editor: ListEditor) throws {
    guard policy == .laterWins else { return }
    let arrival: RecordedEdit = try editor.step(inserting: index, motion: kind == .moved ? .move : .plain)
    let lift: RecordedEdit = .init(list: arrival.list, edit: arrival.edit.inverse, gaps: arrival.gaps)
    losses.append(
      Loss(
        kind, of: editor.subject(arrival.edit.items[0].id),
        fate: kind == .moved ? "was moved to two places" : Loss.removalFate,
        remedy: kind == .moved ? [lift, arrival] : [arrival]))
  }

  /// For an item that is about to be taken from the list that others have moved it to.
  func noteLoss(ofItemAt index: Int, movedTo list: String, in editor: ListEditor) throws {
    let arrival: RecordedEdit = try editor.step(inserting: index, motion: .plain)
    let departure: RecordedEdit = .init(list: Key(list), edit: arrival.edit.inverse, gaps: [])
    let subject: Clash.Subject = .init(item: arrival.edit.items[0].id, of: list)
    losses.append(Loss(.moved, of: subject, fate: "was moved to two lists", remedy: [arrival, departure]))
  }

  /// For a removal that finds its item gone. If others have moved that to another list, it stays there.
  func noteLoss(ofRemovalOf item: Record, by edit: Edit, in editor: ListEditor) throws {
    guard policy == .laterWins,
      let list = try edit.base.flatMap({ try listHolding(item.id, seenIn: editor.name, at: $0) })
    else {
      return
    }
    let holder: ListEditor = try present.editor(list)
    let arrival: RecordedEdit = try holder.step(inserting: holder.index(of: .id(item.id), in: .whole), motion: .plain)
    losses.append(
      Loss(
        .passedOver, of: holder.subject(item.id), fate: "was not removed, since another edit had moved it to that list",
        remedy: [RecordedEdit(list: arrival.list, edit: arrival.edit.inverse, gaps: [])]))
  }

  /// For an item whose fields have been merged with these clashes, if any.
  func noteLoss(
    of old: Record, to merged: Record, mergedFrom edit: (base: Record?, new: Record), in list: String,
    by clashes: ArraySlice<Clash>
  ) throws {
    guard policy == .laterWins, !clashes.isEmpty else { return }
    var lost: Record = merged
    lost.value =
      try ThreeWayMerge.run(base: edit.base?.value, new: edit.new.value, present: old.value) { _ in false } ?? old.value
    if edit.base?.hasSameKind(as: old) != true { lost.kind = old.kind ?? merged.kind }
    noteOverwriting(by: clashes, remedy: RecordedEdit(updating: merged, to: lost, in: Key(list)))
  }

  /// For a header, footer or fold that has been merged with these clashes, if any.
  func noteLoss(
    of old: JSON?, to merged: JSON?, mergedFrom edit: (base: JSON?, new: JSON?), as attribute: Edit.Attribute,
    of target: Target, by clashes: ArraySlice<Clash>
  ) throws {
    guard policy == .laterWins, !clashes.isEmpty else { return }
    let lost: JSON? = try ThreeWayMerge.run(base: edit.base, new: edit.new, present: old) { _ in false }
    var remedy: ResolvedEdit = .setHeader(old: merged, new: lost)
    if case .section(let id) = target.part {
      var (kept, wanted): (Heading, Heading) = (Heading(id: id), Heading(id: id))
      (kept[attribute], wanted[attribute]) = (merged, lost)
      remedy = .setSection(old: kept, new: wanted)
    }
    noteOverwriting(by: clashes, remedy: RecordedEdit(list: Key(target.list), edit: remedy, gaps: []))
  }

  /// For a section that is about to be removed.
  func noteLoss(ofSectionAt position: Int, in editor: ListEditor) {
    let (layout, heading): (Layout, Heading) = (editor.layout, editor.layout.sections[position].heading)
    noteLoss(
      .removed, ofSection: heading.id, fate: Loss.removalFate,
      remedy: RecordedEdit(
        list: Key(editor.name), edit: .addSection(position, heading),
        gaps: [layout.gap(beforeSection: position, skipping: position)]))
  }

  /// For a section that is about to be moved.
  func noteLoss(ofPlaceOfSectionAt position: Int, in editor: ListEditor) {
    let move: SectionMove = editor.layout.sectionMove(from: position, to: position)
    let gap: Gap = editor.layout.gap(beforeSection: position, skipping: position)
    noteLoss(
      .moved, ofSection: move.id, fate: "was moved to two places",
      remedy: RecordedEdit(list: Key(editor.name), edit: .moveSection(move), gaps: [gap, gap]))
  }

  /// Brings back the items that a device moves within a list, and that others have moved out of it.
  func fetchFromOtherLists(_ items: [Edit.Item], for edit: Edit) throws {
    let list: String = edit.target.list
    for item in items {
      guard try exists(Target(list: list)), let base = edit.base,
        let other = try listHolding(item.id, seenIn: list, at: base), !other.hasSameBytes(as: list)
      else { continue }
      let holder: ListEditor = try present.editor(other)
      let index: Int = try holder.index(of: .id(item.id), in: .whole)
      try noteLoss(ofItemAt: index, movedTo: list, in: holder)
      try present.move(IndexRuns(rows: [index]), of: other, to: .end, into: Target(list: list))
    }
  }

  private func noteLoss(_ kind: Loss.Kind, ofSection id: Key, fate: String, remedy: RecordedEdit) {
    guard policy == .laterWins else { return }
    let section: Target = .init(list: remedy.list.text, part: .section(id))
    losses.append(Loss(kind, of: Clash.Subject(section), fate: fate, remedy: [remedy]))
  }

  private func noteOverwriting(by clashes: ArraySlice<Clash>, remedy: RecordedEdit) {
    let fields: [String] = clashes.compactMap { clash in
      guard case .changed(let part, let path) = clash.reason else { return nil }
      return path.isEmpty ? part : path.joined(separator: ".")
    }
    let fate: String = "had its \(fields.joined(separator: ", ")) overwritten by a later edit"
    losses.append(
      Loss(.overwritten, of: clashes[clashes.startIndex].subject, fate: fate, fields: fields, remedy: [remedy]))
  }
}

extension ListEditor {
  /// The step that would put an item where it stands, were it not there.
  package func step(inserting index: Int, motion: Motion) throws -> RecordedEdit {
    let (spot, record): (Spot, Record) = try outgoingItem(at: index)
    let places: Range<Int> = spot.place..<spot.place + (try subtree(at: index).count)
    let end: Int = layout.placeCount(inSection: try position(ofSection: spot.section))
    let gap: Gap = try layout.gap(around: places.clamped(to: 0..<end), in: spot.section, ids: ids(at:))
    return RecordedEdit(list: Key(name), edit: .insert(spot, [record], motion), gaps: [gap])
  }
}
