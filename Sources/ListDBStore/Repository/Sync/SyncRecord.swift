/// What a file held when it was last synced. The next sync merges from it, whatever has become of the history.
package struct SyncBase {
  package var version: ListVersion
  /// The same items as the file spells them, for a format that has no ids.
  package var shown: ItemSpool?
  /// What else the file's format wants to remember.
  package var style: JSON
  package var fileHash: Int

  package init(version: ListVersion, shown: ItemSpool?, style: JSON, fileHash: Int) {
    (self.version, self.shown, self.style, self.fileHash) = (version, shown, style, fileHash)
  }
}

/// A file's ``SyncBase`` as the store keeps it: in a bookmark, with the items in the table `synced_items`.
struct SyncRecord: Codable {
  struct Base: Codable {
    /// The hashes of the chunks.
    let items: [Int]
    let shown: [Int]?
    let sections: [String]
    let style: String
    let fileHash: Int
  }

  /// What follows is the file's path, from the store's folder if it is in that, so that the two can be moved together.
  static let bookmarkPrefix: String = "listdb.sync."

  var target: String
  var revision: Int
  var base: Base?
  /// That of the file which the last sync has replaced, until an edit of the new one has come.
  var formerBase: Base?
  /// The name of the draft that is about to replace it.
  var pendingDraft: String?
  /// Whether ``ErasedText`` stands for some of its items' text.
  var hasErasedText: Bool = false

  init(of target: Target, at revision: Int) { (self.target, self.revision) = (target.description, revision) }

  init?(of file: String, in reader: ListReader) throws {
    guard let saved = try reader.bookmark(Self.bookmarkPrefix + file) else { return nil }
    do { self = try saved.decode() } catch {
      throw ListDBError.corrupt("the last sync of \(quoted(file)) is unreadable")
    }
  }

  /// `nil` if any of its chunks is missing or damaged, as after a recovery.
  static func load(_ base: Base, of file: String, in reader: ListReader) throws -> SyncBase? {
    let table: SyncedItemTable = .init(db: try reader.session().db)
    func spool(of hashes: [Int]) throws -> ItemSpool? {
      let spool: ItemSpool = .init(allowsEmptyID: true)
      for hash in hashes { try table.chunk(hash, of: file).map(spool.append(chunk:)) }
      var found: [Int] = []
      try spool.forEachChunk { hash, _ in found.append(hash) }
      return found == hashes ? spool : nil
    }
    guard let items = try spool(of: base.items), case let shown = try base.shown.flatMap(spool),
      shown?.count == base.shown.map({ _ in items.count })
    else { return nil }
    return try SyncBase(
      version: ListVersion(items: items, sections: base.sections.map(Key.init)), shown: shown,
      style: JSON(parsing: base.style), fileHash: base.fileHash)
  }

  /// Saves it with the transaction, with any bases that are given in place of its own. One that has no base is deleted.
  mutating func save(
    of file: String, base new: SyncBase? = nil, formerBase former: SyncBase? = nil, in writer: ListWriter
  ) throws {
    var chunks: [Int: (spool: ItemSpool, items: Range<Int>)] = [:]
    func hashes(of spool: ItemSpool) throws -> [Int] {
      var hashes: [Int] = []
      try spool.forEachChunk { hash, items in
        hashes.append(hash)
        chunks[hash] = (spool, items)
      }
      return hashes
    }
    func stored(_ base: SyncBase) throws -> Base {
      try Base(
        items: hashes(of: base.version.items), shown: base.shown.map(hashes),
        sections: base.version.sections.map(\.text),
        style: base.style.text, fileHash: base.fileHash)
    }
    (base, formerBase) = try (new.map(stored) ?? base, former.map(stored) ?? formerBase)
    let wanted: Set<Int> = .init([base, formerBase].flatMap { ($0?.items ?? []) + ($0?.shown ?? []) })
    writer.transaction.bookmarks.values[Key(Self.bookmarkPrefix + file)] = .some(
      base == nil ? nil : try JSON(encoding: self))
    writer.transaction.bookmarks.attachments.append { db in
      try SyncedItemTable(db: db).keep(wanted, of: file) { try chunks[$0].map { try $0.spool.chunk(of: $0.items) } }
    }
  }

  /// Its target, under the name that it has now.
  func presentTarget(in reader: ListReader) throws -> Target {
    Target(target).following(try reader.renames(after: revision))
  }
}
