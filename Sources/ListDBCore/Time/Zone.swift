#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// A time zone, by its name: `Europe/Berlin`, `UTC` or an offset such as `+09:00`.
///
/// Off Apple's platforms, Foundation knows zones only together with ICU, which would make a program four times as large.
/// So the system's zone files are read there.
package struct Zone: Sendable {
  /// The seconds east of UTC at a time.
  private let offset: @Sendable (Double) -> Int

  static let utc: Zone = .init { _ in 0 }
  private static let known: Locked<[String: Zone]> = .init([:])

  /// The name of this process's zone.
  package static var currentName: String {
    #if canImport(Darwin)
      TimeZone.current.identifier
    #else
      ZoneFile.currentName
    #endif
  }

  static var current: Zone { (try? Zone(named: currentName)) ?? .utc }

  private init(offset: @escaping @Sendable (Double) -> Int) { self.offset = offset }

  package init(named name: String) throws {
    guard let zone = Self.known.withLock({ $0[name] }) ?? Self.fixed(name) ?? Self.system(name) else {
      throw ListDBError(
        .invalidInput,
        "this machine knows no time zone \(quoted(name)); give one such as Europe/Berlin, UTC or +09:00, or install tzdata"
      )
    }
    Self.known.withLock { if $0.count < 64 { $0[name] = zone } }
    self = zone
  }

  /// The number of the local day that a time falls in.
  func day(of time: Timestamp) -> Int {
    CalendarDate.number(at: time.seconds + (time.form == .instant ? Double(offset(time.seconds)) : 0))
  }

  /// A date or a month stands for its start.
  func instant(of time: Timestamp) -> Double { time.form == .instant ? time.seconds : instant(ofLocal: time.seconds) }

  func start(ofDay number: Int) -> Double { instant(ofLocal: Double(number) * CalendarDate.secondsPerDay) }

  /// Of a time that the clocks show twice, the first. One that they skip counts on from before the change.
  private func instant(ofLocal time: Double) -> Double {
    let candidates: [Int] = [-1, 1].map { offset(time + $0 * CalendarDate.secondsPerDay) }
    return time - Double(candidates.first { offset(time - Double($0)) == $0 } ?? candidates[0])
  }

  private static func fixed(_ name: String) -> Zone? {
    let suffix: Substring = name.dropFirst(name.hasPrefix("GMT") || name.hasPrefix("UTC") ? 3 : 0)
    guard !suffix.isEmpty else { return name.isEmpty ? nil : utc }
    // Reading it as the end of a timestamp gives the offset, with its sign turned round. An hour may have one digit.
    let spelled: String = suffix.count == 2 ? suffix.prefix(1) + "0" + suffix.suffix(1) : String(suffix)
    guard let time = "2001-01-01T00:00:00\(spelled)".withBytes(Timestamp.init), time.form == .instant else {
      return nil
    }
    return Zone { [seconds = Int(-time.seconds)] _ in seconds }
  }

  private static func system(_ name: String) -> Zone? {
    #if canImport(Darwin)
      TimeZone(identifier: name).map { zone in
        Zone { zone.secondsFromGMT(for: Date(timeIntervalSinceReferenceDate: $0)) }
      }
    #else
      ZoneFile(named: name).map { file in Zone { file.offset(at: $0) } }
    #endif
  }
}
