/// Something that the user did in a view, in the indices of the adapter that hears of it.
public enum ListEvent: Sendable, Equatable {
  /// The row was selected.
  case select(Int)
  /// The row was deselected.
  case deselect(Int)
  /// The row is about to appear.
  case willDisplay(Int)
  /// The row has left the screen.
  case didEndDisplay(Int)
  /// The view scrolled to an offset, and shows these of the adapter's rows: none, if it is off the screen.
  case scroll(offset: Double, visible: Range<Int>)
  /// A row was dragged from one index to another. The move has been made.
  case reorder(from: Int, to: Int)

  /// The event for an adapter that has the rows at `range`, or `nil` if it is none of its business.
  func rebased(to range: Range<Int>) -> ListEvent? {
    guard case .scroll(let offset, let visible) = self else {
      return translated { range.contains($0) ? $0 - range.lowerBound : nil }
    }
    return .scroll(offset: offset, visible: visible.clamped(to: range).shifted(by: -range.lowerBound))
  }

  /// The event in other indices. A scroll has none, since its rows need not stand side by side there.
  func translated(by own: (Int) -> Int?) -> ListEvent? {
    switch self {
    case .select(let index): return own(index).map(ListEvent.select)
    case .deselect(let index): return own(index).map(ListEvent.deselect)
    case .willDisplay(let index): return own(index).map(ListEvent.willDisplay)
    case .didEndDisplay(let index): return own(index).map(ListEvent.didEndDisplay)
    case .scroll: return nil
    case .reorder(let from, let to): return own(from).flatMap { from in own(to).map { .reorder(from: from, to: $0) } }
    }
  }
}
