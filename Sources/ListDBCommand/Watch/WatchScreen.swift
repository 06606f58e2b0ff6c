import ListDB
import ListDBCommandLine

/// Draws `watch`: a title, the cards, a pane for the feed or a value, and a status line.
@MainActor
struct WatchScreen {
  let model: WatchModel
  let target: Target
  let paint: Palette
  let columns: Int

  static let keys: KeyValuePairs<String, String> = [
    "j k ↓ ↑": "move the cursor", "PgDn PgUp": "a page at a time", "g G": "go to the start, or the end",
    "/": "search as you type", "n N": "go to the next match, or the one before", ":": "go to an index, counted from 0",
    "a i": "add an item after, or before", "e Enter": "edit the item", "x": "tick or untick a task",
    "d": "delete the item",
    "J K": "move the item or section down, or up", "> <": "indent the item, or outdent it",
    "Space": "fold or unfold the item or its section", "u U": "undo, or redo",
    "v": "show or hide the whole value", "[ ]": "scroll the value", "f": "show or hide the feed",
    "?": "show these keys", "q": "leave",
  ]

  func title() -> String {
    let window: ListWindow<RawItem> = model.window
    let place: String = model.itemIndex.map { "\(window.windowRange.lowerBound + $0 + 1) of " } ?? ""
    let facts: String = "\(place)\(counted(window.totalCount, "item")) · r\(window.revision) "
    let name: String =
      " " + [target.description.escaped(), model.data.header?.display].compactMap { $0 }.joined(separator: " · ")
    guard columns > facts.cellWidth + 8 else { return paint(name.clipped(to: columns), .bold) }
    return paint(name.clipped(to: columns - facts.cellWidth - 1).padded(to: columns - facts.cellWidth), .bold)
      + paint(facts, .dim)
  }

  func help() -> [String] {
    ([""] + aligned(WatchScreen.keys.map { ["  " + $0.key, $0.value] })).map { $0.clipped(to: columns) }
  }

  func cards(height: Int, flashing: Set<Key>, marking search: TextSearch?) -> [String] {
    guard !model.lines.isEmpty else {
      return ["", paint("  Nothing here yet. Press a to add an item.".clipped(to: columns), .dim)]
    }
    let window: ListWindow<RawItem> = model.window
    let visible: Range<Int> = model.lines.indices.dropFirst(model.top).prefix(height)
    let items: [StoredItem?] = visible.map {
      model.lines[$0].isItem ? window.index(at: model.lines[$0].path).flatMap(window.storedItem(at:)) : nil
    }
    let known: [Int] = items.compactMap { $0?.index }
    var margin: SliceMargin = SliceMargin(slices: window.slices, range: (known.first ?? 0)..<(known.last ?? -1) + 1)
    let totals: [Key: Int] = Dictionary(window.allSections.map { (Key($0.id), $0.count) }) { $1 }
    let sections: [SectionInfo] = window.sections
    let inner: Int = max(0, columns - 5 - margin.width)
    let table: ValueTable? = fittedTable(to: inner)
    let titles: [String] = table.map { [titleLine(of: $0, indent: 3 + margin.width)] } ?? []
    return titles
      + zip(visible, items).map { number, item in
        let line: WatchModel.Line = model.lines[number]
        let section: SectionInfo = sections[line.path.section]
        let pointer: String = number == model.cursor ? "›" : " "
        let blank: String = "".padded(to: margin.width)
        switch line.id {
        case .top:
          let caption: String =
            (section.isCollapsed ? "▸ " : "") + section.title
            + (section.isCollapsed ? "" : " (\(totals[Key(section.id)] ?? 0))")
          return pointer + blank
            + border(
              section.isCollapsed ? "╶╴" : "╭╮", caption.trimmed, width: columns - 1 - margin.width,
              ink: number == model.cursor ? .reverse : .bold)
        case .bottom:
          return pointer + blank
            + border("╰╯", section.footer?.display ?? "", width: columns - 1 - margin.width, ink: .dim)
        case .item(let id):
          let (brackets, names): (String, String) = margin.row(at: item?.index ?? 0)
          let label: String = names.isEmpty ? "" : " " + names.clipped(to: inner / 3)
          let room: Int = max(0, inner - label.cellWidth)
          let indentation: String = model.data.isOutline ? item?.margin ?? "" : ""
          let cells: String = item.map { table?.row(for: $0, margin: indentation) ?? indentation + $0.rowDisplay } ?? ""
          let text: String = cells.clipped(to: room).padded(to: room)
          let isMatch: Bool = search?.matches(item?.value ?? "") == true
          let ink: Palette.Ink? =
            flashing.contains(id) ? .flash : number == model.cursor ? .reverse : isMatch ? .yellow : nil
          let mark: String = flashing.contains(id) ? "•" : isMatch ? "*" : " "
          return pointer + paint(brackets, .magenta) + paint("│", .dim) + mark + paint(text, ink)
            + paint(label, .magenta)
            + paint(" │", .dim)
        }
      }
  }

  func pane(_ title: String, _ lines: [String]) -> [String] {
    let label: String = "── \(title) ".clipped(to: columns)
    return [paint(label + String(repeating: "─", count: max(0, columns - label.cellWidth)), .dim)] + lines
  }

  func feedPane(_ entries: [ChangeText.Line], height: Int) -> [String] {
    pane("feed", entries.suffix(height - 1).map { paint((" " + $0.text).clipped(to: columns), $0.ink) })
  }

  /// If some fields do not fit, it leaves room to say how many.
  private func fittedTable(to width: Int) -> ValueTable? {
    guard !model.table.isEmpty else { return nil }
    let table: ValueTable = model.table.fitted(to: width, omitsID: false)
    return table.hidden.isEmpty ? table : model.table.fitted(to: width - 4, omitsID: false)
  }

  private func titleLine(of table: ValueTable, indent: Int) -> String {
    let more: String = table.hidden.isEmpty ? "" : "  +\(table.hidden.count)"
    return paint(("".padded(to: indent) + table.header + more).clipped(to: columns), .dim)
  }

  private func border(_ corners: String, _ caption: String, width: Int, ink: Palette.Ink) -> String {
    let text: String = caption.isEmpty ? "" : " " + caption.clipped(to: width - 6) + " "
    let rule: String = String(repeating: "─", count: max(0, width - 3 - text.cellWidth))
    return paint("\(corners.prefix(1))─", .dim) + paint(text, ink) + paint(rule + corners.suffix(1), .dim)
  }
}
