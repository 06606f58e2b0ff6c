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
    if let running, running.term >= own ?? .min { throw refusal("has a running home, \(running.location)") }
    // A home that once took over may be restored to when it was still a copy.
    let wasCopyHere: Bool = role?.copyPlace != nil && claim?.isAt(store) == true && claim?.place != nil
    guard
      try role == nil || own != nil
        || (wasCopyHere && store.read { try claim?.isOfStore(in: $0, stream: stream.name) } == true)
    else {
      throw refusal("has another home\(claim.map { ", \($0.location)" } ?? "")")
    }
    guard let claim else {
      // The claim may be damaged.
      if let last = try stream.lastPart(), last.place.term > own ?? .min { throw refusal("has another home") }
      return own ?? Term.first
    }
    if let own, own > claim.term { return own }
    if claim.isAt(store) {
      try store.read { try claim.requireOwnStore(in: $0, stream: stream.name) }
    } else if try own != claim.term || !hasAllThatWasPublished() {
      throw refusal("has another home, \(claim.location)")
    }
    return claim.term
  }

  /// Throws for the slips that would cost every copy a list, or hand it one that is this store's own.
  func checkTakeOver(of lists: [Key]?) throws {
    guard let claim, claim.lists != lists else { return }
    let present: [Key] = try store.read { try $0.lists().map { Key($0.name) } }
    func wasPublished(_ list: Key) -> Bool { claim.lists?.contains(list) == true }
    if let missing = lists?.first(where: { !present.contains($0) && !wasPublished($0) }) {
      throw ListDBError(
        .notFound, "there is no list \(quoted(missing.text)) to take over; the home published \(claim.listsText)")
    }
    if lists == nil, let extra = present.first(where: { !wasPublished($0) }) {
      throw ListDBError(
        .conflict,
        "this would publish \(quoted(extra.text)) too, and the home published only \(claim.listsText); name the lists")
    }
  }

  /// A term above every other that is known.
  func termForTakingOver() throws -> Int {
    Term.takingOver(from: [try savedRole()?.term, claim?.term, running?.term].compactMap { $0 })
  }

  /// The commit by which the store will be known in a term: the oldest that it has when the term begins.
  func origin(in term: Int) throws -> Cursor? {
    if claim?.term == term, let known = claim?.origin { return known }
    return try store.read { try $0.resolve(Cursor(revision: max(1, $0.oldestRevision()))) }
  }

  /// What a take-over by this store costs the stream's copies, if anything.
  func loss() throws -> String? {
    guard let latest = try lastPublished() else { return nil }
    guard let own = try savedRole()?.copyPlace, own.term == latest.term else {
      return try hasAllThatWasPublished() ? nil : "this store is no copy of that home, so its lists replace the copies'"
    }
    let count: Int = latest.cursor.revision - own.cursor.revision
    return count > 0
      ? "this copy lacks that home's last \(counted(count, "revision")), which the other copies lose too" : nil
  }

  private func savedRole() throws -> StoreRole? { try store.read { try StoreRole(in: $0, stream: stream.name) } }

  private func lastPublished() throws -> FeedPlace? {
    try claim == nil ? nil : stream.lastPart()?.place ?? claim?.place
  }

  /// That tells the home itself, moved or on a renamed machine, from an older copy of its file.
  private func hasAllThatWasPublished() throws -> Bool {
    try lastPublished().map { place in try store.read { try $0.resolve(place.cursor) } != nil } ?? true
  }

  private func refusal(_ reason: String) -> ListDBError {
    ListDBError(
      .conflict, "stream \(quoted(stream.name)) \(reason); if that one is lost, --take-over makes this store the home")
  }
}
