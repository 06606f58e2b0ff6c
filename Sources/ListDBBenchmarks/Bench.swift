import Foundation
import ListDB

/// Times in seconds.
struct Samples {
  private(set) var values: [Double] = []

  mutating func add(_ seconds: Double) { values.append(seconds) }

  mutating func time(_ body: () throws -> Void) rethrows { values.append(try seconds(body)) }

  var median: Double { quantile(0.5) }
  var mean: Double { values.reduce(0, +) / Double(values.count) }
  var summary: String { "\(duration(median)), p99 \(duration(quantile(0.99)))" }

  private func quantile(_ share: Double) -> Double { values.sorted()[Int(Double(values.count - 1) * share)] }
}

func seconds(_ body: () throws -> Void) rethrows -> Double {
  let start: Double = monotonicSeconds()
  try body()
  return monotonicSeconds() - start
}

func duration(_ seconds: Double) -> String {
  seconds < 1e-3
    ? String(format: "%.1f µs", seconds * 1e6)
    : seconds < 1 ? String(format: "%.2f ms", seconds * 1e3) : String(format: "%.2f s", seconds)
}

/// One run: its sizes, its files and its table of results.
@MainActor
final class Bench {
  let isQuick: Bool
  /// The `listdb` binary to time as a whole process.
  let command: String
  let folder: String = OpenFile.temporaryPath()
  var items: Items = Items(seed: 1)
  private var loaded: Set<String> = []

  init(isQuick: Bool, command: String) throws {
    self.isQuick = isQuick
    self.command = command
    try Files.makeFolders(folder)
  }

  var large: Int { isQuick ? 10_000 : 1_000_000 }
  let small: Int = 1000

  func scaled(_ count: Int) -> Int { isQuick ? max(3, count / 100) : count }

  func name(_ count: Int) -> String { count.formatted(.number.locale(Locale(identifier: "en_US"))) }

  /// A store whose list `l` has about so many items. It is made once.
  func storePath(_ count: Int) throws -> String {
    let path: String = "\(folder)/store-\(count).db"
    if loaded.insert(path).inserted {
      try ListStore(path: path, durability: .normal).write { try $0.insert(Items(seed: 2).prefix(count), into: "l") }
    }
    return path
  }

  func baselinePath(_ count: Int) throws -> String {
    let path: String = "\(folder)/baseline-\(count).db"
    if loaded.insert(path).inserted { try Baseline(path: path).load(Items(seed: 2).prefix(count)) }
    return path
  }

  /// Reads files into the system's cache, which on some machines lets go of pages within seconds. Another process
  /// does it, since closing a database here would drop SQLite's locks.
  func warm(_ paths: String?...) throws { try Subprocess(["cksum"] + paths.compactMap { $0 }).finish() }

  func store(_ count: Int) throws -> ListStore { try ListStore(path: storePath(count), durability: .normal) }

  func freshPath() -> String { "\(folder)/\(items.id()).db" }

  func discard(_ path: String) {
    for suffix in ["", "-wal", "-shm", "-lock", "-signal"] { Files.remove(path + suffix) }
  }

  func row(_ cells: String...) {
    print("| " + cells.joined(separator: " | ") + " |")
    fflush(nil)
  }

  /// A ratio to a baseline, with the most that it may be.
  func compare(_ measure: String, _ ours: String, _ baseline: String, ratio: Double, limit: Double?) {
    row(
      measure, ours, baseline, String(format: "%.2f×", ratio),
      limit.map { "≤ \($0.formatted())×: \(ratio <= $0 ? "met" : "MISSED")" } ?? "")
  }

  func compare(_ measure: String, _ ours: Samples, with baseline: Samples, _ label: String, limit: Double?) {
    compare(measure, ours.summary, "\(label) \(baseline.summary)", ratio: ours.median / baseline.median, limit: limit)
  }

  func memory(_ measure: String, megabytes: Double, limit: Double, detail: String = "") {
    row(
      measure, String(format: "%.1f MB", megabytes), detail, "",
      "< \(Int(limit)) MB: \(megabytes < limit ? "met" : "MISSED")")
  }
}

/// A second process, and the lines that it prints.
final class Subprocess {
  let pid: pid_t
  private let output: ByteReader
  private let pipeEnd: Int32
  private var hasEnded: Bool = false

  /// Runs this program in one of its other roles.
  convenience init(role: String, _ arguments: String...) throws {
    try self.init([CommandLine.arguments[0], "--role", role] + arguments)
  }

  init(_ command: [String]) throws {
    var ends: [Int32] = [0, 0]
    var actions: posix_spawn_file_actions_t = posix_spawn_file_actions_t()
    guard pipe(&ends) == 0 else { throw ListDBError(errno: errno, "make a pipe") }
    posix_spawn_file_actions_init(&actions)
    posix_spawn_file_actions_adddup2(&actions, ends[1], 1)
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
    close(pipeEnd)
  }

  func line() throws -> String {
    guard let bytes = try output.readLine() else { throw ListDBError(.io, "a subprocess ended early") }
    return String(decoding: bytes, as: UTF8.self)
  }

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
