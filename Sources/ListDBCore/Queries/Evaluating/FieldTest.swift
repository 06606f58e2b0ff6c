/// What a condition asks of one value of a field. For `is null`, it asks whether the value is *not* null.
///
/// A literal stands for all that it can be read as, and the value's type says which of those counts: `2020` is a number
/// beside a number or numeric text, and a year beside a date.
final class FieldTest {
  let usesClock: Bool
  private let test: ListCondition.Test
  private let clock: QueryClock
  private var booleans: [Bool] = []
  /// Each of these is sorted. The texts are as they are, with UUIDs in lower case, and the numbers are sort keys.
  private var texts: [[UInt8]] = []
  private var numbers: [[UInt8]] = []
  /// The numbers, and the texts that are spelled as numbers: what a field that is a number is compared with.
  private var numerics: [[UInt8]] = []
  /// The texts that are not ASCII, which `String` equates however their accents are composed.
  private var accented: Set<String> = []
  /// What a field that is a time is compared with. The instants are sorted.
  private var instants: [Double] = []
  private var spans: [QueryClock.Span] = []
  /// Whether any literal is a time and nothing else, which a year is not.
  private let hasTime: Bool
  /// The one text that is compared with or looked for, in the form that `prepare` gives.
  private var text: BytePattern?
  /// That text as it was given, if it is exact.
  private let exactText: String?
  /// What a reference is to have.
  private var ids: Set<Key> = []
  /// The test's value and the order that passes, if it compares with one small integer. `nil` for the order means equal.
  private var integerTest: (value: Int, comparison: ListCondition.Comparison?)?
  /// Whether true passes, and whether false does.
  private var booleanAnswers: (Bool, Bool) = (false, false)

  init(_ test: ListCondition.Test, clock: QueryClock) {
    let literals: [Literal] = test.literals
    (self.test, self.clock) = (test, clock)
    (usesClock, hasTime) = (literals.contains(where: \.usesClock), literals.contains(where: \.isTime))
    exactText = if case .exact(let text) = literals.first { text } else { nil }
    for literal in literals { add(literal) }
    (texts, numbers, numerics) = (Self.sorted(texts), Self.sorted(numbers), Self.sorted(numerics))
    instants.sort()
    var prepared: [UInt8] = []
    if let spelled = literals.first?.string {
      text = spelled.withBytes { prepare($0, in: &prepared, { BytePattern(Array($0)) }) }
    }
    let integer: Int? = literals.count == 1 ? literals[0].json?.text.withBytes(\.shortInteger) : nil
    switch test {
    case .isNull: booleanAnswers = (true, true)
    case .isIn:
      (integerTest, booleanAnswers) = (integer.map { ($0, nil) }, (booleans.contains(true), booleans.contains(false)))
    case .compare(let comparison, _): integerTest = integer.map { ($0, comparison) }
    case .refersTo: ids = test.ids ?? []
    case .contains, .startsWith: break
    }
  }

  /// What ``passes(_:isLegacy:using:)`` would say of a Boolean or a small integer, without making a sort key of it.
  @inline(__always)
  func quickAnswer(for json: Bytes) -> Bool? {
    if json[0] == UInt8(ascii: "t") { return booleanAnswers.0 }
    if json[0] == UInt8(ascii: "f") { return booleanAnswers.1 }
    guard let (own, comparison) = integerTest, let value = json.shortInteger else { return nil }
    return comparison?.holds(for: value - own) ?? (value == own)
  }

  func passes(_ value: FieldValue, isLegacy: Bool, using scratch: inout [UInt8]) -> Bool {
    switch (test, value) {
    case (_, .null): false
    case (.isNull, _): true
    case (.refersTo, .compound(let json)):
      JSON.containsPart(of: json) { ReferenceField.id(spelled: $0).map { ids.contains($0.linkID) } == true }
    case (.refersTo, .text(let id)): ids.contains(String(decoding: id, as: UTF8.self).linkID)
    case (.refersTo, _): ids.contains(Key(value.json.text))
    case (.isIn, _): isListed(value, isLegacy: isLegacy, using: &scratch)
    case (_, .text(let own)) where exactText != nil && !(accented.isEmpty && own.isASCII):
      passesAsString(String(decoding: own, as: UTF8.self))
    case (.compare(let comparison, _), _):
      order(of: value, isLegacy: isLegacy, using: &scratch).map(comparison.holds) ?? false
    case (.contains, .text(let whole)): prepare(whole, in: &scratch) { text?.occurs(in: $0) == true }
    case (.startsWith, .text(let whole)):
      prepare(whole, in: &scratch) { whole in text.map { whole.starts(with: $0.bytes) } == true }
    case (.contains, .compound(let json)) where json[0] == .openBracket:
      JSON.containsPart(of: json) { FieldValue.read($0) { isListed($0, isLegacy: isLegacy, using: &scratch) } }
    default: false
    }
  }

