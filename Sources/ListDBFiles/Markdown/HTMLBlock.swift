/// A block of raw HTML in Markdown. Nothing in it is Markdown, so all that matters is where it starts and ends.
struct HTMLBlock {
  /// The block ends with the line that has one of these. If there are none, it ends before a blank line.
  let closers: [String]

  private static let rawTags: [String] = ["script", "pre", "style"]
  private static let blockTags: Set<Substring> = Set(
    """
    address article aside base basefont blockquote body caption center col colgroup dd details dialog dir div dl dt \
    fieldset figcaption figure footer form frame frameset h1 h2 h3 h4 h5 h6 head header hr html iframe legend li link \
    main menu menuitem nav noframes ol optgroup option p param section summary table tbody td tfoot th thead title tr \
    track ul
    """.split(separator: " "))

  /// The block that a line's text starts, if any. Within a paragraph, an inline tag on a line of its own starts none.
  init?(_ text: ArraySlice<UInt8>, isInParagraph: Bool) {
    guard text.first == UInt8(ascii: "<") else { return nil }
    let isClosing: Bool = text.starts(with: "</".utf8)
    let tag: ArraySlice<UInt8> = text.dropFirst(isClosing ? 2 : 1)
    let nameBytes: ArraySlice<UInt8> = tag.prefix { $0.isAlphanumeric || $0 == .minus }
    let name: String = .init(decoding: nameBytes.map(\.lowerCased), as: UTF8.self)
    let rest: ArraySlice<UInt8> = tag.dropFirst(nameBytes.count)
    let isNameComplete: Bool = rest.first.map { $0.isJSONSpace || $0 == UInt8(ascii: ">") } ?? true
    let pairs: KeyValuePairs<String, String> = ["<!--": "-->", "<?": "?>", "<![CDATA[": "]]>"]
    if let pair = pairs.first(where: { text.starts(with: $0.key.utf8) }) {
      closers = [pair.value]
    } else if text.starts(with: "<!".utf8), let letter = text.dropFirst(2).first, letter != letter.lowerCased {
      closers = [">"]
    } else if !isClosing && isNameComplete && HTMLBlock.rawTags.contains(name) {
      closers = ([name] + HTMLBlock.rawTags).map { "</\($0)>" }
    } else if HTMLBlock.blockTags.contains(name[...]) && (isNameComplete || rest.starts(with: "/>".utf8)) {
      closers = []
    } else if !isInParagraph && nameBytes.first?.isLetter == true && HTMLBlock.endsTag(rest, isClosing: isClosing) {
      closers = []
    } else {
      return nil
    }
  }

  func isClosed(by text: ArraySlice<UInt8>) -> Bool {
    closers.contains { closer in
      text.indices.contains { text[$0...].lazy.map(\.lowerCased).starts(with: closer.utf8) }
    }
  }

  /// Whether the text after a tag's name is its attributes and its end, and nothing more.
  private static func endsTag(_ text: ArraySlice<UInt8>, isClosing: Bool) -> Bool {
    var rest: ArraySlice<UInt8> = text
    while !isClosing, rest.first?.isJSONSpace == true, let next = afterAttribute(in: rest.drop(while: \.isJSONSpace)) {
      rest = next
    }
    let end: ArraySlice<UInt8> = rest.drop(while: \.isJSONSpace).withoutTrailingSpace
    return end.elementsEqual(">".utf8) || (!isClosing && end.elementsEqual("/>".utf8))
  }

  private static func afterAttribute(in text: ArraySlice<UInt8>) -> ArraySlice<UInt8>? {
    guard let first = text.first, first.isLetter || "_:".utf8.contains(first) else { return nil }
    let afterName: ArraySlice<UInt8> = text.drop { $0.isAlphanumeric || "_:.-".utf8.contains($0) }
    let equals: ArraySlice<UInt8> = afterName.drop(while: \.isJSONSpace)
    guard equals.first == UInt8(ascii: "=") else { return afterName }
    let value: ArraySlice<UInt8> = equals.dropFirst().drop(while: \.isJSONSpace)
    if let quote = value.first, "\"'".utf8.contains(quote) {
      return value.dropFirst().firstIndex(of: quote).map { value[($0 + 1)...] }
    }
    let rest: ArraySlice<UInt8> = value.drop { !$0.isJSONSpace && !"\"'=<>`".utf8.contains($0) }
    return rest.count < value.count ? rest : nil
  }
}
