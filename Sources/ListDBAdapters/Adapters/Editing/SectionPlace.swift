/// A section index as the caller saw it: after the nearest section shown before it that is still there.
@MainActor
struct SectionPlace {
  /// Counted without the section that moves.
  private let index: Int
  /// When an edit runs, this shows the sections as they were at the call, unless it runs late.
  private let adapter: AdapterCore
  private let pinned: Layout?
  /// The section that is to go there, if it is one that is being moved.
  private let moving: Key?

  init(index: Int, among adapter: AdapterCore, moving: Key? = nil) throws {
    let shown: Layout = adapter.layout
    let isMovingShown: Bool = moving.flatMap(shown.position(ofSection:)) != nil
    let otherCount: Int = shown.sections.count - (isMovingShown ? 1 : 0)
    guard index >= 0 && index <= otherCount else {
      throw ListDBError(
        .outOfRange,
        "section index \(index) is out of range: the adapter has \(counted(shown.sections.count, "section"))")
    }
    self.index = index
    self.adapter = adapter
    self.moving = moving
    pinned = adapter.editsLate ? shown : nil
  }

  /// The same place in a layout that may be further on, again counted without the section that moves.
  func index(in current: Layout) -> Int {
    let shown: Layout = pinned ?? adapter.layout
    let end: Int = movingSection(precedes: index, in: shown) ? index + 1 : index
    for section in shown.sections.prefix(end).reversed() where section.heading.id != moving {
      guard let predecessor = current.position(ofSection: section.heading.id) else { continue }
      return movingSection(precedes: predecessor, in: current) ? predecessor : predecessor + 1
    }
    return 0
  }

  private func movingSection(precedes position: Int, in layout: Layout) -> Bool {
    guard let moving, let own = layout.position(ofSection: moving) else { return false }
    return own < position
  }
}
