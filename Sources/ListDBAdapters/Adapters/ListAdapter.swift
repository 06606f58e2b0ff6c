/// A whole list, held in memory and kept in step with its store.
///
/// ```swift
/// let queue = try ListAdapter<Track>(store: store, list: "queue")
/// queue.subscribe(owner, onResize: { insertions, removals in print(insertions, removals) })
/// try queue.appendItem(Track(id: "a", title: "Aria"))  // prints [0] []
/// ```
///
/// Subscribers hear of other processes' commits in the same way. For a list too long to load, see
/// ``LazyListAdapter``.
@MainActor
public final class ListAdapter<Item: ListElement>: ListAdapterInput {
  /// For ListDB's own use.
  public var _handle: AnyObject { handle }
  let handle: AdapterHandle<Item>
  let mirror: ListMirror

  init(mirror: ListMirror, codec: RowCodec<Item>) {
    self.mirror = mirror
    handle = AdapterHandle(root: mirror, codec: codec)
  }

  convenience init(codec: RowCodec<Item>) {
    let contents: ListMirror.Contents = .init(emptyWith: codec)
    self.init(mirror: ListMirror(store: .inMemory(), target: "list", contents: contents), codec: codec)
  }

  /// Loads a typed list. That commits nothing, unless the list is missing and `initialItems` are there to fill it.
  public convenience init(store: ListStore, list: TypedList<Item>, initialItems: [Item]? = nil) throws {
    let target: Target = .init(list: try list.wholeList())
    if let initialItems, try !store.read({ try $0.exists(target) }) {
      try store.write { if try !$0.exists(target) { try $0[list].insert(initialItems) } }
    }
    self.init(mirror: try ListMirror(store: store, target: target, decoder: list.codec), codec: list.codec)
  }

  /// Loads a typed list off the main actor.
  public static func open(store: ListStore, list: TypedList<Item>, initialItems: [Item]? = nil) async throws
    -> ListAdapter
  {
    let target: Target = .init(list: try list.wholeList())
    if let initialItems, try await !store.read({ try $0.exists(target) }) {
      try await store.write { if try !$0.exists(target) { try $0[list].insert(initialItems) } }
    }
    return ListAdapter(
      mirror: try await ListMirror.open(store: store, target: target, decoder: list.codec), codec: list.codec)
  }

  /// The store, which for an in-memory adapter is its own.
  public var store: ListStore { mirror.store }

  /// The list's name, which follows a rename.
  public var name: String { handle.observedTarget.list }

  /// The named slices, in order of position and outer first.
  public var slices: [SliceInfo] { handle.layout.sliceInfos }

  /// A named slice, or `nil` if there is none of that name.
  public func slice(named name: String) -> ListSliceAdapter<Item>? {
    guard handle.layout.sliceHandles[Key(name)] != nil else { return nil }
    return ListSliceAdapter(handle: handle.sibling(.part(.slice(Key(name)))))
  }

  /// Removes a named slice. Its items and nested slices stay.
  public func removeSlice(named name: String) throws {
    // One that is shown may be gone already. Any other is a mistake, unless a batch that is yet to be shown adds it.
    if slice(named: name) == nil && handle.router.unshown.batchCount == 0,
      try !store.read({ try $0.exists(Target(list: self.name, slice: name)) })
    {
      throw Target(list: self.name, slice: name).missing
    }
    try handle.perform([handle.step(.removeSlice, on: .slice(Key(name)))])
  }

  /// A section. If there has never been one with this id, adding to it creates it.
  public func section(_ id: String) -> ListSectionAdapter<Item> {
    ListSectionAdapter(handle: handle.sibling(.part(.section(Key(id)))))
  }

  /// Adds an empty section, by default last.
  @discardableResult
  public func addSection(_ id: String, at index: Int? = nil) throws -> ListSectionAdapter<Item> {
    let place: Edit.Place = if let index { .gap(try handle.gap(forSectionAt: index)) } else { .position(.end) }
    try handle.perform([handle.step(.addSection(Heading(id: Key(id))), on: .section(Key(id)), at: place)])
    return section(id)
  }

  /// Moves a section, with its items and slices, to the index that it has afterwards.
  public func moveSection(_ id: String, to index: Int) throws {
    let gap: Gap = try handle.gap(forSectionAt: index, moving: Key(id))
    try handle.perform([handle.step(.moveSection(), on: .section(Key(id)), at: .gap(gap))])
  }

  /// Removes a section with the items and slices that it shows. It stays for any that others have added since.
  public func removeSection(_ id: String) throws {
    let part: Part = .section(Key(id))
    let items: [Edit.Item] = try handle.items(at: handle.layout.indices(of: part)).map(\.item)
    let slices: [EditStep] = slices.filter { Key($0.section) == Key(id) }.reversed().map {
      handle.step(.removeSlice, on: .slice(Key($0.name)))
    }
    try handle.perform(
      [handle.step(.remove(items), on: part)] + slices + [handle.step(.removeSection(base: nil), on: part)])
  }

  /// Moves an item into a section, to an index or position there or else to its end.
  public func moveItem(id: Item.ID, into section: String, at position: some PositionConvertible = Position.end) throws {
    try moveItem(id: id, into: self.section(section), at: position)
  }

  /// The list's header, decoded, or `nil` if it has none.
  public func header<Value: Decodable>(as type: Value.Type) throws -> Value? { try handle.layout.header?.decode() }

  /// Sets the list's header. `Optional.none` clears it.
  public func setHeader(_ header: some Encodable) throws {
    try handle.perform([handle.step(setting: .header, to: JSON(encoding: header).nonNull, of: .whole)])
  }

  /// Takes back the latest commit to the list by this store's author, as ``ListWriter/undo(_:)`` does. For an Undo button,
  /// use ``ListUndoStack``.
  public func undo() throws { try store.write { try $0.undo(nameNow(in: $0)) } }

  /// Takes back that author's latest undo in the list.
  public func redo() throws { try store.write { try $0.redo(nameNow(in: $0)) } }

  private func nameNow(in reader: ListReader) throws -> Target {
    try mirror.target.following(reader.renames(after: mirror.shown.revision))
  }
}

extension ListAdapter where Item: ListItem {
  /// An empty list in memory.
  public convenience init() { self.init(codec: .codable) }

  /// Loads a list. That commits nothing, unless the list is missing and `initialItems` are there to fill it.
  public convenience init(store: ListStore, list: String, initialItems: [Item]? = nil) throws {
    try self.init(store: store, list: TypedList(Target(list: list)), initialItems: initialItems)
  }

  /// Loads a list off the main actor.
  public static func open(store: ListStore, list: String, initialItems: [Item]? = nil) async throws -> ListAdapter {
    try await open(store: store, list: TypedList(Target(list: list)), initialItems: initialItems)
  }
}
