/// The members of a JSON object from a user, read by name and type, with errors that name the field.
package struct Fields {
  private let members: [(key: String, value: JSON)]
  private let role: String

  /// `role` says what the object is, as in "an edit".
  package init(_ json: JSON, role: String) throws {
    guard let members = json.members else {
      throw ListDBError(.invalidInput, "\(role) must be a JSON object, not \(json.excerpt)")
    }
    self.init(members: members, role: role)
  }

  package init(members: [(key: String, value: JSON)], role: String) {
    self.members = members
    self.role = role
  }

  package func allow(only known: [String], passingOver ignored: [String] = []) throws {
    for (position, member) in members.enumerated() {
      guard known.contains(member.key) || ignored.contains(member.key) else {
        throw ListDBError(
          .invalidInput, "unknown field \(quoted(member.key)) in \(role); it takes \(known.joined(separator: ", "))")
      }
      if members[..<position].contains(where: { $0.key == member.key }) {
        throw ListDBError(.invalidInput, "the field \(quoted(member.key)) appears twice in \(role)")
      }
    }
  }

  package subscript(key: String) -> JSON? { members.last { $0.key == key }?.value }

  package func int(_ key: String) throws -> Int? { try read(key, "an integer") { $0.int } }
  package func string(_ key: String) throws -> String? { try read(key, "a string") { $0.string } }
  package func id(_ key: String) throws -> String? { try read(key, "a string or an integer") { $0.idText } }
  package func bool(_ key: String) throws -> Bool? { try read(key, "true or false") { $0.bool } }
  package func array(_ key: String) throws -> [JSON]? { try read(key, "an array") { $0.elements } }

  func cursor(_ key: String) throws -> Cursor? {
    try read(key, "a revision or a cursor") { Cursor($0.string ?? $0.text) }
  }

  package func need<Value>(_ key: String, _ read: (String) throws -> Value?) throws -> Value {
    guard let value = try read(key) else { throw ListDBError(.invalidInput, "\(role) needs the field \(quoted(key))") }
    return value
  }

  /// A missing field and `null` both read as `nil`.
  private func read<Value>(_ key: String, _ expected: String, _ convert: (JSON) -> Value?) throws -> Value? {
    guard let json = self[key]?.nonNull else { return nil }
    guard let value = convert(json) else {
      throw ListDBError(.invalidInput, "\(quoted(key)) in \(role) must be \(expected), not \(json.excerpt)")
    }
    return value
  }
}
