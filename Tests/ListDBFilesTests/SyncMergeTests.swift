import ListDB
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

/// What a sync makes of both sides' changes to the order and the structure.
struct SyncMergeTests {
  func edited(base: String, store: String, file: String) throws -> SyncedList {
    let list = try SyncedList("l.jsonl", items: items(shaped: base))
    try list.store.write { try $0.reload("l", with: items(shaped: store), prune: true) }
    try list.write(lines(shaped: file))
    return list
  }

  @Test(arguments: [
    ("a b c", "z a b c", "a c", "z a c"), ("a b c", "a c", "a b x c", "a x c"),
    ("a b c d", "b c d a", "a x b c d", "x b c d a"),
    ("a b c d", "a c d b", "a x b c d", "a x c d b"), ("a b", "a b p", "a b x", "a b p x"),
    ("a b", "a 1 2 3 b", "a x y z b", "a x y z 1 2 3 b"), ("a b c d", "a x b c d", "d", "x d"),
    ("a b c", "a c", "a x b y c", "a x y c"), ("a b c", "a c", "a c", "a c"), ("a b", "a x b", "a x b", "a x b"),
    ("a b c d e", "b c d e a", "b c d e a", "b c d e a"), ("a b c d", "b c d", "b c d a", "b c d"),
    ("a b c d e f g h i", "a i", "a b c d e x f g h i", "a x i"),
    ("s/a s/b t/c", "s/b t/c t/a", "s/a s/b s/x t/c", "s/b s/x t/c t/a"),
    ("s/a t/b", "n/a t/b", "s/a s/x t/b", "n/a n/x t/b"),
    ("s/a t/b", "s/a s/p t/b", "n/a t/b", "s/p t/b n/a"), ("s/a t/b", "t/b s/a", "s/a t/b u/x", "t/b s/a u/x"),
    ("a b", "a .z b", "a x b", "a .z x b"), ("a .b c", "c a .b", "a .x .b c", "c a .x .b"),
    ("a .b c", "a .b .z c", "c .a ..b", "c .a ..b ..z"), ("a .b", "a .b z", "b .a", "z b .a"),
  ]) func noneOfTheseIsAClash(base: String, store: String, file: String, merged: String) throws {
    let list = try edited(base: base, store: store, file: file)
    try list.settle()
    #expect(list.shape == merged)
    #expect(try imported(list.text.utf8, .jsonLines).all.map(\.id) == list.items.map(\.id))
  }

  @Test(arguments: [
    ("a b c d e", "b c a d e", "b c d e a", "both sides moved item \"a\"", "b c d e a", "b c a d e"),
    ("p .a q", "q", "p .a .x q", "\"p\" (\"p\") was removed from the store", "x q", "x q"),
    ("a .b c", "a .b .z c", "c", "\"a\" (\"a\") was removed from the file", "z c", "a .z c"),
    ("s/a t/b", "t/b", "s/a s/x t/b", "section \"s\" was removed from the store", "t/b s/x", "t/b s/x"),
    ("a b", "a .b", "b .a", "under an item that the store has put below it", "a .b", "a .b"),
  ]) func theseAre(base: String, store: String, file: String, words: String, forFile: String, forStore: String) throws {
    for (side, merged) in [(SyncSide.file, forFile), (.store, forStore)] {
      let list = try edited(base: base, store: store, file: file)
      #expect(list.conflict().contains(words))
      try list.settle(preferring: side)
      #expect(list.shape == merged)
    }
  }

  @Test func anItemIsChangedWhereItNowIs() throws {
    let list = try SyncedList("l.jsonl", items: items(shaped: "a b"))
    try list.store.write { try $0.rename("l", to: "n") }
    try list.store.write { try $0.move([.id("a")], in: "n", to: .end, into: "m") }
    try list.replace(#""value":"a""#, with: #""value":"A""#)
    try list.sync("l")
    #expect(try list.store.read { try $0.item(.id("a"), in: "m").value } == "A" && !list.text.contains(#""a""#))
    #expect(try !list.sync("n").wroteFile && list.store.text("n") == "b")
  }

  @Test(arguments: ["l/s", "l@top"]) func aPartIsSyncedAlone(target: String) throws {
    let list = try SyncedList("all.csv", items: items(shaped: "s/a s/b t/c"))
    try list.store.write { try $0.addSlice("l@top", range: 0..<2) }
    let path = list.sandbox.path("part.csv")
    try list.store.sync(target, withFileAt: path)
    try list.sandbox.write("part.csv", "id,value\nb,b\nx,x\n".utf8)
    try list.store.sync(target, withFileAt: path)
    try list.settle()
    #expect(list.text == "\u{FEFF}id,section,value\nb,s,b\nx,s,x\nc,t,c\n" && list.values[1] == #""x""#)
  }

  /// A tree whose items have been moved, added and removed at random. The new ones start with `prefix`.
  func shuffled(_ shape: String, adding prefix: String, isNested: Bool, by random: inout Random) -> String {
    var words = shape.split(separator: " ").map {
      (section: String($0.prefix(1)), depth: $0.count { $0 == "." }, id: String($0.drop { !$0.isUppercase }))
    }
    for number in 0...random.below(4) {
      var word =
        random.chance(60) && words.count > 1
        ? words.remove(at: random.below(words.count)) : (section: "", depth: 0, id: "\(prefix)\(number)")
      guard random.chance(75) else { continue }
      let index = random.below(words.count + 1)
      (word.section, word.depth) = (words.prefix(index).last?.section ?? "s", isNested ? random.below(3) : 0)
      words.insert(word, at: index)
    }
    var last = (section: "", depth: -1)
    return words.map { word in
      last = (word.section, word.section == last.section ? min(word.depth, last.depth + 1) : 0)
      return "\(word.section)/\(String(repeating: ".", count: last.depth))\(word.id)"
    }.joined(separator: " ")
  }

  @Test(arguments: [false, true]) func nothingIsLostOrDoubled(isNested: Bool) throws {
    func ids(_ shape: String) -> Set<String> { Set(items(shaped: shape).map { $0.id! }) }
    for seed in 0..<scaled(120, 5_000) {
      var random = Random(seed: seed)
      let base = shuffled("s/A s/B s/C s/D t/E t/F t/G", adding: "H", isNested: isNested, by: &random)
      let file = shuffled(base, adding: "X", isNested: isNested, by: &random)
      let store = seed % 3 == 0 ? base : shuffled(base, adding: "P", isNested: isNested, by: &random)
      let list = try edited(base: base, store: store, file: file)
      try list.settle(preferring: store == base ? nil : .file)
      let expected = ids(file).intersection(ids(store)).union(ids(file).union(ids(store)).subtracting(ids(base)))
      let label: Comment = "seed \(seed): \(base) | \(store) | \(file) | \(list.shape)"
      #expect(ids(list.shape) == expected && (store != base || list.shape == file), label)
      #expect(try list.store.check() == [], label)
    }
  }
}
