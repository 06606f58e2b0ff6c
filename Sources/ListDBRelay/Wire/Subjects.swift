import ListDB
import ListDBCommandLine

/// The subjects of one stream. Its name is the only text of the user's in them, and must be a plain word.
struct Subjects: Sendable {
  let stream: String

  init(stream: String) throws {
    guard stream.wholeMatch(of: /[A-Za-z0-9_-]{1,64}/.matchingSemantics(.unicodeScalar)) != nil else {
      throw UsageError("--stream must be 1 to 64 ASCII letters, digits, - or _, not \(quoted(stream))")
    }
    self.stream = stream
  }

  /// Those that the stream keeps.
  var stored: [String] { [feed, home] }
  /// Commits and snapshots, as ``FeedPart``s.
  var feed: String { subject("feed") }
  /// A ``HomeState``, when a home starts and after each snapshot.
  var home: String { subject("home") }

  /// The same every second, while the home runs.
  var pulse: String { subject("pulse") }
  /// A request for the same.
  var status: String { subject("status") }
  /// A ``SnapshotRequest``.
  var snapshot: String { subject("snapshot") }
  /// An ``EditRequest``.
  var edit: String { subject("edit") }

  /// Devices' edits, as ``OutboxPart``s. They have a stream of their own, which the home empties as it goes.
  var outbox: String { subject("outbox") }
  /// No name that a user can give has a plus.
  var outboxStream: String { stream + "+outbox" }

  private func subject(_ word: String) -> String { "listdb.\(stream).\(word)" }
}
