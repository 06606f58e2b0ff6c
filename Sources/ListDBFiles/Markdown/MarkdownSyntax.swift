/// The bullet or number that starts a list item.
struct ListMarker {
  static let numbers: Range<Int> = 0..<1_000_000_000

  /// The bullet, or what follows the number. Neighbouring items are in one list if they have the same.
  let sign: UInt8
  let number: Int?
  /// Its bytes.
  let length: Int
  /// The columns by which the item's content is indented against its parent's. The parser fills it in.
  var width: Int = 0

  init?(_ text: ArraySlice<UInt8>) {
    let digits: ArraySlice<UInt8> = text.prefix(10).prefix(while: \.isDigit)
    guard digits.count < 10, let sign = text.dropFirst(digits.count).first,
      (digits.isEmpty ? "-*+" : ".)").utf8.contains(sign), text.dropFirst(digits.count + 1).endsMarker
    else { return nil }
    (self.sign, length) = (sign, digits.count + 1)
    number = digits.isEmpty ? nil : Int(String(decoding: digits, as: UTF8.self))
  }
}

/// What a line of Markdown can be, judged by its text alone: the line without its indentation and outer markers.
extension ArraySlice<UInt8> {
  var withoutTrailingSpace: ArraySlice<UInt8> { self[..<(lastIndex { !$0.isJSONSpace }.map { $0 + 1 } ?? startIndex)] }

  /// Text that was copied from a web page can have a no-break space after a marker, where CommonMark allows none.
  var noBreakSpaceLength: Int { starts(with: [0xC2, 0xA0]) ? 2 : 0 }

  fileprivate var endsMarker: Bool { first?.isJSONSpace ?? true || noBreakSpaceLength > 0 }

  var isQuote: Bool { first == UInt8(ascii: ">") }

  var isRule: Bool {
    guard let mark = first, "-*_".utf8.contains(mark) else { return false }
    return allSatisfy { $0 == mark || $0.isJSONSpace } && count { $0 == mark } >= 3
  }

  /// The level of heading that this makes of a paragraph above it.
  var underlineLevel: Int? {
    guard let mark = first, "=-".utf8.contains(mark), withoutTrailingSpace.allSatisfy({ $0 == mark }) else {
      return nil
    }
    return mark == .minus ? 2 : 1
  }

  var heading: (level: Int, title: ArraySlice<UInt8>)? {
    let level: Int = prefix(7).prefix { $0 == .hash }.count
    let rest: ArraySlice<UInt8> = dropFirst(level)
    guard (1...6).contains(level), rest.endsMarker else { return nil }
    var title: ArraySlice<UInt8> = rest.dropFirst(rest.noBreakSpaceLength).withoutTrailingSpace
    if let last = title.lastIndex(where: { $0 != .hash }), title[last].isJSONSpace { title = title[..<last] }
    return (level, title.withoutTrailingSpace.drop(while: \.isJSONSpace))
  }

  /// Whether the check box that this starts with is ticked.
  var boxState: Bool? {
    guard first == .openBracket, let box = ["[ ]", "[x]", "[X]"].first(where: { starts(with: $0.utf8) }),
      dropFirst(3).endsMarker
    else { return nil }
    return box != "[ ]"
  }

  /// Whether this is the row of dashes below a table's header.
  var isTableRule: Bool {
    guard allSatisfy({ $0 == .minus || $0 == .colon || $0 == .bar || $0.isJSONSpace }) else { return false }
    return withoutOuterBars.split(separator: .bar, omittingEmptySubsequences: false).allSatisfy { cell in
      var dashes: ArraySlice<UInt8> = cell.drop(while: \.isJSONSpace).withoutTrailingSpace
      if dashes.first == .colon { dashes.removeFirst() }
      if dashes.last == .colon { dashes.removeLast() }
      return !dashes.isEmpty && dashes.allSatisfy { $0 == .minus }
    }
  }

  /// How many cells this has as a table's row.
  var cellCount: Int {
    let cells: ArraySlice<UInt8> = withoutOuterBars
    if withoutTrailingSpace == [.bar] { return 0 }
    return 1 + cells.indices.count { cells[$0] == .bar && ($0 == cells.startIndex || cells[$0 - 1] != .backslash) }
  }

  /// Whether this defines a link on one line, as `[name]: address "title"` does.
  var isLinkDefinition: Bool {
    guard first == .openBracket, let end = firstIndex(of: .closeBracket), end > startIndex + 1,
      self[end...].dropFirst().first == .colon
    else { return false }
    let address: ArraySlice<UInt8> = self[(end + 2)...].drop(while: \.isJSONSpace)
    let title: ArraySlice<UInt8> = address.drop { !$0.isJSONSpace }.drop(while: \.isJSONSpace)
    return !address.isEmpty && title.first.map("\"'(".utf8.contains) ?? true
  }

  private var withoutOuterBars: ArraySlice<UInt8> {
    let row: ArraySlice<UInt8> = dropFirst(first == .bar ? 1 : 0).withoutTrailingSpace
    return row.dropLast(row.last == .bar ? 1 : 0)
  }
}

extension UInt8 {
  static var hash: UInt8 { 0x23 }
  static var bar: UInt8 { 0x7C }
}
