import Foundation
import ListDB
import Testing

@testable import ListDBStore
@testable import ListDBTestHarness

/// Runs are bounded by bytes as well as by count. The benchmarks show what that does to memory.
struct LargeValueTests {
  let store = ListStore.inMemory()

  /// Three of these make a run.
  static func value(_ mark: Int) -> JSON {
    ["mark": JSON(int: mark), "text": "\(String(repeating: "x", count: 100_000))"]
  }

  init() throws {
    try store.setRetention(bytes: .max)
    try store.write {
      try $0.insert((0..<8).map { NewItem(id: "\($0)", value: Self.value($0)) }, into: "l/a")
      try $0.addSection("l/b")
    }
  }

  func runSizes(atRevision revision: Int? = nil) throws -> [Int] {
    var sizes: [Int] = []
    try store.read(atRevision: revision) { try $0.editor("l").forEachRun(in: 0..<8) { sizes.append($1.count) } }
    return sizes
  }

  @Test func readingGoesARunAtATimeNowAndInThePast() throws {
    let items = try store.read { try $0.items(in: "l") }
    #expect(try runSizes() == [3, 3, 2] && items.map(\.value) == (0..<8).map(Self.value))
    try store.write { try $0.trim("l", keepingLast: 4) }
    #expect(try runSizes(atRevision: 1) == [3, 3, 2])
    #expect(try store.read(atRevision: 1) { try $0.items(in: "l") } == items)
  }

  @Test(arguments: [
    #""drop","target":"l""#, #""trim","target":"l","keepLast":0"#, #""removeSection","target":"l/a""#,
    #""addSlice","target":"l@s","start":0,"end":8"#, #""moveSection","target":"l/a","to":1"#,
    #""reload","target":"l/a","items":[]"#, #""undo","target":"l""#,
  ])
  func theFeedGetsARunAtATime(edit: String) throws {
    try store.write { try $0.apply(JSON(parsing: #"{"op":\#(edit)}"#)) }
    var sizes: [Int] = []
    try store.sessions.read { session in
      try session.feed.forEachEdit(of: session.feed.commit(2)!) {
        if !$1.items.isEmpty { sizes.append($1.items.count) }
      }
    }
    #expect(sizes.sorted() == (edit.contains("addSlice") || edit.contains(#""moveSection"#) ? [] : [2, 3, 3]))
  }

  @Test func aLargeValueIsReadBackWhole() throws {
    let value = JSON(string: String(repeating: "y", count: 1 << 20))
    let receipt = try store.commit(reporting: "l") { try $0.update(.index(0), in: "l", value: value) }
    #expect(try receipt.change?.items.map(\.value) == [value] && store.check() == [])
  }

  @Test func aReceiptSaysWhenItsValuesAreTooLargeToReport() throws {
    try store.write {
      try $0.insert((0..<Receipt.reportByteLimit / 200_000).map { NewItem(value: Self.value($0)) }, into: "l/a")
    }
    let moves = try store.commit(reporting: "l", dryRun: true) { writer in
      // A section's move has each of its items as it was and as it is, so together they pass the limit.
      try writer.moveSection("l/a", to: 1)
    }
    #expect(moves.isTooLargeToReport && moves.change == nil && moves.changed)
    let slice = try store.commit(reporting: "l") { try $0.addSlice("l@s", range: 0..<8) }
    #expect(slice.reportBytes < 100 && slice.change?.slices?.map(\.range) == [0..<8])
    #expect(try store.commit(reporting: "l@t") { try $0.addSlice("l@t", range: 0..<8) }.change?.items.count == 8)
  }

  @Test(arguments: [0, 1]) func largeEditsCancelOutOnlyIfTheyDo(lastMark: Int) throws {
    let receipt = try store.commit { writer in
      for mark in 2..<3 + Record.digestThreshold / 200_000 {
        try writer.update(.index(0), in: "l", value: Self.value(mark))
      }
      try writer.update(.index(0), in: "l", value: JSON(members: Self.value(lastMark).members!.reversed()))
    }
    #expect(receipt.changed == (lastMark != 0))
  }
}
