import ListDB

/// How many open tasks each place has. The store keeps these totals in every commit, whoever makes it.
@MainActor
struct Counts {
  private struct Count: ListItem {
    let id: String
    var count: Int
  }

  private let byProject: ListAdapter<Count>
  private let byTag: ListAdapter<Count>
  private let today: ListAdapter<Count>

  init(store: ListStore) async throws {
    func open(_ tasks: TypedQuery<Todo>) async throws -> ListAdapter<Count> {
      try await .open(store: store, query: tasks.totals(Count.self, .count(as: \.count)))
    }
    let unfinished: TypedQuery<Todo> = Todo.all.query(where: ListField("done") != true)
    byProject = try await open(unfinished.grouped(by: "$section"))
    byTag = try await open(unfinished.grouped(by: \.tags))
    today = try await open(Todo.dueToday)
  }

  subscript(place: Place) -> Int {
    switch place {
    case .all: byProject.items.reduce(0) { $0 + $1.count }
    case .today: today[0]?.count ?? 0
    case .project(let name): byProject.item(id: name)?.count ?? 0
    case .tag(let name): byTag.item(id: name)?.count ?? 0
    }
  }
}
