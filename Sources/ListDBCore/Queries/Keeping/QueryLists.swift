/// The list that a stored query starts from, read by its items' keys. Damaged values are read as ``JSON/init(damaged:)``.
package protocol QuerySource {
  var editor: ListEditor { get }
  func keys(at indices: Range<Int>) throws -> [ItemKey]
  /// The flat index of an item, or `nil` if the list does not have it.
  func index(ofKey key: ItemKey) throws -> Int?
  func record(ofKey key: ItemKey) throws -> Record
}

/// A stored query's own list, or live results. Its rows are keys of its source's items. Each method is O(log n), and none needs all the
/// sections to have been loaded.
package protocol QueryResult {
  var exists: Bool { get }
  var isOutline: Bool { get }
  var sectionCount: Int { get throws }
  func section(_ id: Key) throws -> SectionInfo?
  func section(at position: Int) throws -> SectionInfo
  /// `nil` if it has no row for the item.
  func spot(ofKey key: ItemKey) throws -> Spot?
  func keys(at rows: Range<Int>, in section: Key) throws -> [ItemKey]
  /// The rows of a section, and the index that the first has among them. They have levels only if it keeps ancestors.
  func outline(of section: Key) throws -> (rows: any OutlineRows, start: Int)
  /// A row of a section, at most `distance` before `row`, whose record is cheap to read again.
  func landmark(near row: Int, in section: Key, within distance: Int) throws -> (
    row: Int, key: ItemKey, record: Record
  )?
  /// Whether the transaction has given an item a value that the result has yet to tell of.
  func isOutdated(_ key: ItemKey) throws -> Bool
  func apply(_ edit: FeedEdit) throws
}

extension SectionInfo {
  /// The place of one of its rows, in a list without slices.
  package func spot(ofRow row: Int) -> Spot {
    Spot(section: heading.id, row: row, slot: 0, index: range.lowerBound + row)
  }
}

extension QueryResult {
  /// O(sections).
  func sections() throws -> [SectionInfo] { try (0..<sectionCount).map(section(at:)) }

  func existingSection(_ id: Key) throws -> SectionInfo {
    guard let section = try section(id) else {
      throw ListDBError.corrupt("a query lacks its section \(quoted(id.text))")
    }
    return section
  }

  /// Moves a section to just before the one that is now at `next`.
  func placeSection(_ id: Key, before next: Int) throws {
    try moveSection(id, to: existingSection(id).index < next ? next - 1 : next)
  }

  func moveSection(_ id: Key, to position: Int) throws {
    let section: SectionInfo = try existingSection(id)
    guard section.index != position else { return }
    let there: Range<Int> = try self.section(at: position).range
    let newStart: Int = position > section.index ? there.upperBound - section.count : there.lowerBound
    try apply(
      .moveSection(
        SectionMove(
          id: id, from: section.index, to: position, start: section.range.lowerBound, newStart: newStart,
          count: section.count)))
  }

  /// Takes out a section's rows, from the last on, but for those that `motion` gives `nil` for.
  func removeRows(of section: SectionInfo, by motion: (ItemKey) -> Motion?) throws {
    for start in stride(from: 0, to: section.count, by: ListEditor.runLength).reversed() {
      var keys: [ItemKey] = try keys(
        at: start..<min(section.count, start + ListEditor.runLength), in: section.heading.id)
      while let last = keys.last {
        let shared: Motion? = motion(last)
        let first: Int = keys.lastIndex { motion($0) != shared }.map { $0 + 1 } ?? 0
        if let shared { try apply(.remove(section.spot(ofRow: start + first), Array(keys[first...]), shared)) }
        keys.removeSubrange(first...)
      }
    }
  }

  /// Takes out all its rows and sections, and drops it.
  package func drop() throws {
    guard exists else { return }
    for section in try sections().reversed() {
      try removeRows(of: section) { _ in .plain }
      try apply(.removeSection(section.index, section.heading))
    }
    if isOutline { try apply(.setOutline(false)) }
    try apply(.drop)
  }
}
