/// The lines of a text, one at a time, since an array of them all could be many times its size. No text has no lines.
struct TextLines {
  private var rest: ArraySlice<UInt8>?

  init(_ text: String) { rest = text.isEmpty ? nil : Array(text.utf8)[...] }

  var isAtStart: Bool { rest?.startIndex == 0 }
  var peek: ArraySlice<UInt8>? { rest?.prefix { !$0.isLineEnd } }

  mutating func next() -> ArraySlice<UInt8>? {
    guard let line = peek, let ending = rest?.dropFirst(line.count) else { return nil }
    rest = ending.isEmpty ? nil : ending.dropFirst(ending.starts(with: "\r\n".utf8) ? 2 : 1)
    return line
  }
}
