/// One attempt at a sync, as far as it depends on the file's format. ``SyncedFile`` keeps it safe from kills and from other syncs.
///
/// The file is read before the store is locked, unless it is as the last sync left it. Its edit is merged into the list, and if the list is
/// then not what the file says, the file is written from that.
final class FileSync {
  private let synced: SyncedFile
  private let store: ListStore
  private let options: SyncOptions
  private let format: FileFormat
  private var reading: ImportOptions
  private let former: FileStyle?
  private var style: FileStyle
  /// `nil` if the file is missing, or need not be read.
  private var file: ImportedItems?
  private var notes: [String] = []
  private var target: Target { synced.target }

  init(of synced: SyncedFile, in store: ListStore, options: SyncOptions) throws {
    former = try synced.base?.style.decode()
    let known: FileFormat? = former.flatMap { FileFormat(rawValue: $0.format) }
    guard let format = options.file.format ?? known ?? FileFormat(path: synced.path), format != .lines, format != .json,
      format == known ?? format, options.file.hasHeader, options.file.idColumn != ""
    else {
      let formats: String = known?.rawValue ?? "csv or tsv with a header and ids, markdown or jsonl"
      throw ListDBError(.invalidInput, "this file can be synced only as \(formats); see \(options.file.names.format)")
    }
    (self.synced, self.store, self.options, self.format, reading) = (synced, store, options, format, options.file)
    style = former ?? FileStyle(format: format.rawValue)
    reading.example = try store.read { try $0.example(of: synced.target) }
    (reading.format, reading.isSynced) = (format, true)
    reading.idColumn = reading.idColumn ?? style.table?.idColumn
    let isField: Bool = reading.example?.members?.contains { $0.key.resembles("section") } == true
    reading.usualSectionColumn = style.table?.sectionColumn ?? (isField || !target.isList ? nil : "section")
    if synced.exists && (!synced.isUnchanged || format == .markdown) { try read() }
  }

  private func read() throws {
    let file: ImportedItems = try .init(options: reading, source: synced.source())
    self.file = file
    try synced.restoreBase(from: file)
    style.follow(file)
    guard file.count == 0, synced.base?.version.items.count ?? 0 > 0, !options.allowsEmpty, options.preference != .store
    else { return }
    let advice: String =
      "give \(reading.names.allowEmpty) if that is meant, or delete the file to have it written again"
    throw ListDBError(
      .invalidInput, "the file has no items, which would empty \(quoted(target.description)); \(advice)")
  }

  func merge() throws -> SyncReport {
    // A file that has been emptied by mistake is filled again, as on a first run.
    let base: SyncBase? =
      file?.count == 0 && !options.allowsEmpty && synced.base?.version.items.count != 0 ? nil : synced.base
    var edit: (version: ListVersion, edit: EditedVersion)? = try synced.isUnchanged ? nil : base.flatMap(edit(of:))
    var wroteFile: Bool = false
    let receipt: Receipt = try store.commit(
      ifRevision: options.precondition, reporting: target, dryRun: options.isDryRun
    ) { writer in
      try synced.confirm(in: writer)
      try writer.edit(target.list) { try $0.refuseIfQuery() }
      if base == nil { edit = try firstEdit(in: writer) }
      if let edit, let file {
        try writer.refuseIncludedColumns(of: file, for: target.list)
        let advice: String = "; settle that with \(reading.names.preference)"
        let names: [Key: Key] = try VersionMerge.run(
          edit.edit, into: target, of: writer, preferring: options.preference, advice: advice)
        let known: Set<Int> = .init(former?.headings ?? [])
        if target.isList, try writer.exists(target) {
          try writer.edit(target.list) { editor in
            try file.decorateSections(with: editor, keepingLinks: false) {
              known.contains($1.hash) ? nil : names[$0] ?? $0
            }
          }
        }
      }
      wroteFile = try save(edit?.version ?? base?.version ?? ListVersion(), in: writer)
    }
    if synced.wasSynced && !synced.exists { notes.append("the file was missing, so it is written anew") }
    // What an import of Markdown passes over is not lost here, since it stays in the file.
    if let file, file.count > 0, format != .markdown { notes += file.notes + (file.table?.notes ?? []) }
    return SyncReport(receipt: receipt, wroteFile: wroteFile, notes: notes)
  }

  /// Without a base, it is known what to do only if a side has no items, or both have the same.
  private func firstEdit(in writer: ListWriter) throws -> (version: ListVersion, edit: EditedVersion)? {
    guard let file else {
      guard try writer.exists(target) else { throw target.missing }
      return nil
    }
    var list: ListVersion = file.count == 0 ? ListVersion() : try ListVersion(of: target, in: writer)
    list.sections = []
    let shown: ItemSpool? =
      try format == .markdown && list.items.count > 0 ? writer.readBack(target, like: reading.example)?.spool : nil
    guard let first = try edit(of: SyncBase(version: list, shown: shown, style: .null, fileHash: 0)),
      try list.items.count == 0 || first.version.hasSameItems(as: list)
    else {
      let advice: String =
        "to keep the list's, sync it to a file that is not there yet; to keep the file's, first use \(reading.names.replace)"
      throw ListDBError(
        .conflict,
        "the file and \(quoted(target.description)) have different items, and no earlier sync to merge from; \(advice)")
    }
    return first
  }

