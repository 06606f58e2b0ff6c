/// Markdown has no ids, so its items are paired with the base's by what they say and where they stand.
struct MarkdownPairing {
  private struct Entry {
    let section: String
    let depth: Int
    /// What stays the same when only the box does not.
    let content: MarkdownItem
    let done: Bool?
    /// Its first line, escapes aside.
    let caption: String
    /// A hash of its section and of its ancestors' captions.
    let place: UInt64
    let value: JSON

    var text: String { content.value.text }
    var all: String { "\(place) \(done ?? false) \(done == nil) \(text)" }

    /// Its pairs of neighbouring letters.
    var pairs: Set<[UInt8]> {
      let letters: [UInt8] = Array(caption.lowercased().utf8.prefix(200))
      return Set(zip(letters, letters.dropFirst()).map { [$0, $1] })
    }
  }

  /// These are all by position among the edited items, which begin at `start` in the file and in the base.
  private var pairing: Pairing
  private var editedHints: [Int: EditedVersion.Hint] = [:]
  private let new: [Entry]
  private let old: [Entry]
  private let start: Int
  /// How many items follow them.
  private let tailCount: Int
  /// Whether nothing has been edited, and the base has no parents.
  let isUneditedAndFlat: Bool

  var hints: [Int: EditedVersion.Hint] { Dictionary(uniqueKeysWithValues: editedHints.map { ($0 + start, $1) }) }

  /// The pairing of all the items.
  var whole: Pairing {
    var whole: Pairing = .init(newCount: start + new.count + tailCount, oldCount: start + old.count + tailCount)
    for position in 0..<start { whole.pair(position, with: position) }
    for (position, origin) in pairing.origins.enumerated() where origin >= 0 {
      whole.pair(start + position, with: start + Int(origin))
    }
    for offset in start..<start + tailCount { whole.pair(new.count + offset, with: old.count + offset) }
    return whole
  }

  init(_ file: ImportedItems, with base: any ItemSource, shown: any ItemSource, findsRetitled: Bool) throws {
    // The outermost items at either end that read as they did, with all that is in them, need no closer look.
    func lastRoot(among pairs: some Sequence<(Int, Int)>) throws -> Int? {
      var root: Int?
      for (position, origin) in pairs {
        let (own, other): (NewItem, NewItem) = try (file.item(at: position), shown.item(at: origin))
        guard own.value == other.value, own.depth == other.depth,
          try own.section ?? "" == base.item(at: origin).section ?? ""
        else { break }
        if own.depth == 0 { root = position }
      }
      return root
    }
    let start: Int = try lastRoot(among: zip(0..<file.count, 0..<base.count)) ?? 0
    let tailCount: Int =
      try file.count
      - (lastRoot(among: zip((start..<file.count).reversed(), (start..<base.count).reversed())) ?? file.count)
    let new: [Entry] = try Self.entries(at: start..<file.count - tailCount, of: file, in: file)
    let old: [Entry] = try Self.entries(at: start..<base.count - tailCount, of: shown, in: base)
    (self.new, self.old, self.start, self.tailCount) = (new, old, start, tailCount)
    pairing = Pairing(newCount: new.count, oldCount: old.count)
    isUneditedAndFlat =
      try new.elementsEqual(old) { $0.value == $1.value && $0.depth == $1.depth }
      && (0..<base.count).allSatisfy { try base.item(at: $0).parent == nil }
    pairing.matchEnds(new: { new[$0].all }, old: { old[$0].all })
    // Where as many read the same as before, a box that differs was ticked. Otherwise some have come or gone, and the boxes say which.
    pairing.match(
      new: { "\(new[$0].place) \(new[$0].text)" }, old: { "\(old[$0].place) \(old[$0].text)" },
      if: { $0.count == $1.count })
    for key: (Entry) -> String in [{ $0.all }, { "\($0.place) \($0.caption)" }, { $0.text }, { $0.caption }] {
      try pairing.match(new: { key(new[$0]) }, old: { key(old[$0]) })
    }
    guard findsRetitled else { return }
    for (position, origin) in pairing.origins.map(Int.init).enumerated()
    where origin >= 0 && new[position].value != old[origin].value {
      if new[position].content == old[origin].content && new[position].done == old[origin].done {
        editedHints[origin] = .onlyLayout
      }
    }
    // A guess matters only for an open task that has fields which the file does not show.
    let doubtful: [Int] = pairRetitled().filter { !pairing.isTaken[$0] && old[$0].done != true }
    for origin in doubtful where try base.item(at: start + origin).value.isForeignToMarkdown {
      editedHints[origin] = .removedOrRetitled
    }
  }

