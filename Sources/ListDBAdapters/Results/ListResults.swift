#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// Those of an adapter's items that pass a filter, sorted and grouped by Swift closures, and kept in step with it.
///
/// ```swift
/// let found = queue.results(where: { $0.title.hasPrefix("A") }, sortedBy: { $0.title < $1.title })
/// found.subscribe(owner, onResize: { insertions, removals in print(insertions, removals) })
/// found.filter = { $0.title.hasPrefix("Ar") }  // subscribers get the difference
/// ```
///
/// Results store nothing, share the adapter's decoded items, and leave out rows that cannot be decoded. Each item that
/// a commit changes costs them O(log n). In a batch, they show its edits once it has been committed.
///
/// Updating or deleting through them edits the adapter's item. An insertion or a move lands beside the shown neighbour,
/// and is refused if they are sorted or grouped.
///
/// Results change together with their adapter, before any subscriber of either is called. A ``ListSelection`` of them
/// drops what the filter hides; to keep that selected, select in their adapter. A sort that is no strict ordering may
/// give a poor order, but never traps.
@MainActor
public final class ListResults<Item: ListElement>: ListAdapterEditing {
  /// For ListDB's own use.
  public var _handle: AnyObject { handle }
  let handle: AdapterHandle<Item>
  private let source: ResultSource<Item>

  /// Which items are shown, or `nil` for all. Setting it asks it of every item, so set it again when anything else that
  /// it reads has changed. Inside a callback or a batch, that shows in its turn.
  public var filter: ((Item) -> Bool)? {
    didSet { source.setFilter(filter) }
  }

  /// Whether one item comes before another, or `nil` for the adapter's order, which ties keep too. It is asked only of
  /// items that pass the filter. Setting it gives subscribers the fewest moves.
  public var sort: ((Item, Item) -> Bool)? {
    didSet { source.setSort(sort) }
  }

  fileprivate init(
    of base: AdapterHandle<Item>, filter: ((Item) -> Bool)?, sort: ((Item, Item) -> Bool)?,
    grouping: ResultGrouping<Item>?, query: QueryEvaluator? = nil, keepsAncestors: Bool = false
  ) {
    (self.filter, self.sort) = (filter, sort)
    source = ResultSource(
      of: base,
      rules: ResultRules(filter: filter, sort: sort, grouping: grouping, query: query, keepsAncestors: keepsAncestors))
    handle = AdapterHandle(source: source, scope: .part(.whole), codec: base.codec)
  }
}

extension ListAdapterOutput {
  /// Live results: the items that pass a filter, in an order. O(n), and O(log n) more for each item that is sorted.
  ///
  /// They are flat, unless `keepingSections` gives them those of the adapter's sections that have any.
  public func results(
    where filter: ((Item) -> Bool)? = nil, sortedBy sort: ((Item, Item) -> Bool)? = nil, keepingSections: Bool = false
  ) -> ListResults<Item> {
    ListResults(of: handle, filter: filter, sort: sort, grouping: keepingSections ? .sections : nil)
  }

  /// Live results that also have the ancestors of the items that pass, and so are an outline. They have its order, and a
  /// ``ListResults/sort`` is reported as an error.
  public func results(where filter: ((Item) -> Bool)?, keepingAncestors: Bool, keepingSections: Bool = false)
    -> ListResults<Item>
  {
    ListResults(
      of: handle, filter: filter, sort: nil, grouping: keepingSections ? .sections : nil,
      keepsAncestors: keepingAncestors)
  }

  /// Live results with a section for each value of `group`. Its id is the value's text, and its header is the value.
  ///
  /// The sections stand in the order of a query's groups, unless `groupOrder` says whether one comes before another.
  public func results<Group: Hashable & Encodable>(
    where filter: ((Item) -> Bool)? = nil, sortedBy sort: ((Item, Item) -> Bool)? = nil,
    groupedBy group: @escaping (Item) -> Group, groupsSortedBy groupOrder: ((Group, Group) -> Bool)? = nil
  ) -> ListResults<Item> {
    ListResults(of: handle, filter: filter, sort: sort, grouping: .values(of: group, orderedBy: groupOrder))
  }
}

extension ListAdapterOutput where Item: ListItem {
  /// Live results of the adapter's rows, whatever the query's source, with its condition, search, order and groups. A
  /// ``ListResults/filter`` narrows them further, and a ``ListResults/sort`` takes the place of its order.
  ///
  /// It throws if the query uses the clock or takes totals.
  public func results(matching query: TypedQuery<Item>) throws -> ListResults<Item> {
    let definition: ListQuery = try query.listQuery
    guard definition.totals.isEmpty else {
      throw ListDBError(.invalidInput, "live results take no totals; open an adapter on the query instead")
    }
    let evaluator: QueryEvaluator = try .init(
      BoundQuery(definition, including: definition.include.map { Key($0.description) }))
    guard !evaluator.usesClock else {
      throw ListDBError(.invalidInput, "live results do not follow the clock; open an adapter on the query instead")
    }
    let layout: Layout = handle.layout
    if handle.codec.hasUpgrade {
      for row in handle.source.rows[handle.held] {
        try query.source.check(row.record, in: Key(""), of: layout, for: evaluator)
      }
    }
    return ListResults(
      of: handle, filter: nil, sort: nil, grouping: .groups(of: evaluator), query: evaluator,
      keepsAncestors: definition.keepsAncestors)
  }

  /// Live results of the items of which a predicate is true, in a query's order of one property.
  @_disfavoredOverload
  public func results(where predicate: Predicate<Item>? = nil, sortedBy sort: PartialKeyPath<Item>? = nil) throws
    -> ListResults<Item>
  {
    // Joined rows have whatever the stored query that they are from includes.
    let include: [ListField] = try Item.self is any JoinedRow.Type ? handle.root.storedQuery()?.include ?? [] : []
    let source: SourceModel = .init(codec: handle.codec, references: include.map { ($0, nil) })
    let all: TypedQuery<Item> = .init(codec: handle.codec, source: source) {
      ListQuery(from: handle.target, including: include)
    }
    return try results(matching: (predicate.map(all.filter) ?? all).sorted(by: sort.map { [.ascending($0)] } ?? []))
  }
}
