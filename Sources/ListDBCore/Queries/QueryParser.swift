/// Reads conditions, sorts, totals and fields, by recursive descent:
///
///     condition = all {"or" all}
///     all       = operand {"and" operand}
///     operand   = "not" operand | "(" condition ")" | "true" | "false" | "any" field "(" condition ")" | field test
///     test      = "is" ["not"] "null" | ["not"] ("in" literals | "contains" literal | "starts" "with" literal)
///               | ("=" | "==" | "!=" | "<>" | "<" | "<=" | ">" | ">=") literal
///     literals  = "(" [literal {"," literal}] ")"
///     literal   = value | "exactly" text | ("now" | "today") {("+" | "-") number unit}
///     sort      = field {"asc" | "desc" | "numeric" | "exactly" | "nulls" ("first" | "last") | "in" literals} {"," sort}
///     totals    = ("count" | ("count" | "sum" | "min" | "max" | "avg") "(" field ")") ["as" key] {"," totals}
///     field     = path | function "(" field ")" | "$id" | "$kind" | "$section" | "$parent" | "$depth"
///     path      = (key | "$value" | ("ifmissing" | "ifnull" | "ifunknown") "(" path {"," json} ")") {"." key}
///     json      = value | "null" | "json" text
struct QueryParser {
  let text: [Unicode.Scalar]
  /// What the text is, for messages.
  let role: String
  var offset: Int = 0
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

  static func fields(_ text: String) throws -> [ListField] {
    try read(text, as: "list of fields", next: "a comma") { try $0.separated({ $0.take(",") }) { try $0.field() } }
  }

  static func totals(_ text: String) throws -> [ListTotal] {
    try read(text, as: "total", next: "as, a comma") { try $0.separated({ $0.take(",") }) { try $0.total() } }
  }

  static func spelling(ofKey key: String) -> String {
    let isBare: Bool =
      !key.isEmpty && key.unicodeScalars.allSatisfy(\.isKeyPart) && !reserved.contains(key.lowercased())
    return isBare ? key : enclose(key, in: "\"")
  }

