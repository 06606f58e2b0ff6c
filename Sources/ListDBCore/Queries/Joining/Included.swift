/// The items that a row's references lead to.
@usableFromInline
package final class Included: Sendable, Equatable {
  /// What one reference leads to.
  package struct Field: Sendable, Equatable {
    /// The whole path from the row, such as `track` or `track.album`.
    package let name: Key
    /// Whether the ids stand in an array.
    package let isMany: Bool
    /// In the order of their ids.
    package let items: [Record]
    /// By ``Swift/String/linkID``, if they are too many to go through for each id.
    private let positions: [Key: Int]

    package init(name: Key, isMany: Bool, items: [Record]) {
      (self.name, self.isMany, self.items) = (name, isMany, items)
      positions = items.count <= 8 ? [:] : Dictionary(zip(items.map(\.id.linkID), 0...)) { first, _ in first }
    }

    func item(id: String) -> Record? {
      positions.isEmpty ? items.first { $0.id.isSameID(as: id) } : positions[id.linkID].map { items[$0] }
    }

    /// A value, an array of them, or null.
    package var json: JSON { isMany ? JSON(elements: items.map(\.value)) : items.first?.value ?? .null }
  }

  package let fields: [Field]

  /// `nil` if there are no fields.
  package init?(_ fields: [Field]) {
    guard !fields.isEmpty else { return nil }
    self.fields = fields
  }

  package subscript(name: Key) -> Field? { fields.first { $0.name == name } }

  package var json: JSON { JSON(members: fields.map { ($0.name.text, $0.json) }) }
  package var byteCount: Int { fields.reduce(0) { $1.items.reduce($0) { $0 + $1.byteCount } } }

  @usableFromInline
  package static func == (left: Included, right: Included) -> Bool { left.fields == right.fields }
}

extension Record {
  package func including(_ included: Included?) -> Record {
    var record: Record = self
    record.included = included
    return record
  }
}

extension StoredItem {
  /// What it includes, as columns for a table: `track.title` and so on. Through an array, each has an array.
  package var includedFields: [(key: String, value: JSON)] {
    (record.included?.fields ?? []).flatMap { field in
      var columns: [(key: String, values: [JSON])] = []
      var positions: [Key: Int] = [:]
      for (key, value) in field.items.flatMap({ $0.value.members ?? [("value", $0.value)] }) where key != "id" {
        if positions[Key(key)] == nil {
          positions[Key(key)] = columns.count
          columns.append(("\(field.name.text).\(key)", []))
        }
        columns[positions[Key(key)] ?? 0].values.append(value)
      }
      return columns.map { ($0, field.isMany ? JSON(elements: $1) : $1[$1.count - 1]) }
    }
  }
}
