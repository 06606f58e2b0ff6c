/// The edits of one transaction, which may be too many to hold, and can be read more than once.
package protocol EditSequence {
  /// The lists that they edit, and the sections that they put items in.
  var targets: Set<Target> { get }
  func forEachEdit(_ body: (Edit) throws -> Void) throws
}

/// An item as an edit puts it into a list.
package struct Arrival {
  package let list: String
  package let record: Record

  package init(of record: Record, in list: String) { (self.list, self.record) = (list, record) }

  /// Ids are unique only within a list. So one that leaves a list and enters another is the same item only if it has the
  /// same value too.
  func isOf(_ removed: Record, from origin: String) -> Bool {
    list.hasSameBytes(as: origin) || record.hasSameContent(as: removed)
  }
}

/// Merging recorded transactions, in which an item's move is two edits: a lift and a landing or, between lists, a removal
/// and an insertion. An item must not leave its place unless it can arrive, and what others did to it goes along.
extension Merger {
  struct SequenceState {
    fileprivate var transactions: [any EditSequence] = []
    /// By id, the insertions and the landings that cannot be made, so that their items stay where they are.
    fileprivate var strandedArrivals: [Key: [Arrival]] = [:]
    fileprivate(set) var strandedMoves: Set<Key> = []
    /// The items that are between the two halves of a move.
    var lifted: Set<Clash.Subject> = []
    /// The items that the edits insert, and that others have inserted too.
    var joined: Set<Clash.Subject> = []
    /// By id, the insertions of the items that the edits leave in some list, once that has been asked.
    fileprivate var arrivals: [Key: [Arrival]]?
    /// The items on their way between lists that others have changed, or with `nil` removed.
    fileprivate var changed: [Key: (base: Record, present: Record?)] = [:]

    var hasStrandedArrivals: Bool { !strandedArrivals.isEmpty }

    func isStranded(_ record: Record, in list: String) -> Bool {
      strandedArrivals[Key(record.id)]?.contains { $0.isOf(record, from: list) } ?? false
    }
  }

  /// Applies some transactions in order.
  package func apply(_ transactions: [any EditSequence]) throws {
    sequence = SequenceState(transactions: transactions)
    let targets: Set<Target> = .init(transactions.flatMap(\.targets))
    if try Set(targets.map { Key($0.list) }).count > 1 || !targets.allSatisfy(exists) {
      try findStrandedItems(among: targets)
    }
    for edits in transactions {
      // What the transactions before it have renamed counts too.
      history.renames = [:]
      try forEachRenamedEdit(of: [edits]) { try apply($0) }
      try finishSubtreeMove(before: nil)
    }
    if !sequence.changed.isEmpty { try carryChanges() }
  }

  /// If an item that is being removed is on its way to another place, notes what became of it, and returns true.
  func noteChangeInTransit(of base: Record, to present: Record?, in list: String) throws -> Bool {
    guard try arrival(of: base, from: list) != nil else { return false }
    sequence.changed[Key(base.id)] = (base, present)
    return true
  }

  /// For an item that an edit removes from a list that no longer has it. If it was on its way to another list, and others
  /// have removed it, it goes there too. If others have moved it, a device's move is the later of the two.
  func noteAbsence(of base: Record, removedBy edit: Edit, in editor: ListEditor) throws {
    guard policy == .laterWins, let destination = try arrival(of: base, from: editor.name)?.list else {
      try report(.alreadyRemoved, of: editor.subject(base.id))
      try noteLoss(ofRemovalOf: base, by: edit, in: editor)
      _ = try noteChangeInTransit(of: base, to: nil, in: editor.name)
      return
    }
    let arrived: Target = try presentName(of: Target(list: destination), seenAt: edit.base)
    guard !sequence.joined.contains(Clash.Subject(item: base.id, of: arrived.list)) else { return }
    guard let list = try edit.base.flatMap({ try listHolding(base.id, seenIn: editor.name, at: $0) }) else {
      sequence.changed[Key(base.id)] = (base, nil)
      return try report(.gone, of: Clash.Subject(item: base.id, of: destination))
    }
    try present.edit(list) { holder in
      let index: Int = try holder.index(of: .id(base.id), in: .whole)
      sequence.changed[Key(base.id)] = (base, try holder.outgoingItem(at: index).record)
      try noteLoss(ofItemAt: index, movedTo: arrived.list, in: holder)
      try holder.remove([index..<index + 1], keepingChildren: true)
    }
  }

