extension ListEditor {
  /// Throws if a query uses a field as a type that no item has in it. That would find nothing, or under `!=` everything.
  package func refuseTypeMismatch(in evaluator: QueryEvaluator) throws {
    let query: ListQuery = evaluator.query
    let orders: [FieldUse] = (query.itemSort + [query.group].compactMap { $0 }).map { FieldUse(field: $0.field) }
    let demands: [TypeDemand] =
      ((query.condition?.uses ?? []) + orders).flatMap {
        TypeDemand.all(of: $0, clock: evaluator.clock)
      } + query.totals.compactMap { TypeDemand(ofNumbersFor: $0, in: evaluator.clock.zone) }
    let (open, isCertain): ([TypeDemand], Bool) = try unmet(demands, joining: evaluator.joiner(in: table)) {
      $0.isMet(by: $1)
    }
    if isCertain, let error = open.lazy.compactMap({ $0.error(in: self.name) }).first { throw error }
  }
}

/// That some item has a value of the right type in a field, unless all are empty there.
private struct TypeDemand {
  let reader: FieldReader
  /// What the field is used as.
  let wanted: String
  /// What the query does with it, before that.
  var use: String = "compares them with"
  let fits: (FieldValue, _ isLegacy: Bool) -> Bool
  /// The first value that did not fit.
  var example: JSON?

  /// `day`, `month` and `year` need dates, and a test needs what its literals can be compared with.
  static func all(of use: FieldUse, clock: QueryClock) -> [TypeDemand] {
    guard !use.field.steps.isEmpty else { return [] }
    var demands: [TypeDemand] = []
    if let function = use.field.functions.first, function.usesZone {
      let reader: FieldReader = .init(use.path)
      demands.append(
        TypeDemand(reader: reader, wanted: "a date, for \(function.rawValue)()") { $0.time(isLegacy: $1) != nil })
    }
    if let test = use.test, let literal = test.literals.first {
      let type: String = literal.json.map { FieldValue.read($0, \.typeName) } ?? (literal.usesClock ? "a date" : "text")
      demands.append(
        TypeDemand(
          reader: FieldReader(use.field, in: clock.zone), wanted: "\(type) (\(JSON(trusted: literal.text).excerpt))",
          fits: FieldTest(test, clock: clock).canCompare))
    }
    return demands
  }

  mutating func isMet(by fields: ItemFields) -> Bool {
    reader.contains(in: fields) { value, isLegacy in
      if fits(value, isLegacy) { return true }
      if example == nil && !value.isEmpty { example = value.json }
      return false
    }
  }

  func error(in list: String) -> ListDBError? {
    guard let example else { return nil }
    let path: ListField = reader.field
    let advice: String =
      example.isNumber && wanted.hasPrefix("a date")
      ? "; say what the numbers are: seconds1970(\(path)), milliseconds1970(\(path)) or seconds2001(\(path))"
      : example.firstByte == .openBracket && use.hasPrefix("compares")
        ? "; for its elements, write: \(path) contains …" : ""
    return ListDBError(
      .invalidInput,
      "the field \(path) of \(quoted(list)) holds values such as \(example.excerpt), which is "
        + "\(FieldValue.read(example, \.typeName)), and the query \(use) another type, \(wanted)\(advice)")
  }
}

extension TypeDemand {
  /// `nil` unless the total adds up.
  init?(ofNumbersFor total: ListTotal, in zone: Zone) {
    guard total.function.adds, let field = total.field else { return nil }
    self.init(reader: FieldReader(field, in: zone), wanted: "numbers", use: "adds them up as") { value, _ in
      var fits: Bool = false
      value.forEachElement { fits = fits || $0.summand != nil }
      return fits
    }
  }
}
