extension Record {
  /// Applies a JSON merge patch to the value. Where RFC 7386 has fields replace something that is no object, it throws.
  package mutating func merge(_ patch: JSON) throws {
    guard patch.firstByte == .openBrace else {
      throw ListDBError(.invalidInput, "a patch must be an object of the fields to change, not \(patch.excerpt)")
    }
    guard let (path, erased) = value.firstPart(erasedBy: patch) else {
      value = value.merging(patch)
      return
    }
    let subject: String = (path.isEmpty ? "" : "the field \(ListField(keys: path)) of ") + "item \(quoted(id))"
    throw ListDBError(
      .invalidInput,
      "\(subject) is \(erased.excerpt), and merging fields into that would erase it; replace it with an object instead")
  }
}

extension JSON {
  /// The start of its text, for a message.
  package var excerpt: String {
    String(decoding: text.utf8.prefix(60), as: UTF8.self) + (text.utf8.count > 60 ? "…" : "")
  }

  /// The first part that is no object though the patch has one there. A field that is null has nothing to lose.
  fileprivate func firstPart(erasedBy patch: JSON) -> (path: [String], value: JSON)? {
    guard firstByte == .openBrace else { return ([], self) }
    let nested: [(key: String, value: JSON)] = (patch.members ?? []).filter { $0.value.firstByte == .openBrace }
    guard !nested.isEmpty else { return nil }
    var fields: [ListDBCore.Key: JSON] = [:]
    for (key, value) in members ?? [] { fields[.init(key)] = value }
    for (key, inner) in nested {
      guard let found = fields[.init(key)]?.nonNull?.firstPart(erasedBy: inner) else { continue }
      return ([key] + found.path, found.value)
    }
    return nil
  }
}

extension JSON {
  /// An object without one of its members.
  package func removing(_ key: String) -> JSON { merging(JSON(members: [(key, .null)])).markedAsLegacy(if: isLegacy) }
}
