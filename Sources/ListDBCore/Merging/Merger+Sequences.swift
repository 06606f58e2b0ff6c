/// The edits of one transaction, which may be too many to hold, and can be read more than once.
package protocol EditSequence {
  /// The lists that they edit, and the sections that they put items in.
  var targets: Set<Target> { get }
  func forEachEdit(_ body: (Edit) throws -> Void) throws
}

/// Merging recorded transactions, in which an item's move is two edits: a lift and a landing or, between lists, a removal
/// and an insertion. An item must not leave its place unless it can arrive, and what others did to it goes along.
extension Merger {
  struct SequenceState {
    fileprivate var transactions: [any EditSequence] = []
    /// The ids of items that cannot arrive, and so stay where they are.
    fileprivate(set) var strandedRemovals: Set<Key> = []
    fileprivate(set) var strandedMoves: Set<Key> = []
    /// The items that are between the two halves of a move.
    var lifted: Set<Clash.Subject> = []
    /// All the ids that the edits insert, once that has been asked.
    fileprivate var insertedIDs: Set<Key>?
    /// The items on their way between lists that others have changed, or with `nil` removed.
    fileprivate var changed: [Key: (list: String, base: Record, present: Record?)] = [:]
  }

  /// Applies some transactions in order.
  package func apply(_ transactions: [any EditSequence]) throws {
    sequence = SequenceState(transactions: transactions)
    for edits in transactions {
      // What the transactions before it have renamed counts too.
      history.renames = [:]
      (sequence.strandedRemovals, sequence.strandedMoves) = ([], [])
      let spansLists: Bool = Set(edits.targets.map { Key($0.list) }).count > 1
      if try spansLists || !edits.targets.allSatisfy(exists) { try findStrandedItems(in: edits) }
      try forEachRenamedEdit(of: edits) { try apply($0) }
    }
    if !sequence.changed.isEmpty { try carryChanges() }
  }

  /// Notes what became of an item that is being removed, if another edit inserts it, and says whether one does.
  func noteChange(of base: Record, to present: Record?, in list: String) throws -> Bool {
    if sequence.insertedIDs == nil {
      var ids: Set<Key> = []
      for edits in sequence.transactions { try edits.forEachEdit { ids.formUnion($0.insertedIDs) } }
      sequence.insertedIDs = ids
    }
    guard sequence.insertedIDs?.contains(Key(base.id)) == true else { return false }
    sequence.changed[Key(base.id)] = (list, base, present)
    return true
  }

  private func forEachRenamedEdit(of edits: any EditSequence, _ body: (Edit) throws -> Void) throws {
    history.added = []
    try edits.forEachEdit { try body(renamed($0)) }
  }

  /// Notes the items that would go to a section that is gone, or to a list that has their id, unless an edit before sees
  /// to that.
  private func findStrandedItems(in edits: any EditSequence) throws {
    var coming: Set<Target> = []
    // What these names stand for now says nothing of what they will.
    var renamedLists: Set<Key> = []
    var leaving: Set<Clash.Subject> = []
    let receivingLists: Set<Key> = .init(edits.targets.filter { !$0.isList }.map { Key($0.list) })
    func willExist(_ target: Target) throws -> Bool {
      try coming.contains(target) || renamedLists.contains(Key(target.list)) || exists(target)
    }
    func strand(_ ids: [Key], missing target: Target) throws -> [Key] {
      let section: Key? = try exists(Target(list: target.list)) ? target.section.map(Key.init) : nil
      let subject: Clash.Subject = .init(item: ids.first?.text ?? "", of: target.list)
      return try editWins(despite: .containerGone(section: section), of: subject) ? [] : ids
    }
    try forEachRenamedEdit(of: edits) { edit in
      let list: String = edit.target.list
      switch edit.action {
      case .create where present.source(ofQuery: list) == nil: coming.insert(edit.target)
      case .addSection where try willExist(Target(list: list)): coming.insert(edit.target)
      case .rename(let name) where edit.target.isList: renamedLists.formUnion([Key(list), Key(name)])
      case .rename(let name): coming.insert(try edit.target.named(name))
      case .land(let items) where try !willExist(edit.target):
        sequence.strandedMoves.formUnion(try strand(items.map { Key($0.id) }, missing: edit.target))
      case .insert where try !willExist(edit.target):
        sequence.strandedRemovals.formUnion(try strand(edit.insertedIDs, missing: edit.target))
      case .insert where policy != .laterWins && !renamedLists.contains(Key(list)):
        let editor: ListEditor = try present.editor(list)
        for id in edit.insertedIDs
        where try !leaving.contains(editor.subject(id.text)) && editor.outgoingRecord(id: id.text) != nil {
          try cede(editor.subject(id.text))
          sequence.strandedRemovals.insert(id)
        }
      case .remove(let items)
      where receivingLists.contains(Key(list)) || history.renames.values.contains { !$0.isEmpty }:
        leaving.formUnion(items.map { Clash.Subject(item: $0.id, of: list) })
      default: break
      }
    }
  }

  /// Does to the items that have arrived what others did to them before they left.
  private func carryChanges() throws {
    func carry(_ edit: Edit) throws {
      for id in edit.insertedIDs where try sequence.changed[id] != nil && exists(Target(list: edit.target.list)) {
        try present.edit(edit.target.list) { editor in
          guard isOurs(id.text, in: editor), let index = try editor.table.index(of: id.text, in: editor.layout),
            let (_, base, theirs) = sequence.changed.removeValue(forKey: id)
          else { return }
          guard let theirs else { return try editor.remove(index..<index + 1) }
          let arrived: (spot: Spot, record: Record) = try editor.outgoingItem(at: index)
          let found: Found = (editor.name, arrived.spot, theirs)
          try editor.update(arrived, to: merge(base, into: arrived.record, over: found, model: nil))
        }
      }
    }
    for edits in sequence.transactions { try forEachRenamedEdit(of: edits, carry) }
    for (id, change) in sequence.changed.sorted(by: { $0.key.text < $1.key.text }) where change.present != nil {
      try report(.changedBeforeRemoval, of: Clash.Subject(item: id.text, of: change.list))
    }
  }
}

extension Edit {
  var insertedIDs: [Key] {
    if case .insert(let items, _) = action { items.compactMap { $0.id.map(Key.init) } } else { [] }
  }
}
