/// A condition, made ready to be tried on many items. It is a list of its tests, each of which says where to go on.
struct ConditionMatcher {
  private struct Step {
    let field: FieldReader
    let test: FieldTest
    /// The step that comes next, or a verdict.
    let ifPassed: Int
    let ifFailed: Int
  }

  private static let accept: Int = -1
  private static let reject: Int = -2

  private var steps: [Step] = []
  private var first: Int = accept

  init(_ condition: ListCondition, finder: FieldFinder) throws {
    /// Adds a condition's steps, from the last back, and returns the one to begin with.
    func add(_ condition: ListCondition, ifTrue: Int, ifFalse: Int) throws -> Int {
      switch condition.node {
      case .all(let parts): return try parts.reversed().reduce(ifTrue) { try add($1, ifTrue: $0, ifFalse: ifFalse) }
      case .any(let parts): return try parts.reversed().reduce(ifFalse) { try add($1, ifTrue: ifTrue, ifFalse: $0) }
      case .not(let inner): return try add(inner, ifTrue: ifFalse, ifFalse: ifTrue)
      case .invalid(let error): throw error
      case .test(let field, let test):
        steps.append(
          Step(field: FieldReader(field, foundBy: finder), test: FieldTest(test), ifPassed: ifTrue, ifFailed: ifFalse))
        return steps.count - 1
      }
    }
    first = try add(condition, ifTrue: Self.accept, ifFalse: Self.reject)
  }

  func matches(_ fields: ItemFields, using scratch: inout [UInt8]) -> Bool {
    var next: Int = first
    while next >= 0 {
      let step: Step = steps[next]
      var answer: Bool?
      if step.field.root == .value, let json = step.field.part(of: fields.item.value) {
        answer = step.test.quickAnswer(for: json)
      }
      next =
        answer ?? step.field.read(from: fields) { step.test.passes($0, using: &scratch) }
        ? step.ifPassed : step.ifFailed
    }
    return next == Self.accept
  }

  func containsTest(where isWanted: (FieldReader, FieldTest) -> Bool) -> Bool {
    steps.contains { isWanted($0.field, $0.test) }
  }
}

/// What a condition asks of one field.
final class FieldTest {
  private let test: ListCondition.Test
  private var booleans: [Bool] = []
  /// Each of these is sorted. The texts are as they are, and the numbers are sort keys.
  private var texts: [[UInt8]] = []
  private var numbers: [[UInt8]] = []
  /// The numbers, and the texts that are spelled as numbers: what a field that is a number is compared with.
  private var numerics: [[UInt8]] = []
  /// The text that is compared with, as a sort key.
  private var textKey: [UInt8]?
  /// The text that is looked for, folded.
  private var pattern: BytePattern?
  /// The test's value and the order that passes, if it compares with one small integer. `nil` for the order means equal.
  private let integerTest: (value: Int, comparison: ListCondition.Comparison?)?
  /// Whether true passes, and whether false does.
  private let booleanAnswers: (Bool, Bool)

  init(_ test: ListCondition.Test) {
    self.test = test
    (integerTest, booleanAnswers) =
      switch test {
      case .isIn(let values):
        (
          values.count == 1 ? values[0].text.withBytes(\.shortInteger).map { ($0, nil) } : nil,
          (values.contains(true), values.contains(false))
        )
      case .compare(let comparison, let value):
        (value.text.withBytes(\.shortInteger).map { ($0, comparison) }, (false, false))
      case .isNull, .contains: (nil, (false, false))
      }
    switch test {
    case .isNull: break
    case .isIn(let values): for value in values { add(value) }
    case .compare(_, let value):
      add(value)
      textKey = value.string?.withBytes { Self.key(of: .text($0)) }
    case .contains(let value):
      add(value)
      pattern = value.string.map { BytePattern(TextFolding.fold($0)) }
    }
    (texts, numbers, numerics) = (Self.sorted(texts), Self.sorted(numbers), Self.sorted(numerics))
  }

  var foldsText: Bool { textKey != nil || pattern != nil }

  /// What ``passes(_:using:)`` would say of a Boolean or a small integer, without making a sort key of it.
  @inline(__always)
  func quickAnswer(for json: Bytes) -> Bool? {
    if json[0] == UInt8(ascii: "t") { return booleanAnswers.0 }
    if json[0] == UInt8(ascii: "f") { return booleanAnswers.1 }
    guard let (own, comparison) = integerTest, let value = json.shortInteger else { return nil }
    return comparison?.holds(for: value - own) ?? (value == own)
  }

