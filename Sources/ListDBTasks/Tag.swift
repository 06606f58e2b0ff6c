import ListDB

/// Its name is its id, which is what tasks have of it. Removing it takes it off them all.
struct Tag: ListItem {
  static let all: TypedList<Tag> = .init("tags")

  let id: String

  /// The names in some text, with or without a `#`.
  static func names(in text: String) -> [String] {
    var seen: Set<String> = []
    return text.split { $0.isWhitespace || $0 == "," || $0 == "#" }.map(String.init).filter { seen.insert($0).inserted }
  }

  static func text(of names: [String]?) -> String { (names ?? []).map { "#" + $0 }.joined(separator: " ") }

  /// Adds those that are new.
  static func add(_ names: [String]?, with writer: ListWriter) throws {
    if let names { try writer[all].insert(names.map(Tag.init), ifExists: .skip) }
  }

  /// Has the store keep the tasks' tags in step with this list, which first gets any that scripts have given them.
  static func addReference(to store: ListStore) throws {
    let references: [ListReference] = try store.read { try $0.references() }
    guard !references.contains(where: { $0.list == Todo.all.target.list && $0.field == ListField("tags") }) else {
      return
    }
    do {
      try store.write { writer in
        let used: [StoredItem] = try writer.items(
          matching: ListQuery(from: Todo.all, groupedBy: "tags", totals: [.count()]))
        try add(used.map(\.id).filter { !$0.isEmpty }, with: writer)
        try writer[Todo.all].addReference(\.tags, to: all, onRemove: .clear)
      }
    } catch ListDBError.Code.readOnly {
      // The tasks are a copy that cannot be edited, or whose home does not publish the tags.
    }
  }
}
