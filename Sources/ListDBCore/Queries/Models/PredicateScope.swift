#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// Translates the expressions of a `#Predicate`. It knows what their variables stand for.
///
/// Whatever does not depend on the item is simply evaluated. Anything else becomes ``Alternative``s, which take care of `??`,
/// `if let` and `?:`: a comparison is made with each, under its guard.
struct PredicateScope {
  var fields: [PredicateExpressions.VariableID: ModelField] = [:]
  var bindings: PredicateBindings = .init()
  /// How many `any`s it is within.
  private var depth: Int = 0

  func alternatives(_ expression: some PredicateExpression) throws -> [Alternative] {
    if let value = try? (Any?).some(expression.evaluate(bindings)) { return [Alternative(.constant(unwrapped(value)))] }
    guard let known = expression as? any TranslatableExpression else {
      let name: Substring = "\(type(of: expression))".prefix { $0 != "<" }
      throw ListDBError(untranslatable: "a predicate's \(name)", "a query only compares stored properties with values")
    }
    return try known.alternatives(in: self)
  }

  func condition(_ expression: some PredicateExpression) throws -> ListCondition {
    try test(expression) { operand in
      guard case .constant(let value) = operand else { return try operand.isAny(of: [true]) }
      return .init(value as? Bool == true)
    }
  }

  /// True where the alternative that applies passes a test.
  func test(_ expression: some PredicateExpression, _ test: (Operand) throws -> ListCondition) throws -> ListCondition {
    try .any(
      alternatives(expression).compactMap { alternative in
        let outcome: ListCondition = try test(alternative.operand)
        return outcome == .init(false) ? nil : alternative.condition && outcome
      })
  }

  /// The same for two operands, of which at least one has to be a constant. `isSwapped` says that the left one is.
  func test<Left: PredicateExpression, Right: PredicateExpression>(
    _ left: Left, _ right: Right, constants: (Left.Output, Right.Output) -> Bool,
    otherwise test: (Operand, Any?, _ isSwapped: Bool) throws -> ListCondition
  ) throws -> ListCondition {
    try self.test(left) { first in
      try self.test(right) { second in
        switch (first, second) {
        case (.constant(let first), .constant(let second)):
          guard let first = first as Any as? Left.Output, let second = second as Any as? Right.Output else {
            return .init(false)
          }
          return .init(constants(first, second))
        case (_, .constant(let value)): return try test(first, value, false)
        case (.constant(let value), _): return try test(second, value, true)
        default:
          throw ListDBError(
            untranslatable: "a comparison of two properties", "a query only compares a property with a value")
        }
      }
    }
  }

  /// Replaces each alternative by those that `transform` makes of it.
  func flatMap(_ expression: some PredicateExpression, _ transform: (Operand) throws -> [Alternative]) throws
    -> [Alternative]
  {
    try alternatives(expression).flatMap { try transform($0.operand).given($0.condition) }
  }

  func binding<Value>(_ variable: PredicateExpressions.Variable<Value>, to operand: Operand) throws -> PredicateScope {
    var inner: PredicateScope = self
    if case .constant(let value) = operand {
      if let value = value as Any as? Value { inner.bindings[variable] = .some(value) }
    } else {
      inner.fields[variable.key] = try operand.field()
    }
    return inner
  }

  func field(_ id: PredicateExpressions.VariableID) throws -> ModelField {
    guard let field = fields[id], field.depth == depth else {
      throw ListDBError(untranslatable: "a closure over an array", "it can only look at that array's element")
    }
    return field
  }

  /// True where any element of a sequence passes a test, or with `isNegated` fails it.
  func anyElement<Element>(
    of sequence: Operand, as variable: PredicateExpressions.Variable<Element>, _ test: some PredicateExpression,
    isNegated: Bool = false
  ) throws -> ListCondition {
    func outcome(in scope: PredicateScope) throws -> ListCondition {
      try isNegated ? !scope.condition(test) : scope.condition(test)
    }
    if case .constant(let value) = sequence {
      return try .any(elements(of: value).map { try outcome(in: binding(variable, to: .constant($0))) })
    }
    let array: ModelField = try sequence.field()
    var inner: PredicateScope = self
    (inner.fields[variable.key], inner.depth) = (try sequence.element(), depth + 1)
    return ListCondition(.anyElement(array.field, try outcome(in: inner)))
  }

  func elements(of value: Any?) -> [Any?] {
    func open(_ sequence: some Sequence) -> [Any?] { sequence.map { unwrapped($0) } }
    return (value as? any Sequence).map { open($0) } ?? []
  }
}

/// What an expression is wherever a condition holds. An expression's alternatives exclude each other.
struct Alternative {
  var condition: ListCondition = .init(true)
  let operand: Operand

  init(_ operand: Operand, given condition: ListCondition = .init(true)) {
    (self.operand, self.condition) = (operand, condition)
  }
}

extension [Alternative] {
  init(_ condition: ListCondition) {
    self = [Alternative(.constant(true), given: condition), Alternative(.constant(false), given: !condition)]
  }

  func given(_ condition: ListCondition) -> [Alternative] {
    map { Alternative($0.operand, given: condition && $0.condition) }
  }
}

enum Operand {
  /// Without any optionals around it.
  case constant(Any?)
  case field(ModelField)
  /// How far a date is from `now`, as a `Double` of seconds, or from `today`, as an `Int` of days.
  case distance(ModelField)
  /// The elements of an array that pass a filter, of which it can only be asked whether there are any.
  case filtered(hasAny: ListCondition)

  func field() throws -> ModelField {
    guard case .field(let field) = self else {
      throw ListDBError(untranslatable: "this use of a value", "a stored property has to stand there")
    }
    return field
  }

  func element() throws -> ModelField {
    guard let element = try field().element else {
      throw ListDBError(untranslatable: "\(try field().field)", "it is not stored as an array")
    }
    return element
  }

  var isNull: ListCondition { get throws { try isAny(of: [nil]) } }

  func isAny(of values: [Any?]) throws -> ListCondition {
    guard case .distance(let date) = self else { return try field().isAny(of: values) }
    return try .any(
      values.map {
        try $0.map { ListCondition(.test(try date.asTime(), .isIn([try literal(at: $0)]))) } ?? date.field.isNull
      })
  }

  func compare(_ comparison: ListCondition.Comparison, with value: Any?) throws -> ListCondition {
    guard let value else { return .init(false) }
    guard case .distance(let date) = self else { return try field().compare(comparison, with: value) }
    return ListCondition(.test(try date.asTime(), .compare(comparison, try literal(at: value))))
  }

  func isWithin(_ range: any AnyRange) throws -> ListCondition {
    try .all(range.bounds.map { try compare($0, with: $1) })
  }

  private func literal(at distance: Any) throws -> Literal {
    let seconds: Double = distance as? Double ?? Double(distance as? Int ?? 0) * CalendarDate.secondsPerDay
    guard abs(seconds) < Literal.offsetLimit else {
      throw ListDBError(untranslatable: "the distance \(distance)", "no date is that far away")
    }
    return (distance as? Int).map(Literal.today) ?? .now(seconds)
  }
}

extension ListCondition {
  init(_ isTrue: Bool) { self = isTrue ? .all([]) : .any([]) }
}
