import Foundation
import ListDB

/// `listdb` as scripts and other languages use it.
extension Bench {
  func scripting() throws {
    try serving()
    measureIdling(
      "An idle `pop --wait`", of: try Subprocess([command, "--db", storePath(small), "pop", "none", "--wait"]))
    try findingATime()
    try resumingACopy()
  }

  private func serving() throws {
    let (path, count): (String, Int) = (freshPath(), scaled(100_000))
    defer { discard(path) }
    try ListStore(path: path, durability: .normal).write { try $0.insert(Items(seed: 2).prefix(count), into: "l") }
    let apply: [String] = [command, "--db", path, "--durability", "normal", "apply"]
    func insertion() -> JSON {
      let item: JSON = ["value": items.item().value]
      return ["op": "insert", "target": "l", "at": JSON(int: items.below(count)), "items": JSON(elements: [item])]
    }

    // A call lasts from writing a line to having read its answer.
    let sides: [Subprocess] = try [apply, apply + ["--serve"]].map { try Subprocess($0, takesInput: true) }
    func call(_ side: Int, _ line: JSON) throws -> Double {
      var answer: String = ""
      let time: Double = try seconds {
        try sides[side].send(line.text)
        answer = try sides[side].line()
      }
      guard !answer.hasPrefix(#"{"error""#) else { throw ListDBError(.io, answer) }
      return time
    }
    let requests: KeyValuePairs<String, () -> JSON> = [
      "An insert through `apply --serve`, there and back": insertion,
      "… `pop`": { ["op": "pop", "target": "l"] },
      "… `get`": { ["op": "get", "target": "l", "at": JSON(int: self.items.below(count))] },
      "… `show` of 20": { ["op": "show", "target": "l", "offset": JSON(int: self.items.below(count)), "limit": 20] },
    ]
    for (title, request) in requests {
      var samples: [Samples] = [Samples(), Samples()]
      for round in 0..<2 * scaled(4000) {
        let side: Int = round / 20 % 2
        samples[side].add(try call(side, side == 0 ? insertion() : request()))
      }
      compare(title, samples[1], with: samples[0], "`apply`", limit: 2)
    }

    let (file, lineCount): (String, Int) = (folder + "/edits", scaled(10_000))
    var runs: [Samples] = [Samples(), Samples()]
    for round in 0..<6 {
      try Data((0..<lineCount).map { _ in insertion().text + "\n" }.joined().utf8).write(to: URL(fileURLWithPath: file))
      let time: Double = try seconds { try Subprocess(apply + (round % 2 == 0 ? [file] : [file, "--serve"])).finish() }
      runs[round % 2].add(time / Double(lineCount))
    }
    compare(
      "… an insert from a file, mean", duration(runs[1].median), "`apply` \(duration(runs[0].median))",
      ratio: runs[1].median / runs[0].median, limit: 2)
  }

  private func findingATime() throws {
    let (path, count): (String, Int) = (freshPath(), scaled(100_000))
    defer { discard(path) }
    let store: ListStore = try .init(path: path, durability: .normal)
    func commit(_ count: Int) throws {
      for _ in 0..<count { try store.write { try $0.insert([items.item()], into: "l") } }
    }
    try commit(count - 10)
    usleep(2000)
    let since: String = timestamp(milliseconds: wallClockMilliseconds())
    try commit(10)
    var samples: [Samples] = [Samples(), Samples()]
    for round in 0..<40 {
      let flags: [String] = round % 2 == 0 ? ["--since", since] : ["--last", "10"]
      try samples[round % 2].time { try Subprocess([command, "--db", path, "log", "l"] + flags).finish() }
    }
    compare(
      "`log --since`, for the last 10 of \(name(count)) commits", samples[0], with: samples[1], "`--last`", limit: nil)
  }

  private func resumingACopy() throws {
    let path: String = try storePath(scaled(100_000))
    let cursor: String = try ListStore(path: path).read(\.cursor).description
    let sizes: [Int] = try ["--snapshot-if-needed", "--snapshot"].map {
      try Subprocess([command, "--db", path, "tail", "l", "--json", "--no-follow", "--from", cursor, $0]).finish().count
    }
    row(
      "Resuming a copy of \(name(scaled(100_000))), with no change", "\(sizes[0]) bytes",
      "`--snapshot` \(name(sizes[1])) bytes", "", "")
  }
}
