import Foundation
import ListDB
import ListDBBroker

/// `listdb-relay`, with real servers.
extension Bench {
  /// A home's store, and the relays of its stream.
  @MainActor
  struct Site {
    let home: ListStore
    let stream: String = generateID()
    let url: String
    let command: String

    func relay(_ arguments: String..., of store: ListStore) throws -> Subprocess {
      let options: [String] = ["--server", url, "--stream", stream, "--durability", "normal", "--db", store.path ?? ""]
      return try Subprocess([command] + arguments + options, joinsErrors: true)
    }

    func publish(replicas: Int = 1) throws -> Subprocess {
      let publisher: Subprocess = try relay(
        "publish", "--all", "--accept-edits", "--replicas", String(replicas), of: home)
      try publisher.skip(through: "publishing")
      return publisher
    }

    /// Starts a new copy's follower, and waits for its snapshot.
    func follow(into copy: ListStore) throws -> Subprocess {
      let follower: Subprocess = try relay("follow", of: copy)
      try follower.skip(through: "copied a snapshot")
      return follower
    }
  }

  func relaying() throws {
    for count in isQuick ? [1] : [1, 3] { try relayLatency(on: Servers(count: count, folder: folder)) }
    let servers: Servers = try .init(count: 1, folder: folder)
    defer { withExtendedLifetime(servers) {} }
    try catchingUp(at: servers.urls[0])
    try newCopy(at: servers.urls[0])
    try fanOut(at: servers.urls[0])
  }

  /// A cluster puts each stream's leader and consumers where it likes, so both sides are measured on many streams.
  private func relayLatency(on servers: Servers) throws {
    var (ours, bare, commits): (Samples, Samples, Samples) = (Samples(), Samples(), Samples())
    let (replicas, payload): (Int, [UInt8]) = (servers.urls.count, Array(repeating: .space, count: 300))
    for round in 0..<(isQuick ? 1 : 12) {
      let site: Site = try site(of: small, at: servers.urls[round % replicas])
      let (copy, alone): (ListStore, ListStore) = try (freshStore(), freshStore(small))
      let relays: [Subprocess] = try [site.publish(replicas: replicas), site.follow(into: copy)]
      defer { withExtendedLifetime(relays) {} }
      let stream: BrokerStream = try Servers.stream(named: generateID(), at: site.url)
      try stream.create(subjects: [stream.name], replicas: replicas)
      let adapter: Subprocess = try .init(role: "adapter", copy.path ?? "")
      let subscriber: Subprocess = try .init(role: "bare-subscriber", site.url, stream.name)
      for process in [adapter, subscriber] { _ = try process.line() }
      for _ in 0..<scaled(300) {
        try commits.add(afterRest { _ in try insertOne(into: alone) })
        try ours.add(
          afterRest { end in
            try insertOne(into: site.home)
            end = try adapter.number()
          })
        try bare.add(
          afterRest { end in
            try stream.append(BrokerMessage(subject: stream.name, payload: payload))
            end = try max(monotonicSeconds(), subscriber.number())
          })
      }
    }
    compare(
      "From a write at home to a callback on a copy, \(counted(replicas, "server"))", ours.summary,
      "publish and delivery \(duration(bare.median)), commit \(duration(commits.median))",
      ratio: ours.median / (bare.median + 2 * commits.median), limit: 2)
  }

