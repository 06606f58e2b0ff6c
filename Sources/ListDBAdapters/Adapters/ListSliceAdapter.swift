/// A live range inside one section, with indices of its own that start at 0.
///
/// ```swift
/// let upNext = try queue.slice(named: "up-next", range: 1..<3)  // stored, and the same in every process
/// try upNext.appendItem(track)  // lands at index 3 of the queue
/// let top = try queue[0..<1]  // unnamed, and known only to this process
/// ```
///
/// A slice outlives the slice that it was cut from, and a named one follows its name if that is removed and made again
/// elsewhere. Once its section is removed, a slice is empty and edits through it throw `not_found`. The exception is an
/// unnamed slice of a flat list, which joins the list's next first section. Undo brings a named slice back with its
/// items, but an unnamed one comes back empty, at the start of its section.
///
/// An unnamed slice is nested only in the slice that it was cut from, and to the store its edits are that parent's. It
/// follows its list's commits as long as those are kept. After a reset, it spans those of its items that did not move;
/// where its outermost item and a neighbour have traded places, it gives up the item.
///
/// In an outline, a slice's edges may fall inside a subtree. A removal takes the descendants beyond its end, an append
/// takes the level of the row behind it, and an item that goes after or under another may land outside it. Indenting
/// changes no membership.
@MainActor
public final class ListSliceAdapter<Item: ListElement>: ListAdapterInput {
  /// For ListDB's own use.
  public var _handle: AnyObject { handle }
  let handle: AdapterHandle<Item>

  init(handle: AdapterHandle<Item>) { self.handle = handle }

  /// Loads one named slice of a typed list, and none of its other items. It is empty until the slice exists.
  public convenience init(store: ListStore, list: TypedList<Item>, slice: String) throws {
    self.init(handle: try AdapterHandle(store: store, target: list.slice(named: slice).target, codec: list.codec))
  }

  /// Loads one named slice of a typed list off the main actor.
  public static func open(store: ListStore, list: TypedList<Item>, slice: String) async throws -> ListSliceAdapter {
    ListSliceAdapter(handle: try await .open(store: store, target: list.slice(named: slice).target, codec: list.codec))
  }

  /// The slice's name, or `nil` if it is unnamed.
  public var name: String? { handle.scope.unnamedID == nil ? handle.observedTarget.slice : nil }

  /// The flat indices of its items in the list. It is empty if the slice has been removed.
  public var sliceRange: Range<Int> { handle.flatRange ?? 0..<0 }

  /// Whether the slice is there. A named slice can be removed, and any slice goes with its section.
  public var exists: Bool { handle.flatRange != nil }
}

extension ListSliceAdapter where Item: ListItem {
  /// Loads one named slice, and none of the list's other items. It is empty until the slice exists.
  public convenience init(store: ListStore, list: String, slice: String) throws {
    try self.init(store: store, list: TypedList(Target(list: list)), slice: slice)
  }

  /// Loads one named slice off the main actor.
  public static func open(store: ListStore, list: String, slice: String) async throws -> ListSliceAdapter {
    try await open(store: store, list: TypedList(Target(list: list)), slice: slice)
  }
}
