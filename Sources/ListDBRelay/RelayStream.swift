import ListDB
import ListDBBroker

/// A stream of ours on one connection, and what it tells of its home.
struct RelayStream {
  let subjects: Subjects
  let broker: BrokerStream

  /// How long a running home has to say so.
  private static let statusSeconds: Double = 2

  init(subjects: Subjects, on connection: BrokerConnection) throws {
    (self.subjects, broker) = (subjects, try BrokerStream(named: subjects.stream, on: connection))
  }

  var name: String { subjects.stream }
  var connection: BrokerConnection { broker.connection }

  /// `nil` if there is no such stream. It throws for one that is in other use, which must never be trimmed.
  func info() throws -> BrokerStream.Info? {
    guard let info = try broker.info() else { return nil }
    guard Set(info.subjects) == Set(subjects.stored) else {
      throw ListDBError(.conflict, "stream \(quoted(name)) has other subjects than a relay's; choose another name")
    }
    return info
  }

  func requireInfo() throws -> BrokerStream.Info {
    guard let info = try info() else {
      throw ListDBError(.unavailable, "there is no stream \(quoted(name)), until a home publishes it")
    }
    return info
  }

  func openOutbox() throws -> BrokerStream { try BrokerStream(named: subjects.outboxStream, on: connection) }

  /// What the last home wrote of itself.
  func claim() throws -> HomeState? { HomeState(try broker.lastMessage(on: subjects.home)) }

  /// What a home says now, or `nil` if none answers.
  func runningHome() -> HomeState? {
    HomeState(
      try? connection.request(BrokerMessage(subject: subjects.status, payload: []), timeout: Self.statusSeconds))
  }

  /// The headers of the feed's last message, unless that is malformed.
  func lastPart() throws -> FeedPart? { FeedPart(of: try broker.lastMessage(on: subjects.feed)) }
}
