/// Finding the unnamed slices in the store, which may be further on than the mirror.
extension ListMirror {
  /// Lets the threads that commit know of the slices as they are shown.
  func shareSlices(isReset: Bool = false) { storedSlices.didShow(shownSlices, isReset: isReset) }

  /// The slices as they stand at the commit that is being read.
  func lookahead(in reader: ListReader) throws -> Lookahead {
    // After a restore, it is ahead though its revision may be lower than the one that is shown.
    guard let ahead = storedSlices.latest else { return try advance(shownSlices, in: reader) }
    let known: Lookahead = try advance(ahead, in: reader)
    if slices.shown.slices.allSatisfy({ known.unnamed[$0.id] != nil }) { return known }
    // Some slices were cut after our commit, from what is shown.
    var all: Lookahead = try advance(shownSlices, in: reader)
    all.unnamed.restore(known.unnamed)
    try all.restart(at: reader.cursor, in: reader.editor(all.list))
    return all
  }

  private var shownSlices: Lookahead { Lookahead(list: target.list, cursor: shown, unnamed: slices.shown) }

  /// Goes through the commits that are waiting, and then by the feed or, failing that, by landmarks.
  private func advance(_ start: Lookahead, in reader: ListReader) throws -> Lookahead {
    var next: Lookahead = start
    for commit in needsReset ? [] : router.waiting
    where commit.list == Key(next.list) && commit.info.cursor.revision > next.cursor.revision {
      // It may have been read before a slice was cut.
      guard commit.serves(next.watch), !commit.hasRenames else { break }
      next.follow(commit, by: storedSlices.route(of: commit.info.cursor))
    }
    if next.cursor == reader.cursor { return next }
    let stored: ListEditor = try reader.editor(next.list(in: reader))
    // Other lists' commits may merely have pushed ours out of the history, or the store may be another one.
    if let followed = try storedSlices.followFeed(from: next, in: reader),
      try !needsReset && reader.continues(from: next.cursor) || (try? landmarks(of: followed).match(stored)) == true
    {
      return followed
    }
    let (list, renames): (String, [Rename]) = (next.list, try reader.renames(after: next.cursor.revision))
    try landmarks(of: next).relocate(&next.unnamed, in: stored, heldAround: target.part) {
      Target(list: list, part: $0).following(renames).part
    }
    try next.restart(at: reader.cursor, in: stored)
    return next
  }

  private func landmarks(of lookahead: Lookahead) throws -> Landmarks {
    try lookahead.landmarks(
      from: { try Landmarks(around: slices.shown, in: editor, among: rows.indices) }, at: shown.revision)
  }
}