  /// The commits are written with no relay running, so that nothing slows the writer.
  private func catchingUp(at url: String) throws {
    let (site, copy, count): (Site, ListStore, Int) = try (site(of: small, at: url), freshStore(), scaled(100_000))
    try site.home.setRetention(commits: 2 * count)
    _ = try [site.publish(), site.follow(into: copy)]
    let writing: Double = try seconds { for _ in 0..<count { try insertOne(into: site.home) } }
    let stream: BrokerStream = try Servers.stream(named: site.stream, at: url)
    var relays: [Subprocess] = []
    let publishing: Double = try seconds {
      relays.append(try site.publish())
      try waitUntil { try stream.info()?.messages ?? 0 > count }
    }
    let copying: Double = try seconds {
      relays.append(try site.relay("follow", of: copy))
      // Only a copy that has had every commit gets to this revision.
      try waitUntil { try copy.read(\.revision) == count + 1 }
    }
    compare(
      "A copy catching up on \(name(count)) commits", duration(copying), "writing them \(duration(writing))",
      ratio: copying / writing, limit: 1)
    compare("… the home publishing them", duration(publishing), "", ratio: publishing / writing, limit: nil)
  }

  private func newCopy(at url: String) throws {
    let (site, copy): (Site, ListStore) = try (site(of: large, at: url), freshStore())
    var relays: [Subprocess] = []
    let times: [Double] = try [
      seconds { relays.append(try site.publish()) }, seconds { relays.append(try site.follow(into: copy)) },
    ]
    try expect(copy.read { try $0.count(of: "l") } == large)
    for (side, title) in ["A new copy of \(name(large)) items: the home", "… the copy"].enumerated() {
      memory(title, megabytes: try relays[side].megabytes("VmHWM"), limit: 200, detail: "took \(duration(times[side]))")
    }
    try site.home.write { try $0.reload("l", with: Array(Items(seed: 3).prefix(large))) }
    try waitUntil { try copy.read(\.revision) == 2 }
    for (side, title) in ["… and one commit that replaces them all: the home", "… the copy"].enumerated() {
      memory(title, megabytes: try relays[side].megabytes("VmHWM"), limit: 200)
    }
  }

  /// The commits are far enough apart for the home to publish each alone, however busy the machine is.
  private func fanOut(at url: String) throws {
    var costs: [Samples] = [Samples(), Samples()]
    let count: Int = scaled(300)
    for round in 0..<(isQuick ? 2 : 10) {
      let site: Site = try site(of: small, at: url)
      let publisher: Subprocess = try site.publish()
      let copies: [ListStore] = try (0..<(round % 2 == 0 ? 20 : 1)).map { _ in try freshStore() }
      let before: Double = publisher.processorSeconds()
      let followers: [Subprocess] = try copies.map(site.follow)
      defer { withExtendedLifetime(followers) {} }
      for _ in 0..<count {
        try insertOne(into: site.home)
        usleep(20_000)
      }
      try waitUntil { try copies.allSatisfy { try $0.read(\.revision) == count + 1 } }
      costs[round % 2].add((publisher.processorSeconds() - before) / Double(count))
    }
    compare(
      "The home's processor time for a commit, with 20 copies", duration(costs[0].median),
      "with 1 \(duration(costs[1].median))", ratio: costs[0].median / costs[1].median, limit: 1.1)
  }

  func site(of count: Int, at url: String) throws -> Site {
    Site(home: try freshStore(count), url: url, command: command + "-relay")
  }

  func freshStore(_ count: Int = 0) throws -> ListStore {
    let store: ListStore = try .init(path: freshPath(), durability: .normal)
    if count > 0 { try store.write { try $0.insert(Items(seed: 2).prefix(count), into: "l") } }
    return store
  }

  func insertOne(into store: ListStore) throws {
    let (item, index): (NewItem, Int) = (items.item(), items.below(small))
    try store.write { try $0.insert([item], into: "l", at: .index(index)) }
  }

  /// Times work that starts with every process asleep, as they are in real use. It may say when it ended.
  private func afterRest(_ body: (_ end: inout Double?) throws -> Void) throws -> Double {
    usleep(1000)
    var end: Double?
    let start: Double = monotonicSeconds()
    try body(&end)
    return (end ?? monotonicSeconds()) - start
  }

  func waitUntil(_ condition: () throws -> Bool) throws {
    let deadline: Deadline = .init(seconds: 300)
    while try !condition() {
      try expect(!deadline.hasPassed)
      usleep(10_000)
    }
  }
}
