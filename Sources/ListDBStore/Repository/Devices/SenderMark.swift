/// How far a sender's edits have been applied.
package struct SenderMark: Sendable {
  /// The sender: a device, or the name of an input of `listdb-relay apply`.
  package let key: String
  /// Which attempt at such an input was applied last.
  package var run: String
  package var number: Int
  package var digest: String
  /// The revision that has it, in the store that keeps this mark.
  package var revision: Int = 0
  /// In microseconds, by the home's clock. It only says which marks to forget first.
  package var time: Int = wallClockMicroseconds()
  /// The run that ended at a bad edit, and its error. A late retry gets the same error, though it might succeed by now.
  package var refusal: (run: String, error: JSON)?
  /// The latest runs of numbers that a device has passed over, since the home had lost those edits. A backup of that device
  /// learns it from this.
  var skipped: [Range<Int>] = []

  private static let skippedLimit: Int = 16
  package static let nameLimit: Int = 256

  package init(key: String, run: String = "", number: Int = 0, digest: String = "") {
    (self.key, self.run, self.number, self.digest) = (key, run, number, digest)
  }

  /// `nil` if it is malformed.
  package init?(json: JSON?) {
    guard let json, let fields = try? Fields(json, role: "a sender's mark"), let key = fields["key"]?.string,
      Self.isName(key), let run = fields["run"]?.string, let number = fields["number"]?.int,
      (0..<1 << 53).contains(number),
      let digest = fields["digest"]?.string, let revision = fields["revision"]?.int, let time = fields["time"]?.int
    else { return nil }
    self.init(key: key, run: run, number: number, digest: digest)
    (self.revision, self.time) = (revision, time)
    if let run = fields["refusal"]?["run"]?.string, let error = fields["refusal"]?["error"] { refusal = (run, error) }
    skipped = fields["skipped"]?.elements?.compactMap { $0.string.flatMap(parseRange) } ?? []
  }

  /// A device's mark after its next edit. A sender is named by the digest of its first one, which may have any number.
  init(device: String, number: Int, digest: String, after last: SenderMark?) {
    self.init(key: device, number: number, digest: digest)
    let next: Int = (last?.number ?? 0) + 1
    let gap: [Range<Int>] = next < number && digest != key ? [next..<number] : []
    skipped = ((last?.skipped ?? []) + gap).suffix(Self.skippedLimit)
  }

  package static func isName(_ text: String) -> Bool {
    (1...nameLimit).contains(text.utf8.count) && text.utf8.allSatisfy { $0 >= .space }
  }

  package var place: Turn.Place { Turn.Place(number, digest: digest) }

  package var json: JSON {
    [
      "key": JSON(string: key), "run": JSON(string: run), "number": JSON(int: number), "digest": JSON(string: digest),
      "revision": JSON(int: revision), "time": JSON(int: time),
      "refusal": refusal.map { ["run": JSON(string: $0.run), "error": $0.error] },
      "skipped": JSON(ifAny: skipped.map { JSON(string: "\($0.lowerBound)..\($0.upperBound)") }),
    ]
  }
}
