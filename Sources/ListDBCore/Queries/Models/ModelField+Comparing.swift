#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// Conditions and sorts that mean what `==` and `<` mean for a model's values.
extension ModelField {
  /// Whether its values are stored in their order. For dates, that is after ``asTime()``.
  var isPlainlyOrdered: Bool {
    type is any Numeric.Type || [String.self, Bool.self, UUID.self, Date.self].contains { $0 == type }
  }

  /// An enum's cases in their order: that of `<`, or else of integer raw values, or else of their declaration.
  var orderedCases: [Any]? {
    func sorted<Value: Comparable>(as type: Value.Type, _ cases: [Any]) -> [Any] {
      cases.compactMap { $0 as? Value }.sorted()
    }
    guard let cases = EnumCases.all(ofAny: type) else { return nil }
    if let comparable = type as? any Comparable.Type { return sorted(as: comparable, cases) }
    let numbers: [Int] = cases.compactMap { try? encode($0).int }
    return numbers.count == cases.count ? zip(numbers, cases).sorted { $0.0 < $1.0 }.map(\.1) : cases
  }

  func isAny(of values: [Any?]) throws -> ListCondition {
    var (literals, others): ([Literal], [ListCondition]) = ([], [])
    for value in values {
      guard let value = unwrapped(value) else {
        others.append(field.isNull)
        continue
      }
      let json: JSON = try encode(value)
      try refuseStandIn(json)
      if json.members == nil && json.elements == nil {
        literals.append(try literal(for: value))
      } else {
        others.append(try equals(value, json))
      }
    }
    let compared: ListField = type == Date.self ? timeField ?? field : field
    return .any((literals.isEmpty ? [] : [ListCondition(.test(compared, .isIn(literals)))]) + others)
  }

  func compare(_ comparison: ListCondition.Comparison, with value: Any) throws -> ListCondition {
    if let cases = orderedCases, let own = try cases.firstIndex(where: { try encode($0) == encode(value) }) {
      return try isAny(of: cases.indices.filter { comparison.holds(for: $0 - own) }.map { cases[$0] })
    }
    guard isPlainlyOrdered else { throw unordered }
    return ListCondition(.test(try asTime(), .compare(comparison, try literal(for: value))))
  }

  /// The order of a sort or a group. Only a group can do without knowing it.
  func sort(isGroup: Bool) throws -> ListSort {
    var sort: ListSort = .init(field)
    if let cases = orderedCases {
      sort.order = try cases.map(encode).map { $0.members?.first.map { JSON(string: $0.key) } ?? $0 }
    } else if type == Date.self && !isGroup {
      _ = try asTime()
    } else if !isPlainlyOrdered && !isGroup {
      let sample: JSON? = try (type as? any Codable.Type).map { try encode(SampleDecoder.make($0, variant: 0)) }
      guard !(type is any Comparable.Type), sample?.members == nil, sample?.elements == nil else { throw unordered }
    }
    return sort
  }

  /// A test that was written for a ``ListField``, where a date is ISO 8601 unless the field was given a coding.
  func adapting(_ test: ListCondition.Test) throws -> ListCondition {
    let numbers: [JSON] = test.literals.compactMap(\.json).filter(\.isNumber)
    // Any number but a year is in the form that the model stores.
    guard type == Date.self, numbers.allSatisfy({ $0.int.map(CalendarDate.literalYears.contains) == true }),
      !numbers.isEmpty || test.literals.contains(where: \.isTime)
    else { return ListCondition(.test(field, test)) }
    let time: ListField = try asTime()
    // Beside a year, the dates of a legacy value would count as the numbers that they are.
    return ListCondition(.test(numbers.isEmpty || !time.functions.isEmpty ? time : time.applying(.seconds2001), test))
  }

  /// A collection's elements have no ``ListField/Domain``, so a query cannot find the case that stands for unknown ones there.
  private func refuseStandIn(_ json: JSON) throws {
    guard field.steps.last?.domain == nil, EnumCases.all(ofAny: type) != nil,
      let standIn = coding.value(ofType: type, in: EnumCases.unknown(beside: json)), try encode(standIn) == json
    else { return }
    throw ListDBError(
      untranslatable: "\(type).\(standIn) in a collection", "it stands for any unknown value; ask for the other cases")
  }

  private var unordered: ListDBError {
    ListDBError(
      untranslatable: "\(field)",
      "the order of \(type) is not that of what it stores; compare or sort by a number, text or date within it")
  }

  private func encode(_ value: Any) throws -> JSON {
    guard let value = value as? any Encodable else {
      throw ListDBError(untranslatable: "\(Swift.type(of: value))", "it is not Encodable")
    }
    return try coding.encode(value)
  }

  private func literal(for value: Any) throws -> Literal {
    // A coding may round a date, and the rows need not have been written by it.
    if let date = value as? Date, timeField != nil { return .value(JSON(string: try date.isoText())) }
    let json: JSON = try encode(value)
    guard let text = json.string else { return .value(json) }
    // A `String` compares as Swift has it, and other text that begins with a digit could be taken for a time.
    return value is String || text.utf8.first?.isDigit == true && !(value is UUID) ? .exact(text) : .value(json)
  }

  /// For a value that is stored as an array or an object. An enum without raw values is `{"case":{"label":value}}`.
  private func equals(_ value: Any, _ json: JSON) throws -> ListCondition {
    if type is any AnyCountable.Type, json.text.utf8.count == 2 { return field.applying(.length) == 0 }
    let reflection: Mirror = .init(reflecting: value)
    let payload: [Any] = reflection.children.flatMap { child -> [Any] in
      let inner: Mirror = .init(reflecting: child.value)
      return inner.displayStyle == .tuple ? inner.children.map(\.value) : [child.value]
    }
    guard reflection.displayStyle == .enum, let (name, body) = json.members?.first, json.members?.count == 1,
      let members = body.members, members.count == payload.count
    else {
      throw ListDBError(
        untranslatable: "\(field)", "a whole \(type) cannot be compared; compare the numbers, text or dates within it")
    }
    let own: ModelField = appending(key: name, type: Any.self)
    let parts: [ListCondition] = try members.map { key, stored in
      guard let part = try payload.compactMap({ unwrapped($0) }).first(where: { try encode($0) == stored }) else {
        throw ListDBError(untranslatable: "\(field)", "the values of a \(type) are not stored as they are")
      }
      return try own.appending(key: key, type: Swift.type(of: part)).isAny(of: [part])
    }
    return parts.isEmpty ? !own.field.isNull : .all(parts)
  }
}
