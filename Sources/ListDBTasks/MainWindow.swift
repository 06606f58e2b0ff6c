import ListDB
import ListDBGTK

/// A sidebar, and the tasks of the place that is chosen there. Windows keep in step through the store alone.
final class MainWindow: Window {
  private let store: ListStore
  private let sync: SyncState
  private let search: TextField = .search(placeholder: "Search")
  private let newTask: TextField = .init(placeholder: "Add a task…")
  private let heading: Slot = .init()
  private let list: Slot = .init()
  private var place: Place = .all
  private var progress: LazyListAdapter<Progress>?
  private var opening: Task<Void, Never>?

  @discardableResult
  init(store: ListStore, history: ListUndoStack, sync: SyncState) throws {
    (self.store, self.sync) = (store, sync)
    super.init("Tasks", width: 840, height: 660)
    let undo: Button = command("Undo", icon: "edit-undo-symbolic", key: "<Control>z") {
      if history.canUndo { try history.undo() }
    }
    let redo: Button = command("Redo", icon: "edit-redo-symbolic", key: "<Control><Shift>z") {
      if history.canRedo { try history.redo() }
    }
    let newWindow: Button = command("New Window", icon: "window-new-symbolic", key: "<Control><Shift>n") {
      try MainWindow(store: store, history: history, sync: sync)
    }
    undo.observe { $0.isEnabled = history.canUndo }
    redo.observe { $0.isEnabled = history.canRedo }
    setTitleBar(leading: [undo, redo], trailing: [search, newWindow])
    onKey("<Control>f") { $0.search.focus() }
    onKey("<Control>n") { $0.newTask.focus() }
    onKey("<Control>w") { $0.close() }

    search.onChange { [unowned self] _ in showTasks() }
    newTask.styled("new-task").onSubmit { [unowned self] _ in try addTask() }
    let sidebar: Sidebar = try .init(store: store) { [unowned self] in
      (place, search.text) = ($0, "")
      showTasks()
    }
    let tasks: Box = .column(heading.styled("heading"), newTask, list, SyncBar(sync, store: store))
    content = Box.row(spacing: 0, sidebar, tasks.styled("view").expanding())
    // The tasks do not wait for these, which take a pass over them all at the first launch.
    task { [weak self] in
      let progress: LazyListAdapter<Progress> = try await Progress.open(in: store)
      self?.progress = progress
      (self?.list.content as? TaskList)?.view?.redraw()
    }
  }

  /// A button for the title bar, whose key works anywhere in the window.
  private func command(_ title: String, icon: String, key: String, action: @escaping @MainActor () throws -> Void)
    -> Button
  {
    onKey(key) { _ in try action() }
    return Button(icon: icon, action: action).styled("flat").tooltip(title)
  }

  private func addTask() throws {
    guard !newTask.text.isEmpty else { return }
    let todo: Todo = .init(text: newTask.text, due: place == .today ? Day.fromToday(0) : nil, tags: place.tags)
    try store.write { writer in
      try writer[place.section].insert(todo, at: 0)
      try writer.setCollapsed(false, of: place.section)
    }
    newTask.text = ""
    (list.content as? TaskList)?.view?.scroll(to: todo.id)
  }

  private func showTasks() {
    let (place, words): (Place, String) = (place, search.text)
    opening?.cancel()
    opening = task { [self] in
      let tasks: LazyListAdapter<Todo> = try await place.open(in: store, search: words)
      try Task.checkCancellation()
      heading.content = words.isEmpty ? title(of: place, with: tasks) : Label("Results for “\(words)”")
      newTask.isVisible = words.isEmpty
      list.content = TaskList(tasks, of: words.isEmpty ? place : nil, in: store, sync: sync) { [weak self] in
        self?.progress?.item(id: $0)
      }
    }
  }

  /// A project can be renamed there, and removed once it is empty. A tag can be removed at any time.
  private func title(of place: Place, with tasks: LazyListAdapter<Todo>) -> Widget {
    if case .tag(let name) = place {
      let remove: Button = .init(icon: "user-trash-symbolic") { [store] in
        try store.write { _ = try $0[Tag.all].remove(id: name) }
      }
      return Box.row(Label(place.title).expanding(), remove.styled("flat").tooltip("Remove Tag"))
    }
    guard case .project(let project) = place, project != Todo.inbox else { return Label(place.title) }
    let name: TextField = TextField(project).onSubmit { [store] field in
      if !field.text.isEmpty { try store.write { try $0.rename(place.section, to: field.text) } }
    }
    let remove: Button = .init(icon: "user-trash-symbolic") { [store] in
      try store.write { try $0.removeSection(place.section) }
    }
    return Box.row(
      name.expanding(), remove.styled("flat").tooltip("Remove Project").observe { $0.isVisible = tasks.isEmpty })
  }
}
