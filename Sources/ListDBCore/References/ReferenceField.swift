/// Reads and takes out the ids that values have in a field. A path through an array means all its elements.
package struct ReferenceField: Sendable {
  private let keys: [Key]
  /// The same as compact JSON spells them.
  private let literals: [[UInt8]]

  package init(_ field: ListField) {
    keys = field.steps.map(\.key)
    literals = keys.map { Array(JSON(string: $0.text).text.utf8) }
  }

  /// Visits the ids in their order, and returns whether there is an array on the way.
  ///
  /// What is neither text nor a number is given as its JSON, so that it dangles and is named.
  @discardableResult
  package func forEachID(in value: Bytes, _ body: (String) -> Void) -> Bool { visit(value, from: 0, body) }

  /// Each id once, in the spelling of ``Swift/String/linkID``.
  package func linkIDs(in value: JSON) -> Set<Key> {
    var ids: Set<Key> = []
    value.text.withBytes { _ = forEachID(in: $0) { ids.insert($0.linkID) } }
    return ids
  }

  /// The value without some ids: they leave an array, and anywhere else become null.
  package func clearing(_ value: JSON, where isUnwanted: (String) throws -> Bool) rethrows -> JSON {
    func cleared(_ part: JSON, from step: Int, mayBeArray: Bool = true) throws -> JSON? {
      if mayBeArray, let elements = part.elements {
        return JSON(elements: try elements.compactMap { try cleared($0, from: step, mayBeArray: false) })
      }
      guard step < keys.count else { return try part.text.withBytes(Self.id).map(isUnwanted) == true ? nil : part }
      guard let members = part.members else { return part }
      return JSON(
        members: try members.map { ($0, Key($0) == keys[step] ? try cleared($1, from: step + 1) ?? .null : $1) })
    }
    return try cleared(value, from: 0) ?? .null
  }

  /// `nil` for null and for empty text, which is what a blank cell becomes.
  static func id(spelled json: Bytes) -> String? {
    guard !json.isEmpty, json[0] != UInt8(ascii: "n") else { return nil }
    let id: String = json[0] == .quote ? JSONString.decode(json) : String(decoding: json, as: UTF8.self)
    return id.isEmpty ? nil : id
  }

  private func visit(_ value: Bytes, from step: Int, mayBeArray: Bool = true, _ body: (String) -> Void) -> Bool {
    if mayBeArray && value.first == .openBracket {
      JSON.forEachPart(of: value) { _ = visit($1, from: step, mayBeArray: false, body) }
      return true
    }
    guard step < keys.count else {
      Self.id(spelled: value).map(body)
      return false
    }
    guard value.first == .openBrace else { return false }
    var member: Bytes = .init(start: nil, count: 0)
    literals[step].withUnsafeBufferPointer { literal in
      JSON.forEachPart(of: value) { if sameBytes($0, literal) { member = $1 } }
    }
    return visit(member, from: step + 1, body)
  }
}

extension String {
  /// One spelling for all that are the same id: a UUID is in capitals.
  package var linkID: Key { Key(otherUUIDCase.map { Swift.min($0, self) } ?? self) }
}
