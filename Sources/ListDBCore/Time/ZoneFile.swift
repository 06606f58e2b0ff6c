#if !canImport(Darwin)
  import FoundationEssentials
  import Glibc

  /// A zone as the system keeps it (RFC 8536): its past changes, and a rule for the years after them.
  struct ZoneFile: Sendable {
    /// In Unix time, ascending. The first is at the beginning of time.
    private var changes: [(time: Int, offset: Int)] = []
    private var rule: ZoneRule?

    private static let folder: String = "/usr/share/zoneinfo/"
    private static let machineZone: String = "/etc/localtime"

    /// As the C library finds it. `localtime` stands for a machine's zone that has no name.
    static var currentName: String {
      guard let setting = getenv("TZ").map({ String(cString: $0) }) else { return machineName }
      let name: String = setting.hasSuffix(machineZone) ? machineName : name(in: setting.drop { $0 == ":" })
      // In this variable, `UTC+2` is two hours west. Under its other spelling, nobody takes it for an offset.
      let spelled: String = name.hasPrefix("UTC") || name.hasPrefix("GMT") ? "<UTC>" + name.dropFirst(3) : name
      return (try? Zone(named: spelled)) == nil ? "UTC" : spelled
    }

    private static let machineName: String =
      (try? FileManager.default.destinationOfSymbolicLink(atPath: machineZone)).map { name(in: $0[...]) }
      ?? (FileManager.default.fileExists(atPath: machineZone) ? "localtime" : "UTC")

    private static func name(in path: Substring) -> String {
      String(path.firstRange(of: "zoneinfo/").map { path[$0.upperBound...] } ?? path)
    }

    /// The name may also be a rule, as `TZ` can have it.
    init?(named name: String) {
      let path: String = name == "localtime" ? Self.machineZone : Self.folder + name
      guard name.utf8.count < 100, !name.contains("."), let data = FileManager.default.contents(atPath: path) else {
        guard let rule = ZoneRule(name[...]) else { return nil }
        self.init(rule: rule)
        return
      }
      self.init(Array(data))
    }

    private init(rule: ZoneRule) { self.rule = rule }

    init?(_ bytes: [UInt8]) {
      func number(at start: Int, size: Int) -> Int {
        let part: ArraySlice<UInt8> = bytes.dropFirst(start).prefix(size)
        return part.reduce(part.first ?? 0 >= 0x80 ? -1 : 0) { $0 << 8 | Int($1) }
      }
      /// A header has six counts. The file has its data twice, with times of 4 bytes and of 8.
      func block(at start: Int, timeSize: Int) -> (changes: Int, types: Int, end: Int) {
        let counts: [Int] = (0..<6).map { abs(number(at: start + 20 + 4 * $0, size: 4)) }
        let sizes: [Int] = [1, 1, timeSize + 4, timeSize + 1, 6, 1]
        return (counts[3], counts[4], start + 44 + zip(counts, sizes).map(*).reduce(0, +))
      }
      let start: Int = block(at: 0, timeSize: 4).end
      let (count, typeCount, end): (Int, Int, Int) = block(at: start, timeSize: 8)
      guard bytes.dropFirst(start).starts(with: "TZif".utf8), end <= bytes.count, typeCount > 0 else { return nil }
      let (times, types, offsets): (Int, Int, Int) = (start + 44, start + 44 + 8 * count, start + 44 + 9 * count)
      func offset(ofType type: Int) -> Int { number(at: offsets + 6 * type, size: 4) }
      changes =
        [(.min, offset(ofType: 0))]
        + (0..<count).map { (number(at: times + 8 * $0, size: 8), offset(ofType: Int(bytes[types + $0]))) }
      rule = ZoneRule(String(decoding: bytes[end...], as: UTF8.self).filter { !$0.isNewline }[...])
    }

    func offset(at time: Double) -> Int {
      let next: Int = changes.partitionPoint { Double($0.time) - Date.timeIntervalBetween1970AndReferenceDate > time }
      guard next == changes.count, let rule else { return changes[max(0, next - 1)].offset }
      return rule.offset(at: time)
    }
  }

  /// A zone as POSIX spells one: `CET-1CEST,M3.5.0,M10.5.0/3`.
  private struct ZoneRule {
    /// The `week`th such weekday of a month, where 5 is the last, at a time on the local clock.
    private struct Change {
      let month: Int
      let week: Int
      let weekday: Int
      let time: Int

      func localTime(in year: Int) -> Int {
        let first: Int = CalendarDate(year: year, month: month, day: 1).number
        // Day 0 was a Monday, which is weekday 1.
        let day: Int = first + ((weekday - 1 - first) % 7 + 7) % 7 + 7 * (week - 1)
        return 86_400 * (day < CalendarDate(year: year, month: month + 1, day: 1).number ? day : day - 7) + time
      }
    }

    private let standard: Int
    private var summer: (offset: Int, start: Change, end: Change)?

    init?(_ text: Substring) {
      let parts: [Substring] = text.split(separator: ",")
      var rest: Substring = parts.first ?? ""
      func takeName() -> Bool {
        let length: Int = rest.first == "<" ? rest.prefix { $0 != ">" }.count + 1 : rest.prefix(while: \.isLetter).count
        rest = rest.dropFirst(length)
        return length >= 3
      }
      func takeOffset() -> Int? {
        let spelled: Substring = rest.prefix { !$0.isLetter && $0 != "<" }
        rest = rest.dropFirst(spelled.count)
        return Self.seconds(in: spelled).map { -$0 }
      }
      guard takeName(), let standard = takeOffset() else { return nil }
      self.standard = standard
      guard !rest.isEmpty else { return }
      guard takeName(), parts.count == 3, let start = Self.change(parts[1]), let end = Self.change(parts[2]) else {
        return nil
      }
      summer = (takeOffset() ?? standard + 3600, start, end)
    }

    func offset(at time: Double) -> Int {
      guard let summer else { return standard }
      let year: Int = CalendarDate(number: CalendarDate.number(at: time + Double(standard))).year
      let start: Double = .init(summer.start.localTime(in: year) - standard)
      let end: Double = .init(summer.end.localTime(in: year) - summer.offset)
      // South of the equator, summer ends before it starts.
      return (start < end ? time >= start && time < end : time >= start || time < end) ? summer.offset : standard
    }

    private static func change(_ text: Substring) -> Change? {
      let halves: [Substring] = text.dropFirst().split(separator: "/")
      let numbers: [Int] = halves.first?.split(separator: ".").compactMap { UInt8($0).map(Int.init) } ?? []
      guard text.first == "M", numbers.count == 3, let time = halves.count > 1 ? seconds(in: halves[1]) : 7200 else {
        return nil
      }
      return Change(month: numbers[0], week: numbers[1], weekday: numbers[2], time: time)
    }

    /// Of `-3:30` and the like.
    private static func seconds(in text: Substring) -> Int? {
      let parts: [UInt8?] = text.drop { $0 == "+" || $0 == "-" }.split(separator: ":").map { UInt8($0) }
      guard (1...3).contains(parts.count), !parts.contains(nil) else { return nil }
      return (text.first == "-" ? -1 : 1) * zip(parts, [3600, 60, 1]).reduce(0) { $0 + Int($1.0 ?? 0) * $1.1 }
    }
  }
#endif
