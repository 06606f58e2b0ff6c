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

  static let nameLimit: Int = 256

  static func isName(_ text: String) -> Bool {
    (1...nameLimit).contains(text.utf8.count) && text.utf8.allSatisfy { $0 >= .space }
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
      guard Self.isName(text) else {
        throw ListDBError(.invalidInput, "\(quoted(key)) must be a line of 1 to \(Self.nameLimit) bytes")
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

/// How far the input with some key has been applied. It is the home's answer to an edit, and is kept for the retries.
struct SenderMark: Sendable {
  let key: String
  /// The request that was applied last.
  var run: String = ""
  var number: Int = 0
  var digest: String = ""
  /// The revision that has it, in the store that keeps this mark.
  var revision: Int = 0
  /// In microseconds, by the home's clock.
  var time: Int = microsecondsNow
  /// The run that ended at a bad edit, and its error. A late retry gets the same error, though it might succeed by now.
  var refusal: (run: String, error: JSON)?

  var json: JSON {
    [
      "key": JSON(string: key), "run": JSON(string: run), "number": JSON(int: number), "digest": JSON(string: digest),
      "revision": JSON(int: revision), "time": JSON(int: time),
      "refusal": refusal.map { ["run": JSON(string: $0.run), "error": $0.error] },
    ]
  }

  func at(revision: Int) -> SenderMark {
    var mark: SenderMark = self
    mark.revision = revision
    return mark
  }
}

extension SenderMark {
  /// `nil` if it is malformed.
  init?(json: JSON?) {
    guard let json, let fields = try? Fields(json, role: "a sender's mark"), let key = fields["key"]?.string,
      EditRequest.isName(key), let run = fields["run"]?.string, let number = fields["number"]?.int,
      let digest = fields["digest"]?.string, let revision = fields["revision"]?.int, let time = fields["time"]?.int
    else { return nil }
    self.init(key: key, run: run, number: number, digest: digest, revision: revision, time: time)
    if let run = fields["refusal"]?["run"]?.string, let error = fields["refusal"]?["error"] { refusal = (run, error) }
  }
}
