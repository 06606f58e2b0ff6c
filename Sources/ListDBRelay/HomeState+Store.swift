import ListDB

/// What a home's state has to do with a store.
extension HomeState {
  /// The state with which a store begins as the home, in the place of what the stream has claimed so far.
  init(of store: ListStore, term: Int, source: String?, lists: [Key]?, acceptsEdits: Bool, after claim: HomeState?)
    throws
  {
    let identity: String? = try store.read(FeedSource.init(of:)).id
    self.init(
      term: term, started: laterTime(than: claim?.started), host: ThisProcess.host, path: store.path ?? "",
      store: identity, source: source ?? identity, lists: lists, acceptsEdits: acceptsEdits, mergesEdits: acceptsEdits,
      // Until there is a new snapshot, the last is still where a new copy starts.
      snapshot: claim?.snapshot, erasure: claim?.erasure ?? 0, hasWithdrawnLists: claim?.hasWithdrawnLists ?? false)
  }

  func isAt(_ store: ListStore) -> Bool { host == ThisProcess.host && path == store.path }

  /// Whether it is that store or a backup of it. A new one in its place, as on a new disk, would empty every copy.
  func isOfStore(in reader: ListReader, stream: String) throws -> Bool {
    try StoreRole(in: reader, stream: stream)?.homeTerm == term || FeedSource(of: reader).id == store
  }

  func requireOwnStore(in reader: ListReader, stream: String) throws {
    guard try !isOfStore(in: reader, stream: stream) else { return }
    throw ListDBError(
      .conflict,
      "\(quoted(path)) is no longer the store that was published to stream \(quoted(stream)); restore that, or run "
        + "listdb-relay take-over on a copy")
  }

  /// Notes in a store that it is this home. What it had copied from the stream is its own from then on.
  func makeHome(of store: ListStore, stream: String) throws {
    try store.write { writer in
      try StoreRole.home(term: term).save(in: writer, stream: stream)
      try Publication(source: source, lists: lists ?? []).save(in: writer, stream: stream)
      try writer.detachAll(copiedBy: CopyStore.replicaName(for: stream))
    }
  }
}
