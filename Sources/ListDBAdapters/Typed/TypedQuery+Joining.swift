/// A ``TypedList`` or a ``TypedQuery``, from which a query can go on through references and take totals.
public protocol TypedQueryConvertible<Item>: Sendable {
  /// The model of its rows.
  associatedtype Item: ListElement

  /// A query of all its rows, in their order.
  var typedQuery: TypedQuery<Item> { get }
}

extension TypedList: TypedQueryConvertible {
  /// A query of all its items, in their order and without sections.
  public var typedQuery: TypedQuery<Item> { TypedQuery(codec: codec) { ListQuery(from: target) } }
}

extension TypedQuery: TypedQueryConvertible {
  /// The query itself.
  public var typedQuery: TypedQuery { self }
}

extension TypedQueryConvertible where Item: ListItem {
  /// A query whose rows also have the item that a reference leads to. A change to that is an update of each row that shows it.
  ///
  /// The store has to have the reference by the time that the query is used: see ``TypedListWriter/addReference(_:to:onRemove:)``.
  ///
  /// A predicate, sort or total reaches the other model through `included`, and a search looks at it too. Call this
  /// again for a second reference, as in `songs.including(\.included.album, from: albums)`. Rows can be dragged unless
  /// there is a sort or a group; to reload them, write to the list.
  public func including<Other: ListItem>(_ reference: KeyPath<Item, Other.ID>, from list: TypedList<Other>)
    -> TypedQuery<Joined<Item, Other>>
  {
    typedQuery.joining(reference, to: list.target)
  }

  /// A query whose rows also have the item, if any, that an optional reference leads to.
  public func including<Other: ListItem>(_ reference: KeyPath<Item, Other.ID?>, from list: TypedList<Other>)
    -> TypedQuery<Joined<Item, Other?>>
  {
    typedQuery.joining(reference, to: list.target)
  }

  /// A query whose rows also have the items that an array or a set of ids leads to, in their stored order.
  public func including<Other: ListItem>(
    _ reference: KeyPath<Item, some Collection<Other.ID>>, from list: TypedList<Other>
  )
    -> TypedQuery<Joined<Item, [Other]>>
  {
    typedQuery.joining(reference, to: list.target)
  }

  /// A query whose rows also have the items that an optional array or set of ids leads to.
  public func including<Other: ListItem, IDs: Collection<Other.ID>>(
    _ reference: KeyPath<Item, IDs?>, from list: TypedList<Other>
  )
    -> TypedQuery<Joined<Item, [Other]>>
  {
    typedQuery.joining(reference, to: list.target)
  }
}

extension TypedQuery where Item: ListItem {
  fileprivate func joining<Other>(_ reference: PartialKeyPath<Item>, to list: Target) -> TypedQuery<Joined<Item, Other>>
  {
    let (codec, field): (RowCodec<Joined<Item, Other>>, Result<ListField, any Error>) = (
      .codable, Result { try stored(ListField(reference)).plainPath }
    )
    let references: [(field: ListField, list: String?)] =
      source.references + ((try? field.get()).map { [($0, list.list)] } ?? [])
    var joined: TypedQuery<Joined<Item, Other>> = .init(
      codec: codec, source: SourceModel(codec: codec, references: references)
    ) {
      try definition(changingRows: { $0.include.append(try field.get()) })
    }
    joined.predicates = predicates.map { isPicked in { isPicked($0.item) } }
    return joined
  }
}

extension TypedListWriter where Item: ListItem {
  /// Has the store keep a property as a reference to another list, or to its own. The property is an id, an optional one, or an array
  /// or set of them. A list that does not exist is created.
  ///
  /// The same reference again commits nothing, so add it at each launch.
  public func addReference<Other>(
    _ property: PartialKeyPath<Item>, to list: TypedList<Other>, onRemove rule: ListReference.Rule = .refuse
  )
    throws
  {
    let reference: ListReference = try .init(
      from: self.list.wholeList(), property, to: list.wholeList(), ids: Other.ID.self, onRemove: rule)
    guard try !writer.references().contains(reference) else { return }
    for name in [reference.list, reference.target] where try !writer.exists(Target(list: name)) {
      try writer.create(Target(list: name))
    }
    try writer.addReference(reference)
  }

  /// Removes the reference that its list has in a property. The ids stay in the items.
  public func removeReference(_ property: PartialKeyPath<Item>) throws {
    try writer.removeReference(ListField(property).plainPath.description, from: list)
  }
}
