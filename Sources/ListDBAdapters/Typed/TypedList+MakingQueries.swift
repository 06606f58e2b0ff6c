#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

extension TypedList {
  /// A query whose fields are written as text, by the model's property names or its stored keys.
  @_disfavoredOverload
  public func query(
    where condition: ListCondition?, search: String = "", sortedBy sort: [ListSort] = [],
    groupedBy group: ListSort? = nil
  ) -> TypedQuery<Item> {
    TypedQuery(codec: codec) {
      let query: ListQuery = try ListQuery(
        from: target, where: condition, search: search, sortedBy: sort, groupedBy: group
      )
      .resolved(in: Item.self)
      // This throws for a joined model, whose references only `including` can tell.
      _ = try query.paths.map(typedQuery.stored)
      return query
    }
  }
}

extension TypedList where Item: ListItem {
  /// The items of which a predicate is true and that have a search's words, in an order, with a section for each group.
  public func query(
    where predicate: Predicate<Item>? = nil, search: String = "", sortedBy sort: [TypedSort<Item>] = [],
    groupedBy group: TypedSort<Item>? = nil
  ) -> TypedQuery<Item> {
    let sorted: TypedQuery<Item> = typedQuery.search(search).sorted(by: sort)
    let grouped: TypedQuery<Item> = group.map(sorted.grouped) ?? sorted
    return predicate.map(grouped.filter) ?? grouped
  }

  /// A query with one sort.
  public func query(
    where predicate: Predicate<Item>? = nil, search: String = "", sortedBy sort: TypedSort<Item>,
    groupedBy group: TypedSort<Item>? = nil
  ) -> TypedQuery<Item> {
    query(where: predicate, search: search, sortedBy: [sort], groupedBy: group)
  }

  /// A query that is sorted by one property.
  public func query(
    where predicate: Predicate<Item>? = nil, search: String = "", sortedBy sort: PartialKeyPath<Item>,
    order: SortOrder = .forward, groupedBy group: TypedSort<Item>? = nil
  ) -> TypedQuery<Item> {
    query(where: predicate, search: search, sortedBy: [TypedSort(sort, order: order)], groupedBy: group)
  }

  /// A query with a section for each value of a property.
  public func query(
    where predicate: Predicate<Item>? = nil, search: String = "", sortedBy sort: [TypedSort<Item>] = [],
    groupedBy group: PartialKeyPath<Item>
  ) -> TypedQuery<Item> {
    query(where: predicate, search: search, sortedBy: sort, groupedBy: .ascending(group))
  }

  /// A query with one sort, and a section for each value of a property.
  public func query(
    where predicate: Predicate<Item>? = nil, search: String = "", sortedBy sort: TypedSort<Item>,
    groupedBy group: PartialKeyPath<Item>
  ) -> TypedQuery<Item> {
    query(where: predicate, search: search, sortedBy: [sort], groupedBy: .ascending(group))
  }

  /// A query that is sorted by one property, with a section for each value of another.
  public func query(
    where predicate: Predicate<Item>? = nil, search: String = "", sortedBy sort: PartialKeyPath<Item>,
    order: SortOrder = .forward, groupedBy group: PartialKeyPath<Item>
  ) -> TypedQuery<Item> {
    query(where: predicate, search: search, sortedBy: [TypedSort(sort, order: order)], groupedBy: .ascending(group))
  }
}
