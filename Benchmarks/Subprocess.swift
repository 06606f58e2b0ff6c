import Foundation
import ListDB

/// A second process, and the lines that it prints.
final class Subprocess {
  let pid: pid_t
  private let output: ByteReader
  private let pipeEnd: Int32
  private var inputEnds: [Int32] = []
  private var hasEnded: Bool = false

  /// Runs this program in one of its other roles.
  convenience init(role: String, _ arguments: String...) throws {
    try self.init([CommandLine.arguments[0], "--role", role] + arguments)
  }

  /// With `takesInput`, it reads what `send` writes. With `joinsErrors`, its standard error is among its lines.
  init(_ command: [String], takesInput: Bool = false, joinsErrors: Bool = false) throws {
    var ends: [Int32] = [0, 0]
    var actions: posix_spawn_file_actions_t = posix_spawn_file_actions_t()
    guard pipe(&ends) == 0 else { throw ListDBError(errno: errno, "make a pipe") }
    posix_spawn_file_actions_init(&actions)
    posix_spawn_file_actions_adddup2(&actions, ends[1], 1)
    if joinsErrors { posix_spawn_file_actions_adddup2(&actions, ends[1], 2) }
    if takesInput {
      inputEnds = [0, 0]
      guard pipe(&inputEnds) == 0 else { throw ListDBError(errno: errno, "make a pipe") }
      posix_spawn_file_actions_adddup2(&actions, inputEnds[0], 0)
    }
    let words: [UnsafeMutablePointer<CChar>?] = command.map { strdup($0) }
    var pid: pid_t = 0
    let result: Int32 = posix_spawnp(&pid, command[0], &actions, nil, words + [nil], environ)
    for word in words { free(word) }
    posix_spawn_file_actions_destroy(&actions)
    close(ends[1])
    guard result == 0 else { throw ListDBError(errno: result, "run \(command[0])") }
    (self.pid, pipeEnd) = (pid, ends[0])
    output = ByteReader(file: OpenFile(borrowing: ends[0], name: command[0]))
  }

  deinit {
    if !hasEnded {
      kill(pid, SIGKILL)
      waitpid(pid, nil, 0)
    }
    for end in inputEnds + [pipeEnd] { close(end) }
  }

  func send(_ line: String) throws {
    try OpenFile(borrowing: inputEnds[1], name: "a subprocess").write(Array(line.utf8) + [.lineFeed])
  }

  func line() throws -> String {
    guard let bytes = try output.readLine() else { throw ListDBError(.io, "a subprocess ended early") }
    return String(decoding: bytes, as: UTF8.self)
  }

  /// Reads up to a line that has some text.
  func skip(through text: String) throws { while try !line().contains(text) {} }

  func number() throws -> Double {
    let text: String = try line()
    guard let number = Double(text) else { throw ListDBError(.io, "a subprocess printed \(quoted(text))") }
    return number
  }

  @discardableResult
  func finish() throws -> [UInt8] {
    var bytes: [UInt8] = []
    while let line = try output.readLine() { bytes += line }
    var status: Int32 = 0
    waitpid(pid, &status, 0)
    hasEnded = true
    guard status == 0 else { throw ListDBError(.io, "a subprocess failed with status \(status)") }
    return bytes
  }

  /// A figure in kB from the process's status, such as `VmHWM`, in MB.
  func megabytes(_ field: String) throws -> Double {
    let status: String = try String(contentsOfFile: "/proc/\(pid)/status", encoding: .utf8)
    return
      (status.split(separator: "\n").first { $0.hasPrefix(field) }.flatMap { Double($0.filter(\.isNumber)) } ?? .nan)
      * 1024 / 1e6
  }

  /// The time that all its threads have run.
  func processorSeconds() -> Double {
    var (clock, time): (clockid_t, timespec) = (0, timespec())
    guard clock_getcpuclockid(pid, &clock) == 0, clock_gettime(clock, &time) == 0 else { return .nan }
    return Double(time.tv_sec) + Double(time.tv_nsec) / 1e9
  }

  /// The peak memory of a command, by GNU time. A direct child would inherit our own peak.
  static func peakMegabytes(of command: [String], folder: String) throws -> Double {
    try Subprocess(["time", "-f", "%M", "-o", "\(folder)/peak"] + command).finish()
    return (Double(try String(contentsOfFile: "\(folder)/peak", encoding: .utf8).trimmed) ?? .nan) * 1024 / 1e6
  }
}
