/// The `item_ids` table, which leads from a list and an id to the item's key.
///
/// Random ids land all over it, which would be most of the cost of a load. So a transaction that inserts many items *defers*
/// their ids, and adds them in sorted order at its end. Meanwhile an ``IDFilter`` tells that an id is new, and the first
/// id of which it cannot tell has the deferred ones added at once.
final class IDTable {
  /// How many ids this transaction has deferred.
  private(set) var deferredCount: Int = 0
  private unowned let db: Connection
  private var addedCount: Int = 0
  private var filter: IDFilter = .init()
  /// The lists that have all their ids in the filter, each with the keys among which its deferred items are.
  private var deferring: [Int: ClosedRange<Int>?] = [:]

  /// Fewer ids are added sooner one by one.
  static let deferralThreshold: Int = 2048
  /// A list's ids have to be read into the filter, which pays if the transaction has added this share of them.
  private static let worthwhileShare: Int = 16
  /// A sort of fewer ids than this is not worth changing the page cache for.
  private static let largeSort: Int = 1 << 16

  init(db: Connection) { self.db = db }

  /// Like ``place(of:in:)``, it finds a UUID in either case.
  func key(of id: String, in list: Int) throws -> Int? { try id.inEitherCase { try exactKey(of: $0, in: list) } }

  private func exactKey(of id: String, in list: Int) throws -> Int? {
    guard let deferred = deferring[list] else { return try savedKey(of: id, in: list) }
    guard filter.mayContain(IDFilter.hash(id, in: list)) else { return nil }
    if let key = try savedKey(of: id, in: list) { return key }
    guard deferred != nil else { return nil }
    try save(list)
    return try savedKey(of: id, in: list)
  }

  /// An item's key, with the leaf that its row names, if it has a row.
  func place(of id: String, in list: Int) throws -> (key: Int, leaf: Int?)? {
    try id.inEitherCase { id in
      if deferring[list] != nil, try exactKey(of: id, in: list) == nil { return nil }
      return try db.sql(
        "SELECT key, leaf FROM item_ids LEFT JOIN items USING (key) WHERE item_ids.list = ? AND item_ids.id = ?"
      )
      .bind(list).bind(id).first { ($0.int(0), $0.isNull(1) ? nil : $0.int(1)) }
    }
  }

  /// Returns false, and changes nothing, if the list has the id. The item's row must be added next. `listCount` is how
  /// many items the list has. With `allowingOtherCase`, only the same bytes are the same id.
  func add(_ id: String, key: Int, to list: Int, listCount: Int, allowingOtherCase: Bool) throws -> Bool {
    if !allowingOtherCase, let other = id.otherUUIDCase, try exactKey(of: other, in: list) != nil { return false }
    addedCount += 1
    if addedCount >= Self.deferralThreshold { try startOrStopDeferring(list, of: listCount) }
    guard deferring[list] != nil else {
      try db.sql("INSERT OR IGNORE INTO item_ids VALUES (?, ?, ?)").bind(list).bind(id).bind(key).run()
      return db.changeCount == 1
    }
    if !filter.insert(IDFilter.hash(id, in: list)), try exactKey(of: id, in: list) != nil { return false }
    deferring[list] = (deferring[list]??.lowerBound ?? key)...key
    deferredCount += 1
    return true
  }

  /// Defers the ids of items that are to have consecutive keys, if it is plain that all are new. Their rows must be
  /// added next.
  func deferAll(of records: [Record], firstKey: Int, to list: Int) -> Bool {
    guard let deferred = deferring[list], filter.count < IDFilter.capacity else { return false }
    // With the hashes at hand, the processor waits for several places in the filter at once.
    let hashes: [UInt64] = records.map { IDFilter.hash($0.id, in: list) }
    guard hashes.count(where: filter.mayContain) == 0, hashes.allSatisfy({ filter.insert($0) }) else { return false }
    deferring[list] = (deferred?.lowerBound ?? firstKey)...firstKey + records.count - 1
    addedCount += records.count
    deferredCount += records.count
    return true
  }

  /// Called before the item's row is deleted.
  func remove(key: Int) throws {
    try db.sql("DELETE FROM item_ids WHERE (list, id) = (SELECT list, id FROM items WHERE key = ?)").bind(key).run()
  }

  /// A list's keys, ascending.
  func keys(of list: Int) throws -> [Int] {
    try save(list)
    return try db.sql("SELECT key FROM item_ids WHERE list = ?").bind(list).all { $0.int(0) }.sorted()
  }

  /// Adds all the ids that were deferred, and stops deferring. The filter goes first, to make room for the sort.
  func save() throws {
    guard !deferring.isEmpty else { return }
    filter = IDFilter()
    for list in deferring.keys.sorted() { try save(list) }
    deferring = [:]
  }

  /// Called when a transaction ends.
  func forget() {
    (addedCount, deferredCount) = (0, 0)
    if !deferring.isEmpty { (filter, deferring) = (IDFilter(), [:]) }
  }

  private func savedKey(of id: String, in list: Int) throws -> Int? {
    try db.sql("SELECT key FROM item_ids WHERE list = ? AND id = ?").bind(list).bind(id).first { $0.int(0) }
  }

  private func startOrStopDeferring(_ list: Int, of listCount: Int) throws {
    if filter.count >= IDFilter.capacity { try save() }
    guard deferring[list] == nil,
      filter.count + listCount <= min(Self.worthwhileShare * addedCount, IDFilter.capacity / 2)
    else { return }
    try db.sql("SELECT id FROM item_ids WHERE list = ?").bind(list).each {
      _ = filter.insert(IDFilter.hash($0.bytes(0), in: list))
    }
    deferring[list] = .some(nil)
  }

  /// Adds the deferred ids of one list.
  func save(_ list: Int) throws {
    guard case let keys?? = deferring[list] else { return }
    func insert() throws {
      try db.sql(
        "INSERT INTO item_ids SELECT ?1, id, key FROM items WHERE key BETWEEN ?2 AND ?3 AND +list = ?1 ORDER BY id"
      )
      .bind(list).bind(keys.lowerBound).bind(keys.upperBound).run()
    }
    try keys.count < Self.largeSort ? insert() : db.sortingMuch(insert)
    deferring[list] = .some(nil)
  }
}
