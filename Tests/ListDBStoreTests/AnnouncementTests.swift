import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBStore
@testable import ListDBTestHarness

struct AnnouncementTests {
  let sandbox = try! Sandbox()

  var signal: [UInt8] { sandbox.bytes("lists.db-signal") }

  func parse(_ bytes: [UInt8]) -> Announcement? { bytes.withUnsafeBufferPointer(Announcement.init) }

  @Test func aSmallCommitIsAnnouncedWhole() throws {
    let store = try ListStore(path: sandbox.db, author: "Zoë")
    try store.edit { try $0.insert(newItems("a b"), into: "l") }
    let receipt = try store.commit { try $0.undo("l") }
    let (commit, previous) = try #require(receipt.entry)
    let heard = try #require(parse(signal))
    #expect(
      heard.previous == previous && heard.content == receipt.small?.bytes && heard.info.cursor == commit.info.cursor)
    #expect(heard.info.author == "Zoë" && heard.info.reverts == 1 && heard.info.time == commit.info.time)
    #expect(heard.info.pid == commit.info.pid && heard.info.process == commit.info.process)
  }

  @Test func aTornAnnouncementIsRefused() throws {
    let store = try sandbox.store()
    try store.edit { try $0.insert(newItems("a"), into: "l") }
    let old = signal
    try store.edit { try $0.insert(newItems("b c"), into: "l") }
    let new = signal
    #expect(parse(old) != nil && parse(new) != nil)
    for cut in new.indices {
      let torn = Array(new[..<cut] + old[cut...])
      #expect(torn == old || torn == new || parse(torn) == nil)
      #expect(parse(Array(new[..<cut])) == nil)
    }
  }

  @Test func noItemStaysInTheSignalFile() throws {
    var hasSecret: Bool { String(decoding: signal, as: UTF8.self).contains("secret") }
    let store = try sandbox.store()
    try store.edit { try $0.insert(newItems("secret"), into: "l") }
    #expect(hasSecret)
    try store.edit { try $0.insert((0..<500).map { _ in NewItem(value: "secret") }, into: "l") }
    #expect(!hasSecret && parse(signal) == nil)
    try sandbox.listdb("add", "l", "secret")
    #expect(!hasSecret)
  }

  @Test func aWriterThatHasGoneLeavesItsStampForFollowersThatPoll() throws {
    let stamps = try (0..<3).map { _ in
      try sandbox.listdb("add", "l", "a")
      return signal.prefix(Announcement.stampSize)
    }
    #expect(Set(stamps).count == 3)
  }

  /// Commits these items, one at a time, to a copy of the store, and returns the copy's signal.
  func signalOfACopy(of store: ListStore, adding ids: String) throws -> [UInt8] {
    try store.backup(to: sandbox.path("copy.db"))
    let copy = try ListStore(path: sandbox.path("copy.db"))
    for item in newItems(ids) { try copy.edit { try $0.insert([item], into: "l") } }
    return withExtendedLifetime(copy) { sandbox.bytes("copy.db-signal") }
  }

  func overwriteSignal(with bytes: [UInt8]) throws {
    try OpenFile(path: sandbox.db + "-signal", .sideFile).write(bytes, at: 0)
  }

  @MainActor @Test func anAnnouncedCommitThatTheStoreLacksIsTakenBack() async throws {
    let store = try sandbox.store()
    let list = try ListAdapter(store: store, list: "l", initialItems: rows("a"))
    let (lost, owner) = (try signalOfACopy(of: store, adding: "lost"), Owner())
    var seen: [String] = []
    list.subscribe(owner, onChange: { _ in seen.append(list.text) })
    try await settle {
      if seen.isEmpty { try overwriteSignal(with: lost) }
      return seen.last == "a"
    }
    #expect(seen.first == "a lost")
    withExtendedLifetime(owner) {}
  }

  @MainActor @Test func anAnnouncementThatDoesNotFollowIsPassedOver() async throws {
    let store = try sandbox.store()
    let list = try ListAdapter(store: store, list: "l", initialItems: rows("a"))
    let (foreign, owner) = (try signalOfACopy(of: store, adding: "x y"), Owner())
    var seen: [String] = []
    list.subscribe(owner, onChange: { _ in seen.append(list.text) })
    // Listeners are called together, so when this one has heard an announcement often, the adapter has had it.
    let heard = Locked(0)
    let listener = Listener(to: .forMainActor, of: store) { announcement in
      if announcement?.info.cursor.revision == 3 { heard.withLock { $0 += 1 } }
    }
    // First it is a revision too far ahead, then it has the right revision and another history.
    for id in ["b", "c"] {
      heard.withLock { $0 = 0 }
      try await settle {
        try overwriteSignal(with: foreign)
        return heard.withLock { $0 } >= 10
      }
      try sandbox.store().edit { try $0.insert(newItems(id), into: "l") }
      try await settle { list.text.hasSuffix(id) }
    }
    #expect(seen == ["a b", "a b c"])
    withExtendedLifetime((owner, listener)) {}
  }

  @MainActor @Test func aSuspendedStoreHearsNoAnnouncement() async throws {
    let (store, other) = try (sandbox.store(), sandbox.store())
    let list = try ListAdapter(store: store, list: "l", initialItems: rows("a"))
    store.suspend()
    #expect(!Wakeups.forMainActor.isListening(to: store.channel))
    // One thread delivers to both in turn, so once the other has had two commits, the first has passed ours by.
    let awake = try ListAdapter<Row>(store: other, list: "l")
    for id in ["b", "c"] {
      try other.edit { try $0.insert(newItems(id), into: "l") }
      try await settle { awake.text.hasSuffix(id) }
    }
    #expect(list.text == "a")
    store.resume()
    try await settle { list.text == "a b c" }
  }

  @Test func followersWorkWithoutInotify() throws {
    _ = try sandbox.store()
    let tail = try Child([binaries + "/listdb", "tail", "--json"], in: sandbox, environment: ["LISTDB_POLL": "1"])
    try tail.expect("ready")
    // With no slow poll to fall back on, only the fast one can wake this listener.
    let (store, seen) = (try sandbox.store(), Locked(0))
    let polling = Wakeups(readsAnnouncements: false, onlyPolls: true, slowPollInterval: 3600)
    let listener = Listener(to: polling, of: store) { _ in seen.withLock { $0 = store.revision } }
    for revision in 1...3 {
      try sandbox.listdb("add", "l", "polled \(revision)")
      try wait { seen.withLock { $0 } == revision }
    }
    try tail.expect("polled 3")
    withExtendedLifetime(listener) {}
  }

  @Test func theWritersOwnProcessIsWokenWhereNoFileIsWatched() throws {
    let (store, wakeups) = (try sandbox.store(), Locked(0))
    let polling = Wakeups(readsAnnouncements: false, onlyPolls: true, slowPollInterval: 3600)
    let listener = Listener(to: polling, of: store) { _ in wakeups.withLock { $0 += 1 } }
    // The first look at the signal file counts as a change. It never changes after that, so no poll wakes anybody.
    for count in 1...3 {
      try wait { wakeups.withLock { $0 } == count }
      polling.poke(store.channel, unlessWatched: true)
    }
    withExtendedLifetime(listener) {}
  }

  @MainActor @Test func aFeedIsWokenWhileAnAdapterWaitsForTheMainActor() throws {
    let store = try sandbox.store()
    let list = try ListAdapter(store: store, list: "l", initialItems: rows("a"))
    let heard = Locked(0)
    let task = Task.detached {
      for try await change in store.changes(in: "l", after: 1) { heard.withLock { $0 = change.count } }
    }
    defer { task.cancel() }
    for count in 2...4 {
      try sandbox.listdb("add", "l", "x")
      try wait { heard.withLock { $0 } == count }
    }
    #expect(list.count == 1)
  }

  @Test func aProgramWithARunLoopHearsOnItsMainThread() throws {
    let store = try sandbox.store()
    let follower = try sandbox.worker("run-loop")
    try follower.expect("ready")
    for count in 1...3 {
      try store.edit { try $0.insert(newItems("i\(count)"), into: "l") }
      try follower.expect("{\"count\":\(count),\"main\":true}")
    }
  }
}

/// Runs a closure at each wake-up.
private final class Listener: WakeupObserver {
  private let action: @Sendable (Announcement?) -> Void
  private let registration = Locked<Wakeups.Listener?>(nil)

  init(to wakeups: Wakeups, of store: ListStore, action: @escaping @Sendable (Announcement?) -> Void) {
    self.action = action
    registration.withLock { $0 = store.listen(to: wakeups, with: self) }
  }

  func storeMayHaveChanged(announcing announcement: Announcement?) -> Wakeups.Delivery? {
    action(announcement)
    return nil
  }
}
