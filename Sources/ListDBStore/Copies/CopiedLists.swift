/// One replica's lists during one of its transactions. It edits a list only if that is marked as the replica's copy or
/// does not exist, so the store's own lists are never overwritten.
struct CopiedLists {
  let writer: ListWriter
  /// The mark that its copies get.
  let mark: CopyMark
  /// The name that the feed's one list has here, if not its own.
  let listName: Key?
  /// Whether a list that another replica has copied may become this one's.
  let takesOthersCopies: Bool
  /// How an error tells its reader to allow that.
  let remedy: String
  let isEditable: Bool
  /// How an error tells its reader to join one of the store's own lists to the home's.
  let sharingRemedy: String

  /// Follows the lines of one commit. To those, a rename is the removal of all that had the old name, and its insertion under the new.
  /// So a rename that is made first changes nothing in the end, but takes the store's own queries, references and adapters along.
  func follow(_ commit: [FeedLine.Contents], renaming renames: [Rename] = []) throws {
    writer.transaction.mayEditCopies = true
    for rename in renames where !rename.old.isList { try renamePart(rename, before: commit) }
    var renamed: Set<Key> = []
    for change in renames.isEmpty ? [] : commit where change.fields["dropped"] == true {
      let old: Target = try .init(list: change.list().text)
      let new: Target = old.following(renames.filter(\.old.isList))
      guard let arrival = try commit.first(where: { try $0.list() == Key(new.list) }),
        arrival.fields["created"] == true,
        try isCopy(old.list) && writer.exists(old) && !writer.exists(new)
      else { continue }
      try writer.rename(old, to: new.list)
      writer.transaction.setCopyMark(nil, of: old.list)
      try edit(new.list, as: arrival) { editor in
        if arrival.fields["header"] == nil { try editor.setHeader(nil) }
        try editor.applySnapshot(arrival)
      }
      try setReferences(arrival.references() ?? [], of: new.list, calledAtSource: new.list)
      renamed.formUnion([Key(old.list), Key(new.list)])
    }
    for change in commit where try !change.changesNothing && !renamed.contains(change.list()) { try follow(change) }
  }

  /// Makes the lists equal to a line's snapshot. Returns the copies that it lacks, and that are now the store's own.
  func applySnapshot(of line: FeedLine, isNewSource: Bool) throws -> [String] {
    let snapshots: [FeedLine.Contents] = try (line.snapshots ?? []).filter { try $0.fields.bool("exists") != false }
    let names: [String] = try snapshots.map(localName)
    for (list, snapshot) in zip(names, snapshots) { try takeBackIfReleased(list, for: snapshot) }
    try makeAvailable(line.snapshots?.map(localName) ?? [])
    let present: Set<Key> = .init(names.map(Key.init))
    let absent: [(list: String, mark: CopyMark)] = try writer.copyMarks(by: mark.replica).filter {
      !present.contains(Key($0.list))
    }
    for (list, snapshot) in zip(names, snapshots) {
      try edit(list, as: snapshot) { try $0.applySnapshot(snapshot) }
      try setReferences(snapshot.references() ?? [], of: list, calledAtSource: snapshot.list().text)
    }

    let published: Set<Key>? = line.only
    for (list, old) in absent {
      if isNewSource {
        writer.transaction.setCopyMark(nil, of: list)
      } else if !old.isReleased && line.source.id != nil && published?.contains(Key(list)) != false {
        // The feed would have it if the source had it. One of an older version does not say which lists it is of.
        try edit(list, as: nil) { if $0.layout.exists { try $0.drop() } }
      } else {
        writer.transaction.setCopyMark(CopyMark(replica: old.replica, source: old.source, isReleased: true), of: list)
      }
    }
    return try absent.filter { try !$0.mark.isReleased && writer.exists(Target(list: $0.list)) }.map(\.list)
  }

  private func follow(_ change: FeedLine.Contents) throws {
    let list: String = try localName(of: change)
    let isMarked: Bool = try isCopy(list)
    if !isMarked { try makeAvailable([list]) }
    try edit(list, as: isMarked && change.fields["created"] != true ? nil : change) { try $0.follow(change) }
    if let references = try change.references() ?? (change.fields["created"] == true ? [] : nil) {
      try setReferences(references, of: list, calledAtSource: change.list().text)
    }
  }

