/// Pairs each item of a file with the stored one that it stands for, and works out what it takes over from that.
///
/// 1. An item with an id goes by that.
/// 2. Any other goes by what the format shows of its value, in order, first within its section and then anywhere.
///    In Markdown, items under the same parents come before that.
/// 3. What is left has been edited, or is new. A Markdown item goes by its first line, and a row by its neighbours.
///
/// It holds a few integers for each item, and not the values.
final class ImportPairing {
  private let source: ImportSource
  private let imported: ImportedItems
  private let editor: ListEditor
  /// The flat indices of the stored items.
  private let range: Range<Int>
  private let table: TableMerge
  private(set) var adoptions: Adoptions
  private var isTaken: [Bool]
  /// For each of the file's items, the offset of its stored one, or -1.
  private var origins: [Int32]
  /// Making it takes reading the whole list, which a file that has not changed is spared.
  private var knownReadBack: MarkdownReadBack?
  /// The ids of an app's own values that Markdown's have replaced.
  private var overwritten: Tally<String> = .init()
  /// Whether the file is the unedited Markdown of a flat list. Any nesting in it then came from depths in the values, which stay.
  private(set) var isFlatExport: Bool = false

  init(_ source: ImportSource, of imported: ImportedItems, with editor: ListEditor, range: Range<Int>) {
    (self.source, self.imported, self.editor, self.range) = (source, imported, editor, range)
    adoptions = Adoptions(count: source.count)
    isTaken = Array(repeating: false, count: range.count)
    origins = Array(repeating: -1, count: source.count)
    table = TableMerge(columns: imported.columns, editor: editor, range: range)
  }

  /// What has been lost or added on the way, which whoever edited the file may not have meant.
  var notes: [String] {
    let loss: String? = overwritten.first.map {
      "\(counted(overwritten.count, "edited item")) lost fields that Markdown cannot hold, the first \(quoted($0))"
    }
    return table.notes(names: imported.names) + [loss].compactMap { $0 }
  }

  /// Returns whether the file plainly is the list: all its items, in their order, in its only section.
  func run() throws -> Bool {
    var nameless: [Int32] = []
    for position in 0..<source.count where try source.item(at: position).id == nil { nameless.append(Int32(position)) }
    guard !nameless.isEmpty || !imported.format.isJSON else { return false }
    if nameless.count < source.count { try pairByID() }
    let rest: ArraySlice<Int32> = try pairWhileIdentical(nameless[...])
    if !rest.isEmpty { try pairChanged(rest) }
    let isFlat: Bool =
      editor.layout.sections.count == 1 && imported.headings.isEmpty && !editor.layout.isOutline && !source.hasNesting
    return isFlat && rest.isEmpty && nameless.count == range.count && source.count == range.count
  }

  /// The columns for ids and sections that are no part of the list's values. Only a table that has rows of the list
  /// can be an export of it.
  func addedColumns() throws -> Set<Key> {
    let special: [Key] = [imported.columns.id, imported.columns.section].compactMap { $0 }
    guard !special.isEmpty, origins.contains(-1), origins.contains(where: { $0 >= 0 }) else { return [] }
    return try table.unusedColumns().intersection(special)
  }

  func pairByID() throws {
    var finder: ItemFinder = .init(in: editor, allowingDamage: false)
    for position in 0..<source.count {
      let item: NewItem = try source.item(at: position)
      guard let id = item.id, let (index, stored) = try finder.find(id), range.contains(index) else { continue }
      try pair(item, at: position, with: stored, at: index)
    }
  }

