import Foundation
import ListDB

/// Editable copies, without a network.
extension Bench {
  @MainActor
  private struct Device {
    let home: ListHome
    let store: ListStore
    let replica: Replica

    init(_ store: ListStore, of source: ListStore) throws {
      (home, self.store, replica) = (ListHome(store: source), store, Replica(store: store, isEditable: true))
      try replica.take(home.news(after: nil))
    }

    /// Returns how long it takes to take the news in.
    @discardableResult
    func fetch() throws -> Double {
      let news: Data = try home.news(after: replica.cursor())
      return try seconds { try replica.take(news) }
    }

    func send() throws { for message in try replica.outbox() { try home.merge(message) } }
  }

  func editingOffline(tracePath: String) throws {
    let homes: [ListStore] = try [freshStore(large), freshStore(small)]
    let devices: [Device] = try homes.map { try Device(freshStore(), of: $0) }
    try takingIn(underTenEditsOn: devices, from: homes)
    let pair: [ListStore] = try [devices[0].store, freshStore(large)]
    try editing(pair, titled: "An insert in a copy of \(name(large)) items")
    try editing(pair.map { try ListStore(path: $0.path ?? "") }, titled: "The same at `full` durability")
    try takingInUnderManyEdits()
    if let patches = try trace(at: tracePath) { try merging(Array(patches.prefix(scaled(100_000)))) }
    try mergingForManyDevices()
  }

  /// The stores are a copy and a plain one.
  private func editing(_ stores: [ListStore], titled title: String) throws {
    var samples: [[Samples]] = Array(repeating: [Samples(), Samples()], count: 3)
    try warm(stores[0].path, stores[1].path)
    for _ in 0..<scaled(100) {
      for (side, store) in stores.enumerated() {
        for _ in 0..<20 {
          let (item, places): (NewItem, [Int]) = (items.item(), (0..<4).map { _ in items.below(large) })
          try samples[0][side].time { try store.write { try $0.insert([item], into: "l", at: .index(places[0])) } }
          try samples[1][side].time { try store.write { try $0.update(.index(places[1]), in: "l", value: item.value) } }
          try samples[2][side].time {
            try store.write { try $0.move(.index(places[2]), in: "l", to: .index(places[3])) }
          }
        }
      }
    }
    for (title, pair) in zip([title, "… an update", "… a move"], samples) {
      compare(title, pair[0], with: pair[1], "in a plain store", limit: 1.5)
    }
  }

  private func takingIn(underTenEditsOn devices: [Device], from homes: [ListStore]) throws {
    var samples: [Samples] = [Samples(), Samples()]
    func insert(into store: ListStore) throws {
      let item: NewItem = items.item()
      try store.write { try $0.insert([item], into: "l", at: .index(items.below($0.count(of: "l")))) }
    }
    for _ in 0..<scaled(20) {
      for (side, device) in devices.enumerated() {
        for _ in 0..<10 { try insert(into: device.store) }
        for _ in 0..<20 {
          try insert(into: homes[side])
          samples[side].add(try device.fetch())
        }
        try device.send()
        try device.fetch()
      }
    }
    compare(
      "Taking in a commit with 10 edits waiting, at \(name(large))", samples[0], with: samples[1], "at \(name(small))",
      limit: 2)
  }

  /// The device edits the list's second half, and the home its first.
  private func takingInUnderManyEdits() throws {
    let (home, count): (ListStore, Int) = (try freshStore(100 * small), scaled(10_000))
    let devices: [Device] = try (0..<2).map { _ in try Device(freshStore(), of: home) }
    for _ in 0..<count {
      let (item, index): (NewItem, Int) = (items.item(), 50 * small + items.below(50 * small))
      try devices[0].store.write { try $0.insert([item], into: "l", at: .index(index)) }
    }
    var samples: [Samples] = [Samples(), Samples()]
    for _ in 0..<scaled(3000) {
      try insertOne(into: home)
      for (side, device) in devices.enumerated() { samples[side].add(try device.fetch()) }
    }
    compare(
      "Taking in one that touches none of \(name(count)) waiting edits", samples[0], with: samples[1], "with none",
      limit: 3)
    compare(
      "… mean", duration(samples[0].mean), "with none \(duration(samples[1].mean))",
      ratio: samples[0].mean / samples[1].mean,
      limit: nil)
  }

  private func merging(_ patches: [Patch]) throws {
    let all: (making: Double, merging: Double, hearing: Double) = try merge(patches)
    // A short run is the more likely to be an outlier.
    var tenths: Samples = .init()
    for _ in 0..<5 { tenths.add(try merge(Array(patches.prefix(patches.count / 10))).merging) }
    let tenth: Double = tenths.median
    compare(
      "Merging \(name(patches.count)) offline commits of `automerge-paper`", duration(all.merging),
      "making them \(duration(all.making))", ratio: all.merging / all.making, limit: 3)
    compare("… against a tenth of them", duration(all.merging), duration(tenth), ratio: all.merging / tenth, limit: 12)
    compare("… the device hearing of that", duration(all.hearing), "", ratio: all.hearing / all.making, limit: nil)
  }

  /// The home moves on by 1,000 commits to the same list.
  private func merge(_ patches: [Patch]) throws -> (making: Double, merging: Double, hearing: Double) {
    let home: ListStore = try freshStore(small)
    try home.setRetention(commits: 2 * patches.count + 2 * small)
    let device: Device = try .init(freshStore(), of: home)
    for _ in 0..<scaled(1000) { try insertOne(into: home) }
    let new: [[NewItem]] = patches.map { (0..<$0.inserted).map { _ in items.item() } }
    let making: Double = try seconds {
      for (patch, new) in zip(patches, new) { try patch.apply(inserting: new, to: device.store) }
    }
    let (merging, hearing): (Double, Double) = try (seconds(device.send), device.fetch())
    try expect(
      device.replica.outbox().isEmpty
        && device.store.read { try $0.count(of: "l") } == home.read { try $0.count(of: "l") })
    return (making, merging, hearing)
  }

  /// The most that a home can do: each of 200 devices sends one edit at a time, and nobody waits for the news.
  private func mergingForManyDevices() throws {
    let home: ListStore = try freshStore(small)
    let devices: [Device] = try (0..<scaled(200)).map { _ in try Device(.inMemory(), of: home) }
    var samples: Samples = .init()
    for _ in 0..<5 {
      for device in devices { try insertOne(into: device.store) }
      for message in try devices.flatMap({ try $0.replica.outbox() }) {
        try samples.time { try devices[0].home.merge(message) }
      }
      for device in devices { try device.fetch() }
    }
    row(
      "A home merging single edits of \(devices.count) devices", "\(name(Int(1 / samples.mean))) a second",
      samples.summary, "", "")
  }
}
