import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBStore
@testable import ListDBTestHarness

struct DeviceSimulationTests {
  /// With nobody else writing, the home does just what the device did, and the device hears nothing of it.
  @Test(arguments: 0..<scaled(6, 200)) func editsThatMeetNoneComeBackAsTheyWereMade(seed: Int) throws {
    var edits = AnyEdits(seed: seed)
    let store = ListStore.inMemory()
    try AnyEdits.seed(store, rule: ListReference.Rule.allCases[seed % 3])
    let (home, device) = try (ListHome(store: store), Device(of: ListHome(store: store), defers: seed % 2 == 0))
    for round in 0..<40 {
      for _ in 0...edits.random.below(6) { _ = try edits.edit(device.store) }
      let (sent, feed) = try (device.replica.outbox(), ListFeed(store: device.store))
      try device.send(to: home)
      let context = "round \(round): \(sent.map { String(decoding: $0, as: UTF8.self) })"
      try expectSame(device.store, store, context)
      try #require(store.conflicts.map(\.message) == [], "\(context)")
      try device.fetch(from: home)
      try expectSame(device.store, store, context)
      let heard = try feed.poll().filter { !$0.changeSet.isEmpty || !$0.sectionChanges.isEmpty }
      try #require(heard.map(\.json) == [] && device.waiting == 0, "\(context)")
    }
  }

  /// What a device shows under news is what the home then makes of its edits.
  @Test(arguments: 0..<scaled(6, 200)) func aDeviceShowsWhatItsHomeWillHave(seed: Int) throws {
    var edits = AnyEdits(seed: seed)
    let store = ListStore.inMemory()
    try AnyEdits.seed(store, rule: ListReference.Rule.allCases[seed % 3])
    let (home, device) = try (ListHome(store: store), Device(of: ListHome(store: store)))
    for round in 0..<30 {
      for _ in 0...edits.random.below(5) { _ = try edits.edit(device.store) }
      for _ in 0...edits.random.below(3) { _ = try edits.edit(store) }
      let (sent, news) = try (device.replica.outbox(), home.news(after: device.replica.cursor()))
      let context = "round \(round): \((sent + [news]).map { String(decoding: $0, as: UTF8.self) })"
      try device.replica.take(news)
      try device.send(to: home)
      try expectSame(device.store, store, context)
      try device.fetch(from: home)
      try expectSame(device.store, store, context)
      try #require(try device.store.check() == [] && store.check() == [])
    }
  }

  @Test(arguments: 0..<scaled(8, 300)) func aHomeAndFiveDevicesEndEqual(seed: Int) throws {
    try Simulation(seed: seed).run(steps: 300)
  }
}

/// A home and five devices, whose messages are lost, repeated and reordered, and who are killed, restored, cloned and trimmed.
private final class Simulation {
  /// One of a device's transactions, and the item that it adds to the list `log`, which nothing else edits.
  struct Made: Hashable {
    let digest: String
    let logged: String?
  }

  /// A file, as a process has it open.
  struct Node {
    let path: String
    var device: Device
    var made: Set<Made>
    var backup: (path: String, made: Set<Made>)?
    /// A follower, and the ids that it has of each list from change sets alone.
    var feed: ListFeed
    var followed: [String: [String]]
  }

  private let sandbox = try! Sandbox()
  private let seed: Int
  private var edits: AnyEdits
  private var store: ListStore
  private var home: ListHome { ListHome(store: store) }
  private var nodes: [Node] = []
  private var upward: [Data] = []
  private var downward: [(node: Int, news: Data)] = []
  /// How often the home's present history has applied each edit.
  private var applied: [String: Int] = [:]
  private var backup: (path: String, applied: [String: Int])?
  private var runs: [[String]] = []
  /// The items of `log` that an undo has taken back.
  private var undone: Set<String> = []
  private var fileCount = 0

  /// Half of the seeds never restore the home, since that takes away the rows by which runs are placed.
  private var restoresHome: Bool { seed % 4 >= 2 }

  init(seed: Int) throws {
    (self.seed, edits, store) = (seed, AnyEdits(seed: seed), try sandbox.store())
    try AnyEdits.seed(store, rule: ListReference.Rule.allCases[seed % 3])
    try store.edit { writer in
      try writer.insert(newItems("start end"), into: "text")
      try writer.create("log")
    }
    for number in 0..<5 {
      nodes.append(try open(sandbox.path("device\(number).db"), made: []))
      try nodes[number].device.fetch(from: home)
      try nodes[number].device.store.edit {
        try $0.setQuery("sorted", to: ListQuery(from: "more", sortedBy: [ListSort("title")]))
      }
    }
  }

