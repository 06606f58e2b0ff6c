/// Erasing the history must leave nothing of removed data, and a sync's base may have some. There, each such name or field gives way to
/// a hash. The file still has the text unless it was edited too, so the next sync puts that back, and merges as it would have.
enum ErasedText {
  private static let mark: String = "\u{0}erased "

  /// Also forgets the files that have been deleted, and those whose targets have.
  static func eraseFromBases(ofStoreAt store: String?, in writer: ListWriter) throws {
    for (file, _) in try writer.bookmarks(withPrefix: SyncRecord.bookmarkPrefix) {
      guard var record = try SyncRecord(of: file, in: writer) else { continue }
      let target: Target = try record.presentTarget(in: writer)
      let path: String = file.hasPrefix("/") ? file : Files.split(store ?? "").folder + "/" + file
      // A folder that is missing may only be on a disk that is not there.
      let isDeleted: Bool =
        (try? FileStatus(path: Files.split(path).folder) != nil && FileStatus(path: path) == nil) == true
      let isKept: Bool = try writer.exists(target) && (!isDeleted || record.pendingDraft != nil)
      let bases: [SyncBase?] = try [record.base, record.formerBase].map { base in
        guard isKept, let base else { return nil }
        return try SyncRecord.load(base, of: file, in: writer).map { try erase($0, butFor: writer.editor(target.list)) }
      }
      (record.target, record.hasErasedText, record.base, record.formerBase) = (target.description, true, nil, nil)
      try record.save(of: file, base: bases[0], formerBase: bases[0] == nil ? nil : bases[1], in: writer)
    }
  }

  private static func erase(_ base: SyncBase, butFor editor: ListEditor) throws -> SyncBase {
    func name(_ text: String, isKept: Bool) -> String { isKept ? text : hash(of: JSON(string: text)) }
    func section(_ id: String) -> String { name(id, isKept: editor.layout.position(ofSection: Key(id)) != nil) }
    return try map(base, section: section) { item, original in
      let present: Record? = try editor.outgoingRecord(id: original.id ?? "")
      item.id = item.id.map { name($0, isKept: present != nil) }
      item.kind = item.kind.map { name($0, isKept: present?.kind == $0) }
      item.parent = try item.parent.map { name($0, isKept: try editor.outgoingRecord(id: $0) != nil) }
      guard present?.value != original.value else { return }
      item.value = mapFields(of: item.value) { key, field in
        (key.map { present?.value[$0] } ?? present?.value) == field ? field : JSON(string: hash(of: field))
      }
    }
  }

  static func restore(_ base: SyncBase, from file: any ItemSource) throws -> SyncBase {
    var wanted: [String: JSON?] = [:]
    func forEachPart(of item: NewItem, _ body: (JSON) -> Void) {
      for case let name? in [item.id, item.kind, item.parent, item.section] { body(JSON(string: name)) }
      for field in item.value.members?.map(\.value) ?? [item.value] { body(field) }
    }
    for case let spool? in [base.version.items, base.shown] {
      for position in 0..<spool.count {
        forEachPart(of: try spool.item(at: position)) {
          if let text = $0.string, isErased(text) { wanted[text] = .some(nil) }
        }
      }
    }
    for position in 0..<(wanted.isEmpty ? 0 : file.count) {
      forEachPart(of: try file.item(at: position)) { if wanted[hash(of: $0)] != nil { wanted[hash(of: $0)] = $0 } }
    }
    func found(_ text: String?) -> JSON? { text.flatMap { wanted[$0] ?? nil } }
    // A removed item can be brought back from the file, and then has only what that shows.
    func id(_ text: String) -> String {
      found(text)?.string ?? (isErased(text) ? String(text.dropFirst(mark.count)) : text)
    }
    func section(_ id: String) -> String { found(id)?.string ?? id }
    return try map(base, section: section) { item, original in
      let isRemoved: Bool = original.id.map(isErased) == true && item.id != nil
      (item.id, item.parent) = (item.id.map(id), item.parent.map(id))
      if item.kind.map(isErased) == true { item.kind = found(item.kind)?.string ?? (isRemoved ? nil : item.kind) }
      item.value = mapFields(of: item.value) { _, field in
        found(field.string) ?? (isRemoved && field.string.map(isErased) == true ? nil : field)
      }
    }
  }

  private static func isErased(_ text: String) -> Bool { text.utf8.starts(with: mark.utf8) }

  private static func hash(of value: JSON) -> String {
    if let text = value.string, isErased(text) { return text }
    return mark + String(value.sortedText.withBytes { $0.fingerprint(seed: 0) }, radix: 36)
  }

  /// A value that is no object is one field without a key.
  private static func mapFields(of value: JSON, _ change: (String?, JSON) -> JSON?) -> JSON {
    let new: JSON? = value.members.map { JSON(members: $0.map { ($0, change($0, $1)) }) } ?? change(nil, value)
    return (new ?? .null).markedAsLegacy(if: value.isLegacy)
  }

  /// `change` gets each item, and each as the file shows it, together with the item as it was.
  private static func map(
    _ base: SyncBase, section: (String) -> String, _ change: (inout NewItem, NewItem) throws -> Void
  )
    throws -> SyncBase
  {
    func map(_ spool: ItemSpool) throws -> ItemSpool {
      let result: ItemSpool = .init(allowsEmptyID: true)
      for position in 0..<spool.count {
        var item: NewItem = try spool.item(at: position)
        item.section = item.section.map(section)
        try change(&item, base.version.items.item(at: position))
        try result.append(item)
      }
      return result
    }
    var new: SyncBase = base
    new.version = ListVersion(
      items: try map(base.version.items), sections: base.version.sections.map { Key(section($0.text)) })
    new.shown = try base.shown.map(map)
    return new
  }
}
