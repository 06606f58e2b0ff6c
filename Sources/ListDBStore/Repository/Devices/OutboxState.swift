/// What a copy that is or was editable knows of its home, and how far its edits have got. It is kept in a bookmark.
///
/// The outbox's edits are numbered in order. Those up to `settled` are done with: the home has them, or they are on record as
/// conflicts. The lists are the home's at some commit, with the effects of the edits after `rebased` and of any deferred commits on top.
struct OutboxState {
  var isEditable: Bool = false
  /// The home's identity, the lists that its feed is of unless those are all, and the last commit that was taken in.
  var source: String?
  var lists: [Key]?
  var base: Cursor?
  /// The home in words for people, as a ``CopyMark`` has it.
  var sourceName: String = ""
  /// With a feed of all lists, the latest copies to have been dropped or renamed.
  var formerLists: [Key] = []
  /// When the home was last heard from, in milliseconds since 1970. It is only for showing.
  var heard: Int?
  /// The number of the last edit that the home has confirmed, or that was kept as a conflict, and that edit's `totalBytes`.
  var settled: Int = 0
  var settledBytes: Int = 0
  /// What `settled` was at the last rebase. The next one has to take back every later edit, even a confirmed one.
  var rebased: Int = 0
  /// A sender that another file has turned out to use too.
  var retiredSender: String?
  /// Changes whenever the edits' effects do, or a commit is deferred.
  var version: Int = 0

  static let bookmarkPrefix: String = "listdb.outbox."
  /// The `base` of lists that were shared before the home was ever heard from.
  static let noBase: Cursor = .init(revision: 0, token: 0)
  private static let formerListLimit: Int = 64

  var json: JSON {
    [
      "editable": JSON(bool: isEditable), "source": source.map(JSON.init(string:)),
      "lists": lists.map(JSON.init(keys:)), "sourceName": JSON(string: sourceName),
      "former": formerLists.isEmpty ? nil : JSON(keys: formerLists),
      "base": base.map { JSON(string: $0.description) }, "heard": heard.map(JSON.init(int:)),
      "settled": JSON(int: settled), "settledBytes": JSON(int: settledBytes), "rebased": JSON(int: rebased),
      "retired": retiredSender.map(JSON.init(string:)), "version": JSON(int: version),
    ]
  }

  /// Whether a list that is made under this name, as by an undo of its removal, is one of the home's and not the store's own.
  func claims(_ list: Key) -> Bool { isEditable && (lists ?? formerLists).contains(list) }

  mutating func noteGone(_ gone: [Key]) {
    guard lists == nil, !gone.isEmpty else { return }
    formerLists = (formerLists.filter { !gone.contains($0) } + gone).suffix(Self.formerListLimit)
  }

  func save(as replica: String, in writer: ListWriter) throws {
    try writer.setBookmark(Self.bookmarkPrefix + replica, to: json)
  }
}

extension OutboxState {
  init?(_ json: JSON?) throws {
    guard let json else { return nil }
    let fields: Fields = try .init(json, role: "an outbox's state")
    func count(_ key: String) throws -> Int { min(max(0, try fields.int(key) ?? 0), 1 << 53) }
    try self.init(
      isEditable: fields["editable"] == true, source: fields.string("source"), lists: fields["lists"]?.keys,
      base: fields.string("base").flatMap(Cursor.init), sourceName: fields.string("sourceName") ?? "",
      formerLists: fields["former"]?.keys ?? [], heard: fields.int("heard"), settled: count("settled"),
      settledBytes: count("settledBytes"), rebased: count("rebased"), retiredSender: fields.string("retired"),
      version: count("version"))
  }

  /// `nil` if the replica's copies have never been editable.
  init?(of replica: String, in reader: ListReader) throws {
    try self.init(reader.bookmark(Self.bookmarkPrefix + replica))
  }

  static func all(in bookmarks: BookmarkTable) throws -> [(replica: String, state: OutboxState)] {
    try bookmarks.values(withPrefix: bookmarkPrefix).compactMap { name, json in try OutboxState(json).map { (name, $0) }
    }
  }
}

extension Session {
  func outbox(of replica: String) -> OutboxTable { OutboxTable(db: db, replica: replica) }

  /// Whether this very file made an outbox's last edit, and has not gone back since. A store in memory always has.
  func isUnforked(since last: OutboxTable.Row, in replica: String) -> Bool {
    fileConnection?.lock?.matchesLastEdit(last.digest, in: replica) ?? true
  }
}
