/// The columns of a table that has been read, which turn its rows into values. A row is an array of its cells' text.
struct Table {
  var columns: [TableColumn] = []
  var idColumn: Int?
  var sectionColumn: Int?
  /// The one column that is the whole value, when the list holds plain values.
  var valueColumn: Int?
  /// The columns for ids and sections that an export has added, and that stay out of new values.
  var addedColumns: Set<Int> = []
  var style: TableStyle = .init()
  private var positions: [Key: Int] = [:]
  /// The cells that have lost their type, and the keys that have gone.
  private var (retyped, dropped): (Tally, Tally) = (.init(), .init())
  private let names: OptionNames
  /// A sync runs again and again, often with nobody to read its notes.
  private let refusesRetyping: Bool

  init(names: OptionNames, refusesRetyping: Bool) { (self.names, self.refusesRetyping) = (names, refusesRetyping) }

  mutating func add(_ column: TableColumn) {
    positions[Key(column.name)] = columns.count
    columns.append(column)
  }

  /// Gives the columns whose types are not stated those that a list has. An `isExport` of it has its ids and sections in columns that
  /// the values need not have.
  mutating func adopt(_ example: JSON, isExport: Bool) {
    for (position, column) in columns.enumerated() {
      if !column.isStated, let type = example[column.name].flatMap(ColumnType.init) { columns[position].type = type }
      if isExport, position == idColumn || position == sectionColumn, example[column.name] == nil {
        addedColumns.insert(position)
      }
    }
  }

  /// What has been lost or added, which a spreadsheet or an export may have done unasked.
  var notes: [String] {
    [
      retyped.first.map {
        "cells in \(counted(retyped.count, "row")) did not fit the stored type and became text, the first \($0)"
      },
      dropped.first.map {
        "\(counted(dropped.count, "item")) lost fields that the table has no column for, the first \($0)"
      },
    ].compactMap { $0 }
  }

  /// The value of a new row.
  mutating func value(of row: NewItem) throws -> JSON {
    let cells: [JSON] = row.value.elements ?? []
    if let valueColumn { return try value(of: cells[valueColumn], in: valueColumn, of: row) }
    let members: [(key: String, value: JSON?)] = try cells.indices.map { position in
      let isLeftOut: Bool = cells[position].isBlank && (!columns[position].isNamed || position == idColumn)
      guard !isLeftOut, !addedColumns.contains(position) else { return ("", nil) }
      return (columns[position].name, try value(of: cells[position], in: position, of: row))
    }
    return JSON(members: members)
  }

  /// What a row and a stored value have in common, if nobody has edited it.
  func comparisonKey(of value: JSON) -> String {
    value.fields.compactMap { key, field in
      guard let position = positions[Key(key)], position != idColumn, position != sectionColumn, !field.isBlank
      else { return nil }
      let text: String = field.cellText
      let meaning: JSON? = ColumnType.boolean.read(text) ?? text.asSpreadsheetNumber?.canonicalNumber?.value
      return "\(position) \(meaning ?? JSON(string: text))"
    }.sorted().joined(separator: " ")
  }

  /// A stored value with a row's edits. Its keys keep their order. A blank cell erases nothing in a column that the file did not have before.
  mutating func merge(_ row: NewItem, over stored: NewItem, dropsOthers: Bool, isNewColumn: (String) -> Bool) throws
    -> JSON
  {
    let cells: [JSON] = row.value.elements ?? []
    var (isUsed, isEdited): ([Bool], Bool) = (Array(repeating: false, count: cells.count), false)
    var fields: [(key: String, value: JSON?)] = try stored.value.fields.enumerated().map { rank, field in
      let guess: Int = rank + addedColumns.count
      let isThere: Bool = guess < columns.count && columns[guess].name.hasSameBytes(as: field.key)
      guard let position = isThere ? guess : positions[Key(field.key)], position < cells.count else {
        if dropsOthers { dropped.add("\(quoted(field.key)) of item \(quoted(stored.id ?? ""))", line: row.line) }
        isEdited = isEdited || dropsOthers
        return (field.key, dropsOthers ? nil : field.value)
      }
      isUsed[position] = true
      let cell: JSON = cells[position]
      // An export puts the id or section in its column, whatever the value has under that key.
      let isPlace: Bool = position == idColumn || (position == sectionColumn && row.section == stored.section)
      if isPlace || (cell.isBlank && isNewColumn(field.key)) || columns[position].keeps(field.value, for: cell) {
        return field
      }
      isEdited = true
      return (field.key, try value(of: cell, in: position, of: row, replacing: field.value))
    }
    let ownCount: Int = fields.count
    for position in cells.indices where !isUsed[position] && position != idColumn && position != sectionColumn {
      // A blank cell stands for an absent key.
      guard !cells[position].isBlank else { continue }
      fields.append((columns[position].name, try value(of: cells[position], in: position, of: row)))
    }
    guard isEdited || fields.count > ownCount else { return stored.value }
    if stored.value.firstByte != .openBrace, let plain = fields[0].value {
      if fields.count == 1 { return plain }
      if plain.isBlank { fields.removeFirst() }
    }
    return JSON(members: fields)
  }

  private mutating func value(of cell: JSON, in position: Int, of item: NewItem, replacing old: JSON? = nil) throws
    -> JSON
  {
    let type: ColumnType? = old.flatMap(ColumnType.init) ?? columns[position].type
    if type == .text && !columns[position].isStated { return cell }
    let value: JSON = try columns[position].value(of: cell.string ?? "", replacing: old, names: names)
    // A date is stored as text, so other text in its place changes no type.
    guard let type, type != .date, !columns[position].isStated, value.firstByte == .quote else { return value }
    let name: String = columns[position].name
    guard !refusesRetyping else {
      let cause: String =
        "\(quoted(cell.string ?? "")) does not fit column \(quoted(name)), whose type is \(type.rawValue)"
      throw ListDBError(.invalidInput, "\(cause); correct it, or give \(names.type(name, .text))", line: item.line)
    }
    let place: String = item.id.map { "of item \(quoted($0))" } ?? "on line \(item.line ?? 0)"
    retyped.add("\(quoted(name)) \(place)", line: item.line)
    return value
  }
}
