// A podcast player as three processes on one store: the app, a download daemon and a widget.
//
// The daemon is an older build, and knows nothing of the `rating` that the app's model has gained.

import ListDB

#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// An episode as the first version had it.
private struct OldEpisode: ListItem {
  let id: String
  var title: String
  var published: Date
  var isPlayed: Bool = false
  var downloaded: Int = 0
}

private struct Episode: ListItem {
  static let listCoding: ListCoding = .init(defaults: ["rating": 0])

  let id: String
  var title: String
  var published: Date
  var isPlayed: Bool = false
  var downloaded: Int = 0
  var rating: Int = 0
}

/// Ids are unique in a list, so a playlist holds entries. Two of them can point to one episode.
private struct PlaylistEntry: ListItem {
  var id: UUID = .init()
  let episode: String
}

private struct Download: ListItem {
  /// The episode's.
  let id: String
}

/// Fetches the show's episodes, and then works off the downloads, until it has done `count` of them.
func podcastDaemon(path: String, count: Int) async throws {
  let store: ListStore = try .init(path: path, author: "daemon")
  let (library, downloads): (TypedList<OldEpisode>, TypedList<Download>) = (.init("library"), .init("downloads"))
  let fetched: [OldEpisode] = ["Pilot", "Tides", "Comets"].enumerated().map { number, title in
    let published: Date = .init(timeIntervalSince1970: 1_790_000_000 + Double(number) * 86_400)
    return OldEpisode(id: title.lowercased(), title: title, published: published)
  }
  var requests: TypedListChanges<Download>.AsyncIterator = store.changes(in: downloads).makeAsyncIterator()
  try await store.write { try $0[library].insert(fetched, ifExists: .skip) }

  var doneCount: Int = 0
  while doneCount < count {
    let done: OldEpisode? = try await store.write { writer in
      try writer[downloads].popFirst().map { try writer[library].modify(id: $0.id) { $0.downloaded = 100 } }
    }
    guard let done else {
      _ = try await requests.next()
      continue
    }
    print("downloaded \(done.title)")
    doneCount += 1
  }
}

/// Shows the newest unplayed episode whenever that changes, until there is none left.
@MainActor
func podcastWidget(path: String) async throws {
  let store: ListStore = try .init(path: path, author: "widget")
  let episodes: TypedList<Episode> = .init("library")
  let unplayed: TypedQuery<Episode> = episodes.query(
    where: #Predicate { !$0.isPlayed }, sortedBy: [.descending(\.published)])
  let next: ListWindow<Episode> = try .init(store: store, query: unplayed, extent: .first(1))
  await next.wait {
    if let episode = next[0] { print("up next: \(episode.title)") }
    // Until the daemon has fetched the show, there is nothing to have played.
    return next.isEmpty && (try? store.read { try $0[episodes].count }) != 0
  }
  print("all played")
}

@MainActor
func podcastApp(path: String) async throws {
  let store: ListStore = try .init(path: path, author: "app")
  let library: ListAdapter<Episode> = try await .open(store: store, list: "library")
  let playlist: ListAdapter<PlaylistEntry> = try await .open(store: store, list: "playlist")
  let history: ListUndoStack = .init(store: store, lists: ["library", "playlist"])
  func show(_ step: String) {
    let episodes: [String] = library.items.map { "\($0.title) \($0.downloaded)% ★\($0.rating)" }
    print("\(step): \(playlist.items.map(\.episode)) \(episodes)")
  }

  await library.wait { library.count == 3 }
  try await store.performBatchUpdates {
    try playlist.appendItems(["pilot", "tides", "pilot"].map { PlaylistEntry(episode: $0) })
  }
  try await history.group("Promote") {
    try await store.performBatchUpdates { try playlist.moveItem(at: 1, to: 0) }
    try await store.performBatchUpdates { try library.modifyItem(id: "tides") { $0.rating = 5 } }
  }
  try await store.write {
    try $0[TypedList<Download>("downloads")].insert([Download(id: "pilot"), Download(id: "tides")])
  }
  await library.wait { library.item(id: "tides")?.downloaded == 100 }
  show("downloaded")

  // The daemon wrote last, and to the same episode. Undo takes back only what the user did.
  let name: String = history.undoName ?? ""
  try await history.undo()
  show("undo \(name)")
  try await history.redo()
  show("redo \(name)")

  for episode in library.items.reversed() {
    try await store.performBatchUpdates { try library.modifyItem(id: episode.id) { $0.isPlayed = true } }
  }
}

extension ListAdapterOutput {
  /// Asks now and after each change, until the answer is yes.
  fileprivate func wait(until isDone: @escaping @MainActor () -> Bool) async {
    guard !isDone() else { return }
    await withCheckedContinuation { continuation in
      subscribe(
        self,
        onChange: { [unowned self] _ in
          guard isDone() else { return }
          unsubscribe(self)
          continuation.resume()
        })
    }
  }
}
