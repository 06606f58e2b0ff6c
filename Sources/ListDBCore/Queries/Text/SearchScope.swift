/// The strings of a value that a search or its index looks at: those within some fields, or else all.
package struct SearchScope {
  package let fields: [ListField]
  private let readers: [FieldReader]

  package static var wholeValue: SearchScope { SearchScope() }

  private init() { (fields, readers) = ([], []) }

  package init(_ fields: [ListField]) throws {
    if let other = fields.first(where: { $0.root != .value || !$0.functions.isEmpty }) {
      throw ListDBError(.invalidInput, "a search looks in paths into the value, and \(other) is not one")
    }
    (self.fields, readers) = (fields, fields.map { FieldReader($0) })
  }

  /// Whether an index of this has every word that a search of another can find. It has none of a default's.
  package func covers(_ other: SearchScope) -> Bool {
    guard !other.fields.isEmpty else { return fields.isEmpty }
    return other.fields.allSatisfy { wanted in
      wanted.steps.allSatisfy { $0.fallback.map { Self.hasNoWords($0.value) } ?? true }
        && (fields.isEmpty || fields.contains { wanted.steps.map(\.key).starts(with: $0.steps.map(\.key)) })
    }
  }

  /// What an index keeps of a value, with spaces between. A term is a word of a script with spaces, or else a character
  /// with the next of its kind. Of ASCII, it has only small letters and digits.
  package func terms(in value: Bytes) -> String {
    var (text, terms): ([UInt8], [UInt8]) = ([], [])
    appendText(of: value, to: &text)
    text.withUnsafeBufferPointer { Self.appendTerms(of: $0, to: &terms) }
    return String(decoding: terms, as: UTF8.self)
  }

  /// Appends each string that is not a key, folded and with a space after it. Words that a hyphen or an apostrophe joins
  /// follow once more without it. UUIDs and timestamps are left out, unless `keepingAll`.
  func appendText(of value: Bytes, keepingAll: Bool = false, to text: inout [UInt8]) {
    guard !readers.isEmpty else { return Self.appendStrings(of: value, keepingAll: keepingAll, to: &text) }
    for reader in readers {
      _ = reader.containsPart(in: value) {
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
        if !keepingAll { tidyPunctuation(from: start, in: &text) }
      }
    }
  }

  /// Blanks the UUIDs within a string, as a link has them, and adds its joined words.
  private static func tidyPunctuation(from start: Int, in text: inout [UInt8]) {
    var joined: [UInt8] = []
    text.withUnsafeMutableBufferPointer { all in
      let string: Bytes = .init(rebasing: all[start...])
      // The offset up to which the last joined word has been copied.
      var copied: Int = -1
      for offset in string.indices where string[offset] == .minus || string[offset] == 0x27 || string[offset] == 0x2E {
        if offset >= 8, offset + 28 <= string.count, string.part(offset - 8..<offset + 28).isUUID {
          for place in offset - 8..<offset + 28 { all[start + place] = .space }
        }
        guard string.joinsWords(at: offset) else { continue }
        if copied != offset {
          let first: Int = (0..<offset).last { !UTF8.isContinuation(string[$0]) && string.hasWordBoundary(at: $0) } ?? 0
          joined += [.space] + string[first..<offset]
        }
        copied =
          (offset + 2...string.count).first {
            $0 == string.count || !UTF8.isContinuation(string[$0]) && string.hasWordBoundary(at: $0)
          } ?? offset
        joined += string[offset + 1..<copied]
      }
    }
    if !joined.isEmpty { text += joined + [.space] }
  }
}

extension Bytes {
  var isIDOrTime: Bool { isUUID || count >= 10 && Timestamp(self) != nil }
}
