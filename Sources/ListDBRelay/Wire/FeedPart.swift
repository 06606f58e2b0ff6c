import ListDB
import ListDBBroker

/// What a message's headers say of it: which commit or snapshot it is a part of. The payloads of all the parts, in
/// order, are the lines that `listdb tail --json` prints for that.
struct FeedPart: Equatable {
  /// Where the commit or snapshot leads.
  let place: FeedPlace
  /// The cursor that a commit follows. A snapshot has none.
  let after: Cursor?
  /// From 1 to `count`.
  var number: Int
  let count: Int

  /// The most that the headers add to a message.
  static let headerBytes: Int = 512

  var isSnapshot: Bool { after == nil }
  var isLast: Bool { number == count }

  /// Where a feed that ends with this part leads. `nil` within a snapshot.
  var completedPlace: FeedPlace? { isLast ? place : after.map(place.at) }

  var headers: [String: String] {
    var headers: [String: String] = [
      "ListDB-Term": String(place.term), "ListDB-Epoch": String(place.epoch), "ListDB-Cursor": place.cursor.description,
      "ListDB-Part": "\(number)/\(count)",
    ]
    headers["ListDB-After"] = after?.description
    return headers
  }
}

extension FeedPart {
  /// `nil` if a header is missing or malformed.
  init?(of message: BrokerMessage?) {
    guard let headers = message?.headers,
      let place = FeedPlace(
        term: headers["ListDB-Term"].flatMap { Int($0) }, epoch: headers["ListDB-Epoch"].flatMap { Int($0) },
        cursor: headers["ListDB-Cursor"]),
      let (number, count) = message?.partNumbers
    else { return nil }
    let after: Cursor? = headers["ListDB-After"].flatMap(Cursor.init)
    guard after != nil || headers["ListDB-After"] == nil else { return nil }
    self.init(place: place, after: after, number: number, count: count)
  }
}

extension BrokerMessage {
  /// Its place among the parts of something, from 1, and their number. `nil` if that header is missing or malformed.
  var partNumbers: (number: Int, count: Int)? {
    guard let numbers = headers["ListDB-Part"]?.split(separator: "/"), numbers.count == 2, let number = Int(numbers[0]),
      let count = Int(numbers[1])?.ifExact, 1 <= number, number <= count
    else { return nil }
    return (number, count)
  }
}

extension BrokerStream {
  /// The most payload that one part can have, by the server's and the stream's limits.
  func partBytes(given info: Info) throws -> Int {
    let bytes: Int =
      min(connection.messageLimit, info.messageLimit ?? .max, BrokerStream.messageLimit) - FeedPart.headerBytes
    guard bytes >= FeedPart.headerBytes else {
      throw ListDBError(
        .limitExceeded,
        "the server's max_payload and the stream's max_msg_size must be at least \(2 * FeedPart.headerBytes) bytes")
    }
    return bytes
  }
}
