import CListDBSystem
import ListDB

#if canImport(Darwin)
  import Darwin
#else
  import Glibc
#endif

/// Standard output, buffered, and standard error.
@MainActor
package final class Console {
  package var wantsJSON: Bool
  package let output: OpenFile
  private let program: Program
  package let isTerminal: Bool
  private var buffer: [UInt8] = []
  private var spool: Spool?
  private var isShowingProgress: Bool = false

  private static let bufferSize: Int = 1 << 16
  /// How often to look whether our reader has gone, while there is nothing to print.
  package static let idleSeconds: Double = 2

  package init(for program: Program, wantsJSON: Bool, output: OpenFile = .standardOutput) {
    (self.program, self.wantsJSON, self.output, isTerminal) = (program, wantsJSON, output, output.isTerminal)
  }

  package static var terminalSize: (columns: Int, rows: Int) {
    var (columns, rows): (Int32, Int32) = (80, 24)
    _ = listdb_terminal_size(1, &columns, &rows)
    return (Int(columns), Int(rows))
  }

  package lazy var palette: Palette = Palette(
    isEnabled: isTerminal && environment("NO_COLOR") == nil && environment("TERM") != "dumb")

  /// Whether whoever read our output has gone.
  package var isClosed: Bool {
    // Apple's `poll` looks at a descriptor only for the events asked for, so with none it would never see a hang-up.
    var request: pollfd = .init(fd: output.descriptor, events: Int16(POLLOUT), revents: 0)
    return poll(&request, 1, 0) > 0 && request.revents & Int16(POLLERR | POLLHUP) != 0
  }

  package func surviveClosedPipe() { signal(SIGPIPE, SIG_IGN) }

  /// Prints text of ours. Users' text in it must be `escaped` already.
  package func line(_ text: String) throws {
    try write(raw: Array(text.utf8))
    try write(raw: [.lineFeed])
  }

  package func json(_ value: JSON) throws {
    try data(Array(value.text.utf8))
    try write(raw: [.lineFeed])
  }

  /// Prints the answer to an edit at once. The edits go on if nobody reads their answers any more, as after `| head`.
  package func acknowledge(_ answer: JSON) throws {
    do {
      try json(answer)
      try flush()
    } catch  where isClosed {}
  }

  /// Prints data as it is to a pipe or file. On a terminal, its control characters are escaped, in a way that
  /// leaves JSON valid.
  package func data(_ bytes: [UInt8]) throws {
    try write(raw: isTerminal ? Array(String(decoding: bytes, as: UTF8.self).escaped(keeping: "\n\t").utf8) : bytes)
  }

  package func write(raw bytes: [UInt8]) throws {
    // What is large goes out as it is, so that it is not copied and the buffer stays small.
    guard bytes.count < Console.bufferSize else {
      try flush()
      return try send(bytes)
    }
    buffer += bytes
    if buffer.count >= Console.bufferSize { try flush() }
  }

  package func flush() throws {
    defer { buffer.removeAll(keepingCapacity: true) }
    try send(buffer)
  }

  /// Holds back what `body` prints until it has returned, and drops it if `body` throws. If the disk has no room for
  /// that, it goes out as it comes.
  package func spooling(_ body: () throws -> Void) throws {
    try flush()
    spool = Spool()
    do {
      try body()
      try flush()
    } catch {
      (spool, buffer) = (nil, [])
      throw error
    }
    try releaseSpool()
  }

  /// Tells the user of something that is not a failure.
  package func note(_ text: String) {
    progress(nil)
    noteFromAnyThread(text)
  }

  package var noteFromAnyThread: @Sendable (String) -> Void {
    { [wantsJSON, name = program.name, hideSecrets = program.hideSecrets] text in
      Self.writeError(hideSecrets(wantsJSON ? (["note": JSON(string: text)] as JSON).text : "\(name): \(text)"))
    }
  }

  package func fail(_ error: ListDBError, hint: String? = nil, committed: Int? = nil) {
    try? flush()
    guard wantsJSON else {
      tell("\(program.name): \(error)")
      if let hint { tell(hint) }
      return
    }
    tell(error.json.merging(["committed": committed.map(JSON.init(int:))]).text)
  }

  /// Shows progress on a terminal, or with `nil` takes it away.
  package func progress(_ text: String?) {
    guard OpenFile.standardError.isTerminal, text != nil || isShowingProgress else { return }
    isShowingProgress = text != nil
    Console.overwriteLine(with: text ?? "")
  }

  package nonisolated static func overwriteLine(with text: String) {
    try? OpenFile.standardError.write(Array("\r\(text)\u{1B}[K".utf8))
  }

  private func send(_ bytes: [UInt8]) throws {
    do {
      if let spool { return try spool.append(bytes) }
    } catch ListDBError.Code.diskFull {
      try releaseSpool()
    }
    try output.write(bytes)
  }

  private func releaseSpool() throws {
    guard let next = exchange(&spool, with: nil)?.chunks() else { return }
    while case let chunk = try next(), !chunk.isEmpty { try output.write(chunk) }
  }

  private func tell(_ text: String) {
    progress(nil)
    Self.writeError(program.hideSecrets(text))
  }

  private nonisolated static func writeError(_ line: String) {
    try? OpenFile.standardError.write(Array(line.escaped().utf8) + [.lineFeed])
  }
}

extension ListDBError {
  package var json: JSON {
    ["error": JSON(string: code.rawValue), "message": JSON(string: description), "line": line.map(JSON.init(int:))]
  }
}

/// Colours and emphasis, or none.
package struct Palette {
  package enum Ink: String {
    case bold = "1"
    case dim = "2"
    case reverse = "7"
    case red = "31"
    case green = "32"
    case yellow = "33"
    case magenta = "35"
    case cyan = "36"
    case flash = "30;43"
  }

  package let isEnabled: Bool

  package init(isEnabled: Bool) { self.isEnabled = isEnabled }

  package func callAsFunction(_ text: String, _ ink: Ink?) -> String {
    guard isEnabled, let ink, !text.isEmpty else { return text }
    return "\u{1B}[\(ink.rawValue)m\(text)\u{1B}[0m"
  }
}
