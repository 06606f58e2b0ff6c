/// The strings of a value that a search or its index looks at: those within some fields, or else all.
package struct SearchScope {
  package let fields: [ListField]
  private let readers: [FieldReader]
  /// The joins whose items it looks at too, whole.
  private let joins: [Key]

  package static var wholeValue: SearchScope { SearchScope() }

  private init() { (fields, readers, joins) = ([], [], []) }

  package init(_ fields: [ListField], joins: [Key] = []) throws {
    if let other = fields.first(where: { $0.root != .value || !$0.functions.isEmpty }) {
      throw ListDBError(.invalidInput, "a search looks in paths into the value, and \(other) is not one")
    }
    (self.fields, readers, self.joins) = (fields, fields.map { FieldReader($0) }, joins)
  }

  /// Whether an index of this has every word that a search of another can find. It has none of a default's, or of
  /// another item's.
  package func covers(_ other: SearchScope) -> Bool {
    guard other.joins.isEmpty, other.fields.allSatisfy({ $0.steps.allSatisfy { $0.join == nil } }) else { return false }
    guard !other.fields.isEmpty else { return fields.isEmpty }
    return other.fields.allSatisfy { wanted in
      wanted.steps.flatMap { [$0.fallback?.value, $0.domain?.standIn] }.allSatisfy { $0.map(Self.hasNoWords) ?? true }
        && (fields.isEmpty || fields.contains { wanted.steps.starts(with: $0.steps, by: Self.isCovered) })
    }
  }

  /// What an index keeps of a value, with spaces between. A term is a word of a script with spaces, or else a character
  /// with the next of its kind. Of ASCII, it has only small letters and digits.
  package func terms(in value: Bytes) -> String {
    var (text, terms): ([UInt8], [UInt8]) = ([], [])
    appendText(of: BorrowedItem(value: value), to: &text)
    text.withUnsafeBufferPointer { Self.appendTerms(of: $0, to: &terms) }
    return String(decoding: terms, as: UTF8.self)
  }

  /// Appends each string that is not a key, folded and with a space after it. Words that a hyphen or an apostrophe joins
  /// follow once more without it. UUIDs and timestamps are left out, unless `keepingAll`.
  func appendText(of item: BorrowedItem, keepingAll: Bool = false, to text: inout [UInt8]) {
    for join in joins {
      for target in item.included?[join]?.items ?? [] {
        target.value.text.withBytes { Self.appendStrings(of: $0, keepingAll: keepingAll, to: &text) }
      }
    }
    guard !readers.isEmpty else { return Self.appendStrings(of: item.value, keepingAll: keepingAll, to: &text) }
    for reader in readers {
      _ = reader.containsPart(in: item) {
        Self.appendStrings(of: $0, keepingAll: keepingAll, to: &text)
        return false
      }
    }
  }

  static func appendTerms(of text: Bytes, to terms: inout [UInt8]) {
    // A longer term would narrow little more.
    let termLength: Int = 24
    var start: Int = 0
    while start < text.count {
      let (role, next): (SearchRole, Int) = text.character(at: start)
      var (end, termEnd): (Int, Int) = (next, next)
      while role != .separator, end < text.count, case (role, let after) = text.character(at: end) {
        if end - start < termLength { termEnd = after }
        guard role == .spaced else { break }
        end = after
      }
      if role != .separator {
        terms.append(contentsOf: text.part(start..<termEnd))
        terms.append(.space)
      }
      start = end
    }
  }

  private static func isCovered(_ wanted: ListField.Step, by indexed: ListField.Step) -> Bool {
    wanted.key == indexed.key && (indexed.domain == nil || indexed.domain == wanted.domain)
  }

  private static func hasNoWords(_ value: JSON) -> Bool { value.text.withBytes { wholeValue.terms(in: $0).isEmpty } }

  private static func appendStrings(of value: Bytes, keepingAll: Bool, to text: inout [UInt8]) {
    var offset: Int = 0
    while let quote = value[offset...].firstIndex(of: .quote) {
      offset = JSONString.end(ofLiteralAt: quote, in: value)
      guard offset == value.count || value[offset] != .colon else { continue }
      JSONString.withText(of: value.part(quote..<offset)) { string in
        guard keepingAll || !string.isIDOrTime else { return }
        let start: Int = text.count
        TextFolding.append(string, for: .searching, to: &text)
        text.append(.space)
        guard !keepingAll, text[start...].contains(where: \.mayJoinWords) else { return }
        blankUUIDs(from: start, in: &text)
        let joined: [UInt8] = text[start...].withUnsafeBufferPointer(joinedWords)
        if !joined.isEmpty { text += joined + [.space] }
      }
    }
  }

  /// Those within longer text, as a link has them.
  private static func blankUUIDs(from start: Int, in text: inout [UInt8]) {
    let (length, firstHyphen): (Int, Int) = (36, 8)
    for first in stride(from: start, through: text.count - length, by: 1) where text[first + firstHyphen] == .minus {
      guard text[first..<first + length].withUnsafeBufferPointer(\.isUUID) else { continue }
      text.replaceSubrange(first..<first + length, with: repeatElement(.space, count: length))
    }
  }

  /// `wifi` for `wi-fi`, and so on, each with a space in front.
  private static func joinedWords(in string: Bytes) -> [UInt8] {
    func isBoundary(_ offset: Int) -> Bool {
      offset == string.count || !UTF8.isContinuation(string[offset]) && string.hasWordBoundary(at: offset)
    }
    var joined: [UInt8] = []
    /// The offset up to which the last of them has been copied.
    var copied: Int?
    for joint in string.indices where string[joint].mayJoinWords && string.joinsWords(at: joint) {
      if copied != joint { joined += [.space] + string[((0..<joint).last(where: isBoundary) ?? 0)..<joint] }
      let end: Int = (joint + 2...string.count).first(where: isBoundary) ?? string.count
      joined += string[joint + 1..<end]
      copied = end
    }
    return joined
  }
}

extension UInt8 {
  fileprivate var mayJoinWords: Bool { self == .minus || self == UInt8(ascii: "'") || self == UInt8(ascii: ".") }
}

extension Bytes {
  var isIDOrTime: Bool { isUUID || count >= 10 && Timestamp(self) != nil }
}
