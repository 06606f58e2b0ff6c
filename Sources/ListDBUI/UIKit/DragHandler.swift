#if os(iOS)
  import UIKit

  /// Reorders one row at a time by drag and drop.
  ///
  /// The data source must not implement `collectionView(_:moveItemAt:to:)`, or the view would move the row by itself.
  @MainActor
  final class DragHandler<Item: ListElement>: NSObject, UICollectionViewDragDelegate, UICollectionViewDropDelegate {
    private let driver: CollectionDriver<Item>
    /// Where the row would land while it is over a place for which the view gives no index path.
    private var sectionEnd: RowPath?
    /// In an outline, the row that the finger is on the middle of, and the depth that it has asked for by moving sideways.
    private var parent: RowPath?
    private var depth: Int?
    private var origin: (x: CGFloat, depth: Int)?

    init(_ driver: CollectionDriver<Item>) {
      self.driver = driver
      super.init()
    }

    func collectionView(_ view: UICollectionView, itemsForBeginning session: any UIDragSession, at path: IndexPath)
      -> [UIDragItem]
    {
      guard driver.editor.canMove, let entry = driver.data[RowPath(path)] else { return [] }
      let item: UIDragItem = .init(itemProvider: NSItemProvider())
      item.localObject = entry.id
      origin = driver.data.isOutline ? (session.location(in: view).x, entry.depth) : nil
      return [item]
    }

    // A row that is lifted and let go starts no session, and so would never end one.
    func collectionView(_ view: UICollectionView, dragSessionWillBegin session: any UIDragSession) {
      if let id = session.items.first?.localObject as? String { driver.beginDrag(of: id) }
    }

    func collectionView(_ view: UICollectionView, dragSessionDidEnd session: any UIDragSession) { driver.endDrag() }

    func collectionView(
      _ view: UICollectionView, dropSessionDidUpdate session: any UIDropSession,
      withDestinationIndexPath path: IndexPath?
    ) -> UICollectionViewDropProposal {
      (sectionEnd, parent) = (nil, nil)
      guard view.hasActiveDrag, let id = session.localDragSession?.items.first?.localObject as? String else {
        return .init(operation: .cancel, intent: .unspecified)
      }
      let point: CGPoint = session.location(in: view)
      depth = origin.flatMap { Indentation.depth(from: $0.depth, movedBy: Double(point.x - $0.x)) }
      if let path, isOnto(path, at: point, in: view, dragging: id) {
        parent = RowPath(path)
        return .init(operation: .move, intent: .insertIntoDestinationIndexPath)
      }
      if path != nil { return .init(operation: .move, intent: .insertAtDestinationIndexPath) }
      sectionEnd = endOfSection(above: point, in: view, dragging: id)
      return .init(operation: sectionEnd == nil ? .cancel : .move, intent: .unspecified)
    }

    func collectionView(_ view: UICollectionView, performDropWith coordinator: any UICollectionViewDropCoordinator) {
      guard let item = coordinator.items.first, item.sourceIndexPath != nil,
        let destination = sectionEnd ?? coordinator.destinationIndexPath.map(RowPath.init),
        let landed = parent == nil
          ? driver.drop(at: destination, depth: depth) : driver.drop(.onto(parent ?? destination))
      else { return }
      _ = coordinator.drop(item.dragItem, toItemAt: IndexPath(landed))
    }

    private func isOnto(_ path: IndexPath, at point: CGPoint, in view: UICollectionView, dragging id: String) -> Bool {
      guard driver.data.isOutline, let row = driver.data[RowPath(path)], Key(row.id) != Key(id),
        let frame = view.cellForItem(at: path)?.frame
      else { return false }
      return Indentation.middle.contains(Double(point.y - frame.minY) / Double(frame.maxY - frame.minY))
    }

    /// The end of a section, if a point is below its last row, or on or below its header when it shows no rows.
    ///
    /// The view may give no index path where there are no cells, which would put those places out of reach.
    private func endOfSection(above point: CGPoint, in view: UICollectionView, dragging id: String) -> RowPath? {
      let (data, kind): (ListData<Item>, String) = (driver.data, UICollectionView.elementKindSectionHeader)
      // The dragged row's cell follows the gap, so it says nothing about where its section is.
      let isStill: (IndexPath) -> Bool = { data[RowPath($0)].map { Key($0.id) } != Key(id) }
      let rows: [IndexPath] = view.indexPathsForVisibleItems.filter(isStill).filter { path in
        view.cellForItem(at: path).map { $0.frame.maxY <= point.y } ?? false
      }
      let headers: [IndexPath] = view.indexPathsForVisibleSupplementaryElements(ofKind: kind).filter { path in
        path.count == 2
          && view.supplementaryView(forElementKind: kind, at: path).map { $0.frame.minY <= point.y } == true
      }
      guard let section = (rows + headers).map(\.section).max(), data.sections.indices.contains(section) else {
        return nil
      }
      let count: Int = data.sections[section].count
      let last: IndexPath? = (0..<count).suffix(2).map { IndexPath(item: $0, section: section) }.last(where: isStill)
      if let last, !rows.contains(last) { return nil }
      return RowPath(section: section, row: count)
    }
  }
#endif
