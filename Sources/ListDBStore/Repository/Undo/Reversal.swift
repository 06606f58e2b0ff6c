/// The edits that take a commit back, whatever has been written since. It needs nothing from the feed.
///
/// It keeps the commit's inverse edits as ``RecordedEdit``s, which wait on disk once they are many.
///
/// Unchecked because it is filled before anyone else has it, and only read afterwards.
final class Reversal: EditSequence, @unchecked Sendable {
  private(set) var targets: Set<Target> = []
  /// The commit's revision.
  private let base: Int
  private let isAddedNewestFirst: Bool
  private let spool: Spool = .init()
  private var offsets: [Int] = [0]

  init(base: Int, isAddedNewestFirst: Bool = false) {
    (self.base, self.isAddedNewestFirst) = (base, isAddedNewestFirst)
  }

  /// The reversal of an earlier commit, made from the feed in the middle of a transaction.
  convenience init(of commit: Commit, during transaction: Transaction) throws {
    self.init(base: commit.revision, isAddedNewestFirst: true)
    let (session, names): (Session, [Key]) = (transaction.session, commit.editedLists.map(\.name))
    // With nothing written since, every place is still where it was, and needs no neighbours to be found by.
    let isLatest: Bool =
      try transaction.changed.isEmpty && names.allSatisfy { try session.list($0.text).rows.revision == commit.revision }
    var past: Rewinders = try session.rewinders(of: names, at: commit.revision, tracksOrder: !isLatest)
    let edited: Set<Key> = .init(names)
    var rename: RenameSpan = .init()
    var nestings: NestingRewinder = .init(commit: commit.revision, items: session.items)
    // Going back, the updates of descendants' depths come just before their root's.
    var descendantCount: Int = 0
    try session.feed.forEachEdit(of: commit, reversed: true) { list, edit in
      guard edited.contains(list) else { return }
      if !rename.contains(edit), !edit.isNotice, let rewinder = past.lists[list] {
        // The edit comes from the feed, so it must be shown to fit before anything is read by it.
        try rewinder.layout.check(edit.inverse)
        if rewinder.layout.isOutline { nestings.outlines.insert(list) }
        let made: ResolvedEdit = try nestings.takeBack(
          session.withValues(edit, ofCommit: commit.revision), of: edit.items, in: list)
        if made.onlyFollowsAncestor {
          descendantCount += 1
        } else {
          let subtreeCount: Int = 1 + exchange(&descendantCount, with: 0)
          let gaps: [Gap] = try RecordedEdit.gaps(
            for: edit.inverse, in: rewinder.layout, withNeighbours: !isLatest,
            subtreeCount: made.reparenting.map { _ in subtreeCount }
          ) {
            try session.items.ids(
              of: rewinder.keys(from: $0.lowerBound, count: $0.count, in: session), at: commit.revision - 1)
          }
          try add(RecordedEdit(list: list, edit: made.inverse, gaps: gaps))
        }
      }
      try past.takeBack(edit, in: list)
    }
  }

  func add(_ inverse: RecordedEdit) throws {
    targets.insert(Target(list: inverse.list.text, part: inverse.edit.receivingSection.map(Part.section) ?? .whole))
    if case .rename(let old, let new) = inverse.edit { targets.formUnion([old, new].map { Target(list: $0.list) }) }
    var encoder: EditEncoder = .init()
    encoder.put(inverse.gaps.count)
    for gap in inverse.gaps { encoder.put(gap) }
    encoder.add(inverse.edit.withoutUnchangedValues, in: inverse.list)
    try encoder.drain(spool.append)
    offsets.append(spool.count)
  }

  func forEachEdit(_ body: (Edit) throws -> Void) throws {
    for step in 1..<offsets.count {
      try recordedEdit(number: isAddedNewestFirst ? step : offsets.count - step).edits(base: base).forEach(body)
    }
  }

  /// Numbers start at 1.
  private func recordedEdit(number: Int) throws -> RecordedEdit {
    try spool.read(at: offsets[number - 1], length: offsets[number] - offsets[number - 1]).withUnsafeBufferPointer {
      var decoder: EditDecoder = .init($0)
      let gaps: [Gap] = try (0..<decoder.number()).map { _ in try decoder.gap() }
      let (list, edit): (Key, ResolvedEdit) = try decoder.edits()[0]
      return RecordedEdit(list: list, edit: edit, gaps: gaps)
    }
  }
}

/// Goes back through a commit's edits, and gives their items the nestings that they had at each.
///
/// For a value it is enough to know what it was before the commit and after. An outline has to be taken back through each state
/// that it was in, since only those are sure to be sound.
private struct NestingRewinder {
  let commit: Int
  let items: ItemRows
  /// The lists that the commit left as outlines, or that were those at some later edit of it.
  var outlines: Set<Key> = []
  /// For each item that was updated, its nestings up to the present edit.
  private var earlier: [ItemKey: [Nesting]] = [:]

  init(commit: Int, items: ItemRows) { (self.commit, self.items) = (commit, items) }

  mutating func takeBack(_ edit: ResolvedEdit, of keys: [ItemKey], in list: Key) throws -> ResolvedEdit {
    guard outlines.contains(list) else { return edit }
    guard case .update(let spot, let old, let new) = edit else {
      return edit.naming(try zip(edit.items, keys).map { $0.nested(try nestings(of: $1).last ?? $0.nesting) })
    }
    var known: [Nesting] = try nestings(of: keys[0])
    let after: Nesting = known.popLast() ?? new.nesting
    earlier[keys[0]] = known
    return .update(spot, old: old.nested(known.last ?? old.nesting), new: new.nested(after))
  }

  private func nestings(of key: ItemKey) throws -> [Nesting] { try earlier[key] ?? items.nestings(of: key, in: commit) }
}

extension EditEncoder {
  fileprivate mutating func put(_ gap: Gap) {
    for neighbours in [gap.before, gap.after] {
      put(neighbours.count)
      for neighbour in neighbours {
        let (sort, name): (Int, Key) =
          switch neighbour {
          case .item(let id): (0, id)
          case .sliceStart(let name): (1, name)
          case .sliceEnd(let name): (2, name)
          case .section(let id): (3, id)
          case .start: (4, Key(""))
          }
        put(sort)
        put(name.text)
      }
    }
    put(gap.offset)
  }
}

extension EditDecoder {
  fileprivate mutating func gap() throws -> Gap { try Gap(before: neighbours(), after: neighbours(), offset: number()) }

  private mutating func neighbours() throws -> [Neighbour] {
    try (0..<number()).map { _ in
      switch try (number(), key()) {
      case (0, let id): .item(id)
      case (1, let name): .sliceStart(name)
      case (2, let name): .sliceEnd(name)
      case (3, let id): .section(id)
      default: .start
      }
    }
  }
}