  /// Whether a value is of a type of which the test could be true, and that someone could have meant.
  func canCompare(_ value: FieldValue, isLegacy: Bool) -> Bool {
    switch (test, value) {
    case (_, .null): false
    case (.isNull, _), (.isIn([]), _), (.refersTo, _): true
    case (.contains, .text), (.startsWith, .text): text != nil
    case (.contains, .compound(let json)): json[0] == .openBracket
    case (.contains, _), (.startsWith, _), (_, .compound): false
    case (_, .bool): !booleans.isEmpty
    case (_, .number): !numerics.isEmpty || (hasTime && isLegacy)
    case (_, .text(let own)) where Timestamp(own) != nil:
      hasTime || !spans.isEmpty || exactText != nil || texts.contains(where: mayStandBesideTimes)
    case (_, .text(let own)):
      !texts.isEmpty && comparesAsText(own) || numbers(beside: value) != nil
        || !booleans.isEmpty && Self.boolean(spelled: own) != nil
    }
  }

  /// The times at which its answer for a value may change.
  func changes(for value: FieldValue, isLegacy: Bool) -> [Double] {
    if case .compound(let json) = value {
      var times: [Double] = []
      JSON.forEachPart(of: json) { _, element in
        if element[0] != .openBrace && element[0] != .openBracket {
          times += FieldValue.read(element) { changes(for: $0, isLegacy: isLegacy) }
        }
      }
      return times
    }
    guard let time = value.time(isLegacy: isLegacy) else { return [] }
    return spans.flatMap { clock.changes(of: time, to: $0) }
  }

  private func add(_ literal: Literal) {
    func add(text: String) {
      texts.append(text.withBytes { $0.isUUID ? $0.map(\.lowerCased) : Array($0) })
      if !text.withBytes(\.isASCII) { accented.insert(text) }
    }
    switch clock.span(of: literal) {
    case .instant(let time): instants.append(time)
    case let span?: spans.append(span)
    case nil: break
    }
    if let text = literal.string { add(text: text) }
    guard let json = literal.json else { return }
    FieldValue.read(json) { value in
      if case .bool(let isTrue) = value { booleans.append(isTrue) }
      guard case .number(let number) = value.numeric else { return }
      var key: [UInt8] = []
      number.appendKey(to: &key)
      numerics.append(key)
      if case .number = value { numbers.append(key) }
    }
  }

  /// Text in the form in which this test looks at it.
  private func prepare<Result>(_ text: Bytes, in scratch: inout [UInt8], _ body: (Bytes) -> Result) -> Result {
    guard exactText == nil else { return body(text) }
    scratch.removeAll(keepingCapacity: true)
    if case .compare = test {
      Collation.appendKey(of: text, to: &scratch)
    } else {
      TextFolding.append(text, for: .matching, to: &scratch)
    }
    return scratch.withUnsafeBufferPointer(body)
  }

  /// Outside ASCII, a `String` goes by whole characters, however they are composed, and its bytes do not.
  private func passesAsString(_ own: String) -> Bool {
    guard let exactText else { return false }
    return switch test {
    case .compare(let comparison, _): comparison.holds(between: own, and: exactText)
    case .startsWith: own.starts(with: exactText)
    default: own.firstRange(of: exactText) != nil || exactText.isEmpty
    }
  }

  /// A blank cell may, and so may the start of a time, to come before or after. `'tomorrow'` is a mistake.
  private func mayStandBesideTimes(_ text: [UInt8]) -> Bool {
    guard case .compare = test else { return text.isEmpty }
    return text.isEmpty || text.withUnsafeBufferPointer(Self.startsWithYear)
  }