  static func spelling(of literal: JSON) -> String {
    if literal.firstByte == .openBrace || literal.firstByte == .openBracket {
      return "json " + enclose(literal.text, in: "'")
    }
    return literal.string.map { enclose($0, in: "'") } ?? literal.text
  }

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
    // A field may be called `any` too, and then no field and parenthesis follow.
    let array: ListField? = attempt { parser in
      guard parser.take(word: "any"), !["in", "not"].contains(parser.run(\.isKeyPart).lowercased()),
        let field = try? parser.field(), parser.peek() == "("
      else { return nil }
      return field
    }
    guard take("(") else { return try test(of: field()) }
    let inner: ListCondition = try condition()
    guard take(")") else { throw expected("and, or or )") }
    return array.map { ListCondition(.anyElement($0, inner)) } ?? inner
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
    if take(word: "starts") {
      guard take(word: "with") else { throw expected("with") }
      return condition(.startsWith(try literal()), isNegated: isNegated)
    }
    if isNegated { throw expected("in, contains or starts with") }
    let standsAlone: Bool = peek() == nil || peek() == ")" || ["and", "or"].contains(run(\.isKeyPart).lowercased())
    throw expected(
      "=, !=, <, <=, >, >=, in, contains, starts with or is", advice: standsAlone ? "write \(field) = true" : keyAdvice)
  }

  private mutating func literals() throws -> [Literal] {
    guard take("(") else { throw expected("a list in parentheses, such as (1, 2)") }
    if take(")") { return [] }
    let values: [Literal] = try separated({ $0.take(",") }, { try $0.literal() })
    guard take(")") else { throw expected("a comma or )") }
    return values
  }

  private mutating func literal() throws -> Literal {
    if take(word: "now") { return .now(try timeOffset(in: Literal.units.map(\.key))) }
    if take(word: "today") { return .today(Int(try timeOffset(in: ["w", "d"]) / CalendarDate.secondsPerDay)) }
    guard take(word: "exactly") else { return .value(try value()) }
    guard peek() == "'" else { throw expected("text in single quotes") }
    return .exact(try quotedText())
  }

  /// The seconds of `+ 7d` and the like. Whole days have to stay whole.
  private mutating func timeOffset(in units: [String]) throws -> Double {
    var total: Double = 0
    while let sign: Double = take("+") ? 1 : take("-") ? -1 : nil {
      let word: String = run { $0.isKeyPart || $0 == "." }
      let unit: Double? = Literal.units.first { units.contains($0.key) && word.hasSuffix($0.key) }?.value
      guard let unit, let count = Double(word.dropLast()), units.contains("s") || count == count.rounded(),
        abs(total + sign * count * unit) < Literal.offsetLimit
      else { throw expected("a number with one of the units \(units.joined(separator: ", ")), such as 7d") }
      (total, offset) = (total + sign * count * unit, offset + word.unicodeScalars.count)
    }
    return total
  }

  private mutating func value() throws -> JSON {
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
    var seen: Set<String> = []
    while peek() != nil && peek() != "," {
      let word: String = run(\.isKeyPart).lowercased()
      guard ["asc", "desc", "numeric", "exactly", "nulls", "in"].contains(word),
        seen.insert(word == "asc" ? "desc" : word).inserted, take(word: word)
      else {
        throw expected("desc, numeric, nulls first or a comma", advice: "write it like: due desc, \"key with spaces\"")
      }
      switch word {
      case "desc": sort.isDescending = true
      case "numeric": sort.isNumeric = true
      case "exactly": sort.isExact = true
      case "nulls":
        sort.hasNullsFirst = take(word: "first")
        guard sort.hasNullsFirst || take(word: "last") else { throw expected("first or last") }
      case "in":
        let values: [Literal] = try literals()
        sort.order = values.compactMap(\.json)
        guard sort.order.count == values.count else { throw failure("an order has only text, numbers, true and false") }
      default: break
      }
    }
    return sort
  }

  private mutating func total() throws -> ListTotal {
    guard let function = ListTotal.Function.allCases.first(where: { take(word: $0.rawValue) }) else {
      throw expected("count, sum, min, max or avg")
    }
    var argument: ListField?
    if take("(") {
      // SQL's spellings of a plain count are taken too.
      if function != .count || !(take("*") || peek() == ")") { argument = try field() }
      guard take(")") else { throw expected(")", advice: "a total is of one field, without arithmetic") }
    } else if function != .count {
      throw expected("a field in parentheses, as in \(function.rawValue)(seconds)")
    }
    return ListTotal(function, of: argument, as: take(word: "as") ? try key().text : nil)
  }

  private mutating func field() throws -> ListField {
    guard depth <= Limits.conditionDepth + Limits.valueDepth else { throw ListCondition.tooDeep }
    depth += 1
    defer { depth -= 1 }
    var field: ListField = try call() ?? firstStep()
    while field.root == .value, field.functions.isEmpty, take(".") {
      guard field.steps.count < Limits.valueDepth else { throw Limits.tooDeep }
      field.steps.append(ListField.Step(key: try key()))
    }
    return field
  }

  private mutating func firstStep() throws -> ListField {
    if peek() == "$" {
      guard let root = ListField.Root.allCases.first(where: { take(word: $0.rawValue) }) else {
        throw expected("$id, $kind, $section, $parent, $depth or $value", advice: keyAdvice)
      }
      return ListField(root: root)
    }
    guard !Self.reserved.contains(run(\.isKeyPart).lowercased()) else {
      throw expected("a field", advice: "a key of that name goes in double quotes")
    }
    return ListField(root: .value, steps: [ListField.Step(key: try key())])
  }

  /// `nil` unless a function's name comes next, with a parenthesis right behind it.
  private mutating func call() throws -> ListField? {
    let name: String = run(\.isKeyPart).lowercased()
    let function: FieldFunction? = .init(rawValue: name)
    guard function != nil || ["ifmissing", "ifnull", "ifunknown"].contains(name),
      text[offset...].dropFirst(name.utf8.count).first == "(", take(word: name), take("(")
    else { return nil }
    let inner: ListField = try field()
    let field: ListField = try function.map(inner.applying) ?? addingStandIn(named: name, to: inner)
    guard take(")") else { throw expected(")") }
    return field
  }

  /// Reads the values that follow the path in `ifmissing`, `ifnull` or `ifunknown`.
  private mutating func addingStandIn(named name: String, to path: ListField) throws -> ListField {
    guard path.functions.isEmpty, var step = path.steps.last,
      name == "ifunknown" ? step.domain == nil : step.fallback == nil,
      take(",")
    else { throw expected("a path and a value, as in \(name)(priority, 0)") }
    if name == "ifunknown" {
      let values: [JSON] = try separated({ $0.take(",") }, { try $0.json() })
      step.domain = ListField.Domain(standIn: values[0], others: Array(values.dropFirst()))
    } else {
      step.fallback = ListField.Fallback(value: try json(), replacesNull: name == "ifnull")
    }
    return ListField(root: path.root, steps: path.steps.dropLast() + [step])
  }

  private mutating func json() throws -> JSON {
    if take(word: "null") { return .null }
    return try take(word: "json") && peek() == "'" ? JSON(parsing: quotedText()) : value()
  }

  private mutating func key() throws -> Key {
    if peek() == "\"" { return Key(try quotedText()) }
    let word: String = run(\.isKeyPart)
    guard !word.isEmpty else { throw expected("a field", advice: peek() == nil ? nil : keyAdvice) }
    offset += word.unicodeScalars.count
    return Key(word)
  }
}
