import ListDB
import ListDBCommandLine

/// Lays the fields of objects out in columns, for `show` and `watch`. It measures the rows, and is then fitted to a
/// width, after which it draws them.
struct ValueTable {
  private struct Column {
    let title: String
    let field: ListField
    /// The widest cell, as it is and with text such as "12" in quotes.
    var widest: (plain: Int, quoted: Int) = (0, 0)
    var hasText: Bool = false
    var hasNumbers: Bool = false
    /// Whether it has Booleans, arrays or objects.
    var hasOthers: Bool = false
    var differsFromID: Bool = false
    /// Set by fitting. A column that is left out has none.
    var width: Int?

    /// Among text alone, as in an imported table, quotes would tell nothing.
    var quotesText: Bool { hasNumbers || hasOthers }
    var isNumeric: Bool { hasNumbers && !hasText && !hasOthers }
    var cellWidth: Int { quotesText ? widest.quoted : widest.plain }
    /// The least in which it is still worth showing. A number is never cut.
    var leastWidth: Int { max(1, min(cellWidth, isNumeric ? 32 : 14), min(title.cellWidth, 8)) }
  }

  private var columns: [Column] = []
  private var positions: [Key: Int] = [:]
  /// Whether the user named the columns. If not, they are the keys, in the order in which they first appear.
  private let isChosen: Bool
  private var clips: Bool = true
  /// For an outline, the widest margin, and once it is fitted the column that has the margins.
  private var marginWidth: Int = 0
  private var indented: Int?
  /// The titles of the columns for which there was no room.
  private(set) var hidden: [String] = []

  private static let gap: Int = 2
  private static let columnLimit: Int = 500
  /// Without a width to fit, a longer cell pushes the rest of its row aside.
  private static let paddingLimit: Int = 60

  init(fields: [ListField]?) {
    isChosen = fields != nil
    columns = (fields ?? []).map { Column(title: $0.description.unquoted.escaped(), field: $0) }
  }

  var isEmpty: Bool { columns.isEmpty }

  mutating func measure(_ item: StoredItem, margin: String = "") {
    marginWidth = max(marginWidth, margin.cellWidth)
    if !isChosen { addColumns(for: item) }
    for (position, value) in cells(of: item) ?? [:] {
      let (plain, quoted): (Int, Int) = (Self.text(of: value, quoting: false).cellWidth, value.valueDisplay.cellWidth)
      let widest: (plain: Int, quoted: Int) = columns[position].widest
      columns[position].widest = (max(widest.plain, plain), max(widest.quoted, quoted, plain))
      if value.idText.map(Key.init) != Key(item.id) { columns[position].differsFromID = true }
      if value.firstByte == .quote {
        columns[position].hasText = true
      } else if value.isNumber {
        columns[position].hasNumbers = true
      } else if !value.isNull {
        columns[position].hasOthers = true
      }
    }
  }

  /// The table within so many cells, or with `nil` as wide as it needs. Columns that the user named are never left
  /// out. With `omitsID`, a field `id` that only repeats the items' ids is.
  func fitted(to room: Int?, omitsID: Bool) -> ValueTable {
    var table: ValueTable = self
    table.clips = room != nil
    let wanted: [Int] = columns.indices.filter {
      isChosen || !omitsID || columns[$0].title != "id" || columns[$0].differsFromID
    }
    if marginWidth > 0,
      let position = wanted.first(where: { columns[$0].hasText && columns[$0].differsFromID }) ?? wanted.first
    {
      let widest: (plain: Int, quoted: Int) = columns[position].widest
      table.columns[position].widest = (widest.plain + marginWidth, widest.quoted + marginWidth)
      (table.columns[position].hasText, table.indented) = (true, position)
    }
    guard var spare = room.map({ $0 + Self.gap }) else {
      for position in wanted {
        let column: Column = table.columns[position]
        table.columns[position].width = max(column.title.cellWidth, min(column.cellWidth, Self.paddingLimit))
      }
      return table
    }
    var shown: [Int] = []
    for position in wanted {
      let least: Int = table.columns[position].leastWidth
      guard isChosen || shown.isEmpty || least + Self.gap <= spare else { break }
      (table.columns[position].width, spare) = (least, spare - least - Self.gap)
      shown.append(position)
    }
    table.hidden = wanted.dropFirst(shown.count).map { columns[$0].title }
    table.widen(shown, by: &spare, upTo: \.cellWidth)
    table.widen(shown, by: &spare, upTo: \.title.cellWidth)
    return table
  }

