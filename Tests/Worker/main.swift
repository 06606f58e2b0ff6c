// The second process of the tests: `ListDBTestWorker MODE STORE [ARGUMENT...]`.

import Foundation
import ListDB
import ListDBFaultyVFS
import ListDBTestModel

let (mode, path, numbers) = (
  CommandLine.arguments[1], CommandLine.arguments[2], CommandLine.arguments.dropFirst(3).compactMap { Int($0) }
)

@Sendable func say(_ json: JSON) { FileHandle.standardOutput.write(Data((json.text + "\n").utf8)) }

func entries(of folder: String) throws -> Int { try FileManager.default.contentsOfDirectory(atPath: folder).count }

func isListening() throws -> Bool {
  try FileManager.default.contentsOfDirectory(atPath: "/proc/self/fd").contains {
    (try? FileManager.default.destinationOfSymbolicLink(atPath: "/proc/self/fd/" + $0))?.contains("inotify") == true
  }
}

func isMainThread() -> Bool { Thread.isMainThread }

switch mode {
case "edit":
  // Random edits, each printed with its revision.
  let store = try ListStore(path: path, durability: .normal)
  var generator = EditGenerator(seed: numbers[0])
  for _ in 0..<numbers[1] {
    var edits = JSON.null
    let receipt = try store.commit { writer in
      var model = try Model(writer)
      edits = generator.transaction(on: &model)
      try writer.apply(edits)
    }
    if receipt.changed { say(["revision": JSON(int: receipt.revision), "edits": edits]) }
  }

case "follow":
  // Prints, after each commit, copies of the list and of one slice that are kept from notifications alone.
  let store = try ListStore(path: path)
  let list = try ListAdapter<Row>(store: store, list: "l")
  let slice = try ListSliceAdapter<Row>(store: store, list: "l", slice: "p")
  let adapters: [any ListAdapterOutput<Row>] = [list, slice]
  for adapter in adapters {
    var copy = adapter.items
    adapter.subscribe(
      store,
      onChange: { change in
        copy.follow(removals: change.removals, insertions: change.insertions, updates: change.updates) { adapter[$0]! }
        say([
          "revision": JSON(int: change.revision), "target": JSON(string: change.target.description),
          "local": JSON(bool: change.isLocal),
          "rows": JSON(elements: copy.map(\.json)),
        ])
      })
  }
  say(["ready": true])
  while adapters.count > 0 { try await Task.sleep(for: .seconds(60)) }

case "run-loop":
  // Follows the list as an app does, with a run loop on the main thread.
  let list = try ListAdapter<Row>(store: ListStore(path: path), list: "l")
  list.subscribe(list, onResize: { _, _ in say(["count": JSON(int: list.count), "main": JSON(bool: isMainThread())]) })
  say(["ready": true])
  withExtendedLifetime(list) { RunLoop.main.run() }

case "pairs":
  // Commits two items at a time to two lists, for ever or a number of times, and acknowledges each commit.
  let store = try ListStore(path: path, durability: .normal)
  let deadline = Date().addingTimeInterval(numbers.count > 1 ? Double(numbers[1]) : 3600)
  var serial = 0
  while Date() < deadline {
    serial += 1
    let id = "\(numbers[0]).\(serial)"
    let receipt = try store.commit {
      for list in ["left", "right"] { try $0.insert([NewItem(id: id, value: "x")], into: Target(list: list)) }
    }
    say(["id": JSON(string: id), "revision": JSON(int: receipt.revision)])
  }

case "die-before-signal":
  faulty_vfs_install()
  let store = try ListStore(path: path)
  faulty_vfs_die_after_commit()
  try store.commit { try $0.insert([NewItem(value: Row("last words").json)], into: "l") }

case "hold":
  // Holds the write lock until standard input closes.
  try ListStore(path: path).commit { _ in
    say(["holding": true])
    _ = readLine()
  }

case "slow-import":
  // Inserts more than fits in the cache, and commits when standard input closes.
  let receipt = try ListStore(path: path).commit { writer in
    let padding = JSON(string: String(repeating: "x", count: 4000))
    try writer.insert((0..<numbers[0]).map { NewItem(id: "slow\($0)", value: padding) }, into: "l")
    say(["holding": true])
    _ = readLine()
  }
  say(["revision": JSON(int: receipt.revision)])

case "leave-wal":
  // Commits a number of times, and ends without closing the store, as a program with a global one does.
  let store = try ListStore(path: path, durability: .normal)
  for _ in 0..<numbers[0] { try store.commit { try $0.insert([NewItem(value: "left")], into: "l") } }
  withExtendedLifetime(store) { exit(0) }

case "churn":
  // Opens and releases stores and adapters, and prints what the process holds after a warm-up and at the end.
  func usage() async throws -> JSON {
    // The threads that listen end by themselves, and take their inotify instances with them.
    let deadline = Deadline(seconds: 30)
    while try !deadline.hasPassed && isListening() { try await Task.sleep(for: .milliseconds(20)) }
    let pages = try String(contentsOfFile: "/proc/self/statm", encoding: .utf8).split(separator: " ")[1]
    return try [
      "descriptors": JSON(int: entries(of: "/proc/self/fd")), "threads": JSON(int: entries(of: "/proc/self/task")),
      "pages": JSON(int: Int(pages)!),
    ]
  }
  for count in [200, numbers[0]] {
    for round in 0..<count {
      let store = try ListStore(path: path, durability: .normal)
      let list = try ListAdapter<Row>(store: store, list: "l", initialItems: [Row("a"), Row("b")])
      let slice = try list[0..<1]
      let window = try ListWindow<Row>(store: store, list: "l", extent: .last(5))
      slice.subscribe(window, onResize: { _, _ in })
      if round % 50 == 0 { try ListAdapter<Row>().appendItem(Row("a")) }
      await Task.yield()
    }
    say(try await usage())
  }

case "threads":
  // Many threads on one store, with adapters and a feed following. ThreadSanitizer runs this.
  let store = try ListStore(path: path, durability: .normal)
  let list = try ListAdapter<RawItem>(store: store, list: "l")
  let window = try ListWindow<RawItem>(store: store, target: "l", extent: .last(5))
  let rounds = numbers[0]
  try await withThrowingTaskGroup(of: Void.self) { group in
    group.addTask {
      for try await change in store.changes(in: "l", after: 0) where change.count == 6 * rounds { return }
    }
    for _ in 0..<6 {
      group.addTask {
        for _ in 0..<rounds {
          try await store.write { try $0.insert([NewItem(value: 1)], into: "l", at: .index(0)) }
          _ = try await store.read { try $0.items(in: "l", range: 0..<5) }
        }
      }
    }
    try await group.waitForAll()
  }
  // An async batch lends its writer to the main actor, and an undo stack is filled from any thread.
  let (history, lent) = (
    ListUndoStack(store: store, limit: rounds), try ListAdapter<RawItem>(store: store, list: "lent")
  )
  let batches = (0..<rounds).map { _ in
    Task { try await store.performBatchUpdates { try lent.appendItem(RawItem(value: 1)) } }
  }
  for batch in batches { try await batch.value }
  try await Task { while history.canUndo { try await history.undo() } }.value
  precondition(lent.isEmpty)
  // Suspending closes connections under the threads that are using them.
  await withTaskGroup(of: Void.self) { group in
    for _ in 0..<3 {
      group.addTask {
        for _ in 0..<rounds {
          try? await store.write { try $0.insert([NewItem(value: 1)], into: "other") }
          _ = try? await store.read { try $0.items(in: "l") }
        }
      }
    }
    for _ in 0..<rounds {
      store.suspend()
      store.resume()
      _ = try? await store.read { $0.revision }
    }
  }
  try list.refresh()
  try window.refresh()
  say(["count": JSON(int: list.count), "total": JSON(int: window.totalCount)])

default:
  fatalError("unknown mode \(mode)")
}
