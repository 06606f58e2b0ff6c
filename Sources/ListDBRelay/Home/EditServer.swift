import ListDB
import ListDBCommandLine

/// Applies edits from elsewhere, each once: a sender's mark is saved in the transaction of its edit.
struct EditServer {
  enum Outcome {
    /// It is in the store, from now or from an earlier try.
    case applied(SenderMark)
    case refused(error: JSON)
  }

  private let isOn: Bool
  private let store: ListStore
  /// The only lists that edits may reach, or `nil` for all.
  private let lists: Set<Key>?
  private var ledger: InputLedger

  init(store: ListStore, stream: String, isOn: Bool, lists: Set<Key>?) {
    (self.store, self.isOn, self.lists) = (store, isOn, lists)
    ledger = InputLedger(stream: stream)
  }

  /// It throws if the outcome could not be saved. The sender then gets no answer, and tries again.
  mutating func serve(_ request: EditRequest) throws -> Outcome {
    guard isOn else {
      let refusal: ListDBError = .init(
        .readOnly, "the home takes no edits from elsewhere, since it runs without --accept-edits")
      return try store.read { try knownOutcome(of: request, in: $0) } ?? .refused(error: refusal.json)
    }
    do {
      return try apply(request)
    } catch let error as ListDBError where !error.isTransient && error.code != .suspended {
      return try refuse(request, with: error.json)
    }
  }

  private mutating func apply(_ request: EditRequest) throws -> Outcome {
    var mark: SenderMark = .init(key: request.key, run: request.run, number: request.number, digest: request.digest)
    let (known, receipt): (Outcome?, Receipt) = try store.transact { writer in
      if let known = try knownOutcome(of: request, in: writer) { return known }
      let last: SenderMark? = try ledger.marks.mark(of: request.key, in: writer)
      if request.turn(after: last) == .early { try refuseGap(before: request, after: last, in: writer) }
      if let author = request.author { try writer.setAuthor(author) }
      // These checks keep other lists from being read, also through a query or an undo, and from being changed, also by a cascade.
      writer.limitReach(by: requirePublished)
      let named: [String] = ListWriter.lists(reachedBy: request.edits)
      let sources: [String] = try named.map { try writer.listWithItems(of: Target(list: $0)) }
      try requirePublished((named + sources).map(Key.init))
      try writer.apply(request.edits)
      try requirePublished(writer.editedLists)
      try ledger.makeRoom(in: writer)
      try ledger.marks.advance(from: last, to: mark, editing: named.map(Key.init), in: writer)
      return nil
    }
    mark.revision = receipt.revision
    return known ?? .applied(mark)
  }

  private mutating func refuse(_ request: EditRequest, with error: JSON) throws -> Outcome {
    try store.write { writer in
      if let known = try knownOutcome(of: request, in: writer) { return known }
      var mark: SenderMark = try ledger.marks.mark(of: request.key, in: writer) ?? .init(key: request.key)
      (mark.refusal, mark.time) = ((request.run, error), wallClockMicroseconds())
      try ledger.makeRoom(in: writer)
      try ledger.marks.save(mark, in: writer)
      return .refused(error: error)
    }
  }

  private func knownOutcome(of request: EditRequest, in reader: ListReader) throws -> Outcome? {
    guard let mark = try ledger.marks.mark(of: request.key, in: reader) else { return nil }
    if request.turn(after: mark) == .past { return .applied(mark) }
    return mark.refusal.flatMap { $0.run == request.run ? .refused(error: $0.error) : nil }
  }

  /// A restore or a take-over can lose edits that were acknowledged. Going on would leave them out for good.
  private func refuseGap(before request: EditRequest, after last: SenderMark?, in reader: ListReader) throws {
    // A sender that was idle for long may just have been forgotten.
    guard try last != nil || ledger.marks.marks(in: reader).count < InputLedger.capacity else { return }
    throw ListDBError(
      .gap,
      "after a restore or a take-over, the home has only the first \(counted(last?.number ?? 0, "edit")) of this input; "
        + "to apply the rest, send it again with --key \(quoted(request.key))")
  }

  private func requirePublished(_ reached: [Key]) throws {
    guard let lists, let other = reached.first(where: { !lists.contains($0) }) else { return }
    throw ListDBError(.readOnly, "this edit reaches list \(quoted(other.text)), which the home does not publish")
  }
}
