/// Edits a store in one transaction. Each edit applies to the result of the one before, and reads see them all.
///
/// An edit that throws before it has changed anything may be caught. One that throws half-way, such as an insertion
/// of many items that meets a duplicate, makes the whole transaction fail even if it is caught.
///
/// ```swift
/// try store.write { writer in
///   let next = try writer.item(.index(0), in: "queue")
///   try writer.remove(.id(next.id), from: "queue")
///   try writer.insert([NewItem(id: next.id, value: next.value)], into: "played")
/// }
/// ```
public final class ListWriter: ListReader {
  let transaction: Transaction
  private let precondition: Int?

  init(transaction: Transaction, ifRevision precondition: Cursor?) throws {
    self.transaction = transaction
    self.precondition = precondition?.revision
    try super.init(session: transaction.session)
    try precondition.map(requireInHistory)
    // Totals have to follow the clock while their items are still as they were counted.
    if transaction.catalog.hasTotals { _ = try transaction.now() }
  }

  /// Inserts items, creating the list and section if they are missing. O(log n) each.
  ///
  /// At the end of a whole list, an item that names a section goes to the end of that. Otherwise the items go side by
  /// side, and it throws if that would put one in another section than it names.
  public func insert(
    _ items: some Sequence<NewItem>, into target: some TargetConvertible, at position: Position = .end,
    ifExists policy: ExistingItemPolicy = .fail
  ) throws {
    let target: Target = target.target
    var remaining: some IteratorProtocol<NewItem> = items.makeIterator()
    try edit(target.list) { editor in
      try editor.insertInNamedSections(through: target.part, at: position, ifExists: policy) { remaining.next() }
    }
  }

  /// Adds each item at the end of the section that it names, as ``insert(_:into:at:ifExists:)`` does for a whole list.
  public func insert(
    _ items: some Sequence<NewItem>, intoSectionsOf list: some TargetConvertible,
    ifExists policy: ExistingItemPolicy = .fail
  ) throws {
    try insert(items, into: Target(list: list.wholeList()), ifExists: policy)
  }

  /// Replaces an item's value, and its kind if one is given. O(log n).
  public func update(_ item: ItemReference, in target: some TargetConvertible, value: JSON, kind: String? = nil) throws
  {
    let target: Target = target.target
    try edit(target.list) { try $0.update(at: $0.index(of: item, in: target.part), value: value, kind: kind) }
  }

  /// Applies a JSON merge patch (RFC 7386) to an item's value. O(log n).
  ///
  /// It throws if the patch is no object, or has fields for a value that is none, since that would erase the value.
  public func merge(_ patch: JSON, into item: ItemReference, in target: some TargetConvertible) throws {
    let target: Target = target.target
    try Limits.check(value: patch)
    try edit(target.list) { try $0.merge(patch, at: $0.index(of: item, in: target.part)) }
  }

  /// Moves an item with its descendants. With `destination`, another list, section or slice, `position` counts there. O(log n) each.
  public func move(
    _ item: ItemReference, in target: some TargetConvertible, to position: Position,
    into destination: (any TargetConvertible)? = nil, keepingChildren: Bool = false
  )
    throws
  {
    let target: Target = target.target
    let destination: Target? = destination?.target
    guard Key(destination?.list ?? target.list) == Key(target.list), !keepingChildren else {
      return try move([item], in: target, to: position, into: destination, keepingChildren: keepingChildren)
    }
    try edit(target.list) {
      try $0.move(from: $0.index(of: item, in: target.part), to: position, in: target.part, into: destination?.part)
    }
  }

  /// Removes an item with its descendants, unless `keepingChildren` has its children take its place. O(log n) each.
  public func remove(_ item: ItemReference, from target: some TargetConvertible, keepingChildren: Bool = false) throws {
    try remove([item], from: target.target, keepingChildren: keepingChildren)
  }

  /// Removes items and ranges of items. All indices refer to the contents before the call.
  public func remove(
    _ items: [ItemReference] = [], ranges: [Range<Int>] = [], from target: some TargetConvertible,
    keepingChildren: Bool = false
  )
    throws
  {
    let target: Target = target.target
    try edit(target.list) {
      try $0.remove($0.indices(of: items, ranges: ranges, in: target.part), keepingChildren: keepingChildren)
    }
  }

