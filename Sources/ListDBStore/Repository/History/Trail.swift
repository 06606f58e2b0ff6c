/// Some of a list's edits as one follower needs them: with the items that the feed leaves out, and without those that
/// are outside what it watches.
///
/// Those items can be found only by going back from a later state of the list, while a follower goes forwards. So a
/// trail is laid backwards, noting where each edit's items are, and the items are read when it is followed.
struct Trail {
  private enum Step {
    case plain(ResolvedEdit)
    case insert(Spot, Motion, [PieceTable.Piece])
    case remove(Spot, Motion, [PieceTable.Piece])
    case update(Spot, [PieceTable.Piece])
    /// An edit, and the items to list before it, by their first flat indices.
    case withListing(ResolvedEdit, section: Key, [(start: Int, pieces: [PieceTable.Piece])])
  }

  /// A sparing trail has turned out to need an item that it lost track of.
  private struct Detour: Error {}

  private let watch: Watch
  private let former: FormerItems
  private let isSparing: Bool
  /// Newest first.
  private var steps: [Step] = []
  /// The edits outside the watch that come before the oldest step.
  private var unlisted: UnlistedEdits = .init()
  /// How many steps and pieces it holds.
  private(set) var weight: Int = 0

  /// Gives `body` a way to begin trails. At first they are *sparing*: they keep no track of the items outside their
  /// watch. If one of those has crossed into it or out of it, `body` runs again with trails that keep track of all.
  static func laying<Value>(_ body: (_ begin: @escaping (Watch) -> Trail, FormerItems) throws -> Value) throws -> Value
  {
    func attempt(isSparing: Bool) throws -> Value {
      let former: FormerItems = .init()
      return try body({ Trail(watch: $0, former: former, isSparing: isSparing) }, former)
    }
    do {
      return try attempt(isSparing: true)
    } catch is Detour {
      return try attempt(isSparing: false)
    }
  }

  private init(watch: Watch, former: FormerItems, isSparing: Bool) {
    (self.watch, self.former, self.isSparing) = (watch, former, isSparing)
  }

  /// Takes a rewinder back through an edit, which becomes the trail's first.
  mutating func prepend(_ edit: ResolvedEdit, takenBackBy rewinder: inout Rewinder) throws {
    if let (spot, delta) = edit.growth, !watch.includes(spot, in: rewinder.layout) {
      unlisted.add(at: spot, growing: delta)
      return try pass(edit, with: &rewinder)
    }
    let pieces: [PieceTable.Piece] = try rewinder.takeBack(edit)
    switch edit {
    case .insert(let spot, _, let motion): try prepend(.insert(spot, motion, pieces), needing: pieces)
    case .remove(let spot, _, let motion): try prepend(.remove(spot, motion, pieces), needing: pieces)
    case .update(let spot, _, _): try prepend(.update(spot, pieces), needing: pieces)
    default:
      guard let (section, indices) = try watch.itemsToList(of: edit, in: rewinder.layout) else {
        return try prepend(.plain(edit), needing: [])
      }
      let runs: [(start: Int, pieces: [PieceTable.Piece])] = indices.ranges.map {
        ($0.lowerBound, rewinder.pieces(in: $0))
      }
      try prepend(.withListing(edit, section: section, runs), needing: runs.flatMap(\.pieces))
    }
  }

  /// Takes a rewinder back through an edit whose items the trail does not list.
  func pass(_ edit: ResolvedEdit, with rewinder: inout Rewinder) throws {
    guard isSparing, let spot = edit.growth?.spot, !watch.includes(spot, in: rewinder.layout) else {
      _ = try rewinder.takeBack(edit)
      return
    }
    try rewinder.skip(edit)
  }

  /// Visits the edits in order or, `backwards`, their inverses from the last on. `base` is the list as it was where the
  /// rewinding began.
  func follow(in base: ListEditor, backwards: Bool = false, _ body: (ResolvedEdit) throws -> Void) throws {
    func records(of pieces: [PieceTable.Piece]) throws -> [Record] { try former.records(of: pieces, base: base) }
    func send(_ edit: ResolvedEdit) throws { try body(backwards ? edit.inverse : edit) }
    func follow(_ step: Step) throws {
      switch step {
      case .plain(let edit): try send(edit)
      case .insert(let spot, let motion, let pieces): try send(.insert(spot, records(of: pieces), motion))
      case .remove(let spot, let motion, let pieces): try send(.remove(spot, records(of: pieces), motion))
      case .update(let spot, let pieces):
        let pair: [Record] = try records(of: pieces)
        try send(.update(spot, old: pair[0], new: pair[1]))
      case .withListing(let edit, let section, let runs):
        for (start, pieces) in runs {
          var index: Int = start
          if backwards, case .moveSection(let move) = edit { index += move.newStart - move.start }
          try former.forEachRun(of: pieces, base: base) { records in
            try body(.listing(index: index, section: section, records))
            index += records.count
          }
        }
        try send(edit)
      }
    }
    if !backwards && unlisted.count > 0 { try send(.unlisted(unlisted)) }
    for number in steps.indices { try follow(steps[backwards ? number : steps.count - 1 - number]) }
    if backwards && unlisted.count > 0 { try send(.unlisted(unlisted)) }
  }

  private mutating func prepend(_ step: Step, needing pieces: [PieceTable.Piece]) throws {
    if isSparing && pieces.contains(where: \.isUnknown) { throw Detour() }
    if unlisted.count > 0 { steps.append(.plain(.unlisted(exchange(&unlisted, with: UnlistedEdits())))) }
    steps.append(step)
    weight += 1 + pieces.count
  }
}
