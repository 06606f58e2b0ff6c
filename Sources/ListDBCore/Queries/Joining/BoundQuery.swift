/// A query whose fields have been matched with references, and so know where they go on in another item.
package struct BoundQuery: Sendable {
  /// Gives the reference that a list has in a field: its number, and the list that it leads to.
  package typealias Resolver = (_ list: String, ListField) throws -> (reference: Int, list: String)?

  package private(set) var query: ListQuery
  /// Each after its parent. The included ones are in the order in which they were asked for.
  package private(set) var joins: [Join] = []
  /// The revision at which the joined lists are read, or `nil` for the present.
  package var revision: Int?
  /// The fields that it is to include, and that are no references.
  package private(set) var strayIncludes: [ListField] = []
  /// The references that it goes through, or asks for ids.
  package private(set) var references: Set<Int> = []
  /// Ids of which each item that it picks has one in a reference, so that the store's links can find them all.
  package private(set) var requiredIDs: (reference: Int, ids: Set<Key>)?

  /// How far a path has got.
  private struct Place {
    var list: String
    /// The last join that it went through.
    var join: Key?
    /// The keys since then, and since the query's item. An index into an array is no part of either.
    var keys: [String] = []
    var allKeys: [String] = []
    /// Whether some default along it could stand for an id that no item has stored.
    var mayHaveDefault: Bool = false
  }

  /// One that goes through no reference.
  package init(_ query: ListQuery) { self.query = query }

  /// `list` is the one that has its items.
  package init(_ query: ListQuery, on list: String, by resolve: Resolver) throws {
    self.query = query
    let start: Place = .init(list: list)
    for field in query.include {
      let join: Int? = try enter(bind(field, from: start, by: resolve).end, by: resolve)
      if let join { joins[join].isIncluded = true } else { strayIncludes.append(field) }
      if let join, query.searchFields.isEmpty { joins[join].isSearched = true }
    }
    self.query.searchFields = try query.searchFields.map { field in
      let (bound, end): (ListField, Place) = try bind(field, from: start, by: resolve)
      if let join = try enter(end, by: resolve) { joins[join].isSearched = true }
      return bound
    }
    self.query.condition = try query.condition.map { try bind($0, from: start, isRequired: true, by: resolve) }
    if let group = query.group { self.query.group = try bind(group, from: start, by: resolve) }
    for position in query.totals.indices {
      let field: ListField? = try query.totals[position].field.map { try bind($0, from: start, by: resolve).field }
      self.query.totals[position].field = field
    }
    if query.totals.isEmpty { self.query.sort = try query.sort.map { try bind($0, from: start, by: resolve) } }
  }

  package init(_ query: ListQuery, on list: String, through references: ReferenceSet) throws {
    try self.init(query, on: list) { list, field in
      references.reference(in: field, of: list).map { ($0.id, $0.definition.target) }
    }
  }

  /// For rows that have what they include already, under these names.
  package init(_ query: ListQuery, including names: [Key]) throws {
    try self.init(query, on: "") { path, field in
      let name: String = path.isEmpty ? field.description : "\(path).\(field)"
      return names.contains(Key(name)) ? (0, name) : nil
    }
  }

  private mutating func bind(_ field: ListField, from start: Place, by resolve: Resolver) throws -> (
    field: ListField, end: Place
  ) {
    // No list has this name, so `$id` and the like lead to no reference.
    guard field.root == .value else { return (field, Place(list: "/")) }
    var (bound, place): (ListField, Place) = (field, start)
    for (position, step) in field.steps.enumerated() {
      if step.hasDefaultContent { place.mayHaveDefault = true }
      guard !step.isIndex else { continue }
      if let join = try enter(place, by: resolve) {
        bound.steps[position].join = joins[join].name
        place = Place(list: joins[join].list, join: joins[join].name, allKeys: place.allKeys)
      }
      if place.keys.isEmpty, let join = joins.firstIndex(where: { $0.name == place.join }) {
        joins[join].readKeys.insert(step.key)
      }
      place.keys.append(step.key.text)
      place.allKeys.append(step.key.text)
    }
    return (bound, place)
  }

  private mutating func bind(_ sort: ListSort, from start: Place, by resolve: Resolver) throws -> ListSort {
    var bound: ListSort = sort
    bound.field = try bind(sort.field, from: start, by: resolve).field
    return bound
  }

  /// The position of the join through the reference that stands at a place, if any does.
  private mutating func enter(_ place: Place, by resolve: Resolver) throws -> Int? {
    let field: ListField = .init(keys: place.keys)
    guard let (reference, list) = try resolve(place.list, field) else { return nil }
    let name: Key = .init(ListField(keys: place.allKeys).description)
    if let known = joins.firstIndex(where: { $0.name == name }) { return known }
    references.insert(reference)
    joins.append(Join(name: name, parent: place.join, field: field, reference: reference, list: list))
    return joins.count - 1
  }

  /// `isRequired` says that every item which the query picks meets the condition.
  private mutating func bind(_ condition: ListCondition, from start: Place, isRequired: Bool, by resolve: Resolver)
    throws -> ListCondition
  {
    switch condition.node {
    case .invalid: return condition
    case .all(let parts): return .all(try parts.map { try bind($0, from: start, isRequired: isRequired, by: resolve) })
    case .any(let parts): return .any(try parts.map { try bind($0, from: start, isRequired: false, by: resolve) })
    case .not(let inner): return try !bind(inner, from: start, isRequired: false, by: resolve)
    case .anyElement(let field, let inner):
      let (array, end): (ListField, Place) = try bind(field, from: start, by: resolve)
      return ListCondition(.anyElement(array, try bind(inner, from: end, isRequired: isRequired, by: resolve)))
    case .test(let field, let test):
      let (bound, end): (ListField, Place) = try bind(field, from: start, by: resolve)
      let plain: ListCondition = .init(.test(bound, test))
      guard field.functions.isEmpty, let (reference, _) = try resolve(end.list, ListField(keys: end.keys)) else {
        return plain
      }
      references.insert(reference)
      // A blank cell refers to nothing, as null does.
      if case .isNull = test { return plain || ListCondition(.test(bound, .refersTo([.value("")]))) }
      guard let ids = test.ids else { return plain }
      if isRequired && end.join == nil && !end.mayHaveDefault { requiredIDs = (reference, ids) }
      return ListCondition(.test(bound, .refersTo(test.literals)))
    }
  }
}

extension ListCondition.Test {
  /// The ids that it asks a reference for, by their ``Swift/String/linkID``, or `nil` if it asks something else.
  var ids: Set<Key>? {
    switch self {
    case .isIn, .contains:
      // An empty id is in no link.
      return Self.refersTo(literals).ids.flatMap { $0.contains(Key("")) ? nil : $0 }
    case .refersTo:
      let ids: [String] = literals.compactMap { $0.string ?? $0.json?.idText }
      return ids.count == literals.count ? Set(ids.map(\.linkID)) : nil
    case .isNull, .compare, .startsWith: return nil
    }
  }
}

extension ListField.Step {
  /// Whether what stands in for a missing or unknown member is more than an empty array.
  fileprivate var hasDefaultContent: Bool { domain != nil || fallback.map { $0.value != [] } == true }
}
