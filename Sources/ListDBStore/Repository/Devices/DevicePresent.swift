/// A transaction as the present that one of a device's edits is merged into: at the home, or on the device itself.
///
/// It differs from the writer in two things. It has only the lists that the device may edit. And its history is what *others* have done
/// since the edit's base, since the device had seen its own earlier edits.
struct DevicePresent: Present {
  let writer: ListWriter
  let sender: String
  let mayEdit: (_ list: String) throws -> Bool
  /// False if the history does not lead through the base: it is trimmed, or the home has been restored or replaced.
  var isBaseKnown: Bool = true
  /// On a device, what the home's commits have done earlier in this transaction.
  var uncommitted: [RecordedEdit] = []

  /// The sender of a device's own edits, in its own store.
  static let ownSender: String = ""
  /// So many commits are looked through for an item's move.
  private static let commitLimit: Int = 1024

  var revision: Int { writer.revision }

  func editor(_ list: String) throws -> ListEditor {
    try requireEditable([Key(list)])
    return try writer.editor(list)
  }

  func edit<Value>(_ list: String, _ body: (ListEditor) throws -> Value) throws -> Value {
    try requireEditable([Key(list)])
    return try writer.edit(list, body)
  }

  func move(_ indices: IndexRuns, of list: String, to position: Position, into destination: Target) throws {
    try requireEditable([Key(list), Key(destination.list)])
    try writer.move(indices, of: list, to: position, into: destination)
  }

  func rename(_ target: Target, to name: String) throws {
    try requireEditable([Key(target.list), Key(target.named(name).list)])
    try writer.rename(target, to: name)
  }

  func changeReferences(of list: String, from old: [ListReference], to new: [ListReference]) throws {
    try requireEditable([Key(list)] + (old + new).map { Key($0.target) })
    try writer.changeReferences(of: list, from: old, to: new)
  }

  func source(ofQuery list: String) throws -> String? {
    try requireEditable([Key(list)])
    return try writer.source(ofQuery: list)
  }

  /// Without a known base, a rename may be one that the device had seen. It then counts only if the old name is gone.
  func renames(after revision: Int) throws -> [Rename] {
    let start: Int = try isBaseKnown || revision < writer.oldestRevision() ? revision : 0
    return try writer.session().renameTable.renames(after: start, except: sender).map(\.rename).filter {
      try (mayEdit($0.old.list) || mayEdit($0.new.list)) && (isBaseKnown || !writer.exists($0.old))
    }
  }

  func forEachEdit(of list: String, after revision: Int, commitLimit: Int, _ body: (ResolvedEdit, Int?) -> Void) throws
  {
    guard revision < writer.nextCursor.revision else { return }
    let oldest: Int = try writer.oldestRevision()
    let start: Int = isBaseKnown || (oldest...writer.revision).contains(revision) ? max(revision, oldest) : oldest
    try writer.forEachEdit(of: list, after: start, commitLimit: commitLimit, body)
    for step in uncommitted where step.list == Key(list) { body(step.edit, writer.nextCursor.revision) }
  }

  func formerParents(in list: String, at revision: Int) throws -> [Key: String?]? {
    try writer.formerParents(in: list, at: revision)
  }

  func arrivals(inCommit revision: Int) throws -> [Arrival] {
    guard revision == writer.nextCursor.revision else {
      return try writer.arrivals(inCommit: revision).filter { try mayEdit($0.list) }
    }
    return uncommitted.flatMap { step -> [Arrival] in
      guard case .insert(_, let records, .plain) = step.edit else { return [] }
      return records.map { Arrival(of: $0, in: step.list.text) }
    }
  }

  func mayHaveMoved(_ id: String, in list: String, since revision: Int) throws -> Bool {
    let session: Session = try writer.session()
    let edited: Session.List = try session.list(list)
    guard isBaseKnown, sender != Self.ownSender,
      let key = try edited.rows.id.flatMap({ try session.ids.key(of: id, in: $0) }),
      let commits = try session.commits(of: edited, after: revision, while: { $1 <= Self.commitLimit })
    else { return true }
    var hasMoved: Bool = false
    for commit in commits where commit.note.flatMap(CommitNote.init)?.mark?.key != sender {
      try session.feed.forEachEdit(of: commit) { name, edit in
        if name == Key(list), case .insert(_, let keys, let motion) = edit, motion != .carried, keys.contains(key) {
          hasMoved = true
        }
      }
    }
    return hasMoved
  }

  func requireEditable(_ lists: [Key]) throws {
    guard try !lists.allSatisfy({ try mayEdit($0.text) }) else { return }
    // The device gets to read this, so it does not name the list.
    throw ListDBError(.readOnly, "it reaches a list that the home does not publish")
  }
}

extension ListDBError {
  /// Whether it tells of the store or the machine, so that the same edit or line may succeed later.
  package var isAboutStore: Bool {
    [.busy, .diskFull, .io, .storeMissing, .suspended, .corrupt, .newerFormat].contains(code)
  }
}
