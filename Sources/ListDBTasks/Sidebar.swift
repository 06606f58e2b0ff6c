import ListDB
import ListDBGTK

/// All Tasks, Today, and a row for each section of the list and each tag, whoever has made it.
final class Sidebar: Slot {
  private let tasks: LazyListAdapter<Todo>
  private let tags: ListAdapter<Tag>
  private var counts: Counts?
  private let store: ListStore
  private let places: ListAdapter<Place> = .init()
  private var view: ListView<Place>?
  private var chosen: Place = .all
  /// An adapter follows its section through a rename, and so knows the chosen project's name.
  private var chosenProject: LazyListAdapter<Todo>?

  init(store: ListStore, onChoose: @escaping @MainActor (Place) -> Void) throws {
    (self.store, tasks, tags) = try (
      store, LazyListAdapter(store: store, target: Todo.all), ListAdapter(store: store, list: Tag.all)
    )
    super.init()
    view = ListView(places, allowsFolding: false) { [unowned self] place in
      let count: Label = Label("").styled("dim-label").observe { [unowned self] label in
        label.text = (counts?[place]).flatMap { $0 > 0 ? String($0) : nil } ?? ""
      }
      let row: Box = .row(Icon(place.icon), Label(place.title).expanding(), count)
      return row.onDrop(of: Todo.self) { [unowned self] in try file($0, under: place) }
    }
    let newProject: TextField = TextField(placeholder: "New project…").onSubmit { [unowned self] field in
      guard !field.text.isEmpty else { return }
      let project: Place = .project(field.text == Place.project(Todo.inbox).title ? Todo.inbox : field.text)
      try store.write { if try !$0.exists(project.section) { try $0.addSection(project.section) } }
      try listPlaces()
      view?.selection.select(at: places.index(of: project) ?? 0)
      field.text = ""
    }
    content = Box.column(view, newProject).styled("places")
    gtk_widget_set_hexpand(pointer, 0)
    places.subscribe(self) { [unowned self] (place: Place) in
      chosen = place
      chosenProject =
        if case .project = place { try? LazyListAdapter(store: store, target: place.section) } else { nil }
      onChoose(place)
    }
    observe { try $0.listPlaces() }
    task { [weak self] in
      let counts: Counts = try await .init(store: store)
      self?.counts = counts
      self?.view?.redraw()
    }
  }

  private func listPlaces() throws {
    let projects: [Place] = tasks.sections.map(\.id).filter { $0 != Todo.inbox }.map(Place.project)
    try places.setSections(
      [
        ListSection(id: "", items: [.all, .today, .project(Todo.inbox)]), ListSection(id: "Projects", items: projects),
        ListSection(id: "Tags", items: tags.map { .tag($0.id) }),
      ].filter { $0.id != "Tags" || !tags.isEmpty })
    let current: Place = chosenProject?.sections.first.map { .project($0.id) } ?? chosen
    guard view?.selection.contains(id: current.id) == false else { return }
    view?.selection.select(at: places.index(of: current) ?? 0)
  }

  private func file(_ todos: [Todo], under place: Place) throws {
    switch place {
    case .all: break
    case .today: try tasks.modifyItems(ids: todos.map(\.id)) { $0.due = Day.fromToday(0) }
    case .tag(let name):
      try tasks.modifyItems(ids: todos.map(\.id)) {
        if $0.tags?.contains(name) != true { $0.tags = ($0.tags ?? []) + [name] }
      }
    case .project:
      try tasks.moveItems(ids: todos.map(\.id), into: LazyListAdapter(store: store, target: place.section))
    }
  }
}
