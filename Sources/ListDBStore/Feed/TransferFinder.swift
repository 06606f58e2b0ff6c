/// Finds the items that one commit moved from one target to another. The feed has such a move as a removal and an
/// insertion of the same id and value.
struct TransferFinder {
  private struct Sighting {
    let place: Target
    let valueHash: UInt64
  }

  private var removals: [Key: [Sighting]] = [:]
  private var insertions: [Key: [Sighting]] = [:]

  mutating func note(_ edit: ResolvedEdit, in list: Key) {
    switch edit {
    case .remove(let spot, let records, let motion): Self.add(records, at: spot, in: list, motion, to: &removals)
    case .insert(let spot, let records, let motion): Self.add(records, at: spot, in: list, motion, to: &insertions)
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
    for id in change.removed.map({ Key($0.id) }) {
      change.otherPlaces[id] = counterpart(of: id, here: removals, there: insertions)
    }
    let arrivals: Set<Int> = Set(change.insertions).subtracting(change.moves.map(\.to))
    for item in change.items where arrivals.contains(item.index) {
      change.otherPlaces[Key(item.id)] = counterpart(of: Key(item.id), here: insertions, there: removals)
    }
  }

  private static func add(
    _ records: [Record], at spot: Spot, in list: Key, _ motion: Motion, to sightings: inout [Key: [Sighting]]
  ) {
    let place: Target = .init(list: list.text, part: spot.section.text.isEmpty ? .whole : .section(spot.section))
    for record in records {
      // A move within a list is known for one, and the feed may leave out its value.
      let hash: UInt64 = motion.keepsItem ? 0 : record.value.text.withBytes { $0.fingerprint(seed: 0) }
      sightings[Key(record.id), default: []].append(Sighting(place: place, valueHash: hash))
    }
  }
}