  /// Only if the list's line then leaves nothing as the rename has made it, whatever else the commit did.
  private func renamePart(_ rename: Rename, before commit: [FeedLine.Contents]) throws {
    guard let change = try commit.first(where: { try $0.list() == Key(rename.old.list) }),
      case let list = try localName(of: change), try isCopy(list), let name = rename.new.section ?? rename.new.slice,
      case let old = Target(list: list, part: rename.old.part),
      try writer.exists(old) && !writer.exists(old.named(name)),
      change.fields[old.slice == nil ? "sections" : "slices"] != nil,
      try old.slice != nil || IndexRuns(rows: change.removals).gaps(in: writer.range(of: old)).isEmpty
    else { return }
    try writer.rename(old, to: name)
  }

  private func localName(of contents: FeedLine.Contents) throws -> String { try (listName ?? contents.list()).text }

  private func setReferences(_ references: [ListReference], of list: String, calledAtSource name: String) throws {
    let local: [ListReference] = references.filter { $0.list.hasSameBytes(as: name) }.map {
      $0.renaming(name, to: list)
    }
    for reference in local where try writer.queryText(named: reference.target) != nil {
      throw try refusal(toOverwrite: [reference.target])
    }
    try writer.transaction.setReferences(local, of: list)
  }

  func isCopy(_ list: String) throws -> Bool {
    try writer.copyMark(of: list).map { !$0.isReleased && $0.replica.hasSameBytes(as: mark.replica) } ?? false
  }

  /// A released list becomes a copy again only if the snapshot has all of its items. Else the source may have made
  /// another list of that name, and this one may be the last that has them.
  private func takeBackIfReleased(_ list: String, for snapshot: FeedLine.Contents) throws {
    guard let old = try writer.copyMark(of: list), old.isReleased, old.replica.hasSameBytes(as: mark.replica) else {
      return
    }
    let target: Target = .init(list: list)
    let items: ItemSpool = snapshot.items ?? ItemSpool()
    let kept: Int = try (0..<items.count).count { position in
      try items.item(at: position).id.flatMap { try writer.index(of: $0, in: target) } != nil
    }
    if try kept == writer.count(of: target) { writer.transaction.setCopyMark(mark, of: list) }
  }

  /// Throws if any of these lists is the store's own, or another replica's copy that may not be taken.
  private func makeAvailable(_ lists: [String]) throws {
    var own: [String] = []
    for list in lists where try !isCopy(list) && writer.exists(Target(list: list)) {
      if let old = try writer.copyMark(of: list), !old.isReleased {
        try take(list, from: old)
      } else if try !isEditable || !isBlank(list) {
        own.append(list)
      }
    }
    guard own.isEmpty else { throw try refusal(toOverwrite: own) }
  }

  /// As it is when an app has opened it with no initial items.
  private func isBlank(_ list: String) throws -> Bool {
    let layout: Layout = try writer.editor(list).layout
    return try layout.count == 0 && layout.header == nil && layout.sliceHandles.isEmpty
      && writer.queryText(named: list) == nil
      && layout.sections.allSatisfy { $0.heading == Heading(id: Key("")) }
  }

  private func take(_ list: String, from old: CopyMark) throws {
    guard takesOthersCopies else {
      throw ListDBError(
        .conflict,
        "this store has list \(quoted(list)) from \(old.source); to copy it from \(mark.source) instead, \(remedy)")
    }
    try writer.requireSnapshot(for: old.replica)
  }

  private func refusal(toOverwrite lists: [String]) throws -> ListDBError {
    if let query = try lists.first(where: { try writer.queryText(named: $0) != nil }) {
      return ListDBError(
        .conflict, "the source has a list \(quoted(query)), and the copy a query of that name; remove that query")
    }
    let (noun, pronoun): (String, String) = lists.count == 1 ? ("list", "it") : ("lists", "them")
    return ListDBError(
      .conflict,
      "copying from \(mark.source) would overwrite this store's own \(noun) \(lists.map(quoted).joined(separator: ", ")); "
        + "rename or drop \(pronoun) first"
        + (isEditable ? ", or send \(pronoun) to the home with \(sharingRemedy)" : ""))
  }

  /// Edits a list, which has the mark afterwards if it exists. Without a `description` it has that already.
  private func edit(_ list: String, as description: FeedLine.Contents?, _ body: (ListEditor) throws -> Void) throws {
    writer.transaction.mayEditCopies = true
    try writer.edit(list, body)
    let exists: Bool = try writer.exists(Target(list: list))
    // The source sends them again if the list comes back. An edit here may bring it back too, and then it has them as at the home.
    if !exists && !isEditable { try writer.transaction.setReferences([], of: list) }
    guard !exists || description != nil else { return }
    var mark: CopyMark = mark
    mark.isQuery = description?.fields["query"] == true
    writer.transaction.setCopyMark(exists ? mark : nil, of: list)
  }
}
