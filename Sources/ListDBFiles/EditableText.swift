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
  private let originals: [Key: StoredItem]

  /// Writes out a target. One that does not exist yet is empty.
  public init(_ target: some TargetConvertible, in reader: ListReader) throws {
    let target: Target = target.target
    self.target = target
    revision = reader.revision
    let exists: Bool = try reader.exists(target)
    let items: [StoredItem] = exists || target.slice != nil ? try reader.items(in: target) : []
    originals = Dictionary(items.map { (Key($0.id), $0) }) { $1 }
    var lines: [String] = [
      "# Editing \(JSON(string: target.description)). Reorder, change, add or delete lines, then save and quit.",
      "# A line is an id, a tab and a value; a new line needs only its value. Lines that start with \"# \" are ignored.",
      "# A value that starts with {, [ or \" is JSON. Two spaces in front make a child."
        + (target.isList ? " \"## name\" starts a section." : ""),
    ]
    var starts: ArraySlice<SectionInfo> = exists && target.isList ? try reader.sections(of: target.list)[...] : []
    var ancestors: [String] = []
    for index in 0...items.count {
      while let section = starts.first, section.range.lowerBound == index {
        starts.removeFirst()
        if section.index > 0 || !section.id.isEmpty || section.count == 0 && !starts.isEmpty {
          lines += ["", "## " + EditableText.spelling(of: section.id)]
        }
      }
      guard index < items.count else { break }
      while let last = ancestors.last, !items[index].record.nesting.isUnder(last) { ancestors.removeLast() }
      defer { ancestors.append(items[index].id) }
      lines.append(
        String(repeating: "  ", count: ancestors.count) + EditableText.spelling(of: items[index].id) + "\t"
          + (items[index].value.string.map(EditableText.spelling) ?? items[index].value.text))
    }
    text = lines.joined(separator: "\n") + "\n"
  }

  /// The edited text's items and, for a whole list, its sections.
  public struct Edited: Sendable {
    fileprivate var items: [NewItem] = []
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
    var used: Set<Key> = []
    var number: Int = 0
    while let line = try reader.readLine() {
      number += 1
      if line.allSatisfy(\.isJSONSpace) || line.starts(with: "# ".utf8) || line == Array("#".utf8) { continue }
      try atLine(number) {
        if line.starts(with: "## ".utf8) {
          guard target.isList else { throw ListDBError(.invalidInput, "sections can be edited only in a whole list") }
          let id: Key = Key(try EditableText.name(from: line.dropFirst(3)))
          guard !edited.sections.contains(id) else {
            throw ListDBError(.invalidInput, "the section \(quoted(id.text)) is given twice")
          }
          return edited.sections.append(id)
        }
        if edited.sections.isEmpty { edited.sections = [Key("")] }
        let (depth, rest): (Int, [UInt8]) = EditableText.indentation(of: line)
        var item: NewItem = try item(from: rest, used: &used)
        (item.section, item.line, item.depth) = (edited.sections.last?.text, number, depth)
        edited.items.append(item)
      }
    }
    return edited
  }

  /// Commits the difference, or throws ``ListDBError/Code/conflict`` if the list has changed since it was read.
  public func apply(_ edited: Edited, in writer: ListWriter) throws {
    try writer.require(target.list, unchangedSince: revision)
    try writer.edit(target.list) { editor in
      guard editor.layout.region(of: target.part) != nil || edited.count > 0 || !edited.sections.isEmpty else { return }
      // A section whose line was changed is a new one, which takes over the header and footer of the old.
      let wanted: Set<Key> = Set(edited.sections)
      var renamed: [Key: Heading] = [:]
      for item in target.isList ? edited.items : [] {
        guard let new = item.section.map(Key.init), editor.layout.position(ofSection: new) == nil, renamed[new] == nil,
          let old = item.id.flatMap({ originals[Key($0)] }).map({ Key($0.section) }), !wanted.contains(old)
        else { continue }
        renamed[new] = editor.layout.position(ofSection: old).map { editor.layout.sections[$0].heading }
      }
      // A flat list keeps its unnamed section, and so its slices, even when it is emptied.
      let isFlat: Bool = editor.layout.sections.map(\.heading.id) == [Key("")] && edited.sections.isEmpty
      try Reload.run(
        edited.items, in: target.part, sections: target.isList ? edited.sections : [], prune: !isFlat, editor: editor)
      for (id, old) in renamed { try editor.updateSection(id) { $0 = old.renamed(to: id) } }
    }
  }

  private func item(from line: [UInt8], used: inout Set<Key>) throws -> NewItem {
    // An editor may have turned the tab into spaces, so a known id also counts before a space.
    let space: Int? = line.firstIndex(of: .space).flatMap { line[$0...].starts(with: "  ".utf8) || $0 >= 8 ? $0 : nil }
    let split: Int? =
      line.firstIndex(of: .tab)
      ?? space.flatMap { originals[Key(String(decoding: line[..<$0], as: UTF8.self))] == nil ? nil : $0 }
    let id: String? = try split.map { try EditableText.name(from: line[..<$0]) }.flatMap { $0.isEmpty ? nil : $0 }
    let text: String = String(decoding: line.dropFirst(split.map { $0 + 1 } ?? 0), as: UTF8.self).trimmed
    let original: StoredItem? = id.flatMap { originals[Key($0)] }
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
    return NewItem(id: isCopy ? generateID() : id, kind: original?.kind, value: value)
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
