extension JSON {
  /// Encodes a value as `JSONEncoder` would, with its keys sorted.
  public init(encoding value: some Encodable) throws { self = try ListCoding.standard.encodePart(value) }

  /// Decodes the value as `JSONDecoder` would.
  public func decode<Value: Decodable>(_ type: Value.Type = Value.self) throws -> Value {
    try ListCoding.standard.decodePart(type, from: self)
  }

  /// An object with those of the members that it lacks, at its end.
  func adding(missing others: [(key: String, value: JSON)]) -> JSON {
    guard !others.isEmpty, firstByte == .openBrace else { return self }
    let missing: [(key: String, value: JSON)] = others.filter { self[$0.key] == nil }
    return missing.isEmpty ? self : JSON(members: (members ?? []) + missing)
  }
}

/// Coding one value. For many, a ``ModelEncoder`` or ``ModelDecoder`` that is kept is faster.
///
/// A *part* is any value in a model. The defaults and the upgrade apply only to the model as a whole.
extension ListCoding {
  package func encode(_ model: some Codable) throws -> JSON {
    let encoder: ModelEncoder = .init(coding: self)
    return try encoder.encode(model)
  }

  package func decode<Model: Decodable>(_ type: Model.Type, from stored: JSON) throws -> Model {
    let decoder: ModelDecoder = .init(coding: self)
    return try stored.text.withBytes { try decoder.decode(type, from: $0) }
  }

  package func upgraded(_ stored: JSON) throws -> JSON {
    try (upgrade?(stored) ?? stored).adding(missing: defaults.get())
  }

  func encodePart(_ value: some Encodable) throws -> JSON {
    let encoder: ModelEncoder = .init(coding: self)
    return try encoder.encodePart(value)
  }

  func decodePart<Value: Decodable>(_ type: Value.Type, from json: JSON) throws -> Value {
    let decoder: ModelDecoder = .init(coding: self)
    return try json.text.withBytes { try decoder.decodePart(type, from: $0) }
  }
}
