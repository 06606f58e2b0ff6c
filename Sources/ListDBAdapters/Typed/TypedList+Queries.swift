#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// Running a typed query once. A source that does not exist is empty.
extension ListReader {
  /// The items that a query picks, in its order, and at most `limit` of them. O(source), and less with a search index.
  public func items<Item>(matching query: TypedQuery<Item>, limit: Int? = nil) throws -> [Item] {
    let definition: ListQuery = try query.query(for: self)
    let rows: [StoredItem] =
      try exists(definition.source)
      ? items(matching: definition, limit: limit) : Array(totals(of: definition).prefix(max(0, limit ?? 1)))
    return try rows.map { try query.codec.item(of: $0.record) }
  }

  /// The number of rows that a query picks.
  public func count<Item>(matching query: TypedQuery<Item>) throws -> Int {
    let definition: ListQuery = try query.query(for: self)
    return try exists(definition.source) ? count(matching: definition) : totals(of: definition).count
  }
}

extension ListWriter {
  /// Removes the items that a query picks, and returns how many they were. It needs a condition or a search. Rows that the
  /// model cannot decode stay, since they may be a newer version's. Descendants go too, unless `keepingChildren` is set.
  @discardableResult
  public func remove<Item>(matching query: TypedQuery<Item>, keepingChildren: Bool = false) throws -> Int {
    var definition: ListQuery = try query.query(for: self)
    definition.keepsAncestors = false
    try definition.requireConditionOrSearch()
    guard try exists(definition.source) else { return 0 }
    // A mixed list has no one model to tell a mistyped field.
    if !(Item.self is any Codable.Type) { try refuseBlindPicks(of: definition) }
    var unwanted: [ItemReference] = []
    try forEachItem(matching: definition) {
      if query.confirms($0.record, in: definition) { unwanted.append(.index($0.index)) }
    }
    try remove(unwanted, from: definition.source, keepingChildren: keepingChildren)
    return unwanted.count
  }

  /// Stores a query under a name, for `listdb` and copies to see. An adapter needs none: it opens on the query itself.
  public func setQuery<Item>(_ name: String, to query: TypedQuery<Item>) throws {
    try setQuery(name, to: query.query(for: self))
  }
}

/// A ``ListField`` here is a property's name or its stored key, and one that the model lacks is an error.
extension TypedListReader {
  /// The items that a condition and a search pick, in an order.
  public func items(
    where condition: ListCondition? = nil, search: String = "", sortedBy sort: [ListSort] = [], limit: Int? = nil
  )
    throws -> [Item]
  {
    try reader.items(matching: list.query(where: condition, search: search, sortedBy: sort), limit: limit)
  }

  /// The number of rows that a condition and a search pick.
  public func count(where condition: ListCondition, search: String = "") throws -> Int {
    try reader.count(matching: list.query(where: condition, search: search))
  }
}

extension TypedListReader where Item: ListItem {
  /// The items of which a predicate is true and that have a search's words, in an order.
  @_disfavoredOverload
  public func items(
    where predicate: Predicate<Item>? = nil, search: String = "", sortedBy sort: [TypedSort<Item>] = [],
    limit: Int? = nil
  ) throws -> [Item] {
    try reader.items(matching: list.query(where: predicate, search: search, sortedBy: sort), limit: limit)
  }

  /// Those items in one order.
  @_disfavoredOverload
  public func items(
    where predicate: Predicate<Item>? = nil, search: String = "", sortedBy sort: TypedSort<Item>, limit: Int? = nil
  )
    throws -> [Item]
  {
    try reader.items(matching: list.query(where: predicate, search: search, sortedBy: sort), limit: limit)
  }

  /// Those items in the order of one property.
  public func items(
    where predicate: Predicate<Item>? = nil, search: String = "", sortedBy sort: PartialKeyPath<Item>,
    order: SortOrder = .forward,
    limit: Int? = nil
  ) throws -> [Item] {
    try items(where: predicate, search: search, sortedBy: TypedSort(sort, order: order), limit: limit)
  }

  /// The number of rows of which a predicate is true and that have a search's words.
  public func count(where predicate: Predicate<Item>, search: String = "") throws -> Int {
    try reader.count(matching: list.query(where: predicate, search: search))
  }
}

extension TypedListWriter {
  /// Removes the items that a condition picks, and returns how many they were. Rows that cannot be decoded stay.
  @discardableResult
  public func remove(where condition: ListCondition, keepingChildren: Bool = false) throws -> Int {
    try writer.remove(matching: list.query(where: condition), keepingChildren: keepingChildren)
  }
}

extension TypedListWriter where Item: ListItem {
  /// Removes the items of which a predicate is true, and returns how many they were. Rows that cannot be decoded stay.
  @discardableResult
  public func remove(where predicate: Predicate<Item>, keepingChildren: Bool = false) throws -> Int {
    try writer.remove(matching: list.query(where: predicate), keepingChildren: keepingChildren)
  }

  /// Reorders it for good, each section and each item's children on their own, with the fewest moves.
  public func sort(by order: [TypedSort<Item>]) throws {
    let query: ListQuery = try list.query(sortedBy: order).query(for: writer)
    if try flatRange != nil { try writer.sort(target, by: query.sort) }
  }

  /// Reorders it for good by one property.
  public func sort(by property: PartialKeyPath<Item>, order: SortOrder = .forward) throws {
    try sort(by: [TypedSort(property, order: order)])
  }

  /// Gives its list an index of the words in some properties, or else in all. A list that does not exist is created.
  public func addSearchIndex(of properties: [PartialKeyPath<Item>] = []) throws {
    let whole: Target = .init(list: target.list)
    if try !writer.exists(whole) { try writer.create(whole) }
    try writer.addSearchIndex(whole, of: properties.map(ListField.init))
  }
}
