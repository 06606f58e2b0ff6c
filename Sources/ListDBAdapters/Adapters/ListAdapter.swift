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

  convenience init(store: ListStore, list: String, initialItems: [Item]?, codec: RowCodec<Item>) throws {
    try ListAdapter.fill(list, in: store, with: initialItems, codec: codec)
    self.init(mirror: try ListMirror(store: store, target: Target(list: list), decoder: codec), codec: codec)
  }

  static func open(store: ListStore, list: String, initialItems: [Item]?, codec: RowCodec<Item>) async throws
    -> ListAdapter
  {
    if initialItems != nil, try await !store.read({ try $0.exists(Target(list: list)) }) {
      try await store.inBackground(.writing) { try fill(list, in: store, with: initialItems, codec: codec) }
    }
    return ListAdapter(
      mirror: try await ListMirror.open(store: store, target: Target(list: list), decoder: codec), codec: codec)
  }

  private nonisolated static func fill(_ list: String, in store: ListStore, with items: [Item]?, codec: RowCodec<Item>)
    throws
  {
    let target: Target = Target(list: list)
    guard let items, try !store.read({ try $0.exists(target) }) else { return }
    let encoded: [NewItem] = try codec.newRecords(for: items).map { NewItem($0) }
    try store.write { if try !$0.exists(target) { try $0.insert(encoded, into: target) } }
  }

  /// The store, which for an in-memory adapter is its own.
  public var store: ListStore { mirror.store }

  /// The list's name.
  public var name: String { handle.target.list }

  /// The named slices, in order of position and outer first.
  public var slices: [SliceInfo] { handle.layout.sliceInfos }

  /// A named slice, or `nil` if there is none of that name.
  public func slice(named name: String) -> ListSliceAdapter<Item>? {
    guard handle.layout.sliceHandles[Key(name)] != nil else { return nil }
    return ListSliceAdapter(handle: handle.sibling(.part(.slice(Key(name)))))
  }

  /// Removes a named slice. Its items and nested slices stay.
  public func removeSlice(named name: String) throws { try handle.perform { try $0.editor.removeSlice(Key(name)) } }

  /// A section. If there has never been one with this id, adding to it creates it.
  public func section(_ id: String) -> ListSectionAdapter<Item> {
    ListSectionAdapter(handle: handle.sibling(.part(.section(Key(id)))))
  }

  /// Adds an empty section, by default last.
  @discardableResult
  public func addSection(_ id: String, at index: Int? = nil) throws -> ListSectionAdapter<Item> {
    let place: SectionPlace? = try index.map { try SectionPlace(index: $0, among: handle) }
    try handle.perform { try $0.editor.addSection(Heading(id: Key(id)), at: place?.index(in: $0.editor.layout)) }
    return section(id)
  }

  /// Moves a section, with its items and slices, to the index that it has afterwards.
  public func moveSection(_ id: String, to index: Int) throws {
    let place: SectionPlace = try SectionPlace(index: index, among: handle, moving: Key(id))
    try handle.perform { try $0.editor.moveSection(Key(id), to: place.index(in: $0.editor.layout)) }
  }

  /// Removes a section with its items and slices, unless it is gone already.
  public func removeSection(_ id: String) throws {
    try handle.perform {
      if $0.editor.layout.position(ofSection: Key(id)) != nil { try $0.editor.removeSection(Key(id)) }
    }
  }

  /// Moves an item into a section, to an index there or else to its end.
  public func moveItem(id: Item.ID, into section: String, at index: Int? = nil) throws {
    let destination: AdapterHandle<Item> = handle.sibling(.part(.section(Key(section))))
    let shown: ShownRows = destination.shown
    let source: Int? = destination.index(of: handle.shownID(for: id))
    // The index counts without the item, and the offset among the rows that are shown.
    var offset: Int? = index
    if let index, let source, source < index, index < .max { offset = index + 1 }
    let moving: Set<Int> = source.map { [$0] } ?? []
    if let offset { try shown.check(position: offset, skipping: moving) }
    try destination.perform { [codec = handle.codec, offset] site in
      let stored: String = try codec.storedID(for: id.idText, in: site.editor.outgoingRecord(id:))
      let from: Int = try site.editor.index(of: .id(stored), in: .whole)
      var next: Int = site.range.upperBound
      if let offset { next = try shown.landing(at: offset, in: site, skipping: moving) }
      try site.editor.move(from: from, to: site.position(before: next, from: from), in: .whole, into: site.part)
    }
  }

  /// The list's header, decoded, or `nil` if it has none.
  public func header<Value: Decodable>(as type: Value.Type) throws -> Value? { try handle.layout.header?.decode() }

  /// Sets the list's header. `Optional.none` clears it.
  public func setHeader(_ header: some Encodable) throws {
    let json: JSON? = try JSON(encoding: header).nonNull
    try handle.perform { site in
      if json != nil { try site.editor.ensure(.whole) }
      if site.editor.layout.exists { try site.editor.setHeader(json) }
    }
  }

  /// Reverses the list's latest commit that is not yet undone, whoever made it. For an Undo button, use
  /// ``ListUndoStack``.
  public func undo() throws { try revert { [name] in try $0.undo(name) } }

  /// Reverses the list's latest undo.
  public func redo() throws { try revert { [name] in try $0.redo(name) } }

  private func revert(_ body: @escaping (ListWriter) throws -> Int) throws {
    guard mirror.draft == nil, mirror.router.batch == nil else { throw AdapterCommit.reversalInBatch }
    try mirror.router.commit(AdapterCommit(through: mirror.router) { _ = try body($0) })
  }
}

extension ListAdapter where Item: ListItem {
  /// An empty list in memory.
  public convenience init() { self.init(codec: .codable) }

  /// Loads a list. That commits nothing, unless the list is missing and `initialItems` are there to fill it.
  public convenience init(store: ListStore, list: String, initialItems: [Item]? = nil) throws {
    try self.init(store: store, list: list, initialItems: initialItems, codec: .codable)
  }

  /// Loads a list off the main actor.
  public static func open(store: ListStore, list: String, initialItems: [Item]? = nil) async throws -> ListAdapter {
    try await open(store: store, list: list, initialItems: initialItems, codec: .codable)
  }
}
