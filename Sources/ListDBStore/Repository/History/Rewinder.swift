/// A list's layout at a past revision and, if that is wanted, the order of its keys. It gets there by taking back the edits
/// since, and reads no item.
struct Rewinder {
  private(set) var layout: Layout
  /// In terms of the list `base` as it is now. That is this list, unless it has been renamed since.
  var order: (items: ItemOrder<ItemKey>, base: Key)?
  /// The last revision that had changed the list by then.
  var lastChange: Int

  init(from list: Session.List, tracksOrder: Bool) {
    (layout, lastChange) = (list.editor.layout, list.rows.revision)
    if tracksOrder { order = (ItemOrder(count: layout.count), Key(list.rows.name)) }
  }

  /// Goes forwards by an edit, or back by its inverse.
  mutating func apply(_ edit: FeedEdit) throws {
    try layout.apply(edit)
    order?.items.apply(edit, inOutline: layout.isOutline)
  }

  /// `start` is the list that it began from, as that was then, in terms of the present.
  mutating func rebase(on start: Rewinder) {
    if let own = order?.items, let (items, base) = start.order { order = (own.rebased(on: items), base) }
  }

  /// The keys of `count` items from a flat index on.
  func keys(from index: Int, count: Int, in session: Session) throws -> [ItemKey] {
    guard let (items, base) = order else { preconditionFailure("this rewinder was not asked to track keys") }
    let present: Session.List = try session.list(base.text)
    var keys: [ItemKey] = []
    for run in items.runs(in: index..<index + count) {
      if case .original(let indices) = run { keys += try present.keys(at: indices) }
      if case .named(let named) = run { keys += named }
    }
    guard keys.count == count else { throw ListDBError.corrupt("the feed lacks items that a list used to have") }
    return keys
  }
}

/// Takes several lists back together, since a rename hands its items from one to another.
///
/// A list's rename is, in the feed: a mark in the old list, the edits that take that apart, those that build the new one, and a
/// mark in the new list. Going back, the old list gets at its mark the order that the new one had at its own.
struct Rewinders {
  private struct Handover {
    let rename: Rename
    let order: (items: ItemOrder<ItemKey>, base: Key)?
    /// Whether the items went along unnamed. A rename that format 2 wrote names them, and so needs no handover.
    var hasUnnamedItems: Bool = false
  }

  var lists: [Key: Rewinder]
  /// Set between a rename's marks.
  private var handover: Handover?

  init(_ lists: [Key: Rewinder]) { self.lists = lists }

  mutating func takeBack(_ edit: FeedEdit, in list: Key) throws {
    try lists[list]?.apply(edit.inverse)
    if case .resize = edit { handover?.hasUnnamedItems = true }
    guard case .rename(let old, let new) = edit, old.isList else { return }
    let rename: Rename = .init(from: old, to: new)
    if list == Key(new.list) {
      handover = Handover(rename: rename, order: lists[list]?.order)
    } else if let handover = exchange(&handover, with: nil), handover.rename == rename, handover.hasUnnamedItems {
      // It is another rename's if only one of that one's two lists is being taken back.
      lists[list]?.order = handover.order
    }
  }
}
