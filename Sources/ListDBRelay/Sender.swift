import ListDB
import ListDBBroker
import ListDBCommandLine

extension ListDBError.Code {
  /// An edit was sent, and no answer came in time.
  static let unknownOutcome: Self = .init(rawValue: "unknown_outcome")
}

/// `listdb-relay apply`. It sends one edit at a time, again and again until the home answers. The home tells a retry by
/// the input's key and the edit's number.
@MainActor
final class Sender {
  private let call: Invocation
  private let link: Link
  private let key: String
  private let run: String = generateID()
  private let input: ByteReader
  private var connection: BrokerConnection?
  /// The line and the edit that were read last, and a digest of all edits so far.
  private var line: Int = 0
  private var number: Int = 0
  private var digest: UInt64 = 0

  /// How long the first try waits. Each later one waits twice as long, for a slow link or a busy home.
  private static let firstWait: Double = 1
  /// Long enough for a cluster to choose a new leader.
  private static let defaultTimeout: Double = 30

  init(_ call: Invocation) throws {
    (self.call, link, key) = (call, try Link(call), call.arguments.text("key") ?? run)
    guard SenderMark.isName(key) else {
      throw UsageError("--key must be a line of 1 to \(SenderMark.nameLimit) bytes")
    }
    let path: String = call.positionals.first ?? "-"
    input = ByteReader(file: path == "-" ? .standardInput : try OpenFile(path: path, .read))
  }

  func sendAll() throws {
    call.console.surviveClosedPipe()
    try PartialFailure.counting("line") { committed in
      while let edits = try nextEdits() {
        let request: EditRequest = .init(
          key: key, run: run, number: number, digest: digestText, author: call.author, edits: edits)
        let mark: SenderMark = try atLine(line) { try deliver(request) }
        try readOn(to: mark)
        committed = number
        let answer: JSON = ["revision": JSON(int: mark.revision), "repeated": mark.run == run ? nil : true]
        for _ in request.number...number { try call.console.acknowledge(answer) }
      }
    }
  }

  private var digestText: String { String(digest, radix: 16) }

  private func nextEdits() throws -> JSON? {
    guard let edits = try input.readJSONLine(counting: &line) else { return nil }
    number += 1
    digest = edits.text.withBytes { $0.fingerprint(seed: digest) }
    return edits
  }

  /// Passes the edits that an earlier run has had applied, and checks that they were the same.
  private func readOn(to mark: SenderMark) throws {
    while number < mark.number, try nextEdits() != nil {}
    guard number == mark.number, digestText == mark.digest else {
      throw ListDBError(
        .conflict,
        "the key \(quoted(key)) has been used for \(counted(mark.number, "edit")) that this input does not begin with; give other input another key"
      )
    }
  }

  private func deliver(_ request: EditRequest) throws -> SenderMark {
    let message: BrokerMessage = .init(subject: link.subjects.edit, json: request.json)
    let deadline: Deadline = .init(seconds: call.arguments.has("timeout") ? call.timeout : Self.defaultTimeout)
    var (wait, mayHaveArrived, cause): (Double, Bool, String) = (Self.firstWait, false, "")
    repeat {
      var isSent: Bool = false
      let answer: BrokerMessage?
      do {
        let connection: BrokerConnection = try openConnection(for: message)
        isSent = true
        answer = try connection.request(message, timeout: min(wait, deadline.remaining))
        cause = "no home of stream \(quoted(link.subjects.stream)) is running and able to publish"
      } catch let error as ListDBError
        where error.code == .unavailable || (error.code == .accessDenied && mayHaveArrived)
      {
        (connection, answer, cause) = (nil, nil, error.message)
        if isSent { (mayHaveArrived, wait) = (true, 2 * wait) }
      }
      if let answer, let mark = try outcome(in: answer) { return mark }
      if answer != nil { (mayHaveArrived, cause) = (true, "the answer was malformed") }
      pause(microseconds: 100_000)
    } while !deadline.hasPassed
    let remedy: String = "send the same input again with --key \(quoted(key))"
    guard mayHaveArrived else {
      throw ListDBError(
        .unavailable, "this edit did not reach the home: \(cause)" + (number > 1 ? "; to go on, \(remedy)" : ""))
    }
    throw ListDBError(
      .unknownOutcome,
      "it is not known whether this edit was applied: \(cause); to settle that, \(remedy)"
    )
  }

  private func openConnection(for message: BrokerMessage) throws -> BrokerConnection {
    let open: BrokerConnection = try connection.flatMap { $0.isOpen ? $0 : nil } ?? link.connect()
    connection = open
    guard message.payload.count <= open.messageLimit else {
      throw ListDBError(
        .limitExceeded,
        "this edit makes a message of \(message.payload.count) bytes; the server's max_payload is \(open.messageLimit)")
    }
    return open
  }

  /// Throws the home's error. `nil` means that the answer is malformed.
  private func outcome(in answer: BrokerMessage) throws -> SenderMark? {
    let json: JSON? = try? answer.json()
    guard let code = json?["error"]?.string else { return SenderMark(json: json) }
    throw ListDBError(ListDBError.Code(rawValue: code), json?["message"]?.string ?? code)
  }
}
