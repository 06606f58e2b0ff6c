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
    // A query of `Todo` would try its upgrade on every task at each launch, and that changes none of these fields.
    func open(_ condition: String, groupedBy group: ListSort? = nil) async throws -> ListAdapter<Count> {
      let query: ListQuery = .init(
        from: Todo.all, where: try ListCondition(parsing: condition), groupedBy: group, totals: [.count()])
      return try await .open(store: store, query: TypedQuery(totals: query))
    }
    byProject = try await open("done != true", groupedBy: "$section")
    byTag = try await open("done != true", groupedBy: "tags")
    today = try await open(Todo.isDueToday)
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
