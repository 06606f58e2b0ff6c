import ListDB
import ListDBCommandLine

/// The pane of `watch` that has the whole of the item under the cursor, a field to a line.
struct ValuePane {
  private var shown: (item: StoredItem, columns: Int)?
  private var lines: [String] = []
  /// The first line on the screen.
  private var top: Int = 0

  mutating func scroll(by distance: Int) { top += distance }

  /// A title, and as many lines as fit under it.
  mutating func draw(_ item: StoredItem?, columns: Int, height: Int) -> (title: String, lines: [String]) {
    guard let item else { return ("value", []) }
    if shown?.item != item || shown?.columns != columns {
      if shown?.item.id != item.id { top = 0 }
      (shown, lines) = ((item, columns), Self.lines(of: item, columns: columns - 1))
    }
    top = max(0, min(top, lines.count - (height - 1)))
    let visible: ArraySlice<String> = lines.dropFirst(top).prefix(height - 1)
    let place: String = " · lines \(top + 1)–\(top + visible.count) of \(lines.count), [ ] scroll"
    let name: String = item.id.escaped().clipped(to: 40) + (item.kind.map { " (\($0.escaped()))" } ?? "")
    return (name + (visible.count < lines.count ? place : ""), visible.map { " " + $0 })
  }

  private static func lines(of item: StoredItem, columns: Int) -> [String] {
    guard let members = item.value.members, !members.isEmpty else { return wrapped(item.value, to: columns) }
    let keyWidth: Int = min((members + item.includedFields).map { $0.key.escaped().cellWidth }.max() ?? 0, columns / 3)
    return (members + item.includedFields).flatMap { key, value -> [String] in
      let (label, body): ([String], [String]) = (
        key.escaped().wrapped(to: keyWidth), wrapped(value, to: columns - keyWidth - 2)
      )
      return (0..<max(label.count, body.count)).map {
        (label.dropFirst($0).first ?? "").padded(to: keyWidth + 2) + (body.dropFirst($0).first ?? "")
      }
    }
  }

  /// A string's own lines are kept.
  private static func wrapped(_ value: JSON, to width: Int) -> [String] {
    guard let string = value.string, !string.isJSON else { return value.text.escaped().wrapped(to: width) }
    return string.utf8.split(separator: .lineFeed, omittingEmptySubsequences: false).flatMap {
      String(decoding: $0, as: UTF8.self).escaped().wrapped(to: width)
    }
  }
}
