import ListDB
import ListDBCommandLine

extension String {
  /// Whether the text, read as JSON, would be a value.
  var isJSON: Bool {
    guard let first = utf8.first(where: { !$0.isJSONSpace }), first.isDigit || "{[\"-tfn".utf8.contains(first) else {
      return false
    }
    return (try? JSON(parsing: self)) != nil
  }

  /// Whether it would be an object or an array.
  var holdsStructuredJSON: Bool { [.openBrace, .openBracket].contains(utf8.first { !$0.isJSONSpace }) && isJSON }
}

extension JSON {
  /// The value for people: a string's text, a Markdown item as its line, and anything else as JSON.
  var display: String {
    if let string { return string.escaped() }
    guard isMarkdownItem, let text = self["text"]?.string else { return self.text.escaped() }
    let margin: String = String(repeating: "  ", count: max(0, min(self["depth"]?.int ?? 0, 16)))
    let marks: [String?] = [
      hasNumberOfItsOwn ? self["number"]?.int.map { "\($0). " } : nil, self["done"]?.bool.map { $0 ? "[x] " : "[ ] " },
    ]
    let blocks: JSON = ["body": self["body"], "after": self["after"]]
    return margin + marks.compactMap { $0 }.joined() + text.escaped()
      + (blocks == [:] ? "" : "  " + blocks.text.escaped())
  }

  /// The same for an item's value. A string that could pass for another value keeps its quotes.
  var valueDisplay: String { string?.isJSON == true ? text.escaped() : display }
}

extension SectionInfo {
  /// The id and, if it says more, the header.
  var title: String {
    let caption: String? = header.map { $0["level"] != nil ? $0["title"]?.display ?? $0.display : $0.display }
    return [id.isEmpty ? nil : id.escaped(), caption == id.escaped() ? nil : caption].compactMap { $0 }.joined(
      separator: " · ")
  }
}

extension StoredItem {
  /// What goes in front of its text in an outline: its indentation, and a mark if it is folded. The deepest levels are counted.
  var margin: String {
    String(repeating: "  ", count: min(depth, 16)) + (depth > 16 ? "\(depth)› " : "") + (isCollapsed ? "▸ " : "")
  }

  /// Its value, and after that whatever it includes.
  var rowDisplay: String { value.valueDisplay + (included.map { "  " + $0.text.escaped() } ?? "") }
}
