/// Where a scan found an item.
package struct ItemPlace: Sendable {
  /// The flat index.
  package let index: Int
  /// Whatever lets the table read the item again fastest. In a store's list as it is now, that is the item's key.
  package let handle: Int

  package init(index: Int, handle: Int) {
    self.index = index
    self.handle = handle
  }
}

/// What all the items that a scan is for have, and an index may know.
package enum Narrowing {
  case words(TextSearch)
  /// One of some ids in a reference.
  case links(reference: Int, ids: Set<Key>)
}

/// How a table without a better way is scanned: in order, and by index.
extension ItemTable {
  package func scan(
    _ range: Range<Int>, of editor: ListEditor, narrowedBy narrowing: Narrowing?,
    _ visit: (ItemPlace, BorrowedItem) throws -> Void
  ) throws {
    try editor.forEachRun(in: range) { spot, records in
      for (index, record) in zip(spot.index..., records) {
        try record.borrowed { try visit(ItemPlace(index: index, handle: index), $0) }
      }
    }
  }

  package func divide<Result: Sendable>(
    _ range: Range<Int>, of editor: ListEditor, narrowedBy narrowing: Narrowing?,
    _ scan: @escaping @Sendable (ListEditor, Range<Int>) throws -> Result
  ) throws -> [Result] {
    [try scan(editor, range)]
  }

  package func place(at spot: Spot) -> ItemPlace { ItemPlace(index: spot.index, handle: spot.index) }

  package func record(at place: ItemPlace, in layout: Layout) throws -> Record {
    try records(at: layout.run(at: place.index).spot, count: 1)[0]
  }
}

extension ListEditor {
  /// Visits the items at some flat indices that a query picks, in any order, each with its section if the query reads it.
  package func forEachMatch(of evaluator: QueryEvaluator, in range: Range<Int>, _ body: (ItemPlace, ItemFields) -> Void)
    throws
  {
    try forEachCandidate(of: evaluator, in: range) { if evaluator.matches($1) { body($0, $1) } }
  }

  /// The same for all that it might pick at some time.
  @inline(__always)
  func forEachCandidate(of evaluator: QueryEvaluator, in range: Range<Int>, _ body: (ItemPlace, ItemFields) -> Void)
    throws
  {
    let unread: Key = .init("")
    try scan(range, narrowedBy: evaluator.narrowing, joining: evaluator.joiner(in: table)) { place, item in
      body(place, evaluator.fields(of: item, in: evaluator.readsSection ? section(at: place.index) : unread))
    }
  }

  /// The table's scan, with what each item's references lead to.
  @inline(__always)
  func scan(
    _ range: Range<Int>, narrowedBy narrowing: Narrowing?, joining joiner: Joiner?,
    _ body: (ItemPlace, BorrowedItem) -> Void
  ) throws {
    guard let joiner else { return try table.scan(range, of: self, narrowedBy: narrowing, body) }
    try table.scan(range, of: self, narrowedBy: narrowing) { place, item in
      item.including(try joiner.targets(of: item.value)) { body(place, $0) }
    }
  }

  package func countMatches(of evaluator: QueryEvaluator, in range: Range<Int>) throws -> Int {
    guard !evaluator.query.keepsAncestors else { return try Selection(evaluator, over: range, in: self).count }
    let (query, now): (BoundQuery, Double) = (evaluator.bound, evaluator.now)
    return try table.divide(range, of: self, narrowedBy: evaluator.narrowing) { editor, part in
      var count: Int = 0
      try editor.forEachMatch(of: QueryEvaluator(query, now: now), in: part) { _, _ in count += 1 }
      return count
    }.reduce(0, +)
  }

  package func section(at index: Int) -> Key { layout.heading(at: index).id }
}
