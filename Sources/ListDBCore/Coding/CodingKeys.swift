#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// A key of any name, or the index of an element.
struct AnyKey: CodingKey {
  let stringValue: String
  let intValue: Int?

  init(stringValue: String) { (self.stringValue, intValue) = (stringValue, nil) }
  /// It is spelled as Foundation spells it.
  init(intValue: Int) { (stringValue, self.intValue) = ("Index \(intValue)", intValue) }
}

/// The cause of an error in coding, with the place in the value that it is about.
func explain(_ cause: String, at path: [any CodingKey]) -> String {
  let steps: [String] = path.map { ($0 as? AnyKey)?.intValue?.description ?? $0.stringValue }
  return path.isEmpty ? cause : "at \(quoted(steps.joined(separator: "."))): \(cause)"
}

/// A dictionary whose keys are stored as they are, whatever the key style.
protocol StringKeyed {}
extension Dictionary: StringKeyed where Key == String {}

/// Encodes as a model with these properties would.
///
/// Unchecked because the values are a coding's constants, which are only ever encoded.
struct NamedProperties: Encodable, @unchecked Sendable {
  let values: [String: any Encodable]

  func encode(to encoder: any Encoder) throws {
    var container: KeyedEncodingContainer<AnyKey> = encoder.container(keyedBy: AnyKey.self)
    for (name, value) in values { try container.encode(value, forKey: AnyKey(stringValue: name)) }
  }
}

/// Converts between the names of properties and keys in snake case.
///
/// Foundation's rules for that are not public, and stored keys have to go on following them. So it is asked, once for each name.
enum SnakeCase {
  private struct FirstName: Decodable {
    let name: String?

    init(from decoder: any Decoder) throws {
      name = try decoder.container(keyedBy: AnyKey.self).allKeys.first?.stringValue
    }
  }

  private static let keys: Locked<[Key: String]> = .init([:])
  private static let names: Locked<[Key: String]> = .init([:])

  static func key(forName name: String) -> String {
    convert(name, rememberedIn: keys) {
      let encoder: JSONEncoder = .init()
      encoder.keyEncodingStrategy = .convertToSnakeCase
      return try JSON(
        parsing: String(decoding: encoder.encode(NamedProperties(values: [joiningPlurals(in: name): 0])), as: UTF8.self)
      )
      .members?.first?.key
    }
  }

  static func name(forKey key: String) -> String {
    convert(key, rememberedIn: names) {
      let decoder: JSONDecoder = .init()
      decoder.keyDecodingStrategy = .convertFromSnakeCase
      return try decoder.decode(FirstName.self, from: Data(JSON(members: [(key, 0)]).text.utf8)).name
    }
  }

  /// Foundation would write `imageURLs` as `image_ur_ls`, and nobody else does.
  private static func joiningPlurals(in name: String) -> String {
    var bytes: [UInt8] = Array(name.utf8)
    func isCapital(_ offset: Int) -> Bool {
      bytes.indices.contains(offset) && bytes[offset] != bytes[offset].lowerCased
    }
    for end in bytes.indices where bytes[end] == UInt8(ascii: "s") && (end + 1 == bytes.count || isCapital(end + 1)) {
      for offset in (0..<end).reversed().prefix(while: { isCapital($0) && isCapital($0 - 1) }) {
        bytes[offset] = bytes[offset].lowerCased
      }
    }
    return String(decoding: bytes, as: UTF8.self)
  }

  private static func convert(_ text: String, rememberedIn cache: Locked<[Key: String]>, _ ask: () throws -> String?)
    -> String
  {
    if let known = cache.withLock({ $0[Key(text)] }) { return known }
    let converted: String = (try? ask()) ?? text
    // Keys can be data, so only so many short ones are kept.
    guard text.utf8.count <= 256 else { return converted }
    cache.withLock { known in
      if known.count >= 4096 { known = [:] }
      known[Key(text)] = converted
    }
    return converted
  }
}
