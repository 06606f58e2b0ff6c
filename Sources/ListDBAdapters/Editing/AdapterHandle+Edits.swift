/// Each of these makes an ``Edit`` from the rows that are shown, and commits it or adds it to the batch in progress.
extension AdapterHandle {
  /// The id of the row that is shown for an item's id, or that id itself if there is none.
  func shownID(for id: Item.ID) -> String { source.rows.row(id: id.idText)?.id ?? id.idText }

  func step(_ action: Edit.Action, at destination: Destination? = nil, motion: Motion = .plain) -> EditStep {
    var edit: Edit = .init(
      action, in: destination?.target ?? editTarget, at: destination?.place ?? .position(.end),
      base: source.shown.revision, motion: motion, model: codec)
    edit.lineage = destination?.lineage
    switch (action, edit.target.part) {
    case _ where root.showsLatestCommit: break
    case (.insert, .section(let id)), (.move, .section(let id)):
      let layout: Layout = root.source.layout
      edit.section = layout.position(ofSection: id).map {
        (layout.sections[$0].heading, layout.gap(beforeSection: $0, skipping: $0))
      }
    default: break
    }
    return EditStep(edit, through: root)
  }

  /// An action on a section or slice of the adapter's list.
  func step(_ action: Edit.Action, on part: Part, at place: Edit.Place = .position(.end)) -> EditStep {
    step(action, at: Destination(target: Target(list: target.list, part: part), place: place))
  }

  /// Every edit through an adapter goes on from here. `drafts` are as for ``AdapterBatch/add(_:showing:)``.
  ///
  /// Outside a batch, the steps are made once the write lock is held. Mostly nobody has written since the commit that is
  /// shown, and then their gaps need no neighbours.
  func perform(_ steps: @autoclosure () throws -> [EditStep], showing drafts: [EditStep]? = nil) throws {
    try router.refuseInsideModification()
    try root.requireSection()
    if let batch = AdapterBatch.current(of: router) { return try batch.add(steps(), showing: drafts) }
    try AdapterCommit(through: router).commit { head in
      root.showsLatestCommit = head == source.shown
      defer { root.showsLatestCommit = false }
      return try steps()
    }
  }

  func insert(_ items: [Item], at position: Position, ifExists policy: ExistingItemPolicy) throws {
    let new: [NewItem] = try codec.newItems(for: items)
    if new.isEmpty, case .index(let index) = position { try check(position: index) }
    guard !new.isEmpty else { return }
    try perform([step(.insert(new, ifExists: policy), at: destination(at: position))])
  }

  func delete(at indices: some Sequence<Int>) throws { try perform([step(.remove(items(at: indices).map(\.item)))]) }

  func delete(ids: some Sequence<Item.ID>, keepingChildren: Bool = false) throws {
    let spellings: [String] = ids.filter { !isFilteredOut($0.idText) }.flatMap(\.spellings)
    var step: EditStep = step(.remove(spellings.map { Edit.Item(id: $0) }))
    step.edit.keepsChildren = keepingChildren
    try perform([step])
  }

  func update(_ replacements: [(index: Int, element: Item)]) throws {
    var seen: Set<Int> = []
    if let twice = replacements.first(where: { !seen.insert($0.index).inserted }) {
      throw ListDBError(.invalidInput, "index \(twice.index) is given twice")
    }
    try update(replacements.map { (try itemWithBase(at: $0.index), $0.element) })
  }

  func update(_ items: [Item]) throws { try update(items.map { (try itemWithBase(id: $0.id.idText), $0) }) }

  func modify(ids: some Sequence<Item.ID>, _ change: @escaping @MainActor (inout Item) throws -> Void) throws {
    let change: @MainActor (Record) throws -> Record = { [codec, router] old in
      try router.restricted(by: .modification) { try codec.record(modifying: old, change) }
    }
    var seen: Set<Item.ID> = []
    let steps: [EditStep] = try ids.filter { seen.insert($0).inserted }.map { id in
      let item: Edit.Item = try itemWithBase(id: id.idText)
      var step: EditStep = step(.update([(item, item.base ?? Record(placeholderFor: item.id))]))
      step.modification = EditStep.Modification(item: item, change: change)
      return step
    }
    try perform(steps)
  }

