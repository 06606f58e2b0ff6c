/// Markdown has no ids, so its items go by what they say and where they stand.
extension Pairing {
  mutating func matchMarkdown(new: any ItemSource, old: any ItemSource, findsRetitled: Bool) throws {
    let (newKeys, oldKeys): ([MarkdownKeys], [MarkdownKeys]) = try (
      MarkdownKeys.all(of: new), MarkdownKeys.all(of: old)
    )
    func match(by key: (MarkdownKeys) -> String, ifAsMany: Bool = false) {
      self.match {
        key(newKeys[$0])
      } old: {
        key(oldKeys[$0])
      } if: {
        !ifAsMany || $0.count == $1.count
      }
    }
    matchEnds {
      newKeys[$0].all
    } old: {
      oldKeys[$0].all
    }
    // Where as many read the same as before, a box that differs was ticked. Otherwise some have come or gone, and the boxes say which.
    match(by: { "\($0.place) \($0.content)" }, ifAsMany: true)
    match(by: \.all)
    match { "\($0.place) \($0.caption)" }
    match { "\($0.content)" }
    match { "\($0.caption)" }
    for gap in findsRetitled ? gaps : [] where !gap.old.isEmpty { try matchRetitled(gap, new: new, old: old) }
  }

  /// The lines that have taken the place of others are those, retitled: first the most alike, and then the rest if they are as many.
  private mutating func matchRetitled(
    _ gap: (new: Range<Int>, old: Range<Int>), new: any ItemSource, old: any ItemSource
  ) throws {
    typealias Entry = (position: Int, item: NewItem, pairs: Set<[UInt8]>)
    func entries(_ range: Range<Int>, of source: any ItemSource) throws -> [Entry] {
      try range.map { position in
        let item: NewItem = try source.item(at: position)
        let letters: [UInt8] = Array(MarkdownItem(item.value).text.lowercased().utf8.prefix(200))
        return (position, item, Set(zip(letters, letters.dropFirst()).map { [$0, $1] }))
      }
    }
    let (ours, theirs): ([Entry], [Entry]) = try (entries(gap.new, of: new), entries(gap.old, of: old))
    var alike: [(likeness: Double, new: Int, old: Int)] = []
    for (rank, own) in ours.enumerated() {
      for other in theirs.dropFirst(max(0, rank - 16)).prefix(33) {
        let likeness: Double =
          Double(2 * own.pairs.intersection(other.pairs).count) / Double(own.pairs.count + other.pairs.count + 1)
        if likeness >= 0.4 { alike.append((likeness, own.position, other.position)) }
      }
    }
    for (_, position, origin) in alike.sorted(by: { (-$0.likeness, $0.new, $0.old) < (-$1.likeness, $1.new, $1.old) })
    where origins[position] < 0 && !isTaken[origin] {
      pair(position, with: origin)
    }
    let (added, gone): ([Entry], [Entry]) = (
      ours.filter { origins[$0.position] < 0 }, theirs.filter { !isTaken[$0.position] }
    )
    guard added.count == gone.count else { return }
    // A task that was done and has made way for an open one is not that one, nor is one in another place.
    for (own, other) in zip(added, gone)
    where own.item.depth == other.item.depth && own.item.section == other.item.section
      && (other.item.value["done"] != true || own.item.value["done"] == true)
    {
      pair(own.position, with: other.position)
    }
  }
}

/// Hashes of what tells an item from the others.
private struct MarkdownKeys {
  /// Its section, and the captions of its ancestors.
  let place: UInt64
  /// Its first line, escapes aside.
  let caption: UInt64
  /// All its text.
  let content: UInt64
  let done: Bool?

  var all: String { "\(place) \(content) \(String(describing: done))" }

  static func all(of source: any ItemSource) throws -> [MarkdownKeys] {
    var ancestors: [UInt64] = []
    return try (0..<source.count).map { position in
      let stored: NewItem = try source.item(at: position)
      var item: MarkdownItem = MarkdownItem(stored.value).content
      let done: Bool? = exchange(&item.done, with: nil)
      let line: [UInt8] = (item.text.isEmpty ? item.body : item.text).utf8.prefix { !$0.isLineEnd }.filter {
        $0 != .backslash
      }
      func hash(_ text: String, seed: UInt64 = hashSeed) -> UInt64 { text.withBytes { $0.fingerprint(seed: seed) } }
      let caption: String = String(decoding: line, as: UTF8.self).trimmed
      ancestors.removeLast(max(0, ancestors.count - (stored.depth ?? 0)))
      let place: UInt64 = ancestors.last ?? hash(stored.section ?? "")
      ancestors.append(hash(caption, seed: place))
      return MarkdownKeys(place: place, caption: hash(caption), content: hash(item.value.text), done: done)
    }
  }
}
