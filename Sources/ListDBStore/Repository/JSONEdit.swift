/// One edit in the form that `listdb apply` reads: an operation, its target, and the fields that it takes.
struct JSONEdit {
  enum Operation: String, CaseIterable {
    case insert, remove, update, move, reload, trim, create, drop, setHeader
    case addSection, setSection, moveSection, removeSection, addSlice, removeSlice, undo, redo
    case rename, copy, indent, outdent, fold, unfold

    /// Besides `op`, `target` and `ifRevision`.
    var fields: [String] {
      switch self {
      case .insert: ["items", "at", "before", "after", "under", "ifExists", "sections"]
      case .remove: ["at", "id", "ids", "count", "keepChildren"]
      case .indent, .outdent, .fold, .unfold: ["at", "id", "ids", "count"]
      case .update: ["at", "id", "value", "kind", "merge"]
      case .move: ["at", "id", "ids", "count", "to", "before", "after", "under", "into", "keepChildren"]
      case .reload: ["items", "prune"]
      case .trim: ["keepLast"]
      case .create, .setHeader: ["header"]
      case .addSection: ["at", "header", "footer", "collapsed"]
      case .setSection: ["header", "footer", "collapsed"]
      case .moveSection, .rename, .copy: ["to"]
      case .addSlice: ["start", "end", "in"]
      case .drop, .removeSection, .removeSlice, .undo, .redo: []
      }
    }
  }

  let operation: Operation
  let target: Target
  let fields: Fields

  init(_ json: JSON) throws {
    fields = try Fields(json, role: "an edit")
    let name: String = try fields.need("op", fields.string)
    guard let operation = Operation(rawValue: name) else {
      let known: String = (Operation.allCases.map(\.rawValue) + ["revert"]).joined(separator: ", ")
      throw ListDBError(
        .invalidInput,
        "unknown op \(quoted(name)); the ops are \(known), and in apply --serve, each on a line by itself, show, get, count and pop"
      )
    }
    try fields.allow(only: ["op", "target"] + operation.fields + ["ifRevision"])
    self.operation = operation
    target = Target(try fields.need("target", fields.string))
  }

  /// `nil` unless the edit is a revert, which alone has no target.
  static func revision(revertedBy json: JSON) throws -> Int? {
    guard json["op"] == "revert" else { return nil }
    let fields: Fields = try .init(json, role: "an edit")
    try fields.allow(only: ["op", "revision"])
    return try fields.need("revision", fields.int)
  }

  func requiredInt(_ key: String) throws -> Int { try fields.need(key, fields.int) }

  /// `null` counts as given.
  func requiredValue(_ key: String) throws -> JSON { try fields.need(key) { fields[$0] } }

  /// Another target that the edit names, such as where an item moves into.
  func otherTarget(_ key: String) throws -> Target? { try fields.string(key).map { Target($0) } }

  /// Where the edit shows.
  func outcome() throws -> Target {
    switch operation {
    case .move: try otherTarget("into") ?? target
    case .rename, .copy: try target.named(fields.need("to", fields.string))
    case .addSection, .setSection, .moveSection, .removeSection, .addSlice, .removeSlice: Target(list: target.list)
    default: target
    }
  }

  func newItems() throws -> [NewItem] {
    try fields.need("items", fields.array).map { try Fields($0, role: "an item").newItem() }
  }

  /// The item that the edit is about.
  func item() throws -> ItemReference {
    switch try (fields.int("at"), fields.id("id")) {
    case (let index?, nil): .index(index)
    case (nil, let id?): .id(id)
    default: throw ListDBError(.invalidInput, "this edit needs one of the fields \"at\" and \"id\"")
    }
  }

  /// The items that `ids` names, if it is given.
  func listedItems() throws -> [ItemReference]? {
    guard let ids = try fields.array("ids") else { return nil }
    guard ["at", "id", "count"].allSatisfy({ fields[$0]?.nonNull == nil }) else {
      throw ListDBError(.invalidInput, "\"ids\" goes without \"at\", \"id\" and \"count\"")
    }
    return try ids.map { id in
      guard let text = id.idText else { throw ListDBError(.invalidInput, "\"ids\" must be strings or integers") }
      return .id(text)
    }
  }

  /// Where items go. `key` is the field that may have an index, or `"end"`.
  func position(_ key: String) throws -> Position? {
    let byIndex: Position? = fields[key] == "end" ? .end : try fields.int(key).map(Position.index)
    let before: Position? = try fields.id("before").map(Position.before)
    let after: Position? = try fields.id("after").map(Position.after)
    let given: [Position] = [byIndex, before, after, try fields.id("under").map(Position.under)].compactMap { $0 }
    guard given.count <= 1 else {
      throw ListDBError(
        .invalidInput, "this edit takes only one of the fields \"\(key)\", \"before\", \"after\" and \"under\"")
    }
    return given.first
  }

  func policy() throws -> ExistingItemPolicy {
    guard let name = try fields.string("ifExists") else { return .fail }
    guard let policy = ExistingItemPolicy(rawValue: name) else {
      throw ListDBError(.invalidInput, "\"ifExists\" must be fail, skip or update, not \(quoted(name))")
    }
    return policy
  }
}

extension Fields {
  /// The keys of an item as JSON.
  package static let itemKeys: [String] = ["index", "id", "section", "kind", "value"]
  package static let nestingKeys: [String] = ["parent", "depth", "collapsed"]

  package func newItem() throws -> NewItem {
    // An item from the feed may say what it was before, or where, and one from a query what it includes.
    try allow(
      only: Fields.itemKeys + Fields.nestingKeys,
      passingOver: ["previous", "previousKind", "previousParent", "movedFrom", "movedTo", "included"])
    var item: NewItem = try .init(
      id: id("id"), section: id("section"), kind: string("kind"), value: need("value") { self[$0] })
    try readNesting(into: &item, isComplete: self["index"] != nil)
    return item
  }

  /// An item that `isComplete` was printed from a list. What it does not say of its nesting is not so, and its parent may have been
  /// left out. Any other says only what is to change, and a parent of `null` is the top level.
  func readNesting(into item: inout NewItem, isComplete: Bool) throws {
    (item.parent, item.depth, item.isCollapsed) = try (id("parent"), int("depth"), bool("collapsed"))
    guard item.depth ?? 0 >= 0 else { throw ListDBError(.invalidInput, "an item's depth cannot be negative") }
    if item.parent == nil && (isComplete || self["parent"] != nil) { item.depth = 0 }
    if isComplete { (item.isCollapsed, item.mayLackParent) = (item.isCollapsed ?? false, true) }
  }
}
