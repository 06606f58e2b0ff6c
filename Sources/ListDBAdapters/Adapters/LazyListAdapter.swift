/// A list, section, named slice or stored query of any length, whose rows are read when they are asked for.
///
/// It has the whole target's count, sections, indices and change sets, and keeps only the rows that were last read.
/// Like any adapter it shows exactly one revision: a row that is read after the store has moved on is read as it was.
///
/// ```swift
/// let library = try LazyListAdapter<Track>(store: store, target: "library")
/// print(library.count, library[library.count / 2]?.title ?? "")
/// ```
///
/// A row that cannot be read has no item. Its entry says why, and so does `onError`. ``ListAdapterOutput/items`` and
/// ``ListAdapterOutput/entries`` read every row, each time.
///
/// A row cannot be read while the store is suspended, if it is damaged, or once the adapter's revision has left the
/// history. An edit by its index then throws. When the store has resumed or the adapter has caught up, views and
/// observers are told to draw again. After a reset, the change set removes all rows and inserts all, and its `removed`
/// is empty, since there are no old rows to compare with.
///
/// These are its costs:
///
/// - A jump reads one row, and scrolling reads up to 64 at a time. It keeps the last 3,072 rows or 4 MiB, and a commit
///   drops only the rows that it changes.
/// - Reading a row after the store has moved on costs the list's edits since, once for each further commit.
/// - `results(where:sortedBy:)` reads every row, so open a query lazily instead.
/// - A subscriber's change set lists every item that the commit touched. So does an attached view's, up to 256 items,
///   and past that the view starts afresh. For observers such as SwiftUI, nothing grows with the size of a commit.
/// - A ``RowLayout`` that is not fixed reads every row before the one that is asked for, and again after an edit in
///   front of it.
@MainActor
public final class LazyListAdapter<Item: ListElement>: ListAdapterEditing {
  /// For ListDB's own use.
  public var _handle: AnyObject { handle }
  let handle: AdapterHandle<Item>

  /// Opens a typed list, and reads only its first and last item, to see that the model fits. It is empty until that exists.
  public init(store: ListStore, target list: TypedList<Item>) throws {
    handle = AdapterHandle(
      root: try LazyMirror(store: store, target: list.target, decoder: list.codec), codec: list.codec)
  }

  /// The indices of its rows, to give to SwiftUI's `List` or `ForEach` with `id: \.self`. Like `count`, they are observed
  /// apart from the rows.
  public var indices: Range<Int> { 0..<count }

  /// Whether the target is there.
  public var exists: Bool { handle.flatRange != nil }
}

extension LazyListAdapter where Item: ListItem {
  /// Opens a target. It is empty until that exists.
  public convenience init(store: ListStore, target: some TargetConvertible) throws {
    try self.init(store: store, target: TypedList(target))
  }
}
