/// A target as lines of text for a person to edit, and the way back to a minimal commit.
///
/// A line is an id, a tab and a value. A line without an id is a new item. `## name` starts a section, and a line
/// that is indented further than one above it is a child of that.
///
/// ```swift
/// let document = try store.read { try EditableText("todo", in: $0) }
/// let edited = try document.parse(Array((document.text + "Buy milk\n").utf8))
/// try store.write { try document.apply(edited, in: $0) }
/// ```
public struct EditableText: Sendable {
  /// The target that the text stands for.
  public let target: Target
  /// The revision that it was read at.
  public let revision: Int
  /// The text to edit.
  public let text: String
  private let base: EditingBase

  /// Writes out a target. One that does not exist yet is empty.
  public init(_ target: some TargetConvertible, in reader: ListReader) throws {
    self.init(try EditingBase(of: target.target, in: reader))
  }

  package init(_ base: EditingBase) {
    (self.base, target, revision) = (base, base.target, base.revision)
    var lines: [String] = [
      "# Editing \(JSON(string: target.description)). Reorder, change, add or delete lines, then save and quit.",
      "# A line is an id, a tab and a value; a new line needs only its value. Lines that start with \"# \" are ignored.",
      "# A value that starts with {, [ or \" is JSON. Two spaces in front make a child."
        + (target.isList ? " \"## name\" starts a section." : ""),
    ]
    var (rest, ancestors): (ArraySlice<NewItem>, [String]) = (base.items[...], [])
    for (rank, section) in (base.sections.isEmpty ? [Key("")] : base.sections).enumerated() {
      let items: ArraySlice<NewItem> = rest.prefix { Key($0.section ?? "") == section }
      rest.removeFirst(items.count)
      if rank > 0 || !section.text.isEmpty || (items.isEmpty && base.sections.count > 1) {
        lines += ["", "## " + EditableText.spelling(of: section.text)]
      }
      for item in items {
        while let last = ancestors.last, !Nesting.isSame(last, item.parent) { ancestors.removeLast() }
        let value: String = item.value.string.map(EditableText.spelling) ?? item.value.text
        lines.append(
          String(repeating: "  ", count: ancestors.count) + EditableText.spelling(of: item.id ?? "") + "\t" + value)
        ancestors.append(item.id ?? "")
      }
    }
    text = lines.joined(separator: "\n") + "\n"
  }

  /// The edited text's items and, for a whole list, its sections.
  public struct Edited: Sendable {
    package var items: [NewItem] = []
    fileprivate var sections: [Key] = []

    /// The number of items.
    public var count: Int { items.count }
  }

  /// Reads the text back. An error names its line.
  public func parse(_ bytes: [UInt8]) throws -> Edited {
    var source: [UInt8] = bytes
    let reader: ByteReader = try TextInput(source: { exchange(&source, with: []) }, encoding: nil, optionName: nil)
      .reader()
    var edited: Edited = Edited()
    var (used, named): (Set<Key>, Set<Key>) = ([], [])
    var number: Int = 0
    while let line = try reader.readLine() {
      number += 1
      if line.allSatisfy(\.isJSONSpace) || line.starts(with: "# ".utf8) || line == Array("#".utf8) { continue }
      try atLine(number) {
        if line.starts(with: "## ".utf8) {
          guard target.isList else { throw ListDBError(.invalidInput, "sections can be edited only in a whole list") }
          let id: Key = Key(try EditableText.name(from: line.dropFirst(3)))
          guard named.insert(id).inserted else {
            throw ListDBError(.invalidInput, "the section \(quoted(id.text)) is given twice")
          }
          return edited.sections.append(id)
        }
        if edited.sections.isEmpty { (edited.sections, named) = ([Key("")], [Key("")]) }
        let (depth, rest): (Int, [UInt8]) = EditableText.indentation(of: line)
        var item: NewItem = try item(from: rest, used: &used)
        (item.section, item.line, item.depth) = (edited.sections.last?.text, number, depth)
        edited.items.append(item)
      }
    }
    return edited
  }

  /// Merges what was edited into the list as it is now. Where both have changed the same thing, it throws
  /// ``ListDBError/Code/conflict`` unless a side is preferred.
  public func apply(_ edited: Edited, in writer: ListWriter, preferring preference: SyncSide? = nil) throws {
    try base.merge(edited.items, sections: edited.sections, in: writer, preferring: preference)
  }

  private func item(from line: [UInt8], used: inout Set<Key>) throws -> NewItem {
    // An editor may have turned the tab into spaces, so a known id also counts before a space.
    let space: Int? = line.firstIndex(of: .space).flatMap { line[$0...].starts(with: "  ".utf8) || $0 >= 8 ? $0 : nil }
    let split: Int? =
      line.firstIndex(of: .tab)
      ?? space.flatMap { base.item(String(decoding: line[..<$0], as: UTF8.self)) == nil ? nil : $0 }
    let id: String? = try split.map { try EditableText.name(from: line[..<$0]) }.flatMap { $0.isEmpty ? nil : $0 }
    let text: String = String(decoding: line.dropFirst(split.map { $0 + 1 } ?? 0), as: UTF8.self).trimmed
    let original: NewItem? = id.flatMap(base.item)
    var value: JSON = JSON(string: text)
    if let first = text.utf8.first, "{[\"".utf8.contains(first) {
      do {
        value = try JSON(parsing: text)
      } catch let error as ListDBError {
        throw ListDBError(error.code, error.message + "; put text that starts with {, [ or \" in double quotes")
      }
    } else if let original, original.value.string == nil {
      value = (try? JSON(parsing: text)) ?? value
    }
    // A line that was copied is a new item, even if its value has an id of its own.
    let isCopy: Bool = id.map { !used.insert(Key($0)).inserted } ?? false
    let item: NewItem = .init(id: isCopy ? generateID() : id, kind: original?.kind, value: value)
    return NewItem(id: item.statedID, kind: item.kind, value: value)
  }

  /// A level is two spaces or a tab. A line's last tab is never one, since it stands before the value.
  private static func indentation(of line: [UInt8]) -> (depth: Int, rest: [UInt8]) {
    let margin: ArraySlice<UInt8> = line[..<(line.lastIndex(of: .tab) ?? line.count)].prefix {
      $0 == .space || $0 == .tab
    }
    return (margin.reduce(0) { $0 + ($1 == .tab ? 2 : 1) } / 2, Array(line[margin.endIndex...]))
  }

  /// Text as it is, or as a JSON string if it could be misread or would not show.
  private static func spelling(of text: String) -> String {
    let isPlain: Bool =
      text.utf8.first.map { !"{[\"#".utf8.contains($0) } == true && text.trimmed.utf8.count == text.utf8.count
      && !text.unicodeScalars.contains { $0.properties.generalCategory == .control }
    return isPlain ? text : JSON(string: text).text
  }

  private static func name(from bytes: ArraySlice<UInt8>) throws -> String {
    let text: String = String(decoding: bytes, as: UTF8.self).trimmed
    return text.utf8.first == .quote ? try JSON(parsing: text).string ?? text : text
  }
}

extension EditingBase {
  /// Merges the JSON Lines that a filter has made of an export of it.
  package func merge(filtered: ImportedItems, in writer: ListWriter, preferring preference: SyncSide?) throws {
    let edit: FileEdit = try .init(filtered, of: items, shown: nil, for: .merging(formerColumns: []))
    let version: FileVersion = try .init(
      edit, inWholeList: target.isList, baseSections: sections, baseRevision: revision)
    try merge(version.edit, in: writer, preferring: preference)
  }
}