  var width: Int { columns.compactMap(\.width).reduce(-Self.gap) { $0 + $1 + Self.gap } }

  var header: String { line { columns[$0].title } }

  /// `nil` for a value that has no fields to lay out.
  func row(for item: StoredItem, margin: String = "") -> String? {
    cells(of: item).map { cells in
      line { position in
        (position == indented ? margin : "")
          + (cells[position].map { Self.text(of: $0, quoting: columns[position].quotesText) } ?? "")
      }
    }
  }

  private mutating func addColumns(for item: StoredItem) {
    for (key, _) in Self.members(of: item) ?? [] where positions[Key(key)] == nil && columns.count < Self.columnLimit {
      positions[Key(key)] = columns.count
      columns.append(Column(title: key.escaped(), field: ListField(keys: [key])))
    }
  }

  /// Shares spare cells out evenly among the columns that want more.
  private mutating func widen(_ positions: [Int], by spare: inout Int, upTo goal: (Column) -> Int) {
    var narrow: ArraySlice<Int> = positions[...]
    while spare > 0, let position = narrow.popFirst() {
      guard let width = columns[position].width, width < goal(columns[position]) else { continue }
      (columns[position].width, spare) = (width + 1, spare - 1)
      narrow.append(position)
    }
  }

  /// An item's values by the positions of their columns.
  private func cells(of item: StoredItem) -> [Int: JSON]? {
    guard !isChosen else {
      let cells: [(Int, JSON)] = columns.enumerated().compactMap { position, column in
        column.field.value(in: item).map { (position, $0) }
      }
      return cells.isEmpty && item.value.firstByte != .openBrace ? nil : Dictionary(cells) { $1 }
    }
    return Self.members(of: item).map { members in
      Dictionary(members.compactMap { key, value in positions[Key(key)].map { ($0, value) } }) { $1 }
    }
  }

  private func line(_ cell: (Int) -> String) -> String {
    let cells: [String] = columns.enumerated().compactMap { position, column in
      column.width.map { width in
        (clips ? cell(position).clipped(to: width) : cell(position)).padded(to: width, onLeft: column.isNumeric)
      }
    }
    return cells.joined(separator: "".padded(to: Self.gap)).withoutTrailingSpaces
  }

  /// Those of its value, and then those of each item that it includes. A Markdown item reads better as its line.
  private static func members(of item: StoredItem) -> [(key: String, value: JSON)]? {
    guard !item.value.isMarkdownItem, item.value != [:], let own = item.value.members else { return nil }
    return own + item.includedFields
  }

  private static func text(of value: JSON, quoting: Bool) -> String {
    guard let string = value.string else { return value.text.escaped() }
    return quoting || string.holdsStructuredJSON ? value.valueDisplay : string.escaped()
  }
}

extension String {
  /// A field's spelling without the quotes around a single key.
  fileprivate var unquoted: String { (hasPrefix("\"") ? try? JSON(parsing: self).string : nil) ?? self }
}

extension Option {
  static let columns: Option = .init("columns", "FIELDS", "The fields to show as a table, such as title,author.name")
}

extension Invocation {
  /// The fields that `--columns` names. Only a key that has a comma or a dot needs double quotes.
  func columns() throws -> [ListField]? {
    guard let text = arguments.text("columns") else { return nil }
    var isQuoted: Bool = false
    let names: [String] = text.split(omittingEmptySubsequences: false) { character in
      if character == "\"" { isQuoted.toggle() }
      return character == "," && !isQuoted
    }.map { String($0).trimmed }
    guard !names.contains("") else {
      throw UsageError("--columns takes fields with commas between them, not \(quoted(text))")
    }
    return names.map { ListField($0) }
  }
}
