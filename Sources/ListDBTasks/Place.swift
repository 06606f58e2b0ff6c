import ListDB

/// A row of the sidebar, and the tasks that it stands for.
enum Place: ListItem {
  case all
  case today
  case project(String)
  case tag(String)

  var id: String { if case .project(let name) = self { "project " + name } else { title } }

  var title: String {
    switch self {
    case .all: "All Tasks"
    case .today: "Today"
    case .project(let name): name == Todo.inbox ? "Inbox" : name
    case .tag(let name): Tag.text(of: [name])
    }
  }

  var icon: String {
    switch self {
    case .all: "view-list-symbolic"
    case .today: "starred-symbolic"
    case .project(let name): name == Todo.inbox ? "mail-unread-symbolic" : "folder-symbolic"
    case .tag: "user-bookmarks-symbolic"
    }
  }

  /// Where its new tasks go.
  var section: TypedList<Todo> {
    if case .project(let name) = self { Todo.all.section(name) } else { Todo.all.section(Todo.inbox) }
  }

  /// What its new tasks have.
  var tags: [String]? { if case .tag(let name) = self { [name] } else { nil } }

  /// A search looks at all the tasks.
  @MainActor
  func open(in store: ListStore, search: String) async throws -> LazyListAdapter<Todo> {
    guard search.isEmpty else {
      return try await .open(
        store: store, query: Todo.all.query(search: search, groupedBy: "$section").keepingAncestors())
    }
    switch self {
    case .all: return try LazyListAdapter(store: store, target: Todo.all)
    case .project: return try LazyListAdapter(store: store, target: section)
    case .today: return try await .open(store: store, query: Todo.dueToday.sorted(by: \.due).grouped(by: "$section"))
    case .tag(let name):
      return try await .open(
        store: store, query: Todo.all.query(where: ListField("tags").contains(name), groupedBy: "$section"))
    }
  }
}
