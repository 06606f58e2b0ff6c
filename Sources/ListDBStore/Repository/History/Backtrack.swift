/// The trails of a list's commits from some revision up to an *anchor*, for a follower that is reading its way there.
///
/// Each trail takes going back from the store's latest commit. Laying all of them on the one way back keeps reading a
/// long history from costing its square.
final class Backtrack {
  let watch: Watch
  /// The store's commit that the way back began at.
  let anchor: Cursor
  private let name: Key
  private var rewinder: Rewinder
  /// Newest first, and only of the commits that need one.
  private var trails: ArraySlice<(revision: Int, trail: Trail)> = []
  private var weight: Int = 0
  /// The commit that is being taken back.
  private var current: (revision: Int, trail: Trail, isNeeded: Bool)?
  /// The list as it was at the anchor, for as long as the store stays at `head`.
  private var base: (head: Cursor, editor: ListEditor)?

  /// Past this, the newest trails are dropped, to be laid again when the follower gets there.
  private static let weightLimit: Int = 1 << 18

  /// Lays the trails of some lists, back to and including a commit. Each commit is read once.
  static func lay(for watches: [Key: Watch], backTo revision: Int, in session: Session) throws -> [Key: Backtrack] {
    try Trail.laying { begin, former in
      var all: [Key: Backtrack] = [:]
      for (name, watch) in watches {
        let rewinder: Rewinder = .init(from: try session.list(name.text).editor.layout, keepingItemsIn: former)
        all[name] = Backtrack(name: name, watch: watch, anchor: session.head.cursor, rewinder: rewinder)
      }
      try session.rewind(Array(watches.keys), to: revision - 1) { try all[$1]?.takeBack($2, of: $0, begin: begin) }
      for backtrack in all.values { backtrack.finish() }
      return all
    }
  }

  private init(name: Key, watch: Watch, anchor: Cursor, rewinder: Rewinder) {
    (self.name, self.watch, self.anchor, self.rewinder) = (name, watch, anchor, rewinder)
  }

  /// Whether the follower has had all its trails.
  var isSpent: Bool { trails.isEmpty }

  /// Lets go of the trails before a commit's, and returns whether it has that one.
  func advance(to revision: Int) -> Bool {
    while let oldest = trails.last, oldest.revision < revision { trails.removeLast() }
    return trails.last?.revision == revision
  }

  /// Visits the edits of the commit that it has advanced to.
  func followNext(in session: Session, _ body: (ResolvedEdit) throws -> Void) throws {
    if base?.head != session.head.cursor {
      base = (session.head.cursor, try ListReader(session: session, atRevision: anchor.revision).editor(name.text))
    }
    if let base { try trails.popLast()?.trail.follow(in: base.editor, body) }
  }

  private func takeBack(_ edit: ResolvedEdit, of commit: Commit, begin: (Watch) -> Trail) throws {
    if current?.revision != commit.revision {
      endCommit()
      current = (commit.revision, begin(watch), commit.chunkCount > 0)
    }
    if watch.lacksItems(in: edit) { current?.isNeeded = true }
    try current?.trail.prepend(edit, takenBackBy: &rewinder)
  }

  private func endCommit() {
    guard let (revision, trail, isNeeded) = exchange(&current, with: nil), isNeeded else { return }
    weight += trail.weight
    while weight > Self.weightLimit, let newest = trails.popFirst() { weight -= newest.trail.weight }
    trails.append((revision, trail))
  }

  private func finish() {
    endCommit()
    // An `ArraySlice` retains its whole buffer, and the rewinder has a piece for every edit.
    trails = ArraySlice(Array(trails))
    rewinder = Rewinder(from: Layout(), keepingItemsIn: rewinder.former)
  }
}

extension Session {
  /// Visits a commit's edits to the lists that are watched, as their followers need them. Each list's come in order.
  func forEachEdit(of commit: Commit, watching watchOf: (Key) -> Watch?, _ body: (Key, ResolvedEdit) throws -> Void)
    throws
  {
    var watches: [Key: Watch] = [:]
    for (name, _) in commit.lists { watches[name] = watchOf(name) }
    // A small commit is taken as it is stored, wherever that says enough.
    if commit.chunkCount == 0 {
      let edits: [(list: Key, edit: ResolvedEdit)] = try commit.lastEdits()
      let lacking: Set<Key> = .init(edits.lazy.filter { watches[$0]?.lacksItems(in: $1) == true }.map(\.list))
      for (list, edit) in edits where watches[list] != nil && !lacking.contains(list) { try body(list, edit) }
      guard !lacking.isEmpty else { return }
      watches = watches.filter { lacking.contains($0.key) }
    }
    try prepareBacktracks(for: watches, at: commit.revision)
    for (name, _) in commit.lists where watches[name] != nil {
      guard let backtrack = backtracks[name], backtrack.advance(to: commit.revision) else { throw commit.lacking(name) }
      defer { if backtrack.isSpent { backtracks[name] = nil } }
      try backtrack.followNext(in: self) { try body(name, $0) }
    }
  }

  private func prepareBacktracks(for watches: [Key: Watch], at revision: Int) throws {
    // In a write, the head is known, and the lists are as it left them until the first edit.
    if write == nil { try refresh() }
    let missing: [Key: Watch] = try watches.filter { name, watch in
      guard let known = backtracks[name], known.watch == watch, known.advance(to: revision) else { return true }
      return try feed.resolve(known.anchor) == nil
    }
    guard !missing.isEmpty else { return }
    if backtracks.count > 256 { backtracks = backtracks.filter { watches[$0.key] != nil } }
    backtracks.merge(try Backtrack.lay(for: missing, backTo: revision, in: self)) { $1 }
  }
}
