/// What a model or a part of it encodes to, as a ``ValueMerge`` compares it. It knows what JSON cannot say: which arrays
/// stand for a `Set` or a dictionary, and which case each enum has.
///
/// It is a scalar, an array, or else an object.
package final class ModelPart {
  /// How a collection lays itself out in an array.
  enum Arrangement {
    case sequence
    case set
    /// Keys and values in turn, as a dictionary whose keys are not strings has them.
    case pairs

    /// How many elements of the JSON array make one element of the collection.
    var width: Int { self == .pairs ? 2 : 1 }
  }

  private var scalar: JSON?
  private(set) var members: [Key: ModelPart] = [:]
  /// For ``Arrangement/pairs``, each element is an array of a key and its value.
  private(set) var elements: [ModelPart]?
  /// The standard collection that the array stands for.
  private(set) var collection: (any StandardCollection.Type)?
  /// The values that encoded themselves here, outermost first: an optional, say, and then what it wraps.
  private(set) var sources: [any Encodable] = []
  /// The coding of the model that it is, or is a part of.
  let coding: ListCoding

  /// With `isLegacy`, it is laid out as a legacy value has it.
  package convenience init(_ model: some Encodable, isLegacy: Bool) throws {
    var coding: ListCoding = .standard
    coding.isForLegacyValue = isLegacy
    try self.init(part: model, coding: coding)
  }

  convenience init(part: some Encodable, coding: ListCoding) throws {
    let output: EncoderOutput = .init(coding: coding)
    output.sources = [:]
    try output.record(part)
    try self.init(node: 0, of: output, within: coding)
  }

  private init(node: Int, of output: EncoderOutput, within outer: ListCoding) throws {
    let coding: ListCoding = output.sources?[node]?.last?.scope.coding ?? outer
    (self.coding, sources) = (coding, output.sources?[node]?.map(\.value) ?? [])
    switch output.nodes[node].kind {
    case .scalar: scalar = try output.json(of: node)
    case .array:
      elements = try output.children(of: node).map { try ModelPart(node: $0, of: output, within: coding) }
      for source in sources.reversed() where collection == nil { noteCollection(behind: source) }
    case .object, .unset:
      for child in output.children(of: node) {
        members[Key(output.key(of: child))] = try ModelPart(node: child, of: output, within: coding)
      }
    }
  }

  private init(elements: [ModelPart], coding: ListCoding) { (self.elements, self.coding) = (elements, coding) }

  var isObject: Bool { scalar == nil && elements == nil }
  var arrangement: Arrangement { collection?.arrangement ?? .sequence }

  /// The value as JSON, with keys and the elements of unordered collections sorted. Two values mean the same exactly
  /// if these texts are the same.
  package private(set) lazy var json: JSON = {
    if let scalar { return scalar }
    guard var parts = elements?.map(\.json) else {
      return JSON(members: sortedKeys.map { ($0.text, members[$0]?.json) })
    }
    if arrangement != .sequence { parts.sort { $0.text.utf8.lexicographicallyPrecedes($1.text.utf8) } }
    return array(of: parts)
  }()

  var sortedKeys: [Key] { members.keys.sorted { $0.text.utf8.lexicographicallyPrecedes($1.text.utf8) } }

  package func meansTheSame(as other: ModelPart) -> Bool { json.text.hasSameBytes(as: other.json.text) }

  /// Whether both came from the same types and, where those are enums, the same cases.
  func isSameVariant(as other: ModelPart) -> Bool {
    sources.elementsEqual(other.sources) { type(of: $0) == type(of: $1) && Self.enumCase($0) == Self.enumCase($1) }
  }

  /// The JSON array that has these in the place of ``elements``.
  func array(of parts: [JSON]) -> JSON {
    JSON(elements: arrangement == .pairs ? parts.flatMap { $0.elements ?? [] } : parts)
  }

  private func noteCollection(behind value: some Encodable) {
    guard let parts = elements else { return }
    // A wrapper can hand its encoder straight to the one collection that it holds, which then never passes through here.
    func wrapped() -> Any? {
      let properties: Mirror.Children = Mirror(reflecting: value).children
      return properties.count == 1 ? properties.first?.value : nil
    }
    guard let found = value as? any StandardCollection ?? wrapped() as? any StandardCollection,
      parts.count == found.count * type(of: found).arrangement.width
    else { return }
    collection = type(of: found)
    guard arrangement == .pairs else { return }
    elements = stride(from: 0, to: parts.count, by: 2).map {
      ModelPart(elements: [parts[$0], parts[$0 + 1]], coding: coding)
    }
  }

  private static func enumCase(_ value: any Encodable) -> String? {
    let reflection: Mirror = .init(reflecting: value)
    guard reflection.displayStyle == .enum else { return nil }
    return reflection.children.first?.label ?? String(describing: value)
  }
}

/// A collection whose encoding is known.
protocol StandardCollection {
  static var arrangement: ModelPart.Arrangement { get }
  var count: Int { get }
}

extension Array: StandardCollection {
  static var arrangement: ModelPart.Arrangement { .sequence }
}

extension Set: StandardCollection {
  static var arrangement: ModelPart.Arrangement { .set }
}

extension Dictionary: StandardCollection {
  static var arrangement: ModelPart.Arrangement { .pairs }
}
