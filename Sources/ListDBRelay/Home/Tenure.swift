import ListDB
import ListDBBroker
import ListDBCommandLine

/// A store's time as the home of a stream, across connections: being admitted, claiming the stream, and yielding it.
@MainActor
final class Tenure {
  struct Settings {
    /// Sorted, or `nil` for every list.
    let lists: [Key]?
    let replicas: Int?
    let keepBytes: Int
    let acceptsEdits: Bool

    private static let defaultKeepBytes: Int = 128 << 20

    init(_ arguments: Arguments) throws {
      let names: Set<Key> = .init(try arguments.positionals.map { Key(try Target($0).wholeList()) })
      guard names.isEmpty == arguments.has("all") else {
        throw UsageError("either name the lists to publish, or give --all for every list, also those made later")
      }
      lists = names.isEmpty ? nil : names.sorted { $0.text.utf8.lexicographicallyPrecedes($1.text.utf8) }
      replicas = try arguments.count("replicas")
      guard (1...5).contains(replicas ?? 1) else { throw UsageError("--replicas must be from 1 to 5") }
      keepBytes = try arguments.size("keep-bytes") ?? Self.defaultKeepBytes
      acceptsEdits = arguments.has("accept-edits")
    }
  }

  let settings: Settings
  private let store: ListStore
  private let link: Link
  /// As given, or else as the stream was last seen, in case it must be made again.
  private var replicas: Int?
  /// `nil` until the store has been admitted as the home. Requests for its status read it on the client's thread.
  private let progress: Locked<Publisher.Progress?> = .init(nil)

  init(of store: ListStore, settings: Settings, link: Link) {
    (self.store, self.settings, self.link) = (store, settings, link)
    replicas = settings.replicas
  }

  /// Makes the stream ready, as this store's, and returns a publisher for it. It throws if the stream is another's.
  func claim(_ stream: RelayStream) throws -> Publisher {
    let existing: BrokerStream.Info? = try stream.info()
    let claim: HomeState? = existing == nil ? nil : try stream.claim()
    let current: Publisher.Progress = try progress.withLock { $0 } ?? admit(to: stream, after: claim)
    try stream.connection.subscribe(to: stream.subjects.status) { [store, progress] _ in
      try? progress.withLock { $0 }?.currentState(of: store).json
    }
    if let claim { try yield(ifOutrankedBy: claim, as: current.state) }
    if let existing {
      let wanted: Int = settings.replicas ?? existing.replicas
      if wanted != existing.replicas { try stream.broker.setReplicas(wanted) }
      replicas = wanted
    } else {
      try stream.broker.create(subjects: stream.subjects.stored, replicas: replicas ?? 1)
    }
    let keepBytes: Int = try stream.reserve(history: settings.keepBytes)
    let publisher: Publisher = try .init(store: store, stream: stream, progress: current, keepBytes: keepBytes)
    try stream.connection.checkPermissions()
    try publisher.start(after: claim)
    return publisher
  }

  /// Keeps how far a publisher has got, for the next one and for those who ask.
  func note(_ latest: Publisher.Progress) { progress.withLock { $0 = latest } }

  /// Checks that the stream and the store both still say that this is the home, and has them say it again if not.
  func uphold(on stream: RelayStream, through publisher: Publisher) throws {
    try stream.connection.checkPermissions()
    let own: HomeState = publisher.progress.state
    let claim: HomeState? = try stream.claim()
    if let claim { try yield(ifOutrankedBy: claim, as: own) }
    // Since we listen for claims ourselves, one that is written to a deleted stream would only time out.
    if claim == nil { _ = try stream.requireInfo() }
    // A claim that is gone, malformed or a lesser rival's would mislead new copies.
    if claim?.started != own.started { try publisher.writeClaim() }
    // A restore may have taken the role away.
    guard try savedRole() != .home(term: own.term) else { return }
    try store.read { try own.requireOwnStore(in: $0, stream: stream.name) }
    try own.makeHome(of: store, stream: stream.name)
  }

  /// Makes the store the home, if it may be, and returns where it begins.
  private func admit(to stream: RelayStream, after claim: HomeState?) throws -> Publisher.Progress {
    let term: Int = try Admission(store: store, stream: stream, claim: claim, running: stream.runningHome()).term()
    let saved: Publication = try store.read { try Publication(in: $0, stream: stream.name) }
    var state: HomeState = try .init(
      of: store, term: term, source: saved.source ?? claim?.source, lists: settings.lists,
      acceptsEdits: settings.acceptsEdits, after: claim)
    if let claim, let lists = settings.lists, claim.lists?.allSatisfy(lists.contains) != true {
      state.hasWithdrawnLists = true
    }
    try state.makeHome(of: store, stream: stream.name)
    let admitted: Publisher.Progress = .init(state: state)
    note(admitted)
    return admitted
  }

  func yield(ifOutrankedBy rival: HomeState, as own: HomeState) throws {
    guard rival.outranks(own) else { return }
    // Otherwise it could come back unopposed, if the stream were lost while the new home is down. A rival that
    // publishes this very store has the same term, or has saved its own.
    if try rival.term != own.term && savedRole() == .home(term: own.term) {
      try store.write { try StoreRole.formerHome(yieldedTo: rival.term).save(in: $0, stream: link.subjects.stream) }
    }
    throw ListDBError(
      .conflict,
      "the home of stream \(quoted(link.subjects.stream)) is now \(rival.location), so this one stops; its store keeps its data"
    )
  }

  private func savedRole() throws -> StoreRole? {
    try store.read { try StoreRole(in: $0, stream: link.subjects.stream) }
  }
}
