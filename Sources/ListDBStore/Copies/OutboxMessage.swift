/// Some edits of an outbox on their way to the home, in order. It is a line of `listdb apply`, whose `op` is `merge`.
package struct OutboxMessage {
  /// Which edit of which sender something is.
  struct Label {
    let sender: String
    let number: Int
    let digest: String

    var place: Turn.Place { Turn.Place(number, digest: digest) }
    var json: JSON { ["sender": JSON(string: sender), "number": JSON(int: number), "digest": JSON(string: digest)] }
  }

  /// The home that they are for, and the only lists that they may reach, unless the device copies all.
  let source: String
  let lists: Set<Key>?
  /// What the first edit follows, unless it is its sender's first.
  let previous: Label?
  let edits: [(label: Label, edit: OutboxEdit)]

  package static func isOne(_ json: JSON) -> Bool { json["op"] == "merge" }

  /// `edits` are as the outbox has them.
  static func json(from state: OutboxState, after previous: Label?, edits: [(label: Label, edit: JSON)]) -> JSON {
    let labelled: [JSON] = edits.map {
      JSON(trusted: $0.json.text.utf8.dropLast() + [.comma] + $1.text.utf8.dropFirst())
    }
    return [
      "op": "merge", "source": state.source.map(JSON.init(string:)), "lists": state.lists.map(JSON.init(keys:)),
      "after": previous?.json, "edits": JSON(elements: labelled),
    ]
  }
}

extension OutboxMessage {
  package init(_ json: JSON) throws {
    let fields: Fields = try .init(json, role: "a copy's message")
    guard fields["op"] == "merge" else { throw ListDBError(.invalidInput, "this is no message of an outbox") }
    try self.init(
      source: fields.need("source", fields.string), lists: fields["lists"]?.keys.map(Set.init),
      previous: fields["after"].map { try Label(Fields($0, role: "an edit")) },
      edits: fields.need("edits", fields.array).map { json in
        let edit: Fields = try .init(json, role: "an edit")
        return try (Label(edit), OutboxEdit(edit))
      })
  }
}

extension OutboxMessage.Label {
  init(_ row: OutboxTable.Row) { self.init(sender: row.sender, number: row.number, digest: row.digest) }

  fileprivate init(_ fields: Fields) throws {
    try self.init(
      sender: fields.need("sender", fields.string), number: fields.need("number", fields.int),
      digest: fields.need("digest", fields.string))
    guard SenderMark.isName(sender), SenderMark.isName(digest), (1..<1 << 53).contains(number) else {
      throw ListDBError(.invalidInput, "an edit's sender, number or digest is malformed")
    }
  }
}
