/// Which unnamed slices the edits of one of our commits went through, and which were cut in between.
struct SliceRoute {
  /// By the edit's number in the commit.
  fileprivate var through: [Int: Int] = [:]
  /// In order, each with the number of the edit that followed.
  fileprivate var cuts: [(number: Int, slice: UnnamedSlices.Slice)] = []

  /// The ids of the slices that were cut.
  var cutIDs: [Int] { cuts.map(\.slice.id) }

  /// Takes unnamed slices through that commit.
  func advance(_ unnamed: inout UnnamedSlices, by edits: [NumberedEdit]) {
    unnamed.beginCommit()
    var waiting: ArraySlice<(number: Int, slice: UnnamedSlices.Slice)> = cuts[...]
    func placeCuts(upTo number: Int) {
      while let cut = waiting.first?.slice, waiting.first?.number ?? 0 <= number {
        unnamed.place(cut.id, in: cut.section, rows: cut.rows, slot: cut.slot)
        waiting.removeFirst()
      }
    }
    for numbered in edits {
      placeCuts(upTo: numbered.number)
      unnamed.apply(numbered.edit, through: through[numbered.number])
    }
    placeCuts(upTo: .max)
  }
}

/// Keeps the unnamed slices in step with our own transaction, so that each of its edits finds them, and notes the route.
final class SliceRouteRecorder: TransactionObserver {
  /// The unnamed slice that the current step goes through.
  var through: Int?
  private var route: SliceRoute = .init()
  private let stored: StoredSlices
  private var lookahead: Lookahead
  private var edits: [ListEdit<Key>] = []

  init(from lookahead: Lookahead, for stored: StoredSlices) {
    (self.lookahead, self.stored) = (lookahead, stored)
    self.lookahead.unnamed.beginCommit()
  }

  /// Where the slices stand in the transaction.
  var unnamed: UnnamedSlices { lookahead.unnamed }

  func transactionDidApply(_ edit: ListEdit<Key>, in list: Key) {
    guard list == Key(lookahead.list) else { return }
    if let through { route.through[edits.count] = through }
    lookahead.unnamed.apply(edit, through: through)
    edits.append(edit)
  }

  func didCut(_ slice: UnnamedSlices.Slice) {
    lookahead.unnamed.place(slice.id, in: slice.section, rows: slice.rows, slot: slice.slot)
    route.cuts.append((edits.count, slice))
  }

  /// The mirror may hear of the commit before this thread goes on.
  func transactionWillCommit(_ writer: ListWriter) { stored.setRoute(route, of: writer.nextCursor) }

  /// Called once the transaction has ended, with `nil` if it failed. If it left the list as it was, it may still have
  /// passed items from one slice to another, and this returns where they stand.
  func finish(at cursor: Cursor, with receipt: Receipt?) -> Lookahead? {
    let isShownByCommit: Bool = receipt?.changes(lookahead.list) == true
    if !isShownByCommit { stored.setRoute(nil, of: cursor) }
    guard let receipt else { return nil }
    lookahead.pass(receipt.changed ? edits : [], to: receipt.cursor)
    stored.didCommit(lookahead)
    return isShownByCommit ? nil : lookahead
  }
}
