/// One replica's rows of the `outbox` and `deferred_commits` tables.
struct OutboxTable {
  /// An edit without its contents.
  struct Row {
    let number: Int
    let sender: String
    /// It is random, and tells the edit from another of the same number, which a clone or a restored file has made.
    let digest: String
    /// The store's own revision that made it.
    let revision: Int
    /// The size of this edit and of all before it.
    let totalBytes: Int
    /// Whether it has been kept as a conflict.
    var isKeptAsConflict: Bool = false
    let runEnds: JSON
  }

  struct DeferredCommit {
    /// Its row, by which they are in order.
    let id: Int
    /// The number of the last edit that was made before it came.
    let after: Int
    let bytes: Int
  }

  unowned let db: Connection
  let replica: String

  /// The most that is kept of edits that the home has.
  private static let historyBytes: Int = 16 << 20
  /// What is left of an edit that has been erased.
  static let erased: JSON = [:]

  /// A row's `id` is this plus its number.
  var firstID: Int { Int(replica.withBytes { $0.fingerprint(seed: 0) } >> 42) * Self.numberLimit }
  private static let numberLimit: Int = 1 << 40

  func row(_ number: Int) throws -> Row? {
    try statement(
      "SELECT number, sender, digest, revision, total_bytes, on_record, run_ends FROM outbox WHERE replica = ?1 AND id = ?2",
      number
    ).first(Self.row)
  }

  func last() throws -> Row? {
    try statement(
      """
      SELECT number, sender, digest, revision, total_bytes, on_record, run_ends FROM outbox
      WHERE replica = ?1 AND id BETWEEN ?2 AND ?3 ORDER BY id DESC LIMIT 1
      """, 0..<Int.max
    ).first(Self.row)
  }

  /// The last number of each sender.
  func senders() throws -> [(sender: String, last: Int)] {
    try db.sql("SELECT sender, max(number) FROM outbox WHERE replica = ? GROUP BY sender ORDER BY 2").bind(replica)
      .all { ($0.text(0), $0.int(1)) }
  }

  /// The numbers of a sender's edits in a range that are not on record.
  func numbers(in range: Range<Int>, of sender: String) throws -> [Int] {
    try statement(
      "SELECT number FROM outbox WHERE replica = ?1 AND id BETWEEN ?2 AND ?3 AND sender = ?4 AND NOT on_record ORDER BY id",
      range
    ).bind(sender).all { $0.int(0) }
  }

  func edit(_ number: Int) throws -> JSON {
    try contents(statement("SELECT edit FROM outbox WHERE replica = ?1 AND id = ?2", number))
  }

  /// An object whose `steps` are what the edit does to the lists as they are shown.
  func effect(_ number: Int) throws -> JSON {
    try contents(statement("SELECT coalesce(effect, edit) FROM outbox WHERE replica = ?1 AND id = ?2", number))
  }

  func append(_ row: Row, edit: String) throws {
    try statement("INSERT INTO outbox VALUES (?2, ?1, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, NULL)", row.number).bind(
      row.number
    )
    .bind(row.sender).bind(row.digest).bind(row.revision).bind(row.totalBytes).bind(row.isKeptAsConflict ? 1 : 0)
    .bind(row.runEnds.text).bind(edit).run()
  }

  func setEffect(_ effect: JSON, of number: Int) throws {
    try statement("UPDATE outbox SET effect = ?3 WHERE replica = ?1 AND id = ?2", number).bind(effect.text).run()
  }

  func setKeptAsConflict(_ isKeptAsConflict: Bool, _ number: Int) throws {
    try statement("UPDATE outbox SET on_record = ?3 WHERE replica = ?1 AND id = ?2", number).bind(
      isKeptAsConflict ? 1 : 0
    )
    .run()
  }

  func changeSender(_ old: String, to new: String, from number: Int) throws {
    try statement(
      "UPDATE outbox SET sender = ?5 WHERE replica = ?1 AND id BETWEEN ?2 AND ?3 AND sender = ?4", number..<Int.max
    ).bind(old).bind(new).run()
  }

  /// Forgets the oldest of the edits before one, if they are too many.
  func trim(before row: Row) throws {
    let firstKept: Int? = try statement(
      "SELECT number FROM outbox WHERE replica = ?1 AND id BETWEEN ?2 AND ?3 AND total_bytes > ?4 ORDER BY id LIMIT 1",
      0..<max(0, row.number)
    ).bind(row.totalBytes - Self.historyBytes).first { $0.int(0) }
    try remove(before: firstKept ?? row.number)
  }

  /// Forgets the edits up to a number. An empty row stays of that one, from which the next goes on.
  func erase(through number: Int) throws {
    try remove(before: number)
    try statement("UPDATE outbox SET on_record = 1, edit = ?3, effect = NULL WHERE replica = ?1 AND id = ?2", number)
      .bind(Self.erased.text).run()
    // These may be the ids of items that have been removed.
    try db.sql("UPDATE outbox SET run_ends = '[]' WHERE replica = ?").bind(replica).run()
  }

  func removeAll() throws {
    try remove(before: .max)
    try clearDeferredCommits()
  }

  func deferredCommits() throws -> [DeferredCommit] {
    try db.sql("SELECT rowid, after, length(lines) FROM deferred_commits WHERE replica = ? ORDER BY rowid").bind(
      replica
    )
    .all { DeferredCommit(id: $0.int(0), after: $0.int(1), bytes: $0.int(2)) }
  }

  func lines(of commit: DeferredCommit) throws -> JSON {
    try contents(db.sql("SELECT lines FROM deferred_commits WHERE rowid = ?").bind(commit.id))
  }

  func effect(of commit: DeferredCommit) throws -> JSON {
    try contents(db.sql("SELECT effect FROM deferred_commits WHERE rowid = ?").bind(commit.id))
  }

  func deferCommit(lines: JSON, effect: JSON, after number: Int) throws {
    try db.sql("INSERT INTO deferred_commits VALUES (?, ?, ?, ?)").bind(replica).bind(number).bind(lines.text)
      .bind(effect.text).run()
  }

  func clearDeferredCommits() throws {
    try db.sql("DELETE FROM deferred_commits WHERE replica = ?").bind(replica).run()
  }

  static func row(from row: SQLRow) throws -> Row {
    try Row(
      number: row.number(0), sender: row.text(1), digest: row.text(2), revision: row.number(3),
      totalBytes: row.number(4), isKeptAsConflict: row.int(5) != 0, runEnds: row.json(6))
  }

  static var lacksEdit: ListDBError { .corrupt("the outbox lacks an edit") }

  private func remove(before number: Int) throws {
    try statement("DELETE FROM outbox WHERE replica = ?1 AND id BETWEEN ?2 AND ?3", 0..<max(0, number)).run()
  }

  /// Binds the replica, and the id of an edit.
  private func statement(_ sql: StaticString, _ number: Int) throws -> Statement {
    try db.sql(sql).bind(replica).bind(firstID + min(number, Self.numberLimit))
  }

  /// Binds the replica, and the ids of the first and last of some edits.
  private func statement(_ sql: StaticString, _ numbers: Range<Int>) throws -> Statement {
    try statement(sql, numbers.lowerBound).bind(firstID + min(numbers.upperBound, Self.numberLimit) - 1)
  }

  private func contents(_ statement: consuming Statement) throws -> JSON {
    guard let json = try statement.first({ try $0.json(0) }) else { throw Self.lacksEdit }
    return json
  }
}
