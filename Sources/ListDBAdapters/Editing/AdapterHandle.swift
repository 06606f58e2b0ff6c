/// The state and the edits that all adapters share, behind their public protocols.
@MainActor
final class AdapterHandle<Item: ListElement>: AdapterCore {
  let codec: RowCodec<Item>
  var numbering: RowNumbering = .init()
  private var itemCache: Cached<[Item]>?
  private var entryCache: Cached<[ListEntry<Item>]>?

  private typealias Cached<Value> = (version: Int, range: Range<Int>, value: Value)

  init(source: any RowSource, scope: Scope, codec: RowCodec<Item>) {
    self.codec = codec
    super.init(source: source, scope: scope)
  }

  convenience init(root source: any RowSource, codec: RowCodec<Item>) {
    self.init(source: source, scope: .part(source.target.part), codec: codec)
  }

  convenience init(store: ListStore, target: Target, codec: RowCodec<Item>) throws {
    self.init(root: try ListMirror(store: store, target: target, decoder: codec), codec: codec)
  }

  static func open(store: ListStore, target: Target, codec: RowCodec<Item>) async throws -> AdapterHandle {
    AdapterHandle(root: try await ListMirror.open(store: store, target: target, decoder: codec), codec: codec)
  }

  func sibling(_ scope: Scope) -> AdapterHandle { AdapterHandle(source: source, scope: scope, codec: codec) }

  var items: [Item] {
    cached(in: \.itemCache) { rows in
      let items: [Item] = rows.compactMap { $0.item() }
      if items.count < rows.count { didLeaveOut(rows.first { $0.error != nil }) }
      return items
    }
  }

  var entries: [ListEntry<Item>] {
    numbering.wasReadByIndex = true
    return cached(in: \.entryCache) { markingParents($0, at: 0).map(ListEntry.init) }
  }

  func entry(at index: Int) -> ListEntry<Item>? {
    numbering.wasReadByIndex = true
    return row(at: index).map { ListEntry(row: $0.withChildren(hasChildren($0, at: index))) }
  }

  /// What `make` gives for all the rows. It is kept until they change, except by a lazy adapter.
  private func cached<Value>(
    in cache: ReferenceWritableKeyPath<AdapterHandle, Cached<Value>?>, _ make: ([HeldRow]) -> Value
  ) -> Value {
    let (range, version): (Range<Int>, Int) = (held, source.rows.version)
    if let known = self[keyPath: cache], known.version == version, known.range == range { return known.value }
    let value: Value = make(source.rows[range])
    if !source.rows.isLazy { self[keyPath: cache] = (version, range, value) }
    return value
  }
}