  /// Moves items so that they stand, in their order, where the row at `offset` stood.
  func move(_ sources: some Sequence<Int>, before offset: Int, in section: Key? = nil, motion: Motion = .move) throws {
    func makeStep() throws -> EditStep {
      let rows: [(row: Int, item: Edit.Item)] = try items(at: sources)
      try check(position: offset)
      // Items that stay where the caller sees them change nothing, wherever the store has them.
      let moving: Set<Int> = try withDescendants(rows.map(\.row))
      let span: Range<Int> = (rows.first?.row ?? offset)..<(moving.max().map { $0 + 1 } ?? offset)
      if motion == .move, span.count == moving.count, span.touches(offset),
        !rows.contains(where: { router.unshown.concern($0.item.id) })
      {
        return try step(.update(span.map(itemWithBase).map { ($0, $0.base ?? Record(placeholderFor: $0.id)) }))
      }
      let destination: Destination = try destination(before: offset, moving: moving, in: section)
      return step(move(rows.map(\.item)), at: destination, motion: motion)
    }
    try perform([makeStep()])
  }

  /// Moves items within the adapter or, as new ones would land there, into another of its store.
  func move(ids: [String], to position: Position, into other: AdapterHandle? = nil, keepingChildren: Bool = false)
    throws
  {
    let receiver: AdapterHandle = other ?? self
    guard receiver.router === router else {
      throw ListDBError(.misuse, "an item can be moved only between the adapters of one ListStore")
    }
    var seen: Set<Key> = []
    let items: [Edit.Item] = try ids.filter { seen.insert(Key($0)).inserted }.map(itemWithBase(id:))
      .sorted { $0.index ?? .max < $1.index ?? .max }
    // A query and its source show the same items, but an id in any other list is another item's.
    let showsItems: Bool = try receiver.source === source || store.haveSameItems(target.list, receiver.target.list)
    let rows: [Int] = showsItems ? items.compactMap { receiver.index(of: $0.id) } : []
    let moving: Set<Int> = keepingChildren ? Set(rows) : try receiver.withDescendants(rows)
    let destination: Destination = try receiver.destination(at: position, moving: moving)
    var step: EditStep = receiver.step(move(items), at: destination, motion: other == nil ? .move : .transfer)
    step.edit.keepsChildren = keepingChildren
    if keepingChildren { step.edit.lineage?.removeAll { ancestor in items.contains { $0.id.isSameID(as: ancestor) } } }
    try receiver.perform(
      [step],
      showing: receiver.root.source === root.source
        ? nil : try drafts(of: step, moving: items, to: receiver, showsItems))
  }

  /// Reloads the items from `start` on.
  func reload(_ items: [Item], from start: Int? = nil) throws {
    if let start { try check(position: start) }
    let tail: Destination? = try start.map { Destination(target: editTarget, place: .gap(try gap(before: $0))) }
    let new: [NewItem] = try items.map { NewItem(try codec.coding.encode($0)) }
    try perform([step(.reload(Edit.Contents(new, base: baseOfReload(from: start ?? 0))), at: tail)])
  }

  /// The rows from an index on, unless they are the store's, or lack an earlier edit that a reload must overwrite too.
  func baseOfReload(from start: Int = 0) -> [Record]? {
    showsLatestCommit || !router.unshown.isEmpty
      ? nil : source.rows[source.positions(of: scope).dropFirst(start)].map(\.record)
  }

