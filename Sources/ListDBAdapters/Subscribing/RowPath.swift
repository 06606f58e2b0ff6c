/// A row's place in a view: its section, and its index there.
public struct RowPath: Hashable, Comparable, Sendable, CustomStringConvertible {
  /// The section's index.
  public var section: Int
  /// The index within the section.
  public var row: Int

  /// Makes a path.
  public init(section: Int, row: Int) {
    self.section = section
    self.row = row
  }

  /// Orders paths as a view lays them out.
  public static func < (left: RowPath, right: RowPath) -> Bool { (left.section, left.row) < (right.section, right.row) }

  /// The path as `[section, row]`.
  public var description: String { "[\(section), \(row)]" }

  var noSuchDrop: ListDBError { ListDBError(.outOfRange, "cannot drop rows at \(self): there is no such place") }

  static func noSuchDrag(from source: RowPath, to destination: RowPath) -> ListDBError {
    ListDBError(.outOfRange, "cannot drag a row from \(source) to \(destination): there is no such place")
  }
}
