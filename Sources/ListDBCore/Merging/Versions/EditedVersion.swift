/// The side that wins where a file and the store have changed the same thing.
public enum SyncSide: String, Sendable, CaseIterable {
  /// The file, or the editor's text.
  case file
  /// The list as the store has it.
  case store
}

/// An edit that is given as a whole new version of a target, as a file or an editor gives it. ``VersionMerge`` applies it.
///
/// In both versions each item has its id, and its parent if that is among them. In a whole list it also has its section.
package struct EditedVersion {
  /// What a format without ids knows of an item of the base, besides what differs.
  package enum Hint {
    /// It is missing, but may as well have become one of the new items.
    case removedOrRetitled
    /// It may have been replaced by another item, so its field with this key counts as edited too.
    case restates(key: String)
    /// Only how it is laid out has changed, which is no reason to keep it from being removed.
    case onlyLayout
  }

  package var base: any ItemSource
  package var baseSections: [Key]
  /// The revision that the base was read at.
  package var baseRevision: Int
  package var items: any ItemSource
  package var sections: [Key]
  /// Whether `sections` has all that the author wants, in order. A table has only those that its rows name.
  package var declaresSections: Bool
  /// For each item, its position in the base, or -1.
  package var origins: [Int32]
  /// For each item, whether it is known to be just as its origin is, which spares reading it. It may be empty.
  package var isUntouched: [Bool] = []
  /// By position in the base.
  package var hints: [Int: Hint] = [:]
  /// If it is false, the base is merely the present. Then whatever only one side has stays, and each other difference is a clash.
  package var wasMadeFromBase: Bool = true

  package init(
    base: any ItemSource, baseSections: [Key], baseRevision: Int, items: any ItemSource, sections: [Key],
    declaresSections: Bool, origins: [Int32]
  ) {
    (self.base, self.baseSections, self.baseRevision) = (base, baseSections, baseRevision)
    (self.items, self.sections, self.declaresSections, self.origins) = (items, sections, declaresSections, origins)
  }
}
