/// Pairs each item of a file with a stored one: by id, or else by value, in order, first within its section and then
/// anywhere. It holds 12 bytes for each stored item, and not the values.
final class ImportPairing {
  private let source: ImportSource
  private let imported: ImportedItems
  private let editor: ListEditor
  /// The flat indices of the stored items.
  private let range: Range<Int>
  private var adoptions: Adoptions
  private var isTaken: [Bool]
  /// Making it can take reading the whole list, which a file that has not changed is spared.
  private var knownEssence: ((JSON) -> String)?

  init(_ source: ImportSource, of imported: ImportedItems, with editor: ListEditor, range: Range<Int>) {
    (self.source, self.imported, self.editor, self.range) = (source, imported, editor, range)
    adoptions = Adoptions(count: source.count)
    isTaken = Array(repeating: false, count: range.count)
  }

  /// `isUnchanged` says that the file plainly is the list: all its items, in their order, in its only section.
  func run() throws -> (adoptions: Adoptions, isUnchanged: Bool) {
    var nameless: [Int32] = []
    for position in 0..<source.count where try source.item(at: position).id == nil { nameless.append(Int32(position)) }
    guard !nameless.isEmpty || !saysEverything else { return (Adoptions(count: 0), false) }
    if nameless.count < source.count { try pairByID() }
    let rest: ArraySlice<Int32> = try pairWhileIdentical(nameless[...])
    if !rest.isEmpty { try pairByValue(rest) }
    let isFlat: Bool = editor.layout.sections.count == 1 && imported.headings.isEmpty
    return (adoptions, isFlat && rest.isEmpty && nameless.count == range.count && source.count == range.count)
  }

  private var saysEverything: Bool { imported.format == .json || imported.format == .jsonLines }

  private func pairByID() throws {
    var finder: ItemFinder = .init(in: editor, allowingDamage: false)
    for position in 0..<source.count {
      let item: NewItem = try source.item(at: position)
      guard let id = item.id, let (index, stored) = try finder.find(id), range.contains(index) else { continue }
      try pair(item, at: position, with: stored, at: index)
    }
  }

  /// Pairs as ``pairByValue(_:)`` would, for as long as each item is the very next stored one. Returns the rest.
  private func pairWhileIdentical(_ positions: ArraySlice<Int32>) throws -> ArraySlice<Int32> {
    var (rest, index): (ArraySlice<Int32>, Int) = (positions, range.lowerBound)
    while index < range.upperBound && !rest.isEmpty {
      let (spot, records): (Spot, [Record]) = try editor.run(at: index, atMost: range.upperBound - index)
      for stored in records {
        defer { index += 1 }
        guard !isTaken[index - range.lowerBound], let position = rest.first.map(Int.init) else { continue }
        let item: NewItem = try source.item(at: position)
        guard item.value.text.hasSameBytes(as: stored.value.text),
          item.kind == nil || item.kind.map(Key.init) == stored.kind.map(Key.init),
          item.section.map(Key.init) ?? spot.section == spot.section
        else { return rest }
        try pair(item, at: position, with: stored, at: index)
        rest.removeFirst()
      }
    }
    return rest
  }

  private func pairByValue(_ positions: ArraySlice<Int32>) throws {
    // An entry is the upper bits of a value's hash, with the item's offset below them.
    func key(_ value: JSON) throws -> UInt64 {
      try essence(of: value).text.withBytes { $0.fingerprint(seed: hashSeed) } & ~0x7FFF_FFFF
    }
    var entries: [UInt64] = []
    try editor.forEachRun(in: range) { spot, records in
      for (offset, record) in zip((spot.index - range.lowerBound)..., records) where !isTaken[offset] {
        entries.append(try key(record.value) | UInt64(offset))
      }
    }
    entries.sort()
    // Each entry points towards the next that is not taken, so that many equal values cost no more than few.
    var skips: [Int32] = Array(0...Int32(entries.count))
    func offset(_ entry: Int) -> Int { Int(entries[entry] & 0x7FFF_FFFF) }
    func firstFree(from start: Int) -> Int {
      var entry: Int = start
      while entry < entries.count && isTaken[offset(entry)] { entry = max(Int(skips[entry]), entry + 1) }
      skips[start] = Int32(entry)
      return entry
    }
    for isStrict in [true, false] {
      for position in positions.lazy.map(Int.init) where !adoptions.has(position) {
        let item: NewItem = try source.item(at: position)
        let section: Range<Int>? = item.section.flatMap { editor.layout.region(of: .section(Key($0)))?.range }
        let home: Range<Int> = (isStrict ? section ?? range : range).clamped(to: range).shifted(by: -range.lowerBound)
        let wanted: UInt64 = try key(item.value)
        var entry: Int = firstFree(from: entries.partitionPoint { $0 >= wanted | UInt64(home.lowerBound) })
        while entry < entries.count, entries[entry] < wanted + UInt64(home.upperBound) {
          let index: Int = range.lowerBound + offset(entry)
          let stored: Record = try editor.item(at: index).record
          if try looksTheSame(stored.value, item.value) {
            try pair(item, at: position, with: stored, at: index)
            break
          }
          entry = firstFree(from: entry + 1)
        }
      }
    }
  }

  private func pair(_ item: NewItem, at position: Int, with stored: Record, at index: Int) throws {
    isTaken[index - range.lowerBound] = true
    guard item.id == nil || !saysEverything else { return }
    let takesValue: Bool =
      try !stored.value.text.hasSameBytes(as: item.value.text) && looksTheSame(stored.value, item.value)
    try adoptions.add(
      id: stored.id, kind: item.kind ?? stored.kind, value: takesValue ? stored.value : nil, at: position)
  }

  private func looksTheSame(_ first: JSON, _ second: JSON) throws -> Bool {
    try first.text.hasSameBytes(as: second.text) || essence(of: first) == essence(of: second)
  }

  private func essence(of value: JSON) throws -> Key {
    if let knownEssence { return Key(knownEssence(value)) }
    knownEssence = try makeEssence()
    return try essence(of: value)
  }

  /// What the file's format shows of a value. An item whose text is as an export wrote it keeps its stored value,
  /// with the numbers and fields that the format cannot hold.
  private func makeEssence() throws -> (JSON) -> String {
    switch imported.format {
    case .lines: return \.lineText
    case .markdown: return { "\($0["done"]?.text ?? "-") \($0["depth"]?.text ?? "0") \($0.bulletText)" }
    case .csv, .tsv:
      var keys: Set<Key> = []
      try editor.forEachRun(in: range) {
        for record in $1 { for (key, _) in record.value.cells { keys.insert(Key(key)) } }
      }
      let added: Set<Key> = imported.columns.special.subtracting(keys)
      guard keys == imported.columns.all.subtracting(added) else { return \.sortedText }
      return {
        JSON(members: $0.cells.filter { !$1.isEmpty && !added.contains(Key($0)) }.map { ($0, JSON(string: $1)) })
          .sortedText
      }
    default: return \.sortedText
    }
  }
}
