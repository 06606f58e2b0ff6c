/// One replica's rows of the `outbox` and `deferred_commits` tables.
struct OutboxTable {
  /// An edit without its contents.
  struct Row {
    let number: Int
    let sender: String
    let digest: String
    /// The store's own revision that made it.
    let revision: Int
    let totalBytes: Int
    /// Whether it has been kept as a conflict.
    var isOnRecord: Bool = false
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

  func row(_ number: Int) throws -> Row? {
    try db.sql(
      "SELECT number, sender, digest, revision, total_bytes, on_record, run_ends FROM outbox WHERE replica = ? AND number = ?"
    ).bind(replica).bind(number).first(Self.row)
  }

  func last() throws -> Row? {
    try db.sql(
      """
      SELECT number, sender, digest, revision, total_bytes, on_record, run_ends FROM outbox
      WHERE replica = ? ORDER BY number DESC LIMIT 1
      """
    ).bind(replica).first(Self.row)
  }

  /// The last number of each sender, up to some number.
  func senders(through number: Int) throws -> [(sender: String, last: Int)] {
    try db.sql("SELECT sender, max(number) FROM outbox WHERE replica = ? AND number <= ? GROUP BY sender ORDER BY 2")
      .bind(replica).bind(number).all { ($0.text(0), $0.int(1)) }
  }

  /// The numbers of a sender's edits in a range that are not on record.
  func numbers(in range: Range<Int>, of sender: String) throws -> [Int] {
    try db.sql(
      "SELECT number FROM outbox WHERE replica = ? AND number >= ? AND number < ? AND sender = ? AND NOT on_record ORDER BY number"
    ).bind(replica).bind(range.lowerBound).bind(range.upperBound).bind(sender).all { $0.int(0) }
  }

  func edit(_ number: Int) throws -> JSON {
    try contents(db.sql("SELECT edit FROM outbox WHERE replica = ? AND number = ?").bind(replica).bind(number))
  }

  /// An object whose `steps` are what the edit does to the lists as they are shown.
  func effect(_ number: Int) throws -> JSON {
    try contents(
      db.sql("SELECT coalesce(effect, edit) FROM outbox WHERE replica = ? AND number = ?").bind(replica).bind(number))
  }

  func append(_ row: Row, edit: String) throws {
    try db.sql("INSERT INTO outbox VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)").bind(replica).bind(row.number)
      .bind(row.sender).bind(row.digest).bind(row.revision).bind(row.totalBytes).bind(row.isOnRecord ? 1 : 0)
      .bind(row.runEnds.text).bind(edit).run()
  }

  func setEffect(_ effect: JSON, of number: Int) throws {
    try db.sql("UPDATE outbox SET effect = ? WHERE replica = ? AND number = ?").bind(effect.text).bind(replica)
      .bind(number).run()
  }

  func setOnRecord(_ isOnRecord: Bool, _ number: Int) throws {
    try db.sql("UPDATE outbox SET on_record = ? WHERE replica = ? AND number = ?").bind(isOnRecord ? 1 : 0)
      .bind(replica).bind(number).run()
  }

  func changeSender(_ old: String, to new: String, from number: Int) throws {
    try db.sql("UPDATE outbox SET sender = ? WHERE replica = ? AND sender = ? AND number >= ?").bind(new).bind(replica)
      .bind(old).bind(number).run()
  }

  /// Forgets the edits before a number that the store's history no longer has, or that are too many.
  func trim(before row: Row) throws {
    try db.sql(
      """
      DELETE FROM outbox WHERE replica = ?1 AND number < coalesce((
        SELECT number FROM outbox
        WHERE replica = ?1 AND number < ?2 AND revision > (SELECT oldest_revision FROM store) AND total_bytes > ?3
        ORDER BY number LIMIT 1
      ), ?2)
      """
    ).bind(replica).bind(row.number).bind(row.totalBytes - Self.historyBytes).run()
  }

  /// Forgets the edits up to a number. An empty row stays of that one, from which the next goes on.
  func erase(through number: Int) throws {
    try db.sql("DELETE FROM outbox WHERE replica = ? AND number < ?").bind(replica).bind(number).run()
    try db.sql("UPDATE outbox SET on_record = 1, edit = ?, effect = NULL WHERE replica = ? AND number = ?")
      .bind(Self.erased.text).bind(replica).bind(number).run()
    // These may be the ids of items that have been removed.
    try db.sql("UPDATE outbox SET run_ends = '[]' WHERE replica = ?").bind(replica).run()
  }

  func removeAll() throws {
    try db.sql("DELETE FROM outbox WHERE replica = ?").bind(replica).run()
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
      totalBytes: row.number(4), isOnRecord: row.int(5) != 0, runEnds: row.json(6))
  }

  static var lacksEdit: ListDBError { .corrupt("the outbox lacks an edit") }

  private func contents(_ statement: consuming Statement) throws -> JSON {
    guard let json = try statement.first({ try $0.json(0) }) else { throw Self.lacksEdit }
    return json
  }
}
