/// Renaming, copying, and moving many items.
extension ListWriter {
  /// Gives a list, section, slice or stored query another name. O(items), and O(1) for a slice.
  ///
  /// It keeps its headers, sections, folds and slices, the stored queries on it, and its search index. Followers of the
  /// old name see it go, and those of the new name see it come.
  public func rename(_ target: Target, to name: String) throws {
    _ = try range(of: target)
    let renamed: Target = try target.named(name)
    guard renamed != target else { return }
    try requireFree(renamed)
    if target.isList, let query = try query(named: target.list) {
      try store(query, as: name)
      return try removeQuery(target.list)
    }
    let mark: ResolvedEdit = .rename(from: target, to: renamed)
    guard target.isList else {
      // As one edit it plainly changes something, which saves the transaction from comparing all the items.
      return try edit(target.list) { editor in
        try editor.emit(mark)
        if case .section(let id) = target.part { try editor.renameSection(id, to: Key(name)) }
        if case .slice(let old) = target.part { try editor.renameSlice(old, to: Key(name)) }
        try editor.emit(mark)
      }
    }
    try transaction.wholly {
      try edit(target.list) { try $0.emit(mark) }
      try copy(target.list, to: name)
      try drop(target.list)
      try edit(name) { try $0.emit(mark) }
    }
  }

  /// Makes a new list with the header, sections, folds, slices and items of another, or of a stored query. O(items).
  public func copy(_ list: String, to name: String) throws {
    _ = try range(of: Target(list: list))
    try requireFree(Target(list: name))
    let original: ListEditor = try editor(list)
    try edit(name) { try $0.create(copying: original) }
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
  /// - Throws: ``ListDBError``.
  public func move(
    _ items: [ItemReference] = [], ranges: [Range<Int>] = [], in target: Target, to position: Position,
    into destination: Target? = nil
  ) throws {
    let source: ListEditor = try editor(target.list)
    let indices: IndexRuns = .init(try source.indices(of: items, ranges: ranges, in: target.part))
    guard let destination, Key(destination.list) != Key(target.list) else {
      return try edit(target.list) { try $0.move(indices, to: position, in: target.part, into: destination?.part) }
    }
    guard !indices.ranges.isEmpty else { return }
    try edit(destination.list) { try $0.insert(indices, of: source, into: destination.part, at: position) }
    try transaction.wholly { try edit(target.list) { try $0.remove(indices.ranges) } }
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

  /// The same sort of target in the same place, under another name.
  package func named(_ name: String) throws -> Target {
    switch part {
    case .whole:
      try Limits.check(listName: name)
      return Target(list: name)
    case .section:
      try Limits.check(name: name, "section id", mayBeEmpty: true)
      return Target(list: list, section: name)
    case .slice:
      try Limits.check(name: name, "slice name")
      return Target(list: list, slice: name)
    }
  }
}
