/// Where a view's user has let go of some rows. Its paths count the rows where they stood.
public enum ListDrop: Hashable, Sendable {
  /// Onto a row, whose last children they become.
  case onto(RowPath)
  /// Into the gap before a row, or behind the last of a section.
  ///
  /// In an outline they get the nearest depth that the gap allows: from that of the row below, to that of a child of the row
  /// above, unless that is folded. Without a depth they keep their parent if they can, and else take the least.
  case between(before: RowPath, depth: Int? = nil)
}
