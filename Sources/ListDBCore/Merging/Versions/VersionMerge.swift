/// Turns what differs in an ``EditedVersion`` into ``Edit``s, and has a ``Merger`` apply them. It looks up in the present only the
/// items that differ, and their neighbours.
///
/// The steps are: rename and add sections, update items, insert and move items, remove items, and remove sections.
/// `VersionMerge+Placing` has the third, and `VersionMerge+Sections` the first and last.
package final class VersionMerge {
  let version: EditedVersion
  let difference: VersionDifference
  let merger: Merger
  let target: Target
  let editor: ListEditor
  /// For each of the new version's items, whether it has yet to be inserted or moved.
  var needsPlacing: [Bool]
  /// The positions of edited items that the present has lost, and that are to come back.
  var revived: Set<Int> = []
  /// The new version's sections that have another name in the present.
  var presentNames: [Key: Key] = [:]

  /// Without a `preference`, any clash throws ``ListDBError/Code/conflict``, after which the transaction must not commit.
  /// Returns the new version's sections that have another name in the present.
  @discardableResult
  package static func run(
    _ version: EditedVersion, into target: Target, of present: any Present, preferring preference: SyncSide?,
    advice: String = ""
  ) throws -> [Key: Key] {
    let merge: VersionMerge = try .init(version, into: target, of: present, preferring: preference)
    try present.edit(target.list) { editor in
      try editor.refuseIfQuery()
      if version.items.count > 0 || !version.sections.isEmpty { try editor.ensure(target.part) }
    }
    if target.isList { try merge.renameAndAddSections() }
    if version.wasMadeFromBase || preference == .file {
      try merge.updateItems()
    } else {
      for (position, origin) in version.origins.enumerated() where origin >= 0 { merge.needsPlacing[position] = false }
    }
    try merge.placeItems()
    if version.wasMadeFromBase { try merge.removeItems() }
    if target.isList && version.declaresSections { try merge.removeSections() }
    if preference == nil && !merge.merger.clashes.isEmpty { throw try merge.conflict(advice: advice) }
    return merge.presentNames
  }

  private init(_ version: EditedVersion, into target: Target, of present: any Present, preferring side: SyncSide?)
    throws
  {
    (self.version, self.target, editor) = (version, target, try present.editor(target.list))
    difference = try VersionDifference(version)
    // Leaving what clashes as it is finds all the clashes, and not only the first.
    merger = Merger(into: present, onClash: side == .file ? .editWins : .presentWins)
    needsPlacing = difference.needsPlacing
  }

  /// The flat indices of the target.
  var range: Range<Int> { editor.layout.region(of: target.part)?.range ?? 0..<0 }

  func index(of item: NewItem) throws -> Int? { try editor.index(of: item.id ?? "", within: range) }

  private func updateItems() throws {
    for position in difference.updated {
      let (origin, new): (Int, NewItem) = (Int(version.origins[position]), try version.items.item(at: position))
      var old: NewItem = try version.base.item(at: origin)
      // Neither side has an empty object there, so the field clashes unless they agree on it.
      if case .restates(let key) = version.hints[origin] { old.value = old.value.merging(JSON(members: [(key, [:])])) }
      let item: Edit.Item = .init(try old.record(allowingEmptyID: true), at: range.lowerBound + origin)
      var edit: Edit = .init(
        .update([(item, try new.record(allowingEmptyID: true))]), in: target, base: version.baseRevision)
      guard try merger.find(item, for: edit, within: nil) != nil else {
        if case .onlyLayout = version.hints[origin] { continue }
        if try merger.editWins(despite: .gone, of: editor.subject(item.id)) { revived.insert(position) }
        continue
      }
      try atLine(new.line) { try merger.apply(edit) }
      guard new.isCollapsed != old.isCollapsed else { continue }
      edit.action = .fold([item], isCollapsed: new.isCollapsed == true)
      try merger.apply(edit)
    }
    for position in revived { needsPlacing[position] = true }
  }

  private func removeItems() throws {
    var unwanted: [(index: Int, id: String)] = []
    var finder: ItemFinder = .init(in: editor, expectedIn: range, allowingDamage: true)
    for origin in difference.removed {
      let old: Record = try version.base.item(at: origin).record(allowingEmptyID: true)
      guard let (index, record) = try finder.find(old.id), range.contains(index) else { continue }
      var objection: Clash.Reason? = record.hasSameContent(as: old) ? nil : .changedBeforeRemoval
      if case .removedOrRetitled = version.hints[origin] { objection = .inDoubt }
      if let objection, try !merger.editWins(despite: objection, of: editor.subject(old.id)) { continue }
      unwanted.append((index, old.id))
    }
    unwanted.sort { $0.index < $1.index }
    let doomed: [Range<Int>] = try unwanted.indices.compactMap { rank in
      let subtree: Range<Int> = try editor.subtree(at: unwanted[rank].index).clamped(to: range)
      let hasSurvivors: Bool = unwanted.partitionPoint { $0.index >= subtree.upperBound } - rank < subtree.count
      guard try !hasSurvivors || merger.editWins(despite: .gainedChildren, of: editor.subject(unwanted[rank].id)) else {
        return nil
      }
      return subtree.prefix(1)
    }
    if !doomed.isEmpty { try merger.present.edit(target.list) { try $0.remove(doomed, keepingChildren: true) } }
  }

  private func conflict(advice: String) throws -> ListDBError {
    let (shown, count): (ArraySlice<Clash>, Int) = (merger.clashes.prefix(20), merger.clashes.count)
    var values: [Clash.Subject: JSON] = [:]
    let wanted: Set<Clash.Subject> = .init(shown.map(\.subject))
    // An id need not be in the file at all, so the start of the value tells the item too.
    for source in [version.items, version.base] {
      for position in 0..<source.count {
        let item: NewItem = try source.item(at: position)
        if case let subject = editor.subject(item.id ?? ""), wanted.contains(subject) { values[subject] = item.value }
      }
    }
    let lines: [String] = shown.map { $0.betweenFileAndStore(value: values[$0.subject]) }
    let rest: [String] = count > shown.count ? ["and \(count - shown.count) more"] : []
    return ListDBError(.conflict, "nothing was changed, since " + (lines + rest).joined(separator: "; ") + advice)
  }
}

extension Clash {
  fileprivate func betweenFileAndStore(value: JSON?) -> String {
    let name: String =
      switch subject.name {
      case .item(let id): "item \(quoted(id.text))" + (value.map { " (\($0.excerpt))" } ?? "")
      case .section(let id): "section \(quoted(id.text))"
      default: "list \(quoted(subject.list.text))"
      }
    return switch reason {
    case .changed(let part, let path):
      "both sides changed the \(path.isEmpty ? part : "field " + quoted(path.joined(separator: "."))) of \(name)"
    case .gone: "\(name) was changed in the file and removed from the store"
    case .changedBeforeRemoval: "\(name) was removed from the file and changed in the store"
    case .gainedChildren: "\(name) was removed from the file, and the store has other items in it"
    case .containerGone, .parentGone: "\(name) was removed from the store, and the file puts items in it"
    case .inDoubt:
      "\(name) may have been removed or retitled (sync a new title apart from other changes to its line and those beside it)"
    case .moved: "both sides moved \(name)"
    case .taken: "both sides added \(name), differently"
    case .doesNotFit: "the file puts \(name) under an item that the store has put below it"
    default: description
    }
  }
}
