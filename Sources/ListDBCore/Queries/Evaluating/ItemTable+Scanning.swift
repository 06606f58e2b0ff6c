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

/// How a table without a better way is scanned: in order, and by index.
extension ItemTable {
  package func scan(
    _ range: Range<Int>, of editor: ListEditor, narrowedBy search: TextSearch?,
    _ visit: (ItemPlace, BorrowedItem) throws -> Void
  ) throws {
    try editor.forEachRun(in: range) { spot, records in
      for (index, record) in zip(spot.index..., records) {
        try record.borrowed { try visit(ItemPlace(index: index, handle: index), $0) }
      }
    }
  }

  package func divide<Result: Sendable>(
    _ range: Range<Int>, of editor: ListEditor, narrowedBy search: TextSearch?,
    _ scan: @escaping @Sendable (ListEditor, Range<Int>) throws -> Result
  ) throws -> [Result] {
    [try scan(editor, range)]
  }

  package func record(at place: ItemPlace, in layout: Layout) throws -> Record {
    try records(at: layout.run(at: place.index).spot, count: 1)[0]
  }
}

extension ListEditor {
  /// Visits the items at some flat indices that a query picks, in any order, each with its section if the query reads it.
  package func forEachMatch(of evaluator: QueryEvaluator, in range: Range<Int>, _ body: (ItemPlace, ItemFields) -> Void)
    throws
  {
    let unread: Key = .init("")
    try table.scan(range, of: self, narrowedBy: evaluator.search) { place, item in
      let fields: ItemFields = evaluator.fields(
        of: item, in: evaluator.readsSection ? section(at: place.index) : unread)
      if evaluator.matches(fields) { body(place, fields) }
    }
  }

  package func countMatches(of evaluator: QueryEvaluator, in range: Range<Int>) throws -> Int {
    let (query, now): (ListQuery, Double) = (evaluator.query, evaluator.now)
    return try table.divide(range, of: self, narrowedBy: evaluator.search) { editor, part in
      var count: Int = 0
      try editor.forEachMatch(of: QueryEvaluator(query, now: now), in: part) { _, _ in count += 1 }
      return count
    }.reduce(0, +)
  }

  func section(at index: Int) -> Key { layout.heading(at: index).id }
}
