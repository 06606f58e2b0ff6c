/// What an adapter showed when an edit was made: the way from the caller's indices to the store's.
@MainActor
struct ShownRows {
  let source: any RowSource
  let range: Range<Int>
  let target: Target

  var count: Int { range.count }

  func id(at index: Int) throws -> String {
    try check(index: index)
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
  }

  func check(position index: Int) throws {
    guard index >= 0 && index <= count else { throw outOfRange("index \(index)") }
  }

  func check(_ indices: Range<Int>) throws {
    guard indices.lowerBound >= 0 && indices.upperBound <= count else { throw outOfRange("the range \(indices)") }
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
    for before in (0..<index).reversed() where !moving.contains(before) {
      if let found = try find(before, in: site) { return found + 1 }
    }
    return try source.front(of: site)
  }

  /// The flat indices from the first of these items that is still in the target to the last.
  func locate(_ indices: Range<Int>, at site: EditSite) throws -> Range<Int> {
    func first(of candidates: some Sequence<Int>) throws -> Int? {
      for index in candidates {
        if let found = try find(index, in: site) { return found }
      }
      return nil
    }
    guard let start = try first(of: indices), let end = try first(of: indices.reversed()) else {
      return (0..<0).shifted(by: try landing(at: indices.lowerBound, in: site))
    }
    return min(start, end)..<max(start, end) + 1
  }

  func index(of id: String, in site: EditSite) throws -> Int {
    guard let index = try site.index(of: id) else {
      if site.view != nil { throw ListDBError(.notFound, "there is no item with id \(quoted(id)) in these results") }
      throw ListEditor.missing(id, in: target)
    }
    return index
  }

  private func outOfRange(_ what: String) -> ListDBError {
    ListDBError(.outOfRange, "\(what) is out of range: the adapter has \(counted(count, "item"))")
  }
}
