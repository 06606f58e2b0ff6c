import Foundation
import ListDB
import ListDBFaultyVFS
import ListDBTestModel
import Testing

@testable import ListDBStore
@testable import ListDBTestHarness

/// All that SQLite does to a store's files, from which the disk after a power cut at any moment can be made.
private final class Recording {
  enum Change {
    case write([UInt8], at: Int)
    case truncate(Int)
    case delete
  }

  struct Step {
    let name: String
    /// `nil` for a sync.
    let change: Change?
    /// What had been acknowledged, and what the lock file held, just before.
    let acknowledged: Int
    let lockFile: [UInt8]
  }

  let sandbox: Sandbox
  var acknowledged = 0
  private(set) var steps: [Step] = []
  private var names: [UnsafeRawPointer?: String] = [:]
  private let start: [String: [UInt8]]

  init(in sandbox: Sandbox) {
    self.sandbox = sandbox
    start = ["lists.db": sandbox.bytes("lists.db")]
  }

  func record(_ body: () throws -> Void) rethrows {
    faulty_vfs_install()
    faulty_vfs_observe(
      { Unmanaged<Recording>.fromOpaque($0!).takeUnretainedValue().note($1, $2, $3, Int($4), Int($5)) },
      Unmanaged.passUnretained(self).toOpaque())
    defer { faulty_vfs_observe(nil, nil) }
    try body()
    // A last step, so that the power can also fail after everything.
    steps.append(Step(name: "", change: nil, acknowledged: acknowledged, lockFile: sandbox.bytes("lists.db-lock")))
  }

  private func note(
    _ operation: FaultyOperation, _ file: UnsafeRawPointer?, _ data: UnsafeRawPointer?, _ count: Int, _ offset: Int
  ) {
    var path: String { data.map { Files.split(String(cString: $0.assumingMemoryBound(to: CChar.self))).name } ?? "" }
    guard operation != FaultyOpen else {
      names[file] = path
      return
    }
    let change: Change? =
      switch operation {
      case FaultyWrite: .write(Array(UnsafeRawBufferPointer(start: data, count: count)), at: offset)
      case FaultyTruncate: .truncate(offset)
      case FaultyDelete: .delete
      default: nil
      }
    let name = operation == FaultyDelete ? path : names[file] ?? ""
    guard name.hasPrefix("lists.db") else { return }
    steps.append(Step(name: name, change: change, acknowledged: acknowledged, lockFile: sandbox.bytes("lists.db-lock")))
  }

  /// The files if the power fails before a step. Of what was not synced, each sector has reached the disk with the
  /// chance given. The lock file is never synced, so it is as it was at any earlier time.
  func disk(before cut: Int, chance: Int, random: inout Random) -> [String: [UInt8]] {
    var files = start
    for (number, step) in steps[..<cut].enumerated() {
      // The first sync of a new journal or WAL also syncs the folder, and with it what was deleted from there.
      let isSynced = steps[number..<cut].contains { later in
        guard later.change == nil else { return false }
        return if case .delete = step.change { later.name != "lists.db" } else { later.name == step.name }
      }
      func arrives() -> Bool { isSynced || random.chance(chance) }
      switch step.change {
      case .write(let bytes, let offset):
        var file = files[step.name] ?? []
        for sector in offset / 512...(offset + bytes.count - 1) / 512 where arrives() {
          let range = (sector * 512..<sector * 512 + 512).clamped(to: offset..<offset + bytes.count)
          if range.upperBound > file.count { file += Data(count: range.upperBound - file.count) }
          file.replaceSubrange(range, with: bytes[range.shifted(by: -offset)])
        }
        files[step.name] = file
      case .truncate(let length):
        if arrives() { files[step.name] = Array(files[step.name, default: []].prefix(length)) }
      case .delete: if arrives() { files[step.name] = nil }
      case nil: break
      }
    }
    files["lists.db-lock"] = steps[random.chance(50) ? cut : random.below(cut + 1)].lockFile
    return files
  }

  /// Cuts the power before each step, dropping or tearing what was not synced, and hands over each disk.
  func forEachCut(_ verify: (Sandbox, _ acknowledged: Int, _ label: String) throws -> Void) throws {
    for cut in steps.indices {
      for chance in isLongRun ? [0, 10, 30, 50, 70, 90, 100] : [0, 60] {
        var random = Random(seed: cut * 101 + chance)
        let after = try Sandbox()
        for (name, bytes) in disk(before: cut, chance: chance, random: &random) { try after.write(name, bytes) }
        try verify(after, steps[cut].acknowledged, "before step \(cut) of \(steps.count), with chance \(chance)")
      }
    }
  }
}

struct PowerLossTests {
  let sandbox = try! Sandbox()

  func open(_ sandbox: Sandbox, _ durability: Durability, migrating scripts: [String] = []) throws -> ListStore {
    var file = try StoreFile(path: sandbox.db)
    file.durability = durability
    file.migrator.scripts += scripts
    return try ListStore(file: file)
  }

  func add(_ number: Int, to store: ListStore) throws {
    try store.edit {
      try $0.insert([NewItem(id: "\(number)", value: JSON(string: String(repeating: "x", count: 1500)))], into: "l")
    }
  }

  /// The store is whole, has the first so many commits, and takes another. Returns how many it has.
  func verify(_ store: ListStore, hasAtLeast least: Int, _ label: String) throws -> Int {
    try #require(try store.check() == [], "\(label)")
    let revision = store.revision
    try #require(revision >= least, "\(label)")
    try add(revision, to: store)
    try #require(try store.text() == (0...revision).map(String.init).joined(separator: " "), "\(label)")
    return revision
  }

  @Test(arguments: Durability.allCases) func creatingCommittingAndCheckpointing(durability: Durability) throws {
    let recording = Recording(in: sandbox)
    try recording.record {
      let store = try open(sandbox, durability)
      for number in 0..<5 {
        try add(number, to: store)
        recording.acknowledged = number + 1
        if number == 2 { try store.compact() }
      }
    }
    var losses = 0
    try recording.forEachCut { after, acknowledged, label in
      let kept = try verify(open(after, .normal), hasAtLeast: durability == .full ? acknowledged : 0, label)
      try #require(kept <= acknowledged + 1 && !after.files.contains("lists.db-wal.orphaned"), "\(label)")
      if kept < acknowledged { losses += 1 }
    }
    // If nothing were ever lost at `normal`, the simulation would not be dropping anything.
    #expect(recording.steps.count > 100 && (durability == .full || losses > 0))
  }

  @Test(arguments: Durability.allCases) func migrating(durability: Durability) throws {
    for number in 0..<3 { try add(number, to: sandbox.store()) }
    let script = "CREATE TABLE extra AS SELECT value FROM items"
    let recording = Recording(in: sandbox)
    recording.acknowledged = 3
    try recording.record {
      try add(3, to: open(sandbox, durability, migrating: [script]))
      recording.acknowledged = 4
    }
    var formats: Set<Int> = []
    try recording.forEachCut { after, acknowledged, label in
      formats.insert(failure { try ListStore(path: after.db, readOnly: true) }?.code == .newerFormat ? 2 : 1)
      let store = try open(after, .normal, migrating: [script])
      _ = try verify(store, hasAtLeast: durability == .full ? acknowledged : 3, label)
      try #require(try store.sessions.read { try $0.db.sql("SELECT count(*) FROM extra").number() } == 3, "\(label)")
    }
    #expect(formats == [1, 2])
  }
}
