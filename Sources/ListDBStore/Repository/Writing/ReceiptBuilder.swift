/// Counts a transaction's edits, and works out the changes that its ``Receipt`` is to carry.
struct ReceiptBuilder {
  /// Whether those are the changes of all the lists that the caller edits.
  var reportsEveryList: Bool = false
  /// The lists that references have had changed, which are reported beside the target.
  var followingLists: Set<Key> = []
  /// What the caller's edits amount to, and those of the queries that follow them.
  private var own: Receipt
  private var followed: Receipt
  /// Whether any edit has touched items without reading them, as a section's move does.
  private var touchesUnread: Bool = false
  private var isRenamingSection: Bool = false

  private struct TooLarge: Error {}

  init(after head: Cursor) { (own, followed) = (Receipt(cursor: head), Receipt(cursor: head)) }

  var ownItemCount: Int { own.itemCount }
  /// Whether the items that the caller's edits touched may be too large to hold.
  var mayBeLarge: Bool { touchesUnread || own.reportBytes > Record.digestThreshold }

  /// `bytes` is the size of the edit's items.
  mutating func count(_ edit: FeedEdit, bytes: Int, ofQuery: Bool) {
    guard !ofQuery else { return followed.count(edit, isRenamingSection: false) }
    own.count(edit, isRenamingSection: isRenamingSection)
    own.reportBytes += bytes
    switch edit {
    case .rename(let old, _): isRenamingSection = old.section != nil && !isRenamingSection
    case .moveSection, .resize: touchesUnread = true
    default: break
    }
  }

  func receipt(for commit: Commit, of transaction: Transaction, reporting target: Target?) throws -> Receipt {
    var receipt: Receipt = own
    receipt.changed = true
    let touched: Transaction.Touched? = target.flatMap { transaction.touched[Key($0.list)] }
    guard touched != nil || reportsEveryList else { return receipt }
    if touched?.isQuery == true { (receipt.reportBytes, receipt.queryItemCount) = (0, followed.itemCount) }
    // The size of the items that no edit has read, as of a section that moves, is not known until they are read here.
    var readBytes: Int = 0
    func changes(to targets: [Target]) throws -> [ListChange] {
      try transaction.session.changes(by: commit, to: targets) { record in
        readBytes += record.byteCount
        receipt.reportBytes = max(receipt.reportBytes, readBytes)
        guard !receipt.isTooLargeToReport else { throw TooLarge() }
        return record
      }
    }
    guard !receipt.isTooLargeToReport else { return receipt }
    do {
      if reportsEveryList {
        receipt.changesOfLists = try changes(to: transaction.changed.map { Target(list: $0.rows.name) })
      } else if let target {
        receipt.change = try changes(to: [target]).first ?? changes(to: [Target(list: target.list)]).first
        let others: [Target] = transaction.changed.map { Target(list: $0.rows.name) }.filter {
          followingLists.contains(Key($0.list)) && Key($0.list) != Key(target.list)
        }
        if !others.isEmpty { receipt.changesOfLists = try changes(to: others) }
      }
    } catch is TooLarge {}
    return receipt
  }
}
