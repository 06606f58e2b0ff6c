/// What a condition makes of fields that are missing. Every comparison with one is false, and so its negation is true.
extension ListCondition {
  /// The paths whose lack can make the condition true without its asking for that with `is null`.
  package var negatedFields: [ListField] {
    var fields: [ListField] = []
    _ = replacingComparisons(isNegated: false) { field, isNegated in
      if isNegated && !field.keys.isEmpty { fields.append(field) }
      return nil
    }
    return fields
  }

  /// A condition that is true only where this one is, however its comparisons of these fields turn out.
  package func certainWithout(_ fields: Set<ListField>) -> ListCondition {
    replacingComparisons(isNegated: false) { field, isNegated in
      fields.contains(field) ? (isNegated ? .all([]) : .any([])) : nil
    }
  }

  /// Replaces each test but `is null` for which `replacement` has one. That is told whether an odd number of `not`s
  /// stand over the test.
  private func replacingComparisons(isNegated: Bool, with replacement: (ListField, Bool) -> ListCondition?)
    -> ListCondition
  {
    switch node {
    case .test(_, .isNull), .invalid: self
    case .test(let field, _): replacement(field, isNegated) ?? self
    case .not(let inner): !inner.replacingComparisons(isNegated: !isNegated, with: replacement)
    case .all(let parts): .all(parts.map { $0.replacingComparisons(isNegated: isNegated, with: replacement) })
    case .any(let parts): .any(parts.map { $0.replacingComparisons(isNegated: isNegated, with: replacement) })
    }
  }
}

extension ListEditor {
  /// It stops reading once each field has been seen in some item. A field that is there and null counts as found.
  package func fieldsThatNoItemHas(among fields: [ListField]) throws -> [ListField] {
    var missing: [(field: ListField, reader: FieldReader)] = fields.map { ($0, FieldReader($0)) }
    var index: Int = 0
    while !missing.isEmpty && index < layout.count {
      for record in try run(at: index, atMost: layout.count - index, allowingDamage: true).records {
        record.value.text.withBytes { value in missing.removeAll { $0.reader.part(of: value) != nil } }
        index += 1
      }
    }
    return missing.map(\.field)
  }
}
