/// How the bindings indent an outline, in points.
package enum Indentation {
  package static let width: Int = 24
  /// Deeper rows would have no room left, and are indented no further.
  package static let levels: Int = 16
  /// The part of a row's height in which a drop is onto it.
  package static let middle: ClosedRange<Double> = 0.3...0.7

  package static func offset(at depth: Int) -> Int { width * min(depth, levels) }

  /// The depth that a user asks for by dragging a row sideways, or `nil` if that was not by a whole level.
  package static func depth(from own: Int, movedBy distance: Double) -> Int? {
    abs(distance) >= Double(width) ? own + Int(distance) / width : nil
  }
}
