/// On how many lines something has happened, and where it first did, for a note that names one place and counts the rest.
struct Tally {
  private(set) var count: Int = 0
  private(set) var first: String?
  private var lastLine: Int = 0

  /// A line that is read again is not counted again.
  mutating func add(_ place: @autoclosure () -> String, line: Int?) {
    if let line, line > lastLine { (count, first, lastLine) = (count + 1, first ?? place(), line) }
  }
}
