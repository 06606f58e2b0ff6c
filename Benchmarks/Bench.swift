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

/// The processor time that this thread has had.
func threadSeconds() -> Double {
  var time: timespec = .init()
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time)
  return Double(time.tv_sec) + Double(time.tv_nsec) / 1e9
}

/// Lets the main actor work until something has come about.
func runMainLoop(until isDone: () -> Bool) {
  while !isDone() { _ = RunLoop.main.run(mode: .default, before: Date(timeIntervalSinceNow: 1)) }
}

func size(_ bytes: Int) -> String { String(format: "%.1f MB", Double(bytes) / 1e6) }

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
  /// The stores that the benchmarks of queries have made, and delete when they are done.
  var episodePaths: [String] = []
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

  /// The pages in use, also those that are still in the write-ahead log.
  func fileBytes(_ path: String) throws -> Int {
    try Connection(path: path).sql(
      "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    ).number()
  }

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
