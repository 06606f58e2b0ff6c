/// The text that a ``ModelDecoder`` is reading, and where the parts of it lie that have been asked for.
///
/// Its arrays are read for every field of every row. No access to them lasts across a call of a model's code, so they
/// need no checks for exclusivity.
final class DecoderInput {
  /// The whole value, a member of an object, or an element of an array.
  struct Part {
    /// With its quotes. Empty for an element.
    var key: Range<Int> = 0..<0
    var value: Range<Int>
    var parent: Int = 0
    var position: Int = 0
    var depth: Int = 0
    /// Whether it is being decoded as a dictionary, whose keys no key style applies to.
    var keepsKeys: Bool = false
  }

  /// The members of one object.
  struct Members {
    let object: ValueDecoder
    private let parts: Range<Int>
    /// By the names that a model knows them under. Without it, a name is compared with each stored key.
    private var byName: [String: Int]?
    private let isSnakeCase: Bool

    init(of object: ValueDecoder) throws {
      (self.object, parts) = (object, try object.input.split(object.part))
      isSnakeCase = object.input.scope.isSnakeCase && !object.input.parts[object.part].keepsKeys
      if parts.count > 32 || isSnakeCase { byName = indexNames() }
    }

    var names: some Collection<String> { (byName ?? indexNames()).keys }

    /// As in Foundation, the first of several members with one key counts.
    @inline(__always)
    func member(named name: String) -> ValueDecoder? {
      var part: Int? = if let byName { byName[name] } else { search(for: name) }
      // `image_url` is read as `imageUrl`, but is also what `imageURL` is written as.
      if part == nil && isSnakeCase { part = byName?[SnakeCase.name(forKey: SnakeCase.key(forName: name))] }
      if part == nil { object.input.missedNames?.insert(name) }
      return part.map { ValueDecoder(input: object.input, part: $0) }
    }

    private func search(for name: String) -> Int? {
      name.withBytes { spelled in
        // Other names may be stored with escapes, or with their accents composed otherwise.
        let isPlain: Bool = spelled.allSatisfy { $0 < 0x80 && !JSONString.needsEscape($0) }
        return isPlain ? object.input.firstPart(among: parts, withKey: spelled) : indexNames()[name]
      }
    }

    private func indexNames() -> [String: Int] {
      Dictionary(parts.lazy.map { (object.input.name(of: $0), $0) }) { first, _ in first }
    }
  }

  @exclusivity(unchecked) var scope: CodingScope
  /// The whole value comes first.
  @exclusivity(unchecked) var parts: [Part] = []
  @exclusivity(unchecked) private var text: [UInt8] = []
  /// The names that a model has asked for in vain, if anyone wants to know.
  @exclusivity(unchecked) var missedNames: Set<String>?

  init(scope: CodingScope) { self.scope = scope }

  var coding: ListCoding { scope.coding }

  func load(_ json: Bytes) {
    text.removeAll(keepingCapacity: true)
    text.append(contentsOf: json)
    parts.removeAll(keepingCapacity: true)
    parts.append(Part(value: 0..<json.count))
  }

  @inline(__always)
  func withText<Result>(of part: Int, _ body: (Bytes) -> Result) -> Result {
    text.withUnsafeBufferPointer { body($0.part(parts[part].value)) }
  }

  /// Finds the members of an object, or the elements of an array, and returns their places in ``parts``.
  func split(_ parent: Int) throws -> Range<Int> {
    let (start, depth, first): (Int, Int, Int) = (parts[parent].value.lowerBound, parts[parent].depth, parts.count)
    guard depth < Limits.valueDepth else { throw Limits.tooDeep }
    withText(of: parent) { json in
      JSON.forEachPartRange(of: json) { key, value in
        parts.append(
          Part(
            key: key.shifted(by: start), value: value.shifted(by: start), parent: parent, position: parts.count - first,
            depth: depth + 1))
      }
    }
    return first..<parts.count
  }

  /// Adds a part that stands where another does, and has a model's value as its coding brings it up to date.
  func addUpgraded(_ part: Int) throws -> Int {
    let stored: JSON = try withText(of: part) { bytes in Result { try JSON(bytes: bytes) } }.get()
    let start: Int = text.count
    text.append(try coding.upgraded(stored.markedAsLegacy(if: coding.isForLegacyValue)).text)
    parts.append(parts[part])
    parts[parts.count - 1].value = start..<text.count
    return parts.count - 1
  }

  /// Adds a part that reads as `null`, for a member that is missing.
  func addNull(in parent: Int) -> Int {
    text.append("null")
    parts.append(Part(value: text.count - 4..<text.count, parent: parent, depth: parts[parent].depth + 1))
    return parts.count - 1
  }

  func path(to part: Int) -> [any CodingKey] {
    guard parts[part].depth > 0 else { return [] }
    let key: AnyKey =
      parts[part].key.isEmpty ? AnyKey(intValue: parts[part].position) : AnyKey(stringValue: name(of: part))
    return path(to: parts[part].parent) + [key]
  }

  private func firstPart(among candidates: Range<Int>, withKey name: Bytes) -> Int? {
    text.withUnsafeBufferPointer { text in
      candidates.first { part in
        let key: Range<Int> = parts[part].key
        return key.count == name.count + 2 && sameBytes(text.part(key.lowerBound + 1..<key.upperBound - 1), name)
      }
    }
  }

  private func name(of part: Int) -> String {
    let stored: String = text.withUnsafeBufferPointer { JSONString.decode($0.part(parts[part].key)) }
    return scope.isSnakeCase && !parts[parts[part].parent].keepsKeys ? SnakeCase.name(forKey: stored) : stored
  }
}
