/// A condition, made ready to be tried on many items. It is a list of its tests, each of which says where to go on.
struct ConditionMatcher {
  private struct Step {
    let field: FieldReader
    let check: Check
    /// The step that comes next, or a verdict.
    let ifPassed: Int
    let ifFailed: Int
  }

  private enum Check {
    case test(FieldTest)
    case anyElement(ConditionMatcher)
  }

  private static let accept: Int = -1
  private static let reject: Int = -2

  private var steps: [Step] = []
  private var first: Int = accept

  init(_ condition: ListCondition, finder: FieldFinder?, clock: QueryClock) throws {
    /// Adds a condition's steps, from the last back, and returns the one to begin with.
    func add(_ condition: ListCondition, ifTrue: Int, ifFalse: Int) throws -> Int {
      func step(_ field: ListField, _ check: Check, _ ifPassed: Int, _ ifFailed: Int) -> Int {
        steps.append(
          Step(
            field: FieldReader(field, foundBy: finder, in: clock.zone), check: check, ifPassed: ifPassed,
            ifFailed: ifFailed))
        return steps.count - 1
      }
      switch condition.node {
      case .all(let parts): return try parts.reversed().reduce(ifTrue) { try add($1, ifTrue: $0, ifFalse: ifFalse) }
      case .any(let parts): return try parts.reversed().reduce(ifFalse) { try add($1, ifTrue: ifTrue, ifFalse: $0) }
      case .not(let inner): return try add(inner, ifTrue: ifFalse, ifFalse: ifTrue)
      case .invalid(let error): throw error
      case .anyElement(let field, let inner):
        return step(field, .anyElement(try ConditionMatcher(inner, finder: nil, clock: clock)), ifTrue, ifFalse)
      // This one is true if no value passes.
      case .test(let field, .isNull): return step(field, .test(FieldTest(.isNull, clock: clock)), ifFalse, ifTrue)
      case .test(let field, let test): return step(field, .test(FieldTest(test, clock: clock)), ifTrue, ifFalse)
      }
    }
    first = try add(condition, ifTrue: Self.accept, ifFalse: Self.reject)
  }

  func matches(_ fields: ItemFields, using scratch: inout [UInt8]) -> Bool {
    var next: Int = first
    while next >= 0 {
      let step: Step = steps[next]
      let passes: Bool
      switch step.check {
      case .test(let test):
        passes =
          step.field.plainPart(of: fields.item.value).flatMap(test.quickAnswer)
          ?? step.field.contains(in: fields) { test.passes($0, isLegacy: $1, using: &scratch) }
      case .anyElement(let inner):
        passes = Self.containsElement(of: step.field, in: fields) { inner.matches($0, using: &scratch) }
      }
      next = passes ? step.ifPassed : step.ifFailed
    }
    return next == Self.accept
  }

  /// The times at which any of its tests changes its answer for an item, in no order.
  func changes(for fields: ItemFields) -> [Double] {
    var times: [Double] = []
    func note(_ more: [Double]) -> Bool {
      times += more
      return false
    }
    for step in steps {
      switch step.check {
      case .test(let test) where test.usesClock:
        _ = step.field.contains(in: fields) { note(test.changes(for: $0, isLegacy: $1)) }
      case .anyElement(let inner): _ = Self.containsElement(of: step.field, in: fields) { note(inner.changes(for: $0)) }
      case .test: break
      }
    }
    return times
  }

  private static func containsElement(
    of field: FieldReader, in fields: ItemFields, where isWanted: (ItemFields) -> Bool
  ) -> Bool {
    let item: BorrowedItem = fields.item
    return field.contains(in: fields) { value, isLegacy in
      guard case .compound(let json) = value, json[0] == .openBracket else { return false }
      return JSON.containsPart(of: json) { element in
        isWanted(
          ItemFields(
            item: BorrowedItem(
              id: item.id, kind: item.kind, value: element, isLegacy: isLegacy, nesting: item.nesting,
              included: item.included),
            section: fields.section))
      }
    }
  }
}