  func run(steps: Int) throws {
    for _ in 0..<steps {
      let number = edits.random.below(nodes.count)
      switch edits.random.below(100) {
      case 0..<30: try edit(on: number)
      case 30..<34: try type(on: number)
      case 34..<40: _ = try edits.edit(store)
      case 40..<52: upward += try nodes[number].device.replica.outbox()
      case 52..<66: try pick(from: &upward).map(merge)
      case 66..<77: downward.append((number, try home.news(after: nodes[number].device.replica.cursor())))
      case 77..<90: try pick(from: &downward).map(deliver)
      case 90..<92: nodes[number] = try reopen(nodes[number])
      case 92..<93: try store.compact(keepingCommits: edits.random.below(4))
      case 93..<96: try backUpOrRestore(number)
      case 96..<97: try clone(number)
      case 97..<99 where restoresHome: try backUpOrRestoreHome()
      default: try settleAConflict(on: number)
      }
      try checkFollower(number)
    }
    try drain()
    try checkOutcome()
  }

  // MARK: Edits

  private func edit(on number: Int) throws {
    let (id, isLogged) = (edits.newID(), Locked(false))
    let before = try nodes[number].device.store.ids("log")
    defer { undone.formUnion(Set(before).subtracting(try! nodes[number].device.store.ids("log"))) }
    guard
      try edits.edit(
        nodes[number].device.store,
        then: {
          try $0.insert(newItems(id), into: "log")
          isLogged.withLock { $0 = true }
        })
    else { return }
    try noteEdit(on: number, logged: isLogged.withLock { $0 } ? id : nil)
  }

  /// A run of insertions, one commit each, forwards or backwards. It begins between whole runs.
  private func type(on number: Int) throws {
    let device = nodes[number].device.store
    let text = try device.read { try $0.items(in: "text") }.map(\.id)
    let gaps = (0...text.count).filter { gap in
      runs.allSatisfy { run in
        let beside = text[max(0, gap - 1)..<min(text.count, gap + 1)].filter(run.contains)
        return beside.isEmpty || beside.count == 1 && run.allSatisfy(text.contains)
      }
    }
    guard let gap = gaps.randomElement(using: &edits.random) else { return }
    let (run, isBackwards) = ((0..<3).map { _ in edits.newID() }, edits.random.chance(50))
    for (offset, id) in (isBackwards ? run.reversed() : run).enumerated() {
      try device.edit { try $0.insert(newItems(id), into: "text", at: .index(gap + (isBackwards ? 0 : offset))) }
      try noteEdit(on: number, logged: nil)
    }
    runs.append(run)
  }

  private func settleAConflict(on number: Int) throws {
    let (device, isDismissed) = (nodes[number].device.store, edits.random.chance(50))
    guard
      let conflict = device.conflicts.filter({ $0.replica != nil && $0.reason != .refused }).randomElement(
        using: &edits.random)
    else { return }
    do {
      try device.edit { try isDismissed ? $0.dismiss(conflict.id) : $0.applyAgain(conflict.id) }
    } catch let error as ListDBError where !error.isAboutStore {}
  }