  /// Pairs as step 2 would, for as long as each item is the very next stored one. Returns the rest.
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
          item.section.map(Key.init) ?? spot.section == spot.section,
          item.depth ?? stored.nesting.depth == stored.nesting.depth
        else { return rest }
        try pair(item, at: position, with: stored, at: index)
        rest.removeFirst()
      }
    }
    return rest
  }

  private func pairChanged(_ positions: ArraySlice<Int32>) throws {
    switch imported.format {
    case .lines: try pair(positions, by: \.lineText)
    case .markdown:
      isFlatExport = try !editor.layout.isOutline && readBack().hasSameItems(as: source)
      try pairByOutline()
      try pair(positions, by: \.text, showing: readBack().value)
      try pair(positions, by: { MarkdownItem($0).caption }, showing: readBack().value)
    case .csv, .tsv:
      try pair(positions, by: table.essence)
      try pairByNeighbours()
    default: try pair(positions, by: \.sortedText)
    }
  }

  private func pairByOutline() throws {
    var (file, list): (MarkdownOutline, MarkdownOutline) = (.init(), .init())
    for position in 0..<source.count {
      let item: NewItem = try source.item(at: position)
      file.add(
        item.value, depth: item.depth ?? 0, in: Key(item.section ?? ""), at: origins[position] < 0 ? position : nil)
    }
    let readBack: MarkdownReadBack = try readBack()
    try editor.forEachRun(in: range) { spot, records in
      let section: Key = imported.headings.isEmpty ? Key("") : spot.section
      for (offset, record) in zip((spot.index - range.lowerBound)..., records) {
        try list.add(
          readBack.value(of: record.value, at: offset), depth: readBack.depth(at: offset), in: section,
          at: isTaken[offset] ? nil : offset)
      }
    }
    try file.match(list) { position, offset in
      let index: Int = range.lowerBound + offset
      try pair(source.item(at: position), at: position, with: editor.item(at: index).record, at: index)
    }
  }

  /// Pairs items of the same essence. `shown` gives what stands in a file for the stored value at an offset.
  private func pair(
    _ positions: ArraySlice<Int32>, by essence: (JSON) -> String,
    showing shown: (JSON, Int) throws -> JSON = { value, _ in value }
  ) throws {
    guard positions.contains(where: { origins[Int($0)] < 0 }) else { return }
    // An entry is the upper bits of an essence's hash, with the item's offset below them.
    func key(_ value: JSON) -> UInt64 { essence(value).withBytes { $0.fingerprint(seed: hashSeed) } & ~0x7FFF_FFFF }
    var entries: [UInt64] = []
    try editor.forEachRun(in: range) { spot, records in
      for (offset, record) in zip((spot.index - range.lowerBound)..., records) where !isTaken[offset] {
        entries.append(try key(shown(record.value, offset)) | UInt64(offset))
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
        let wanted: UInt64 = key(item.value)
        var entry: Int = firstFree(from: entries.partitionPoint { $0 >= wanted | UInt64(home.lowerBound) })
        while entry < entries.count, entries[entry] < wanted + UInt64(home.upperBound) {
          let index: Int = range.lowerBound + offset(entry)
          let stored: Record = try editor.item(at: index).record
          let old: JSON = try shown(stored.value, offset(entry))
          if old.text.hasSameBytes(as: item.value.text) || essence(old).hasSameBytes(as: essence(item.value)) {
            try pair(item, at: position, with: stored, at: index)
            break
          }
          entry = firstFree(from: entry + 1)
        }
      }
    }
  }

  /// Where as many rows are left between two paired ones as are left between them in the list, they are those rows,
  /// as far as they look like edits of them.
  private func pairByNeighbours() throws {
    var start: Int = 0
    for end in 0...source.count where end == source.count || origins[end] >= 0 {
      defer { start = end + 1 }
      let first: Int = start == 0 ? 0 : Int(origins[start - 1]) + 1
      let limit: Int = end == source.count ? range.count : Int(origins[end])
      guard limit - first == end - start, !isTaken[first..<limit].contains(true) else { continue }
      for (position, index) in zip(start..<end, (range.lowerBound + first)...) {
        let (item, stored): (NewItem, Record) = try (source.item(at: position), editor.item(at: index).record)
        if item.id == nil && table.isEdit(item.value, of: stored.value) {
          try pair(item, at: position, with: stored, at: index)
        }
      }
    }
  }

  private func pair(_ item: NewItem, at position: Int, with stored: Record, at index: Int) throws {
    isTaken[index - range.lowerBound] = true
    origins[position] = Int32(index - range.lowerBound)
    guard item.id == nil || !imported.format.isJSON else { return }
    let isSame: Bool = stored.value.text.hasSameBytes(as: item.value.text)
    try adoptions.add(
      id: stored.id, kind: item.kind ?? stored.kind, value: isSame ? nil : merge(item, over: stored, at: index),
      at: position)
  }

  /// What has not been edited in the file stays as it is stored, with whatever the format cannot hold.
  private func merge(_ item: NewItem, over stored: Record, at index: Int) throws -> JSON {
    let value: JSON = item.value
    switch imported.format {
    case .csv, .tsv: return try table.merge(value, over: stored, in: editor.layout.run(at: index).spot.section)
    case .markdown where !isFlatExport:
      let merged: JSON = try readBack().merge(item, over: stored.value, at: index - range.lowerBound)
      if merged != stored.value && merged == value && stored.value.isForeignToMarkdown {
        overwritten.add(stored.id)
      }
      return merged
    default: return stored.value
    }
  }

  private func readBack() throws -> MarkdownReadBack {
    let readBack: MarkdownReadBack = try knownReadBack ?? .init(range, in: editor, wantsStrings: imported.wantsStrings)
    knownReadBack = readBack
    return readBack
  }
}