  /// Removes all but a target's last items. Those whose parents go take their places.
  public func trim(_ target: some TargetConvertible, keepingLast count: Int) throws {
    let target: Target = target.target
    guard count >= 0 else { throw ListDBError(.outOfRange, "cannot keep \(count) items") }
    try edit(target.list) { editor in
      let excess: Range<Int> = try editor.region(of: target.part).range.dropLast(count)
      if editor.link != nil { try refuseBlindPicks(of: ListQuery(from: target), count: excess.count) }
      try editor.remove([excess], keepingChildren: true)
    }
  }

  /// Replaces a target's contents by comparing ids, with the fewest moves, and writes only what differs.
  ///
  /// For a whole list, sections take the order of their first items. Those that no item names stay, empty, unless
  /// `prune` is set.
  public func reload(_ target: some TargetConvertible, with items: [NewItem], prune: Bool = false) throws {
    try apply(edit: Edit(.reload(Edit.Contents(items, prunes: prune)), in: target.target))
  }

  /// Creates an empty list. It throws if the list exists.
  public func create(_ list: some TargetConvertible) throws {
    let list: String = try list.wholeList()
    try edit(list) { editor in
      if editor.layout.exists { throw ListDBError(.alreadyExists, "there is already a list \(quoted(list))") }
      try editor.ensure(.whole)
    }
  }

  /// Drops a list with all that is in it.
  public func drop(_ list: some TargetConvertible) throws { try edit(list.wholeList()) { try $0.drop() } }

  /// Sets or clears the header of a list or section.
  public func setHeader(_ header: JSON?, of target: some TargetConvertible) throws {
    let target: Target = target.target
    if target.isList { return try edit(target.list) { try $0.setHeader(header) } }
    try updateSection(target) { $0.header = header }
  }

  /// Sets or clears a section's footer.
  public func setFooter(_ footer: JSON?, of section: some TargetConvertible) throws {
    try updateSection(section.target) { $0.footer = footer }
  }

  /// Sets whether views hide a section's items.
  public func setCollapsed(_ isCollapsed: Bool, of section: some TargetConvertible) throws {
    try updateSection(section.target) { $0.isCollapsed = isCollapsed }
  }

  /// Adds an empty section, by default last, creating the list if it is missing.
  public func addSection(
    _ section: some TargetConvertible, at index: Int? = nil, header: JSON? = nil, footer: JSON? = nil
  ) throws {
    let section: Target = section.target
    let heading: Heading = Heading(id: try sectionID(of: section), header: header, footer: footer)
    try edit(section.list) { try $0.addSection(heading, at: index) }
  }

  /// Moves a section, with its items and slices, to the index that it has afterwards.
  public func moveSection(_ section: some TargetConvertible, to index: Int) throws {
    let section: Target = section.target
    try edit(section.list) { try $0.moveSection(sectionID(of: section), to: index) }
  }

  /// Removes a section with its items and slices.
  public func removeSection(_ section: some TargetConvertible) throws {
    let section: Target = section.target
    try edit(section.list) { try $0.removeSection(sectionID(of: section)) }
  }

  /// Makes a named slice. The range counts in `parent`, or else in the list.
  public func addSlice(_ slice: some TargetConvertible, range: Range<Int>, in parent: (any TargetConvertible)? = nil)
    throws
  {
    let slice: Target = slice.target
    let parent: Target? = parent?.target
    try requireSameList(parent, as: slice)
    let part: Part = parent?.part ?? .whole
    try edit(slice.list) { try $0.addSlice(sliceName(of: slice), over: $0.indices(range, in: part), through: part) }
  }

  /// Removes a named slice. Its items and nested slices stay.
  public func removeSlice(_ slice: some TargetConvertible) throws {
    let slice: Target = slice.target
    try edit(slice.list) { try $0.removeSlice(sliceName(of: slice)) }
  }

