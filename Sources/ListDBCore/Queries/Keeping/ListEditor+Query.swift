/// What ties a stored query's list to its source while a caller edits through it.
package protocol QueryLink {
  var query: ListQuery { get }
  var source: ListEditor { get }

  /// Brings the query's list up to date with the source.
  func catchUp() throws
}

/// A caller's edits through a stored query. Each is made in the source, and the query follows before the next. Any
/// edit that has no counterpart here is refused.
extension ListEditor {
  /// Runs edits of the source, which is given with the flat indices there of some of this list's rows. For a list that
  /// is no query, that is the list itself.
  package func inSource(at indices: some Sequence<Int>, _ body: (ListEditor, [Int]) throws -> Void) throws {
    guard let link else { return try body(self, Array(indices)) }
    let found: [Int] = try indices.map { try link.source.index(of: .id(id(at: $0)), in: .whole) }
    try body(link.source, found)
    try link.catchUp()
  }

  /// Has the children of some rows take their places, in the list that has them.
  package func releaseChildrenInSource(of indices: IndexRuns) throws {
    guard (link?.source ?? self).layout.isOutline else { return }
    try inSource(at: indices.ranges.joined()) { try $0.releaseChildren(of: IndexRuns(rows: $1)) }
  }

  /// `insertInSource` is given the position there.
  func insert(
    through link: any QueryLink, into part: Part, at position: Position, _ insertInSource: (Position) throws -> Void
  ) throws {
    try checkPlacing(through: link, at: position)
    try ensure(part)
    let index: Int = try destination(position, in: part, lifting: nil).index
    try insertInSource(
      link.source.layout.isOutline
        ? place(pushingDown: index, for: position, in: link.source) : place(at: index, for: position, lifting: nil))
    try link.catchUp()
  }

  func move(through link: any QueryLink, from origin: Int, to position: Position, in part: Part) throws {
    try checkPlacing(through: link, at: position)
    let index: Int = try destination(position, in: part, lifting: origin).index
    guard index != origin else { return }
    let place: Position = try place(at: index, for: position, lifting: origin)
    try inSource(at: [origin]) { try $0.move(from: $1[0], to: place, in: link.query.source.part) }
  }

  func move(subtreesOf indices: IndexRuns, through link: any QueryLink, to position: Position, in part: Part) throws {
    try checkPlacing(through: link, at: position)
    let moving: IndexRuns = try subtrees(of: indices)
    let next: Int =
      try position.neighbour == nil
      ? nextStayingRow(at: position, in: part, moving: moving) : destination(position, in: part, lifting: nil).index
    if case .index = position, moving.ranges.count == 1, next == moving.ranges[0].upperBound { return }
    let place: Position = try place(pushingDown: next, for: position, in: link.source)
    try inSource(at: indices.ranges.joined()) { source, indices in
      try source.move(IndexRuns(rows: indices), to: place, in: link.query.source.part, into: nil)
    }
  }

  /// Moves items of the source, which the query need not show, to a position among its rows.
  package func moveFromSource(_ indices: IndexRuns, into part: Part, at position: Position) throws {
    guard let link else {
      try ensure(part)
      return try move(indices, to: position, in: .whole, into: part)
    }
    try insert(through: link, into: part, at: position) { place in
      try link.source.ensure(link.query.source.part)
      try link.source.move(indices, to: place, in: .whole, into: link.query.source.part)
    }
  }

  /// Throws if a caller is editing through a query.
  package func refuseIfQuery() throws {
    guard let link else { return }
    throw ListDBError(
      .invalidInput,
      (Target(list: name).isAutomaticQuery
        ? "a query takes only edits of single items; to change more, "
        : "\(quoted(name)) is a query, and takes only edits of single items; to change more, set or remove the query, or ")
        + "edit its source, \(quoted(link.query.source.description))")
  }

  /// No sort has a say in whose child an item is.
  private func checkPlacing(through link: any QueryLink, at position: Position) throws {
    if case .under = position { return }
    guard !link.query.keepsOrder else { return }
    throw link.query.source.refusalToPlace(
      in: Target(list: name).isAutomaticQuery ? "this query" : "query \(quoted(name))")
  }

  /// The place in an outline: as the sibling of the shown row that is pushed down, or else behind all that the last is in.
  private func place(pushingDown index: Int, for position: Position, in source: ListEditor) throws -> Position {
    guard position.neighbour == nil else { return position }
    guard index == layout.count else { return .before(try id(at: index)) }
    guard index > 0 else { return .end }
    let last: Int = try source.index(of: .id(id(at: index - 1)), in: .whole)
    let start: Int = link.map { source.layout.indices(of: $0.query.source.part).lowerBound } ?? 0
    return try source.row(in: start..<last + 1, noDeeperThan: 0, backwards: true).map { .after(try source.id(at: $0)) }
      ?? .end
  }

  /// The place in the source beside the shown neighbour: the one that the caller named, or else the one before.
  private func place(at index: Int, for position: Position, lifting origin: Int?) throws -> Position {
    func id(ofRow row: Int) throws -> String { try self.id(at: row < origin ?? .max ? row : row + 1) }
    switch position {
    case .before, .after, .under: return position
    case .index, .end:
      guard layout.count > 0 else { return .end }
      return try index == 0 ? .before(id(ofRow: 0)) : .after(id(ofRow: index - 1))
    }
  }
}

extension Target {
  /// The error for inserting or moving through a sorted or grouped view of this target.
  package func refusalToPlace(in view: String) -> ListDBError {
    ListDBError(
      .invalidInput,
      "a sort or group places the items of \(view), so insert or move them in the source, \(quoted(description))")
  }
}
