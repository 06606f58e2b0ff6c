#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// An expression of a `#Predicate` that a query has words for. It is asked only if it depends on the item.
protocol TranslatableExpression {
  func alternatives(in scope: PredicateScope) throws -> [Alternative]
}

/// One that is true or false.
private protocol TranslatableTest: TranslatableExpression {
  func condition(in scope: PredicateScope) throws -> ListCondition
}

extension TranslatableTest {
  func alternatives(in scope: PredicateScope) throws -> [Alternative] { .init(try condition(in: scope)) }
}

// MARK: Properties

extension PredicateExpressions.Variable: TranslatableExpression {
  func alternatives(in scope: PredicateScope) throws -> [Alternative] { [Alternative(.field(try scope.field(key)))] }
}

extension PredicateExpressions.KeyPath: TranslatableExpression {
  func alternatives(in scope: PredicateScope) throws -> [Alternative] {
    let path: AnyKeyPath = keyPath
    let isEmpty: Bool = path == (Root.Output.self as? any AnyCountable.Type)?.isEmptyPath
    return try scope.flatMap(root) { operand in
      if case .constant(let value) = operand { return [Alternative(.constant(unwrapped(value?[keyPath: path])))] }
      if case .filtered(let hasAny) = operand, isEmpty { return .init(!hasAny) }
      let own: ModelField = try operand.field()
      if isEmpty { return .init(own.field.applying(.length) == 0) }
      if path == \Date.timeIntervalSinceNow || path == \Date.daysFromToday { return [Alternative(.distance(own))] }
      // Whatever an enum computes, its raw value too, can be worked out for each of its cases.
      guard let cases = own.orderedCases else { return [Alternative(.field(try own.appending(path)))] }
      return try cases.map { Alternative(.constant(unwrapped($0[keyPath: path])), given: try own.isAny(of: [$0])) }
    }
  }
}

extension PredicateExpressions.CollectionIndexSubscript: TranslatableExpression {
  func alternatives(in scope: PredicateScope) throws -> [Alternative] {
    guard let position = (try? index.evaluate(scope.bindings)) as? Int, Wrapped.Output.self == [Output].self else {
      throw ListDBError(
        untranslatable: "this subscript", "it needs an array, and an index that does not depend on the item")
    }
    return try scope.flatMap(wrapped) {
      [Alternative(.field(try $0.field().appending(key: String(position), type: Output.self)))]
    }
  }
}

extension PredicateExpressions.DictionaryKeySubscript: TranslatableExpression {
  func alternatives(in scope: PredicateScope) throws -> [Alternative] {
    guard let name = try? key.evaluate(scope.bindings), name is String || name is Int else {
      throw ListDBError(
        untranslatable: "this subscript", "its key has to be a String or an Int that does not depend on the item")
    }
    return try scope.flatMap(wrapped) {
      [Alternative(.field(try $0.field().appending(key: "\(name)", type: Value.self)))]
    }
  }
}

// MARK: Optionals and choices

extension PredicateExpressions.OptionalFlatMap: TranslatableExpression {
  func alternatives(in scope: PredicateScope) throws -> [Alternative] {
    try scope.flatMap(wrapped) { operand in
      try operand.choosing(ifNil: [Alternative(.constant(nil))]) {
        try scope.binding(variable, to: operand).alternatives(transform)
      }
    }
  }
}

extension PredicateExpressions.NilCoalesce: TranslatableExpression {
  func alternatives(in scope: PredicateScope) throws -> [Alternative] {
    try scope.flatMap(lhs) { operand in try operand.choosing(ifNil: scope.alternatives(rhs)) { [Alternative(operand)] }
    }
  }
}

extension PredicateExpressions.ForcedUnwrap: TranslatableExpression {
  /// Where Swift would throw, no alternative applies.
  func alternatives(in scope: PredicateScope) throws -> [Alternative] {
    try scope.flatMap(inner) { operand in try operand.choosing(ifNil: []) { [Alternative(operand)] } }
  }
}

extension PredicateExpressions.Conditional: TranslatableExpression {
  func alternatives(in scope: PredicateScope) throws -> [Alternative] {
    if let isTrue = try? test.evaluate(scope.bindings) {
      return try isTrue ? scope.alternatives(trueBranch) : scope.alternatives(falseBranch)
    }
    let condition: ListCondition = try scope.condition(test)
    return try scope.alternatives(trueBranch).given(condition) + scope.alternatives(falseBranch).given(!condition)
  }
}

extension Operand {
  fileprivate func choosing(ifNil: @autoclosure () throws -> [Alternative], otherwise: () throws -> [Alternative])
    throws
    -> [Alternative]
  {
    if case .constant(let value) = self { return try value == nil ? ifNil() : otherwise() }
    return try ifNil().given(isNull) + otherwise().given(!isNull)
  }
}

// MARK: Logic and comparisons

extension PredicateExpressions.Conjunction: TranslatableTest {
  func condition(in scope: PredicateScope) throws -> ListCondition { try scope.condition(lhs) && scope.condition(rhs) }
}

