/// One replica's lists during one of its transactions. It edits a list only if that has the replica's ``CopyMark`` or
/// does not exist, so the store's own lists are never overwritten.
struct CopiedLists {
  private let writer: ListWriter
  private let mark: CopyMark
  /// The name that the feed's one list has here, if not its own.
  private let listName: Key?
  /// Whether a list that another replica has copied may become this one's.
  private let takesOthersCopies: Bool
  /// How an error tells its reader to allow that.
  private let remedy: String

  init(in writer: ListWriter, markedWith mark: CopyMark, as listName: Key?, takesOthersCopies: Bool, remedy: String) {
    (self.writer, self.mark, self.listName) = (writer, mark, listName)
    (self.takesOthersCopies, self.remedy) = (takesOthersCopies, remedy)
    writer.transaction.isCopying = true
  }

  func follow(_ change: FeedLine.Contents) throws {
    let list: String = try localName(of: change)
    let isMarked: Bool = try requireAvailable([list]).isEmpty
    try edit(list, isMarked: isMarked) { try $0.follow(change) }
  }

  /// Makes the lists equal to a line's snapshot. Returns those that it lacks, and that are now the store's own.
  func restore(from line: FeedLine, isNewSource: Bool) throws -> [String] {
    let snapshots: [FeedLine.Contents] = try (line.snapshots ?? []).filter { try $0.fields.bool("exists") != false }
    let names: [String] = try snapshots.map(localName)
    try requireAvailable(line.snapshots?.map(localName) ?? [])
    let present: Set<Key> = .init(names.map(Key.init))
    let absent: [(list: String, mark: CopyMark)] = try writer.copyMarks(by: mark.replica).filter {
      !present.contains(Key($0.list))
    }
    for (list, snapshot) in zip(names, snapshots) { try edit(list, isMarked: false) { try $0.restore(snapshot) } }

    let published: Set<Key>? = try line.contents.fields.array("only").map { Set($0.compactMap(\.string).map(Key.init)) }
    for (list, old) in absent {
      if isNewSource {
        writer.transaction.setCopyMark(nil, of: list)
      } else if !old.isReleased && line.source.id != nil && published?.contains(Key(list)) != false {
        // The feed would have it if the source had it. One of an older version does not say which lists it is of.
        try edit(list, isMarked: true) { if $0.layout.exists { try $0.drop() } }
      } else {
        writer.transaction.setCopyMark(CopyMark(replica: old.replica, source: old.source, isReleased: true), of: list)
      }
    }
    return try absent.filter { try !$0.mark.isReleased && writer.exists(Target(list: $0.list)) }.map(\.list)
  }

  private func localName(of contents: FeedLine.Contents) throws -> String { try (listName ?? contents.list()).text }

  /// Throws if any of these lists is not the replica's to write. Returns those that are not yet marked as its copies.
  @discardableResult
  private func requireAvailable(_ lists: [String]) throws -> [String] {
    var (unmarked, own): ([String], [String]) = ([], [])
    for list in lists {
      let old: CopyMark? = try writer.copyMark(of: list)
      let isOurs: Bool = old?.replica.hasSameBytes(as: mark.replica) == true
      if !isOurs || old?.isReleased == true { unmarked.append(list) }
      guard !isOurs, try writer.exists(Target(list: list)) else { continue }
      if let old { try take(list, from: old) } else { own.append(list) }
    }
    guard own.isEmpty else { throw try refusal(toOverwrite: own) }
    return unmarked
  }

  private func take(_ list: String, from old: CopyMark) throws {
    guard takesOthersCopies else {
      throw ListDBError(
        .conflict,
        "this store has list \(quoted(list)) from \(old.source); to copy it from \(mark.source) instead, \(remedy)")
    }
    if !old.isReleased { try writer.requireSnapshot(for: old.replica) }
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
        + "rename or drop \(pronoun) first")
  }

  /// Edits a list, and leaves it marked if it then exists.
  private func edit(_ list: String, isMarked: Bool, _ body: (ListEditor) throws -> Void) throws {
    try writer.edit(list, body)
    let exists: Bool = try writer.exists(Target(list: list))
    if !(exists && isMarked) { writer.transaction.setCopyMark(exists ? mark : nil, of: list) }
  }
}
