/// What it takes to reverse a commit by ids, whatever has been written since. It needs nothing from the feed.
///
/// It is the commit's inverse edits, newest first, each with all its items and with the ``Surroundings`` of its places.
/// They wait on disk once they are many. A ``Reverser`` applies them.
///
/// Unchecked because it is filled before anyone else has it, and only read afterwards.
final class Reversal: @unchecked Sendable {
  struct Step {
    let list: Key
    let edit: ResolvedEdit
    /// For a slice, those of its two marks. For a section's move, of where it is and of where it goes.
    let surroundings: [Surroundings]
  }

  /// The sections that items come back to.
  private(set) var homes: Set<Target> = []
  let spansLists: Bool
  private let spool: Spool = .init()
  private var offsets: [Int] = [0]

  /// The reversal of the open transaction's own entry.
  convenience init(ofEntry commit: Commit, in session: Session) throws {
    try self.init(of: commit, in: session) { _ in }
  }

  /// The reversal of an earlier commit, from the middle of a transaction.
  convenience init(of commit: Commit, during transaction: Transaction) throws {
    let names: [Key] = commit.editedLists.map(\.name)
    try self.init(of: commit, in: transaction.session) { rewinders in
      for name in names { try transaction.rewind(name) { try rewinders[name]?.takeBack($0) } }
      try transaction.session.rewind(names, to: commit.revision) { try rewinders[$1]?.takeBack($2) }
    }
  }

  /// `approach` takes the lists back from what they are to what the commit left.
  private init(of commit: Commit, in session: Session, approach: (inout [Key: Rewinder]) throws -> Void) throws {
    spansLists = commit.editedLists.count > 1
    let former: FormerItems = .init()
    var rewinders: [Key: Rewinder] = try session.layouts(of: commit.editedLists.map(\.name)).mapValues {
      Rewinder(from: $0, keepingItemsIn: former)
    }
    try approach(&rewinders)
    var isInRename: Bool = false
    try session.feed.forEachEdit(of: commit, reversed: true) { list, edit in
      guard let position = rewinders.index(forKey: list) else { return }
      // A rename is one step, so that it takes along what others have written under the new name.
      if exchange(&isInRename, with: isInRename != edit.isRenameMark) {
        try rewinders.values[position].takeBack(edit)
      } else {
        try append(rewinders.values[position].step(reversing: edit, of: session.list(list.text).editor))
      }
    }
  }

  func forEachStep(_ body: (Step) throws -> Void) throws {
    for (start, end) in zip(offsets, offsets.dropFirst()) {
      let step: Step = try spool.read(at: start, length: end - start).withUnsafeBufferPointer { bytes in
        var decoder: EditDecoder = .init(bytes)
        let surroundings: [Surroundings] = try (0..<decoder.number()).map { _ in
          try Surroundings(before: decoder.neighbours(), after: decoder.neighbours(), place: decoder.number())
        }
        let (list, edit): (Key, ResolvedEdit) = try decoder.edits()[0]
        return Step(list: list, edit: edit, surroundings: surroundings)
      }
      try body(step)
    }
  }

  private func append(_ step: Step) throws {
    if case .insert(let spot, _, _) = step.edit {
      homes.insert(Target(list: step.list.text, part: .section(spot.section)))
    }
    var encoder: EditEncoder = .init()
    encoder.put(step.surroundings.count)
    for around in step.surroundings {
      encoder.put(around.before)
      encoder.put(around.after)
      encoder.put(around.place)
    }
    encoder.add(step.edit, in: step.list)
    try encoder.drain(spool.append)
    offsets.append(spool.count)
  }
}

extension Rewinder {
  /// Takes back an edit, and notes what reversing it will need. `present` is the list where the rewinding began.
  fileprivate mutating func step(reversing edit: ResolvedEdit, of present: ListEditor) throws -> Reversal.Step {
    func read(_ pieces: [PieceTable.Piece]) throws -> [Record] { try former.records(of: pieces, base: present) }
    func around(_ place: Int, in section: Key) throws -> Surroundings {
      let layout: Layout = layout
      return try layout.surroundings(ofPlace: place, in: section) { try read(self.pieces(in: $0)).map(\.id) }
    }
    // The surroundings of items and marks are taken while those are out of the list.
    var surroundings: [Surroundings] = []
    switch edit {
    case .remove(let spot, _, _): surroundings = [try around(spot.place, in: spot.section)]
    case .removeSlice(let span):
      let places: [Int] = [span.rows.lowerBound + span.open, span.rows.upperBound + span.close - 1]
      surroundings = try places.map { try around($0, in: span.section) }
    case .moveSection(let move): surroundings = [try layout.surroundings(ofSection: move.id)]
    default: break
    }
    let pieces: [PieceTable.Piece] = try takeBack(edit)
    var whole: ResolvedEdit = edit
    switch edit {
    case .insert(let spot, _, let motion) where motion.keepsItem:
      surroundings = [try around(spot.place, in: spot.section)]
    case .insert(let spot, _, let motion) where edit.isHollow: whole = .insert(spot, try read(pieces), motion)
    case .update(let spot, let old, _) where edit.isHollow:
      whole = .update(spot, old: old, new: try read([pieces[1]])[0])
    case .removeSection(_, let heading): surroundings = [try layout.surroundings(ofSection: heading.id)]
    case .moveSection(let move): surroundings.append(try layout.surroundings(ofSection: move.id))
    default: break
    }
    return Reversal.Step(list: Key(present.name), edit: whole.inverse, surroundings: surroundings)
  }
}

extension ResolvedEdit {
  fileprivate var isRenameMark: Bool { if case .rename = self { true } else { false } }
}

extension EditEncoder {
  fileprivate mutating func put(_ neighbours: [Neighbour]) {
    put(neighbours.count)
    for neighbour in neighbours {
      let (sort, name): (Int, Key) =
        switch neighbour {
        case .item(let id): (0, id)
        case .sliceStart(let name): (1, name)
        case .sliceEnd(let name): (2, name)
        case .section(let id): (3, id)
        }
      put(sort)
      put(name.text)
    }
  }
}

extension EditDecoder {
  fileprivate mutating func neighbours() throws -> [Neighbour] {
    try (0..<number()).map { _ in
      switch try number() {
      case 0: .item(try key())
      case 1: .sliceStart(try key())
      case 2: .sliceEnd(try key())
      default: .section(try key())
      }
    }
  }
}
