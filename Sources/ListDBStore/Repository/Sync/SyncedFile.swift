/// One run of a sync: a file, its base, and the steps that replace the two together.
///
/// 1. The file is read and merged into the store. If it is to change, a draft is written beside it. One commit saves the merge with the
///    bases of both the file and the draft.
/// 2. The draft is renamed over the file, and a second transaction says so.
///
/// After a kill between the two, whether the draft is still there says which base the file has. Each step runs under the write
/// lock, and first makes sure that neither the file nor its record has changed, so any number of syncs may run at once.
package final class SyncedFile {
  /// The file or its record has changed since it was read, so the sync has to start again.
  package struct Overtaken: Error {}

  package let path: String
  /// The target, under its new name if the one that was given has been renamed since the last sync.
  package private(set) var target: Target
  /// `nil` on the first run, or if the file or the target is missing.
  package private(set) var base: SyncBase?
  package private(set) var hash: Int = 0
  private let store: ListStore
  /// What the store calls the file.
  private let name: String
  private var file: OpenFile?
  private var status: FileStatus?
  private var record: SyncRecord?
  private var savedRecord: JSON?
  private var isPendingDraftThere: Bool = false
  /// The name for this run's draft. If it is killed before it commits, the next run takes the same, and so clears that away.
  private var draft: String = ""
  private var hasWrittenDraft: Bool = false
  /// The draft of a run that was killed between its steps. It goes once no record names it.
  private var staleDraft: String?

  package init(path given: String, target: Target, in store: ListStore) throws {
    (path, self.target, self.store) = (try Files.resolve(given), target, store)
    if let own = store.path { try StoreFile.refuse(path, ownedByStoreAt: own, as: "synced file") }
    let home: String? = store.path.map { Files.split($0).folder + "/" }
    name =
      if let home, path.utf8.starts(with: home.utf8) {
        String(decoding: path.utf8.dropFirst(home.utf8.count), as: UTF8.self)
      } else { path }
    try store.read { reader in
      (savedRecord, record) = try (reader.bookmark(SyncRecord.bookmarkPrefix + name), SyncRecord(of: name, in: reader))
      isPendingDraftThere = try hasPendingDraft()
      try open()
      draft = try draftName(in: reader)
      if let record { try findBase(in: record, with: reader) }
    }
  }

  package var exists: Bool { file != nil }
  package var wasSynced: Bool { record != nil }
  package var baseRevision: Int { record?.revision ?? 0 }
  package var isUnchanged: Bool { base?.fileHash == hash && record?.hasErasedText == false }
  /// Whether the last run was killed between its steps.
  package var wasInterrupted: Bool { record?.pendingDraft != nil }

  /// The file's bytes, from its start.
  package func source() -> () throws -> [UInt8] { Spool.chunks { [file] in try file?.read(upTo: $1, at: $0) ?? [] } }

  /// Takes from the file's items whatever has been erased from the base.
  package func restoreBase(from items: any ItemSource) throws { base = try base.map { try restored($0, from: items) } }

  /// The base of the file that the last sync has replaced, from which a program that had that open may have saved this one.
  package func formerBase(restoredFrom items: any ItemSource) throws -> SyncBase? {
    guard let former = record?.formerBase, former.fileHash != base?.fileHash else { return nil }
    return try store.read { try SyncRecord.load(former, of: name, in: $0) }.map { try restored($0, from: items) }
  }

  /// Throws ``Overtaken`` unless all is as it was read.
  package func confirm(in writer: ListWriter) throws {
    guard try writer.bookmark(SyncRecord.bookmarkPrefix + name) == savedRecord, try FileStatus(path: path) == status,
      try hasPendingDraft() == isPendingDraftThere
    else { throw Overtaken() }
  }

  /// Step 1, if the file stays as it is.
  package func save(_ base: SyncBase, in writer: ListWriter) throws {
    Files.remove(beside(draft))
    var new: SyncRecord = .init(of: target, at: writer.revision)
    if isUnchanged && !wasInterrupted { new.formerBase = record?.formerBase }
    try new.save(of: name, base: base, in: writer)
    try take(new)
  }

  /// Step 1, if `contents` are to replace it.
  package func save(_ base: SyncBase, replacingWith contents: Spool, as next: SyncBase, in writer: ListWriter) throws {
    guard !exists || Files.isWritable(path) else { throw ListDBError(.readOnly, "\(quoted(path)) is read-only") }
    Files.remove(beside(draft))
    let output: OpenFile = try .init(path: beside(draft), .createNew)
    hasWrittenDraft = true
    for offset in stride(from: 0, to: contents.count, by: 1 << 20) {
      try output.write(contents.read(at: offset, length: 1 << 20))
    }
    if let status { Files.copyAccess(from: status, to: beside(draft)) }
    try output.sync()
    try syncFolder()
    var new: SyncRecord = .init(of: target, at: writer.revision)
    new.pendingDraft = draft
    try new.save(of: name, base: next, formerBase: base, in: writer)
    try take(new)
  }

  /// Step 2, once step 1 has committed.
  package func finish() throws {
    if let staleDraft { Files.remove(beside(staleDraft)) }
    guard var record, let draft = record.pendingDraft else { return }
    try store.write { writer in
      try confirm(in: writer)
      // Another run may have been killed with its draft since step 1, and no later one will take that name.
      Files.remove(beside(try draftName(in: writer)))
      try Files.move(beside(draft), to: path)
      try syncFolder()
      record.pendingDraft = nil
      try record.save(of: name, in: writer)
    }
  }

  /// Removes this run's draft, unless a record has come to name it. If that fails, the next run does it.
  package func abandon() {
    guard hasWrittenDraft else { return }
    try? store.write { if try SyncRecord(of: name, in: $0)?.pendingDraft != draft { Files.remove(beside(draft)) } }
  }

  package static func hash(of source: () throws -> [UInt8]) throws -> Int {
    var hash: UInt64 = 0
    while case let chunk = try source(), !chunk.isEmpty {
      hash = chunk.withUnsafeBufferPointer { $0.fingerprint(seed: hash) }
    }
    return Int(truncatingIfNeeded: hash)
  }

  private func open() throws {
    guard try FileStatus(path: path) != nil else { return }
    file = try OpenFile(path: path, .readAtOnce)
    status = file?.status
    guard status?.isRegular == true else { throw ListDBError(.invalidInput, "\(quoted(path)) is not a regular file") }
    hash = try Self.hash(of: source())
  }

  private func findBase(in record: SyncRecord, with reader: ListReader) throws {
    let present: Target = try record.presentTarget(in: reader)
    guard try reader.exists(present) else { return }
    if try Target(record.target) == target && !reader.exists(target) { target = present }
    guard exists else { return }
    guard present == target else {
      throw ListDBError(
        .conflict,
        "\(quoted(path)) is synced with \(quoted(present.description)); for \(quoted(target.description)), take another file or a copy"
      )
    }
    let isNotReplaced: Bool = wasInterrupted && (isPendingDraftThere || hash == record.formerBase?.fileHash)
    base = try (isNotReplaced ? record.formerBase : record.base).flatMap {
      try SyncRecord.load($0, of: name, in: reader)
    }
  }

  private func restored(_ base: SyncBase, from items: any ItemSource) throws -> SyncBase {
    record?.hasErasedText == true ? try ErasedText.restore(base, from: items) : base
  }

  private func take(_ new: SyncRecord) throws {
    staleDraft = record?.pendingDraft
    (record, savedRecord, isPendingDraftThere) = (new, try JSON(encoding: new), new.pendingDraft != nil)
  }

  /// That of any run which starts from the saved record.
  private func draftName(in reader: ListReader) throws -> String {
    let run: String = "\(try reader.session().feed.identity()) \(name) \(savedRecord?.text ?? "")"
    return ".listdb-sync-" + String(run.withBytes { $0.fingerprint(seed: 0) }, radix: 36)
  }

  private func beside(_ name: String) -> String { Files.split(path).folder + "/" + name }

  private func hasPendingDraft() throws -> Bool {
    try record?.pendingDraft.flatMap { try FileStatus(path: beside($0)) } != nil
  }

  private func syncFolder() throws { try OpenFile(path: Files.split(path).folder, .read).sync() }
}
