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

/// What a commit records of the process that made it.
enum ThisProcess {
  static let id: Int = Int(getpid())
  /// Tells this process from any other, which a process id cannot: ids are reused, and repeat across containers.
  static let key: Int = Int.random(in: 1..<1 << 47)
  static let name: String = CommandLine.arguments.first?.split(separator: "/").last.map(String.init) ?? "unknown"
}

private let randomState: Locked<UInt64> = Locked(UInt64.random(in: .min ... .max))

/// SplitMix64 from a seed drawn at start-up: as good as tokens and ids need, without a system call each.
func nextRandom() -> UInt64 {
  var value: UInt64 = randomState.withLock { state in
    state &+= 0x9E37_79B9_7F4A_7C15
    return state
  }
  value = (value ^ value >> 30) &* 0xBF58_476D_1CE4_E5B9
  value = (value ^ value >> 27) &* 0x94D0_49BB_1331_11EB
  return value ^ value >> 31
}

/// An id of 18 letters and digits. It starts with the time, which keeps new ids together in the index, and ends
/// with 55 random bits.
func generateID() -> String {
  let digits: StaticString = "0123456789abcdefghjkmnpqrstvwxyz"
  let time: UInt64 = UInt64(truncatingIfNeeded: wallClockNanoseconds() >> 24)
  let random: UInt64 = nextRandom()
  return String(unsafeUninitializedCapacity: 18) { text in
    // Each index is masked to the 32 digits.
    for place in 0..<7 { text[place] = digits.utf8Start[Int(time >> UInt64(30 - 5 * place) & 31)] }
    for place in 0..<11 { text[7 + place] = digits.utf8Start[Int(random >> UInt64(5 * place) & 31)] }
    return 18
  }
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
