/// What a transaction did. Its counts are of the caller's edits, and leave out how stored queries followed them.
public struct Receipt: Sendable {
  /// The most items that a transaction can touch and still have its ``change`` reported.
  package static let reportLimit: Int = 100_000
  /// The most bytes of edits that are reported. It has room for the old and the new value of the largest item.
  static let reportByteLimit: Int = 40 << 20

  /// The commit, or the store's latest if nothing changed. After a dry run, the latest.
  public internal(set) var cursor: Cursor
  /// Whether anything changed, or in a dry run would have.
  public internal(set) var changed: Bool = false
  /// The change set of the target that was asked for, or of its list if only that changed, unless
  /// ``isTooLargeToReport``.
  public internal(set) var change: ListChange?
  /// How many items the edits inserted.
  public internal(set) var inserted: Int = 0
  /// How many items the edits removed.
  public internal(set) var removed: Int = 0
  /// How many items the edits moved, with their sections or alone.
  public internal(set) var moved: Int = 0
  /// How many items the edits updated.
  public internal(set) var updated: Int = 0
  /// In place of ``change``, one for each list that the caller edited, if the writer asked for that. Else one for each
  /// other list that references have had changed.
  package internal(set) var changesOfLists: [ListChange] = []
  /// The feed entry, and the cursor that it follows.
  var entry: (commit: Commit, after: Cursor)?
  /// Set if it is small, which spares this process's followers reading it.
  var small: SmallCommit?
  /// The size of the items that ``change`` would be made from.
  var reportBytes: Int = 0
  /// If ``change`` is a query's, how many items the edits of queries touched.
  var queryItemCount: Int = 0

  /// The cursor's revision.
  public var revision: Int { cursor.revision }
  /// Whether the edits touched more than 100,000 items or 40 MiB of values, so that ``change`` is not reported.
  public var isTooLargeToReport: Bool {
    max(itemCount, queryItemCount) > Receipt.reportLimit || reportBytes > Receipt.reportByteLimit
  }

  /// The lists and queries that the commit changed.
  package var changedLists: [Key] { entry?.commit.lists.map(\.name) ?? [] }

  package func changes(_ list: String) -> Bool { entry?.commit.previous(of: Key(list)) != nil }

  var itemCount: Int { inserted + removed + moved + updated }

  /// `isRenamingSection` tells items that change sections from those that change lists.
  mutating func count(_ edit: FeedEdit, isRenamingSection: Bool) {
    switch edit {
    case .insert(_, let records, let motion):
      if motion.keepsItem { moved += records.count } else { inserted += records.count }
    case .remove(_, let records, let motion) where !motion.keepsItem: removed += records.count
    case .resize(_, let delta) where isRenamingSection: moved += max(0, delta)
    case .resize(_, let delta): (inserted, removed) = (inserted + max(0, delta), removed + max(0, -delta))
    case .update: updated += 1
    case .moveSection(let move): moved += move.count
    default: break
    }
  }
}
