/// A comparison that is false of every item for want of anything to compare: no item has the field, or none has a value
/// of the right type in it. It finds nothing, and under `not` or `!=` it picks them all.
package struct BlindComparison {
  package let field: ListField
  /// Names the two types, or is `nil` if no item has the field.
  package fileprivate(set) var mismatch: String?
}

extension ListEditor {
  /// A use of a field, while no item has yet had a value for it.
  private struct Suspect {
    /// Its place among the condition's tests, or `nil` for a sort or group.
    let number: Int?
    let field: ListField
    /// What it reads, which is the field without its functions if those read times.
    let reader: FieldReader
    let fits: (FieldValue, _ isLegacy: Bool) -> Bool
    /// What the field is used as.
    let wanted: String
    var example: JSON?
    /// A field that is always null or empty is known all the same.
    var isPresent: Bool = false

    init?(number: Int?, field: ListField, test: ListCondition.Test?, clock: QueryClock) {
      guard !field.steps.isEmpty else { return nil }
      (self.number, self.field) = (number, field)
      if let function = field.functions.first, function.usesZone {
        reader = FieldReader(ListField(root: .value, steps: field.steps))
        (fits, wanted) = ({ $0.time(isLegacy: $1) != nil }, "a date, for \(function.rawValue)()")
        return
      }
      guard let test, let literal = test.literals.first else { return nil }
      let type: String = literal.json.map { FieldValue.read($0, \.typeName) } ?? (literal.usesClock ? "a date" : "text")
      (reader, fits) = (FieldReader(field, in: clock.zone), FieldTest(test, clock: clock).canCompare)
      wanted = "\(type) (\(JSON(trusted: literal.text).excerpt))"
    }

    /// Notes what an item has in the field, and returns whether that fits.
    mutating func isCleared(by item: BorrowedItem) -> Bool {
      reader.contains(in: ItemFields(item: item, section: Key(""))) { value in
        if fits(value, item.isLegacy) { return true }
        isPresent = true
        if example == nil && !value.isEmpty { example = value.json }
        return false
      }
    }

    var mismatch: String? {
      guard let example else { return nil }
      let path: ListField = reader.field
      let advice: String =
        example.isNumber && wanted.hasPrefix("a date")
        ? "; say what the numbers are: seconds1970(\(path)), milliseconds1970(\(path)) or seconds2001(\(path))"
        : example.firstByte == .openBracket ? "; for its elements, write: \(path) contains …" : ""
      return
        "holds values such as \(example.excerpt), which is \(FieldValue.read(example, \.typeName)), and the query "
        + "compares them with another type, \(wanted)\(advice)"
    }
  }

  /// The first blind use of a field in a query, if any, and the condition that is true where the query's is, however its
  /// blind comparisons had turned out. A mismatch of types comes first. A missing field counts only if it is negated, and
  /// `includingMissing` says so. It stops reading once each use has found a value.
  package func blindComparison(in evaluator: QueryEvaluator, includingMissing: Bool) throws -> (
    first: BlindComparison, remaining: ListCondition?
  )? {
    let query: ListQuery = evaluator.query
    var (suspects, negated, count): ([Suspect], Set<Int?>, Int) = ([], [], 0)
    _ = query.condition?.replacingTests { node, isNegated in
      count += 1
      if isNegated { negated.insert(count) }
      if case .test(let field, let test) = node,
        let suspect = Suspect(number: count, field: field, test: test, clock: evaluator.clock)
      {
        suspects.append(suspect)
      }
      return ListCondition(node)
    }
    suspects += (query.sort + [query.group].compactMap { $0 }).compactMap {
      Suspect(number: nil, field: $0.field, test: nil, clock: evaluator.clock)
    }
    try clear(&suspects)
    if let suspect = suspects.first(where: { $0.example != nil }) {
      return (BlindComparison(field: suspect.reader.field, mismatch: suspect.mismatch), nil)
    }
    let missing: [Suspect] = suspects.filter { includingMissing && !$0.isPresent && negated.contains($0.number) }
    guard let first = missing.first else { return nil }
    let numbers: Set<Int?> = .init(missing.map(\.number))
    count = 0
    // Each is taken as true, which is what picks the fewest.
    let remaining: ListCondition? = query.condition?.replacingTests { node, _ in
      count += 1
      return numbers.contains(count) ? .all([]) : ListCondition(node)
    }
    return (BlindComparison(field: first.field), remaining)
  }

  /// The first item nearly always clears them all, so it looks at ever larger parts.
  private func clear(_ suspects: inout [Suspect]) throws {
    var (rest, length): (Range<Int>, Int) = (0..<layout.count, 1)
    while !suspects.isEmpty && !rest.isEmpty {
      do {
        try table.scan(rest.prefix(length), of: self, narrowedBy: nil) { _, item in
          for place in suspects.indices.reversed() where suspects[place].isCleared(by: item) {
            suspects.remove(at: place)
          }
        }
      } catch ListDBError.Code.corrupt {
        // A damaged item may have had anything. Whatever goes on to need it names it.
        suspects.removeAll { $0.example != nil }
      }
      (rest, length) = (rest.dropFirst(length), length * 8)
    }
  }
}
