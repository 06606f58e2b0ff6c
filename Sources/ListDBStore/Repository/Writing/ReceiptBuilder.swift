/// Counts a transaction's edits, and works out the changes that its ``Receipt`` is to carry.
struct ReceiptBuilder {
  /// Whether those are the changes of all the lists that the caller edits.
  var reportsEveryList: Bool = false
  /// What the caller's edits amount to, and those of the queries that follow them.
  private var own: Receipt
  private var followed: Receipt
  private var movesSections: Bool = false

  private struct TooLarge: Error {}

  init(after head: Cursor) { (own, followed) = (Receipt(cursor: head), Receipt(cursor: head)) }

  var itemCount: Int { own.itemCount + followed.itemCount }
  /// Whether the items that the caller's edits touched may be too large to hold.
  var mayBeLarge: Bool { movesSections || own.reportBytes > ResolvedEdit.digestThreshold }

  mutating func count(_ edit: ResolvedEdit, ofQuery: Bool) {
    guard !ofQuery else { return followed.count(edit) }
    own.count(edit)
    if case .moveSection = edit { movesSections = true }
  }

  func receipt(for commit: Commit, of transaction: Transaction, reporting target: Target?) throws -> Receipt {
    var receipt: Receipt = own
    receipt.changed = true
    let touched: Transaction.Touched? = target.flatMap { transaction.touched[Key($0.list)] }
    guard touched != nil || reportsEveryList else { return receipt }
    if touched?.isQuery == true {
      (receipt.reportBytes, receipt.queryItemCount) = (followed.reportBytes, followed.itemCount)
    }
    // The size of the items that a change only passes on, as of a section that moves, is not known until they are read.
    func changes(to targets: [Target]) throws -> [ListChange] {
      try transaction.session.changes(by: commit, to: targets) { edit in
        if case .listing = edit { receipt.reportBytes += edit.byteCount }
        guard !receipt.isTooLargeToReport else { throw TooLarge() }
        return edit
      }
    }
    guard !receipt.isTooLargeToReport else { return receipt }
    do {
      if reportsEveryList {
        receipt.changesOfLists = try changes(to: transaction.changed.map { Target(list: $0.rows.name) })
      } else if let target {
        receipt.change = try changes(to: [target]).first ?? changes(to: [Target(list: target.list)]).first
      }
    } catch is TooLarge {}
    return receipt
  }
}
