extension VersionMerge {
  /// What the present calls a section of the new version.
  func presentName(of section: Key) -> Key { presentNames[section] ?? section }

  func subject(_ section: Key) -> Clash.Subject { Clash.Subject(Target(list: target.list, part: .section(section))) }

  func has(_ section: Key) -> Bool { editor.layout.position(ofSection: section) != nil }

  func renameAndAddSections() throws {
    let known: Set<Key> = .init(version.baseSections)
    let renames: [Rename] = try merger.present.renames(after: version.baseRevision).filter { !$0.old.isList }
    for old in version.baseSections {
      let wanted: Key = difference.renamed[old] ?? old
      guard let current = try has(old) ? old : successor(of: old, among: known, after: renames), current != wanted
      else { continue }
      let name: Clash.Reason = .changed(part: "name", path: [])
      if try wanted == old || current != old && !merger.editWins(despite: name, of: subject(old)) {
        presentNames[wanted] = current
      } else if !has(wanted) {
        try merger.present.rename(Target(list: target.list, part: .section(current)), to: wanted.text)
      } else {
        // The store has made a section of that name, so the items go there one by one.
        for position in difference.families[.top(section: wanted)] ?? [] { needsPlacing[Int(position)] = true }
      }
    }
    try addAndMoveSections()
  }

  /// What the store has renamed a section to. Where the history no longer says, the section's items do.
  private func successor(of section: Key, among known: Set<Key>, after renames: [Rename]) throws -> Key? {
    if let name = Target(list: target.list, part: .section(section)).following(renames).section, has(Key(name)) {
      return Key(name)
    }
    for origin in difference.baseFamilies[.top(section: section)] ?? [] {
      guard let index = try index(of: version.base.item(at: Int(origin))) else { continue }
      return known.contains(editor.section(at: index)) ? nil : editor.section(at: index)
    }
    return nil
  }

  /// Each that is new or has moved goes in front of the next one that the present has.
  private func addAndMoveSections() throws {
    let ranks: [Key: Int] = .init(version.baseSections.enumerated().map { (difference.renamed[$1] ?? $1, $0) }) { $1 }
    let inOrder: Set<Int> = .init(longestIncreasingSubsequence(of: version.sections.compactMap { ranks[$0] }))
    var waiting: [Key] = []
    func place(before next: Key?) throws {
      for section in exchange(&waiting, with: []) {
        try merger.present.edit(target.list) { editor in
          try editor.placeSection(section, before: next.map(editor.position) ?? editor.layout.sections.count)
        }
      }
    }
    for section in version.sections {
      let name: Key = presentName(of: section)
      if !has(name) {
        if ranks[section] == nil { waiting.append(name) }
      } else if version.declaresSections {
        if ranks[section].map(inOrder.contains) == false { waiting.append(name) } else { try place(before: name) }
      }
    }
    try place(before: nil)
  }

  /// One stays for as long as the store has anything in it.
  func removeSections() throws {
    let wanted: Set<Key> = .init(version.sections.map(presentName))
    for old in version.baseSections {
      guard case let name = presentName(of: old), !wanted.contains(name),
        let region = editor.layout.region(of: .section(name))
      else { continue }
      if !region.range.isEmpty {
        // Nobody asks for the unnamed section to go: it is merely not written while it has no items.
        if !old.text.isEmpty { try merger.report(.gainedChildren, of: subject(name)) }
      } else if !name.text.isEmpty || editor.layout.sections.count > 1 {
        try merger.present.edit(target.list) { try $0.removeSection(name) }
      }
    }
  }
}
