/// Which items a ``ListQuery`` picks. It is true or false of each item, and never unknown.
///
/// Build it from a ``ListField`` and values, so that a user's text never has to be quoted into it:
///
/// ```swift
/// let built = ListField("done") == false && (ListField("priority") >= 2 || ListField("tags").contains("urgent"))
/// let parsed = try ListCondition(parsing: "done = false and (priority >= 2 or tags contains 'urgent')")
/// ```
///
/// Building never throws. A value that cannot be compared, such as NaN, is reported when the query is used.
///
/// Numbers are equal by their exact value, and UUIDs in either case. Beside a number or a Boolean, text that is spelled
/// as one counts as one, but `007`, `1,000` and `NA` stay text. `exactly 'text'` is compared as Swift compares strings,
/// also by `contains`, and never as a number or a time. Otherwise `contains` and `starts with` ignore case, accents,
/// width and the shape of quotes. A number that ListDB 1 stored compares with a time as seconds since 2001. Keywords
/// may be in any case.
public struct ListCondition: Sendable, Equatable, CustomStringConvertible {
  enum Comparison: String, CaseIterable {
    case atMost = "<="
    case atLeast = ">="
    case less = "<"
    case greater = ">"
  }

  enum Test: Equatable {
    case isNull
    case isIn([Literal])
    case compare(Comparison, Literal)
    case contains(Literal)
    case startsWith(Literal)
    /// What `=`, `in` and `contains` become on a reference: it has one of these ids.
    case refersTo([Literal])

    var literals: [Literal] {
      switch self {
      case .isNull: []
      case .isIn(let values), .refersTo(let values): values
      case .compare(_, let value), .contains(let value), .startsWith(let value): [value]
      }
    }
  }

  indirect enum Node: Equatable {
    case test(ListField, Test)
    /// True if any element of an array meets the condition, whose fields start from that element.
    case anyElement(ListField, ListCondition)
    case not(ListCondition)
    case all([ListCondition])
    case any([ListCondition])
    /// It could not be built. Whatever is built from it is the same.
    case invalid(ListDBError)
  }

  let node: Node
  /// Bounded, so that no walk of a condition can run out of stack.
  private let depth: Int

  /// Reads a condition, such as `done = false and title contains 'tax'`. An error gives the column and the cause.
  public init(parsing text: String) throws { self = try QueryParser.condition(text) }

  init(_ node: Node) {
    let parts: [ListCondition] = node.parts
    let depth: Int = parts.map { $0.depth + 1 }.max() ?? 0
    let failure: ListDBError? =
      depth > Limits.conditionDepth ? Self.tooDeep : parts.lazy.compactMap(\.failure).first
    self.node = failure.map(Node.invalid) ?? node
    self.depth = failure == nil ? depth : 0
  }

  /// Keeps the error that `build` throws.
  init(_ build: () throws -> ListCondition) {
    do {
      self = try build()
    } catch {
      self.init(.invalid(ListDBError(wrapping: error)))
    }
  }

  /// True where every one of the conditions is, and so always if there are none.
  public static func all(_ conditions: [ListCondition]) -> ListCondition {
    let parts: [ListCondition] = conditions.flatMap { if case .all(let parts) = $0.node { parts } else { [$0] } }
    return parts.count == 1 ? parts[0] : ListCondition(.all(parts))
  }

  /// True where any of the conditions is, and so never if there are none.
  public static func any(_ conditions: [ListCondition]) -> ListCondition {
    let parts: [ListCondition] = conditions.flatMap { if case .any(let parts) = $0.node { parts } else { [$0] } }
    return parts.count == 1 ? parts[0] : ListCondition(.any(parts))
  }

  /// True where both are.
  public static func && (left: ListCondition, right: ListCondition) -> ListCondition { all([left, right]) }

  /// True where either is.
  public static func || (left: ListCondition, right: ListCondition) -> ListCondition { any([left, right]) }

  /// True where the condition is false.
  public static prefix func ! (condition: ListCondition) -> ListCondition { ListCondition(.not(condition)) }

  /// The condition as text that ``init(parsing:)`` reads.
  public var description: String {
    switch node {
    case .test(let field, let test): return "\(field) \(test.text)"
    case .anyElement(let field, let inner): return "any \(field) (\(inner))"
    case .not(let inner):
      if case .test(let field, let test) = inner.node, let text = test.negatedText { return "\(field) \(text)" }
      return "not \(inner.operandText)"
    case .all(let parts): return parts.isEmpty ? "true" : parts.map(\.operandText).joined(separator: " and ")
    case .any(let parts): return parts.isEmpty ? "false" : parts.map(\.description).joined(separator: " or ")
    case .invalid(let error): return "(invalid: \(error))"
    }
  }

  static var tooDeep: ListDBError {
    ListDBError(.limitExceeded, "a condition nests more than \(Limits.conditionDepth) levels deep")
  }

  /// The fields that it reads of an item.
  var fields: [ListField] {
    switch node {
    case .test(let field, _), .anyElement(let field, _): [field]
    default: node.parts.flatMap(\.fields)
    }
  }

  func containsTest(where isWanted: (ListField, Test) -> Bool) -> Bool {
    if case .test(let field, let test) = node { return isWanted(field, test) }
    return node.parts.contains { $0.containsTest(where: isWanted) }
  }

  /// The same with each `.test` and `.anyElement` replaced. `replacement` is told whether an odd number of `not`s stand over it.
  func replacingTests(isNegated: Bool = false, with replacement: (Node, _ isNegated: Bool) throws -> ListCondition)
    rethrows -> ListCondition
  {
    switch node {
    case .invalid: self
    case .test, .anyElement: try replacement(node, isNegated)
    case .not(let inner): try !inner.replacingTests(isNegated: !isNegated, with: replacement)
    case .all(let parts): .all(try parts.map { try $0.replacingTests(isNegated: isNegated, with: replacement) })
    case .any(let parts): .any(try parts.map { try $0.replacingTests(isNegated: isNegated, with: replacement) })
    }
  }

  package var failure: ListDBError? { if case .invalid(let error) = node { error } else { nil } }

  /// As an operand of `and` or `not`.
  private var operandText: String { node.parts.count > 1 ? "(\(self))" : description }
}

extension ListCondition.Node {
  fileprivate var parts: [ListCondition] {
    switch self {
    case .not(let inner), .anyElement(_, let inner): [inner]
    case .all(let parts), .any(let parts): parts
    case .test, .invalid: []
    }
  }
}

extension ListCondition.Test {
  fileprivate var text: String {
    switch self {
    case .isNull: "is null"
    case .isIn(let values) where values.count == 1: "= \(values[0].text)"
    case .isIn(let values): "in (\(values.map(\.text).joined(separator: ", ")))"
    case .refersTo(let values): Self.isIn(values).text
    case .compare(let comparison, let value): "\(comparison.rawValue) \(value.text)"
    case .contains(let value): "contains \(value.text)"
    case .startsWith(let value): "starts with \(value.text)"
    }
  }

  fileprivate var negatedText: String? {
    switch self {
    case .isNull: "is not null"
    case .isIn(let values): (values.count == 1 ? "!" : "not ") + text
    case .compare, .contains, .startsWith, .refersTo: nil
    }
  }
}
