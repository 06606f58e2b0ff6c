/// Each edit checks its indices at the call, and hands over a closure that runs on the draft, the store or both.
/// ``ShownRows`` finds the items that the indices meant.
extension AdapterHandle {
  /// The id of the row that is shown for an item's id, or that id itself if there is none.
  func shownID(for id: Item.ID) -> String { codec.storedID(for: id.idText) { source.rows.row(id: $0)?.record } }

  /// `index` is `nil` for the true end.
  func insert(_ items: [Item], at index: Int?, ifExists policy: ExistingItemPolicy) throws {
    let position: (EditSite) throws -> Position = try landing(at: index)
    let records: [Record] = try codec.newRecords(for: items)
    guard !records.isEmpty else { return }
    try perform { [codec] site in
      try codec.insert(items, as: records, ifExists: policy, into: site.part, at: position(site), of: site.editor)
    }
  }

  /// Two steps of one batch. Wherever they run, the second inserts the record that the first has just found there.
  func move(id: Item.ID, into destination: AdapterHandle, at index: Int?) throws {
    guard destination.router === router else {
      throw ListDBError(.misuse, "an item can be moved only between the adapters of one ListStore")
    }
    let shown: ShownRows = shown
    var moving: Record? = source.rows.row(id: shownID(for: id))?.record
    try source.store.performBatchUpdates {
      try perform { [codec] site in
        let origin: Int = try shown.index(
          of: codec.storedID(for: id.idText, in: site.editor.outgoingRecord(id:)), in: site)
        moving = try site.editor.item(at: origin).record
        try site.editor.remove(origin..<origin + 1)
      }
      let position: (EditSite) throws -> Position = try destination.landing(at: index)
      try destination.perform { [codec, target] site in
        guard let moving else { throw ListEditor.missing(id.idText, in: target) }
        let taken: String = try codec.storedID(for: id.idText, in: site.editor.outgoingRecord(id:))
        guard try site.editor.outgoingRecord(id: taken) == nil else { throw ListEditor.duplicate(taken) }
        try site.editor.insert([moving], into: site.part, at: position(site))
      }
    }
  }

  func delete(at indices: some Sequence<Int>) throws {
    let shown: ShownRows = shown
    let rows: [Int] = try shown.checked(indices)
    try perform { site in try site.editor.remove(rows.compactMap { try shown.find($0, in: site) }.map { $0..<$0 + 1 }) }
  }

  func delete(id: String) throws {
    try perform { [codec] site in
      let otherSpelling: String? = try codec.lowerCaseRecord(for: id, in: site.editor.outgoingRecord(id:))?.id
      try site.remove(ids: [id, otherSpelling].compactMap { $0 })
    }
  }

  func deleteUndecodable() throws {
    try perform { [self] site in try site.editor.remove(in: site.range) { !isDecodable($0) } }
  }

  func replace(_ replacements: [(index: Int, element: Item)]) throws {
    let shown: ShownRows = shown
    for replacement in replacements { try shown.check(index: replacement.index) }
    var seen: Set<Int> = []
    if let twice = replacements.first(where: { !seen.insert($0.index).inserted }) {
      throw ListDBError(.invalidInput, "index \(twice.index) is given twice")
    }
    try perform { [codec] site in
      let lookup: RowCodec<Item>.Lookup = site.editor.outgoingRecord(id:)
      try site.editor.replace(
        replacements.map { row, item in
          let index: Int = try shown.index(ofRow: row, in: site)
          let (there, newID): (Record, String) = (try site.editor.outgoingItem(at: index).record, item.id.idText)
          // An item that trades places with another is compared with its own row.
          let isInPlace: Bool = codec.idText(of: there).hasSameBytes(as: newID)
          let old: Record? = isInPlace ? there : try lookup(codec.storedID(for: newID, in: lookup))
          return (index, try codec.record(for: item, replacing: old))
        })
    }
  }

  func modify(id: String, _ change: @escaping @MainActor (inout Item) throws -> Void) throws {
    let shown: ShownRows = shown
    // In a batch, `change` has run on the draft already. It runs again only if the store has another value.
    var last: (old: Record, new: Record)?
    try perform { [codec] site in
      let lookup: RowCodec<Item>.Lookup = site.editor.outgoingRecord(id:)
      let index: Int = try shown.index(of: codec.storedID(for: id, in: lookup), in: site)
      let old: Record = try site.editor.item(at: index).record
      if last?.old != old { last = (old, try codec.record(modifying: old, in: lookup) { try change(&$0) }) }
      if let last { try site.editor.replace([(index, last.new)]) }
    }
  }

  /// Moves items so that they stand, in their order, where the item shown at `offset` stood.
  func move(_ sources: some Sequence<Int>, before offset: Int) throws {
    let shown: ShownRows = shown
    let moving: Set<Int> = .init(try shown.checked(sources))
    try shown.check(position: offset, skipping: moving)
    // Items that stay where the caller sees them change nothing, wherever the store has them.
    let isInPlace: Bool = Self.isRun(moving, touching: offset)
    try perform { site in
      let origins: [Int] = try moving.sorted().map { try shown.index(ofRow: $0, in: site) }
      guard !isInPlace else { return }
      // Each move shifts the items that are yet to go, so those are found again by their ids.
      let laterIDs: [String] = try origins.dropFirst().map(site.editor.id(at:))
      var next: Int = try shown.landing(at: offset, in: site, skipping: moving)
      for number in origins.indices {
        let origin: Int = number == 0 ? origins[0] : try shown.index(of: laterIDs[number - 1], in: site)
        try site.editor.move(from: origin, to: site.position(before: next, from: origin), in: site.part)
        if origin >= next { next += 1 }
      }
      if origins.count > 1 { site.editor.mayCancelOut = true }
    }
  }

  func move(at source: Int, to destination: Int) throws {
    try shown.check(index: destination)
    try move([source], before: destination > source ? destination + 1 : destination)
  }

  /// Checks the index of an insertion, and returns the way to its position wherever the edit runs.
  private func landing(at index: Int?) throws -> (EditSite) throws -> Position {
    let shown: ShownRows = shown
    // The end of live results is found by their last rows.
    if index != nil || isDerived { try shown.check(position: index ?? shown.count) }
    return { site in try site.position(before: index.map { try shown.landing(at: $0, in: site) } ?? site.end(of: shown))
    }
  }

  /// Whether the indices, if there are any, are side by side, with `offset` among them or on their edge.
  private static func isRun(_ indices: Set<Int>, touching offset: Int) -> Bool {
    guard let first = indices.min(), let last = indices.max() else { return true }
    let span: Range<Int> = first..<last + 1
    return span.count == indices.count && span.touches(offset)
  }
}
