/// One call's new items on their way into a list. Those that name no parent go side by side to the caller's position, their
/// *home*. Any other goes behind the children that its parent has.
struct Insertion {
  /// An item whose parent had not come by its turn, and that has gone home meanwhile.
  struct Orphan {
    let id: String
    let parent: String
    let isExcused: Bool
    let line: Int?
  }

  private let editor: ListEditor
  private let part: Part
  private var home: Position
  private var run: NestedRun?
  private var isAtHome: Bool = false
  private var parents: ParentsByDepth<String> = .init()
  private var orphans: [Orphan] = []

  /// The caller has the editor place the orphans, once it has inserted all else.
  static func run(
    into part: Part, at position: Position, ifExists policy: ExistingItemPolicy, with editor: ListEditor,
    next: () throws -> NewItem?
  ) throws -> [Orphan] {
    // A bad position is refused before anything is created.
    if editor.layout.region(of: part) == nil {
      if case .slice = part { _ = try editor.region(of: part) }
      if case .index(let index) = position, index != 0 { throw editor.outOfRange("index \(index)", in: part, count: 0) }
    }
    // A missing section is made for the first new item, so that skipping known ones changes nothing.
    if policy == .fail || !editor.layout.exists { try editor.ensure(part) }
    var insertion: Insertion = .init(editor: editor, part: part, home: position)
    var firstSeat: Seat? = try editor.layout.region(of: part).map { _ in try editor.seat(at: position, in: part) }
    while let item = try next() {
      try atLine(item.line) { try insertion.add(item, ifExists: policy, homeSeat: &firstSeat) }
    }
    try insertion.run?.flush()
    return insertion.orphans
  }

  /// `homeSeat` is that of the home, as long as nothing has been inserted.
  private mutating func add(_ item: NewItem, ifExists policy: ExistingItemPolicy, homeSeat: inout Seat?) throws {
    let record: Record = try item.record(allowingEmptyID: editor.takesAnyID)
    let byDepth: String? = item.depth.flatMap { parents.add(record.id, at: $0) }
    if policy != .fail {
      try run?.flush()
      if let existing = try editor.table.index(of: record.id, in: editor.layout) {
        editor.mayCancelOut = true
        guard policy == .update else { return }
        try editor.update(at: existing, value: record.value, kind: record.kind)
        if let isCollapsed = item.isCollapsed { try editor.setCollapsed(isCollapsed, at: existing) }
        return
      }
    }
    var parent: String? = item.parent ?? byDepth
    if parent == nil ? !isAtHome : run?.continues(under: parent) != true {
      if let id = parent, try !go(under: id, for: record.id, homeSeat: homeSeat) {
        orphans.append(Orphan(id: record.id, parent: id, isExcused: item.mayLackParent, line: item.line))
        parent = nil
      }
      if parent == nil && !isAtHome { try goHome(homeSeat) }
      homeSeat = nil
    }
    let actual: String? = parent ?? run?.seat.parent
    try run?.add(record, under: actual, isCollapsed: item.isCollapsed == true, line: item.line)
  }

  private mutating func goHome(_ known: Seat?) throws {
    try run?.flush()
    if known == nil { try editor.ensure(part) }
    try begin(at: known ?? editor.seat(at: home, in: part))
    isAtHome = true
  }

  /// Returns false if the list has no such parent.
  private mutating func go(under parent: String, for id: String, homeSeat: Seat?) throws -> Bool {
    if let homeSeat, Nesting.isSame(homeSeat.parent, parent) {
      try goHome(homeSeat)
      return true
    }
    try run?.flush()
    guard let index = try editor.table.index(of: parent, in: editor.layout) else { return false }
    let isFree: Bool = if case .end = home { true } else { run != nil }
    guard isFree, editor.layout.indices(of: part).contains(index) else {
      throw ListDBError(
        .invalidInput, "item \(quoted(id)) names the parent \(quoted(parent)), but its position or section is elsewhere"
      )
    }
    if isAtHome, let last = run?.lastRoot { home = .after(last) }
    try begin(at: editor.seat(at: .under(parent), in: part))
    isAtHome = false
    return true
  }

  private mutating func begin(at seat: Seat) throws {
    run = NestedRun(at: seat, spot: try editor.landing(at: seat.index, through: seat.region), editor: editor)
  }
}

extension ListEditor {
  /// Puts items under the parents that have come after them, in front of the children that came later still.
  func place(_ orphans: [Insertion.Orphan]) throws {
    for orphan in orphans where try !orphan.isExcused && table.index(of: orphan.parent, in: layout) == nil {
      try atLine(orphan.line) { throw lacksParent(orphan.parent, of: orphan.id) }
    }
    for orphan in orphans.reversed() {
      guard let parent = try table.index(of: orphan.parent, in: layout) else { continue }
      let first: String? = try hasChildren(at: parent, before: layout.count) ? id(at: parent + 1) : nil
      try atLine(orphan.line) {
        try move(
          from: index(of: .id(orphan.id), in: .whole), to: first.map(Position.before) ?? .under(orphan.parent),
          in: .whole)
      }
    }
  }

  func lacksParent(_ parent: String, of id: String) -> ListDBError {
    ListDBError(.notFound, "item \(quoted(id)) names the parent \(quoted(parent)), which is not among the items")
  }
}

/// Finds the parents of items that come in depth-first order and have only depths, which may skip levels.
package struct ParentsByDepth<Item> {
  private var ancestors: [(item: Item, depth: Int)] = []

  package init() {}

  /// Takes the next item, and returns its parent.
  @discardableResult
  package mutating func add(_ item: Item, at depth: Int) -> Item? {
    while let last = ancestors.last, last.depth >= depth { ancestors.removeLast() }
    defer { ancestors.append((item, depth)) }
    return ancestors.last?.item
  }
}
