extension JSON {
  /// Encodes a value with its keys sorted. Each model in it is written by its ``ListCodable/listCoding``.
  public init(encoding value: some Encodable) throws { self = try ListCoding.standard.encode(value) }

  /// Decodes the value. Each model in it is read by its ``ListCodable/listCoding``.
  public func decode<Value: Decodable>(_ type: Value.Type = Value.self) throws -> Value {
    try ListCoding.standard.decode(type, from: self)
  }
}

/// Coding one value in these styles, unless it has its own. For many, a ``ModelEncoder`` or ``ModelDecoder`` that is kept
/// is faster.
extension ListCoding {
  func encode(_ value: some Encodable) throws -> JSON {
    let encoder: ModelEncoder = .init(coding: self)
    return try encoder.encode(value)
  }

  func decode<Value: Decodable>(_ type: Value.Type, from json: JSON) throws -> Value {
    let decoder: ModelDecoder = .init(coding: self)
    return try json.text.withBytes { try decoder.decode(type, from: $0, isLegacy: json.isLegacy) }
  }

  /// The same for a type that is known only as it runs. `nil` if it cannot be decoded.
  func value(ofType type: any Any.Type, in json: JSON) -> Any? {
    func open<Value: Decodable>(_ type: Value.Type) -> Any? { try? decode(type, from: json) }
    return (type as? any Decodable.Type).flatMap { open($0) }
  }

  /// A stored value after the upgrade, and with the defaults that it lacks at its end.
  package func upgraded(_ stored: JSON) throws -> JSON {
    let value: JSON = try upgrade?(stored) ?? stored
    let missing: [(key: String, value: JSON)] = try defaults.get().filter { value[$0.key] == nil }
    return missing.isEmpty || value.firstByte != .openBrace ? value : JSON(members: (value.members ?? []) + missing)
  }
}

/// The coding that a coder is working in, which changes while it is inside a model that has its own.
final class CodingScope {
  let coding: ListCoding
  /// What is asked for every field.
  let isSnakeCase: Bool
  /// By type. Asking a type for its coding costs more than coding a field does.
  @exclusivity(unchecked) private var nested: [ObjectIdentifier: CodingScope?] = [:]
  /// The same for the whole value, which is nearly always of the type that it had last time.
  @exclusivity(unchecked) private var outermost: (type: ObjectIdentifier, scope: CodingScope?)?

  init(_ coding: ListCoding) { (self.coding, isSnakeCase) = (coding, coding.isSnakeCase) }

  /// `nil` if the type has no coding of its own.
  @inline(__always)
  func scope(for type: any Any.Type, isOutermost: Bool) -> CodingScope? {
    let id: ObjectIdentifier = .init(type)
    if isOutermost, let outermost, outermost.type == id { return outermost.scope }
    if !isOutermost, let known = nested[id] { return known }
    let scope: CodingScope? = coding.coding(ofNested: type, isOutermost: isOutermost).map(CodingScope.init)
    if isOutermost { outermost = (id, scope) } else { nested[id] = .some(scope) }
    return scope
  }
}
