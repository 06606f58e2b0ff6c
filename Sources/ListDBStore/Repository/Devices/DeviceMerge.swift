/// Merges a device's edits, one after another, and settles the references that each of them breaks.
///
/// The device has applied the rules of references to all that it saw. So an id dangles only where another writer has added a
/// referrer or removed an item meanwhile, and whatever the rule then takes is a loss.
struct DeviceMerge {
  private let merge: OfflineMerge = .init()

  func forgetHistory() { merge.forgetHistory() }

  /// `settlesReferences` says whose references it is to settle. A device's own lists wait for the end of the transaction.
  func merge(
    _ edit: OutboxEdit, madeAt base: Int, into present: DevicePresent,
    settling settlesReferences: (String) throws -> Bool
  )
    -> (losses: [Loss], effect: [RecordedEdit], error: (any Error)?)
  {
    let transaction: Transaction = present.writer.transaction
    let start: Int = transaction.suspects?.end ?? 0
    var losses: [Loss] = []
    let (effect, error): ([RecordedEdit], (any Error)?) = transaction.recordingEffect {
      losses = try merge.merge(edit.steps, madeAt: base, into: present)
      guard transaction.suspects?.end ?? 0 > start else { return }
      // What is there already must not be taken by a reference that the device has only just added.
      if !edit.steps.contains(where: { $0.edit.isNotice }) {
        losses += try settleLinks(from: start, of: edit, madeAt: base, in: present, where: settlesReferences)
      }
      try transaction.forEachBrokenLink(from: start) {
        guard case let referrer = $0.reference.definition.list, try settlesReferences(referrer) else { return }
        try present.requireEditable([Key(referrer)])
        throw try transaction.error(for: $0)
      }
    }
    return (losses, effect, error)
  }

  /// Repairs each id that the merge has left dangling. `cascade` and `clear` are applied, and what they take is a loss. For `refuse`
  /// the item is put back: from this edit's own removal, or else from the edit's `referents`.
  private func settleLinks(
    from start: Int, of edit: OutboxEdit, madeAt base: Int, in present: DevicePresent,
    where settlesReferences: (String) throws -> Bool
  ) throws -> [Loss] {
    let transaction: Transaction = present.writer.transaction
    let renames: [Rename] = try present.renames(after: base)
    var referents: [Clash.Subject: RecordedEdit] = [:]
    for step in edit.referents {
      guard let id = step.edit.items.first?.id else { continue }
      referents[Clash.Subject(item: id.linkID.text, of: Target(list: step.list.text).following(renames).list)] = step
    }
    var removed: [Clash.Subject: RecordedEdit] = Self.reinsertions(after: transaction.effectRecorder?.steps[...] ?? [])
    var (losses, broughtBack): ([Loss], Set<Clash.Subject>) = ([], [])
    try transaction.forEachBrokenLink(from: start) { link in
      let reference: ListReference = link.reference.definition
      guard try settlesReferences(reference.list) else { return }
      let target: Clash.Subject = .init(item: link.id.text, of: reference.target)
      guard reference.onRemove == .refuse else {
        let count: Int = transaction.effectRecorder?.steps.count ?? 0
        try transaction.applyRule(to: link)
        let taken: ArraySlice<RecordedEdit> = transaction.effectRecorder?.steps[count...] ?? []
        losses += Self.losses(by: taken, in: reference, bringingBack: removed[target] ?? referents[target])
        return removed.merge(Self.reinsertions(after: taken)) { $1 }
      }
      guard broughtBack.insert(target).inserted, let insertion = removed[target] ?? referents[target] else { return }
      _ = try merge.merge(
        [insertion], madeAt: removed[target] == nil ? base : present.writer.nextCursor.revision, into: present)
      let removal: RecordedEdit = .init(list: Key(reference.target), edit: insertion.edit.inverse, gaps: [])
      let item: Clash.Subject = .init(item: insertion.edit.items[0].id, of: reference.target)
      losses.append(
        Loss(.passedOver, of: item, fate: "was not removed, since another edit refers to it", remedy: [removal]))
    }
    return losses
  }

  /// For each item that some steps have removed, by the id that links have of it, the step that puts it back.
  private static func reinsertions(after steps: ArraySlice<RecordedEdit>) -> [Clash.Subject: RecordedEdit] {
    var insertions: [Clash.Subject: RecordedEdit] = [:]
    for step in steps {
      guard case .remove(let spot, let records, let motion) = step.edit, !motion.keepsItem else { continue }
      for (offset, record) in records.enumerated() {
        insertions[Clash.Subject(item: record.id.linkID.text, of: step.list.text)] = RecordedEdit(
          inserting: record, at: spot.advanced(by: offset), in: step.list)
      }
    }
    return insertions
  }

  /// What a reference's rule has done by some steps. To write that again, the item that it referred to has to come back first.
  private static func losses(
    by steps: ArraySlice<RecordedEdit>, in reference: ListReference, bringingBack target: RecordedEdit?
  ) -> [Loss] {
    let fate: String = "\(reference.field), which referred to an item that another edit removed"
    let first: [RecordedEdit] = target.map { [$0] } ?? []
    return steps.flatMap { step -> [Loss] in
      switch step.edit {
      case .remove(let spot, let records, _):
        records.map {
          Loss(
            .removed, of: Clash.Subject(item: $0.id, of: step.list.text), fate: "was removed because of its \(fate)",
            remedy: first + [RecordedEdit(inserting: $0, at: spot, in: step.list)])
        }
      case .update(_, let old, let new) where !old.isPlaceholder:
        [
          Loss(
            .overwritten, of: Clash.Subject(item: old.id, of: step.list.text), fate: "lost an id in its \(fate)",
            fields: [reference.field.description], remedy: first + [RecordedEdit(updating: new, to: old, in: step.list)]
          )
        ]
      default: []
      }
    }
  }
}
