/// One whole step of a feed, read and ready to be copied: the lines of a commit, or a snapshot of lists.
package struct FeedEntry {
  let lines: [FeedLine]
  let lastLine: FeedLine

  /// Reads all of the input, which must be just that.
  package init(from reader: ByteReader) throws {
    var lines: [FeedLine] = []
    while let line = try FeedLine(from: reader) { lines.append(line) }
    guard let last = lines.last, try Self.areCommit(lines) || Self.areSnapshot(lines) else {
      throw ListDBError(.invalidInput, "the lines are neither one whole commit nor a snapshot of lists")
    }
    (self.lines, lastLine) = (lines, last)
  }

  package var cursor: Cursor { lastLine.cursor }
  package var isSnapshot: Bool { lastLine.contents.lists != nil }
  /// Those of its last line.
  package var fields: Fields { lastLine.contents.fields }

  private static func areCommit(_ lines: [FeedLine]) throws -> Bool {
    try lines.enumerated().allSatisfy { number, line in
      let fields: Fields = line.contents.fields
      return try line.type == "change" && line.contents.lists == nil && line.cursor == lines[0].cursor
        && fields.int("part") ?? 0 == number && fields.bool("last") == (number == lines.count - 1)
    }
  }

  private static func areSnapshot(_ lines: [FeedLine]) -> Bool {
    lines.count == 1 && ["ready", "reset"].contains(lines[0].type) && lines[0].contents.lists != nil
  }
}
