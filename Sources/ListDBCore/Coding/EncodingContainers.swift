/// The container of an object's members.
struct MemberEncoder<Name: CodingKey>: KeyedEncodingContainerProtocol {
  let object: ValueEncoder

  var codingPath: [any CodingKey] { object.codingPath }

  func encodeNil(forKey key: Name) { object.add(key.stringValue) { $0.encodeNil() } }

  // The commonest types are spelled out, which spares them the generic way through their own `encode(to:)`.
  func encode(_ value: String, forKey key: Name) { object.add(key.stringValue) { $0.encode(value) } }
  func encode(_ value: Int, forKey key: Name) { object.add(key.stringValue) { $0.encode(value) } }
  func encode(_ value: Bool, forKey key: Name) { object.add(key.stringValue) { $0.encode(value) } }
  func encode(_ value: Double, forKey key: Name) throws { try object.add(key.stringValue) { try $0.encode(value) } }

  func encode<Value: Encodable>(_ value: Value, forKey key: Name) throws {
    try object.add(key.stringValue) { try $0.encode(value) }
  }

  func nestedContainer<Inner: CodingKey>(keyedBy type: Inner.Type, forKey key: Name) -> KeyedEncodingContainer<Inner> {
    nested(key.stringValue).container(keyedBy: type)
  }

  func nestedUnkeyedContainer(forKey key: Name) -> any UnkeyedEncodingContainer {
    nested(key.stringValue).unkeyedContainer()
  }
  func superEncoder() -> any Encoder { object.add("super") { $0 } }
  func superEncoder(forKey key: Name) -> any Encoder { object.add(key.stringValue) { $0 } }

  /// As in Foundation, a second value for a key replaces the first, and a second container adds to it.
  private func nested(_ name: String) -> ValueEncoder {
    let node: Int = object.output.containers[object.node]?[name] ?? object.add(name) { $0.node }
    object.output.containers[object.node, default: [:]][name] = node
    return ValueEncoder(output: object.output, node: node)
  }
}

/// The container of an array's elements.
struct ElementEncoder: UnkeyedEncodingContainer {
  let array: ValueEncoder

  var codingPath: [any CodingKey] { array.codingPath }
  var count: Int { array.output.nodes[array.node].childCount }

  func encodeNil() { array.add(nil) { $0.encodeNil() } }
  func encode<Value: Encodable>(_ value: Value) throws { try array.add(nil) { try $0.encode(value) } }
  func nestedUnkeyedContainer() -> any UnkeyedEncodingContainer { array.add(nil) { $0.unkeyedContainer() } }
  func superEncoder() -> any Encoder { array.add(nil) { $0 } }

  func nestedContainer<Name: CodingKey>(keyedBy type: Name.Type) -> KeyedEncodingContainer<Name> {
    array.add(nil) { $0.container(keyedBy: type) }
  }
}

extension ValueEncoder {
  /// Adds a member, or without a name an element, unless `fill` throws: a model may catch that and go on.
  @inline(__always)
  func add<Result>(_ name: String?, _ fill: (ValueEncoder) throws -> Result) rethrows -> Result {
    let child: Int = output.makeNode(in: node, named: name)
    let result: Result = try fill(ValueEncoder(output: output, node: child))
    output.attach(child)
    return result
  }
}
