/// Where a scan found an item.
package struct ItemPlace {
  /// The flat index.
  package let index: Int
  /// Whatever lets the table read the item again fastest.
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

  package func record(at place: ItemPlace, in layout: Layout) throws -> Record {
    try records(at: layout.run(at: place.index).spot, count: 1)[0]
  }
}

extension ListEditor {
  /// Visits the items at some flat indices that a query picks, in any order, each with its section if the query reads it.
  package func forEachMatch(
    of evaluator: QueryEvaluator, in range: Range<Int>, _ body: (ItemPlace, BorrowedItem, Key) -> Void
  ) throws {
    let unread: Key = .init("")
    try table.scan(range, of: self, narrowedBy: evaluator.search) { place, item in
      let section: Key = evaluator.readsSection ? section(at: place.index) : unread
      if evaluator.matches(item, in: section) { body(place, item, section) }
    }
  }

  func section(at index: Int) -> Key { layout.heading(at: index).id }
}
