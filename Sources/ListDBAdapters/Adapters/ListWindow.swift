/// Part of a list, section or named slice that is never loaded whole.
///
/// Its indices start at 0, and its change sets include the rows that enter and leave. It always shows the target at
/// one revision; when it lags, one change set covers several commits.
///
/// Once it has paged, a window holds on to its rows instead of its extent, so edits elsewhere leave them where they
/// are. If it is at the end, it takes in new rows there. At its limit it does so only if it last paged later, or added
/// the row itself, and lets go of its first rows then.
///
/// ```swift
/// let chat = try ListWindow<Message>(store: store, list: "chat", extent: .last(200))
/// try chat.loadEarlier(100, limit: 500)  // up to 200 new messages join, and evict nothing
/// ```
///
/// A window that has paged also follows these rules, until ``move(to:)``:
///
/// - It takes in rows that come between its own. Past its limit, it lets go of rows on the side that it last paged away
///   from.
/// - If its own rows go, or it has fewer than it was opened for, it makes up for them, from behind if it can.
/// - If it was opened with `.first` or `.range` and is at the start, it takes in new rows there while it has room.
///
/// A view's paths count the rows that the window shows: row 0 is the first one shown, even if its section begins
/// earlier. With `skippingCollapsed`, the descendants of folded items are left out too.
@MainActor
public final class ListWindow<Item: ListElement>: ListAdapterEditing {
  /// For ListDB's own use.
  public var _handle: AnyObject { handle }
  let handle: AdapterHandle<Item>
  private let mirror: WindowMirror

  /// Loads part of a typed list. With `skippingCollapsed`, the items of collapsed sections do not count, and
  /// an insertion or append goes to an open section if the list has one.
  public init(store: ListStore, target list: TypedList<Item>, extent: WindowExtent, skippingCollapsed: Bool = false)
    throws
  {
    let state: WindowState = try .init(
      store: store, target: list.target, extent: extent, skipsCollapsed: skippingCollapsed)
    mirror = try WindowMirror(store: store, state: state, decoder: list.codec)
    handle = AdapterHandle(root: mirror, codec: list.codec)
  }

  /// Loads part of a typed list.
  public convenience init(store: ListStore, list: TypedList<Item>, extent: WindowExtent) throws {
    try self.init(store: store, target: list, extent: extent)
  }

  /// What it shows a part of, under the name that has now.
  package var target: Target { mirror.target }

  /// The length of the whole target, less any collapsed sections that the window skips.
  public var totalCount: Int { state.total }

  /// Where the window's rows stand among ``totalCount``.
  public var windowRange: Range<Int> { state.range }

  /// Every section of the target, with its range among ``totalCount``.
  package var allSections: [SectionInfo] {
    _ = handle.held
    return mirror.allSections
  }

  /// The list's named slices, in flat indices.
  package var slices: [SliceInfo] { handle.layout.sliceInfos }

  /// The row at an index as it is stored, with its section and its flat index in the list.
  package func storedItem(at index: Int) -> StoredItem? { state.rows.indices.contains(index) ? state.rows[index] : nil }

  /// Takes in rows before the first. Past `limit` rows, it lets go of the last ones.
  ///
  /// The limit holds until the window next pages or moves. Without one, commits may add up to 10,000 rows.
  public func loadEarlier(_ count: Int = 50, limit: Int? = nil) throws {
    try mirror.grow(by: count, earlier: true, limit: limit)
  }

  /// Takes in rows after the last. Past `limit` rows, it lets go of the first ones.
  ///
  /// The limit holds until the window next pages or moves. Without one, commits may add up to 10,000 rows.
  public func loadLater(_ count: Int = 50, limit: Int? = nil) throws {
    try mirror.grow(by: count, earlier: false, limit: limit)
  }

  /// Shows another part of the target, and forgets any paging.
  public func move(to extent: WindowExtent) throws { try mirror.move(to: extent) }

  private var state: WindowState {
    _ = handle.held
    return mirror.state
  }
}

extension ListWindow where Item: ListItem {
  /// Loads part of a target, and with `skippingCollapsed` none of its collapsed sections.
  public convenience init(
    store: ListStore, target: some TargetConvertible, extent: WindowExtent, skippingCollapsed: Bool = false
  )
    throws
  {
    try self.init(store: store, target: TypedList(target), extent: extent, skippingCollapsed: skippingCollapsed)
  }

  /// Loads part of a list.
  public convenience init(store: ListStore, list: String, extent: WindowExtent) throws {
    try self.init(store: store, target: Target(list: list), extent: extent)
  }
}