extension PredicateExpressions.Disjunction: TranslatableTest {
  func condition(in scope: PredicateScope) throws -> ListCondition { try scope.condition(lhs) || scope.condition(rhs) }
}

extension PredicateExpressions.Negation: TranslatableTest {
  func condition(in scope: PredicateScope) throws -> ListCondition { try !scope.condition(wrapped) }
}

extension PredicateExpressions.Equal: TranslatableTest {
  func condition(in scope: PredicateScope) throws -> ListCondition {
    try scope.test(lhs, rhs, constants: ==) { operand, value, _ in try operand.isAny(of: [value]) }
  }
}

extension PredicateExpressions.NotEqual: TranslatableTest {
  func condition(in scope: PredicateScope) throws -> ListCondition {
    try scope.test(lhs, rhs, constants: !=) { operand, value, _ in try !operand.isAny(of: [value]) }
  }
}

extension PredicateExpressions.Comparison: TranslatableTest {
  func condition(in scope: PredicateScope) throws -> ListCondition {
    let (plain, swapped): (ListCondition.Comparison, ListCondition.Comparison) =
      switch op {
      case .lessThan: (.less, .greater)
      case .lessThanOrEqual: (.atMost, .atLeast)
      case .greaterThan: (.greater, .less)
      case .greaterThanOrEqual: (.atLeast, .atMost)
      @unknown default: throw ListDBError(untranslatable: "the comparison \(op)", "it is newer than ListDB")
      }
    return try scope.test(lhs, rhs) {
      plain.holds(between: $0, and: $1)
    } otherwise: {
      try $0.compare($2 ? swapped : plain, with: $1)
    }
  }
}

extension PredicateExpressions.RangeExpressionContains: TranslatableTest {
  func condition(in scope: PredicateScope) throws -> ListCondition {
    try scope.test(element, range) {
      $1.contains($0)
    } otherwise: { operand, value, isSwapped in
      guard !isSwapped, let range = value as? any AnyRange else {
        throw ListDBError(untranslatable: "this range", "compare with each of its bounds")
      }
      return try operand.isWithin(range)
    }
  }
}

// MARK: Collections and text

extension PredicateExpressions.SequenceContains: TranslatableTest {
  func condition(in scope: PredicateScope) throws -> ListCondition {
    try scope.test(sequence, element) {
      $0.contains($1)
    } otherwise: { operand, value, isSwapped in
      if isSwapped, let range = value as? any AnyRange {
        return try operand.isWithin(range)
      }
      if isSwapped { return try operand.isAny(of: scope.elements(of: value)) }
      return try ListCondition(.anyElement(operand.field().field, operand.element().isAny(of: [value])))
    }
  }
}

extension PredicateExpressions.SequenceContainsWhere: TranslatableTest {
  func condition(in scope: PredicateScope) throws -> ListCondition {
    try scope.test(sequence) { try scope.anyElement(of: $0, as: variable, test) }
  }
}

extension PredicateExpressions.SequenceAllSatisfy: TranslatableTest {
  func condition(in scope: PredicateScope) throws -> ListCondition {
    try scope.test(sequence) { try !scope.anyElement(of: $0, as: variable, test, isNegated: true) }
  }
}

extension PredicateExpressions.Filter: TranslatableExpression {
  func alternatives(in scope: PredicateScope) throws -> [Alternative] {
    try scope.flatMap(sequence) { [Alternative(.filtered(hasAny: try scope.anyElement(of: $0, as: variable, filter)))] }
  }
}

extension PredicateExpressions.CollectionContainsCollection: TranslatableTest {
  func condition(in scope: PredicateScope) throws -> ListCondition {
    try scope.testText(base, other) {
      $0.contains($1)
    } otherwise: {
      .contains(.exact($0))
    }
  }
}

extension PredicateExpressions.SequenceStartsWith: TranslatableTest {
  func condition(in scope: PredicateScope) throws -> ListCondition {
    try scope.testText(base, prefix) {
      $0.starts(with: $1)
    } otherwise: {
      .startsWith(.exact($0))
    }
  }
}

#if canImport(Darwin)
  extension PredicateExpressions.StringLocalizedStandardContains: TranslatableTest {
    func condition(in scope: PredicateScope) throws -> ListCondition {
      try scope.testText(root, other) {
        $0.localizedStandardContains($1)
      } otherwise: {
        .contains(.value(JSON(string: $0)))
      }
    }
  }
#endif

extension PredicateScope {
  fileprivate func testText<Whole: PredicateExpression, Part: PredicateExpression>(
    _ whole: Whole, _ part: Part, constants: (Whole.Output, Part.Output) -> Bool,
    otherwise test: (String) -> ListCondition.Test
  ) throws -> ListCondition {
    try self.test(whole, part, constants: constants) { operand, value, isSwapped in
      guard !isSwapped, let text = value as? String, try operand.field().type == String.self else {
        throw ListDBError(
          untranslatable: "this use of contains or starts(with:)", "a query looks for given text in a String property")
      }
      return ListCondition(.test(try operand.field().field, test(text)))
    }
  }
}
