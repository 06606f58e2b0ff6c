import ListDB
import ListDBCommandLine

enum KeyPress: Equatable {
  case character(Unicode.Scalar)
  /// Ctrl with a letter, given in lower case.
  case control(Unicode.Scalar)
  /// A character of pasted text, which must never act as a key.
  case pasted(Unicode.Scalar)
  case up, down, left, right, pageUp, pageDown, home, end, enter, escape, backspace, delete
}

/// Turns a terminal's bytes into keys.
struct KeyDecoder {
  /// The start of a character or sequence whose rest has not come yet.
  private var pending: [UInt8] = []
  private var isPasting: Bool = false

  private static let sequences: [String: KeyPress] = [
    "A": .up, "B": .down, "C": .right, "D": .left, "H": .home, "F": .end, "1~": .home, "7~": .home, "4~": .end,
    "8~": .end,
    "3~": .delete, "5~": .pageUp, "6~": .pageDown,
  ]

  mutating func keys(from input: [UInt8]) -> [KeyPress] {
    var bytes: ArraySlice<UInt8> = (exchange(&pending, with: []) + input)[...]
    var keys: [KeyPress] = []
    while let first = bytes.first {
      var length: Int = 1
      switch first {
      case 0x1B where bytes.dropFirst().first.map("[O".utf8.contains) == true:
        let parameters: Int = bytes.dropFirst(2).prefix(16).prefix { $0 < 0x40 }.count
        length = parameters + 3
        let sequence: String = String(decoding: bytes.prefix(length).dropFirst(2), as: UTF8.self)
        if sequence == "200~" || sequence == "201~" { isPasting = sequence == "200~" }
        if let key = KeyDecoder.sequences[sequence], !isPasting { keys.append(key) }
      case 0x1B where isPasting && bytes.count == 1: length = 2
      case 0..<0x80 where isPasting: keys.append(.pasted(Unicode.Scalar(first == .carriageReturn ? .lineFeed : first)))
      case 0x1B: keys.append(.escape)
      case .carriageReturn, .lineFeed: keys.append(.enter)
      case 0x7F, 0x08: keys.append(.backspace)
      case 0..<0x20: keys.append(.control(Unicode.Scalar(first | 0x60)))
      default:
        length = first < 0xC0 ? 1 : min(4, (~first).leadingZeroBitCount)
        keys +=
          String(exactly: Array(bytes.prefix(length)))?.unicodeScalars.map(
            isPasting ? KeyPress.pasted : KeyPress.character) ?? []
      }
      if length > bytes.count { pending = Array(bytes) }
      bytes = bytes.dropFirst(length)
    }
    return keys
  }
}

/// One line of text that is being typed.
struct LineEditor {
  private var before: String
  private var after: String = ""

  init(_ text: String) { before = text }

  var text: String { before + after }

  mutating func handle(_ key: KeyPress) {
    switch key {
    case .character(let scalar), .pasted(let scalar): before.unicodeScalars.append(scalar)
    case .backspace: _ = before.popLast()
    case .delete: after = String(after.dropFirst())
    case .left: after = (before.popLast().map(String.init) ?? "") + after
    case .right: (before, after) = (before + after.prefix(1), String(after.dropFirst()))
    case .home, .control("a"): (before, after) = ("", text)
    case .end, .control("e"): (before, after) = (text, "")
    case .control("u"): before = ""
    case .control("k"): after = ""
    default: break
    }
  }

  /// The part that fits around the caret, and the caret's column in it.
  func display(width: Int) -> (text: String, caret: Int) {
    var left: Substring = String(before.suffix(max(0, width))).escaped()[...]
    while !left.isEmpty && String(left).cellWidth >= width { left.removeFirst() }
    let caret: Int = String(left).cellWidth
    return (left + after.escaped().clipped(to: width - caret), caret)
  }
}
