/// One run of a sync: a file, its base, and the steps that replace the two together.
///
/// 1. The file is read and merged into the store. If it is to change, a draft is written beside it. One commit saves the merge with the
///    bases of both the file and the draft.
/// 2. The draft is renamed over the file, and a second transaction drops the other base.
///
/// After a kill between the two, whether the draft is still there says which base the file has. Each step runs under the write
/// lock, and first makes sure that neither the file nor its record has changed, so any number of syncs may run at once.
package final class SyncedFile {
  /// The file or its record has changed since it was read, so the sync has to start again.
  package struct Overtaken: Error {}

  package let path: String
  /// The target, under its new name if the one that was given has been renamed since the last sync.
  package private(set) var target: Target
  /// `nil` on the first run, or if the file is missing.
  package private(set) var base: SyncBase?
  package private(set) var baseRevision: Int = 0
  package private(set) var hash: Int = 0
  package private(set) var wasSynced: Bool = false
  private let store: ListStore
  private var file: OpenFile?
  private var status: FileStatus?
  private var saved: JSON?
  private var record: SyncRecord?
  /// Whether the draft that the record names is there.
  private var hasDraft: Bool = false
  /// That of a run which was killed between its steps.
  private var formerDraft: String?
  /// A run that is killed before it commits leaves its draft, and the next one takes the same name.
  private var draft: String = ""

  package init(path given: String, target: Target, in store: ListStore) throws {
    (path, self.target, self.store) = (try Files.resolve(given), target, store)
    if let own = store.path { try StoreFile.refuse(path, ownedByStoreAt: own, as: "synced file") }
    try store.read { reader in
      (saved, record) = try (reader.bookmark(SyncRecord.bookmarkPrefix + path), SyncRecord(of: path, in: reader))
      hasDraft = try record?.draft.flatMap(FileStatus.init) != nil
      try open()
      let name: String = "\(try reader.session().feed.identity()) \(path) \(saved?.text ?? "")"
      draft =
        Files.split(path).folder + "/.listdb-sync-" + String(name.withBytes { $0.fingerprint(seed: 0) }, radix: 36)
      guard let record, case let present = try record.presentTarget(in: reader), try reader.exists(present),
        try present == target || (Target(record.target) == target && !reader.exists(target))
      else { return }
      (self.target, baseRevision, wasSynced) = (present, record.revision, true)
      let isReplaced: Bool = !hasDraft && hash != record.bases.first?.fileHash
      guard exists, let own = isReplaced ? record.bases.last : record.bases.first else { return }
      base = try SyncRecord.load(own, of: path, in: reader)
    }
  }

  package var exists: Bool { file != nil }
  package var isUnchanged: Bool { base?.fileHash == hash && record?.hasErasedText == false }

  /// The file's bytes, from its start.
  package func source() -> () throws -> [UInt8] { Spool.chunks { [file] in try file?.read(upTo: $1, at: $0) ?? [] } }

  /// Takes from the file's items whatever has been erased from the base.
  package func restoreBase(from items: any ItemSource) throws {
    if record?.hasErasedText == true, let erased = base { base = try ErasedText.restore(erased, from: items) }
  }

  /// Throws ``Overtaken`` unless all is as it was read.
  package func confirm(in writer: ListWriter) throws {
    guard try writer.bookmark(SyncRecord.bookmarkPrefix + path) == saved, try FileStatus(path: path) == status,
      try (record?.draft.flatMap(FileStatus.init) != nil) == hasDraft
    else { throw Overtaken() }
  }

  /// Step 1, if the file stays as it is.
  package func save(_ base: SyncBase, in writer: ListWriter) throws { try save([base], draft: nil, in: writer) }

  /// Step 1, if `contents` are to replace it.
  package func save(_ base: SyncBase, replacingWith contents: Spool, as new: SyncBase, in writer: ListWriter) throws {
    guard !exists || Files.isWritable(path) else { throw ListDBError(.readOnly, "\(quoted(path)) is read-only") }
    Files.remove(draft)
    let output: OpenFile = try .init(path: draft, .createNew)
    for offset in stride(from: 0, to: contents.count, by: 1 << 20) {
      try output.write(contents.read(at: offset, length: 1 << 20))
    }
    if let status { Files.copyAccess(from: status, to: draft) }
    try output.sync()
    try syncFolder()
    try save([base, new], draft: draft, in: writer)
  }

  /// Step 2, once step 1 has committed.
  package func finish() throws {
    for stray in [exchange(&formerDraft, with: nil), record?.draft == nil ? draft : nil] {
      stray.map { _ = Files.remove($0) }
    }
    guard var record, let draft = record.draft else { return }
    try store.write { writer in
      try confirm(in: writer)
      try Files.move(draft, to: path)
      try syncFolder()
      (record.draft, record.bases) = (nil, record.bases.suffix(1))
      try record.save(of: path, in: writer)
    }
  }

  /// Removes the draft of a step 1 that has not committed.
  package func abandon() {
    // If the commit has failed only to be confirmed, the record needs its draft.
    if (try? store.read { try SyncRecord(of: path, in: $0)?.draft != draft }) == true { Files.remove(draft) }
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

  private func save(_ bases: [SyncBase], draft: String?, in writer: ListWriter) throws {
    var new: SyncRecord = .init(of: target, at: writer.revision)
    new.draft = draft
    try new.save(bases, of: path, in: writer)
    formerDraft = record?.draft
    (record, saved, hasDraft) = (new, try JSON(encoding: new), draft != nil)
  }

  private func syncFolder() throws { try OpenFile(path: Files.split(path).folder, .read).sync() }
}
