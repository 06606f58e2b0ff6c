/// Which rows a mirror holds: its target's, and those of every slice that was cut from it, wherever that goes.
///
/// An item enters a slice only by an edit that lists it, so following the feed needs no row from the store. Only a
/// named slice that is already somewhere else has to be read.
extension ListMirror {
  /// The flat indices that its adapters show, or will under the names that they get by some renames.
  func wantedIndices(after renames: [Rename] = []) -> IndexRuns {
    func range(of part: Part) -> Range<Int>? {
      layout.region(of: renames.isEmpty ? part : Target(list: target.list, part: part).following(renames).part)?.range
    }
    let own: Range<Int> = range(of: target.part) ?? 0..<0
    guard !target.isList else { return IndexRuns([own]) }
    let others: [Range<Int>] =
      group.adapters.compactMap { $0.scope.unnamedID == nil ? range(of: $0.scope.part) : nil }
      + slices.shown.slices.compactMap { slices.flatRange(of: $0.id) }
    return IndexRuns([own] + others.filter { $0.clamped(to: own) != $0 })
  }

  var watch: Watch? { Watch([target.part] + group.adapters.map(\.scope.part) + slices.shown.parts) }

  /// Makes sure that it has the rows of a named slice, and returns whether it can.
  ///
  /// It cannot if the revision that it shows can no longer be read, while a callback or a batch keeps it from
  /// catching up, or if its draft has inserted one of the slice's ids.
  func hold(slice name: Key) throws -> Bool {
    guard let range = flatRange(of: .part(.slice(name))), !rows.indices.contains(range) else { return true }

    if try draft?.setAside({ try load(slice: name) }) ?? load(slice: name) { return true }
    guard !router.isBusy else { return false }
    try router.catchUp()
    return try load(slice: name)
  }

  private func load(slice name: Key) throws -> Bool {
    guard let range = flatRange(of: .part(.slice(name))) else { return true }
    let gaps: [Range<Int>] = rows.indices.gaps(in: range)
    let items: [StoredItem]? = try store.read { reader in
      reader.showOnlyWhatIsCommitted()
      guard let past = try reader.editor(at: ListRevision(of: target.list, at: shown, revision: group.revision)),
        past.layout.region(of: .slice(name))?.range == range
      else {
        return nil
      }
      return try gaps.flatMap(past.items(in:))
    }
    // A row that is held at another index shows that the store was replaced.
    guard let items, items.allSatisfy({ rows.row(id: $0.id) == nil }) else { return false }
    // A draft takes any id that is not held for a new one, and could not be applied again beside the row that has it.
    if let drafted = draft?.insertedIDs, items.contains(where: { drafted.contains(Key($0.id)) }) { return false }
    rows.hold(items, toCover: IndexRuns(rows.indices.ranges + [range]))
    return true
  }
}
