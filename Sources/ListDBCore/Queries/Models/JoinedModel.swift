/// A model of two properties: `item`, and what a reference of that leads to, `included`. The item may be another such model.
///
/// A query on it is translated as if it were stored so. Then its fields are turned into those that are stored.
package protocol JoinedModel {}

extension ListField {
  /// The stored field for one of a ``JoinedModel``, which includes these references, the innermost first.
  package func unjoined(_ references: [ListField], hasTextID: Bool) throws -> ListField {
    guard root == .value, !steps.isEmpty else { return self }
    guard let outermost = references.last else {
      throw ListDBError(untranslatable: "a joined row", "make the query from its source, with including(_:from:)")
    }
    var field: ListField = self
    if field.steps.removeFirst().key == Key("included") {
      field.steps = outermost.steps + field.steps
      return field
    }
    guard references.count == 1 else { return try field.unjoined(references.dropLast(), hasTextID: hasTextID) }
    // As for a plain model, whose value may leave its id out.
    guard hasTextID, field.steps.map(\.key) == [Key("id")] else { return field }
    return field.functions.reduce(ListField(root: .id)) { $0.applying($1) }
  }
}

extension ListCondition {
  /// The same with other fields. Those within an `any` start from its element, and stay.
  package func replacingFields(with replacement: (ListField) throws -> ListField) rethrows -> ListCondition {
    try replacingTests { node, _ in
      switch node {
      case .test(let field, let test): ListCondition(.test(try replacement(field), test))
      case .anyElement(let field, let inner): ListCondition(.anyElement(try replacement(field), inner))
      default: ListCondition(node)
      }
    }
  }
}
