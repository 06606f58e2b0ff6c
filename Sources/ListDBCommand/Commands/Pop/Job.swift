import ListDB

/// An item that a ``Worker`` has claimed.
struct Job {
  /// As it was then.
  let item: StoredItem
  /// The list that keeps it, which for a stored query is the source.
  let list: Target
  let claim: Claim
  /// Where the store stood then.
  let start: Cursor
  /// The command's `$LISTDB_AUTHOR`, by which its own edits of the item are told from others'.
  let author: String

  /// The item with its id, if the list still has one.
  func present(in reader: ListReader) throws -> StoredItem? {
    guard try reader.exists(list), try reader.index(of: item.id, in: list) != nil else { return nil }
    return try reader.item(.id(item.id), in: list)
  }

  /// The item's contents after the command's own edits. `nil` if another has changed or removed it, since
  /// whatever has its id is then a new job. Edits that the history no longer has count as another's.
  func recordAsTheCommandLeftIt(in store: ListStore) throws -> Record? {
    var record: Record = item.record
    let feed: ListFeed = try .init(store: store, target: list, after: start)
    repeat {
      for change in try feed.poll() {
        let new: StoredItem? = change.items.first { $0.id.hasSameBytes(as: item.id) }
        if change.author == author {
          record = new?.record ?? record
        } else if let new {
          if !new.record.hasSameContent(as: record) { return nil }
        } else if change.removed.contains(where: { $0.id.hasSameBytes(as: item.id) }) {
          return nil
        }
      }
    } while !feed.isCaughtUp
    return record
  }
}
