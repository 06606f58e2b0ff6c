import ListDB

/// Decides whether a store may be a stream's home, and in which term.
struct Admission {
  let store: ListStore
  let stream: RelayStream
  /// What the stream says of its home, and what a running home says.
  let claim: HomeState?
  let running: HomeState?
  let host: String

  /// The term in which the store goes on as the home, or begins as the first. It throws for a second home.
  func term() throws -> Int {
    let (role, revision): (StoreRole?, Int) = try store.read {
      (try StoreRole(in: $0, stream: stream.name), $0.revision)
    }
    let own: Int? = role?.homeTerm
    if let running, running.term >= own ?? .min { throw refusal("has a running home, \(running.location)") }
    guard role == nil || own != nil else {
      throw refusal("has another home\(claim.map { ", \($0.location)" } ?? "")")
    }
    guard let claim else { return own ?? Term.first }
    if let own, own > claim.term { return own }
    // A backup may be from before the first publishing, but a store without commits has only taken the home's path.
    let isInPlace: Bool = claim.host == host && claim.path == store.path && (own != nil || revision > 0)
    guard try isInPlace || (own == claim.term && hasAllThatWasPublished()) else {
      throw refusal("has another home, \(claim.location)")
    }
    return claim.term
  }

  /// A term above every other that is known.
  func termForTakingOver() throws -> Int {
    let role: StoreRole? = try store.read { try StoreRole(in: $0, stream: stream.name) }
    return Term.takingOver(from: [role?.term, claim?.term, running?.term].compactMap { $0 })
  }

  /// That tells the home itself, moved or on a renamed machine, from an older copy of its file.
  private func hasAllThatWasPublished() throws -> Bool {
    guard let cursor = try (stream.lastPart()?.place ?? claim?.place)?.cursor else { return true }
    return try !ListFeed(store: store, after: cursor).startedWithReset
  }

  private func refusal(_ reason: String) -> ListDBError {
    ListDBError(
      .conflict, "stream \(quoted(stream.name)) \(reason); if that one is lost, --take-over makes this store the home")
  }
}
