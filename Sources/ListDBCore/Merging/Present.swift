/// The lists that a ``Merger`` applies edits to: a store's in a transaction, or the one of an adapter's draft.
package protocol Present {
  /// The latest commit that its history has.
  var revision: Int { get }
  func editor(_ list: String) throws -> ListEditor
  /// Runs one edit, which succeeds or fails as a whole.
  func edit<Value>(_ list: String, _ body: (ListEditor) throws -> Value) throws -> Value
  /// Moves the items at some flat indices of a list to a target of any list, to stand side by side.
  func move(_ indices: IndexRuns, of list: String, to position: Position, into destination: Target) throws
  func rename(_ target: Target, to name: String) throws
  /// Adds and removes the references by which two sets of a list's differ.
  func changeReferences(of list: String, from old: [ListReference], to new: [ListReference]) throws
  /// The list that a stored query starts from, or `nil` if this is no query's name.
  func source(ofQuery list: String) throws -> String?
  /// The renames after a revision, oldest first.
  func renames(after revision: Int) throws -> [Rename]
  /// Visits a list's committed edits after a revision, oldest first, unless they are too many or not all kept. It passes over
  /// updates, and only removals name their items. `sharedCommit` is the revision, if that commit also edited another list.
  func forEachEdit(
    of list: String, after revision: Int, commitLimit: Int, _ body: (ResolvedEdit, _ sharedCommit: Int?) -> Void) throws
  /// For each item that has come, gone or changed its parent since a revision, the parent that it had then, if any. `nil` if the
  /// commits since are not all kept.
  func formerParents(in list: String, at revision: Int) throws -> [Key: String?]?
  /// The items that a commit inserted.
  func arrivals(inCommit revision: Int) throws -> [Arrival]
  /// False if it is known that nobody else has moved an item since a revision, whatever has become of its neighbours.
  func mayHaveMoved(_ id: String, in list: String, since revision: Int) throws -> Bool
}

extension Present {
  package func mayHaveMoved(_ id: String, in list: String, since revision: Int) -> Bool { true }
}

/// A list, section or slice getting another name.
package struct Rename: Sendable, Equatable {
  package let old: Target
  package let new: Target

  package init(from old: Target, to new: Target) { (self.old, self.new) = (old, new) }
}

extension Target {
  /// Its name after some renames.
  package func following(_ renames: some Sequence<Rename>) -> Target {
    var target: Target = self
    for rename in renames {
      // Something else has taken the name, so the target was gone by then.
      if rename.new == target || rename.new == Target(list: target.list) { break }
      if rename.old == target { target = rename.new }
      if rename.old == Target(list: target.list) { target = Target(list: rename.new.list, part: target.part) }
    }
    return target
  }
}

/// A single list without a history, such as a draft.
extension ListEditor: Present {
  package var revision: Int { 0 }
  package func editor(_ list: String) -> ListEditor { self }
  package func edit<Value>(_ list: String, _ body: (ListEditor) throws -> Value) rethrows -> Value { try body(self) }

  package func move(_ indices: IndexRuns, of list: String, to position: Position, into destination: Target) throws {
    try move(indices, to: position, in: .whole, into: destination.part)
  }

  package func rename(_ target: Target, to name: String) throws {
    throw ListDBError(.misuse, "only a transaction can rename \(quoted(target.description))")
  }

  package func changeReferences(of list: String, from old: [ListReference], to new: [ListReference]) throws {
    throw ListDBError(.misuse, "only a transaction can change the references of \(quoted(list))")
  }

  package func source(ofQuery list: String) -> String? { nil }
  package func renames(after revision: Int) -> [Rename] { [] }
  package func forEachEdit(of list: String, after revision: Int, commitLimit: Int, _ body: (ResolvedEdit, Int?) -> Void)
  {}
  package func formerParents(in list: String, at revision: Int) -> [Key: String?]? { [:] }
  package func arrivals(inCommit revision: Int) -> [Arrival] { [] }
}
