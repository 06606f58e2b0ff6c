/// The rows that the user is dragging. They go by id, since commits may arrive on the way.
@MainActor
private struct Drag {
  static var current: Drag?

  /// What GTK is told that a drag holds. No other program can make anything of it, so the rows stay in this one.
  static let type: GType = g_pointer_type_register_static("ListDBDraggedRows")

  let view: ObjectIdentifier
  let ids: [String]
  /// Those of the rows that can be decoded, as an `[Item]`.
  let items: Any
  /// What follows the pointer.
  let icon: Widget
  /// Where the pointer took hold of the first row, and that row's depth. Moving sideways from there asks for another level.
  let origin: (x: Double, depth: Int)
}

/// What a drop would do, and the line that shows it.
private struct Landing {
  let drop: ListDrop
  let cell: Cell
  let isBelow: Bool
}

extension Widget {
  /// Calls an action with the items that the user drags out of a ``ListView`` and drops on this widget.
  @discardableResult
  public func onDrop<Item: ListElement>(of type: Item.Type, _ action: @escaping @MainActor ([Item]) throws -> Void)
    -> Self
  {
    let handler: Handler = .init(action, of: self)
    addDropTarget {
      $0.items is [Item]
    } drop: { _, _, drag in
      try handler.action?(drag.items as? [Item] ?? [])
    }
    return styled("drop-target")
  }

  /// Adds a `GtkDropTarget`, and returns it.
  @discardableResult
  fileprivate func addDropTarget(
    accepting accepts: @escaping @MainActor (Drag) -> Bool,
    drop: @escaping @MainActor (_ x: Double, _ y: Double, Drag) throws -> Void
  ) -> OpaquePointer {
    let target: OpaquePointer = gtk_drop_target_new(Drag.type, GDK_ACTION_MOVE)
    connect(target, "accept") { g_value_set_boolean($0.result, (Drag.current.map(accepts) ?? false).gboolean) }
    connect(target, "drop") { [weak self] emission in
      guard let drag = Drag.current else { return }
      self?.attempt { try drop(emission.double(1), emission.double(2), drag) }
      g_value_set_boolean(emission.result, 1)
    }
    gtk_widget_add_controller(pointer, target)
    return target
  }
}

extension ListView {
  /// The controllers are the list's, and not a row's, which a commit could take away in the middle of a drag.
  func installDragging() {
    let source: OpaquePointer = gtk_drag_source_new()
    gtk_drag_source_set_actions(source, GDK_ACTION_MOVE)
    connect(source, "prepare") { [weak self] emission in
      guard self?.beginDrag(x: emission.double(0), y: emission.double(1)) == true else { return }
      var value: GValue = .init()
      g_value_init(&value, Drag.type)
      g_value_take_object(emission.result, gdk_content_provider_new_for_value(&value))
    }
    connect(source, "drag-begin") { emission in
      gtk_drag_icon_set_child(OpaquePointer(gtk_drag_icon_get_for_drag(emission.object(0))), Drag.current?.icon.pointer)
      // It hangs below the pointer, clear of the mark.
      gdk_drag_set_hotspot(emission.object(0), -12, -12)
    }
    connect(source, "drag-end") { _ in Drag.current = nil }
    gtk_widget_add_controller(list.pointer, source)

    let target: OpaquePointer = list.addDropTarget { [weak self] drag in
      self.map { drag.view == ObjectIdentifier($0) && $0.lines.editor.canMove } ?? false
    } drop: { [weak self] x, y, drag in
      guard let self, let landing = landing(of: drag, x: x, y: y) else { return }
      lines.editor.move(drag.ids, to: landing.drop, in: lines.data)
    }
    var hovering: Task<Void, any Error>?
    connect(target, "motion") { [weak self] emission in
      hovering?.cancel()
      hovering = Task { [x = emission.double(0), y = emission.double(1)] in try await self?.hover(x: x, y: y) }
      g_value_set_flags(emission.result, GDK_ACTION_MOVE.rawValue)
    }
    for signal in ["leave", "notify::current-drop"] {
      connect(target, signal) { [weak self] _ in
        hovering?.cancel()
        self?.mark(nil)
      }
    }
  }

  /// Returns whether there is anything to drag.
  private func beginDrag(x: Double, y: Double) -> Bool {
    guard allowsDragging,
      let position = visibleCells.first(where: { $0.extent(in: list)?.contains(y) == true })?.position,
      case let rows = lines.lift(at: position), let first = rows.first
    else { return false }
    let icon: Box = .row(widget(for: first), rows.count > 1 ? Label("+\(rows.count - 1)") : nil).styled("dragged-row")
    Drag.current = Drag(
      view: ObjectIdentifier(self), ids: rows.map(\.id), items: rows.compactMap(\.item), icon: icon,
      origin: (x, first.depth))
    Click.end()
    return true
  }

  /// Below the last line, the drop is on that one.
  private func landing(of drag: Drag, x: Double, y: Double) -> Landing? {
    let cells: [Cell] = visibleCells
    guard let cell = cells.first(where: { $0.extent(in: list)?.upperBound ?? 0 >= y }) ?? cells.last,
      let extent = cell.extent(in: list), let position = cell.position
    else { return nil }
    let height: Double = (y - extent.lowerBound) / (extent.upperBound - extent.lowerBound)
    let isBelow: Bool =
      switch lines.layout[position] {
      case .header: true
      case .footer: false
      default: height > 0.5
      }
    return lines.drop(
      of: drag.ids, at: position, height: height,
      depth: Indentation.depth(from: drag.origin.depth, movedBy: x - drag.origin.x)
    )
    .map { Landing(drop: $0, cell: cell, isBelow: isBelow) }
  }

  /// Marks where the rows would land, and scrolls for as long as the pointer rests near an edge.
  private func hover(x: Double, y: Double) async throws {
    let margin: Double = 32
    let speed: Double = min(0, y - margin) + max(0, y + margin - Double(gtk_widget_get_height(list.pointer)))
    repeat {
      try Task.checkCancellation()
      gtk_adjustment_set_value(adjustment, gtk_adjustment_get_value(adjustment) + speed / 2)
      mark(Drag.current.flatMap { landing(of: $0, x: x, y: y) })
      try await Task.sleep(for: .milliseconds(16))
    } while speed != 0
  }

  /// In an outline, the line begins at the level that the rows would have.
  private func mark(_ landing: Landing?) {
    for cell in cells.values { cell.dropClasses = [] }
    guard let landing else { return }
    guard case .between(_, let depth) = landing.drop else {
      landing.cell.dropClasses = ["drop-onto"]
      return
    }
    landing.cell.dropClasses =
      [landing.isBelow ? "drop-below" : "drop-above"]
      + (depth.map { ["drop-level", "level-\(min($0, Indentation.levels))"] } ?? [])
  }
}
