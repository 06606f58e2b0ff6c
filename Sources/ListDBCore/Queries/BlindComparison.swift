/// A comparison that is false of every item for want of anything to compare: no item has the field, or none has a value
/// of the right type in it. Under `not` or `!=` it picks them all, as a mistyped name or a quoted `'false'` does.
package struct BlindComparison {
  package let field: ListField
  /// A value that an item has in the field, or `nil` if no item has the field.
  package let example: JSON?
  /// The condition that is true where the whole one is, however its blind comparisons had turned out.
  package let remainingCondition: ListCondition
}

extension ListEditor {
  /// A negated comparison, while no item has yet had a value for it.
  private struct Suspect {
    /// Its place among the condition's comparisons.
    let number: Int
    let field: ListField
    let reader: FieldReader
    let test: FieldTest
    var example: JSON?
    /// A field that is always null is known all the same.
    var isPresent: Bool = false

    /// Notes what an item has in the field, and returns whether that can be compared.
    mutating func isCleared(by value: Bytes) -> Bool {
      guard let part = reader.part(of: value) else { return false }
      if FieldValue.read(part, test.canCompare) { return true }
      isPresent = true
      example = example ?? JSON(trusted: part).nonNull
      return false
    }
  }

  /// The first of a condition's negated comparisons that is blind. It stops reading once each has found a value.
  package func blindComparison(in condition: ListCondition) throws -> BlindComparison? {
    var suspects: [Suspect] = []
    _ = condition.replacingComparisons { number, field, test, isNegated in
      if isNegated && !field.keys.isEmpty {
        suspects.append(Suspect(number: number, field: field, reader: FieldReader(field), test: FieldTest(test)))
      }
      return nil
    }
    var index: Int = 0
    while !suspects.isEmpty && index < layout.count {
      for record in try run(at: index, atMost: layout.count - index, allowingDamage: true).records {
        record.value.text.withBytes { value in
          for place in suspects.indices.reversed() where suspects[place].isCleared(by: value) {
            suspects.remove(at: place)
          }
        }
        index += 1
      }
    }
    let blind: [Suspect] = suspects.filter { !$0.isPresent || $0.example != nil }
    guard let first = blind.first else { return nil }
    let numbers: Set<Int> = .init(blind.map(\.number))
    // Each is taken as true, which is what picks the fewest.
    let remaining: ListCondition = condition.replacingComparisons { number, _, _, _ in
      numbers.contains(number) ? .all([]) : nil
    }
    return BlindComparison(field: first.field, example: first.example, remainingCondition: remaining)
  }
}

extension ListCondition {
  /// Replaces each test but `is null` for which `replacement` has one. That is told the test's number, and whether an
  /// odd number of `not`s stand over it.
  fileprivate func replacingComparisons(with replacement: (Int, ListField, Test, _ isNegated: Bool) -> ListCondition?)
    -> ListCondition
  {
    var count: Int = 0
    func visit(_ condition: ListCondition, isNegated: Bool) -> ListCondition {
      switch condition.node {
      case .test(_, .isNull), .invalid: return condition
      case .test(let field, let test):
        count += 1
        return replacement(count, field, test, isNegated) ?? condition
      case .not(let inner): return !visit(inner, isNegated: !isNegated)
      case .all(let parts): return .all(parts.map { visit($0, isNegated: isNegated) })
      case .any(let parts): return .any(parts.map { visit($0, isNegated: isNegated) })
      }
    }
    return visit(self, isNegated: false)
  }
}
