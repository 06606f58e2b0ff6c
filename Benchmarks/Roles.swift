import CListDBSystem
import Foundation
import ListDB
import ListDBBroker

/// This program as the second process of a benchmark. It prints a line when it is ready, and runs until it is killed.
@MainActor
func play(role: String, arguments: [String]) throws -> Never {
  func say(_ text: String) { try? OpenFile.standardOutput.write(Array((text + "\n").utf8)) }
  let path: String = arguments[0]
  var kept: [AnyObject] = []
  switch role {
  case "adapter", "run-loop":
    let list: ListAdapter<Track> = try ListAdapter(store: ListStore(path: path), list: "l")
    list.subscribe(list, onResize: { _, _ in say(String(monotonicSeconds())) })
    kept.append(list)
    say("ready")
  case "open":
    let store: ListStore = try .init(path: path)
    say(String(try seconds { kept.append(try ListAdapter<Track>(store: store, list: "l")) }))
  case "decode":
    let text: Data = .init(JSON(elements: Items(seed: 2).prefix(Int(arguments[1]) ?? 0).map(\.value)).text.utf8)
    var tracks: [Track] = []
    say(String(try seconds { tracks = try JSONDecoder().decode([Track].self, from: text) }))
    try expect(!tracks.isEmpty)
  case "scroll":
    let list: LazyListAdapter<Track> = try .init(store: ListStore(path: path), target: "l")
    kept.append(list)
    say(String(try seconds { for index in list.indices { try expect(list[index] != nil) } }))
  case "lazy":
    let list: LazyListAdapter<Track> = try .init(store: ListStore(path: path), target: "l")
    list.subscribe(list, onResize: { _, _ in say(String(monotonicSeconds())) })
    kept.append(list)
    say("ready")
  case "section":
    let section: ListSectionAdapter<Track> = try .init(store: ListStore(path: path), list: "l", section: "small")
    section.subscribe(section, onChange: { say(String($0.count)) })
    kept.append(section)
    say("ready")
  case "window":
    kept.append(try ListWindow<Track>(store: ListStore(path: path), list: "l", extent: .last(200)))
    say("ready")
  case "top-window":
    let window: ListWindow<Episode> = try .init(store: ListStore(path: path), list: arguments[1], extent: .first(50))
    window.subscribe(window, onChange: { _ in say(String(monotonicSeconds())) })
    kept.append(window)
    say("ready")
  case "load-episodes":
    say(String(try seconds { try ListStore(path: path, durability: .normal).loadEpisodes(Int(arguments[1]) ?? 0) }))
  case "make-query":
    let store: ListStore = try .init(path: path, durability: .normal)
    say(String(try seconds { try store.write { try $0.setQuery("q", to: Episode.unplayedByDay) } }))
  case "remove-track":
    let store: ListStore = try .init(path: path, durability: .normal)
    say(String(try seconds { try store.write { try $0.remove(.id(arguments[1]), from: "library") } }))
  case "committer":
    let store: ListStore = try .init(path: path, durability: .normal)
    let (count, start): (Int, Double) = (try store.read { try $0.count(of: "l") }, monotonicSeconds())
    var items: Items = .init(seed: 5)
    for number in 1... {
      try store.write { try $0.merge(["title": JSON(string: items.id())], into: .index(items.below(count)), in: "l") }
      if number == 1 { say("ready") }
      usleep(UInt32(max(0, (start + Double(number) / 1000 - monotonicSeconds()) * 1e6)))
    }
  case "updater":
    try ListStore(path: path, durability: .normal).write { writer in
      let patch: JSON = ["title": JSON(string: UUID().uuidString)]
      for index in 0..<(Int(arguments[1]) ?? 0) { try writer.merge(patch, into: .index(index), in: "l") }
    }
  case "bare-follower":
    let (db, events): (Baseline, Int32) = (try Baseline(path: path), inotify_init())
    var (buffer, seen): ([UInt8], Int) = ([UInt8](repeating: 0, count: 4096), db.newestKey())
    inotify_add_watch(events, path + "-signal", UInt32(IN_MODIFY))
    say("ready")
    while read(events, &buffer, buffer.count) > 0 {
      if exchange(&seen, with: db.newestKey()) != seen { say(String(monotonicSeconds())) }
    }
  case "bare-subscriber":
    let reader: StreamReader = try .init(of: Servers.stream(named: arguments[1], at: path), from: 1)
    say("ready")
    while true { for _ in try reader.next() { say(String(monotonicSeconds())) } }
  case "waiter":
    let store: ListStore = try .init(path: path, timeout: .infinity)
    say("ready")
    try store.write { _ in }
  case "reader":
    try ListStore(path: path).read { reader in
      say(String(try reader.count(of: "l")))
      pause()
    }
  case "load":
    let store: ListStore = try ListStore(path: path, durability: .normal)
    say(
      String(
        try seconds { try store.write { try $0.insert(Items(seed: 2).prefix(Int(arguments[1]) ?? 0), into: "l") } }))
  default:
    let db: Baseline = try Baseline(path: path)
    say(String(try seconds { try db.load(Items(seed: 2).prefix(Int(arguments[1]) ?? 0)) }))
  }
  if role == "run-loop" || role == "lazy" { RunLoop.main.run() }
  withExtendedLifetime(kept) { dispatchMain() }
}
