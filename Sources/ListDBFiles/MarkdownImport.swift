/// Reads headings as sections, and bullets, numbered items and tasks as items.
///
/// An item is `{"text": …}`, with `done` if it is a task and `depth` if it is nested. All other text is counted.
struct MarkdownImport {
  private struct OpenItem {
    let line: Int
    var text: [UInt8]
    let done: Bool?
    let depth: Int
  }

  private let items: ImportedItems
  private let options: ImportOptions
  private var section: String = ""
  private var repeats: [Key: Int] = [Key(""): 1]
  private var open: OpenItem?
  /// The indentation of each list item that the next one could be nested in.
  private var indents: [Int] = []
  /// The line of plain text just before, which an underline would make a heading.
  private var paragraph: [UInt8]?
  /// What ends the code block or comment that is being passed over.
  private var closer: [UInt8]?
  private var skipped: Int = 0

  static func read(_ reader: ByteReader, options: ImportOptions, into items: ImportedItems) throws {
    var markdown: MarkdownImport = MarkdownImport(items: items, options: options)
    // Front matter starts with a rule and a key, and ends with another rule.
    var opening: [[UInt8]] = []
    while opening.count < 200, opening.first?.starts(with: "---".utf8) ?? true, let bytes = try reader.readLine() {
      opening.append(bytes)
      if opening.reduce(0, { $0 + $1.count }) > Limits.valueBytes { break }
    }
    let hasKey: Bool =
      opening.count > 2 && opening[1].contains(.colon) && opening[1].first?.isLetter == true
    var line: Int = hasKey ? opening.dropFirst().firstIndex { $0.starts(with: "---".utf8) }.map { $0 + 1 } ?? 0 : 0
    markdown.skipped = line
    var rest: ArraySlice<[UInt8]> = opening[line...]
    while let bytes = try rest.popFirst() ?? reader.readLine() {
      line += 1
      try markdown.read(bytes, line: line)
    }
    try markdown.closeItem()
    if markdown.skipped > 0 {
      items.note(
        "passed over \(counted(markdown.skipped, "line")) that \(markdown.skipped == 1 ? "is not an item or heading" : "are not items or headings")"
      )
    }
  }

  /// Whether a backslash before this text keeps it from being read as anything but text.
  static func needsEscape(_ text: ArraySlice<UInt8>, isFirstLine: Bool) -> Bool {
    let bare: ArraySlice<UInt8> = text.drop { $0 == .backslash }
    if bare.first?.isJSONSpace ?? true { return !(isFirstLine && text.isEmpty) }
    if isFirstLine { return task(bare) != nil || isRule([.minus] + bare) }
    return bullet(bare) != nil || heading(bare) != nil || isRule(bare) || closer(of: bare) != nil
      || bare.first == UInt8(ascii: ">")
  }

  private mutating func read(_ bytes: [UInt8], line: Int) throws {
    let margin: ArraySlice<UInt8> = bytes.prefix(while: \.isJSONSpace)
    let indent: Int = margin.reduce(0) { $1 == .tab ? $0 + 4 - $0 % 4 : $0 + 1 }
    var text: ArraySlice<UInt8> = bytes[margin.count...]
    while text.last?.isJSONSpace == true { text.removeLast() }
    let previous: [UInt8]? = exchange(&paragraph, with: nil)
    if text.isEmpty { return try closeItem() }
    if let end = closer {
      skipped += 1
      if end[0] == .minus && end.last != .minus
        ? text.contains(end) : text.starts(with: end) && text.allSatisfy({ $0 == end[0] })
      {
        closer = nil
      }
      return
    }
    let isCode: Bool = indent >= 4 && indents.isEmpty
    if let end = MarkdownImport.closer(of: text), !isCode {
      try skip()
      if end[0] != .minus || !text.contains(end) { closer = end }
    } else if let title = previous, indent < 4, let mark = text.first, "=-".utf8.contains(mark),
      text.allSatisfy({ $0 == mark }), text.count > 1
    {
      skipped -= 1
      try addSection(title[...], level: mark == .minus ? 2 : 1, line: line - 1)
    } else if MarkdownImport.isRule(text) {
      try skip()
      indents = []
    } else if indent < 4, let (level, title) = MarkdownImport.heading(text) {
      try addSection(title, level: level, line: line)
    } else if !isCode, let content = MarkdownImport.bullet(text) {
      try closeItem()
      while let last = indents.last, indent < last + 2 { indents.removeLast() }
      let task: (done: Bool, text: ArraySlice<UInt8>)? = MarkdownImport.task(content)
      open = OpenItem(
        line: line, text: unescaped(task?.text ?? content, isFirstLine: true), done: task?.done, depth: indents.count)
      indents.append(indent)
    } else if open != nil, text.first != UInt8(ascii: ">") {
      let more: [UInt8] = unescaped(text, isFirstLine: false)
      open?.text += [.lineFeed] + more
      if let open, open.text.count > Limits.lineBytes { throw ByteReader.tooLong(at: open.line) }
    } else {
      try skip()
      if indent == 0 { (indents, paragraph) = ([], Array(text)) }
    }
  }

