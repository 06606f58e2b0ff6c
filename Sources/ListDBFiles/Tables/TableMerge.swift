/// The columns of a table that was read.
struct TableColumns {
  var names: Set<Key> = []
  var id: Key?
  var section: Key?

  /// Whether a column says which item a row is or where it stands, rather than only what it holds.
  func isSpecial(_ name: String) -> Bool { Key(name) == id || Key(name) == section }
}

/// Lays a table's rows, which are all text, over the stored values that they stand for, which have types.
final class TableMerge {
  private let columns: TableColumns
  private let editor: ListEditor
  private let range: Range<Int>
  private var knownUnused: Set<Key>?
  /// The cells that have lost their type, and the keys that have gone.
  private var retyped: Tally<String> = .init()
  private var dropped: Tally<String> = .init()
  /// A new column in which a row has its item's id, as when an export has added it.
  private var strayIDColumn: String?

  init(columns: TableColumns, editor: ListEditor, range: Range<Int>) {
    (self.columns, self.editor, self.range) = (columns, editor, range)
  }

  /// What merging has lost or added, which a spreadsheet or an export may have done unasked.
  func notes(names: OptionNames) -> [String] {
    [
      retyped.first.map {
        "\(counted(retyped.count, "cell")) did not fit the stored type and became text, the first \($0)"
      },
      dropped.first.map {
        "removed \(counted(dropped.count, "field")) that the table has no column for, the first \($0)"
      },
      strayIDColumn.map { "column \(quoted($0)) goes into the values; if it holds ids, give \(names.idColumn)" },
    ].compactMap { $0 }
  }

  /// The columns that no stored value has as a key. Finding them can take reading the whole list.
  func unusedColumns() throws -> Set<Key> {
    if let knownUnused { return knownUnused }
    var (unused, index): (Set<Key>, Int) = (columns.names, range.lowerBound)
    while index < range.upperBound && !unused.isEmpty {
      let records: [Record] = try editor.run(at: index, atMost: range.upperBound - index).1
      for record in records { for (key, _) in record.value.fields { unused.remove(Key(key)) } }
      index += records.count
    }
    knownUnused = unused
    return unused
  }

  /// What a row and its stored value have in common, if nobody has edited it. Spreadsheets put Booleans in capitals.
  func essence(of value: JSON) -> String {
    let filled: [(key: String, text: String)] = value.cells.filter { !$1.isEmpty && !columns.isSpecial($0) }
    return JSON(members: filled.map { ($0, JSON(string: $1 == "TRUE" || $1 == "FALSE" ? $1.lowercased() : $1)) })
      .sortedText
  }

  /// Whether a row is more like an edit of a stored value than like another: half of their cells or more agree.
  func isEdit(_ row: JSON, of stored: JSON) -> Bool {
    let old: [Key: JSON] = Dictionary(stored.fields.map { (Key($0), $1) }) { $1 }
    let filled: [(key: String, text: String)] = row.cells.filter { key, text in
      !columns.isSpecial(key) && !(text.isEmpty && old[Key(key)]?.cellText.isEmpty ?? true)
    }
    let agreeing: Int = filled.count { key, text in old[Key(key)].map { TableMerge.cell(text, over: $0) == $0 } ?? false
    }
    return agreeing > 0 && 2 * agreeing >= filled.count
  }

  /// The stored value with the row's edits. Its keys keep their order, and one whose column is gone goes too.
  func merge(_ row: JSON, over stored: Record, in section: Key) throws -> JSON {
    let cells: [(key: String, text: String)] = row.cells
    let texts: [Key: String] = Dictionary(cells.map { (Key($0), $1) }) { $1 }
    let old: [(key: String, value: JSON)] = stored.value.fields
    let oldKeys: Set<Key> = Set(old.map { Key($0.key) })
    var fields: [(key: String, value: JSON?)] = old.map { key, value in
      // An export puts the id or section in its column, whatever the value has under that key.
      let isPlace: Bool =
        Key(key) == columns.id || (Key(key) == columns.section && texts[Key(key)].map(Key.init) == section)
      return (key, isPlace ? value : texts[Key(key)].map { TableMerge.cell($0, over: value) })
    }
    for ((key, before), (_, after)) in zip(old, fields) {
      var place: String { "\(quoted(key)) of item \(quoted(stored.id))" }
      if after == nil { dropped.add(place) }
      if after?.firstByte == .quote && before.firstByte != .quote && !before.isNull { retyped.add(place) }
    }
    var added: [(key: String, value: JSON?)] = []
    for (key, text) in cells where !oldKeys.contains(Key(key)) && !columns.isSpecial(key) {
      // An empty cell stands for an absent key, unless the whole column is new.
      if try !text.isEmpty || unusedColumns().contains(Key(key)) { added.append((key, JSON(string: text))) }
      if columns.id == nil && Key(text) == Key(stored.id) { strayIDColumn = key }
    }
    if stored.value.firstByte != .openBrace, let plain = fields[0].value {
      if added.allSatisfy({ $0.value == "" }) { return plain }
      if plain.cellText.isEmpty { fields = [] }
    }
    return JSON(members: fields + added)
  }

  /// A cell's text as a value of the type that it had, if it fits that, and otherwise as a string.
  private static func cell(_ text: String, over old: JSON) -> JSON {
    guard !old.cellText.hasSameBytes(as: text) else { return old }
    guard old.firstByte != .quote, !old.isNull else { return JSON(string: text) }
    guard !text.isEmpty else { return .null }
    guard old.bool == nil else { return Bool(text.trimmed.lowercased()).map(JSON.init(bool:)) ?? JSON(string: text) }
    guard let new = try? JSON(parsing: text), old.isNumber ? new.isNumber : new.firstByte == old.firstByte else {
      return JSON(string: text)
    }
    // A spreadsheet saves 1.50 as 1.5. A `Double` tells numbers of up to 15 digits apart.
    let isShort: Bool = old.isNumber && max(old.text.utf8.count, new.text.utf8.count) <= 15
    return isShort && Double(old.text)?.isNormal == true && Double(old.text) == Double(new.text) ? old : new
  }
}
