/// Tries what a model's decoder makes of one property when the JSON at one path is changed.
///
/// A query reads stored JSON, so it is right only if it can say all that the decoder does there: take the value as it is, or a
/// fixed one for what is missing, null or no case of an enum. Anything else is refused.
struct PropertyProbe {
  let schema: ModelSchema
  let read: ModelSchema.Getter
  let path: [Key]
  /// The coding that holds there.
  let coding: ListCoding

  /// Whether both samples have the property's encoding at the path. One may leave it out, as some do for `false`.
  var holdsEncodings: Bool {
    [0, 1].allSatisfy { sample in
      encoding(in: sample) != nil && (stored(sample).member(at: path).map { $0 == encoding(in: sample) } ?? true)
    }
  }

  var samplesDiffer: Bool { encoding(in: 0) != encoding(in: 1) }

  /// Whether each sample takes the other's value when that part of the JSON alone is exchanged.
  var followsExchange: Bool {
    [0, 1].allSatisfy { value(with: encoding(in: 1 - $0), in: $0) == encoding(in: 1 - $0) }
  }

  /// The path with the values that stand in along it, for a property of some type.
  func place(of propertyType: any Any.Type) throws -> ModelSchema.Place {
    let type: any Any.Type = unwrapped(type: propertyType)
    var steps: [ListField.Step] = try path.indices.map { last in
      let member: [Key] = Array(path[...last])
      try refuseOtherKeys(for: member)
      return ListField.Step(key: path[last], fallback: try fallback(for: member))
    }
    let domain: ListField.Domain? = domain(of: type)
    try refuseChanges(toValuesOf: type, in: domain)
    if let last = steps.indices.last { steps[last].domain = domain }
    return ModelSchema.Place(steps: steps, coding: coding)
  }

  /// What the model takes if a row lacks a member on the path.
  private func fallback(for member: [Key]) throws -> ListField.Fallback? {
    func standIn(for replacement: JSON?) throws -> JSON? {
      let values: [JSON?] = [0, 1].map { value(in: stored($0).replacingMember(at: member[...], with: replacement)) }
      guard values[0] == values[1] || values.contains(nil) else {
        throw refusal("works out", member, "if a row lacks it")
      }
      return values[0]?.nonNull.map { value in path[member.count...].reversed().reduce(value) { [$1.text: $0] } }
    }
    let (ifMissing, ifNull): (JSON?, JSON?) = try (standIn(for: nil), standIn(for: .null))
    return ifMissing.map { ListField.Fallback(value: $0, replacesNull: $0 == ifNull) }
  }

  /// An enum's cases, if the model takes one of them, or `nil`, for any other value.
  private func domain(of type: any Any.Type) -> ListField.Domain? {
    let cases: [JSON] = cases(of: type)
    guard let standIn = cases.first.flatMap({ value(with: EnumCases.unknown(beside: $0)) }) else { return nil }
    return ListField.Domain(standIn: standIn, others: cases.filter { $0 != standIn })
  }

  /// As a decoder does that also knows a member under its former name.
  private func refuseOtherKeys(for member: [Key]) throws {
    guard let key = member.last, let lacking = stored(0).replacingMember(at: member[...], with: nil) else { return }
    func storedKey(for name: String) -> Key { Key(coding.isSnakeCase ? SnakeCase.key(forName: name) : name) }
    /// Whether the property takes its value from a key beside its own.
    func isRead(under name: String) -> Bool {
      let (sibling, part): ([Key], JSON?) = (member.dropLast() + [storedKey(for: name)], stored(1).member(at: member))
      return [stored(0), lacking].contains { json in
        value(in: json.replacingMember(at: sibling[...], with: part)).map { $0 != value(in: json) } ?? false
      }
    }
    let alwaysMissed: Set<String> = schema.namesMissed(in: stored(0))
    for name in schema.namesMissed(in: lacking).union(alwaysMissed).sorted()
    where Key(name) != key && storedKey(for: name) != key && (!alwaysMissed.contains(name) || isRead(under: name)) {
      throw refusal("also looks for", member, "under \(quoted(name))")
    }
  }

  /// As a decoder does that trims text, turns it into lower case or `nil`, or clamps a number.
  private func refuseChanges(toValuesOf type: any Any.Type, in domain: ListField.Domain?) throws {
    let oddValues: [JSON] =
      switch type {
      case is String.Type: ["", " Odd é ", JSON(string: String(repeating: "long ", count: 200))]
      case is any Numeric.Type: [0, -1, 100_000]
      default: cases(of: type).flatMap { [$0] + ($0.string.map(Self.otherLetterCase) ?? []) }
      }
    for odd in oddValues {
      let asItIs: JSON? = coding.value(ofType: type, in: odd).flatMap(encoding(of:))
      // What is no value of the type at all tells nothing, unless a domain has said what becomes of it.
      guard let expected = domain?.standing(for: odd) ?? asItIs.map({ _ in odd }), let found = value(with: odd),
        found != expected, found.isNumber ? Double(found.text) != Double(expected.text) : true
      else { continue }
      throw refusal("changes", path, "as it reads it, from \(odd.excerpt) to \(found.excerpt)")
    }
  }

  private static func otherLetterCase(of text: String) -> [JSON] {
    [text.uppercased(), text.lowercased()].filter { $0 != text }.map(JSON.init(string:))
  }

  private func refusal(_ verb: String, _ member: [Key], _ how: String) -> ListDBError {
    ListDBError(
      untranslatable: "\(schema.type)",
      "its init(from:) \(verb) \(quoted(member.map(\.text).joined(separator: "."))) \(how), and a query sees only what is stored; "
        + "filter live results with a closure, or move that step into ListCoding(upgrade:)")
  }

  private func cases(of type: any Any.Type) -> [JSON] { EnumCases.all(ofAny: type)?.compactMap(encoding(of:)) ?? [] }
  private func stored(_ sample: Int) -> JSON { schema.samples[sample].part.json }
  private func encoding(in sample: Int) -> JSON? { encoding(of: read(schema.samples[sample].value)) }

  /// The property's encoding once a sample has been read with something else at the path, or `nil` if it cannot be read.
  private func value(with part: JSON?, in sample: Int = 0) -> JSON? {
    value(in: stored(sample).replacingMember(at: path[...], with: part))
  }

  private func value(in json: JSON?) -> JSON? { json.flatMap(schema.decode).flatMap { encoding(of: read($0)) } }

  private func encoding(of value: Any?) -> JSON? {
    guard let value = unwrapped(value) else { return .null }
    return (value as? any Encodable).flatMap { try? ModelPart(part: $0, coding: coding).json }
  }
}

extension JSON {
  fileprivate func member(at path: [ListDBCore.Key]) -> JSON? { path.reduce(self) { $0?[$1.text] } }

  /// `nil` removes the member.
  fileprivate func replacingMember(at path: ArraySlice<ListDBCore.Key>, with part: JSON?) -> JSON? {
    guard let key = path.first else { return part }
    let inner: JSON? = (self[key.text] ?? [:]).replacingMember(at: path.dropFirst(), with: part)
    return JSON(members: (members ?? []).filter { ListDBCore.Key($0.key) != key } + [(key.text, inner)])
  }
}