  private func noteEdit(on number: Int, logged: String?) throws {
    let last = try nodes[number].device.store.sessions.read { try $0.outbox(of: "default").last() }
    nodes[number].made.insert(Made(digest: try #require(last).digest, logged: logged))
  }

  // MARK: The network

  /// Any message, which may stay to come again, or be lost.
  private func pick<Message>(from messages: inout [Message]) -> Message? {
    guard !messages.isEmpty else { return nil }
    let position = edits.random.chance(60) ? 0 : edits.random.below(messages.count)
    let message = edits.random.chance(15) ? messages[position] : messages.remove(at: position)
    return edits.random.chance(15) ? nil : message
  }

  private func merge(_ message: Data) throws {
    let (before, report) = (store.revision, try home.merge(message))
    for revision in stride(from: before + 1, through: report.revision, by: 1) {
      let note = try store.sessions.read { try $0.feed.commit(revision)?.note }
      applied[try #require(note?["device"]?["digest"]?.string), default: 0] += 1
    }
  }

  /// The connection may break at any byte.
  private func deliver(_ message: (node: Int, news: Data)) throws {
    let isCut = edits.random.chance(15)
    do {
      try nodes[message.node].device.replica.take(
        isCut ? message.news.prefix(edits.random.below(message.news.count)) : message.news)
    } catch let error as ListDBError where !error.isAboutStore && !error.message.contains("cannot be taken back") {
      try #require(error.code == .gap || isCut, "\(error)")
    }
    try checkFollower(message.node)
  }

  private func drain() throws {
    for _ in 0..<4 {
      for node in nodes {
        try node.device.fetch(from: home)
        try node.device.replica.outbox().forEach(merge)
      }
    }
    for node in nodes { try node.device.fetch(from: home) }
  }

  // MARK: Files

  private func open(_ path: String, made: Set<Made>) throws -> Node {
    let device = try Device(ListStore(path: path, durability: .normal), defers: seed % 2 == 0)
    let lists = try device.store.read { reader in
      try reader.lists().map { try ($0.name, reader.items(in: $0.name).map(\.id)) }
    }
    return Node(
      path: path, device: device, made: made, feed: try ListFeed(store: device.store),
      followed: Dictionary(uniqueKeysWithValues: lists))
  }

  private func reopen(_ node: Node, made: Set<Made>? = nil) throws -> Node {
    var opened = try open(node.path, made: made ?? node.made)
    opened.backup = node.backup
    return opened
  }

  private func copy(_ original: ListStore) throws -> String {
    fileCount += 1
    try original.backup(to: sandbox.path("backup\(fileCount).db"))
    return sandbox.path("backup\(fileCount).db")
  }

  /// Edits that the backup lacks, and that the file had not sent, are gone with the file. Some seeds take the lock file back too,
  /// as a machine's snapshot does.
  private func backUpOrRestore(_ number: Int) throws {
    let node = nodes[number]
    guard let backup = node.backup, edits.random.chance(60) else {
      nodes[number].backup = (try copy(node.device.store), node.made)
      return
    }
    try ListStore.restore(backup.path, to: node.path, force: true)
    nodes[number] = try reopen(node, made: backup.made)
    // A restore erases history, and with it the edits that the home has confirmed, and may yet lose.
    let kept = try nodes[number].device.replica.outbox().map { String(decoding: $0, as: UTF8.self) }.joined()
    if restoresHome { nodes[number].made = backup.made.filter { kept.contains("\"digest\":\"\($0.digest)\",\"base") } }
    guard seed % 8 >= 6 else { return }
    try nodes[number].device.store.sessions.withWriter { session in
      try session.outbox(of: "default").last().map {
        session.fileConnection?.lock?.recordLastEdit($0.digest, in: "default")
      }
    }
  }

  private func clone(_ number: Int) throws {
    guard seed % 8 < 6 else { return }
    nodes[(number + 1) % nodes.count] = try open(copy(nodes[number].device.store), made: nodes[number].made)
  }

  private func backUpOrRestoreHome() throws {
    guard let backup, edits.random.chance(50) else {
      backup = (try copy(store), applied)
      return
    }
    // A copy tells a restore from an old message by the home's clock.
    usleep(2000)
    try ListStore.restore(backup.path, to: sandbox.db)
    applied = backup.applied
  }

  // MARK: Checks

  private func checkFollower(_ number: Int) throws {
    repeat {
      for change in try nodes[number].feed.poll() {
        try #require(!change.isReset)
        let items = Dictionary(uniqueKeysWithValues: change.items.map { ($0.index, $0.id) })
        nodes[number].followed[change.target.list, default: []].follow(
          removals: change.removals, insertions: change.insertions
        ) {
          items[$0]!
        }
      }
    } while !nodes[number].feed.isCaughtUp
    for (list, ids) in nodes[number].followed {
      let actual = try nodes[number].device.store.read { try $0.exists(list) ? $0.items(in: list).map(\.id) : [] }
      try #require(ids == actual, "list \(list)")
    }
  }

  private func checkOutcome() throws {
    let log = try store.read { try $0.items(in: "log") }.map(\.id)
    #expect(applied.values.allSatisfy { $0 == 1 } && applied.count > 0)
    #expect(try store.check() == [])
    for (number, node) in nodes.enumerated() {
      try checkFollower(number)
      try #require(node.device.waiting == 0)
      try expectSame(node.device.store, store, "device \(number)")
      let conflicts = node.device.store.conflicts
      #expect(conflicts.filter { $0.replica != nil }.map(\.id) == store.conflicts.map(\.id))
      #expect(try node.device.store.check() == [])
      let kept = Set(conflicts.flatMap(\.items).compactMap(\.id))
      for made in node.made {
        let isOnRecord = conflicts.contains { $0.id == ListConflict.id(ofEdit: made.digest) }
        try #require(applied[made.digest] == 1 || isOnRecord, "device \(number), \(made)")
        if let id = made.logged {
          #expect(log.contains(id) || kept.contains(id) || undone.contains(id), "device \(number), \(made)")
        }
      }
    }
    guard !restoresHome else { return }
    let text = try store.read { try $0.items(in: "text") }.map(\.id)
    for run in runs {
      let present = run.filter(text.contains)
      #expect(present.isEmpty || text.contains(present), "\(run) in \(text)")
    }
  }
}