  /// A line that has taken another's place is that, retitled: first the most alike, and then the rest if they are as many. Elsewhere, it is
  /// if it only adds words or drops some. Returns the old items that are left though some new line could be theirs.
  private mutating func pairRetitled() -> [Int] {
    var doubtful: [Int] = []
    for gap in pairing.gaps where !gap.old.isEmpty {
      for (position, origin) in alike(Array(gap.new), Array(gap.old)) where isUnpaired(position, origin) {
        pairing.pair(position, with: origin)
      }
      let (added, gone): ([Int], [Int]) = (
        gap.new.filter { pairing.origins[$0] < 0 }, gap.old.filter { !pairing.isTaken[$0] }
      )
      // A task that was done and has made way for an open one is not that one.
      for (position, origin) in zip(added, gone)
      where added.count == gone.count && new[position].depth == old[origin].depth
        && new[position].section == old[origin].section
        && (old[origin].done != true || new[position].done == true)
      {
        pairing.pair(position, with: origin)
        if new[position].done == false { editedHints[origin] = .restates(key: "done") }
      }
      if !added.isEmpty { doubtful += gone }
    }
    let (added, gone): ([Int], [Int]) = (
      new.indices.filter { pairing.origins[$0] < 0 }, old.indices.filter { !pairing.isTaken[$0] }
    )
    for (position, origin) in alike(added, gone) where isUnpaired(position, origin) {
      let words: [Set<Substring>] = [new[position], old[origin]].map {
        Set($0.caption.lowercased().split { !$0.isLetter && !$0.isNumber })
      }
      if words[0].isSubset(of: words[1]) || words[1].isSubset(of: words[0]) {
        pairing.pair(position, with: origin)
      } else {
        doubtful.append(origin)
      }
    }
    return doubtful
  }

  private func isUnpaired(_ position: Int, _ origin: Int) -> Bool {
    pairing.origins[position] < 0 && !pairing.isTaken[origin]
  }

  /// Those that have two fifths of their pairs of letters in common, the most alike first. Each is compared with the nearest 64.
  private func alike(_ positions: [Int], _ origins: [Int]) -> [(new: Int, old: Int)] {
    let others: [(origin: Int, pairs: Set<[UInt8]>)] = positions.isEmpty ? [] : origins.map { ($0, old[$0].pairs) }
    var found: [(distance: Double, new: Int, old: Int)] = []
    for (rank, position) in positions.enumerated() where rank < others.count + 32 {
      let own: Set<[UInt8]> = new[position].pairs
      for other in others.dropFirst(max(0, rank - 32)).prefix(64) {
        let likeness: Double =
          Double(2 * own.intersection(other.pairs).count) / Double(own.count + other.pairs.count + 1)
        if likeness >= 0.4 { found.append((-likeness, position, other.origin)) }
      }
    }
    return found.sorted(by: <).map { ($0.new, $0.old) }
  }

  /// `sections` has the same items, with their sections as the list calls them.
  private static func entries(at positions: Range<Int>, of source: any ItemSource, in sections: any ItemSource) throws
    -> [Entry]
  {
    var ancestors: [UInt64] = []
    return try positions.map { position in
      let (item, section): (NewItem, String) = try (
        source.item(at: position), sections.item(at: position).section ?? ""
      )
      var content: MarkdownItem = MarkdownItem(item.value).content
      let done: Bool? = exchange(&content.done, with: nil)
      let line: Substring.UTF8View = (content.text.isEmpty ? content.body : content.text).utf8.prefix { !$0.isLineEnd }
      let caption: String = String(decoding: line.filter { $0 != .backslash }, as: UTF8.self).trimmed
      ancestors.removeLast(max(0, ancestors.count - (item.depth ?? 0)))
      let place: UInt64 = ancestors.last ?? section.withBytes { $0.fingerprint(seed: hashSeed) }
      ancestors.append(caption.withBytes { $0.fingerprint(seed: place) })
      return Entry(
        section: section, depth: item.depth ?? 0, content: content, done: done, caption: caption, place: place,
        value: item.value)
    }
  }
}
