/// Reads conditions, sorts and fields, by recursive descent:
///
///     condition = all {"or" all}
///     all       = operand {"and" operand}
///     operand   = "not" operand | "(" condition ")" | "true" | "false" | field test
///     test      = "is" ["not"] "null" | ["not"] "in" "(" [literal {"," literal}] ")" | ["not"] "contains" literal
///               | ("=" | "==" | "!=" | "<>" | "<" | "<=" | ">" | ">=") literal
///     sort      = field {"asc" | "desc" | "numeric"} {"," sort}
///     field     = (key | "$value") {"." key} | "$id" | "$kind" | "$section"
struct QueryParser {
  private let text: [Unicode.Scalar]
  /// What the text is, for messages.
  private let role: String
  private var offset: Int = 0
  private var depth: Int = 0

  /// The words that cannot start a field without quotes.
  private static let reserved: Set<String> = ["not", "and", "or", "true", "false", "null"]

  static func condition(_ text: String) throws -> ListCondition {
    let condition: ListCondition = try read(text, as: "condition", next: "and, or") { try $0.condition() }
    if let failure = condition.failure { throw failure }
    return condition
  }

  static func sort(_ text: String) throws -> [ListSort] {
    try read(text, as: "sort", next: "desc, numeric, a comma") { try $0.separated({ $0.take(",") }) { try $0.sort() } }
  }

  static func group(_ text: String) throws -> ListSort {
    try read(text, as: "group", next: "desc, numeric") { try $0.sort() }
  }

  static func field(_ text: String) throws -> ListField {
    try read(text, as: "field", next: "a dot") { try $0.field() }
  }

  static func spelling(ofKey key: String) -> String {
    let isBare: Bool =
      !key.isEmpty && key.unicodeScalars.allSatisfy(\.isKeyPart) && !reserved.contains(key.lowercased())
    return isBare ? key : enclose(key, in: "\"")
  }

  static func spelling(of literal: JSON) -> String { literal.string.map { enclose($0, in: "'") } ?? literal.text }

  private static func enclose(_ text: String, in quote: Unicode.Scalar) -> String {
    String(String.UnicodeScalarView([quote] + text.unicodeScalars.flatMap { $0 == quote ? [$0, $0] : [$0] } + [quote]))
  }

  /// Reads a whole text. `next` says what else could have followed, if something is left over.
  private static func read<Value>(
    _ text: String, as role: String, next: String, _ body: (inout QueryParser) throws -> Value
  ) throws -> Value {
    try Limits.check(queryText: text, role)
    var parser: QueryParser = .init(text: Array(text.unicodeScalars), role: role)
    let value: Value = try body(&parser)
    guard parser.peek() == nil else { throw parser.expected("\(next) or the end") }
    return value
  }

  private mutating func condition() throws -> ListCondition {
    try .any(
      separated({ $0.take(word: "or") }) { parser in
        try .all(parser.separated({ $0.take(word: "and") }) { try $0.operand() })
      })
  }

  private mutating func operand() throws -> ListCondition {
    guard depth <= Limits.conditionDepth else { throw ListCondition.tooDeep }
    depth += 1
    defer { depth -= 1 }
    if take(word: "not") { return try !operand() }
    if take(word: "true") { return .all([]) }
    if take(word: "false") { return .any([]) }
    guard take("(") else { return try test(of: field()) }
    let inner: ListCondition = try condition()
    guard take(")") else { throw expected("and, or or )") }
    return inner
  }

  private mutating func test(of field: ListField) throws -> ListCondition {
    func condition(_ test: ListCondition.Test, isNegated: Bool = false) -> ListCondition {
      isNegated ? !ListCondition(.test(field, test)) : ListCondition(.test(field, test))
    }
    if take("==") || take("=") { return condition(.isIn([try literal()])) }
    if take("!=") || take("<>") { return condition(.isIn([try literal()]), isNegated: true) }
    for comparison in ListCondition.Comparison.allCases where take(comparison.rawValue) {
      return condition(.compare(comparison, try literal()))
    }
    let isNullTest: Bool = take(word: "is")
    let isNegated: Bool = take(word: "not")
    if isNullTest {
      guard take(word: "null") else { throw expected("null", advice: "compare with other values by = or !=") }
      return condition(.isNull, isNegated: isNegated)
    }
    if take(word: "in") { return condition(.isIn(try literals()), isNegated: isNegated) }
    if take(word: "contains") { return condition(.contains(try literal()), isNegated: isNegated) }
    if isNegated { throw expected("in or contains") }
    let standsAlone: Bool = peek() == nil || peek() == ")" || ["and", "or"].contains(run(\.isKeyPart).lowercased())
    throw expected("=, !=, <, <=, >, >=, in, contains or is", advice: standsAlone ? "write \(field) = true" : keyAdvice)
  }

  private mutating func literals() throws -> [JSON] {
    guard take("(") else { throw expected("a list in parentheses, such as (1, 2)") }
    if take(")") { return [] }
    let values: [JSON] = try separated({ $0.take(",") }, { try $0.literal() })
    guard take(")") else { throw expected("a comma or )") }
    return values
  }

