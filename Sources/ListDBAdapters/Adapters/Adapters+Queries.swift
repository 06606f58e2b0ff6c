// An adapter on a query needs no name for it. The store keeps the query by its definition, for all processes that ask for
// the same, and drops it when none has used it for two weeks, or a search for two minutes. The first to ask pays a
// pass over the source, as does each whose model has an upgrade.

extension ListAdapter where Item: ListItem {
  /// Loads what a query picks, and keeps it up to date. Its source need not exist yet.
  ///
  /// In a batch, the adapter shows edits as a list's would, and is filtered and sorted when they are committed. An
  /// inserted item that does not match the query is stored, and not shown.
  public convenience init(store: ListStore, query: TypedQuery<Item>) throws {
    let (list, lease): (TypedList<Item>, QueryLease) = try query.open(in: store)
    try self.init(store: store, list: list)
    handle.source.group.lease = lease
  }

  /// Loads what a query picks off the main actor.
  public static func open(store: ListStore, query: TypedQuery<Item>) async throws -> ListAdapter {
    let (list, lease): (TypedList<Item>, QueryLease) = try await query.open(in: store)
    let adapter: ListAdapter = try await open(store: store, list: list)
    adapter.handle.source.group.lease = lease
    return adapter
  }
}

extension LazyListAdapter where Item: ListItem {
  /// Opens what a query picks, and keeps it up to date. Its source need not exist yet.
  public convenience init(store: ListStore, query: TypedQuery<Item>) throws {
    try self.init(store: store, opened: query.open(in: store))
  }

  /// The same with any pass over the source off the main actor.
  public static func open(store: ListStore, query: TypedQuery<Item>) async throws -> LazyListAdapter {
    try LazyListAdapter(store: store, opened: await query.open(in: store))
  }

  private convenience init(store: ListStore, opened: (list: TypedList<Item>, lease: QueryLease)) throws {
    try self.init(store: store, target: opened.list)
    handle.source.group.lease = opened.lease
  }
}

extension ListWindow where Item: ListItem {
  /// Loads part of what a query picks, and keeps it up to date. Its source need not exist yet.
  public convenience init(store: ListStore, query: TypedQuery<Item>, extent: WindowExtent) throws {
    let (list, lease): (TypedList<Item>, QueryLease) = try query.open(in: store)
    try self.init(store: store, target: list, extent: extent)
    handle.source.group.lease = lease
  }
}