  private func edit(of base: SyncBase) throws -> (version: ListVersion, edit: EditedVersion)? {
    guard let file else { return nil }
    let columns: [String] = former?.table?.columns ?? style.table?.columns ?? []
    let edit: FileEdit = try .init(file, of: base.version.items, shown: base.shown, formerColumns: Set(columns))
    if format == .markdown && options.preference == nil { try edit.refuseDoubtfulRetitles() }
    return try edit.version(
      inWholeList: target.isList, baseSections: base.version.sections, baseRevision: synced.baseRevision)
  }

  /// Saves the list as the file's base, and writes the file unless it says the same as `read`. Returns whether it does.
  private func save(_ read: ListVersion, in writer: ListWriter) throws -> Bool {
    let (list, readStyle): (ListVersion, JSON) = try (ListVersion(of: target, in: writer), JSON(encoding: style))
    var shown: ItemSpool? = format == .markdown ? file?.spool : nil
    let asRead: SyncBase = .init(
      version: read, shown: format == .markdown ? shown ?? ItemSpool() : nil, style: readStyle, fileHash: synced.hash)
    var contents: Spool?
    if try writer.exists(target) && !isUpToDate(read, with: list, in: writer) {
      let items: Listing = try writer.listing(of: target)
      if format == .markdown {
        let patched: (text: [UInt8], items: ImportedItems) = try patchMarkdown(of: read, toShow: items)
        (shown, style.headings) = (patched.items.spool, patched.items.headings.map(\.header.hash))
        contents = try style.contents { _, write in try write(patched.text) }
      } else {
        contents = try style.contents { style, write in try style.write(items, options: reading, to: write) }
      }
    }
    let hash: Int = try contents.map { try SyncedFile.hash(of: $0.chunks()) } ?? synced.hash
    let new: SyncBase = try .init(version: list, shown: shown, style: JSON(encoding: style), fileHash: hash)
    guard let contents, hash != synced.hash || !synced.exists else {
      if !options.isDryRun { try synced.save(new, in: writer) }
      return false
    }
    if !options.isDryRun { try synced.save(asRead, replacingWith: contents, as: new, in: writer) }
    return true
  }

  private func isUpToDate(_ read: ListVersion, with list: ListVersion, in reader: ListReader) throws -> Bool {
    guard synced.exists, try read.hasSameItems(as: list) else { return false }
    guard let file else { return true }
    guard format == .markdown else {
      return file.idCount == file.count && (file.table?.idColumn != nil || !format.isTable)
    }
    let sections: [SectionInfo] = try target.isList ? reader.sections(of: target.list).filter { !$0.id.isEmpty } : []
    return !target.isList || sections.map { MarkdownHeader($0.heading).hash } == style.headings
  }

  /// What a line means depends on those around it, so the result is read back. If changing the file's lines has not given the list's
  /// items, those that have gone wrong are written afresh.
  private func patchMarkdown(of read: ListVersion, toShow list: Listing) throws -> (text: [UInt8], items: ImportedItems)
  {
    let old: [UInt8] = try TextInput(source: synced.source(), encoding: reading.encoding, optionName: nil).read(
      at: 0, length: 1 << 40)
    var options: ImportOptions = .init(format: .markdown)
    options.example = reading.example
    let file: ImportedItems = try file ?? ImportedItems(options: options) { [] }
    var afresh: Set<Int> = []
    for attempt in 1...10 {
      let patch: MarkdownPatch = try .init(
        old, of: file, read: read.items, toShow: list, isWholeList: target.isList, afresh: afresh)
      var rest: [UInt8] = patch.output
      let new: ImportedItems = try .init(options: options) { exchange(&rest, with: []) }
      let (found, wanted): ([Int?], [Int]) = (try (0..<new.count).map { try new.item(at: $0).depth }, patch.depths)
      if found == wanted { return (patch.output, new) }
      // The outermost items around the first that is wrong, and on the last attempt all.
      let wrong: Int = zip(found, wanted).prefix { $0 == $1 }.count
      let (start, end): (Int, Int) = (
        wanted[..<wrong].lastIndex(of: 0) ?? 0, wanted.dropFirst(wrong + 1).firstIndex(of: 0) ?? wanted.count
      )
      afresh.formUnion(attempt < 9 ? start..<end : wanted.indices)
      notes = ["some items' lines could not be kept as they were, and are written afresh"]
    }
    throw ListDBError(
      .invalidInput, "the file's other text would swallow some of the items; look for code or HTML that is not closed")
  }
}
