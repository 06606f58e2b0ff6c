import CListDBSystem
import ListDB

extension String {
  /// The text with everything that a terminal would act on, or that reorders text, written as a JSON escape.
  func escaped(keeping kept: String = "") -> String {
    guard utf8.contains(where: { $0 < 0x20 || $0 == 0x7F || $0 == 0xC2 || $0 == 0xE2 }) else { return self }
    var result: String = ""
    for scalar in unicodeScalars {
      switch scalar.value {
      case _ where kept.unicodeScalars.contains(scalar): result.unicodeScalars.append(scalar)
      case 0x0A: result += "\\n"
      case 0x0D: result += "\\r"
      case 0x09: result += "\\t"
      case 0..<0x20, 0x7F...0x9F, 0x2028...0x202E, 0x2066...0x2069:
        result += "\\u" + String(0x10000 + scalar.value, radix: 16).dropFirst()
      default: result.unicodeScalars.append(scalar)
      }
    }
    return result
  }

  /// How many terminal cells it takes.
  var cellWidth: Int { utf8.allSatisfy { $0 < 0x80 } ? utf8.count : unicodeScalars.reduce(0) { $0 + $1.cellWidth } }

  func padded(to width: Int, onLeft: Bool = false) -> String {
    let padding: String = String(repeating: " ", count: Swift.max(0, width - cellWidth))
    return onLeft ? padding + self : self + padding
  }

  /// Cut to at most `width` cells, with an ellipsis where it was cut.
  func clipped(to width: Int) -> String {
    guard width > 0 else { return "" }
    var result: String = ""
    var used: Int = 0
    var fitting: String = ""
    // Marks take no cells, so their number is bounded apart.
    for scalar in unicodeScalars.prefix(8 * width + 8) {
      used += scalar.cellWidth
      if used > width { return fitting + "…" }
      result.unicodeScalars.append(scalar)
      if used < width { fitting.unicodeScalars.append(scalar) }
    }
    return result
  }

  /// Cut into lines of at most `width` cells, wherever that falls.
  func wrapped(to width: Int) -> [String] {
    var (lines, used): ([String], Int) = ([""], 0)
    for scalar in unicodeScalars {
      if used > 0 && scalar.cellWidth > 0 && used + scalar.cellWidth > width {
        lines.append("")
        used = 0
      }
      lines[lines.count - 1].unicodeScalars.append(scalar)
      used += scalar.cellWidth
    }
    return lines
  }

  var withoutTrailingSpaces: String { String(dropLast(reversed().prefix { $0 == " " }.count)) }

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

extension Unicode.Scalar {
  fileprivate var cellWidth: Int { isASCII ? 1 : Int(abs(listdb_cell_width(value))) }
}

extension JSON {
  /// The value for people: a string's text, a Markdown item as its line, and anything else as JSON.
  var display: String {
    if let string { return string.escaped() }
    guard isMarkdownItem, let text = self["text"]?.string else { return self.text.escaped() }
    let margin: String = String(repeating: "  ", count: max(0, min(self["depth"]?.int ?? 0, 16)))
    let marks: [String?] = [self["number"]?.int.map { "\($0). " }, self["done"]?.bool.map { $0 ? "[x] " : "[ ] " }]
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

/// Rows of cells as lines with aligned columns.
func aligned(_ rows: [[String]]) -> [String] {
  let widths: [Int] = (rows.first ?? []).indices.map { column in rows.map { $0[column].cellWidth }.max() ?? 0 }
  return rows.map { row in zip(row, widths).map { $0.padded(to: $1) }.joined(separator: "  ").withoutTrailingSpaces }
}
