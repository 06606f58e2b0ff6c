import ListDBNATS
import ListDBStore

// These use JetStream's JSON, and not the client's structures, which drop the settings that are newer than the client.
extension BrokerStream {
  package struct Info {
    package let subjects: [String]
    package let replicas: Int
    /// The server that leads its replicas, in a cluster.
    package let leader: String?
    package let messages: Int
    package let bytes: Int
    package let firstSequence: Int
    package let lastSequence: Int
    /// Its `max_bytes`, if it has one.
    package let byteLimit: Int?
    /// Its `max_msg_size`, if it has one.
    package let messageLimit: Int?
    /// Whether it refuses messages once it is full. Otherwise it drops the oldest.
    package let refusesWhenFull: Bool
    fileprivate let config: JSON

    fileprivate init(_ json: JSON) {
      func count(_ key: String) -> Int { min(max(0, json["state"]?[key]?.int ?? 0), 1 << 53) }
      func limit(_ key: String) -> Int? { json["config"]?[key]?.int.flatMap { $0 > 0 ? $0 : nil } }
      config = json["config"] ?? [:]
      subjects = config["subjects"]?.elements?.compactMap(\.string) ?? []
      (replicas, leader) = (config["num_replicas"]?.int ?? 1, json["cluster"]?["leader"]?.string)
      (messages, bytes) = (count("messages"), count("bytes"))
      (firstSequence, lastSequence) = (count("first_seq"), count("last_seq"))
      (byteLimit, messageLimit) = (limit("max_bytes"), limit("max_msg_size"))
      refusesWhenFull = config["discard"] == "new"
    }
  }

  /// An error that JetStream answers with.
  private struct Refusal: Error {
    let status: Int
    let code: Int
    let text: String

    func isAny(of codes: jsErrCode...) -> Bool { codes.contains { Int($0.rawValue) == code } }

    var isForLackOfRoom: Bool {
      isAny(
        of: JSStorageResourcesExceededErr, JSAccountResourcesExceededErr, JSStreamMaxStreamBytesExceededErr,
        JSInsufficientResourcesErr, JSClusterNoPeersErr)
    }

    /// Whether it tells of the servers' present state, and not of our request or the account's limits.
    var isTransient: Bool {
      status == 503
        || isAny(
          of: JSClusterNoPeersErr, JSClusterNotLeaderErr, JSClusterNotAssignedErr, JSStreamAssignmentErr,
          JSStreamCreateErr, JSStreamUpdateErr, JSStreamNameExistErr, JSStreamNotFoundErr, JSStreamOfflineErr,
          JSStreamMoveInProgressErr)
    }
  }

  /// What a stream begins with if it must have a `max_bytes`, and the least that it grows by.
  private static let leastReservation: Int = 256 << 10

  /// `nil` if there is no such stream.
  package func info() throws -> Info? {
    do {
      return Info(try ask("INFO", [:], verb: "read"))
    } catch let refusal as Refusal {
      guard refusal.isAny(of: JSStreamNotFoundErr) else { throw error(refusal, verb: "read", code: .unavailable) }
      return nil
    }
  }

  /// Creates it in files, without limits of its own. If the account requires a `max_bytes`, it gets a small one for
  /// `reserve(bytes:)` to raise, and refuses messages past that, since the oldest may be the ones that a reader needs.
  package func create(subjects: [String], replicas: Int) throws {
    let config: JSON = [
      "name": JSON(string: name), "subjects": JSON(elements: subjects.map(JSON.init(string:))),
      "num_replicas": JSON(int: replicas), "storage": "file",
    ]
    try change("create") { verb in
      do {
        try ask("CREATE", config, verb: verb)
      } catch let refusal as Refusal where refusal.isAny(of: JSStreamMaxBytesRequiredErr) {
        let limited: JSON = config.merging(Self.reservation(of: Self.leastReservation))
        try ask("CREATE", limited.merging(["discard": "new"]), verb: verb)
      }
    }
  }

  package func setReplicas(_ count: Int) throws {
    guard let config = try info()?.config else { return }
    try change("change the replicas of") { verb in
      try ask("UPDATE", config.merging(["num_replicas": JSON(int: count)]), verb: verb)
    }
  }

  /// Raises a `max_bytes` of our own to so many bytes, or as far towards that as the account readily allows. One that
  /// an operator has set is left alone. It returns the stream as it is then, or `nil` if there is none.
  package func reserve(bytes: Int) throws -> Info? {
    let current: Info? = try info()
    guard let config = current?.config, let limit = current?.byteLimit,
      config["description"] == Self.reservation(of: limit)["description"]
    else { return current }
    return try change("raise the max_bytes of") { verb in
      var increase: Int = bytes - limit
      while increase >= Self.leastReservation {
        do {
          return Info(try ask("UPDATE", config.merging(Self.reservation(of: limit + increase)), verb: verb))
        } catch let refusal as Refusal where refusal.isForLackOfRoom {
          increase /= 2
        }
      }
      return current
    }
  }

  /// The description repeats the limit, and so shows whether anyone else has changed it.
  private static func reservation(of bytes: Int) -> JSON {
    ["max_bytes": JSON(int: bytes), "description": JSON(string: "listdb-relay set max_bytes to \(bytes)")]
  }

  /// Runs requests that change the stream, and throws `unavailable` only for a refusal that may pass.
  @discardableResult
  private func change<Value>(_ verb: String, _ body: (String) throws -> Value) throws -> Value {
    do {
      return try body(verb)
    } catch let refusal as Refusal {
      let isPastLimit: Bool = refusal.isForLackOfRoom || refusal.isAny(of: JSMaximumStreamsLimitErr)
      throw error(
        refusal, verb: verb, code: refusal.isTransient ? .unavailable : isPastLimit ? .limitExceeded : .invalidInput)
    }
  }

  @discardableResult
  private func ask(_ operation: String, _ body: JSON, verb: String) throws -> JSON {
    let (subject, action): (String, String) = ("$JS.API.STREAM.\(operation).\(name)", "\(verb) stream \(quoted(name))")
    let answer: BrokerMessage? = try connection.request(
      BrokerMessage(subject: subject, json: body), timeout: connection.timeout, action: action)
    if answer == nil { try connection.check(NATS_NO_RESPONDERS, action) }
    let json: JSON? = try? answer?.json()
    if let error = json?["error"] {
      throw Refusal(
        status: error["code"]?.int ?? 0, code: error["err_code"]?.int ?? 0,
        text: error["description"]?.string ?? error.text)
    }
    guard let json, json["config"]?.members != nil else {
      throw Refusal(status: 503, code: 0, text: "the answer was malformed")
    }
    return json
  }

  private func error(_ refusal: Refusal, verb: String, code: ListDBError.Code) -> ListDBError {
    ListDBError(code, "cannot \(verb) stream \(quoted(name)) through \(connection.url): \(refusal.text)")
  }
}
