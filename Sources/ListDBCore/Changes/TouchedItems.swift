/// The few items that a small commit touched, as they were before it and are after it. With these, a follower needs
/// nothing from the store.
package struct TouchedItems: ItemHistory, Sendable {
  package struct Item: Sendable {
    package let key: ItemKey
    /// `nil` if the item was not there.
    package let before: Record?
    package var after: Record?

    package init(key: ItemKey, before: Record?, after: Record?) {
      (self.key, self.before, self.after) = (key, before, after)
    }
  }

  package private(set) var items: [Item]

  package init(_ items: [Item] = []) { self.items = items }

  /// `keys` are those of the edit's items.
  package mutating func note(_ edit: ResolvedEdit, keys: [ItemKey]) {
    switch edit {
    case .insert(_, let records, _): for (key, record) in zip(keys, records) { note(key, from: nil, to: record) }
    case .remove(_, let records, _): for (key, record) in zip(keys, records) { note(key, from: record, to: nil) }
    case .update(_, let old, let new): note(keys[0], from: old, to: new)
    default: break
    }
  }

  package func has(_ key: ItemKey) -> Bool { items.contains { $0.key == key } }

  package func records(of keys: [ItemKey], _ moment: Moment) throws -> [Record] {
    try keys.map { key in
      guard let item = items.first(where: { $0.key == key }), let record = moment == .before ? item.before : item.after
      else {
        throw Self.lack
      }
      return record
    }
  }

  package func keys(at indices: Range<Int>, _ moment: Moment) throws -> [(section: Key, keys: [ItemKey])] {
    throw Self.lack
  }

  private static var lack: ListDBError { .corrupt("a commit lacks an item that it touched") }

  private mutating func note(_ key: ItemKey, from old: Record?, to new: Record?) {
    // A row may have come from a query that includes references, and a list keeps none of that.
    let (old, new): (Record?, Record?) = (old?.including(nil), new?.including(nil))
    guard let position = items.firstIndex(where: { $0.key == key }) else {
      return items.append(Item(key: key, before: old, after: new))
    }
    items[position].after = new
  }
}
