import ListDB
import ListDBCommandLine

/// Changes for people, in the manner of a diff.
@MainActor
struct ChangeText {
  typealias Line = (text: String, ink: Palette.Ink)

  let console: Console

  /// The time, revision, author and target, then the change, or only what it did to the item with an id.
  fileprivate func write(_ change: ListChange, ofItem id: String?) throws {
    let paint: Palette = console.palette
    let reverted: String = change.undoes.map { "  undoes r\($0)" } ?? change.redoes.map { "  redoes r\($0)" } ?? ""
    try console.line(
      "\(paint(change.localTime, .dim))  \(paint("r\(change.revision)", .bold))  \(change.author.escaped()) \(paint("(pid \(change.pid))", .dim))"
        + "  \(paint(change.target.description.escaped(), .bold))\(reverted)")
    guard let id else { return try write(body: change) }
    func wanted(_ items: [StoredItem]) -> ArraySlice<StoredItem> { items.filter { $0.id.isSameID(as: id) }[...] }
    try write(
      ChangeText.itemLines(
        of: change, removed: wanted(change.removed), items: wanted(change.items), namesSections: true))
  }

  func write(body change: ListChange, limit: Int = .max) throws {
    try write(ChangeText.lines(of: change, limit: limit))
  }

  private func write(_ lines: [Line]) throws {
    for (text, ink) in lines { try console.line("  " + console.palette(text, ink)) }
  }

  func write(_ receipt: Receipt, isDryRun: Bool, summary: String?) throws {
    guard receipt.changed else { return try console.line("no change (revision \(receipt.revision))") }
    let outcome: String = isDryRun ? "dry run, nothing written" : "revision \(receipt.revision)"
    if let summary { return try console.line(console.palette("\(outcome): \(summary.escaped())", .dim)) }
    if let change = receipt.change { try write(body: change, limit: isDryRun ? .max : 20) }
    for change in receipt.changesOfLists {
      try console.line(console.palette(change.target.description.escaped(), .bold))
      try write(body: change, limit: isDryRun ? .max : 20)
    }
    if receipt.isTooLargeToReport { try console.line("  " + console.palette("… too much to list", .dim)) }
    let counts: [String] = [
      (receipt.inserted, "inserted"), (receipt.removed, "removed"), (receipt.moved, "moved"),
      (receipt.updated, "updated"),
    ]
    .filter { $0.0 > 0 }.map { "\($0) \($1)" }
    try console.line(console.palette(outcome + (counts.isEmpty ? "" : ": " + counts.joined(separator: ", ")), .dim))
  }

  /// At most `limit` lines of items, and the rest as a count.
  nonisolated static func lines(of change: ListChange, limit: Int) -> [Line] {
    var lines: [Line] = change.isCreated ? [("+ created \(change.target.description.escaped())", .green)] : []
    if change.headerChanged { lines.append(("~ header \(change.header?.display ?? "removed")", .yellow)) }
    if let references = change.references {
      lines.append(
        ("~ references: \(references.isEmpty ? "none" : references.map(\.display).joined(separator: ", "))", .yellow))
    }
    let movedSections: Set<Int> = Set(change.sectionChanges.moves.map(\.to))
    for index in change.sectionChanges.insertions {
      guard let section = change.sections?[index], !section.id.isEmpty || movedSections.contains(index) else {
        continue
      }
      lines.append(
        movedSections.contains(index)
          ? ("> section \(section.title) moved to \(index)", .cyan) : ("+ section \(section.title)", .green))
    }
    for section in change.sectionChanges.updates.compactMap({ change.sections?[$0] }) {
      lines.append(("~ section \(section.title)\(section.isCollapsed ? " (collapsed)" : "")", .yellow))
    }
    lines += change.removedSections.filter { !$0.isEmpty }.map { ("- section \($0.escaped())", .red) }
    lines += change.removedSlices.map { ("- slice @\($0.escaped())", .red) }

    lines += itemLines(
      of: change, removed: change.removed.prefix(limit),
      items: change.items.prefix(max(0, limit - change.removed.count)))
    let total: Int = change.removed.count + change.items.count
    if total > limit { lines.append(("… and \(total - limit) more", .dim)) }
    // Slices shift with nearly every edit, so they are listed only when they are the news.
    if let slices = change.leadingSlices, change.removedSlices.isEmpty {
      let ranges: [String] = slices.first.map { "@\($0.name.escaped()) \($0.range)" } + (slices.hasMore ? ["…"] : [])
      lines.append(("~ slices: \(ranges.isEmpty ? "none" : ranges.joined(separator: ", "))", .magenta))
    }
    return lines + (change.isDropped ? [("- dropped", .red)] : [])
  }

  /// The lines for some of a change's items.
  private nonisolated static func itemLines(
    of change: ListChange, removed: ArraySlice<StoredItem>, items: ArraySlice<StoredItem>, namesSections: Bool = false
  ) -> [Line] {
    let gone: [Line] = removed.map { item in
      let text: String = "\(item.index)  \(item.id.escaped())  \(item.rowDisplay)"
      guard let place = change.otherPlace(of: item) else { return ("- " + text, .red) }
      return ("> \(text)  (moved to \(place.description.escaped()))", .cyan)
    }
    return gone
      + items.map { item in
        let previous: Record? = change.previous(at: item.index)
        let detail: String = previous.map { ValueDifference.text(from: $0, to: item.record) } ?? item.rowDisplay
        let move: ChangeSet.Move? = change.moves.dropFirst(change.moves.partitionPoint { $0.to >= item.index }).first
        let origin: Int? = move?.to == item.index ? move?.from : nil
        // An item that keeps its index has moved only to another section.
        let isPlaced: Bool = change.target.isList && !item.section.isEmpty && (namesSections || origin == item.index)
        let parent: String? = previous == nil ? item.parent : nil
        let text: String =
          "\(item.index)  \(item.id.escaped())  \(detail)" + (parent.map { "  (under \($0.escaped()))" } ?? "")
          + (isPlaced ? "  (in \(item.section.escaped()))" : "")
        if let origin { return ("> \(origin) → \(text)" + (previous == nil ? "" : "  (changed)"), .cyan) }
        if let place = change.otherPlace(of: item) {
          return ("> \(text)  (moved from \(place.description.escaped()))", .cyan)
        }
        return previous == nil ? ("+ " + text, .green) : ("~ " + text, .yellow)
      }
  }
}

extension Console {
  /// Prints a commit's change for people, or under `--json` its line, which is always whole.
  func change(_ change: ListChange, ofItem id: String? = nil, json line: () -> JSON) throws {
    if wantsJSON { try json(line()) } else { try ChangeText(console: self).write(change, ofItem: id) }
  }
}
