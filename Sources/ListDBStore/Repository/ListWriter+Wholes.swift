/// Renaming, copying, and moving many items.
extension ListWriter {
  /// Gives a list, section, slice or stored query another name. It costs nothing for its items.
  ///
  /// It keeps its headers, sections, folds and slices, the stored queries on it, its references and its search index. Adapters follow it.
  /// To a feed, the old name goes and the new one comes.
  public func rename(_ target: some TargetConvertible, to name: String) throws {
    let old: Target = target.target
    _ = try range(of: old)
    let new: Target = try old.named(name)
    guard new != old else { return }
    try requireFree(new)
    for name in [old.list, new.list] { try Target(list: name).refuseAutomaticQueryName() }
    if old.isList, let query = try query(named: old.list) { try checkNames(ofQuery: name, from: query.source) }
    try transaction.rename(old, to: new)
  }

  /// Makes a new list with the header, sections, folds, slices, references and items of another, or of a stored query. O(items).
  public func copy(_ list: some TargetConvertible, to name: String) throws {
    let list: String = try list.wholeList()
    _ = try range(of: Target(list: list))
    try requireFree(Target(list: name))
    let original: ListEditor = try editor(list)
    try edit(name) { try $0.create(copying: original) }
    for reference in transaction.catalog.references.from(list) {
      try store(reference.definition.renaming(list, to: name))
    }
  }

  /// Moves items and ranges of items so that they stand side by side, in the order that they have. O(log n) each.
  ///
  /// - Parameters:
  ///   - items: Single items. All indices refer to the contents before the call.
  ///   - ranges: Ranges of items.
  ///   - target: Where they are.
  ///   - position: Where they go. An index is the one that the first has afterwards.
  ///   - destination: Another list, section or slice, in which `position` then counts. In another list, it is created
  ///     as for an insertion, and an id that is there already is a duplicate.
  ///   - keepingChildren: Whether their children take their places. Otherwise all their descendants go along.
  /// - Throws: ``ListDBError``.
  public func move(
    _ items: [ItemReference] = [], ranges: [Range<Int>] = [], in target: some TargetConvertible, to position: Position,
    into destination: (any TargetConvertible)? = nil, keepingChildren: Bool = false
  ) throws {
    let target: Target = target.target
    let destination: Target? = destination?.target
    let indices: IndexRuns = .init(try editor(target.list).indices(of: items, ranges: ranges, in: target.part))
    func move() throws {
      guard let destination, Key(destination.list) != Key(target.list) else {
        return try edit(target.list) { try $0.move(indices, to: position, in: target.part, into: destination?.part) }
      }
      try self.move(indices, of: target.list, to: position, into: destination)
    }
    guard keepingChildren else { return try move() }
    try transaction.atomically {
      try edit(target.list) { try $0.releaseChildrenInSource(of: indices) }
      try move()
    }
  }

  private func requireFree(_ target: Target) throws {
    guard try exists(target) else { return }
    let sort: String = target.isList ? "list" : target.slice == nil ? "section" : "slice"
    throw ListDBError(.alreadyExists, "there is already a \(sort) \(quoted(target.description))")
  }
}

extension Target {
  package func listToCopy() throws -> String {
    guard isList else {
      throw ListDBError(.invalidInput, "only a whole list can be copied, and \(quoted(description)) is a part of one")
    }
    return list
  }
}
