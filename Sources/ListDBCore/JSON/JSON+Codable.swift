#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

extension JSON {
  /// Encodes a value with `JSONEncoder`, with its keys sorted.
  public init(encoding value: some Encodable) throws {
    let data: Data
    do {
      data = try JSON.encoder.encode(value)
    } catch {
      throw ListDBError(.invalidInput, "cannot encode \(type(of: value)) as JSON: \(error)")
    }
    self = try data.withUnsafeBytes { try JSON(bytes: $0.bindMemory(to: UInt8.self)) }
  }

  /// Decodes the value with `JSONDecoder`.
  public func decode<Value: Decodable>(_ type: Value.Type = Value.self) throws -> Value {
    do {
      return try JSON.decoder.decode(type, from: text.withBytes { Data(buffer: $0) })
    } catch {
      throw ListDBError(.undecodable, "cannot decode \(type): \(JSON.explain(error))")
    }
  }

  /// Decodes a JSON array in one go, which takes about half the time of decoding its elements one by one.
  package static func decode<Element: Decodable>(array text: ArraySlice<UInt8>) throws -> [Element] {
    try decoder.decode([Element].self, from: Data(text))
  }

  private static let decoder: JSONDecoder = JSONDecoder()

  private static let encoder: JSONEncoder = {
    let encoder: JSONEncoder = JSONEncoder()
    encoder.outputFormatting = [.sortedKeys, .withoutEscapingSlashes]
    return encoder
  }()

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
