/// Those of an adapter's rows that no folded item hides, at one revision. A shown row's *rank* is the number of those before it.
enum ShownRows: Sendable {
  case all
  case held(IndexRuns)
  /// With each section's indices and ranks. All else is read when it is asked for.
  case lazy(LazyRows, sections: [(indices: Range<Int>, ranks: Range<Int>)])

  var hidesNone: Bool { if case .all = self { true } else { false } }

  /// The rank of the row at an index, or of the next that is shown.
  func rank(of index: Int) throws -> Int {
    switch self {
    case .all: return index
    case .held(let runs): return runs.position(of: index)
    case .lazy(let rows, let sections):
      guard let (indices, ranks) = sections.dropFirst(sections.partitionPoint { $0.indices.upperBound > index }).first
      else {
        return sections.last?.ranks.upperBound ?? 0
      }
      return ranks.lowerBound + (index == indices.lowerBound ? 0 : try rows.shownCount(in: indices.lowerBound..<index))
    }
  }

  func ranks(of indices: Range<Int>) throws -> Range<Int> {
    let start: Int = try rank(of: indices.lowerBound)
    return start..<max(start, try rank(of: indices.upperBound))
  }

  /// A row's place among the shown rows of its section, unless it is hidden or cannot be read.
  func row(at index: Int, in section: Range<Int>) -> Int? {
    guard let own = (try? ranks(of: index..<index + 1))?.first, let start = try? rank(of: section.lowerBound) else {
      return nil
    }
    return own - start
  }

  /// The index of a section's shown row.
  func index(ofRow row: Int, in section: Range<Int>) -> Int? {
    guard let ranks = try? ranks(of: section), (0..<ranks.count).contains(row) else { return nil }
    switch self {
    case .all: return ranks.lowerBound + row
    case .held(let runs): return runs.index(at: ranks.lowerBound + row)
    case .lazy(let rows, _): return try? rows.shownRow(atRank: row, in: section)
    }
  }
}

extension AdapterCore {
  /// It is kept until the rows change. If a lazy adapter cannot read them, its subscribers hear why, and it shows none for now.
  var shownRows: ShownRows {
    let (own, version): (Range<Int>, Int) = (held, source.rows.version)
    guard source.layout.isOutline else { return .all }
    if let known = knownShownRows, known.version == version, known.range == own { return known.rows }
    guard let rows = try? findShownRows(at: own) else { return .held(IndexRuns()) }
    knownShownRows = (version, own, rows)
    return rows
  }

  /// A search shows all that it finds, whatever is folded.
  var isSearch: Bool { derivedSource?.isSearch == true || (try? root.storedQuery())?.search.isBlank == false }

  private func findShownRows(at positions: Range<Int>) throws -> ShownRows {
    guard !isSearch else { return .all }
    guard let rows = source.rows as? LazyRows else {
      return .held(
        IndexRuns(try source.rows.shownRows(in: positions).ranges.map { $0.shifted(by: -positions.lowerBound) }))
    }
    var rank: Int = 0
    return .lazy(
      rows,
      sections: try sections.map { section in
        let ranks: Range<Int> = (0..<(try rows.shownCount(in: section.range))).shifted(by: rank)
        rank = ranks.upperBound
        return (section.range, ranks)
      })
  }
}
