import ListDB
import ListDBBroker
import ListDBCommandLine

/// `listdb-relay status`: the home, the stream, and the store if that is a copy.
@MainActor
struct Status {
  private let name: String
  private let info: BrokerStream.Info
  private let home: HomeState?
  private let isRunning: Bool
  /// The latest place that the home, or else the stream, tells of.
  private let latest: FeedPlace?
  private let copy: (path: String, store: CopyStore)?
  /// How many of the copy's edits the home has not confirmed.
  private let waiting: Int

  init(_ call: Invocation) throws {
    let link: Link = try .init(call)
    name = link.subjects.stream
    // The copy is read first, so that it is never ahead of the home.
    copy = try Self.copy(of: name, for: call)
    waiting = try copy?.store.waitingCount() ?? 0
    let stream: RelayStream = try link.openStream()
    guard let info = try stream.info() else { throw ListDBError(.notFound, "there is no stream \(quoted(name))") }
    let homes: [HomeState?] = [stream.runningHome(), try stream.claim()]
    // One that runs on after a take-over is not the home.
    isRunning = homes[0].map { homes[1]?.outranks($0) != true } ?? false
    (self.info, home) = (info, homes[isRunning ? 0 : 1])
    latest = isRunning ? home?.place : try stream.lastPart()?.place ?? home?.place
  }

  /// The store at `--db`, or the usual one if that is a copy. The home has nothing to add.
  private static func copy(of stream: String, for call: Invocation) throws -> (path: String, store: CopyStore)? {
    guard call.arguments.has("db") || environment("LISTDB_PATH") != nil else { return nil }
    let store: ListStore
    do {
      store = try call.store(.read)
    } catch ListDBError.Code.storeMissing where !call.arguments.has("db") {
      return nil
    }
    let copy: CopyStore = .init(store: store, stream: stream)
    try copy.refresh()
    return copy.place != nil || (call.arguments.has("db") && copy.role?.homeTerm == nil)
      ? (store.path ?? "", copy) : nil
  }

  /// How many of the home's revisions the copy lacks, or `nil` if commits do not lead it there.
  private var lag: Int? {
    guard let latest, let place = copy?.store.place, place.term == latest.term, copy?.store.needsSnapshot == false
    else { return nil }
    let behind: Int = latest.cursor.revision - place.cursor.revision
    return behind > 0 || latest == place ? behind + unpublished : nil
  }

  private var unpublished: Int { isRunning ? home?.unpublished ?? 0 : 0 }

  var json: JSON {
    let revision: JSON = latest.map { JSON(int: $0.cursor.revision) } ?? .null
    let homeJSON: JSON? = home.map { home in
      [
        "running": JSON(bool: isRunning), "host": JSON(string: home.host), "path": JSON(string: home.path),
        "lists": home.json["lists"] ?? .null, "acceptsEdits": JSON(bool: home.acceptsEdits), "revision": revision,
        "unpublished": isRunning ? JSON(int: unpublished) : .null,
      ]
    }
    let streamJSON: JSON = [
      "name": JSON(string: name), "messages": JSON(int: info.messages), "bytes": JSON(int: info.bytes),
      "replicas": JSON(int: info.replicas), "leader": info.leader.map(JSON.init(string:)) ?? .null,
    ]
    let copyJSON: JSON? = copy.map { path, store in
      [
        "path": JSON(string: path), "revision": store.place.map { JSON(int: $0.cursor.revision) } ?? .null,
        "lag": lag.map(JSON.init(int:)) ?? .null, "waiting": JSON(int: waiting),
      ]
    }
    return ["home": homeJSON ?? .null, "stream": streamJSON, "copy": copyJSON]
  }

  var lines: [String] {
    let streamText: [String?] = [
      name, counted(info.messages, "message"), counted(info.bytes, "byte"), counted(info.replicas, "replica"),
      info.leader.map { "led by \(quoted($0))" },
    ]
    let rows: [(String, [String?])] =
      [("home", homeText), ("stream", streamText)] + (copy == nil ? [] : [("copy", copyText)])
    return aligned(rows.map { [$0, $1.compactMap { $0 }.joined(separator: ", ").escaped()] })
  }

  private var homeText: [String?] {
    guard let home else { return ["none"] }
    return [
      home.location, isRunning ? "running" : "does not answer",
      latest.map { "published up to revision \($0.cursor.revision)" },
      unpublished > 0 ? "\(counted(unpublished, "commit")) to go" : nil, home.listsText,
      home.acceptsEdits ? "takes edits" : "takes no edits",
    ]
  }

  private var copyText: [String?] {
    guard let (path, store) = copy else { return [] }
    guard let place = store.place else { return [quoted(path), "has copied nothing yet"] }
    return [
      quoted(path), "at the home's revision \(place.cursor.revision)",
      lag.map {
        $0 == 0 ? (isRunning ? "up to date" : "up to date with the stream") : "\(counted($0, "revision")) behind"
      } ?? "waits for a snapshot",
      waiting > 0 ? "\(counted(waiting, "edit")) waiting" : nil,
    ]
  }
}
