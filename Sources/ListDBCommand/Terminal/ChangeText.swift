import ListDB

/// Changes for people, in the manner of a diff.
@MainActor
struct ChangeText {
  typealias Line = (text: String, ink: Palette.Ink)

  let console: Console

  /// The time, revision, author and target, then the change.
  fileprivate func write(_ change: ListChange) throws {
    let paint: Palette = console.palette
    let reverted: String = change.undoes.map { "  undoes r\($0)" } ?? change.redoes.map { "  redoes r\($0)" } ?? ""
    try console.line(
      "\(paint(change.localTime, .dim))  \(paint("r\(change.revision)", .bold))  \(change.author.escaped()) \(paint("(pid \(change.pid))", .dim))"
        + "  \(paint(change.target.description.escaped(), .bold))\(reverted)")
    try write(body: change)
  }

  func write(body change: ListChange, limit: Int = .max) throws {
    let lines: [Line] = ChangeText.lines(of: change, limit: limit)
    for (text, ink) in lines { try console.line("  " + console.palette(text, ink)) }
  }

  func write(_ receipt: Receipt, isDryRun: Bool) throws {
    guard receipt.changed else { return try console.line("no change (revision \(receipt.revision))") }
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
    let outcome: String = isDryRun ? "dry run, nothing written" : "revision \(receipt.revision)"
    try console.line(console.palette(outcome + (counts.isEmpty ? "" : ": " + counts.joined(separator: ", ")), .dim))
  }

  /// At most `limit` lines of items, and the rest as a count.
  nonisolated static func lines(of change: ListChange, limit: Int) -> [Line] {
    var lines: [Line] = change.isCreated ? [("+ created \(change.target.description.escaped())", .green)] : []
    if change.headerChanged { lines.append(("~ header \(change.header?.display ?? "removed")", .yellow)) }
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

    func describe(_ item: StoredItem) -> String { "\(item.id.escaped())  \(item.value.display)" }
    lines += change.removed.prefix(limit).map { ("- \($0.index)  \(describe($0))", .red) }
    let shown: ArraySlice<StoredItem> = change.items.prefix(limit - min(limit, change.removed.count))
    let origins: [Int: Int] = Dictionary(change.moves.prefix(shown.count).map { ($0.to, $0.from) }) { $1 }
    let updated: Set<Int> = Set(change.updates.prefix(shown.count))
    for item in shown {
      if let origin = origins[item.index] {
        lines.append(
          ("> \(origin) → \(item.index)  \(describe(item))\(updated.contains(item.index) ? "  (changed)" : "")", .cyan))
      } else {
        lines.append(
          updated.contains(item.index)
            ? ("~ \(item.index)  \(describe(item))", .yellow) : ("+ \(item.index)  \(describe(item))", .green))
      }
    }
    let total: Int = change.removed.count + change.items.count
    if total > limit { lines.append(("… and \(total - limit) more", .dim)) }
    // Slices shift with nearly every edit, so they are listed only when they are the news.
    if let slices = change.leadingSlices, change.removedSlices.isEmpty {
      let ranges: [String] = slices.first.map { "@\($0.name.escaped()) \($0.range)" } + (slices.hasMore ? ["…"] : [])
      lines.append(("~ slices: \(ranges.isEmpty ? "none" : ranges.joined(separator: ", "))", .magenta))
    }
    return lines + (change.isDropped ? [("- dropped", .red)] : [])
  }
}

extension Console {
  /// Prints a commit's change for people, or under `--json` its line.
  func change(_ change: ListChange, json line: () -> JSON) throws {
    if wantsJSON { try json(line()) } else { try ChangeText(console: self).write(change) }
  }
}
