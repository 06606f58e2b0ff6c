import ListDB

/// Decides whether a store may be a stream's home, and in which term.
struct Admission {
  let store: ListStore
  let stream: RelayStream
  /// What the stream says of its home, and what a running home says.
  let claim: HomeState?
  let running: HomeState?

  /// The term in which the store goes on as the home, or begins as the first. It throws for a second home.
  func term() throws -> Int {
    let role: StoreRole? = try savedRole()
    let own: Int? = role?.homeTerm
    if running?.isAt(store) == true {
      throw ListDBError(.conflict, "stream \(quoted(stream.name)) has a running home, which publishes this very store")
    }
    if let running, running.term >= own ?? .min { throw refusal("has a running home, \(running.location)") }
    guard try role == nil || own != nil || isHomeRestoredToACopy(role) else {
      throw refusal("has another home\(claim.map { ", \($0.location)" } ?? "")")
    }
    guard let claim else {
      // Even without a claim that can be read, the feed may show a later home.
      if let last = try stream.lastPart(), last.place.term > own ?? .min { throw refusal("has another home") }
      return own ?? Term.first
    }
    if let own, own > claim.term { return own }
    if claim.isAt(store) {
      try store.read { try claim.requireOwnStore(in: $0, stream: stream.name) }
    } else if try own != claim.term || !mayHaveMoved(claim) || !hasAllThatWasPublished() {
      throw refusal("has another home, \(claim.location)")
    }
    return claim.term
  }

  func savedRole() throws -> StoreRole? { try store.read { try StoreRole(in: $0, stream: stream.name) } }

  /// How far a home has got in the stream, or `nil` if none has claimed it.
  func lastPublished() throws -> FeedPlace? {
    guard let claim else { return nil }
    guard let last = try stream.lastPart() else { return claim.place }
    return last.completedPlace ?? last.place
  }

  /// That tells the home itself, moved or on a renamed machine, from an older copy of its file.
  func hasAllThatWasPublished() throws -> Bool {
    try lastPublished().map { place in try store.read { try $0.resolve(place.cursor) } != nil } ?? true
  }

  /// A backup must not pass for the home. So either the machine has been renamed, or the store has left its old path.
  private func mayHaveMoved(_ claim: HomeState) throws -> Bool {
    guard claim.host == ThisProcess.host else { return claim.path == store.path }
    do {
      return try ListStore(path: claim.path, readOnly: true).read(FeedSource.init(of:)).id
        != store.read(FeedSource.init(of:)).id
    } catch let error as ListDBError where [.storeMissing, .corrupt, .notADatabase].contains(error.code) {
      return true
    }
  }

  /// Whether the store took over once, and has been restored to when it was still a copy.
  private func isHomeRestoredToACopy(_ role: StoreRole?) throws -> Bool {
    guard let claim, role?.copyPlace != nil, claim.isAt(store), claim.place != nil else { return false }
    return try store.read { try claim.isOfStore(in: $0, stream: stream.name) }
  }

  private func refusal(_ reason: String) -> ListDBError {
    ListDBError(
      .conflict,
      "stream \(quoted(stream.name)) \(reason); if that one is lost, listdb-relay take-over makes this store the home")
  }
}