  /// Where the edits put an item that they remove from a list, if anywhere.
  func arrival(of base: Record, from list: String) throws -> Arrival? {
    if sequence.arrivals == nil { sequence.arrivals = try lastingArrivals() }
    return sequence.arrivals?[Key(base.id)]?.last { $0.isOf(base, from: list) }
  }

  private func forEachRenamedEdit(of transactions: [any EditSequence], _ body: (Edit) throws -> Void) throws {
    for edits in transactions {
      history.added = []
      try edits.forEachEdit { try body(renamed($0)) }
    }
  }

  private func lastingArrivals() throws -> [Key: [Arrival]] {
    var (arrivals, remaining): ([Key: [Arrival]], Set<Clash.Subject>) = ([:], [])
    for edits in sequence.transactions {
      try edits.forEachEdit { edit in
        for record in edit.insertedRecords {
          arrivals[Key(record.id), default: []].append(Arrival(of: record, in: edit.target.list))
          remaining.insert(Clash.Subject(item: record.id, of: edit.target.list))
        }
        if case .remove = edit.action {
          remaining.subtract(edit.itemIDs.map { Clash.Subject(item: $0, of: edit.target.list) })
        }
      }
    }
    return arrivals.filter { id, all in all.contains { remaining.contains(Clash.Subject(item: id.text, of: $0.list)) } }
  }

  /// Notes the items that would go to a section that is gone, or to a list that has their id, unless an edit before sees
  /// to that.
  private func findStrandedItems(among targets: Set<Target>) throws {
    var coming: Set<Target> = []
    // What these names stand for now says nothing of what they will.
    var renamedLists: Set<Key> = []
    var leaving: Set<Clash.Subject> = []
    let receivingLists: Set<Key> = .init(targets.filter { !$0.isList }.map { Key($0.list) })
    func willExist(_ target: Target) throws -> Bool {
      try coming.contains(target) || renamedLists.contains(Key(target.list)) || exists(target)
    }
    func isStranded(_ edit: Edit) throws -> Bool {
      guard try !willExist(edit.target), let id = edit.itemIDs.first else { return false }
      let section: Key? = try exists(Target(list: edit.target.list)) ? edit.target.section.map(Key.init) : nil
      return try !editWins(despite: .containerGone(section: section), of: Clash.Subject(item: id, of: edit.target.list))
    }
    try forEachRenamedEdit(of: sequence.transactions) { edit in
      let list: String = edit.target.list
      var stranded: [Record] = []
      switch edit.action {
      case .create where try present.source(ofQuery: list) == nil: coming.insert(edit.target)
      case .addSection where try willExist(Target(list: list)): coming.insert(edit.target)
      case .rename(let name) where edit.target.isList: renamedLists.formUnion([Key(list), Key(name)])
      case .rename(let name): coming.insert(try edit.target.named(name))
      case .land where try isStranded(edit): sequence.strandedMoves.formUnion(edit.itemIDs.map(Key.init))
      case .insert where try isStranded(edit): stranded = edit.insertedRecords
      case .insert where policy != .laterWins && !renamedLists.contains(Key(list)):
        let editor: ListEditor = try present.editor(list)
        stranded = try edit.insertedRecords.filter {
          try !leaving.contains(editor.subject($0.id)) && editor.outgoingRecord(id: $0.id) != nil
        }
        for record in stranded { try reportTaken(editor.subject(record.id)) }
      case .remove where receivingLists.contains(Key(list)) || history.renames.values.contains { !$0.isEmpty }:
        leaving.formUnion(edit.itemIDs.map { Clash.Subject(item: $0, of: list) })
      default: break
      }
      for record in stranded {
        sequence.strandedArrivals[Key(record.id), default: []].append(Arrival(of: record, in: list))
      }
    }
  }

  /// Does to the items that have arrived what others did to them before they left.
  private func carryChanges() throws {
    try forEachRenamedEdit(of: sequence.transactions) { edit in
      for record in edit.insertedRecords
      where try sequence.changed[Key(record.id)] != nil && exists(Target(list: edit.target.list)) {
        try present.edit(edit.target.list) { editor in
          guard mayEdit(record.id, in: editor), let index = try editor.table.index(of: record.id, in: editor.layout),
            let (base, theirs) = sequence.changed.removeValue(forKey: Key(record.id))
          else { return }
          guard let theirs else { return try editor.remove([index..<index + 1], keepingChildren: true) }
          let arrived: (spot: Spot, record: Record) = try editor.outgoingItem(at: index)

          try editor.update(arrived, to: merge(base, into: arrived.record, over: theirs, in: editor.name, model: nil))
        }
      }
    }
  }
}
