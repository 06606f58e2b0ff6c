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
    let (session, names, former): (Session, [Key], FormerItems) = (
      transaction.session, commit.editedLists.map(\.name), .init()
    )
    var rewinders: [Key: Rewinder] = try session.layouts(of: names).mapValues {
      Rewinder(from: $0, keepingItemsIn: former)
    }
    let isLatest: Bool =
      try transaction.changed.isEmpty && names.allSatisfy { try session.list($0.text).rows.revision == commit.revision }
    for name in names { try transaction.rewind(name) { try rewinders[name]?.takeBack($0) } }
    try session.rewind(names, to: commit.revision) { try rewinders[$1]?.takeBack($2) }
    var rename: RenameSpan = .init()
    try session.feed.forEachEdit(of: commit, reversed: true) { list, edit in
      guard let position = rewinders.index(forKey: list) else { return }
      if rename.contains(edit) {
        try rewinders.values[position].takeBack(edit)
      } else {
        let present: ListEditor = try session.list(list.text).editor
        let gaps: [Gap] = try rewinders.values[position].gaps(for: edit.inverse, in: isLatest ? nil : present)
        try add(RecordedEdit(list: list, edit: rewinders.values[position].inverse(of: edit, in: present), gaps: gaps))
      }
    }
  }

  func add(_ inverse: RecordedEdit) throws {
    targets.insert(Target(list: inverse.list.text, part: inverse.edit.receivingSection.map(Part.section) ?? .whole))
    if case .rename(let old, let new) = inverse.edit { targets.formUnion([old, new].map { Target(list: $0.list) }) }
    var encoder: EditEncoder = .init()
    encoder.put(inverse.gaps.count)
    for gap in inverse.gaps { encoder.put(gap) }
    // An item that moves keeps whatever value it has by then.
    encoder.add(inverse.edit.isHalfOfMove ? inverse.edit.hollowed : inverse.edit, in: inverse.list)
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

/// A rename is reversed as one edit, so that it takes along what others have written under the new name.
struct RenameSpan {
  private var isOpen: Bool = false

  /// Takes each edit in turn, and says whether it comes after a rename's first mark and up to its second.
  mutating func contains(_ edit: ResolvedEdit) -> Bool { exchange(&isOpen, with: isOpen != edit.isRenameMark) }
}

/// `present` is the list where the rewinding began.
extension Rewinder {
  /// Without `present`, they are bare offsets.
  fileprivate mutating func gaps(for edit: ResolvedEdit, in present: ListEditor?) throws -> [Gap] {
    // The edit comes from the feed, so it must be shown to fit before anything is read by it.
    try layout.check(edit)
    let layout: Layout = layout
    return try RecordedEdit.gaps(for: edit, in: layout, withNeighbours: present != nil) { range in
      var ids: [String] = []
      if let present { try former.forEachRun(of: pieces(in: range), base: present) { ids += $0.map(\.id) } }
      return ids
    }
  }

  /// Takes back an edit, and gives its inverse with the items that the feed leaves out.
  fileprivate mutating func inverse(of edit: ResolvedEdit, in present: ListEditor) throws -> ResolvedEdit {
    let pieces: [PieceTable.Piece] = try takeBack(edit)
    switch edit {
    case .insert(let spot, _, let motion) where edit.isHollow && !motion.keepsItem:
      return .remove(spot, try former.records(of: pieces, base: present), motion)
    case .update(let spot, let old, _) where edit.isHollow:
      return .update(spot, old: try former.records(of: [pieces[1]], base: present)[0], new: old)
    default: return edit.inverse
    }
  }
}

extension ResolvedEdit {
  fileprivate var receivingSection: Key? { if case .insert(let spot, _, _) = self { spot.section } else { nil } }

  fileprivate var isHalfOfMove: Bool {
    switch self {
    case .insert(_, _, let motion), .remove(_, _, let motion): motion.keepsItem
    default: false
    }
  }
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
