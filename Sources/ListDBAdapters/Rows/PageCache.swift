/// The rows that were last read of a long target, as runs of neighbours. The oldest runs make room for new ones.
struct PageCache: Sendable {
  private struct Page {
    let range: Range<Int>
    let rows: [HeldRow]
    /// The size of the records that it was read with, which it may keep alive.
    let bytes: Int
  }

  static let pageLength: Int = 64
  static let pageLimit: Int = 48
  static let byteLimit: Int = 4 << 20

  /// Oldest first.
  private var pages: [Page] = []
  private var bytes: Int = 0

  var rowCount: Int { pages.reduce(0) { $0 + $1.rows.count } }

  subscript(position: Int) -> HeldRow? {
    pages.indices.last { pages[$0].range.contains(position) }.map {
      pages[$0].rows[position - pages[$0].range.lowerBound]
    }
  }

  /// The rows to read along with one that is missing. A reader who jumps gets only that one, and one who goes on from a
  /// page, in either direction, gets twice as many as that has.
  func rowsToRead(for position: Int) -> Range<Int> {
    for number in pages.indices.reversed() {
      let page: Range<Int> = pages[number].range
      let length: Int = min(2 * page.count, Self.pageLength)
      if page.upperBound == position { return position..<position + length }
      if page.lowerBound == position + 1 { return position + 1 - length..<position + 1 }
    }
    return position..<position + 1
  }

  mutating func add(_ rows: [HeldRow], at start: Int, bytes size: Int) {
    pages.append(Page(range: start..<start + rows.count, rows: rows, bytes: size))
    bytes += size
    while pages.count > Self.pageLimit || (bytes > Self.byteLimit && pages.count > 1) {
      bytes -= pages.removeFirst().bytes
    }
  }

  /// The rows that a change leaves as they are, at their new positions.
  func following(_ change: ChangeSet) -> PageCache {
    guard !pages.isEmpty else { return self }
    let shifts: ChangeSet = .init(removals: change.removals, insertions: change.insertions)
    var next: PageCache = .init()
    for page in pages {
      var rest: Range<Int> = page.range
      while let first = rest.first {
        let start: Int? = shifts.newIndex(forOld: first)
        // The run goes on until the next removal, or the next insertion or update.
        let length: Int =
          start.map { start in
            min(
              rest.count, Self.distance(from: first, toNextOf: change.removals),
              Self.distance(from: start, toNextOf: change.insertions),
              Self.distance(from: start, toNextOf: change.updates))
          } ?? 0
        rest = rest.dropFirst(max(1, length))
        guard let start, length > 0 else { continue }
        let rows: [HeldRow] =
          length == page.rows.count ? page.rows : Array(page.rows[(first - page.range.lowerBound)...].prefix(length))
        next.add(rows, at: start, bytes: page.bytes)
      }
    }
    return next
  }

  private static func distance(from index: Int, toNextOf indices: [Int]) -> Int {
    indices.dropFirst(indices.partitionPoint { $0 >= index }).first.map { $0 - index } ?? .max
  }
}
