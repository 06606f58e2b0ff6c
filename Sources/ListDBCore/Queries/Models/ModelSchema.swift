/// Finds out where a type stores its properties, by watching it code two samples. So `CodingKeys`, key styles, defaults and
/// a hand-written `init(from:)` are all followed without being known.
///
/// A property is stored at a path if the JSON there is its encoding, and if it takes the other sample's value when that part
/// of the JSON alone is exchanged.
struct ModelSchema {
  /// Where a property is stored.
  struct Place {
    var steps: [ListField.Step]
    /// The coding that holds there.
    let coding: ListCoding
  }

  /// Reads a property of a sample.
  typealias Getter = (Any) -> Any?

  private let type: any Codable.Type
  private let outer: ListCoding
  private let samples: [(value: Any, part: ModelPart)]

  /// `outer` is the coding of whatever the type stands in.
  init(of type: any Codable.Type, within outer: ListCoding) throws {
    var coding: ListCoding = outer
    coding.skipsUpgrades = true
    (self.type, self.outer) = (type, coding)
    do {
      samples = try [0, 1].map { variant in
        let value: any Codable = try SampleDecoder.make(type, variant: variant)
        return (value, try ModelPart(part: value, coding: coding))
      }
    } catch {
      throw untranslatable(
        "\(type)", "its init(from:) takes no made-up sample, so where it stores a property cannot be found out")
    }
  }

  /// The keys of its JSON, if that is an object.
  var storedKeys: [Key] { samples[0].part.sortedKeys }
  /// Whether all its values have the same keys, which an enum's do not.
  var hasFixedKeys: Bool { samples[0].part.isObject && Mirror(reflecting: samples[0].value).displayStyle != .enum }
  /// The names of its stored properties, without the underscore of a wrapper.
  var propertyNames: [String] { Self.properties(of: samples[0].value).map(\.name) }

  /// Whether a key path goes through stored properties only, as far as can be seen. What a computed one does with other values
  /// than the samples' is not known, unless it can be set as well.
  func isStored(_ keyPath: AnyKeyPath) -> Bool {
    func names(in value: Any, depth: Int) -> [String] {
      depth == 0 ? [] : Self.properties(of: value).flatMap { [$0.name] + names(in: $0.value, depth: depth - 1) }
    }
    let steps: [String] = keyPath.stepNames
    return keyPath is any SettableKeyPath || Set(steps).isSubset(of: names(in: samples[0].value, depth: steps.count))
  }

  func property(named name: String) throws -> (place: Place, type: any Any.Type)? {
    let read: Getter = { Self.properties(of: $0).first { $0.name == name }?.value }
    guard let sample = read(samples[0].value) else { return nil }
    return try place(of: read, named: name).map { ($0, Swift.type(of: sample)) }
  }

  /// `nil` if it is not stored as it is. `name` only says where to look first.
  func place(of read: Getter, named name: String) throws -> Place? {
    let names: [Key] = [Key(name), Key(SnakeCase.key(forName: name))]
    let all: [(path: [Key], part: ModelPart)] = Self.parts(of: samples[0].part, at: [])
    let named: [(path: [Key], part: ModelPart)] = all.filter { $0.path.last.map(names.contains) == true }
    for (path, part) in named + all {
      let values: [JSON?] = samples.map { Self.encoding(of: read($0.value), in: part.coding) }
      guard values[0] == part.json, let other = samples[1].part.json.member(at: path), values[1] == other else {
        continue
      }
      // A type with one value, such as an enum with one case, has only its name to go by.
      let isFound: Bool =
        values[0] == values[1]
        ? path.last.map(names.contains) == true
        : [0, 1].allSatisfy {
          value(of: read, in: $0, with: values[1 - $0], at: path, coding: part.coding) == values[1 - $0]
        }
      if isFound { return Place(steps: try steps(of: read, along: path, coding: part.coding), coding: part.coding) }
    }
    return nil
  }

  /// Each key, with what the model takes if a row lacks it.
  private func steps(of read: Getter, along path: [Key], coding: ListCoding) throws -> [ListField.Step] {
    try path.indices.map { last in
      func stand(in replacement: JSON?) throws -> JSON? {
        let values: [JSON?] = [0, 1].map {
          value(of: read, in: $0, with: replacement, at: Array(path[...last]), coding: coding)
        }
        guard values[0] == values[1] || values.contains(nil) else {
          throw untranslatable(
            "\(type)", "its init(from:) works out \(quoted(path[last].text)) if a row lacks it, and a query could not")
        }
        return values[0]?.nonNull.map { value in path[(last + 1)...].reversed().reduce(value) { [$1.text: $0] } }
      }
      let (ifMissing, ifNull): (JSON?, JSON?) = try (stand(in: nil), stand(in: .null))
      return ListField.Step(
        key: path[last], fallback: ifMissing.map { ListField.Fallback(value: $0, replacesNull: $0 == ifNull) })
    }
  }

  /// The property's encoding once a sample has been read back with one part replaced, or `nil` if it cannot be read.
  private func value(of read: Getter, in sample: Int, with part: JSON?, at path: [Key], coding: ListCoding) -> JSON? {
    guard let json = samples[sample].part.json.replacingMember(at: path[...], with: part) else { return nil }
    return (try? type.decoded(from: json, within: outer)).flatMap { Self.encoding(of: read($0), in: coding) }
  }

  private static func encoding(of value: Any?, in coding: ListCoding) -> JSON? {
    guard let value = unwrapped(value) else { return .null }
    return (value as? any Encodable).flatMap { try? ModelPart(part: $0, coding: coding).json }
  }

  /// A part, and all within it that a path of keys leads to.
  private static func parts(of part: ModelPart, at path: [Key]) -> [(path: [Key], part: ModelPart)] {
    [(path, part)] + part.sortedKeys.flatMap { key in part.members[key].map { parts(of: $0, at: path + [key]) } ?? [] }
  }

  private static func properties(of value: Any) -> [(name: String, value: Any)] {
    guard let value = unwrapped(value) else { return [] }
    return sequence(first: Mirror(reflecting: value), next: \.superclassMirror).flatMap(\.children).compactMap {
      label, value in
      label.map { (String($0.drop { $0 == "_" }), value) }
    }
  }
}

extension Decodable {
  fileprivate static func decoded(from json: JSON, within coding: ListCoding) throws -> Self {
    try coding.decode(self, from: json)
  }
}

extension JSON {
  fileprivate func member(at path: [ListDBCore.Key]) -> JSON? { path.reduce(self) { $0?[$1.text] } }

  /// `nil` removes the member.
  fileprivate func replacingMember(at path: ArraySlice<ListDBCore.Key>, with part: JSON?) -> JSON? {
    guard let key = path.first else { return part }
    return JSON(
      members: (members ?? []).map {
        ($0, ListDBCore.Key($0) == key ? $1.replacingMember(at: path.dropFirst(), with: part) : $1)
      })
  }
}

func untranslatable(_ subject: String, _ reason: String) -> ListDBError {
  ListDBError(.invalidInput, "\(subject) cannot be part of a query: \(reason)")
}
