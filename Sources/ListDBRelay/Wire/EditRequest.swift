import ListDB
import ListDBBroker

/// A line of `apply` on its way to the home, with all that tells a retry from a new edit.
struct EditRequest: Sendable {
  /// The name of the sender's input, which later runs may share.
  let key: String
  /// The name of this run.
  let run: String
  /// Which edit of the input it is, from 1.
  let number: Int
  /// Of the input up to and including this edit.
  let digest: String
  let author: String?
  let edits: JSON

  func turn(after last: SenderMark?) -> Turn {
    Turn(of: number, following: Turn.Place(number - 1), whenAt: last?.place ?? Turn.Place(0))
  }

  var json: JSON {
    [
      "key": JSON(string: key), "run": JSON(string: run), "number": JSON(int: number), "digest": JSON(string: digest),
      "author": author.map(JSON.init(string:)), "edits": edits,
    ]
  }
}

extension EditRequest {
  init(_ message: BrokerMessage) throws {
    let fields: Fields = try .init(message.json(), role: "an edit's message")
    func name(_ key: String) throws -> String {
      let text: String = try fields.need(key, fields.string)
      guard SenderMark.isName(text) else {
        throw ListDBError(.invalidInput, "\(quoted(key)) must be a line of 1 to \(SenderMark.nameLimit) bytes")
      }
      return text
    }
    guard let number = try fields.need("number", fields.int).ifExact, number > 0 else {
      throw ListDBError(.invalidInput, #""number" must count from 1"#)
    }
    try self.init(
      key: name("key"), run: name("run"), number: number, digest: name("digest"), author: fields.string("author"),
      edits: fields.need("edits") { fields[$0] })
  }
}
