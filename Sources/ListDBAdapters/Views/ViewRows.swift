/// The rows of a section as a view has them: in an array, or read only when they are asked for.
enum ViewRows: RandomAccessCollection, Sendable {
  case held([HeldRow])
  case lazy(count: Int, row: @Sendable (Int) -> HeldRow)

  var startIndex: Int { 0 }

  var endIndex: Int {
    switch self {
    case .held(let rows): rows.count
    case .lazy(let count, _): count
    }
  }

  subscript(position: Int) -> HeldRow {
    switch self {
    case .held(let rows): rows[position]
    case .lazy(_, let row): row(position)
    }
  }

  /// The same with some rows taken from elsewhere, by their positions here.
  func replacing(_ sources: [Int: (rows: ViewRows, position: Int)]) -> ViewRows {
    rearranged(count: count) { position in sources[position].map { $0.rows[$0.position] } ?? self[position] }
  }

  func removing(at gone: Int) -> ViewRows { rearranged(count: count - 1) { self[$0 < gone ? $0 : $0 + 1] } }

  func inserting(_ row: HeldRow, at new: Int) -> ViewRows {
    rearranged(count: count + 1) { $0 == new ? row : self[$0 < new ? $0 : $0 - 1] }
  }

  private func rearranged(count: Int, row: @escaping @Sendable (Int) -> HeldRow) -> ViewRows {
    if case .held = self { .held((0..<count).map(row)) } else { .lazy(count: count, row: row) }
  }
}
