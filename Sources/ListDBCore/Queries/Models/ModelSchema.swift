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

  let type: any Codable.Type
  private let outer: ListCoding
  let samples: [(value: Any, part: ModelPart)]

  /// `outer` is the coding of whatever the type stands in.
  init(of type: any Codable.Type, within outer: ListCoding) throws {
    var coding: ListCoding = outer
    coding.skipsUpgrades = true
    (self.type, self.outer) = (type, coding)
    samples = try [0, 1].map { variant in
      let value: any Codable = try SampleDecoder.make(type, variant: variant)
      return (value, try ModelPart(part: value, coding: coding))
    }
  }

  /// The keys of its JSON, if that is an object.
  var storedKeys: [Key] { samples.flatMap(\.part.sortedKeys) }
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

  /// `nil` if there is no such property, or it is not stored as it is, or not under `key`.
  func property(named name: String, storedUnder key: Key?) throws -> (place: Place, type: any Any.Type)? {
    let read: Getter = { Self.properties(of: $0).first { $0.name == name }?.value }
    guard let sample = read(samples[0].value), let found = find(read, named: name),
      key.map({ [$0] == found.path }) ?? true
    else { return nil }
    return (try found.place(of: Swift.type(of: sample)), Swift.type(of: sample))
  }

  /// `nil` if it is not stored as it is.
  func place(of keyPath: AnyKeyPath) throws -> Place? {
    try find({ $0[keyPath: keyPath] }, named: keyPath.stepNames.last ?? "")?.place(
      of: Swift.type(of: keyPath).valueType)
  }

  func decode(_ json: JSON) -> Any? { outer.value(ofType: type, in: json) }

  /// The names that its decoder asks some JSON for in vain.
  func namesMissed(in json: JSON) -> Set<String> {
    let (decoder, model): (ModelDecoder, any Decodable.Type) = (.init(coding: outer), type)
    return decoder.namesMissed(decoding: model, from: json)
  }

  /// `name` only says where to look first.
  private func find(_ read: @escaping Getter, named name: String) -> PropertyProbe? {
    let names: [Key] = [Key(name), Key(SnakeCase.key(forName: name))]
    let all: [PropertyProbe] = samples.flatMap { Self.parts(of: $0.part, at: []) }.map {
      PropertyProbe(schema: self, read: read, path: $0.path, coding: $0.part.coding)
    }
    let named: [PropertyProbe] = all.filter { $0.path.last.map(names.contains) == true }
    // A type with one value, such as an enum with one case, has only its name to go by.
    return named.first { $0.holdsEncodings && (!$0.samplesDiffer || $0.followsExchange) }
      ?? all.first { $0.holdsEncodings && $0.samplesDiffer && $0.followsExchange }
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
