/// What a view lets the user do to a list. It offers only those that its adapter can carry out.
///
/// ```swift
/// let actions: ListEditActions = [.move, .fold]
/// print(actions.contains(.delete))  // false
/// ```
public struct ListEditActions: OptionSet, Sendable {
  /// The actions as bits.
  public let rawValue: Int

  /// Makes a set from its bits.
  public init(rawValue: Int) { self.rawValue = rawValue }

  /// Drag rows into another order, unless a sort or a group places them.
  public static let move: ListEditActions = .init(rawValue: 1)
  /// Delete rows.
  public static let delete: ListEditActions = .init(rawValue: 2)
  /// Collapse a list's sections from their headers, and its items that have children. Without it, what is collapsed can still be expanded.
  public static let fold: ListEditActions = .init(rawValue: 4)
  /// Moving, deleting and folding.
  public static let all: ListEditActions = [.move, .delete, .fold]
}
