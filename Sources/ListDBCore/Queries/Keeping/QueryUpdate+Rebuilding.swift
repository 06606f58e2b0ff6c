/// Comparing a stored query's list with what a fresh run gives. Both cost the result.
extension QueryUpdate {
  /// What a rebuild does with a row that the result had or is to have.
  private enum Fate {
    case stays
    case moves
    case comesOrGoes

    /// That of the edits that it takes, if any.
    var motion: Motion? { self == .stays ? nil : self == .moves ? .move : .plain }
  }

  /// Writes the difference with the fewest moves.
  package func rebuild(as fresh: FreshResult) throws {
    let (keys, wanted): ([ItemKey], [SectionInfo]) = fresh
    if !result.exists { try result.apply(.create) }
    if rules.sourceOutline != nil && !result.isOutline { try result.apply(.setOutline(true)) }
    let fates: [ItemKey: Fate] = try liftRows(toGet: keys, in: wanted)
    try sections.removeEmpty(among: result.sections().map(\.heading.id), keeping: wanted.map(\.heading.id))
    try sections.arrange(as: wanted.map(\.heading))
    // The sections before each are complete by then, so its rows begin where they are wanted.
    for section in wanted {
      var rest: ArraySlice<ItemKey> = keys[section.range]
      while let first = rest.first {
        let fate: Fate = fates[first, default: .comesOrGoes]
        let run: ArraySlice<ItemKey> = rest.prefix(ListEditor.runLength).prefix {
          fates[$0, default: .comesOrGoes] == fate
        }
        let spot: Spot = section.spot(ofRow: run.startIndex - section.range.lowerBound)
        if let motion = fate.motion { try result.apply(.insert(spot, Array(run), motion)) }
        for (offset, key) in run.enumerated() where try fate != .comesOrGoes && result.isOutdated(key) {
          try result.apply(.update(spot.advanced(by: offset), old: key, new: key))
        }
        rest = rest.dropFirst(run.count)
      }
    }
  }

  /// What a fresh run of the query has that the result does not, if anything.
  package func firstDifference(from fresh: FreshResult, in source: any QuerySource) throws -> String? {
    let (keys, wanted): ([ItemKey], [SectionInfo]) = fresh
    let present: [SectionInfo] = try result.sections()
    guard case let count = present.last?.range.upperBound ?? 0, count == keys.count else {
      return "it has \(counted(present.last?.range.upperBound ?? 0, "item")), and should have \(keys.count)"
    }
    guard present == wanted else { return "it has other sections than it should" }
    for section in present {
      for (index, key) in zip(section.range, try result.keys(at: 0..<section.count, in: section.heading.id))
      where key != keys[index] {
        return
          "at index \(index) it differs from item \(quoted(try source.record(ofKey: keys[index]).id)) of its source"
      }
    }
    return nil
  }

  /// Takes out the rows that go or move. In each section, the longest run that is still in order stays. Returns the fates
  /// of the rows that it had and is to have.
  private func liftRows(toGet keys: [ItemKey], in wanted: [SectionInfo]) throws -> [ItemKey: Fate] {
    let present: [SectionInfo] = try result.sections().filter { $0.count > 0 }
    guard !present.isEmpty else { return [:] }
    let newIndices: [ItemKey: Int] = .init(zip(keys, 0...)) { $1 }
    let newRanges: [Key: Range<Int>] = .init(wanted.map { ($0.heading.id, $0.range) }) { $1 }
    var fates: [ItemKey: Fate] = [:]
    for section in present.reversed() {
      let indices: [Int] = try result.keys(at: 0..<section.count, in: section.heading.id).compactMap { newIndices[$0] }
      for index in indices { fates[keys[index]] = .moves }
      let home: Range<Int> = newRanges[section.heading.id] ?? 0..<0
      for index in longestIncreasingSubsequence(of: indices.filter(home.contains)) { fates[keys[index]] = .stays }
      try result.removeRows(of: section) { fates[$0, default: .comesOrGoes].motion }
    }
    return fates
  }
}
