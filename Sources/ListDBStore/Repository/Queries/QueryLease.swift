/// Keeps an *automatic* query in the store for as long as it lives. That is one which has no name of the user's, and which all
/// who ask for its definition share.
///
/// Each has an expiry, which its users put off once half of the term has passed. The reads that their followers make anyway
/// see to that.
package final class QueryLease: Sendable {
  package let name: String
  private let text: QueryText
  /// When it next looks at the expiry.
  let nextLook: Locked<Double> = .init(0)

  /// A search is mostly one of many that someone is typing, and each that is kept slows the writers of its source.
  private var term: Double { text.search.isBlank ? 14 * 86_400 : 120 }

  fileprivate init(name: String, text: QueryText) {
    (self.name, self.text) = (name, text)
    _ = takeTurnToRenew()
  }

  func takeTurnToRenew() -> Bool {
    nextLook.withLock { next in
      let now: Double = currentTime()
      guard now >= next || now < next - 60 else { return false }
      next = now + 15
      return true
    }
  }

  func needsRenewal(in session: Session) throws -> Bool {
    try session.alarms.time(of: AlarmTable.expiry, in: name) ?? -.infinity < currentTime() + term / 2
  }

  /// Stores the query again if it is gone.
  func renew(with writer: ListWriter) throws {
    if try writer.queryText(named: name) == nil { try writer.store(text.parse(), as: name) }
    try writer.session().alarms.set(AlarmTable.expiry, in: name, to: currentTime() + term)
  }
}

extension ListStore {
  /// Finds the automatic query with a definition, or else makes it, once `validate` has passed the source as it is.
  package func lease(_ query: ListQuery, validate: (ListReader) throws -> Void) throws -> QueryLease {
    let text: QueryText = .init(query)
    var lease: QueryLease?
    func find(in session: Session) throws -> QueryLease? {
      try session.catalogTable.automaticQuery(definedAs: text).map { QueryLease(name: $0, text: text) }
    }
    _ = try QueryEvaluator(query)
    let (needsWrite, isOnStore): (Bool, Bool) = try sessions.read { session in
      lease = try find(in: session)
      return (try lease?.needsRenewal(in: session) ?? true, session.isOnStore)
    }
    guard isOnStore else {
      throw ListDBError(
        .readOnly, "a store of an older format cannot keep a query until it has been opened for writing")
    }
    if needsWrite {
      do {
        try performUpkeep { writer in
          let known: QueryLease? = try find(in: writer.session())
          if known == nil {
            try writer.refuseMismatch(in: query)
            try validate(writer)
          }
          let own: QueryLease = known ?? QueryLease(name: Target.automaticQueryPrefix + generateID(), text: text)
          try own.renew(with: writer)
          lease = own
        }
      } catch ListDBError.Code.readOnly where lease != nil {
        // It is there to be read, whoever has to renew it.
      }
    }
    guard let lease else { preconditionFailure("an upkeep that returns has found or made the query") }
    upkeep.withLock { $0.leases = $0.leases.filter { $0.object != nil } + [Weak(object: lease)] }
    return lease
  }
}
