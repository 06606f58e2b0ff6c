#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// What a model encodes to, as a tree that also knows what JSON cannot say: which arrays stand for a `Set` or a
/// dictionary, and which case each enum has.
///
/// It is a scalar, an array, or else an object.
package final class EncodedValue {
  /// How a collection lays itself out in an array.
  enum Arrangement {
    case sequence
    case set
    /// Keys and values in turn, as a dictionary whose keys are not strings has them.
    case pairs

    /// How many elements of the JSON array make one element of the collection.
    var width: Int { self == .pairs ? 2 : 1 }
  }

  fileprivate var scalar: JSON?
  fileprivate(set) var members: [Key: EncodedValue] = [:]
  /// For ``Arrangement/pairs``, each element is an array of a key and its value.
  fileprivate(set) var elements: [EncodedValue]?
  /// The standard collection that the array stands for.
  private(set) var collection: (any StandardCollection.Type)?
  /// The values that encoded themselves here, outermost first: an optional, say, and then what it wraps.
  private var sources: [any Encodable] = []
  /// The coding of the model that it is, or is a part of.
  let coding: ListCoding

  package convenience init(_ model: some Encodable, coding: ListCoding) throws {
    try self.init(part: model, coding: coding)
    for (key, _) in try coding.defaults.get() where isObject && members[Key(key)] == nil {
      members[Key(key)] = try EncodedValue(part: Int?.none, coding: coding)
    }
  }

  convenience init(part: some Encodable, coding: ListCoding) throws {
    self.init(coding: coding)
    try record(part)
  }

  fileprivate init(elements: [EncodedValue]? = nil, coding: ListCoding) {
    (self.elements, self.coding) = (elements, coding)
  }

  var isObject: Bool { scalar == nil && elements == nil }
  var arrangement: Arrangement { collection?.arrangement ?? .sequence }

  /// The value as JSON, with keys and the elements of unordered collections sorted. Two values mean the same exactly
  /// if these texts are the same.
  private(set) lazy var json: JSON = {
    if let scalar { return scalar }
    guard var parts = elements?.map(\.json) else {
      return JSON(members: sortedKeys.map { ($0.text, members[$0]?.json) })
    }
    if arrangement != .sequence { parts.sort { $0.text.utf8.lexicographicallyPrecedes($1.text.utf8) } }
    return array(of: parts)
  }()

  var sortedKeys: [Key] { members.keys.sorted { $0.text.utf8.lexicographicallyPrecedes($1.text.utf8) } }

  package func meansTheSame(as other: EncodedValue) -> Bool { json.text.hasSameBytes(as: other.json.text) }

  /// Whether both came from the same types and, where those are enums, the same cases.
  func isSameVariant(as other: EncodedValue) -> Bool {
    sources.elementsEqual(other.sources) { type(of: $0) == type(of: $1) && Self.enumCase($0) == Self.enumCase($1) }
  }

  /// The JSON array that has these in the place of ``elements``.
  func array(of parts: [JSON]) -> JSON {
    JSON(elements: arrangement == .pairs ? parts.flatMap { $0.elements ?? [] } : parts)
  }

  fileprivate func record(_ value: some Encodable) throws {
    switch value {
    case let text as String:
      scalar = JSON(string: text)
    case is Bool, is any BinaryInteger, is any BinaryFloatingPoint, is Date, is Data, is URL, is Decimal:
      // `JSONEncoder` spells these itself.
      scalar = try coding.encodePart(value)
    default:
      sources.append(value)
      try value.encode(to: Recorder(node: self))
      if collection == nil { noteCollection(behind: value) }
    }
  }

  /// `JSONEncoder` leaves the keys of a dictionary of strings as they are.
  fileprivate func key(for name: String) -> Key {
    Key(coding.keys.isSnakeCase && !(sources.last is any StringKeyed) ? coding.storedKey(for: name) : name)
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
      EncodedValue(elements: [parts[$0], parts[$0 + 1]], coding: coding)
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
  static var arrangement: EncodedValue.Arrangement { get }
  var count: Int { get }
}

extension Array: StandardCollection {
  static var arrangement: EncodedValue.Arrangement { .sequence }
}

extension Set: StandardCollection {
  static var arrangement: EncodedValue.Arrangement { .set }
}

extension Dictionary: StandardCollection {
  static var arrangement: EncodedValue.Arrangement { .pairs }
}

private protocol StringKeyed {}

extension Dictionary: StringKeyed where Key == String {}

/// The encoder that fills in one node.
private struct Recorder: Encoder, SingleValueEncodingContainer {
  let node: EncodedValue

  var codingPath: [any CodingKey] { [] }
  var userInfo: [CodingUserInfoKey: Any] { [:] }

  func container<Name: CodingKey>(keyedBy type: Name.Type) -> KeyedEncodingContainer<Name> {
    KeyedEncodingContainer(MemberRecorder(node: node))
  }

  func unkeyedContainer() -> any UnkeyedEncodingContainer {
    if node.elements == nil { node.elements = [] }
    return ElementRecorder(node: node)
  }

  func singleValueContainer() -> any SingleValueEncodingContainer { self }
  func encodeNil() { node.scalar = .null }
  func encode<Value: Encodable>(_ value: Value) throws { try node.record(value) }
}

private struct ElementRecorder: UnkeyedEncodingContainer {
  let node: EncodedValue

  var codingPath: [any CodingKey] { [] }
  var count: Int { node.elements?.count ?? 0 }

  func encodeNil() { next().encodeNil() }
  func encode<Value: Encodable>(_ value: Value) throws { try next().encode(value) }
  func nestedUnkeyedContainer() -> any UnkeyedEncodingContainer { next().unkeyedContainer() }
  func superEncoder() -> any Encoder { next() }

  func nestedContainer<Name: CodingKey>(keyedBy type: Name.Type) -> KeyedEncodingContainer<Name> {
    next().container(keyedBy: type)
  }

  private func next() -> Recorder {
    let element: EncodedValue = .init(coding: node.coding)
    node.elements?.append(element)
    return Recorder(node: element)
  }
}

private struct MemberRecorder<Name: CodingKey>: KeyedEncodingContainerProtocol {
  let node: EncodedValue

  var codingPath: [any CodingKey] { [] }

  func encodeNil(forKey key: Name) { member(key.stringValue).encodeNil() }
  func encode<Value: Encodable>(_ value: Value, forKey key: Name) throws { try member(key.stringValue).encode(value) }
  func superEncoder() -> any Encoder { member("super") }
  func superEncoder(forKey key: Name) -> any Encoder { member(key.stringValue) }

  func nestedContainer<Inner: CodingKey>(keyedBy type: Inner.Type, forKey key: Name) -> KeyedEncodingContainer<Inner> {
    member(key.stringValue, reopening: true).container(keyedBy: type)
  }

  func nestedUnkeyedContainer(forKey key: Name) -> any UnkeyedEncodingContainer {
    member(key.stringValue, reopening: true).unkeyedContainer()
  }

  /// As in `JSONEncoder`, a second value for a key replaces the first, and a second container adds to it.
  private func member(_ name: String, reopening: Bool = false) -> Recorder {
    let key: ListDBCore.Key = node.key(for: name)
    let member: EncodedValue = (reopening ? node.members[key] : nil) ?? .init(coding: node.coding)
    node.members[key] = member
    return Recorder(node: member)
  }
}
