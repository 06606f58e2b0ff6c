// swift-format-ignore-file: AllPublicDeclarationsHaveDocumentation, AlwaysUseLowerCamelCase

// Apple's expressions are standard only if their operands are, and are then Codable and Sendable. ListDB uses neither.

public protocol PredicateExpression<Output> {
  associatedtype Output
  func evaluate(_ bindings: PredicateBindings) throws -> Output
}

public protocol StandardPredicateExpression<Output>: PredicateExpression {}

public enum SortOrder: Hashable, Sendable {
  case forward, reverse
}

public struct PredicateBindings {
  public init() {}

  public subscript<T>(_ variable: PredicateExpressions.Variable<T>) -> T? {
    get { fatalError() }
    set {}
  }
}

public struct Predicate<each Input>: @unchecked Sendable {
  public let expression: any StandardPredicateExpression<Bool>
  public let variable: (repeat PredicateExpressions.Variable<each Input>)

  public init(_ builder: (repeat PredicateExpressions.Variable<each Input>) -> any StandardPredicateExpression<Bool>) {
    fatalError()
  }

  public func evaluate(_ input: repeat each Input) throws -> Bool { fatalError() }
}

@freestanding(expression)
public macro Predicate<each Input>(_ body: (repeat each Input) -> Bool) -> Predicate<repeat each Input> =
  #externalMacro(module: "FoundationMacros", type: "PredicateMacro")

public enum PredicateExpressions {
  public struct VariableID: Hashable, Sendable {}

  public enum ComparisonOperator: Sendable {
    case lessThan, lessThanOrEqual, greaterThan, greaterThanOrEqual
  }

  public struct Variable<Output>: StandardPredicateExpression {
    public let key: VariableID
    public func evaluate(_ bindings: PredicateBindings) throws -> Output { fatalError() }
  }

  public struct KeyPath<Root: PredicateExpression, Output>: StandardPredicateExpression {
    public let root: Root
    public let keyPath: Swift.KeyPath<Root.Output, Output> & Sendable
    public func evaluate(_ bindings: PredicateBindings) throws -> Output { fatalError() }
  }

  public struct CollectionIndexSubscript<Wrapped: PredicateExpression, Index: PredicateExpression>:
    StandardPredicateExpression
  where Wrapped.Output: Collection, Index.Output == Wrapped.Output.Index {
    public let wrapped: Wrapped
    public let index: Index
    public func evaluate(_ bindings: PredicateBindings) throws -> Wrapped.Output.Element { fatalError() }
  }

  public struct DictionaryKeySubscript<Wrapped: PredicateExpression, Key: PredicateExpression, Value>:
    StandardPredicateExpression
  where Wrapped.Output == [Key.Output: Value] {
    public let wrapped: Wrapped
    public let key: Key
    public func evaluate(_ bindings: PredicateBindings) throws -> Value? { fatalError() }
  }

  public struct OptionalFlatMap<LHS: PredicateExpression, Wrapped, RHS: PredicateExpression, Result>:
    StandardPredicateExpression
  where LHS.Output == Wrapped? {
    public let wrapped: LHS
    public let transform: RHS
    public let variable: Variable<Wrapped>
    public func evaluate(_ bindings: PredicateBindings) throws -> Result? { fatalError() }
  }

  public struct NilCoalesce<LHS: PredicateExpression, RHS: PredicateExpression>: StandardPredicateExpression
  where LHS.Output == RHS.Output? {
    public let lhs: LHS
    public let rhs: RHS
    public func evaluate(_ bindings: PredicateBindings) throws -> RHS.Output { fatalError() }
  }

  public struct ForcedUnwrap<Inner: PredicateExpression, Wrapped>: StandardPredicateExpression
  where Inner.Output == Wrapped? {
    public let inner: Inner
    public func evaluate(_ bindings: PredicateBindings) throws -> Wrapped { fatalError() }
  }

  public struct Conditional<Test: PredicateExpression, If: PredicateExpression, Else: PredicateExpression>:
    StandardPredicateExpression
  where Test.Output == Bool, If.Output == Else.Output {
    public let test: Test
    public let trueBranch: If
    public let falseBranch: Else
    public func evaluate(_ bindings: PredicateBindings) throws -> If.Output { fatalError() }
  }

  public struct Negation<Wrapped: PredicateExpression>: StandardPredicateExpression
  where Wrapped.Output == Bool {
    public let wrapped: Wrapped
    public func evaluate(_ bindings: PredicateBindings) throws -> Bool { fatalError() }
  }

  public struct Conjunction<LHS: PredicateExpression, RHS: PredicateExpression>: StandardPredicateExpression
  where LHS.Output == Bool, RHS.Output == Bool {
    public let lhs: LHS
    public let rhs: RHS
    public func evaluate(_ bindings: PredicateBindings) throws -> Bool { fatalError() }
  }

