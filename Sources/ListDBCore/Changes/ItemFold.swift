/// The two ends of a run of edits.
package enum Moment: Sendable {
  case before
  case after
}

/// Has a list's items as they were before and after some edits.
package protocol ItemHistory {
  func records(of keys: [ItemKey], _ moment: Moment) throws -> [Record]
  /// The keys at some flat indices, section by section.
  func keys(at indices: Range<Int>, _ moment: Moment) throws -> [(section: Key, keys: [ItemKey])]
}

/// Folds edits into the items that they touched, and where those stood before and stand afterwards. It goes by keys and
/// indices alone. Values are read at the end, and only those that someone wants.
package struct ItemFold {
  private struct Item {
    var index: Int = 0
    let key: ItemKey
    let section: Key
    var stayed: Bool = false
  }

  /// The touched items at one moment.
  private struct Side {
    var named: [Item] = []
    /// Those that only their indices are known of, such as the items of a section that has moved.
    var unnamed: [(indices: Range<Int>, stayed: Bool)] = []
  }

  /// No list is so long, and so the fold need not know its list's length.
  private var table: PieceTable = .init(count: 1 << 60)
  private var known: [Item] = []
  private var old: Side = .init()
  /// Old indices of items that count as touched even if no edit names them.
  private var revealed: [Range<Int>] = []

  package init() {}

  package mutating func apply(_ edit: FeedEdit) {
    switch edit {
    case .insert(let spot, let keys, _): put(keys, at: spot, origin: nil)
    case .remove(let spot, let keys, _): _ = lift(keys, at: spot)
    case .update(let spot, let old, let new): put([new], at: spot, origin: lift([old], at: spot).first?.origin)
    case .resize(let spot, let delta) where delta < 0: _ = liftUnnamed(spot.index..<spot.index - delta)
    case .resize(let spot, let delta): table.insert([.unknown(length: delta)], at: spot.index)
    case .moveSection(let move):
      let pieces: [PieceTable.Piece] = liftUnnamed(move.start..<move.start + move.count)
      table.insert(pieces.map { PieceTable.Piece(origin: nil, known: $0.known, length: $0.length) }, at: move.newStart)
    default: break
    }
  }

  /// Counts the items that are now at some flat indices as touched, as those of a slice that comes or goes are to its followers.
  mutating func reveal(_ indices: Range<Int>) {
    for piece in table.pieces(in: indices) where piece.known == nil {
      if let origin = piece.origin { revealed.append(origin..<origin + piece.length) }
    }
  }

  /// The net effect on the items. It lists those that are at the `wanted` flat indices, or with `nil` all.
  package func effect(listing wanted: (old: IndexRuns, new: IndexRuns)?, from history: some ItemHistory) throws
    -> NetEffect
  {
    let (old, new): (Side, Side) = sides()
    let (oldItems, oldRest): ([Item], Side) = try Self.select(from: old, in: wanted?.old, .before, of: history)
    let (newItems, newRest): ([Item], Side) = try Self.select(from: new, in: wanted?.new, .after, of: history)
    func read(_ items: [Item], _ moment: Moment) throws -> [StoredItem] {
      guard !items.isEmpty else { return [] }
      return zip(items, try history.records(of: items.map(\.key), moment)).map {
        StoredItem(index: $0.index, section: $0.section.text, record: $1)
      }
    }
    var effect: NetEffect = try .init(
      old: read(oldItems, .before), new: read(newItems, .after), stayed: newItems.map(\.stayed))
    effect.newKeys = newItems.map(\.key)
    guard wanted != nil else { return effect }
    effect.unlisted = (IndexRuns(oldRest.unnamed.map(\.indices)), IndexRuns(newRest.unnamed.map(\.indices)))
    effect.unlistedStayed = IndexRuns(newRest.unnamed.filter(\.stayed).map(\.indices))
    return effect
  }

  private func sides() -> (old: Side, new: Side) {
    var (old, new, index): (Side, Side, Int) = (old, Side(), 0)
    let revealed: IndexRuns = .init(revealed)
    for piece in table.pieces {
      if let first = piece.known {
        for offset in 0..<piece.length {
          let item: Item = known[first + offset]
          new.named.append(
            Item(index: index + offset, key: item.key, section: item.section, stayed: piece.origin != nil))
        }
      } else if let origin = piece.origin {
        for indices in revealed.parts(in: origin..<origin + piece.length) {
          old.unnamed.append((indices, true))
          new.unnamed.append((indices.shifted(by: index - origin), true))
        }
      } else {
        new.unnamed.append((index..<index + piece.length, false))
      }
      index += piece.length
    }
    return (old, new)
  }

  /// The wanted items of a side, ascending and all with their keys, and the rest by their indices.
  private static func select(from side: Side, in wanted: IndexRuns?, _ moment: Moment, of history: some ItemHistory)
    throws -> ([Item], Side)
  {
    var (items, rest): ([Item], Side) = (side.named, Side())
    if let wanted {
      func isWanted(_ item: Item) -> Bool { wanted.contains(item.index..<item.index + 1) }
      rest.unnamed = items.lazy.filter { !isWanted($0) }.map { ($0.index..<$0.index + 1, $0.stayed) }
      if !rest.unnamed.isEmpty { items.removeAll { !isWanted($0) } }
    }
    for (indices, stayed) in side.unnamed {
      rest.unnamed += (wanted?.gaps(in: indices) ?? []).map { ($0, stayed) }
      for part in wanted?.parts(in: indices) ?? [indices] {
        var index: Int = part.lowerBound
        for (section, keys) in try history.keys(at: part, moment) {
          items += zip(index..., keys).map { Item(index: $0, key: $1, section: section, stayed: stayed) }
          index += keys.count
        }
      }
    }
    if items.count > 1 { items.sort { $0.index < $1.index } }
    return (items, rest)
  }

  private mutating func put(_ keys: [ItemKey], at spot: Spot, origin: Int?) {
    table.insert([PieceTable.Piece(origin: origin, known: known.count, length: keys.count)], at: spot.index)
    for key in keys { known.append(Item(key: key, section: spot.section)) }
  }

  /// Takes items out of the table, and notes where those stood that are touched for the first time.
  private mutating func lift(_ keys: [ItemKey], at spot: Spot) -> [PieceTable.Piece] {
    let pieces: [PieceTable.Piece] = table.remove(keys.indices.shifted(by: spot.index))
    var first: Int = 0
    for piece in pieces {
      if piece.known == nil, let origin = piece.origin {
        for offset in 0..<piece.length {
          old.named.append(Item(index: origin + offset, key: keys[first + offset], section: spot.section))
        }
      }
      first += piece.length
    }
    return pieces
  }

  private mutating func liftUnnamed(_ indices: Range<Int>) -> [PieceTable.Piece] {
    let pieces: [PieceTable.Piece] = table.remove(indices)
    for piece in pieces where piece.known == nil {
      if let origin = piece.origin { old.unnamed.append((origin..<origin + piece.length, false)) }
    }
    return pieces
  }
}
