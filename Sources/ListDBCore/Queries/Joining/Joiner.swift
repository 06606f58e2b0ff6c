/// One reference that a query goes through.
package struct Join: Sendable, Equatable {
  /// The whole path from the query's items, such as `track` or `track.album`.
  package let name: Key
  /// The join whose items have the reference, or `nil` if the query's own do.
  package let parent: Key?
  /// Where those have it.
  package let field: ListField
  /// The number of the store's reference.
  package let reference: Int
  /// The list that it leads to.
  package let list: String
  /// Whether rows show its items, and whether a search looks at all of their text.
  package var isIncluded: Bool = false
  var isSearched: Bool = false
  /// Otherwise, the members of their values that the query reads.
  var readKeys: Set<Key> = []

  package init(name: Key, parent: Key?, field: ListField, reference: Int, list: String) {
    (self.name, self.parent, self.field, self.reference, self.list) = (name, parent, field, reference, list)
  }

  /// Whether the query can tell a change to an item that it leads to.
  package func notices(_ change: ItemChange) -> Bool {
    guard let old = change.old?.value, let new = change.new?.value else { return true }
    return isIncluded || isSearched || old.firstByte != .openBrace || new.firstByte != .openBrace
      || readKeys.contains { old[$0.text] != new[$0.text] }
  }
}

extension [Join] {
  /// A join, its parent, and so on back to the query's items.
  package func chain(from join: Join) -> [Join] {
    .init(sequence(first: join) { child in first { $0.name == child.parent } })
  }

  /// Those that are included, and those on the way to them.
  package var neededToShow: [Join] {
    let names: Set<Key> = .init(filter(\.isIncluded).flatMap(chain).map(\.name))
    return filter { names.contains($0.name) }
  }
}

/// Reads the item of one list that has an id, or gives `nil` if there is none.
package typealias ItemLookup = (_ id: String) throws -> Record?

/// Follows the references of one value after another. It must not outlast the transaction that its lookups are of.
package struct Joiner {
  private let steps: [(join: Join, field: ReferenceField, lookup: ItemLookup)]

  /// `nil` if there are no joins. Each comes after its parent.
  package init?(_ joins: [Join], lookup: (Join) throws -> ItemLookup) rethrows {
    guard !joins.isEmpty else { return nil }
    steps = try joins.map { ($0, ReferenceField($0.field), try lookup($0)) }
  }

  /// What all its joins lead to, for a query to read.
  package func targets(of value: Bytes) throws -> Included? { Included(try fields(of: value)) }

  /// What the included ones lead to, for a row to show.
  package func included(in value: Bytes) throws -> Included? {
    Included(zip(steps, try fields(of: value)).compactMap { $0.join.isIncluded ? $1 : nil })
  }

  package func withTargets(_ record: Record) throws -> Record {
    record.including(try record.value.text.withBytes(targets))
  }

  package func withIncluded(_ record: Record) throws -> Record {
    record.including(try record.value.text.withBytes(included))
  }

  private func fields(of value: Bytes) throws -> [Included.Field] {
    var fields: [Included.Field] = []
    for (join, field, lookup) in steps {
      var (ids, isMany): ([String], Bool) = ([], false)
      func collect(from holder: Bytes) { if field.forEachID(in: holder, { ids.append($0) }) { isMany = true } }
      if let parent = fields.first(where: { $0.name == join.parent }) {
        isMany = parent.isMany
        for holder in parent.items { holder.value.text.withBytes(collect) }
      } else {
        collect(from: value)
      }
      guard ids.count <= Limits.joinedItems else { throw Limits.tooManyJoined(by: join.name) }
      fields.append(Included.Field(name: join.name, isMany: isMany, items: try ids.compactMap(lookup)))
    }
    return fields
  }
}
