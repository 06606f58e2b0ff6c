/// Which of a feed's changes someone wants. A part that is `nil` lets all through.
package struct ChangeFilter {
  /// An item that the change inserted, moved, updated or removed.
  package var id: String?
  package var author: String?
  /// The first and the last time of a commit, in milliseconds since 1970.
  package var since: Int?
  package var until: Int?

  package init(id: String?, author: String?) { (self.id, self.author) = (id, author) }

  package func matches(_ change: ListChange) -> Bool {
    guard author.map(change.author.hasSameBytes(as:)) ?? true,
      since ?? .min <= change.info.time, change.info.time <= until ?? .max
    else { return false }
    return id.map { id in [change.items, change.removed].joined().contains { $0.id.isSameID(as: id) } } ?? true
  }
}
