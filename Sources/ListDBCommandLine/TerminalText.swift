import CListDBSystem
import ListDB

extension String {
  /// The text with everything that a terminal would act on, or that reorders text, written as a JSON escape.
  package func escaped(keeping kept: String = "") -> String {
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
  package var cellWidth: Int {
    utf8.allSatisfy { $0 < 0x80 } ? utf8.count : unicodeScalars.reduce(0) { $0 + $1.cellWidth }
  }

  package func padded(to width: Int, onLeft: Bool = false) -> String {
    let padding: String = String(repeating: " ", count: Swift.max(0, width - cellWidth))
    return onLeft ? padding + self : self + padding
  }

  /// Cut to at most `width` cells, with an ellipsis where it was cut.
  package func clipped(to width: Int) -> String {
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
  package func wrapped(to width: Int) -> [String] {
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

  package var withoutTrailingSpaces: String { String(dropLast(reversed().prefix { $0 == " " }.count)) }
}

extension Unicode.Scalar {
  fileprivate var cellWidth: Int { isASCII ? 1 : Int(abs(listdb_cell_width(value))) }
}

/// Rows of cells as lines with aligned columns.
package func aligned(_ rows: [[String]]) -> [String] {
  let widths: [Int] = (rows.first ?? []).indices.map { column in rows.map { $0[column].cellWidth }.max() ?? 0 }
  return rows.map { row in zip(row, widths).map { $0.padded(to: $1) }.joined(separator: "  ").withoutTrailingSpaces }
}