  private func unescaped(_ text: ArraySlice<UInt8>, isFirstLine: Bool) -> [UInt8] {
    Array(
      text.first == .backslash && MarkdownImport.needsEscape(text.dropFirst(), isFirstLine: isFirstLine)
        ? text.dropFirst() : text)
  }

  private mutating func skip() throws {
    try closeItem()
    skipped += 1
  }

  private mutating func closeItem() throws {
    guard let item = exchange(&open, with: nil) else { return }
    let text: JSON = JSON(string: String(decoding: item.text, as: UTF8.self))
    let isPlain: Bool = options.wantsStrings && item.done == nil && item.depth == 0
    let value: JSON =
      isPlain
      ? text
      : ["text": text, "done": item.done.map(JSON.init(bool:)), "depth": item.depth > 0 ? JSON(int: item.depth) : nil]
    try items.add(NewItem(section: repeats.count > 1 ? section : nil, value: value), line: item.line)
  }

  /// Section ids are unique, so a heading that repeats gets a number. The header keeps it as written.
  private mutating func addSection(_ bytes: ArraySlice<UInt8>, level: Int, line: Int) throws {
    try closeItem()
    indents = []
    let title: String = String(decoding: bytes, as: UTF8.self)
    section = title
    while repeats[Key(section)] != nil {
      repeats[Key(title), default: 1] += 1
      section = "\(title) (\(repeats[Key(title)] ?? 0))"
    }
    repeats[Key(section)] = 1
    try items.add(
      Heading(id: Key(section), header: ["title": JSON(string: title), "level": JSON(int: level)]), line: line)
  }

  private static func closer(of text: ArraySlice<UInt8>) -> [UInt8]? {
    if text.starts(with: "<!--".utf8) { return Array("-->".utf8) }
    let fence: ArraySlice<UInt8> = text.prefix { $0 == text.first }
    guard fence.count >= 3, let mark = text.first, "`~".utf8.contains(mark),
      !text.dropFirst(fence.count).contains(UInt8(ascii: "`"))
    else { return nil }
    return Array(fence)
  }

  private static func isRule(_ text: some Collection<UInt8>) -> Bool {
    guard let mark = text.first, "-*_".utf8.contains(mark) else { return false }
    return text.allSatisfy { $0 == mark || $0 == .space } && text.count { $0 == mark } >= 3
  }

  private static func heading(_ text: ArraySlice<UInt8>) -> (level: Int, title: ArraySlice<UInt8>)? {
    let hash: UInt8 = UInt8(ascii: "#")
    let level: Int = text.prefix { $0 == hash }.count
    guard (1...6).contains(level), var title = content(of: text.dropFirst(level)) else { return nil }
    let closing: Int = title.reversed().prefix { $0 == hash }.count
    if closing > 0 && title.dropLast(closing).last?.isJSONSpace == true { title.removeLast(closing) }
    while title.last?.isJSONSpace == true { title.removeLast() }
    return (level, title)
  }

  private static func bullet(_ text: ArraySlice<UInt8>) -> ArraySlice<UInt8>? {
    let digits: Int = text.prefix(while: \.isDigit).count
    guard digits < 10, let mark = text.dropFirst(digits).first, (digits > 0 ? ".)" : "-*+").utf8.contains(mark) else {
      return nil
    }
    return content(of: text.dropFirst(digits + 1))
  }

  private static func task(_ text: ArraySlice<UInt8>) -> (done: Bool, text: ArraySlice<UInt8>)? {
    guard let box = ["[ ]", "[x]", "[X]"].first(where: { text.starts(with: $0.utf8) }) else { return nil }
    return content(of: text.dropFirst(3)).map { (box != "[ ]", $0) }
  }

  /// What follows a marker, which needs a space or the end of the line after it.
  private static func content(of rest: ArraySlice<UInt8>) -> ArraySlice<UInt8>? {
    if rest.starts(with: "\u{A0}".utf8) { return rest.dropFirst(2).drop(while: \.isJSONSpace) }
    return rest.first?.isJSONSpace ?? true ? rest.drop(while: \.isJSONSpace) : nil
  }
}
