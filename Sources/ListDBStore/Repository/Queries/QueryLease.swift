/// Keeps an *automatic* query in the store for as long as it lives. That is one which has no name of the user's, and which all
/// who ask for its definition share.
///
/// Each has an expiry, which its users put off once half of the term has passed. The reads that their followers make anyway
/// see to that.
package final class QueryLease: Sendable {
  package let name: String
  private let text: QueryText
  /// When it last looked at the expiry.
  private let lastLook: Locked<Double> = .init(-.infinity)

  private static let lookInterval: Double = 15
  private static let twoWeeks: Double = 14 * 86_400
  private static let twoMinutes: Double = 120

  /// A search is mostly one of many that someone is typing, and each that is kept slows the writers of its source.
  private var term: Double { text.search.isBlank ? Self.twoWeeks : Self.twoMinutes }

  fileprivate init(name: String, text: QueryText) { (self.name, self.text) = (name, text) }

  /// Whether it is time to look again. The clock may have been set either way.
  func takeTurnToRenew() -> Bool {
    lastLook.withLock { last in
      let now: Double = currentTime()
      guard abs(now - last) >= Self.lookInterval else { return false }
      last = now
      return true
    }
  }

  /// Has it look again at the next chance.
  func giveBackTurn() { lastLook.withLock { $0 = -.infinity } }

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
  /// Finds the automatic query with a definition, or else makes it.
  package func lease(_ query: ListQuery) throws -> QueryLease {
    let text: QueryText = .init(query)
    func find(in session: Session) throws -> QueryLease? {
      try session.catalogTable.automaticQuery(definedAs: text).map { QueryLease(name: $0, text: text) }
    }
    _ = try QueryEvaluator(query)
    let known: QueryLease? = try sessions.read { session in
      guard session.isOnStore else {
        throw ListDBError(
          .readOnly, "a store of an older format cannot keep a query until it has been opened for writing")
      }
      return try find(in: session)
    }
    var lease: QueryLease = known ?? QueryLease(name: Target.automaticQueryPrefix + generateID(), text: text)
    if known == nil {
      try performUpkeep { writer in
        if let madeMeanwhile = try find(in: writer.session()) {
          lease = madeMeanwhile
          return
        }
        try writer.refuseMismatch(in: query)
        try lease.renew(with: writer)
      }
    }
    upkeep.withLock { $0.leases = $0.leases.filter { $0.object != nil } + [Weak(object: lease)] }
    renewLeases()
    return lease
  }
}