  public struct Disjunction<LHS: PredicateExpression, RHS: PredicateExpression>: StandardPredicateExpression
  where LHS.Output == Bool, RHS.Output == Bool {
    public let lhs: LHS
    public let rhs: RHS
    public func evaluate(_ bindings: PredicateBindings) throws -> Bool { fatalError() }
  }

  public struct Equal<LHS: PredicateExpression, RHS: PredicateExpression>: StandardPredicateExpression
  where LHS.Output == RHS.Output, LHS.Output: Equatable {
    public let lhs: LHS
    public let rhs: RHS
    public func evaluate(_ bindings: PredicateBindings) throws -> Bool { fatalError() }
  }

  public struct NotEqual<LHS: PredicateExpression, RHS: PredicateExpression>: StandardPredicateExpression
  where LHS.Output == RHS.Output, LHS.Output: Equatable {
    public let lhs: LHS
    public let rhs: RHS
    public func evaluate(_ bindings: PredicateBindings) throws -> Bool { fatalError() }
  }

  public struct Comparison<LHS: PredicateExpression, RHS: PredicateExpression>: StandardPredicateExpression
  where LHS.Output == RHS.Output, LHS.Output: Comparable {
    public let op: ComparisonOperator
    public let lhs: LHS
    public let rhs: RHS
    public func evaluate(_ bindings: PredicateBindings) throws -> Bool { fatalError() }
  }

  public struct RangeExpressionContains<RangeExpression: PredicateExpression, Element: PredicateExpression>:
    StandardPredicateExpression
  where RangeExpression.Output: Swift.RangeExpression, Element.Output == RangeExpression.Output.Bound {
    public let range: RangeExpression
    public let element: Element
    public func evaluate(_ bindings: PredicateBindings) throws -> Bool { fatalError() }
  }

  public struct SequenceContains<LHS: PredicateExpression, RHS: PredicateExpression>: StandardPredicateExpression
  where LHS.Output: Sequence, LHS.Output.Element: Equatable, RHS.Output == LHS.Output.Element {
    public let sequence: LHS
    public let element: RHS
    public func evaluate(_ bindings: PredicateBindings) throws -> Bool { fatalError() }
  }

  public struct SequenceContainsWhere<LHS: PredicateExpression, RHS: PredicateExpression>: StandardPredicateExpression
  where LHS.Output: Sequence, RHS.Output == Bool {
    public let sequence: LHS
    public let test: RHS
    public let variable: Variable<LHS.Output.Element>
    public func evaluate(_ bindings: PredicateBindings) throws -> Bool { fatalError() }
  }

  public struct SequenceAllSatisfy<LHS: PredicateExpression, RHS: PredicateExpression>: StandardPredicateExpression
  where LHS.Output: Sequence, RHS.Output == Bool {
    public let sequence: LHS
    public let test: RHS
    public let variable: Variable<LHS.Output.Element>
    public func evaluate(_ bindings: PredicateBindings) throws -> Bool { fatalError() }
  }

  public struct Filter<LHS: PredicateExpression, RHS: PredicateExpression>: StandardPredicateExpression
  where LHS.Output: Sequence, RHS.Output == Bool {
    public let sequence: LHS
    public let filter: RHS
    public let variable: Variable<LHS.Output.Element>
    public func evaluate(_ bindings: PredicateBindings) throws -> [LHS.Output.Element] { fatalError() }
  }

  public struct CollectionContainsCollection<Base: PredicateExpression, Other: PredicateExpression>:
    StandardPredicateExpression
  where
    Base.Output: Collection, Other.Output: Collection, Base.Output.Element == Other.Output.Element,
    Base.Output.Element: Equatable
  {
    public let base: Base
    public let other: Other
    public func evaluate(_ bindings: PredicateBindings) throws -> Bool { fatalError() }
  }

  public struct SequenceStartsWith<Base: PredicateExpression, Prefix: PredicateExpression>: StandardPredicateExpression
  where
    Base.Output: Sequence, Prefix.Output: Sequence, Base.Output.Element == Prefix.Output.Element,
    Base.Output.Element: Equatable
  {
    public let base: Base
    public let prefix: Prefix
    public func evaluate(_ bindings: PredicateBindings) throws -> Bool { fatalError() }
  }

  public struct StringLocalizedStandardContains<Root: PredicateExpression, Other: PredicateExpression>:
    StandardPredicateExpression
  where Root.Output: StringProtocol, Other.Output: StringProtocol {
    public let root: Root
    public let other: Other
    public func evaluate(_ bindings: PredicateBindings) throws -> Bool { fatalError() }
  }

  public static func build_Arg<T: PredicateExpression>(_ arg: T) -> T { arg }
  public static func build_Negation<T>(_ wrapped: T) -> Negation<T> { fatalError() }

  public static func build_KeyPath<Root, Value>(root: Root, keyPath: Swift.KeyPath<Root.Output, Value>) -> KeyPath<
    Root, Value
  > {
    fatalError()
  }
}
