import ListDB
import ListDBCommandLine

/// How far `tail --resume` has got under a name. It is kept in a bookmark of the store that is followed.
final class TailPlace {
  private let store: ListStore
  private let name: String
  private let target: Target?
  /// Keeps other processes from using the name meanwhile.
  private let claim: Claim
  private var saved: Cursor?

  init(name: String, target: Target?, store: ListStore) throws {
    guard let claim = try store.read({ try $0.claim(.feed(name: name)) }) else {
      throw ListDBError(.busy, "another tail is running under the name \(quoted(name))")
    }
    (self.name, self.target, self.store, self.claim) = (name, target, store, claim)
  }

  private static let prefix: String = "listdb.tail."

  private var bookmark: String { Self.prefix + name }

  /// The revision that each name has got to, or `nil` if there is no name.
  static func revisions(in reader: ListReader) throws -> JSON? {
    let places: [(key: String, value: JSON?)] = try reader.bookmarks(withPrefix: prefix).map { name, value in
      (name, value["cursor"]?.string.flatMap(Cursor.init).map { JSON(int: $0.revision) })
    }
    return places.isEmpty ? nil : JSON(members: places)
  }

  /// Where to go on, or `nil` for a new name.
  func load() throws -> Cursor? {
    guard let value = try store.read({ try $0.bookmark(bookmark) }) else { return nil }
    let followed: Target? = value["target"]?.string.map { Target($0) }
    guard followed == target else {
      let what: String = followed.map { quoted($0.description) } ?? "every list"
      throw ListDBError(.invalidInput, "the name \(quoted(name)) follows \(what); give each feed its own name")
    }
    saved = value["cursor"]?.string.flatMap(Cursor.init)
    return try saved.map(passingTrimmedCommits)
  }

  func save(_ cursor: Cursor) throws {
    guard cursor != saved else { return }
    let value: JSON = [
      "cursor": JSON(string: cursor.description), "target": target.map { JSON(string: $0.description) },
    ]
    try store.write { try $0.setBookmark(bookmark, to: value) }
    saved = cursor
  }

  /// Another's long write is no reason to stop following: the next save makes up for this one.
  func saveUnlessBusy(_ cursor: Cursor) throws {
    do { try save(cursor) } catch ListDBError.Code.busy {}
  }

  func forget() throws {
    try store.write { writer in
      guard try writer.bookmark(bookmark) != nil else {
        throw ListDBError(.notFound, "no cursor is saved under the name \(quoted(name))")
      }
      try writer.setBookmark(bookmark, to: nil)
    }
  }

  /// Other lists' commits can push a cursor out of the history. If its list had none among those that are gone,
  /// nothing was missed, and it goes on from a commit that is kept.
  private func passingTrimmedCommits(from cursor: Cursor) throws -> Cursor {
    let oldest: Int = try store.read { try $0.oldestRevision() }
    guard let target, 0 < cursor.revision, cursor.revision < oldest else { return cursor }
    func place(ifUnchangedIn reader: ListReader) throws -> Cursor? {
      (1...cursor.revision).contains(try reader.revision(of: target.list)) ? reader.cursor : nil
    }
    do {
      return try store.read(place) ?? store.read(atRevision: oldest, place) ?? cursor
    } catch ListDBError.Code.historyUnavailable {
      return cursor
    }
  }
}