  /// Saves or deletes a small value together with this transaction, such as how far a consumer has read a feed.
  ///
  /// It takes no revision and notifies nobody.
  public func setBookmark(_ name: String, to value: JSON?) throws {
    _ = try session()
    try Limits.check(name: name, "bookmark name")
    try Limits.check(value: value)
    transaction.bookmarks.values[Key(name)] = .some(value)
  }

  /// Saves a value that is made from the revision at which this transaction leaves the store.
  package func setBookmark(_ name: String, from value: @escaping (_ revision: Int) -> JSON) {
    transaction.bookmarks.byRevision.append((name, value))
  }

  /// The lists that this transaction has changed so far, directly or through a query.
  package var editedLists: [Key] { transaction.changed.map { Key($0.rows.name) } }
  /// How many edits the transaction has made so far.
  package var editCount: Int { transaction.editCount }

  /// The cursor that the transaction has if it commits.
  package var nextCursor: Cursor { transaction.cursor }

  /// Makes the commit carry another name than the store's.
  package func setAuthor(_ author: String) throws {
    try Limits.check(name: author, "author")
    transaction.author = author
  }

  /// Throws ``ListDBError/Code/conflict`` if a list has changed after a revision or cursor, or if the store's history
  /// does not lead through that.
  public func require(_ list: some TargetConvertible, unchangedSince revision: some CursorConvertible) throws {
    try requireInHistory(revision.feedCursor)
    try check(session().list(list.wholeList()), unchangedSince: revision.feedCursor.revision)
  }

  /// The value that ``setBookmark(_:to:)`` last saved under a name, in this transaction or before it.
  override public func bookmark(_ name: String) throws -> JSON? {
    // It throws if the transaction has ended.
    _ = try session()
    return try transaction.bookmarks.value(of: name, in: transaction.session.bookmarks)
  }

  override func list(_ name: String) throws -> Session.List {
    let list: Session.List = try super.list(name)
    if let precondition { try check(list, unchangedSince: precondition) }
    if list.rows.isQuery { _ = try transaction.now() }
    if let query = transaction.queriesBehind[Key(name)] { try transaction.catchUp(query) }
    return list
  }

  package func edit<Value>(_ name: String, _ body: (ListEditor) throws -> Value) throws -> Value {
    let list: Session.List = try list(name)
    guard let query = try transaction.catalog.query(named: name) else { return try transaction.edit(list, body) }
    return try transaction.edit(list, through: query, body)
  }

  private func requireInHistory(_ cursor: Cursor) throws {
    guard cursor.revision <= revision else {
      throw ListDBError(
        .conflict, "revision \(cursor.revision) lies in the future: the store is at revision \(revision)")
    }
    guard cursor.token != nil, try resolve(cursor) == nil else { return }
    throw ListDBError(
      .conflict,
      "cursor \(cursor) is not in the history: the store was restored or replaced, or that commit is no longer kept")
  }

  private func check(_ list: Session.List, unchangedSince revision: Int) throws {
    if list.rows.id == nil, revision > 0, try revision < oldestRevision() {
      throw ListDBError(
        .conflict,
        "list \(quoted(list.rows.name)) may have been dropped after revision \(revision), which is no longer kept")
    }
    guard list.rows.revision > revision else { return }
    throw ListDBError(
      .conflict, "list \(quoted(list.rows.name)) changed at revision \(list.rows.revision), after revision \(revision)")
  }

  func updateSection(_ section: Target, _ change: (inout Heading) -> Void) throws {
    try edit(section.list) { try $0.updateSection(sectionID(of: section), change) }
  }

  private func sectionID(of target: Target) throws -> Key {
    guard case .section(let id) = target.part else {
      throw ListDBError(.invalidInput, "\(quoted(target.description)) is not a section; write LIST/SECTION")
    }
    return id
  }

  private func sliceName(of target: Target) throws -> Key {
    guard case .slice(let name) = target.part else {
      throw ListDBError(.invalidInput, "\(quoted(target.description)) is not a slice; write LIST@SLICE")
    }
    return name
  }

  private func requireSameList(_ other: Target?, as target: Target) throws {
    guard let other, Key(other.list) != Key(target.list) else { return }
    throw ListDBError(.invalidInput, "\(quoted(other.description)) is not in list \(quoted(target.list))")
  }
}
