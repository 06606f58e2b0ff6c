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
  fileprivate func rebased(to range: Range<Int>) -> ListEvent? {
    func own(_ index: Int) -> Int? { range.contains(index) ? index - range.lowerBound : nil }
    switch self {
    case .select(let index): return own(index).map(ListEvent.select)
    case .deselect(let index): return own(index).map(ListEvent.deselect)
    case .willDisplay(let index): return own(index).map(ListEvent.willDisplay)
    case .didEndDisplay(let index): return own(index).map(ListEvent.didEndDisplay)
    case .scroll(let offset, let visible):
      return .scroll(offset: offset, visible: visible.clamped(to: range).shifted(by: -range.lowerBound))
    case .reorder(let from, let to): return own(from).flatMap { from in own(to).map { .reorder(from: from, to: $0) } }
    }
  }
}

extension ListAdapterOutput {
  /// Calls back with the events that views report for this adapter's rows, through whichever adapter they show.
  public func subscribe(_ owner: AnyObject, onEvent: @escaping @MainActor (ListEvent) -> Void) {
    handle.mirror.subscribers.add(owner, to: handle, topic: .event) {
      if case .event(let event) = $0 { onEvent(event) }
    }
  }

  /// Calls back with each of this adapter's items that is selected in a view.
  public func subscribe(_ owner: AnyObject, onSelect: @escaping @MainActor (Item) -> Void) {
    handle.mirror.subscribers.add(owner, to: handle, topic: .select) { [unowned handle] notice in
      if case .event(.select(let index)) = notice, let item: Item = handle.row(at: index)?.item() { onSelect(item) }
    }
  }

  /// Ends an owner's `onEvent` and `onSelect` subscriptions.
  public func unsubscribe(fromEvents owner: AnyObject) { handle.unsubscribe(owner, from: .event, .select) }

  /// Passes on an event of the view that shows this adapter, to it and to each section and slice that has the row.
  ///
  /// An edit that a handler makes shows once all have heard, so that each gets the right index.
  public func report(_ event: ListEvent) {
    let own: Range<Int> = handle.held
    guard let flat = event.rebased(to: 0..<own.count)?.rebased(to: -own.lowerBound..<own.count) else { return }
    handle.mirror.holdingCommits {
      handle.mirror.subscribers.send { adapter in
        flat.rebased(to: adapter.mirror.heldRange(of: adapter.scope)).map { [.event($0)] } ?? []
      }
    }
  }
}
