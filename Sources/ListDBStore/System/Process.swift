#if canImport(Darwin)
  import Darwin
#else
  import Glibc
#endif

/// A moment on the monotonic clock.
package struct Deadline: Sendable {
  private let end: Double

  package init(seconds: Double) { end = monotonicSeconds() + seconds }

  package var remaining: Double { end - monotonicSeconds() }
  package var hasPassed: Bool { !(remaining > 0) }
}

package func monotonicSeconds() -> Double {
  var time: timespec = timespec()
  clock_gettime(CLOCK_MONOTONIC, &time)
  return Double(time.tv_sec) + Double(time.tv_nsec) / 1e9
}

package func wallClockNanoseconds() -> Int {
  var time: timespec = timespec()
  clock_gettime(CLOCK_REALTIME, &time)
  return time.tv_sec * 1_000_000_000 + time.tv_nsec
}

package func pause(microseconds: Int) { usleep(useconds_t(microseconds)) }

package func environment(_ name: String) -> String? {
  getenv(name).map { String(cString: $0) }.flatMap { $0.isEmpty ? nil : $0 }
}

/// What commits and feeds say of the process that made them.
package enum ThisProcess {
  package static let host: String = {
    var name: [CChar] = .init(repeating: 0, count: 257)
    gethostname(&name, name.count - 1)
    return String(decoding: name.prefix { $0 != 0 }.map(UInt8.init(truncatingIfNeeded:)), as: UTF8.self)
  }()
  static let id: Int = Int(getpid())
  static let name: String = CommandLine.arguments.first?.split(separator: "/").last.map(String.init) ?? "unknown"
}

/// Milliseconds since 1970 as `2026-12-25T10:00:00.000Z`, or in local time and without the letters.
package func timestamp(milliseconds: Int, isLocal: Bool = false) -> String {
  var seconds: time_t = time_t(milliseconds / 1000)
  var parts: tm = tm()
  _ = isLocal ? localtime_r(&seconds, &parts) : gmtime_r(&seconds, &parts)
  func padded(_ number: some BinaryInteger, _ width: Int = 2) -> String {
    String(repeating: "0", count: max(0, width - String(number).count)) + String(number)
  }
  let day: String = "\(padded(Int(parts.tm_year) + 1900, 4))-\(padded(parts.tm_mon + 1))-\(padded(parts.tm_mday))"
  let time: String =
    "\(padded(parts.tm_hour)):\(padded(parts.tm_min)):\(padded(parts.tm_sec)).\(padded(milliseconds % 1000, 3))"
  return isLocal ? "\(day) \(time)" : "\(day)T\(time)Z"
}

/// Tells the developer of something that the program has given no way to report.
package func warn(_ message: String) {
  _ = "ListDB: \(message)\n".withBytes { write(STDERR_FILENO, $0.baseAddress, $0.count) }
}

package func wallClockMilliseconds() -> Int { wallClockNanoseconds() / 1_000_000 }
package func wallClockMicroseconds() -> Int { wallClockNanoseconds() / 1000 }
