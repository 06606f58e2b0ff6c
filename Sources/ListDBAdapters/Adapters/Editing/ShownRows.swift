/// What an adapter showed when an edit was made: the way from the caller's indices to the store's.
///
/// An edit that commits late can no longer ask the adapter. So each index that it checks is also *pinned*: the ids of the
/// rows that it may mean are noted, and it goes by those alone.
@MainActor
struct ShownRows {
  private final class Pins {
    var ids: [Int: String] = [:]
  }

  let source: any RowSource
  let range: Range<Int>
  let target: Target
  private let pins: Pins?

  /// So many of an insertion's predecessors are pinned, and from there on ever fewer.
  private static let pinnedRun: Int = 32

  init(source: any RowSource, range: Range<Int>, target: Target, isLate: Bool) {
    (self.source, self.range, self.target, pins) = (source, range, target, isLate ? Pins() : nil)
  }

  var count: Int { range.count }

  func id(at index: Int) throws -> String {
    if let id = pins?.ids[index] { return id }
    guard index >= 0 && index < count else { throw outOfRange("index \(index)") }
    let row: HeldRow = source.rows[range.lowerBound + index]
    if row.id.isEmpty, let error = row.error { throw error }
    return row.id
  }

  /// The flat index of the item shown at an index, if it is still in the target.
  func find(_ index: Int, in site: EditSite) throws -> Int? {
    guard site.isAsShown, let flat = source.flatIndex(at: range.lowerBound + index) else {
      return try site.editor.index(of: id(at: index), within: site.range)
    }
    return site.range.contains(flat) ? flat : nil
  }

  /// The same, but it throws if the item is gone.
  func index(ofRow index: Int, in site: EditSite) throws -> Int {
    try find(index, in: site) ?? self.index(of: id(at: index), in: site)
  }

  func check(index: Int) throws {
    guard index >= 0 && index < count else { throw outOfRange("index \(index)") }
    try pin(index)
  }

  /// `moving` are the rows that cannot be its predecessor.
  func check(position index: Int, skipping moving: Set<Int> = []) throws {
    guard index >= 0 && index <= count else { throw outOfRange("index \(index)") }
    guard pins != nil else { return }
    var (before, pinned): (Int, Int) = (index - 1, 0)
    while before > 0 {
      if !moving.contains(before) {
        try pin(before)
        pinned += 1
      }
      before -= pinned < Self.pinnedRun || moving.contains(before) ? 1 : index - before
    }
    if count > 0 { try pin(0) }
  }

  func check(_ indices: Range<Int>) throws {
    guard indices.lowerBound >= 0 && indices.upperBound <= count else { throw outOfRange("the range \(indices)") }
    guard pins != nil else { return }
    try check(position: indices.lowerBound)
    try indices.forEach(pin)
  }

  /// Checks a caller's indices one by one, since there may be far too many to make room for.
  func checked(_ indices: some Sequence<Int>) throws -> [Int] {
    var valid: [Int] = []
    for index in indices {
      try check(index: index)
      valid.append(index)
    }
    return valid
  }

  /// The flat index just after the nearest item shown before `index` that is still in the target.
  func landing(at index: Int, in site: EditSite, skipping moving: Set<Int> = []) throws -> Int {
    if let found = try firstFound(in: 0..<index, backwards: true, at: site, skipping: moving) { return found + 1 }
    // The source's own front is that of the rows that it shows by now.
    if pins != nil, count > 0, !source.showsWholeTarget, let first = try find(0, in: site) { return first }
    return try source.front(of: site)
  }

  /// The flat indices from the first of these items that is still in the target to the last.
  func locate(_ indices: Range<Int>, at site: EditSite) throws -> Range<Int> {
    guard let start = try firstFound(in: indices, backwards: false, at: site),
      let end = try firstFound(in: indices, backwards: true, at: site)
    else { return (0..<0).shifted(by: try landing(at: indices.lowerBound, in: site)) }
    return min(start, end)..<max(start, end) + 1
  }

  func index(of id: String, in site: EditSite) throws -> Int {
    guard let index = try site.index(of: id) else {
      if site.view != nil { throw ListDBError(.notFound, "there is no item with id \(quoted(id)) in these results") }
      throw ListEditor.missing(id, in: target)
    }
    return index
  }

  private func pin(_ index: Int) throws { if let pins { pins.ids[index] = try id(at: index) } }

  private func firstFound(in indices: Range<Int>, backwards: Bool, at site: EditSite, skipping moving: Set<Int> = [])
    throws -> Int?
  {
    let pinned: [Int]? = pins?.ids.keys.filter(indices.contains).sorted()
    let count: Int = pinned?.count ?? indices.count
    for step in 0..<count {
      let offset: Int = backwards ? count - 1 - step : step
      let index: Int = pinned?[offset] ?? indices.lowerBound + offset
      if !moving.contains(index), let found = try find(index, in: site) { return found }
    }
    return nil
  }

  private func outOfRange(_ what: String) -> ListDBError {
    ListDBError(.outOfRange, "\(what) is out of range: the adapter has \(counted(count, "item"))")
  }
}
