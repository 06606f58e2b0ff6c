import ListDB
import ListDBGTK

/// Some tasks to tick, edit, drag, indent and delete.
final class TaskList: Slot {
  private(set) var view: ListView<Todo>?
  private let tasks: LazyListAdapter<Todo>
  private let progress: (Todo.ID) -> Progress?
  private let store: ListStore
  private let sync: SyncState
  private var editedID: Todo.ID?
  /// An editor is made again whenever its task changes, and only the first is to take the focus.
  private var isEditorNew: Bool = false

  /// `place` is `nil` for the results of a search.
  init(
    _ tasks: LazyListAdapter<Todo>, of place: Place?, in store: ListStore, sync: SyncState,
    progress: @escaping (Todo.ID) -> Progress?
  ) {
    (self.tasks, self.progress, self.store, self.sync) = (tasks, progress, store, sync)
    super.init()
    let isProject: Bool = if case .project = place { true } else { false }
    let view: ListView<Todo> = .init(
      tasks, headers: isProject ? .hidden : .custom { Label(Place.project($0.id).title) }, allowsMultipleSelection: true
    ) { [unowned self] in $0.id == editedID ? editor(for: $0) : row(for: $0) }
    view.emptyView = Label(place == nil ? "No task has these words" : "Nothing to do").styled("dim-label", "title-3")
    view.allowsDragging = true
    view.onActivate = { [unowned self] in edit($0.id) }
    view.onKey("space") { view in try tasks.modifyItems(ids: view.selection.ids) { $0.done.toggle() } }
    view.onKey("Delete") { [unowned self] view in
      guard editedID == nil, let first = view.selection.indices.first else { return }
      try tasks.deleteItems(ids: view.selection.ids)
      view.selection.select(at: min(first, tasks.count - 1))
    }
    view.onKey("<Alt>Right") { [unowned self] view in if editedID == nil { try indent(view.selection.ids) } }
    view.onKey("<Alt>Left") { [unowned self] view in
      if editedID == nil { try tasks.outdentItems(ids: view.selection.ids) }
    }
    (self.view, content) = (view.styled("tasks"), view)
    redrawEachDay()
  }

  /// The new parents are unfolded, so that the tasks stay in sight.
  private func indent(_ ids: [Todo.ID]) throws {
    try store.write { writer in
      try writer.indent(ids.map { .id($0) }, in: Todo.all)
      try writer.unfold(ids.compactMap { try writer.item(.id($0), in: Todo.all).parent }.map { .id($0) }, in: Todo.all)
    }
  }

  private func row(for todo: Todo) -> Widget {
    let check: CheckButton = .init(isOn: todo.done) { [tasks] isOn in
      try tasks.modifyItem(id: todo.id) { $0.done = isOn }
    }
    // The row keeps the focus, so that Return edits it.
    gtk_widget_set_focusable(check.pointer, 0)
    let due: Label? = todo.due.map { Label(Day.title(of: $0)).styled("due", $0 <= Day.fromToday(0) ? "pressing" : "") }
    let text: Label = Label(todo.text).wrapping(lines: 3).styled("text").expanding()
    let tags: Label? = todo.tags?.isEmpty == false ? Label(Tag.text(of: todo.tags)).styled("tags") : nil
    let subtasks: Label? = progress(todo.id).map { Label("\($0.done) of \($0.count) done").styled("progress") }
    let waiting: Label = Label("").styled("progress").observe { [sync] label in
      let isWaiting: Bool = sync.outbox.isWaiting(todo.id, in: Todo.all)
      (label.isVisible, label.text) = (isWaiting, isWaiting ? "Waiting" : "")
    }
    return Box.row(spacing: 12, check, text, waiting, subtasks, tags, due).styled(todo.done ? "done" : "")
  }

  private func editor(for todo: Todo) -> Widget {
    let editor: TaskEditor = .init(todo, in: store) { [weak self, tasks] wasLeft in
      guard let self, editedID == todo.id else { return }
      edit(nil)
      // Someone who is still typing, as when the row has scrolled away, must not tick or delete it with those keys.
      if wasLeft, let index = tasks.index(of: todo.id) { view?.selection.deselect(at: index) }
    }
    if isEditorNew { editor.text.focus() }
    isEditorNew = false
    return editor
  }

  private func edit(_ id: Todo.ID?) {
    (editedID, isEditorNew) = (id, true)
    view?.redraw()
  }

  /// The rows say "Today" and "Tomorrow".
  private func redrawEachDay(after day: String = Day.fromToday(0)) {
    Task { [weak self] in
      try await Task.sleep(for: .seconds(60))
      if Day.fromToday(0) != day { self?.view?.redraw() }
      self?.redrawEachDay()
    }
  }
}
