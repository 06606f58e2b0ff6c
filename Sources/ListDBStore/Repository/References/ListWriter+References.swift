extension ListReader {
  /// Every reference, ordered by the bytes of its list and field. References have no history.
  public func references() throws -> [ListReference] { try session().references().all.map(\.definition) }

  /// Those that a list had at the revision that is being read, with the names of that time. One that has been removed since is
  /// not known.
  func references(of list: String) throws -> [ListReference] {
    let renames: [Rename] = try session().renameTable.renames(after: revision).map(\.rename).filter(\.old.isList)
    return try session().references().all.filter { $0.since <= revision }.map { reference in
      renames.reversed().reduce(reference.definition) { $0.renaming($1.new.list, to: $1.old.list) }
    }.filter { $0.list.hasSameBytes(as: list) }
  }
}

/// Adding and removing references. Neither is an edit that ``undo(_:)`` reverses.
extension ListWriter {
  /// Has the store keep a reference, in place of any that the list has in that field. O(items), unless only its rule changes. The
  /// same one commits nothing, so an app can add its references at each launch.
  ///
  /// Both lists must exist. If an id dangles, the commit throws ``ListDBError/Code/danglingReference`` and names the item.
  public func addReference(_ reference: ListReference) throws {
    try reference.validate()
    guard try !references().contains(reference) else { return }
    for list in [reference.list, reference.target] {
      _ = try range(of: Target(list: list))
      if try queryText(named: list) != nil {
        throw ListDBError(.invalidInput, "\(quoted(list)) is a query, and a reference is between lists")
      }
    }
    try store(reference)
  }

  /// Removes the reference that a list has in a field. The ids stay in its items.
  ///
  /// It throws if a query with a name goes through the reference.
  public func removeReference(_ field: String, from list: some TargetConvertible) throws {
    let (list, references): (String, ReferenceSet) = (try list.wholeList(), transaction.catalog.references)
    _ = try session()
    guard let unwanted = references.reference(in: ListField(field), of: list) else {
      throw ListDBError(.notFound, "list \(quoted(list)) has no reference in \(ListField(field))")
    }
    for (query, bound) in try transaction.catalog.allQueries()
    where !Target(list: query.name).isAutomaticQuery && bound.joins.contains(where: { $0.reference == unwanted.id }) {
      throw ListDBError(
        .invalidInput,
        "query \(quoted(query.name)) goes through \(unwanted.definition.field) of \(quoted(list)); change or remove it first"
      )
    }
    try transaction.setReferences(references.from(list).filter { $0.id != unwanted.id }.map(\.definition), of: list)
  }

  /// Like ``addReference(_:)``, but a missing list counts as empty.
  func store(_ reference: ListReference) throws {
    let present: [ListReference] = transaction.catalog.references.from(reference.list).map(\.definition)
    try transaction.setReferences(present.filter { $0.field != reference.field } + [reference], of: reference.list)
  }
}
