/// One place where a query reads a field. The checks of a query against a list's items are made use by use.
struct FieldUse {
  /// From the item's value, also for a test within an `any`.
  let field: ListField
  /// `nil` for a sort, a group, or the array of an `any`.
  var test: ListCondition.Test?
  /// Whether an odd number of `not`s stand over it.
  var isNegated: Bool = false

  /// The field without its functions.
  var path: ListField { ListField(root: .value, steps: field.steps) }
}

extension ListCondition {
  /// Visits its uses of paths, and gives the same condition with `true` for those of which `isReplaced` says so.
  func replacingUses(within array: [ListField.Step] = [], isNegated: Bool = false, where isReplaced: (FieldUse) -> Bool)
    -> ListCondition
  {
    replacingTests(isNegated: isNegated) { node, isNegated in
      func isReplacedUse(of field: ListField, by test: Test?) -> Bool {
        var whole: ListField = field
        whole.steps = array + field.steps
        return !field.steps.isEmpty && isReplaced(FieldUse(field: whole, test: test, isNegated: isNegated))
      }
      switch node {
      case .test(let field, let test): return isReplacedUse(of: field, by: test) ? .all([]) : ListCondition(node)
      case .anyElement(let field, let inner):
        if isReplacedUse(of: field, by: nil) { return .all([]) }
        return ListCondition(
          .anyElement(field, inner.replacingUses(within: array + field.steps, isNegated: isNegated, where: isReplaced)))
      default: return ListCondition(node)
      }
    }
  }

  var uses: [FieldUse] {
    var uses: [FieldUse] = []
    _ = replacingUses { use in
      uses.append(use)
      return false
    }
    return uses
  }
}

extension ListEditor {
  /// The demands that no item meets, and whether it could read all the items. The first item nearly always meets them all, so it
  /// looks at ever larger parts.
  func unmet<Demand>(_ demands: [Demand], joining joiner: Joiner?, isMet: (inout Demand, ItemFields) -> Bool) throws
    -> (
      demands: [Demand], isCertain: Bool
    )
  {
    var (open, isCertain): ([Demand], Bool) = (demands, true)
    var (rest, length): (Range<Int>, Int) = (0..<layout.count, 1)
    while !open.isEmpty && !rest.isEmpty {
      do {
        try scan(rest.prefix(length), narrowedBy: nil, joining: joiner) { _, item in
          let fields: ItemFields = .init(item: item, section: Key(""))
          for place in open.indices.reversed() where isMet(&open[place], fields) { open.remove(at: place) }
        }
      } catch ListDBError.Code.corrupt {
        // A damaged item may have had anything. Whatever goes on to need it names it.
        isCertain = false
      }
      (rest, length) = (rest.dropFirst(length), length * 8)
    }
    return (open, isCertain)
  }

  /// The first field that no item has and that a query's condition negates, which picks every item. `remaining` is the condition as if
  /// each such test had turned out the other way.
  package func negatedMissingField(of evaluator: QueryEvaluator) throws -> (field: ListField, remaining: ListCondition)?
  {
    guard let condition = evaluator.query.condition else { return nil }
    func path(ofNegated use: FieldUse) -> ListField? {
      use.isNegated && use.test?.literals.isEmpty != true ? use.path : nil
    }
    let readers: [FieldReader] = condition.uses.compactMap(path).map { FieldReader($0) }
    let missing: [ListField] = try unmet(readers, joining: evaluator.joiner(in: table)) {
      $0.contains(in: $1) { _, _ in true }
    }.demands.map(\.field)
    return missing.first.map { first in
      (first, condition.replacingUses { path(ofNegated: $0).map(missing.contains) == true })
    }
  }
}
