/// Taking words and symbols from the text, and saying where it went wrong.
extension QueryParser {
  /// Reads from a quote to the next that is not doubled.
  mutating func quotedText() throws -> String {
    var body: String.UnicodeScalarView = .init()
    var next: Int = offset + 1
    while let end = text[next...].firstIndex(of: text[offset]) {
      let isDoubled: Bool = text[end...].dropFirst().first == text[offset]
      body += text[next..<(isDoubled ? end + 1 : end)]
      guard isDoubled else {
        offset = end + 1
        return String(body)
      }
      next = end + 2
    }
    throw failure("this \(text[offset]) is never closed; inside the quotes, write it twice")
  }

  mutating func separated<Part>(_ separator: (inout Self) -> Bool, _ part: (inout Self) throws -> Part)
    rethrows -> [Part]
  {
    var parts: [Part] = []
    repeat { parts.append(try part(&self)) } while separator(&self)
    return parts
  }

  /// The next character that is not white space.
  mutating func peek() -> Unicode.Scalar? {
    while offset < text.count, text[offset].properties.isWhitespace { offset += 1 }
    return text[offset...].first
  }

  /// The characters that come next and pass a test. They are not taken.
  mutating func run(_ isPart: (Unicode.Scalar) -> Bool) -> String {
    _ = peek()
    return String(String.UnicodeScalarView(text[offset...].prefix(while: isPart)))
  }

  mutating func take(_ symbol: String) -> Bool {
    guard peek() != nil, text[offset...].starts(with: symbol.unicodeScalars) else { return false }
    offset += symbol.utf8.count
    return true
  }

  /// Takes a keyword, in any letter case.
  mutating func take(word: String) -> Bool {
    guard run({ $0.isKeyPart || $0 == "$" }).utf8.lazy.map(\.lowerCased).elementsEqual(word.utf8) else { return false }
    offset += word.utf8.count
    return true
  }

  /// Takes what `body` reads if it finds what it looks for, and otherwise nothing.
  mutating func attempt<Value>(_ body: (inout Self) throws -> Value?) rethrows -> Value? {
    var ahead: Self = self
    guard let value = try body(&ahead) else { return nil }
    self = ahead
    return value
  }

  var keyAdvice: String {
    "a key with other characters than letters, digits and _ goes in double quotes, and an index after a dot"
  }

  mutating func expected(_ what: String, advice: String? = nil) -> ListDBError {
    let found: String = peek() == nil ? "it ends there" : "found \(quoted(run { !$0.properties.isWhitespace }))"
    return failure("expected \(what), but \(found)" + (advice.map { "; \($0)" } ?? ""))
  }

  func failure(_ cause: String) -> ListDBError {
    ListDBError(.invalidInput, "invalid \(role) at column \(offset + 1): \(cause)")
  }
}

extension Unicode.Scalar {
  var isKeyPart: Bool { self == "_" || isWordPart }
}
