/// One attempt at a sync, as far as it depends on the file's format. ``SyncedFile`` keeps it safe from kills and from other syncs.
///
/// The file is read before the store is locked, unless it is as the last sync left it. Its edit is merged into the list, and if the list is
/// then not what the file says, the file is written from that.
final class FileSync {
  /// What is remembered of a file besides its items.
  private struct Style: Codable {
    let format: String
    var encoding: String = TextEncoding.utf8.rawValue
    var hasMark: Bool = false
    var table: TableStyle?
    /// Whether JSON Lines has values that carry their own ids, and not the records of an export.
    var hasBareValues: Bool = false
    /// A hash of each of Markdown's headings.
    var headings: [Int] = []
  }

  private let synced: SyncedFile
  private let store: ListStore
  private let options: SyncOptions
  private let format: FileFormat
  private var reading: ImportOptions
  private let former: Style?
  private var style: Style
  /// `nil` if the file is missing, or need not be read.
  private var file: ImportedItems?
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
    style = former ?? Style(format: format.rawValue)
    reading.example = try store.read { try $0.example(of: synced.target) }
    (reading.format, reading.isSynced) = (format, true)
    reading.encoding = reading.encoding ?? (style.hasMark ? nil : TextEncoding(rawValue: style.encoding))
    reading.idColumn = reading.idColumn ?? style.table?.idColumn
    let isField: Bool = reading.example?.members?.contains { $0.key.resembles("section") } == true
    reading.usualSectionColumn = style.table?.sectionColumn ?? (isField || !target.isList ? nil : "section")
    if synced.exists && (!synced.isUnchanged || format == .markdown) { try read() }
  }

  private func read() throws {
    let file: ImportedItems = try .init(options: reading, source: synced.source())
    self.file = file
    try synced.restoreBase(from: file)
    (style.encoding, style.hasMark, style.table) = (
      file.encoding.name.rawValue, file.encoding.hasMark, file.table?.style ?? style.table
    )
    style.hasBareValues = file.count > 0 ? file.hasIDs && !file.hasEnvelopes : style.hasBareValues
    style.headings = file.headings.map(\.header.hash)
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
    let missing: [String] = synced.wasSynced && !synced.exists ? ["the file was missing, so it is written anew"] : []
    // Whatever Markdown has besides its items stays in the file.
    let notes: [String] =
      format == .markdown ? [] : (file?.notes ?? []).filter { _ in file?.count != 0 } + (file?.table?.notes ?? [])
    return SyncReport(receipt: receipt, wroteFile: wroteFile, notes: missing + notes)
  }

  /// Without a base, it is known what to do only if a side has no items, or both have the same.
  private func firstEdit(in writer: ListWriter) throws -> (version: ListVersion, edit: EditedVersion)? {
    guard let file else { return try writer.exists(target) ? nil : { throw target.missing }() }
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
      contents = try encode(text(of: writer.listing(of: target), read: read, shown: &shown, in: writer))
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

  private func text(of list: Listing, read: ListVersion, shown: inout ItemSpool?, in reader: ListReader) throws -> Spool
  {
    let text: Spool = .init()
    // Excel takes a CSV without the mark for another encoding.
    if format == .csv { (style.encoding, style.hasMark) = (TextEncoding.utf8.rawValue, true) }
    if style.hasMark { try text.append(Array("\u{FEFF}".utf8)) }
    if format == .markdown {
      try text.append(markdown(of: list, read: read, shown: &shown, in: reader))
    } else if format.isTable {
      let delimiter: UInt8 = reading.delimiter?.asciiValue ?? (format == .tsv ? .tab : .comma)
      let given: TableStyle =
        style.table
        ?? TableStyle(
          idColumn: reading.idColumn, sectionColumn: reading.sectionColumn, delimiter: delimiter,
          hasDecimalComma: delimiter == 0x3B)
      let table: TableWriter = try .init(for: list, style: given, addsPlaces: true)
      _ = try table.write(list, names: reading.names, to: text.append)
      style.table = table.style
    } else {
      try list.visit { item in
        let isBare: Bool =
          style.hasBareValues && item.kind == nil && item.record.nesting.isPlain && item.section.isEmpty
          && item.value[reading.idColumn ?? "id"]?.idText == item.id && item.value["value"] == nil
        try text.append((isBare ? Array(item.value.text.utf8) : item.jsonBytes) + [.lineFeed])
      }
    }
    return text
  }

  /// What a line means depends on those around it, so the result is read back. If changing the file's lines has not given the list's
  /// items, all of those are written afresh.
  private func markdown(of list: Listing, read: ListVersion, shown: inout ItemSpool?, in reader: ListReader) throws
    -> [UInt8]
  {
    let input: TextInput = try .init(source: synced.source(), encoding: reading.encoding, optionName: nil)
    let (old, plain): ([UInt8], ImportOptions) = (
      try input.read(at: 0, length: 1 << 40), ImportOptions(format: .markdown)
    )
    let file: ImportedItems = try file ?? ImportedItems(options: plain) { [] }
    for items in [read.items, nil] {
      let patch: MarkdownPatch = try .init(old, of: file, read: items, toShow: list, isWholeList: target.isList)
      var (rest, options): ([UInt8], ImportOptions) = (patch.output, plain)
      options.example = reading.example
      let new: ImportedItems = try .init(options: options) { exchange(&rest, with: []) }
      guard try (0..<new.count).map({ try new.item(at: $0).depth }) == patch.depths else { continue }
      (shown, style.headings) = (new.spool, new.headings.map(\.header.hash))
      return patch.output
    }
    throw ListDBError(
      .invalidInput, "the file's other text would swallow some of the items; look for code or HTML that is not closed")
  }

  private func encode(_ text: Spool) throws -> Spool {
    guard let encoding = TextEncoding(rawValue: style.encoding), encoding != .utf8 else { return text }
    let result: (text: [UInt8], rest: [UInt8], isValid: Bool) = try TextConverter(from: .utf8, to: encoding).convert(
      text.read(at: 0, length: text.count), isLast: true)
    guard result.isValid else {
      throw ListDBError(
        .invalidInput, "the list has text that \(encoding.rawValue) cannot hold; save the file as UTF-8")
    }
    let encoded: Spool = .init()
    try encoded.append(result.text)
    return encoded
  }
}
