/// Where a mirror's unnamed slices stand at a commit that it does not show yet.
///
/// The store knows nothing of unnamed slices, so an edit through one must first bring it up to the store's latest
/// commit, and so must a reset. `ListMirror+Lookahead` does it for both:
/// 1. If the commits in between are kept, the slices follow their edits.
/// 2. If not, the slices are found again by their ``Landmarks``.
///
/// ``StoredSlices`` keeps the lookahead of an own commit until the mirror shows that commit, since only this process knows which
/// slices the commit's items joined.
struct Lookahead {
  /// The list's name at the cursor.
  private(set) var list: String
  private(set) var cursor: Cursor
  var unnamed: UnnamedSlices
  /// The landmarks that `commits` start from, or `nil` if they start from what the mirror shows.
  private var start: Landmarks?
  private var commits: [(revision: Int, edits: [ListEdit<Key>])] = []

  init(list: String, cursor: Cursor, unnamed: UnnamedSlices) {
    (self.list, self.cursor, self.unnamed) = (list, cursor, unnamed)
  }

  var watch: Watch { Watch(unnamed.parts) }

  /// The list's name at the commit that is being read.
  func list(in reader: ListReader) throws -> String {
    try Target(list: list).following(reader.renames(after: cursor.revision)).list
  }

  mutating func follow(_ commit: ListCommit, by route: SliceRoute) {
    route.advance(&unnamed, by: commit.edits)
    pass(commit.editsByID, to: commit.info.cursor)
  }

  /// Notes a commit that `unnamed` has been taken through.
  mutating func pass(_ edits: [ListEdit<Key>], to next: Cursor) {
    cursor = next
    if !edits.isEmpty { commits.append((next.revision, edits)) }
  }

  /// Starts afresh from the store's latest commit, which is where `unnamed` stands.
  mutating func restart(at head: Cursor, in stored: ListEditor) throws {
    (list, cursor, commits) = (stored.name, head, [])
    start = try Landmarks(around: unnamed, in: stored, among: IndexRuns([0..<stored.layout.count]))
  }

  /// The landmarks at `cursor`. `shown` gives those of the mirror, which is at `revision`.
  func landmarks(from shown: () throws -> Landmarks, at revision: Int) throws -> Landmarks {
    if let start { return try start.following(commits.flatMap(\.edits)) }
    return try shown().following(commits.filter { $0.revision > revision }.flatMap(\.edits))
  }
}
