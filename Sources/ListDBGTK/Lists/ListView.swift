/// Any adapter in a scrolling `GtkListView`, which stays in step with it.
///
/// ```swift
/// let view = ListView(queue) { track in Label(track.title) }
/// view.emptyView = Label("Nothing to play")
/// view.allowsDragging = true
/// view.onActivate = { [queue] track in try queue.moveItem(id: track.id, to: 0) }
/// ```
///
/// A closure makes a row's widget from its item, and makes it again when that changes, or anything observable that it has
/// read. The focus stays, and so does any text that the user is typing. Only the rows near the screen have widgets, so with
/// a `LazyListAdapter` the list may have any length. Add the style `cards` to draw each section as a card.
///
/// A new widget waits for a click to end or a menu to close. The rows on the screen stay there when others come or go
/// above them, but at the very top or bottom, new rows there are shown. The adapter's `onEvent` hears `willDisplay`
/// when a row gets its widget, which is the time to load another page. To show another adapter, put a new view in a
/// ``Slot``.
///
/// In an outline, a drop on the middle of a row goes under it, and dragging sideways picks the level of a drop between
/// rows. Folding deselects the rows that it hides, and a view without headers shows collapsed sections' rows.
public final class ListView<Item: ListElement>: Widget {
  /// A section, with the rows that it shows.
  public typealias Section = ListData<Item>.Section

  /// Which sections have a header or a footer, and what that shows.
  public enum Caption {
    /// A section that has a name or a header shows its `title`, and one whose footer is text shows that.
    case automatic
    /// None has. Without headers nothing could unfold a section, so the rows of folded ones are shown.
    case hidden
    /// Each has the widget that a closure makes. That is made again when the section or its rows change.
    case custom(@MainActor (Section) -> Widget)
  }

  /// What is shown in the middle while there are no rows.
  public var emptyView: Widget? {
    didSet {
      if let oldValue { gtk_overlay_remove_overlay(opaque, oldValue.pointer) }
      guard let emptyView else { return }
      gtk_widget_set_halign(emptyView.pointer, GTK_ALIGN_CENTER)
      gtk_widget_set_valign(emptyView.pointer, GTK_ALIGN_CENTER)
      gtk_overlay_add_overlay(opaque, emptyView.styled("empty-view").pointer)
      emptyView.isVisible = lines.isEmpty
    }
  }

  /// Whether the user can drag rows: to another place, if the adapter `canReorder`, or onto a widget that takes drops.
  public var allowsDragging: Bool = false
  /// Called for a double click on a row, or for Return.
  public var onActivate: (@MainActor (Item) throws -> Void)?
  /// Makes the widget for a row that cannot be decoded. By default that is its value, with the error as a tooltip.
  public var unreadableRow: @MainActor (ListEntry<Item>) -> Widget = { entry in
    Label(entry.value.string ?? entry.value.text).styled("dim-label").tooltip(entry.error?.message ?? "")
  }
  { didSet { redraw() } }

  /// The rows that are selected. It follows them through moves, and selecting in it shows here.
  public var selection: ListSelection<Item> { lines.selection }

  let lines: FlatList<Item>
  /// The `GtkListView`.
  let list: Widget
  private(set) var makeRow: @MainActor (Item) -> Widget
  private(set) var headers: Caption
  private(set) var footers: Caption
  var isDrawingDue: Bool = false
  /// By `GtkListItem`.
  var cells: [OpaquePointer: Cell] = [:]
  let model: LineModel

  /// Shows an adapter, and keeps it.
  ///
  /// - Parameters:
  ///   - adapter: The rows.
  ///   - headers: What stands above each section's rows.
  ///   - footers: What stands below them.
  ///   - allowsFolding: Whether a click folds a section from its header, and an item from the button in front of it. If not,
  ///     what is folded is shown too, as it is in a query's sections and in a search.
  ///   - allowsMultipleSelection: Whether Shift and Control select several rows.
  ///   - row: Makes a row's widget.
  public init(
    _ adapter: some ListAdapterOutput<Item>, headers: Caption = .automatic, footers: Caption = .automatic,
    allowsFolding: Bool = true, allowsMultipleSelection: Bool = false, row: @escaping @MainActor (Item) -> Widget
  ) {
    lines = FlatList(
      adapter, headers: headers.presence, footers: footers.presence, allowsFolding: allowsFolding,
      allowsMultipleSelection: allowsMultipleSelection)
    (makeRow, self.headers, self.footers) = (row, headers, footers)
    list = Widget(gtk_list_view_new(nil, nil)).styled("listdb")
    model = LineModel(count: lines.layout.count)
    super.init(gtk_overlay_new())

    let scroller: UnsafeMutablePointer<GtkWidget> = gtk_scrolled_window_new()
    gtk_scrolled_window_set_policy(OpaquePointer(scroller), GTK_POLICY_NEVER, GTK_POLICY_AUTOMATIC)
    gtk_scrolled_window_set_child(OpaquePointer(scroller), list.pointer)
    gtk_overlay_set_child(opaque, scroller)
    gtk_widget_set_vexpand(pointer, 1)
    gtk_widget_set_hexpand(pointer, 1)
    lines.view = self
    installFactory()
    installModel()
    installDragging()
    Click.watch(in: list) { [weak self] in self?.didPress() }
    releases.append { [unowned self] in
      (makeRow, self.headers, self.footers, onActivate) = ({ _ in Label("") }, .hidden, .hidden, nil)
    }
    connect(list.opaque, "activate") { [weak self] in self?.activate(Int(g_value_get_uint($0[0]))) }
    adapter.subscribe(self) { [weak self] (error: ListDBError) in
      // A row that cannot be decoded says so itself.
      if error.code != .undecodable { self?.attempt { throw error } }
    }
  }

