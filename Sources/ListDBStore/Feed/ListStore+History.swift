extension ListStore {
  /// Visits the changes that are still kept, oldest first. `body` runs outside any transaction.
  ///
  /// - Parameters:
  ///   - target: Only changes to this target.
  ///   - id: Only changes that inserted, moved, updated or removed this item.
  ///   - author: Only commits by this author.
  ///   - last: Only the last so many of the commits that match.
  ///   - body: Receives each change.
  /// - Throws: ``ListDBError``, or what `body` throws.
  public func history(
    of target: (any TargetConvertible)? = nil, id: String? = nil, author: String? = nil, last: Int? = nil,
    _ body: (ListChange) throws -> Void
  ) throws {
    try history(of: target?.target, matching: ChangeFilter(id: id, author: author), last: last, body)
  }

  /// Returns the last revision that is no longer kept, if commits up to that might have been wanted too.
  @discardableResult
  package func history(
    of target: Target?, matching filter: ChangeFilter, last: Int?, _ body: (ListChange) throws -> Void
  ) throws -> Int? {
    let (earliest, latest): (Int, Int) = try read { reader in
      let feed: FeedTable = try reader.session().feed
      return (
        try filter.since.map(feed.lastRevision(before:)) ?? 0,
        try filter.until.map { try feed.lastRevision(before: $0 + 1) } ?? reader.revision
      )
    }
    let startOfLast: Int? = try last.flatMap {
      try start(ofLast: $0, in: target, matching: filter, from: earliest, to: latest)
    }
    var beginsWithCreation: Bool?
    let first: Int = try scan(target, after: startOfLast ?? earliest, through: latest) { change in
      beginsWithCreation = beginsWithCreation ?? (target != nil && change.isCreated)
      if filter.matches(change) { try body(change) }
    }
    guard startOfLast == nil, beginsWithCreation != true, first > 0 else { return nil }
    return try first <= read { try $0.oldestRevision() } ? first : nil
  }

  /// The revision before the last so many commits that match, or `nil` if there are fewer. It looks ever further back,
  /// so that the cost follows the distance, not the history.
  private func start(
    ofLast count: Int, in target: Target?, matching filter: ChangeFilter, from earliest: Int, to latest: Int
  ) throws -> Int? {
    var span: Int = max(1, min(count, latest))
    while true {
      var found: [Int] = []
      let first: Int = try scan(target, after: max(earliest, latest - span), through: latest) {
        if filter.matches($0) && found.last != $0.revision { found.append($0.revision) }
      }
      if found.count >= count { return found.suffix(max(0, count)).first.map { $0 - 1 } ?? latest }
      if first > latest - span { return nil }
      span *= 8
    }
  }

  /// Starts after `start`, or as early as is kept, and returns where that was.
  private func scan(_ target: Target?, after start: Int, through end: Int, _ body: (ListChange) throws -> Void) throws
    -> Int
  {
    var attempts: Int = 0
    restart: while attempts < 10 {
      attempts += 1
      let first: Int = max(start, try read { try $0.oldestRevision() })
      let feed: ListFeed = try ListFeed(store: self, target: target, resuming: Cursor(revision: first))
      feed.findsTransfers = true
      var hasBegun: Bool = false
      while feed.cursor.revision < end && !feed.isCaughtUp {
        for change in try feed.poll() {
          // Writers trim the oldest commits as we go.
          if change.isReset { if hasBegun { break restart } else { continue restart } }
          hasBegun = true
          if change.revision <= end { try body(change) }
        }
      }
      return first
    }
    throw ListDBError(.historyUnavailable, "the history was trimmed or replaced while it was being read")
  }
}
