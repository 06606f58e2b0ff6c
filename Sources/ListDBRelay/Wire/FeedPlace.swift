import ListDB

/// A place in a stream's feed. Places are ordered by what the homes put in them, never by the stream's own order.
struct FeedPlace: Equatable, Sendable {
  /// Which home it is of. See ``Term``.
  let term: Int
  /// It rises whenever that home's feed does not go on from what it published before, as after a restore.
  let epoch: Int
  var cursor: Cursor

  func isLater(than other: FeedPlace?) -> Bool {
    other.map { (term, epoch, cursor.revision) > ($0.term, $0.epoch, $0.cursor.revision) } ?? true
  }

  /// The place at another cursor of the same epoch.
  func at(_ cursor: Cursor) -> FeedPlace { FeedPlace(term: term, epoch: epoch, cursor: cursor) }

  var json: JSON { ["term": JSON(int: term), "epoch": JSON(int: epoch), "cursor": JSON(string: cursor.description)] }
}

extension FeedPlace {
  init?(term: Int?, epoch: Int?, cursor: String?) {
    guard let term = term?.ifExact, let epoch = epoch?.ifExact, let cursor = cursor.flatMap(Cursor.init),
      cursor.revision.ifExact != nil
    else { return nil }
    self.init(term: term, epoch: epoch, cursor: cursor)
  }

  init?(json: JSON?) {
    self.init(term: json?["term"]?.int, epoch: json?["epoch"]?.int, cursor: json?["cursor"]?.string)
  }
}

/// Of two homes, the one with the higher term is right. Terms come from the clock, so that they keep their order even
/// if the stream, and all that it knew of earlier homes, is lost.
enum Term {
  /// For a home that finds no other. It is negative, so that of two such homes the earlier wins.
  static var first: Int { -wallClockMicroseconds() }

  static func takingOver(from known: [Int]) -> Int { laterTime(than: known.max()) }

  static func isTakenOver(_ term: Int) -> Bool { term > 0 }
}

/// The time in microseconds, unless a clock was ahead when an earlier number was made.
func laterTime(than known: Int?) -> Int { max(wallClockMicroseconds(), known.map { $0 + 1 } ?? 0) }

extension Int {
  /// A number from outside, if any JSON reader holds it exactly. Sums of such numbers cannot overflow.
  var ifExact: Int? { magnitude < 1 << 53 ? self : nil }
}
