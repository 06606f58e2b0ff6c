/// A reference with the number that its store knows it by, which stays the same when its lists are renamed.
package struct StoredReference: Sendable {
  package let id: Int
  /// The revision that added it.
  package let since: Int
  package let definition: ListReference
  package let field: ReferenceField

  package init(id: Int, since: Int, _ definition: ListReference) {
    (self.id, self.since, self.definition, field) = (id, since, definition, ReferenceField(definition.field))
  }
}

/// All of a store's references, by the lists at either end.
package struct ReferenceSet: Sendable {
  package let all: [StoredReference]
  private let byList: [Key: [StoredReference]]
  private let byTarget: [Key: [StoredReference]]

  package init(_ all: [StoredReference]) {
    self.all = all
    byList = Dictionary(grouping: all) { Key($0.definition.list) }
    byTarget = Dictionary(grouping: all) { Key($0.definition.target) }
  }

  package func from(_ list: String) -> [StoredReference] { all.isEmpty ? [] : byList[Key(list)] ?? [] }
  package func to(_ list: String) -> [StoredReference] { all.isEmpty ? [] : byTarget[Key(list)] ?? [] }

  package func reference(in field: ListField, of list: String) -> StoredReference? {
    from(list).first { $0.definition.field == field }
  }

  /// The lists from which any chain of references leads to one.
  package func lists(reaching list: String) -> Set<Key> {
    var (found, unvisited): (Set<Key>, [String]) = ([], [list])
    while let next = unvisited.popLast() {
      unvisited += to(next).map(\.definition.list).filter { found.insert(Key($0)).inserted }
    }
    return found
  }
}
