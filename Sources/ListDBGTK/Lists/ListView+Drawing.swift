/// Making the widgets of a line.
extension ListView {
  func draw(_ cell: Cell) {
    guard let position = cell.position, let line = lines.layout[position] else { return }
    let (oldID, id): (String?, String?) = (cell.id, lines.entry(at: position)?.id)
    let (widget, classes): (Widget, [String]) = cell.tracker.track {
      content(of: line)
    } onChange: { [weak self, unowned cell] in
      self?.drawLater([cell])
    }
    // A handler that saves each key may move the row, and the field has yet to move its cursor then.
    let input: RowInput = .init(
      widget, willEdit: { [weak self] in self?.holdRows() },
      didBecomeFree: { [weak self] in self?.drawOutdatedCellsLater() })
    cell.show(widget, input: input, id: id, classes: classes)
    if let id, id != oldID { lines.willDisplay(id) }
  }

  func drawLater(_ outdated: some Sequence<Cell>) {
    for cell in outdated { cell.isOutdated = true }
    drawOutdatedCellsLater()
  }

  /// That is once no handler of their widgets is running, no click is under way, and their input can be handed over.
  private func drawOutdatedCellsLater() {
    guard !exchange(&isDrawingDue, with: true) else { return }
    Click.whenOver { [self] in
      isDrawingDue = false
      lines.drawing {
        keepingFocus {
          for cell in orderedCells where cell.isOutdated && cell.input?.cannotHandOver != true { draw(cell) }
        }
      }
    }
  }

  func widget(for entry: ListEntry<Item>) -> Widget { entry.item.map(makeRow) ?? unreadableRow(entry) }

  private func content(of line: FlatLayout.Line) -> (widget: Widget, classes: [String]) {
    switch line {
    case .header(let index): return (header(of: lines.data.sections[index]), ["section-header"])
    case .footer(let index):
      let section: Section = lines.data.sections[index]
      return (
        footers.widget(for: section) ?? Label(section.footer?.string ?? ""), ["section-footer"]
      )
    case .row(let path):
      let entry: ListEntry<Item> = lines.data.sections[path.section][path.row]
      return (
        lines.data.isOutline ? nestedWidget(for: entry) : widget(for: entry),
        lines.data.cardPosition(at: path)?.classes ?? []
      )
    }
  }

  /// A row of an outline is indented, and has room in front for the button that folds it.
  private func nestedWidget(for entry: ListEntry<Item>) -> Widget {
    let expander: Widget =
      lines.editor.canFold(entry)
      ? Button(icon: entry.isCollapsed ? "pan-end-symbolic" : "pan-down-symbolic") { [editor = lines.editor] in
        editor.toggleFold(of: entry)
      }.styled("flat", "fold") : Box.row()
    // The row's own controls keep their places in the order of the focus.
    gtk_widget_set_focusable(expander.pointer, 0)
    gtk_widget_set_size_request(expander.styled("expander").pointer, Int32(Indentation.width), -1)
    let row: Box = .row(spacing: 0, expander, widget(for: entry).expanding())
    gtk_widget_set_margin_start(row.pointer, Int32(Indentation.offset(at: entry.depth)))
    return row
  }

  private func header(of section: Section) -> Widget {
    let title: Widget = headers.widget(for: section) ?? Label(section.title)
    guard lines.editor.canFold(section) else { return title }
    let content: Box = .row(
      spacing: 6, Icon(section.isCollapsed ? "pan-end-symbolic" : "pan-down-symbolic"), title.expanding())
    let button: Button = .init("") { [editor = lines.editor] in editor.toggleFold(of: section) }
    gtk_button_set_child(button.cast(), content.pointer)
    gtk_widget_set_css_classes(button.pointer, nil)
    return button.styled("flat", "fold")
  }
}

extension ListView.Caption {
  var presence: CaptionPresence {
    switch self {
    case .automatic: .whereNeeded
    case .hidden: .never
    case .custom: .always
    }
  }

  @MainActor
  fileprivate func widget(for section: ListView.Section) -> Widget? {
    if case .custom(let make) = self { make(section) } else { nil }
  }
}

extension CardPosition {
  fileprivate var classes: [String] {
    switch self {
    case .single: ["card", "card-top", "card-bottom"]
    case .top: ["card", "card-top"]
    case .middle: ["card"]
    case .bottom: ["card", "card-bottom"]
    }
  }
}