  private mutating func literal() throws -> JSON {
    if peek() == "'" { return JSON(string: try quotedText()) }
    if take(word: "true") { return true }
    if take(word: "false") { return false }
    // Taken whole, so that a date or a time is not read as a number with something after it.
    let word: String = run { $0.isKeyPart || "+-.:/".unicodeScalars.contains($0) }
    if word.withBytes({ DecimalNumber($0) != nil }) {
      offset += word.unicodeScalars.count
      return JSON(trusted: word)
    }
    if word.lowercased() == "null" {
      throw failure("null is not a value to compare with; write is null or is not null")
    }
    guard word.isEmpty else {
      throw failure("\(quoted(word)) is not a number, true or false; if it is text, quote it: '\(word.prefix(60))'")
    }
    throw expected("a value", advice: peek() == nil ? nil : "text goes in straight single quotes, as in 'text'")
  }

  private mutating func sort() throws -> ListSort {
    guard peek() != "-" else { throw expected("a field", advice: "to reverse the order, write desc after it") }
    var sort: ListSort = .init(try field())
    sort.isNumeric = take(word: "numeric")
    if !take(word: "asc") { sort.isDescending = take(word: "desc") }
    if !sort.isNumeric { sort.isNumeric = take(word: "numeric") }
    guard peek() == nil || peek() == "," else {
      throw expected("desc, numeric or a comma", advice: "write it like: due desc, \"key with spaces\"")
    }
    return sort
  }

  private mutating func field() throws -> ListField {
    var keys: [Key] = []
    if peek() == "$" {
      guard let root = ListField.Root.allCases.first(where: { take(word: $0.rawValue) }) else {
        throw expected("$id, $kind, $section or $value", advice: keyAdvice)
      }
      guard root == .value else { return ListField(root: root) }
    } else {
      guard !Self.reserved.contains(run(\.isKeyPart).lowercased()) else {
        throw expected("a field", advice: "a key of that name goes in double quotes")
      }
      keys.append(try key())
    }
    while take(".") { keys.append(try key()) }
    return ListField(root: .value, keys: keys)
  }

  private mutating func key() throws -> Key {
    if peek() == "\"" { return Key(try quotedText()) }
    let word: String = run(\.isKeyPart)
    guard !word.isEmpty else { throw expected("a field", advice: peek() == nil ? nil : keyAdvice) }
    offset += word.unicodeScalars.count
    return Key(word)
  }

  /// Reads from a quote to the next that is not doubled.
  private mutating func quotedText() throws -> String {
    var body: String.UnicodeScalarView = .init()
    var next: Int = offset + 1
    while let end = text[next...].firstIndex(of: text[offset]) {
      let isDoubled: Bool = text[end...].dropFirst().first == text[offset]
      body += text[next..<(isDoubled ? end + 1 : end)]
      guard isDoubled else {
        offset = end + 1
        return String(body)
      }
      next = end + 2
    }
    throw failure("this \(text[offset]) is never closed; inside the quotes, write it twice")
  }

  private mutating func separated<Part>(_ separator: (inout Self) -> Bool, _ part: (inout Self) throws -> Part)
    rethrows -> [Part]
  {
    var parts: [Part] = []
    repeat { parts.append(try part(&self)) } while separator(&self)
    return parts
  }

  /// The next character that is not white space.
  private mutating func peek() -> Unicode.Scalar? {
    while offset < text.count, text[offset].properties.isWhitespace { offset += 1 }
    return text[offset...].first
  }

  /// The characters that come next and pass a test. They are not taken.
  private mutating func run(_ isPart: (Unicode.Scalar) -> Bool) -> String {
    _ = peek()
    return String(String.UnicodeScalarView(text[offset...].prefix(while: isPart)))
  }

  private mutating func take(_ symbol: String) -> Bool {
    guard peek() != nil, text[offset...].starts(with: symbol.unicodeScalars) else { return false }
    offset += symbol.utf8.count
    return true
  }

  /// Takes a keyword, in any letter case.
  private mutating func take(word: String) -> Bool {
    guard run({ $0.isKeyPart || $0 == "$" }).utf8.lazy.map(\.lowerCased).elementsEqual(word.utf8) else { return false }
    offset += word.utf8.count
    return true
  }

  private var keyAdvice: String {
    "a key with other characters than letters, digits and _ goes in double quotes, and an index after a dot"
  }

  private mutating func expected(_ what: String, advice: String? = nil) -> ListDBError {
    let found: String = peek() == nil ? "it ends there" : "found \(quoted(run { !$0.properties.isWhitespace }))"
    return failure("expected \(what), but \(found)" + (advice.map { "; \($0)" } ?? ""))
  }

  private func failure(_ cause: String) -> ListDBError {
    ListDBError(.invalidInput, "invalid \(role) at column \(offset + 1): \(cause)")
  }
}

extension Unicode.Scalar {
  fileprivate var isKeyPart: Bool { self == "_" || isWordPart }
}
