#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

extension JSON {
  /// Encodes a value with `JSONEncoder`, with its keys sorted.
  public init(encoding value: some Encodable) throws { self = try ListCoding.standard.encodePart(value) }

  /// Decodes the value with `JSONDecoder`.
  public func decode<Value: Decodable>(_ type: Value.Type = Value.self) throws -> Value {
    try ListCoding.standard.decodePart(type, from: self)
  }
}

/// A *part* is any value in a model. The defaults and the upgrade apply only to the model as a whole.
extension ListCoding {
  package func encode<Model: Codable>(_ model: Model) throws -> JSON {
    var json: JSON = try encodePart(model)
    // An optional that is `nil` is left out, and would be read back as its default.
    if hasUpgrades { json = try json.adding(missing: defaults.get().map { ($0.key, .null) }) }
    if keys.isSnakeCase { try checkKeys(of: json, as: Model.self) }
    return json
  }

  package func decode<Model: Decodable>(_ type: Model.Type, from stored: JSON) throws -> Model {
    try decodePart(type, from: hasUpgrades ? upgraded(stored) : stored)
  }

  /// Decodes a JSON array of models in one go, which takes about half the time of decoding them one by one.
  package func decode<Model: Decodable>(array text: ArraySlice<UInt8>) throws -> [Model] {
    guard hasUpgrades else { return try decoder.decode([Model].self, from: Data(text)) }
    return try decodePart([Model].self, from: JSON(elements: (JSON(trusted: text).elements ?? []).map(upgraded)))
  }

  package func upgraded(_ stored: JSON) throws -> JSON {
    try (upgrade?(stored) ?? stored).adding(missing: defaults.get())
  }

  func encodePart(_ value: some Encodable) throws -> JSON { try encoder.json(of: value) }

  func decodePart<Value: Decodable>(_ type: Value.Type, from json: JSON) throws -> Value {
    do {
      return try decoder.decode(type, from: json.text.withBytes { Data(buffer: $0) })
    } catch {
      throw ListDBError(.undecodable, "cannot decode \(type): \(Self.explain(error))")
    }
  }

  /// How the name of a property is stored. Only the encoder itself knows that.
  func storedKey(for name: String) -> String {
    guard keys.isSnakeCase else { return name }
    return (try? encodePart(NamedProperties(values: [name: 0])))?.members?.first?.key ?? name
  }

  /// Foundation writes `imageURL` as `image_url`, and reads that as `imageUrl`. An optional would be lost without a word.
  private func checkKeys<Model: Codable>(of json: JSON, as type: Model.Type) throws {
    func lostKey(of written: JSON, in reread: JSON?) -> String? {
      for (element, again) in zip(written.elements ?? [], reread?.elements ?? []) {
        if let key = lostKey(of: element, in: again) { return key }
      }
      for (key, value) in written.members ?? [] where !value.isNull {
        guard let again = reread?[key] else { return key }
        if let key = lostKey(of: value, in: again) { return key }
      }
      return nil
    }
    guard let reread = try? encodePart(decodePart(type, from: json)), reread.text.utf8.count < json.text.utf8.count,
      let key = lostKey(of: json, in: reread)
    else { return }
    throw ListDBError(
      .invalidInput,
      "\(type) would not read its key \(quoted(key)) back: in snake case, name a property as in imageUrl, not imageURL")
  }

  private static func explain(_ error: any Error) -> String {
    switch error as? DecodingError {
    case .keyNotFound(let key, _): return "the key \(quoted(key.stringValue)) is missing"
    case .typeMismatch(_, let context), .valueNotFound(_, let context), .dataCorrupted(let context):
      let path: String = context.codingPath.map(\.stringValue).joined(separator: ".")
      return (path.isEmpty ? "" : "at \(quoted(path)): ") + context.debugDescription
    default: return String(describing: error)
    }
  }
}

/// Encodes as a model with these properties would. A dictionary's keys would not be converted.
struct NamedProperties: Encodable {
  private struct Name: CodingKey {
    let stringValue: String
    var intValue: Int? { nil }

    init(stringValue: String) { self.stringValue = stringValue }
    init?(intValue: Int) { nil }
  }

  let values: [String: any Encodable]

  func encode(to encoder: any Encoder) throws {
    var container: KeyedEncodingContainer<Name> = encoder.container(keyedBy: Name.self)
    for (name, value) in values { try container.encode(value, forKey: Name(stringValue: name)) }
  }
}

extension JSONEncoder {
  func json(of value: some Encodable) throws -> JSON {
    let data: Data
    do {
      data = try encode(value)
    } catch {
      throw ListDBError(.invalidInput, "cannot encode \(type(of: value)) as JSON: \(error)")
    }
    return try data.withUnsafeBytes { try JSON(bytes: $0.bindMemory(to: UInt8.self)) }
  }
}

extension JSON {
  /// An object with those of the members that it lacks, at its end.
  fileprivate func adding(missing others: [(key: String, value: JSON)]) -> JSON {
    guard !others.isEmpty, firstByte == .openBrace else { return self }
    let missing: [(key: String, value: JSON)] = others.filter { self[$0.key] == nil }
    return missing.isEmpty ? self : JSON(members: (members ?? []) + missing)
  }
}
