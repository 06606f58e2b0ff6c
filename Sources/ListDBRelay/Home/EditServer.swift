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
  private var ledger: SenderLedger

  init(store: ListStore, stream: String, isOn: Bool, lists: Set<Key>?) {
    (self.store, self.isOn, self.lists) = (store, isOn, lists)
    ledger = SenderLedger(stream: stream)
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
    let mark: SenderMark = .init(key: request.key, run: request.run, number: request.number, digest: request.digest)
    let (known, receipt): (Outcome?, Receipt) = try store.transact { writer in
      if let known = try knownOutcome(of: request, in: writer) { return known }
      try requireEarlierEdits(of: request, in: writer)
      if let author = request.author { try writer.setAuthor(author) }
      // These checks keep other lists from being read, also through a query or an undo, and from being changed, also by a cascade.
      writer.limitReach(by: requirePublished)
      let named: [String] = ListWriter.lists(reachedBy: request.edits)
      let sources: [String] = try named.map { try writer.listWithItems(of: Target(list: $0)) }
      try requirePublished((named + sources).map(Key.init))
      try writer.apply(request.edits)
      try requirePublished(writer.editedLists)
      try ledger.save(mark, in: writer)
      return nil
    }
    return known ?? .applied(mark.at(revision: receipt.revision))
  }

  private mutating func refuse(_ request: EditRequest, with error: JSON) throws -> Outcome {
    try store.write { writer in
      if let known = try knownOutcome(of: request, in: writer) { return known }
      var mark: SenderMark = try ledger.mark(of: request.key, in: writer) ?? .init(key: request.key)
      (mark.refusal, mark.time) = ((request.run, error), microsecondsNow)
      try ledger.saveRefusal(mark, in: writer)
      return .refused(error: error)
    }
  }

  private func knownOutcome(of request: EditRequest, in reader: ListReader) throws -> Outcome? {
    guard let mark = try ledger.mark(of: request.key, in: reader) else { return nil }
    if request.number <= mark.number { return .applied(mark) }
    return mark.refusal.flatMap { $0.run == request.run ? .refused(error: $0.error) : nil }
  }

  /// A restore or a take-over can lose edits that were acknowledged. Going on would leave them out for good.
  private func requireEarlierEdits(of request: EditRequest, in reader: ListReader) throws {
    guard request.number > 1 else { return }
    let applied: Int? = try ledger.mark(of: request.key, in: reader)?.number
    guard request.number - 1 > applied ?? 0 else { return }
    // A sender that was idle for long may just have been forgotten.
    guard try applied != nil || ledger.marks(in: reader).count < SenderLedger.capacity else { return }
    throw ListDBError(
      .gap,
      "after a restore or a take-over, the home has only the first \(counted(applied ?? 0, "edit")) of this input; "
        + "to apply the rest, send it again with --key \(quoted(request.key))")
  }

  private func requirePublished(_ reached: [Key]) throws {
    guard let lists, let other = reached.first(where: { !lists.contains($0) }) else { return }
    throw ListDBError(.readOnly, "this edit reaches list \(quoted(other.text)), which the home does not publish")
  }
}
