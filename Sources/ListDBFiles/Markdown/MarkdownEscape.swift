/// Keeps text from being read as structure, by putting a backslash into it. An import takes the backslash out again.
/// Text that would look escaped is escaped too, so that the round trip is exact.
enum MarkdownEscape {
  /// Where a line of an item's text stands, which decides what it could be taken for.
  enum Place {
    case afterMarker
    case afterBox
    case continuation
  }

  static func protect(_ line: ArraySlice<UInt8>, at place: Place) -> [UInt8] {
    inserting(at: position(in: line, at: place), into: line)
  }

  /// A backslash would show in a code span, and would undo a tag. There, indentation keeps the line in its paragraph.
  static func protect(continuation line: ArraySlice<UInt8>, mayBeCode: Bool) -> [UInt8] {
    guard let index = position(in: line, at: .continuation) else { return Array(line) }
    let canIndent: Bool = line[index...].first.map { $0 != .backslash && !$0.isJSONSpace } ?? false
    return canIndent && (mayBeCode || line.first == UInt8(ascii: "<"))
      ? "    ".utf8 + Array(line) : inserting(at: index, into: line)
  }

  static func restore(_ line: ArraySlice<UInt8>, at place: Place) -> [UInt8] {
    line.contains(.backslash) ? removing(at: position(in: line, at: place), from: line) : Array(line)
  }

  static func protect(title: ArraySlice<UInt8>) -> [UInt8] { inserting(at: position(inTitle: title), into: title) }

  static func restore(title: ArraySlice<UInt8>) -> [UInt8] { removing(at: position(inTitle: title), from: title) }

  /// Whether a line's text would be more than text at a place.
  static func isStructure(_ text: ArraySlice<UInt8>, at place: Place) -> Bool {
    // White space at the start would be dropped, and a blank line would end the paragraph.
    guard let first = text.first, !first.isJSONSpace else { return true }
    guard !first.isLetter else { return false }
    let startsBlock: Bool =
      text.isQuote || text.isRule || text.heading != nil || ListMarker(text) != nil || CodeFence(text) != nil
      || HTMLBlock(text, isInParagraph: place == .continuation) != nil
    if place == .continuation { return startsBlock || text.underlineLevel != nil || text.isTableRule }
    let makesRuleWithBullet: Bool = ([first] + text)[...].isRule
    return text.boxState != nil || makesRuleWithBullet || (place == .afterMarker && startsBlock)
  }

  /// The index at which a line has its backslash, or needs one. Only punctuation can be escaped, so in `1\.` that is
  /// behind the digits.
  private static func position(in line: ArraySlice<UInt8>, at place: Place) -> Int? {
    let digits: ArraySlice<UInt8> = line.prefix(while: \.isDigit)
    let rest: ArraySlice<UInt8> = line[digits.endIndex...].drop { $0 == .backslash }
    guard !digits.isEmpty else { return isStructure(rest, at: place) ? line.startIndex : nil }
    guard place != .afterBox, let marker = ListMarker(digits + rest), marker.length == digits.count + 1 else {
      return nil
    }
    return place == .afterMarker || marker.number == 1 ? digits.endIndex : nil
  }

  /// Number signs that are a title's last word would be taken for the heading's closing marks.
  private static func position(inTitle title: ArraySlice<UInt8>) -> Int? {
    let word: ArraySlice<UInt8> = title[(title.lastIndex(where: \.isJSONSpace).map { $0 + 1 } ?? title.startIndex)...]
    let signs: ArraySlice<UInt8> = word.drop { $0 == .backslash }
    return !signs.isEmpty && signs.allSatisfy { $0 == .hash } ? word.startIndex : nil
  }

  private static func inserting(at index: Int?, into text: ArraySlice<UInt8>) -> [UInt8] {
    guard let index else { return Array(text) }
    return Array(text[..<index]) + [.backslash] + text[index...]
  }

  private static func removing(at index: Int?, from text: ArraySlice<UInt8>) -> [UInt8] {
    guard let index, text[index...].first == .backslash else { return Array(text) }
    return Array(text[..<index]) + text[(index + 1)...]
  }
}
