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
  private var style: FileStyle
  /// `nil` if the file is missing, or need not be read.
  private var file: ImportedItems?
  /// The sections of its headings as it names them, and the hash of the header that each had in the base.
  private var (headingIDs, knownHeaders): ([Key], [Key: Int]) = ([], [:])
  private var notes: [String] = []
  private var target: Target { synced.target }
  private var advice: String { "; settle that with \(reading.names.preference)" }

  init(of synced: SyncedFile, in store: ListStore, options: SyncOptions) throws {
    let former: FileStyle? = try synced.base?.style.decode()
    let known: FileFormat? = former.flatMap { FileFormat(rawValue: $0.format) }
    guard let format = options.file.format ?? known ?? FileFormat(path: synced.path), format != .lines, format != .json,
      format == known ?? format, options.file.hasHeader, options.file.idColumn != ""
    else {
      let formats: String = known?.rawValue ?? "csv or tsv with a header and ids, markdown or jsonl"
      throw ListDBError(.invalidInput, "this file can be synced only as \(formats); see \(options.file.names.format)")
    }
    (self.synced, self.store, self.options, self.format, reading) = (synced, store, options, format, options.file)
    style = former ?? FileStyle(format: format.rawValue)
    (reading.format, reading.example) = (format, try store.read { try $0.example(of: synced.target) })
    // A file that has changed may have been saved in another encoding.
    if synced.isUnchanged { reading.encoding = TextEncoding(rawValue: style.encoding) }
    let isField: Bool = reading.example?.members?.contains { $0.key.resembles("section") } == true
    reading.syncedTable = style.table ?? TableStyle()
    reading.syncedTable?.sectionColumn = style.table?.sectionColumn ?? (isField || !target.isList ? nil : "section")
    guard synced.exists && (!synced.isUnchanged || format == .markdown) else { return }
    let file: ImportedItems = try .init(options: reading, source: synced.source())
    (self.file, headingIDs) = (file, file.headings.map(\.id))
    try synced.restoreBase(from: file)
    style.follow(file)
  }

  func merge() throws -> SyncReport {
    let base: SyncBase? = try wasEmptiedByMistake() ? nil : synced.base
    var version: FileVersion? = try base.flatMap(version(since:))
    var wroteFile: Bool = false
    let receipt: Receipt = try store.commit(
      ifRevision: options.precondition, reporting: target, dryRun: options.isDryRun
    ) { writer in
      try synced.confirm(in: writer)
      if try synced.wasSynced && (!synced.exists || !writer.exists(target)) {
        notes.append(
          synced.exists ? "the list was gone, so it is made again" : "the file was missing, so it is written again")
      }
      try writer.edit(target.list) { editor in
        try editor.refuseIfQuery()
        if synced.exists { try editor.ensure(target.part) }
      }
      guard try writer.exists(target) else { throw target.missing }
      if base == nil { version = try firstVersion(in: writer) }
      if let version, let file {
        try writer.refuseIncludedColumns(of: file, for: target.list)
        let names: [Key: Key] = try VersionMerge.run(
          version.edit, into: target, of: writer, preferring: options.preference, advice: advice)
        try writer.edit(target.list) { editor in
          guard target.isList else { return }
          let shown: Set<Key> = .init(version.asRead.sections)
          try file.decorateSections(with: editor, keepingLinks: false) { id, header in
            shown.contains(id) && knownHeaders[id] != header.hash ? names[id] ?? id : nil
          }
        }
      }
      wroteFile = try save(version?.asRead ?? base?.version ?? ListVersion(), in: writer)
    }
    // What an import of Markdown passes over is not lost here, since it stays in the file.
    if let file, file.count > 0, format != .markdown { notes += file.notes + (file.table?.notes ?? []) }
    return SyncReport(receipt: receipt, wroteFile: wroteFile, notes: notes)
  }

  /// Such a file is filled again, as on a first run, if the store is preferred.
  private func wasEmptiedByMistake() throws -> Bool {
    guard file?.count == 0, synced.base?.version.items.count ?? 0 > 0, !options.allowsEmpty else { return false }
    guard options.preference != .store else { return true }
    let advice: String =
      "give \(reading.names.allowEmpty) if that is meant, or \(reading.names.preferStore) to fill it again"
    throw ListDBError(
      .invalidInput, "the file has no items, which would empty \(quoted(target.description)); \(advice)")
  }

  /// The file's edit, unless it has none. One that takes back all that the last sync wrote was probably made from the file before that.
  private func version(since base: SyncBase) throws -> FileVersion? {
    try nameSections(after: base)
    guard let file, !synced.isUnchanged else { return nil }
    // To take back a single change is an ordinary edit, unless it is not even sure that the file was replaced.
    let (version, least): (FileVersion, Int) = (try version(of: file, from: base), synced.wasInterrupted ? 1 : 2)
    guard version.distance >= least, options.preference != .file,
      let former = try synced.formerBase(restoredFrom: file),
      former.version.items.count > 0, case let written = try former.version.distance(to: base.version), written >= least
    else { return version }
    try nameSections(after: former)
    guard let older = try? self.version(of: file, from: former), older.distance + written <= version.distance else {
      try nameSections(after: base)
      return version
    }
    guard options.preference == nil else { return older }
    let cause: String =
      "the file takes back the last sync's changes to \(counted(written, "item")), as if it was saved from an older copy"
    throw ListDBError(
      .conflict,
      "\(cause); give \(reading.names.preferStore) to keep those with your edits, or \(reading.names.preferFile) if it is meant"
    )
  }

  /// Without a base, it is known what to do only if a side has no items, or both have the same.
  private func firstVersion(in writer: ListWriter) throws -> FileVersion? {
    guard let file else { return nil }
    var list: ListVersion = file.count == 0 ? ListVersion() : try ListVersion(of: target, in: writer)
    list.sections = []
    let shown: ItemSpool? =
      try format == .markdown && list.items.count > 0 ? writer.readBack(target, like: reading.example)?.spool : nil
    var version: FileVersion = try .init(
      FileEdit(file, of: list.items, shown: shown, for: .joining), inWholeList: target.isList, baseSections: [],
      baseRevision: synced.baseRevision)
    version.edit.wasMadeFromBase = false
    guard try options.preference == nil && list.items.count > 0 && !version.asRead.hasSameItems(as: list) else {
      return version
    }
    let cause: String =
      "the file and \(quoted(target.description)) have different items, and no earlier sync to merge from"
    throw ListDBError(
      .conflict, "\(cause); to keep the items of both, give \(reading.names.preference) for those that both have")
  }

  private func nameSections(after base: SyncBase) throws {
    let ids: ArraySlice<Key> = base.version.sections.dropFirst(base.version.sections.first == Key("") ? 1 : 0)
    let old: [(id: Key, mark: HeadingMark)] = try Array(zip(ids, base.style.decode(FileStyle.self).headings))
    knownHeaders = Dictionary(old.map { ($0, $1.header) }) { $1 }
    try file?.nameSections(headingIDs, after: old)
  }

  private func version(of file: ImportedItems, from base: SyncBase) throws -> FileVersion {
    let columns: Set<String> = .init(try base.style.decode(FileStyle.self).table?.columns ?? [])
    let edit: FileEdit = try .init(
      file, of: base.version.items, shown: base.shown, for: .merging(formerColumns: columns))
    return try FileVersion(
      edit, inWholeList: target.isList, baseSections: base.version.sections, baseRevision: synced.baseRevision)
  }

  /// Saves the list as the file's base, and writes the file unless it says the same as `read`. Returns whether it does.
  private func save(_ read: ListVersion, in writer: ListWriter) throws -> Bool {
    let shown: ItemSpool? = format == .markdown ? file?.spool ?? ItemSpool() : nil
    let old: SyncBase = try .init(version: read, shown: shown, style: JSON(encoding: style), fileHash: synced.hash)
    var (new, contents): (SyncBase, Spool?) = (old, nil)
    new.version = try ListVersion(of: target, in: writer)
    if try !isUpToDate(read, with: new.version, in: writer) {
      let items: Listing = try writer.listing(of: target)
      if format == .markdown {
        let patch: MarkdownRewrite = try .init(
          synced.source(), of: file, read: read.items, toShow: items, isWholeList: target.isList, options: reading)
        (new.shown, style.headings, notes) = (patch.items.spool, HeadingMark.all(of: patch.items), notes + patch.notes)
        contents = try style.contents { _, write in try write(patch.text) }
      } else {
        contents = try style.contents { style, write in
          try style.write(format.isTable ? items.reading(new.version.items) : items, options: reading, to: write)
        }
      }
      (new.style, new.fileHash) = try (
        JSON(encoding: style), contents.map { try SyncedFile.hash(of: $0.chunks()) } ?? 0
      )
    }
    guard let contents, new.fileHash != old.fileHash || !synced.exists else {
      if !options.isDryRun { try synced.save(new, in: writer) }
      return false
    }
    if !options.isDryRun { try synced.save(old, replacingWith: contents, as: new, in: writer) }
    return true
  }

  private func isUpToDate(_ read: ListVersion, with list: ListVersion, in reader: ListReader) throws -> Bool {
    guard synced.exists, try read.hasSameItems(as: list) else { return false }
    guard let file else { return true }
    guard format == .markdown else {
      return file.idCount == file.count && (file.table?.idColumn != nil || !format.isTable)
    }
    guard target.isList else { return true }
    let sections: [SectionInfo] = try reader.sections(of: target.list).filter { $0.index > 0 || !$0.id.isEmpty }
    return sections.map { MarkdownHeader($0.heading).hash } == style.headings.map(\.header)
  }
}