  private static func startsWithYear(_ text: Bytes) -> Bool { text.prefix(4).count(where: \.isDigit) == 4 }

  private func isListed(_ value: FieldValue, isLegacy: Bool, using scratch: inout [UInt8]) -> Bool {
    if case .bool(let isTrue) = value { return booleans.contains(isTrue) }
    if case .text(let own) = value {
      if own.isUUID
        ? own.map(\.lowerCased).withUnsafeBufferPointer({ Self.has($0, in: texts) }) : Self.has(own, in: texts)
      {
        return true
      }
      if !accented.isEmpty && accented.contains(String(decoding: own, as: UTF8.self)) { return true }
      if !booleans.isEmpty, let isTrue = Self.boolean(spelled: own) { return booleans.contains(isTrue) }
    }
    if let (number, others) = numbers(beside: value),
      Self.withKey(of: number, using: &scratch, { Self.has($0, in: others) })
    {
      return true
    }
    guard let time = time(of: value, isLegacy: isLegacy) else { return false }
    let instant: Double = clock.zone.instant(of: time)
    return instants[instants.partitionPoint { $0 >= instant }...].first == instant
      || spans.contains { clock.order(of: time, to: $0) == 0 }
  }

  /// Negative if the value sorts before the test's own, or `nil` if the two have no order.
  private func order(of value: FieldValue, isLegacy: Bool, using scratch: inout [UInt8]) -> Int? {
    if let (number, others) = numbers(beside: value) {
      return Self.withKey(of: number, using: &scratch) { others[0].withUnsafeBufferPointer($0.compare) }
    }
    if let time = time(of: value, isLegacy: isLegacy) {
      return clock.order(of: time, to: spans.first ?? .instant(instants[0]))
    }
    guard case .text(let own) = value, let text, comparesAsText(own) else { return nil }
    return prepare(own, in: &scratch) { text.bytes.withUnsafeBufferPointer($0.compare) }
  }

  /// Beside a date, only text that begins with a year is in any order. A blank cell is not overdue.
  private func comparesAsText(_ own: Bytes) -> Bool {
    guard hasTime, case .compare = test else { return true }
    return Self.startsWithYear(own)
  }

  /// `nil` too if it has no time to compare one with.
  private func time(of value: FieldValue, isLegacy: Bool) -> Timestamp? {
    instants.isEmpty && spans.isEmpty ? nil : value.time(isLegacy: isLegacy && hasTime)
  }

  /// A value as a number, with the numbers to compare it with, if there are any. Text counts as a number only beside one.
  private func numbers(beside value: FieldValue) -> (DecimalNumber, [[UInt8]])? {
    if case .number(let number) = value { return numerics.isEmpty ? nil : (number, numerics) }
    guard !numbers.isEmpty, case .number(let number) = value.numeric else { return nil }
    return (number, numbers)
  }

  private static func boolean(spelled text: Bytes) -> Bool? {
    text.count > 5 ? nil : Bool(String(decoding: text.map(\.lowerCased), as: UTF8.self))
  }

  private static func withKey<Result>(of number: DecimalNumber, using scratch: inout [UInt8], _ body: (Bytes) -> Result)
    -> Result
  {
    scratch.removeAll(keepingCapacity: true)
    number.appendKey(to: &scratch)
    return scratch.withUnsafeBufferPointer(body)
  }

  private static func sorted(_ keys: [[UInt8]]) -> [[UInt8]] { keys.sorted { $0.compare($1) < 0 } }

  private static func has(_ bytes: Bytes, in sorted: [[UInt8]]) -> Bool {
    let position: Int = sorted.partitionPoint { $0.withUnsafeBufferPointer(bytes.compare) <= 0 }
    return position < sorted.count && sorted[position].withUnsafeBufferPointer { sameBytes($0, bytes) }
  }
}

extension ListCondition.Comparison {
  func holds(for order: Int) -> Bool {
    switch self {
    case .less: order < 0
    case .atMost: order <= 0
    case .greater: order > 0
    case .atLeast: order >= 0
    }
  }

  func holds<Value: Comparable>(between first: Value, and second: Value) -> Bool {
    holds(for: first < second ? -1 : second < first ? 1 : 0)
  }
}