  func passes(_ value: FieldValue, using scratch: inout [UInt8]) -> Bool {
    switch (test, value) {
    case (.isNull, .null): return true
    case (.isIn, _): return isListed(value, using: &scratch)
    case (.compare(let comparison, _), _): return order(of: value, using: &scratch).map(comparison.holds) ?? false
    case (.contains, .text(let text)):
      guard let pattern else { return false }
      scratch.removeAll(keepingCapacity: true)
      TextFolding.append(text, to: &scratch)
      return scratch.withUnsafeBufferPointer { pattern.occurs(in: $0) }
    case (.contains, .compound(let json)) where json[0] == .openBracket:
      var isFound: Bool = false
      JSON.forEachPart(of: json) { _, element in
        isFound = isFound || FieldValue.read(element) { isListed($0, using: &scratch) }
      }
      return isFound
    default: return false
    }
  }

  /// Whether a value is of a type of which the test could be true.
  func canCompare(_ value: FieldValue) -> Bool {
    switch (test, value) {
    case (_, .null): false
    case (.isIn([]), _), (.contains, .text), (.contains, .compound): true
    case (.contains, _), (_, .compound): false
    case (_, .bool): !booleans.isEmpty
    case (_, .number): !numerics.isEmpty
    case (_, .text): !texts.isEmpty || numbers(beside: value) != nil
    }
  }

  private func add(_ literal: JSON) {
    literal.text.withBytes { json in
      FieldValue.read(json) { value in
        if case .bool(let isTrue) = value { booleans.append(isTrue) }
        if case .text(let text) = value { texts.append(Array(text)) }
        if case .number = value { numbers.append(Self.key(of: value)) }
        if case .number = value.numeric { numerics.append(Self.key(of: value.numeric)) }
      }
    }
  }

  private func isListed(_ value: FieldValue, using scratch: inout [UInt8]) -> Bool {
    if case .bool(let isTrue) = value { return booleans.contains(isTrue) }
    if case .text(let text) = value, Self.has(text, in: texts) { return true }
    guard let (number, others) = numbers(beside: value) else { return false }
    return Self.withKey(of: number, using: &scratch) { Self.has($0, in: others) }
  }

  /// Negative if the value sorts before the test's own, or `nil` if they are not both numbers or both text.
  private func order(of value: FieldValue, using scratch: inout [UInt8]) -> Int? {
    if let (number, others) = numbers(beside: value) {
      return Self.withKey(of: number, using: &scratch) { others[0].withUnsafeBufferPointer($0.compare) }
    }
    guard case .text = value, let textKey else { return nil }
    return Self.withKey(of: value, using: &scratch) { textKey.withUnsafeBufferPointer($0.compare) }
  }

  /// A value as a number, with the numbers to compare it with, if there are any. Text counts as a number only beside one.
  private func numbers(beside value: FieldValue) -> (FieldValue, [[UInt8]])? {
    if case .number = value { return numerics.isEmpty ? nil : (value, numerics) }
    guard !numbers.isEmpty, case let number = value.numeric, case .number = number else { return nil }
    return (number, numbers)
  }

  private static func withKey<Result>(of value: FieldValue, using scratch: inout [UInt8], _ body: (Bytes) -> Result)
    -> Result
  {
    scratch.removeAll(keepingCapacity: true)
    value.appendKey(to: &scratch)
    return scratch.withUnsafeBufferPointer(body)
  }

  private static func key(of value: FieldValue) -> [UInt8] {
    var key: [UInt8] = []
    value.appendKey(to: &key)
    return key
  }

  private static func sorted(_ keys: [[UInt8]]) -> [[UInt8]] { keys.sorted { $0.compare($1) < 0 } }

  private static func has(_ bytes: Bytes, in sorted: [[UInt8]]) -> Bool {
    let position: Int = sorted.partitionPoint { $0.withUnsafeBufferPointer(bytes.compare) <= 0 }
    return position < sorted.count && sorted[position].withUnsafeBufferPointer { sameBytes($0, bytes) }
  }
}

extension ListCondition.Comparison {
  fileprivate func holds(for order: Int) -> Bool {
    switch self {
    case .less: order < 0
    case .atMost: order <= 0
    case .greater: order > 0
    case .atLeast: order >= 0
    }
  }
}
