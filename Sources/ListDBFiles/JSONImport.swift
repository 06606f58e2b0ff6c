/// Reads JSON Lines, a JSON array, or the array under a key. A record may be spread over lines, as `jq` prints it.
struct JSONImport {
  private let reader: ByteReader
  private let options: ImportOptions
  private let items: ImportedItems
  private let fence: CodeFence?
  private let lineage: Lineage = .init()

  /// The ids that the last record and its ancestors have in the file, for items that are given others.
  private final class Lineage {
    var ids: [String?] = []
  }

  static func read(_ input: TextInput, options: ImportOptions, into items: ImportedItems) throws {
    let (reader, fence): (ByteReader, CodeFence?) = try input.readerPastFence()
    let json: JSONImport = .init(reader: reader, options: options, items: items, fence: fence)
    if let key = options.itemsKey {
      while try json.hasMore() { try json.readWrapper(key: key) }
    } else if items.format == .json, try reader.skipSpace() == .openBracket {
      try json.readArray()
    } else {
      try json.readRecords()
    }
    guard let fence else { return }
    if let last = try reader.readLine(), !fence.isClosed(by: last) {
      throw ListDBError(.invalidJSON, "invalid JSON: expected a value or the closing fence", line: reader.line - 1)
    }
    items.note(try CodeFence.note(passingOver: reader))
  }

  private func hasMore() throws -> Bool {
    guard try reader.skipSpace() != .comma else { throw ListDBError.trailingComma(line: reader.line) }
    return try reader.peek().map { $0 != fence?.mark } ?? false
  }

  @discardableResult
  private func readRecord() throws -> JSON {
    let line: Int = reader.line
    let record: JSON = try reader.readJSON()
    try items.add(atLine(line) { try item(from: record) }, line: line)
    return record
  }

  private func readArray() throws {
    try reader.forEachPart { _ in try readRecord() }
    guard try !hasMore() else {
      throw ListDBError(
        .invalidJSON, "there is more after the array; if each line is a value, give \(options.names.jsonLinesFormat)",
        line: reader.line)
    }
  }

  private func readRecords() throws {
    guard try hasMore() else { return }
    let isObject: Bool = try reader.peek() == .openBrace
    do {
      let first: JSON = try readRecord()
      if try !hasMore() { remark(onOnly: first) }
    } catch let error as ListDBError where error.code == .limitExceeded && isObject {
      let advice: String = "if the items are in an array under a key, give \(options.names.itemsKey)"
      throw ListDBError(error.code, "\(error.message); \(advice)", line: error.line)
    }
    while try hasMore() { try readRecord() }
  }

  /// Says so if the only record looks like a wrapper around the items.
  private func remark(onOnly record: JSON) {
    if record.elements?.first?.members != nil {
      return items.note(
        "the input is one array, and so one item; to import its elements, give \(options.names.jsonFormat)")
    }
    // A line of JSON Lines with an id is an item in its own right, as is a line of an export.
    guard record["id"] == nil || (options.format != .jsonLines && record["value"] == nil) else { return }
    let keys: [String] = JSONImport.keysOfItems(in: record, levels: 3)
    guard !keys.isEmpty else { return }
    let choices: String = keys.prefix(10).map(quoted).joined(separator: " or ")
    items.note(
      "the input is one object, and so one item; to import the elements under \(choices), give \(options.names.itemsKey)"
    )
  }

  /// The paths to the arrays that hold objects, or that are all that the record has.
  private static func keysOfItems(in record: JSON, levels: Int) -> [String] {
    let members: [(key: String, value: JSON)] = levels > 0 ? record.members ?? [] : []
    return members.flatMap { key, value in
      guard value.firstByte == .openBracket else {
        return keysOfItems(in: value, levels: levels - 1).map { "\(key).\($0)" }
      }
      return value.text.utf8.dropFirst().first == .openBrace || members.count == 1 ? [key] : []
    }
  }

  /// Reads one object, of which the elements under `key` are records. The rest is checked and dropped.
  private func readWrapper(key: String) throws {
    let line: Int = reader.line
    guard try reader.peek() == .openBrace else {
      throw ListDBError(
        .invalidInput, "this is not an object, so it has no key for \(options.names.itemsKey)", line: line)
    }
    var arrays: [String] = []
    guard try !readMembers(seeking: key, below: "", depth: 0, otherArrays: &arrays) else { return }
    let others: String = arrays.isEmpty ? "" : "; there is one under " + arrays.map(quoted).joined(separator: " and ")
    throw ListDBError(.invalidInput, "this object has no array under the key \(quoted(key))\(others)", line: line)
  }

  /// Returns whether the array was found. Dots in `wanted` lead into nested objects, or are part of a key.
  private func readMembers(seeking wanted: String, below prefix: String, depth: Int, otherArrays: inout [String]) throws
    -> Bool
  {
    var isFound: Bool = false
    try reader.forEachPart { key in
      let (path, first): (String, UInt8?) = (prefix + key, try reader.peek())
      if first == .openBracket && path == wanted {
        isFound = true
        try reader.forEachPart { _ in try readRecord() }
      } else if first == .openBracket {
        if otherArrays.count < 10 { otherArrays.append(path) }
        // One element at a time, since it may be as long as the wanted one.
        try reader.forEachPart { _ in _ = try reader.readJSON() }
      } else if first == .openBrace && wanted.hasPrefix(path + ".") && depth < Limits.valueDepth {
        isFound =
          try readMembers(seeking: wanted, below: path + ".", depth: depth + 1, otherArrays: &otherArrays) || isFound
      } else {
        _ = try reader.readJSON()
      }
    }
    return isFound
  }

  private func item(from record: JSON) throws -> NewItem {
    var item: NewItem = NewItem(value: record)
    let members: [(key: String, value: JSON)] = record.members ?? []
    let fields: Fields = Fields(members: members, role: "an item")
    // Without an id or an index, `depth` and `parent` are more likely a record's own fields.
    let keys: [String] = Fields.itemKeys + (fields["id"] != nil && fields["parent"] != nil ? Fields.nestingKeys : [])
    if fields["value"] != nil,
      members.allSatisfy({ keys.contains($0.key) }) || (fields["index"] != nil && fields["id"] != nil)
    {
      (item, items.hasEnvelopes) = (try fields.newItem(), true)
    }
    if !items.wantsIDs || options.idColumn != nil, item.parent != nil || item.depth != nil {
      while let last = lineage.ids.last, item.parent == nil || !Nesting.isSame(last, item.parent) {
        lineage.ids.removeLast()
      }
      (item.parent, item.depth) = (nil, lineage.ids.count)
      lineage.ids.append(item.id)
    }
    func cell(_ column: String) throws -> String {
      guard let text = item.value.members?.last(where: { $0.key.resembles(column) })?.value.idText else {
        throw ListDBError(.invalidInput, "this record has no string or integer under the key \(quoted(column))")
      }
      return text
    }
    item.id = try options.idColumn.map(cell) ?? item.id
    item.section = try options.sectionColumn.map(cell) ?? item.section
    return item
  }
}
