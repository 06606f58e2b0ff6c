/// A list's items at a past revision: the keys that a ``Rewinder`` has in its order, with the values that they had then.
final class PastItems: KeyedTable {
  let name: String
  let pastRevision: Int?
  private let rewinder: Rewinder
  private unowned let session: Session
  /// The flat indices of the items that edits have named since, by their ids, once any id has been looked for.
  private var namedIndices: [Key: Int]?
  private var knownInclusion: Inclusion??

  init(of name: String, at revision: Int, rewoundBy rewinder: Rewinder, in session: Session) {
    (self.name, pastRevision, self.rewinder, self.session) = (name, revision, rewinder, session)
  }

  var items: ItemRows { session.items }
  var layout: Layout { rewinder.layout }
  var inclusion: Inclusion? {
    get throws {
      if knownInclusion == nil { knownInclusion = .some(try session.inclusions.inclusion(of: name, at: pastRevision)) }
      return knownInclusion ?? nil
    }
  }
  /// It can only be read.
  var editor: ListEditor { ListEditor(name: name, layout: layout, table: self) }

  func keys(at spot: Spot, count: Int) throws -> [ItemKey] {
    try rewinder.keys(from: spot.index, count: count, in: session)
  }

  /// A row that no edit has named since has the level that it has now.
  func visitSummaries(at spot: Spot, count: Int, backwards: Bool, _ visit: OutlineVisitor) throws -> Bool {
    guard let (order, base) = rewinder.order else { preconditionFailure("this rewinder was not asked to track keys") }
    let present: ListEditor = try session.list(base.text).editor
    var edge: Int = backwards ? spot.index + count : spot.index
    return try order.runs(in: spot.index..<spot.index + count).allSatisfy(backwards: backwards) { run in
      let start: Int = backwards ? edge - run.count : edge
      edge = backwards ? start : start + run.count
      switch run {
      case .original(let indices):
        return try present.visitSummaries(
          of: indices, shiftedBy: start - indices.lowerBound, backwards: backwards, visit)
      case .named(let keys):
        let levels: [OutlineSummary] = try items.records(of: Array(keys), at: pastRevision).map(\.nesting.level)
        return try levels.visitSummaries(of: levels.indices, shiftedBy: start, backwards: backwards, visit)
      case .unknown: throw damage("the feed lacks items that it used to have")
      }
    }
  }

  func index(of id: String, in layout: Layout) throws -> Int? {
    guard let (order, base) = rewinder.order else { return nil }
    let present: ListEditor = try session.list(base.text).editor
    let today: Int? = try present.table.index(of: id, in: present.layout)
    var (start, named): (Int, [(start: Int, keys: ArraySlice<ItemKey>)]) = (0, [])
    for run in order.runs {
      if case .original(let indices) = run, let today, indices.contains(today) {
        return start + today - indices.lowerBound
      }
      if case .named(let keys) = run, namedIndices == nil { named.append((start, keys)) }
      start += run.count
    }
    if namedIndices == nil {
      let ids: [String] = try items.ids(of: named.flatMap(\.keys), at: pastRevision)
      namedIndices = Dictionary(zip(ids.map(Key.init), named.flatMap { $0.start..<$0.start + $0.keys.count })) { $1 }
    }
    return id.inEitherCase { namedIndices?[Key($0)] }
  }

  func record(id: String) throws -> Record? { throw PastItems.readOnly }
  func apply(_ edit: ResolvedEdit, layout: Layout) throws -> [ItemKey] { throw PastItems.readOnly }

  private static var readOnly: ListDBError { ListDBError(.readOnly, "a past revision cannot be edited") }
}
