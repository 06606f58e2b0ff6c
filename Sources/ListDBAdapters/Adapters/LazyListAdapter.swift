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