  /// Scrolls until an item's row is on the screen, if it has one. It may be called before the view is shown.
  public func scroll(to id: Item.ID) {
    // GTK goes by the heights of the rows, which it knows only once it has laid them out.
    afterNextLayout { [weak self] in
      guard let self, let position = lines.position(ofID: id.idText) else { return }
      scroll(toPosition: position)
      // It scrolls back to a row that has the focus whenever the window becomes active, as a new one is about to.
      guard let focused = cells.values.first(where: \.hasFocus), focused.input?.focus?.selection == nil else { return }
      focus(on: cells.values.first { $0.position == position })
    }
  }

  /// Makes the rows' widgets again, on the main actor's next turn, after a change to something that they show and that is not
  /// observable.
  public func redraw() { drawLater(cells.values) }

  override func takeFocus() {
    let selected: Cell? = visibleCells.first { $0.position.map(lines.isSelected) == true }
    focus(on: selected ?? visibleCells.first { $0.id != nil })
  }

  var adjustment: UnsafeMutablePointer<GtkAdjustment> { gtk_scrollable_get_vadjustment(list.opaque) }

  /// From the top, which is the order in which a lazy adapter reads best.
  var orderedCells: [Cell] { cells.values.map { ($0, $0.position ?? 0) }.sorted { $0.1 < $1.1 }.map(\.0) }

  /// From the top.
  var visibleCells: [Cell] {
    let screen: ClosedRange<Double> = 0...Double(gtk_widget_get_height(list.pointer))
    return orderedCells.filter { $0.extent(in: list)?.overlaps(screen) == true }
  }

  private func installFactory() {
    let factory: OpaquePointer = gtk_signal_list_item_factory_new()
    connect(factory, "bind") { [weak self] in
      guard let self, let item = $0.object(0) else { return }
      // GTK would give the focus to a row again after this frame, and scroll to that one.
      let cell: Cell = cells[item] ?? Cell(item) { [weak self] in self?.focus(on: nil) }
      cells[item] = cell
      cell.bind(to: gtk_list_item_get_item(item))
      if cell.hasNewLine && !model.isChanging { lines.drawing { draw(cell) } }
    }
    connect(factory, "teardown") { [weak self] in
      $0.object(0).flatMap { self?.cells.removeValue(forKey: $0) }?.bind(to: nil)
    }
    gtk_list_view_set_factory(list.opaque, factory)
    g_object_unref(gpointer(factory))
  }

  private func installModel() {
    model.isSelected = { [weak lines] in lines?.isSelected($0) ?? false }
    model.select = { [weak lines] in lines?.select($0, deselecting: $1) ?? false }
    gtk_list_view_set_model(list.opaque, model.object)
    g_object_unref(gpointer(model.object))
  }

  /// A tick comes at the start of a frame, so the second comes after a layout.
  func afterNextLayout(_ action: @escaping @MainActor () -> Void) {
    var isFirst: Bool = true
    let tick: gpointer = Condition.retain {
      if exchange(&isFirst, with: false) { return true }
      action()
      return false
    }
    gtk_widget_add_tick_callback(pointer, { Condition.holds(at: $2) }, tick, releaseUserData)
  }

  private func activate(_ position: Int) {
    if let item = lines.entry(at: position)?.item { attempt { try onActivate?(item) } }
  }

  func scroll(toPosition position: Int) {
    gtk_widget_activate_action_variant(list.pointer, "list.scroll-to-item", g_variant_new_uint32(guint32(position)))
  }
}
