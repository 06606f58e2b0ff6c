/// A place in a line of Markdown. Indentation counts in columns, with a tab stop every four, so the place can be in the
/// middle of a tab.
struct LineCursor {
  private let bytes: [UInt8]
  private var offset: Int = 0
  private(set) var column: Int = 0
  private var isInsideTab: Bool = false
  /// The next byte that is not white space, and its column. They are kept so that indentation is measured only once.
  private var (textOffset, textColumn): (Int, Int) = (0, 0)

  init(_ bytes: [UInt8]) {
    self.bytes = bytes
    findText()
  }

  /// The columns of white space ahead.
  var indent: Int { textColumn - column }
  /// What follows that white space.
  var text: ArraySlice<UInt8> { bytes[textOffset...] }
  var startsWithTab: Bool { bytes.first == .tab }
  var isBlank: Bool { textOffset == bytes.count }

  /// Passes some columns of white space, or all that there are.
  mutating func skip(columns: Int) {
    let goal: Int = min(column + columns, textColumn)
    while column < goal {
      column += 1
      isInsideTab = bytes[offset] == .tab && column % 4 != 0
      if !isInsideTab { offset += 1 }
    }
  }

  /// Passes the white space ahead, and a marker of some bytes behind it.
  mutating func skip(marker length: Int) {
    (offset, column, isInsideTab) = (textOffset + length, textColumn + length, false)
    findText()
  }

  /// The line from an earlier place on. The tabs between there and here become spaces, so that the result has the same
  /// structure at any indentation. Tabs from here on are content.
  func source(from start: LineCursor) -> [UInt8] {
    var source: [UInt8] = []
    for byte in bytes[start.offset..<(isInsideTab ? offset + 1 : offset)] {
      source +=
        byte == .tab
        ? repeatElement(.space, count: 4 - (start.column + source.count) % 4) : repeatElement(byte, count: 1)
    }
    return source + bytes[(isInsideTab ? offset + 1 : offset)...]
  }

  private mutating func findText() {
    (textOffset, textColumn) = (offset, column)
    while textOffset < bytes.count, bytes[textOffset].isJSONSpace {
      textColumn += bytes[textOffset] == .tab ? 4 - textColumn % 4 : 1
      textOffset += 1
    }
  }
}
