/// One of the few hundred rows that a `GtkListView` has widgets for, and gives to one line after another.
@MainActor
final class Cell {
  /// The `GtkListItem`. The view forgets the cell when GTK tears that down.
  private let item: OpaquePointer
  /// The model's item that it was last bound to. It holds a reference, so that no other can get the same address.
  private var boundObject: gpointer?
  /// It has the content, and for a moment both the old and the new.
  private let holder: Box = .column()
  private var content: Widget?
  /// The id of the row that it shows, or `nil` for a header or a footer.
  private(set) var id: String?
  private var classes: [String] = []
  /// Those that show where a drag would land.
  var dropClasses: [String] = [] {
    didSet {
      guard let row, dropClasses != oldValue else { return }
      for name in oldValue { gtk_widget_remove_css_class(row, name) }
      for name in dropClasses { gtk_widget_add_css_class(row, name) }
    }
  }
  /// Whether it has been given another line, and has yet to show that.
  private(set) var hasNewLine: Bool = false
  /// Whether it shows its line as that was, and is to be drawn again on a later turn.
  var isOutdated: Bool = false
  private(set) var input: RowInput?
  /// Knows what the app's closure has read to make the content.
  let tracker: Tracker = .init()

  /// `didScrollAwayWithFocus` is called when it has the focus and is laid out off the screen.
  init(_ item: OpaquePointer, didScrollAwayWithFocus: @escaping @MainActor () -> Void) {
    self.item = item
    connect(holder.opaque, "unmap") { [weak self] _ in
      if let self, let row, gtk_widget_get_child_visible(row) == 0, hasFocus { didScrollAwayWithFocus() }
    }
  }

  var position: Int? {
    let position: guint = gtk_list_item_get_position(item)
    return position == guint.max ? nil : Int(position)
  }

  /// GTK's own widget around the content, which has the padding and the focus.
  var row: UnsafeMutablePointer<GtkWidget>? { gtk_widget_get_parent(holder.pointer) }

  /// Whether the user has a control of it in hand, whose handler may be what is running.
  var isInUse: Bool { content?.focusedWidget != nil || input?.cannotHandOver == true }

  var hasFocus: Bool { row.map { gtk_widget_is_focus($0) != 0 || content?.focusedWidget != nil } ?? false }

  /// GTK binds a row again whenever its position or selection changes. It has another line only if the item is another.
  func bind(to object: gpointer?) {
    guard object != boundObject else { return }
    tracker.stop()
    if let boundObject { g_object_unref(boundObject) }
    (boundObject, id, hasNewLine) = (object.flatMap(g_object_ref), nil, object != nil)
  }

  func show(_ widget: Widget, input: RowInput, id: String?, classes new: [String]) {
    replaceContent(with: widget)
    (self.input, self.id, hasNewLine, isOutdated) = (input, id, false, false)
    gtk_list_item_set_child(item, holder.pointer)
    gtk_list_item_set_selectable(item, (id != nil).gboolean)
    gtk_list_item_set_activatable(item, (id != nil).gboolean)
    for name in exchange(&classes, with: new) { gtk_widget_remove_css_class(row, name) }
    for name in new { gtk_widget_add_css_class(row, name) }
  }

  /// When the widget under the pointer goes, GTK looks at once for the one that is to get the next click. So the new content
  /// is laid out first, which would otherwise wait for the next frame.
  private func replaceContent(with new: Widget) {
    guard new !== content else { return }
    gtk_box_append(holder.cast(), new.detached())
    guard let old = exchange(&content, with: new), gtk_widget_get_parent(old.pointer) == holder.pointer else { return }
    if holder.isUnderPointer {
      var (width, height): (Int32, Int32) = (0, 0)
      gtk_widget_measure(new.pointer, GTK_ORIENTATION_HORIZONTAL, -1, &width, nil, nil, nil)
      width = max(width, gtk_widget_get_width(holder.pointer))
      gtk_widget_measure(new.pointer, GTK_ORIENTATION_VERTICAL, width, nil, &height, nil, nil)
      gtk_widget_allocate(new.pointer, width, height, -1, nil)
    }
    gtk_box_remove(holder.cast(), old.pointer)
  }

  /// Its top and bottom in the coordinates of the list.
  func extent(in list: Widget) -> ClosedRange<Double>? {
    var bounds: graphene_rect_t = .init()
    guard let row, gtk_widget_get_child_visible(row) != 0, gtk_widget_compute_bounds(row, list.pointer, &bounds) != 0,
      bounds.size.height > 0
    else { return nil }
    return Double(bounds.origin.y)...Double(bounds.origin.y + bounds.size.height)
  }
}
