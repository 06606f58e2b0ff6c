/// The container of an object's members.
struct MemberDecoder<Name: CodingKey>: KeyedDecodingContainerProtocol {
  let members: DecoderInput.Members

  var codingPath: [any CodingKey] { members.object.codingPath }
  var allKeys: [Name] { members.names.compactMap(Name.init(stringValue:)) }

  func contains(_ key: Name) -> Bool { members.member(named: key.stringValue) != nil }
  func decodeNil(forKey key: Name) throws -> Bool { try member(key).decodeNil() }

  // The commonest types are spelled out, which spares them the generic way through their own `init(from:)`.
  func decode(_ type: String.Type, forKey key: Name) throws -> String { try member(key, as: type).decode(type) }
  func decode(_ type: Int.Type, forKey key: Name) throws -> Int { try member(key, as: type).decode(type) }
  func decode(_ type: Bool.Type, forKey key: Name) throws -> Bool { try member(key, as: type).decode(type) }
  func decode(_ type: Double.Type, forKey key: Name) throws -> Double { try member(key, as: type).decode(type) }
  func decode<Value: Decodable>(_ type: Value.Type, forKey key: Name) throws -> Value {
    try member(key, as: type).decode(type)
  }

  func nestedContainer<Inner: CodingKey>(keyedBy type: Inner.Type, forKey key: Name) throws -> KeyedDecodingContainer<
    Inner
  > {
    try member(key).container(keyedBy: type)
  }

  func nestedUnkeyedContainer(forKey key: Name) throws -> any UnkeyedDecodingContainer {
    try member(key).unkeyedContainer()
  }
  func superDecoder() -> any Decoder { memberOrNull(named: "super") }
  func superDecoder(forKey key: Name) -> any Decoder { memberOrNull(named: key.stringValue) }

  @inline(__always)
  func member(_ key: Name, as type: any Any.Type = Any.self) throws -> ValueDecoder {
    guard let member = members.member(named: key.stringValue) else { throw members.object.missing(key, ofType: type) }
    return member
  }

  private func memberOrNull(named name: String) -> ValueDecoder {
    let object: ValueDecoder = members.object
    return members.member(named: name) ?? ValueDecoder(input: object.input, part: object.input.addNull(in: object.part))
  }
}

/// The container of an array's elements. It passes an element only once that has been decoded, so a model can try
/// another type on it.
struct ElementDecoder: UnkeyedDecodingContainer {
  let array: ValueDecoder
  let elements: Range<Int>
  private(set) var currentIndex: Int = 0

  init(array: ValueDecoder, elements: Range<Int>) { (self.array, self.elements) = (array, elements) }

  var codingPath: [any CodingKey] { array.codingPath }
  var count: Int? { elements.count }
  var isAtEnd: Bool { currentIndex == elements.count }

  mutating func decodeNil() throws -> Bool {
    guard try current().decodeNil() else { return false }
    currentIndex += 1
    return true
  }

  mutating func decode<Value: Decodable>(_ type: Value.Type) throws -> Value { try take { try $0.decode(type) } }

  mutating func nestedContainer<Name: CodingKey>(keyedBy type: Name.Type) throws -> KeyedDecodingContainer<Name> {
    try take { try $0.container(keyedBy: type) }
  }

  mutating func nestedUnkeyedContainer() throws -> any UnkeyedDecodingContainer {
    try take { try $0.unkeyedContainer() }
  }
  mutating func superDecoder() throws -> any Decoder { try take { $0 } }

  private func current() throws -> ValueDecoder {
    guard !isAtEnd else {
      throw DecodingError.valueNotFound(
        Any.self, array.context("the array has only \(counted(elements.count, "element"))"))
    }
    return ValueDecoder(input: array.input, part: elements.lowerBound + currentIndex)
  }

  mutating func take<Value>(_ read: (ValueDecoder) throws -> Value) throws -> Value {
    let value: Value = try read(current())
    currentIndex += 1
    return value
  }
}
