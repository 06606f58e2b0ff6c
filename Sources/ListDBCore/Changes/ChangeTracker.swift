/// Folds a run of resolved edits into their net effect.
package struct ChangeTracker {
  private var table: PieceTable
  private var known: [StoredItem] = []
  private var old: [StoredItem] = []
  /// The old indices of the items that edits touched without listing them.
  private var unlisted: [Range<Int>] = []
  private let oldHeader: JSON?
  private let existed: Bool
  /// The sections as they were, noted when the first of them changes.
  private var oldHeadings: [Heading]?
  private var liftedSections: Set<Key> = []

  package init(from layout: Layout) {
    table = PieceTable(count: layout.count)
    oldHeader = layout.header
    existed = layout.exists
  }

  /// Applies `edit` to `layout`, and notes what it touched.
  package mutating func apply(_ edit: ResolvedEdit, to layout: inout Layout) throws {
    switch edit {
    case .addSection, .removeSection, .moveSection, .setSection:
      if oldHeadings == nil { oldHeadings = layout.sections.map(\.heading) }
    default: break
    }
    if case .unlisted(let edits) = edit { return try hideSegments(of: edits, in: &layout) }
    try layout.apply(edit)
    switch edit {
    case .insert(let spot, let records, _) where edit.isHollow:
      table.insert([.unknown(length: records.count)], at: spot.index)
    case .insert(let spot, let records, _):
      table.insert(
        [PieceTable.Piece(origin: nil, known: known.count, length: records.count)], at: spot.index)
      remember(records, in: spot.section)
    case .remove(let spot, let records, _):
      _ = lift(records, at: spot.index, in: spot.section)
    case .update(let spot, let old, let new):
      replace([old], with: [new], at: spot.index, in: spot.section)
    case .listing(let index, let section, let records):
      replace(records, with: records, at: index, in: section)
    case .moveSection(let move):
      let pieces: [PieceTable.Piece] = liftUnlisted(move.start..<move.start + move.count)
      table.insert(pieces.map { PieceTable.Piece(origin: nil, known: $0.known, length: $0.length) }, at: move.newStart)
      liftedSections.insert(move.id)
    case .addSection(_, let heading):
      liftedSections.insert(heading.id)
    default: break
    }
  }

  package func finish(at layout: Layout) -> NetEffect {
    var effect: NetEffect = NetEffect(old: old.count > 1 ? old.sorted { $0.index < $1.index } : old)
    var (index, arrived): (Int, [Range<Int>]) = (0, [])
    for piece in table.pieces {
      if piece.isUnknown { arrived.append(index..<index + piece.length) }
      if let first = piece.known {
        for offset in 0..<piece.length {
          effect.new.append(known[first + offset].at(index + offset))
          effect.stayed.append(piece.origin != nil)
        }
      }
      index += piece.length
    }
    effect.unlisted = (IndexRuns(unlisted), IndexRuns(arrived))
    if let oldHeadings {
      effect.compareSections(old: oldHeadings, new: layout.sections.map(\.heading)) { liftedSections.contains($0) }
    }
    effect.headerChanged = oldHeader != layout.header
    effect.existenceChanged = existed != layout.exists
    return effect
  }

  /// Nothing is known of a segment that such edits were in, so all its items count as gone, and others as come.
  private mutating func hideSegments(of edits: UnlistedEdits, in layout: inout Layout) throws {
    for (segment, delta) in edits.growth {
      let range: Range<Int> = try layout.range(of: segment)
      try layout.resize(segment, by: delta)
      _ = liftUnlisted(range)
      table.insert([.unknown(length: range.count + delta)], at: range.lowerBound)
    }
  }

  /// Takes items out of the table, and notes where those stood that were never seen.
  private mutating func liftUnlisted(_ range: Range<Int>) -> [PieceTable.Piece] {
    let pieces: [PieceTable.Piece] = table.remove(range)
    for piece in pieces where piece.known == nil {
      if let origin = piece.origin { unlisted.append(origin..<origin + piece.length) }
    }
    return pieces
  }

  private mutating func remember(_ records: [Record], in section: Key) {
    for record in records { known.append(StoredItem(index: 0, section: section.text, record: record)) }
  }

  /// Takes items out of the table, and notes the old state of those that are seen for the first time.
  private mutating func lift(_ records: [Record], at index: Int, in section: Key) -> [PieceTable.Piece] {
    let pieces: [PieceTable.Piece] = table.remove(index..<index + records.count)
    var first: Int = 0
    for piece in pieces {
      if piece.known == nil, let origin = piece.origin {
        for offset in 0..<piece.length {
          old.append(StoredItem(index: origin + offset, section: section.text, record: records[first + offset]))
        }
      }
      first += piece.length
    }
    return pieces
  }

  private mutating func replace(_ records: [Record], with new: [Record], at index: Int, in section: Key) {
    var pieces: [PieceTable.Piece] = lift(records, at: index, in: section)
    var next: Int = known.count
    for position in pieces.indices {
      pieces[position].known = next
      next += pieces[position].length
    }
    remember(new, in: section)
    table.insert(pieces, at: index)
  }
}

extension Layout {
  /// Applies edits and returns their net effect, or throws and stays as it was.
  package mutating func follow(_ edits: [ResolvedEdit]) throws -> NetEffect {
    var tracker: ChangeTracker = .init(from: self)
    for (count, edit) in edits.enumerated() {
      do {
        try tracker.apply(edit, to: &self)
      } catch {
        takeBack(edits[..<count])
        throw error
      }
    }
    return tracker.finish(at: self)
  }

  /// Takes back the edits that it has just applied.
  package mutating func takeBack(_ edits: some BidirectionalCollection<ResolvedEdit>) {
    for edit in edits.reversed() { try? apply(edit.inverse) }
  }
}
