/// The steps of an undo stack: the ``Reversal``s of the commits that were made through one ``ListStore``.
///
/// An undo is a commit like any other, and its own reversal is the step that redoes it. Steps come and go only under the
/// store's write lock, so they are in the order of the commits. `piles`'s lock is for those who look at them meanwhile.
package final class UndoLedger: Sendable {
  package enum Direction: Sendable {
    case undo
    case redo
  }

  /// What a task wants done with its commits.
  package enum Scope: Sendable {
    case ignored
    case group(id: UInt64, name: String?)
  }

  private struct Step {
    /// Oldest first.
    var reversals: [Reversal]
    var name: String?
    var group: UInt64?
    /// What reversing the later steps found taken by others.
    var taken: Set<Reverser.Subject> = []
  }

  /// The current task's scopes, by ledger.
  package static let scopes: TaskLocal<[ObjectIdentifier: Scope]> = .init(wrappedValue: [:])

  private let piles: Locked<[Direction: [Step]]> = .init([:])
  /// `nil` for all.
  private let lists: Set<Key>?
  private let limit: Int
  private let didChange: @Sendable () -> Void

  /// `didChange` may be called under the write lock.
  package init(of store: ListStore, lists: [String]?, limit: Int, didChange: @escaping @Sendable () -> Void) {
    (self.lists, self.limit, self.didChange) = (lists.map { Set($0.map(Key.init)) }, max(0, limit), didChange)
    store.undoLedgers.withLock { $0 = $0.filter { $0.object != nil } + [Weak(object: self)] }
  }

  package func count(_ direction: Direction) -> Int { piles.withLock { $0[direction]?.count ?? 0 } }

  package func nextName(_ direction: Direction) -> String? { piles.withLock { $0[direction]?.last?.name } }

  package func removeAll() {
    piles.withLock { $0 = [:] }
    didChange()
  }

  /// The current task's scopes with another for this ledger. The outermost group counts, and ignoring beats any.
  package func scopes(entering scope: Scope) -> [ObjectIdentifier: Scope] {
    Self.scopes.get().merging([ObjectIdentifier(self): scope]) { outer, inner in
      if case .ignored = inner { inner } else { outer }
    }
  }

  /// Reverses the top step of a pile. It leaves the pile only if the transaction ends well.
  package func reverseStep(_ direction: Direction, in writer: ListWriter) throws {
    guard let step = piles.withLock({ $0[direction]?.last }) else {
      throw ListDBError(.nothingToUndo, "there is nothing to \(direction)")
    }
    let reverser: Reverser = .init(writer: writer, taken: step.taken)
    try reverser.apply(step.reversals.reversed())
    // To the store's other stacks it is no edit of the user's.
    writer.transaction.undoEntry = Entry(reversing: direction, in: self, leaving: reverser.taken)
  }

  private func add(_ reversal: Reversal, in scope: Scope?) {
    piles.withLock { piles in
      var steps: [Step] = piles.removeValue(forKey: .undo) ?? []
      var step: Step = .init(reversals: [])
      if case .group(let id, let name) = scope {
        step =
          steps.lastIndex { $0.group == id }.map { steps.remove(at: $0) } ?? Step(reversals: [], name: name, group: id)
      }
      step.reversals.append(reversal)
      steps.append(step)
      steps.removeFirst(max(0, steps.count - limit))
      piles = [.undo: steps]
    }
    didChange()
  }

  /// `reversal` is `nil` if others had left nothing of the step to reverse.
  private func turn(_ direction: Direction, into reversal: Reversal?, leaving taken: Set<Reverser.Subject>) {
    piles.withLock { piles in
      guard let step = piles[direction]?.popLast() else { return }
      if let next = piles[direction]?.indices.last { piles[direction]?[next].taken.formUnion(taken) }
      guard let reversal else { return }
      piles[direction == .undo ? .redo : .undo, default: []].append(Step(reversals: [reversal], name: step.name))
    }
    didChange()
  }
}

extension UndoLedger {
  /// One transaction's way into the ledgers.
  struct Entry {
    private var takers: [(ledger: UndoLedger, scope: Scope?)]
    private var turn: (direction: Direction, taken: Set<Reverser.Subject>)?
    private var reversal: Reversal?

    /// `nil` if no ledger wants the current task's commits.
    init?(for ledgers: [Weak<UndoLedger>]) {
      takers = ledgers.compactMap(\.object).compactMap { ledger in
        let scope: Scope? = UndoLedger.scopes.get()[ObjectIdentifier(ledger)]
        return if case .ignored = scope { nil } else { (ledger, scope) }
      }
      if takers.isEmpty { return nil }
    }

    fileprivate init(reversing direction: Direction, in ledger: UndoLedger, leaving taken: Set<Reverser.Subject>) {
      (takers, turn) = ([(ledger, nil)], (direction, taken))
    }

    /// Called just before the commit.
    mutating func capture(_ commit: Commit, in session: Session) throws {
      func isWanted(by ledger: UndoLedger) -> Bool {
        commit.editedLists.contains { ledger.lists?.contains($0.name) ?? true }
      }
      if turn == nil { takers.removeAll { !isWanted(by: $0.ledger) } }
      if !takers.isEmpty { reversal = try Reversal(ofEntry: commit, in: session) }
    }

    /// Called once the transaction has committed, or turned out to change nothing.
    func settle() {
      for (ledger, scope) in takers {
        if let turn {
          ledger.turn(turn.direction, into: reversal, leaving: turn.taken)
        } else if let reversal {
          ledger.add(reversal, in: scope)
        }
      }
    }
  }
}
