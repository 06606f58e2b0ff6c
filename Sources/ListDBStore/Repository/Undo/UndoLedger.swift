/// The steps of an undo stack: the ``Reversal``s of the commits that were made through one ``ListStore``.
///
/// An undo is a commit like any other, and its own reversal is the step that redoes it. Steps are added and reversed only under the
/// store's write lock, so they are in the order of the commits. `stacks`'s lock is for those who look at them meanwhile.
package final class UndoLedger: Sendable {
  package enum Direction: Sendable {
    case undo
    case redo
  }

  package struct Group: Sendable {
    let id: UInt64 = nextRandom()
    let name: String?

    package init(name: String?) { self.name = name }
  }

  /// What a task wants done with its edits.
  package enum Scope: Sendable {
    case ignored
    case group(Group)
  }

  /// By ledger.
  package typealias Scopes = [ObjectIdentifier: Scope]

  package typealias StepLabel = (id: UInt64, name: String?)

  struct Step {
    let id: UInt64 = nextRandom()
    /// Oldest first.
    var reversals: [Reversal]
    var group: Group?
    /// What reversing the later steps found taken by others.
    var takenNames: Set<Clash.Subject> = []
  }

  /// The current task's.
  package static let scopes: TaskLocal<Scopes> = .init(wrappedValue: [:])
  private let stacks: Locked<[Direction: [Step]]> = .init([:])
  /// The lists whose commits it keeps, by the names that they had at a revision, or `nil` for all.
  private let filter: (lists: [Target], revision: Int)?
  private let limit: Int
  private let didChange: @Sendable () -> Void

  /// `didChange` may be called under the write lock.
  package init(of store: ListStore, lists: [Target]?, limit: Int, didChange: @escaping @Sendable () -> Void) {
    filter = lists.map { ($0.map { Target(list: $0.list) }, (try? store.read(\.revision)) ?? .max) }
    (self.limit, self.didChange) = (max(0, limit), didChange)
    store.undoLedgers.withLock { $0 = $0.filter { $0.object != nil } + [Weak(object: self)] }
  }

  package func count(_ direction: Direction) -> Int { stacks.withLock { $0[direction]?.count ?? 0 } }
  package func nextName(_ direction: Direction) -> String? { stacks.withLock { $0[direction]?.last?.group?.name } }

  /// The steps of both stacks at one moment, each with its top last.
  package var labels: (undo: [StepLabel], redo: [StepLabel]) {
    let all: [Direction: [StepLabel]] = stacks.withLock { $0.mapValues { $0.map { ($0.id, $0.group?.name) } } }
    return (all[.undo] ?? [], all[.redo] ?? [])
  }

  package func removeAll() {
    stacks.withLock { $0 = [:] }
    didChange()
  }

  /// The current task's scopes with another for this ledger. The outermost group counts, and ignoring beats any.
  package func scopes(entering scope: Scope) -> Scopes {
    Self.scopes.get().merging([ObjectIdentifier(self): scope]) { outer, inner in
      if case .ignored = inner { inner } else { outer }
    }
  }

  /// Reverses the top step of a stack in one commit. It leaves the stack only if that is made.
  package func reverseStep(_ direction: Direction, in store: ListStore) throws -> Receipt {
    var spared: Set<Clash.Subject> = []
    while true {
      do {
        return try store.commit { writer in
          guard let step = stacks.withLock({ $0[direction]?.last }) else {
            throw ListDBError(.nothingToUndo, "there is nothing to \(direction)")
          }
          try writer.transaction.undoRecorder?.reverse(step, of: self, direction, sparing: spared, in: writer)
        }
      } catch let more as ItemsToSpare {
        guard !more.items.isSubset(of: spared) else {
          throw ListDBError(
            .conflict, "cannot \(direction): that would break a reference, after what others have written since")
        }
        spared.formUnion(more.items)
      }
    }
  }

  func add(_ new: Step, in session: Session) {
    guard isWanted(new, in: session) else { return }
    stacks.withLock { stacks in
      var steps: [Step] = stacks.removeValue(forKey: .undo) ?? []
      let earlier: Int? = new.group.flatMap { group in steps.lastIndex { $0.group?.id == group.id } }
      var step: Step = earlier.map { steps.remove(at: $0) } ?? Step(reversals: [], group: new.group)
      step.reversals += new.reversals
      steps.append(step)
      steps.removeFirst(max(0, steps.count - limit))
      stacks = [.undo: steps]
    }
    didChange()
  }

  /// `reversal` is `nil` if others had left nothing of the step to reverse.
  func didReverse(_ direction: Direction, into reversal: Reversal?, adding takenNames: Set<Clash.Subject>) {
    stacks.withLock { stacks in
      guard let step = stacks[direction]?.popLast() else { return }
      if let next = stacks[direction]?.indices.last { stacks[direction]?[next].takenNames.formUnion(takenNames) }
      guard let reversal else { return }
      let opposite: Step = .init(reversals: [reversal], group: step.group.map { Group(name: $0.name) })
      stacks[direction == .undo ? .redo : .undo, default: []].append(opposite)
    }
    didChange()
  }

  private func isWanted(_ step: Step, in session: Session) -> Bool {
    guard let filter else { return true }
    // The commit is done, so an error must not fail it.
    let renames: [Rename] = (try? session.renameTable.renames(after: filter.revision).map(\.rename)) ?? []
    let names: Set<Key> = .init(filter.lists.flatMap { [Key($0.list), Key($0.following(renames).list)] })
    let sources: [Key] = names.compactMap { try? session.catalog?.query(named: $0.text)?.source }.map(Key.init)
    return step.reversals[0].targets.contains { names.contains(Key($0.list)) || sources.contains(Key($0.list)) }
  }
}