  /// Sets an attribute of the list or of a section, with what is shown as the base.
  func step(setting attribute: Edit.Attribute, to value: JSON?, of part: Part) -> EditStep {
    let shown: JSON?? = router.unshown.isEmpty ? source.layout.value(of: attribute, of: part) : .none
    return step(.set(attribute, to: value, base: shown), on: part)
  }

  private var store: ListStore { router.store }

  /// Whether live results know an item, and do not show it. One that they do not know yet may be edited by its id.
  private func isFilteredOut(_ id: String) -> Bool {
    derivedSource != nil && source.rows.row(id: id) != nil && index(of: id) == nil
  }

  /// The row with an id. If that is not shown, the store may have it all the same.
  func itemWithBase(id: String) throws -> Edit.Item {
    guard !isFilteredOut(id) else {
      throw ListDBError(.notFound, "there is no item with id \(quoted(id)) in these results")
    }
    if let (position, record) = try? (source.rows as? LazyRows)?.recordToEdit(id: id) {
      return Edit.Item(record, at: source.flatIndex(ofRow: position, in: scope))
    }
    // In a batch, the results' own row may be older than their base's.
    return try root.index(of: id).map(root.itemWithBase(at:)) ?? Edit.Item(id: id)
  }

  private func update(_ updates: [(row: Edit.Item, item: Item)]) throws {
    let records: [(item: Edit.Item, new: Record)] = try updates.map { row, item in
      // An item that trades places with another is compared with its own row.
      let isInPlace: Bool = row.base.map { $0.id.isSameID(as: item.id.idText) } ?? true
      return (
        row,
        try codec.record(for: item, over: isInPlace ? row.base : source.rows.row(id: item.id.idText)?.record)
      )
    }
    // What an earlier update has changed, and this one changes back, differs from that update and not from the row.
    let reversals: [(item: Edit.Item, new: Record)] = records.compactMap { item, new in
      router.unshown.update(of: new.id, in: root.target.list).map { (Edit.Item($0), new) }
    }
    try perform([step(.update(records))] + (reversals.isEmpty ? [] : [step(.update(reversals))]))
  }

  func move(_ items: [Edit.Item]) -> Edit.Action { .move(items, from: editTarget, base: source.shown.revision) }

  /// What two mirrors show of a move between them: neither has the other's rows.
  private func drafts(of step: EditStep, moving items: [Edit.Item], to receiver: AdapterHandle, _ showsItems: Bool)
    throws -> [EditStep]
  {
    let known: [Edit.Item] = items.map { Edit.Item(id: $0.id) }
    var (leaving, arriving): (EditStep, EditStep) = (self.step(.remove(known)), step)
    if showsItems, items.allSatisfy({ receiver.root.source.rows.row(id: $0.id) != nil }) {
      arriving.edit.action = .move(items.map { Edit.Item(id: $0.id, base: $0.base) }, from: step.edit.target, base: nil)
    } else {
      (arriving.edit.action, arriving.edit.motion) = (.insert(try root.subtreesToInsert(of: items)), .plain)
    }
    // A whole list still has them, in another place.
    if showsItems, root.source.target.isList, Key(target.list) == Key(receiver.target.list) {
      leaving = self.step(
        move(items), at: Destination(target: step.edit.target, place: step.edit.place, lineage: step.edit.lineage),
        motion: .transfer)
      leaving.slice = nil
    }
    return [leaving, arriving]
  }
}

extension AdapterCore {
  /// Adding creates a section that never was. One that the adapter has seen go stays gone.
  fileprivate func requireSection() throws {
    guard case .part(.section) = scope, hasExisted, source.flatRange(of: scope) == nil else { return }
    try router.catchUp()
    if flatRange == nil { throw target.missing }
  }
}

extension ListStore {
  fileprivate func haveSameItems(_ first: String, _ second: String) throws -> Bool {
    try Key(first) == Key(second)
      || read { reader in
        Set(try [first, second].map { Key(try reader.listWithItems(of: Target(list: $0))) }).count == 1
      }
  }
}
