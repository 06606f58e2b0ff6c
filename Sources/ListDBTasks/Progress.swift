import ListDB

/// How many of a task's subtasks are done. The store keeps these totals in every commit, whoever makes it.
struct Progress: ListItem {
  /// The task's.
  let id: String
  var count: Int
  var done: Int

  @MainActor
  static func open(in store: ListStore) async throws -> LazyListAdapter<Progress> {
    let query: ListQuery = try .init(
      from: Todo.all, where: ListCondition(parsing: "$depth > 0"), groupedBy: "$parent",
      totals: ListTotal.parse("count, sum(done) as done"))
    return try await .open(store: store, query: TypedQuery(totals: query))
  }
}
