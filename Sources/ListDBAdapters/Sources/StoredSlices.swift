/// Where a mirror's unnamed slices stand at the newest commit that this process knows them at. The mirror and the threads
/// that commit its edits share it.
final class StoredSlices: Sendable {
  private struct State {
    var latest: Lookahead?
    /// The routes of own commits that the mirror has yet to show.
    var routes: [Cursor: SliceRoute] = [:]
  }

  private let state: Locked<State> = .init(State())

  var latest: Lookahead? {
    get { state.withLock { $0.latest } }
    set { state.withLock { $0.latest = newValue } }
  }

  /// For another process's commit, it is empty.
  func route(of commit: Cursor) -> SliceRoute { state.withLock { $0.routes[commit] } ?? SliceRoute() }

  func setRoute(_ route: SliceRoute?, of commit: Cursor) { state.withLock { $0.routes[commit] = route } }

  /// By now the mirror may show an even later commit.
  func didCommit(_ lookahead: Lookahead) {
    state.withLock {
      if $0.latest?.cursor.revision ?? 0 <= lookahead.cursor.revision || $0.routes[lookahead.cursor] != nil {
        $0.latest = lookahead
      }
    }
  }

  /// Takes what the mirror shows, unless an own commit that is not shown yet has taken the slices further.
  func didShow(_ shown: Lookahead, isReset: Bool = false) {
    state.withLock { state in
      if !state.routes.isEmpty { state.routes = state.routes.filter { $0.key.revision > shown.cursor.revision } }
      var next: Lookahead = shown
      if let latest = state.latest, !isReset {
        guard latest.cursor.revision <= shown.cursor.revision else { return }
        // A batch that changed nothing in the store may have regrouped them.
        if latest.cursor == shown.cursor { next.unnamed.restore(latest.unnamed) }
      }
      state.latest = next.unnamed.isEmpty ? nil : next
    }
  }

  /// The slices at the commit that is being read, or `nil` if it takes the mirror's rows to find one of those `needed`.
  func lookahead(for needed: [Int], in reader: ListReader) throws -> Lookahead? {
    guard let latest, needed.allSatisfy({ latest.unnamed[$0] != nil }) else { return nil }
    if latest.cursor == reader.cursor { return latest }
    return try reader.continues(from: latest.cursor) ? followFeed(from: latest, in: reader) : nil
  }

  /// `nil` if the feed does not lead from `start` to the commit that is being read.
  func followFeed(from start: Lookahead, in reader: ListReader) throws -> Lookahead? {
    do {
      guard try Key(start.list(in: reader)) == Key(start.list),
        let commits = try reader.commits(of: start.list, after: start.cursor.revision, watching: start.watch)
      else { return nil }
      var next: Lookahead = start
      for commit in commits { next.follow(commit, by: route(of: commit.info.cursor)) }
      next.pass([], to: reader.cursor)
      return next
    } catch ListDBError.Code.corrupt {
      // Edits that cannot be read are as good as lost.
      return nil
    }
  }
}
