/// Finds the items that one commit moved from one target to another. The feed has such a move as a removal and an
/// insertion of the same id and value.
struct TransferFinder {
  private struct Sighting {
    let place: Target
    let valueHash: UInt64
  }

  private var removals: [Key: [Sighting]] = [:]
  private var insertions: [Key: [Sighting]] = [:]

  /// The targets that have been renamed, whose items all go to the new name without any edit naming them.
  private var renames: [Rename] = []

  /// `records` reads the edit's items.
  mutating func note(_ edit: FeedEdit, in list: Key, records: () throws -> [Record]) rethrows {
    switch edit {
    case .remove(let spot, _, let motion): Self.add(try records(), at: spot, in: list, motion, to: &removals)
    case .insert(let spot, _, let motion): Self.add(try records(), at: spot, in: list, motion, to: &insertions)
    case .rename(let old, let new) where old.slice == nil && renames.last != Rename(from: old, to: new):
      renames.append(Rename(from: old, to: new))
    default: break
    }
  }

  /// Tells a change where its removed items went, and where its inserted ones came from.
  func annotate(_ change: inout ListChange) {
    let list: Key = .init(change.target.list)
    func counterpart(of id: Key, here: [Key: [Sighting]], there: [Key: [Sighting]]) -> Target? {
      let hashes: [UInt64] = (here[id] ?? []).filter { Key($0.place.list) == list }.map(\.valueHash)
      // A whole list has no other place within itself.
      return there[id]?.last { hashes.contains($0.valueHash) && (Key($0.place.list) != list || !change.target.isList) }?
        .place
    }
    func place(of item: StoredItem, renamedBy renames: some Sequence<Rename>) -> Target? {
      let own: Target = .init(list: list.text, part: item.section.isEmpty ? .whole : .section(Key(item.section)))
      return own.following(renames) == own ? nil : own.following(renames)
    }
    for item in change.removed {
      change.otherPlaces[Key(item.id)] =
        counterpart(of: Key(item.id), here: removals, there: insertions) ?? place(of: item, renamedBy: renames)
    }
    let backwards: [Rename] = renames.reversed().map { Rename(from: $0.new, to: $0.old) }
    let arrivals: Set<Int> = Set(change.insertions).subtracting(change.moves.map(\.to))
    for item in change.items where arrivals.contains(item.index) {
      change.otherPlaces[Key(item.id)] =
        counterpart(of: Key(item.id), here: insertions, there: removals) ?? place(of: item, renamedBy: backwards)
    }
  }

  private static func add(
    _ records: [Record], at spot: Spot, in list: Key, _ motion: Motion, to sightings: inout [Key: [Sighting]]
  ) {
    let place: Target = .init(list: list.text, part: spot.section.text.isEmpty ? .whole : .section(spot.section))
    for record in records {
      // A move within a list is known for one, whatever happens to its value on the way.
      let hash: UInt64 = motion.keepsItem ? 0 : record.value.text.withBytes { $0.fingerprint(seed: 0) }
      sightings[Key(record.id), default: []].append(Sighting(place: place, valueHash: hash))
    }
  }
}
