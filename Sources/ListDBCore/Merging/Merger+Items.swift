/// The actions on items.
extension Merger {
  /// Where an item is in the present.
  package typealias Found = (list: String, spot: Spot, record: Record)

  /// The item as an edit would find it.
  package func find(_ item: Edit.Item, for edit: Edit, within slice: Site?) throws -> Found? {
    let editor: ListEditor = try present.editor(edit.target.list)
    return try find(
      item, at: slice ?? site(of: edit.target, in: editor), of: editor, base: edit.base)
  }

  func insert(_ items: [NewItem], ifExists: ExistingItemPolicy, by edit: Edit, at site: Site, with editor: ListEditor)
    throws
  {
    let admitted: [NewItem] =
      try admitsAll(ifExists: ifExists, by: edit)
      ? items : items.compactMap { try admit($0, ifExists: ifExists, by: edit, with: editor) }
    guard !admitted.isEmpty || items.isEmpty else { return }
    if case .exact(let gap) = edit.place {
      return try put(admitted, in: gap, by: edit, with: editor)
    }
    var remaining: IndexingIterator<[NewItem]> = admitted.makeIterator()
    let (part, position): (Part, Position) = try destination(of: edit, at: site, in: editor)
    try editor.insertInNamedSections(through: part, at: position, ifExists: ifExists) { remaining.next() }
  }

  func update(_ updates: [(item: Edit.Item, new: Record)], by edit: Edit, at site: Site, with editor: ListEditor) throws
  {
    var replaced: [(item: Edit.Item, new: Record, found: Found)] = []
    for (item, new) in updates where mayEdit(item.id, in: editor) {
      guard let found = try find(item, at: site, of: editor, base: edit.base) else {
        try reportGone(item, from: edit.target)
        continue
      }
      guard found.record.id.isSameID(as: new.id)
      else {
        replaced.append((item, new, found))
        continue
      }
      let merged: Record = try merge(item.base, into: new, over: found.record, in: found.list, model: edit.model)
      try self.edit(found.list, inside: editor) { try $0.update((found.spot, found.record), to: merged) }
    }
    if !replaced.isEmpty { try replace(replaced, by: edit, with: editor) }
  }

  /// Only the items that are still in the target go.
  func remove(_ items: [Edit.Item], by edit: Edit, at site: Site, with editor: ListEditor) throws {
    let range: Range<Int> = site.range ?? 0..<0
    var finder: ItemFinder = .init(in: editor, expectedIn: range, allowingDamage: true)
    var doomed: [(index: Int, base: Record?)] = []
    for item in items where mayEdit(item.id, in: editor) {
      if let base = item.base, sequence.isStranded(base, in: editor.name) { continue }
      let found: (index: Int, record: Record)? = try finder.find(item.id, near: item.index)
      if let base = item.base, found?.record.hasSameContent(as: base) != true, policy != .editWins {
        guard let found else {
          try noteAbsence(of: base, removedBy: edit, in: editor)
          continue
        }
        if try !noteChangeInTransit(of: base, to: found.record, in: editor.name) {
          guard try editWins(despite: .changedBeforeRemoval, of: editor.subject(item.id)) else { continue }
          try noteLoss(ofItemAt: found.index, .removed, in: editor)
        }
      }
      if let index = found?.index, range.contains(index) { doomed.append((index, item.base)) }
    }
    if (editor.link?.source ?? editor).layout.isOutline {
      // A recorded removal names each row that goes, and any other only the roots.
      try policy == .editWins
        ? removeSubtrees(at: doomed.map(\.index), by: edit, with: editor)
        : remove(recorded: doomed, by: edit, with: editor)
    } else {
      try editor.remove(doomed.map { $0.index..<$0.index + 1 }, motion: edit.motion)
    }
  }

  func fold(_ items: [Edit.Item], _ isCollapsed: Bool, by edit: Edit, at site: Site, with editor: ListEditor) throws {
    for item in items where mayEdit(item.id, in: editor) {
      guard let found = try find(item, at: site, of: editor, base: edit.base) else {
        try reportGone(item, from: edit.target)
        continue
      }
      try self.edit(found.list, inside: editor) { holder in
        try holder.inSource(at: [found.spot.index]) { try $0.setCollapsed(isCollapsed, at: $1[0]) }
      }
    }
  }

  func move(_ items: [Edit.Item], from origin: Target, base: Int?, by edit: Edit, to slice: Site?) throws {
    let source: ListEditor = try present.editor(origin.list)
    var byList: [(list: String, items: [(id: String, index: Int)])] = []
    for item in items {
      guard let found = try find(item, at: site(of: origin, in: source), of: source, base: base)
      else {
        try reportGone(item, from: origin)
        continue
      }
      if byList.last.map({ Key($0.list) }) != Key(found.list) { byList.append((found.list, [])) }
      byList[byList.count - 1].items.append((found.record.id, found.spot.index))
    }
    // They are in several lists only if others have moved some. Each run then goes behind the one before.
    var edit: Edit = edit
    for (number, run) in byList.enumerated() {
      let editor: ListEditor = try present.editor(run.list)
      let indices: [Int] = try run.items.compactMap {
        number == 0 ? $0.index : try editor.table.index(of: $0.id, in: editor.layout)
      }
      try move(run.items.map(\.id), at: indices, of: run.list, by: edit, to: number == 0 ? slice : nil)
      edit.place = .position(.after(run.items[run.items.count - 1].id))
    }
  }

  func lift(_ items: [Edit.Item], by edit: Edit, with editor: ListEditor) throws {
    var indices: [Range<Int>] = []
    for item in items where mayEdit(item.id, in: editor) && !sequence.strandedMoves.contains(Key(item.id)) {
      let subject: Clash.Subject = editor.subject(item.id)
      guard let index = try editor.table.index(of: item.id, in: editor.layout) else {
        try report(.gone, of: subject)
        continue
      }
      let hasParent: Bool = try !editor.layout.isOutline || hasRecordedParent(item, at: index, in: editor)
      if try !hasParent || hasMoved(item.id, at: index, since: edit, in: editor) {
        guard try editWins(despite: .moved, of: subject) else { continue }
        try noteLoss(ofItemAt: index, .moved, in: editor)
      }
      if editor.layout.isOutline || movesMayNest, try deferLift(ofSubtree: item, at: index, in: editor) { continue }
      indices.append(index..<index + 1)
      sequence.lifted.insert(subject)
    }
    subtrees.nesting = nil
    for range in IndexRuns(indices).ranges.reversed() { try editor.takeOut(range, motion: edit.motion) }
  }

  /// Whether an item has left the gap that an edit has recorded for it.
  func hasMoved(_ id: String, at index: Int, since edit: Edit, in editor: ListEditor) throws -> Bool {
    guard case .exact(let gap) = edit.place, case .section(let section) = edit.target.part else { return true }
    let spot: Spot = editor.layout.run(at: index).spot
    guard spot.section == section else { return true }
    return try !gap.encloses(spot.place, by: places(in: section, of: editor))
      && edit.base.map { try present.mayHaveMoved(id, in: editor.name, since: $0) } ?? true
  }

  /// The items keep the values that they have now.
  func land(_ items: [Edit.Item], by edit: Edit, with editor: ListEditor) throws {
    guard case .exact(let gap) = edit.place else { return }
    guard !editor.layout.isOutline && !movesMayNest else {
      return try land(items, inOutlineAt: gap, by: edit, with: editor)
    }
    let records: [Record] = try items.compactMap {
      sequence.lifted.remove(editor.subject($0.id)) == nil ? nil : try editor.table.record(id: $0.id)
    }
    guard !records.isEmpty, let spot = try spot(of: gap, for: edit, in: editor) else { return }
    try editor.emit(.insert(spot, records, edit.motion))
  }

  /// The three-way merge of an item. Without a base, a model's item is stored over what is there.
  func merge(_ base: Record?, into new: Record, over old: Record, in list: String, model: (any ItemModel)?) throws
    -> Record
  {
    if base == nil, let model { return try model.record(storing: new, over: old) }
    guard base?.hasSameContent(as: old) != true else { return new }
    let (subject, earlierClashes): (Clash.Subject, Int) = (Clash.Subject(item: old.id, of: list), clashes.count)
    let kinds: [JSON?] = [base, new, old].map { $0?.kind.map(JSON.init(string:)) }
    let kind: JSON? = try merge("kind", of: subject, base: kinds[0], new: kinds[1], present: kinds[2])
    let value: JSON? = try merge("value", of: subject, base: base?.value, new: new.value, present: old.value)
    let merged: Record = .init(
      id: old.id, kind: kind?.string, value: (value ?? new.value).markedAsLegacy(if: old.value.isLegacy)
    ).nested(old.nesting).including(old.included)
    try noteLoss(of: old, to: merged, mergedFrom: (base, new), in: list, by: clashes[earlierClashes...])
    // Fields that are right on each side can be wrong together.
    return merged == old || model?.isDecodable(merged) != false ? merged : new
  }

  /// Finds neighbours for an exact gap.
  func places(in section: Key, of editor: ListEditor) -> (Neighbour) throws -> Int? {
    { [self] neighbour in
      if case .item(let id) = neighbour, sequence.lifted.contains(editor.subject(id.text)) { return nil }
      return try editor.place(of: neighbour, in: section)
    }
  }

  /// False if the id has turned out to be that of another writer's item, or the item is to be left alone.
  func mayEdit(_ id: String, in editor: ListEditor) -> Bool {
    !takenNames.contains(editor.subject(id)) && !spared.contains(editor.subject(id))
  }

  private func find(_ item: Edit.Item, at site: Site, of editor: ListEditor, base: Int?) throws -> Found? {
    if let index = item.index, site.range?.contains(index) == true, case let there = try editor.outgoingItem(at: index),
      there.record.id.hasSameBytes(as: item.id)
    {
      return (editor.name, there.spot, there.record)
    }
    let id: String = item.id
    var index: Int? = try editor.index(of: id, within: item.wasSeen ? 0..<editor.layout.count : site.range ?? 0..<0)
    var holder: ListEditor = editor
    if index == nil, item.wasSeen, let base, let list = try listHolding(id, seenIn: editor.name, at: base) {
      holder = try present.editor(list)
      index = try holder.table.index(of: id, in: holder.layout)
    }
    return try index.map(holder.outgoingItem(at:)).map { (holder.name, $0.spot, $0.record) }
  }

  private func reportGone(_ item: Edit.Item, from target: Target) throws {
    guard policy != .editWins else { throw ListEditor.missing(item.id, in: target) }
    try report(.gone, of: Clash.Subject(item: item.id, of: target.list))
  }

  /// Edits a list, which is nearly always the one that is being edited already.
  private func edit(_ list: String, inside editor: ListEditor, _ body: (ListEditor) throws -> Void) throws {
    try list.hasSameBytes(as: editor.name) ? body(editor) : present.edit(list, body)
  }

  /// Whether ``admit(_:ifExists:by:with:)`` would pass any item as it is, which spares a large load a pass over its items.
  private func admitsAll(ifExists: ExistingItemPolicy, by edit: Edit) -> Bool {
    let needsModel: Bool = edit.model != nil && ifExists == .update
    return policy == .editWins && !needsModel && takenNames.isEmpty && spared.isEmpty && !sequence.hasStrandedArrivals
  }

  /// The item to hand to the editor, or `nil` if its id is taken and that has been settled here.
  private func admit(_ item: NewItem, ifExists: ExistingItemPolicy, by edit: Edit, with editor: ListEditor) throws
    -> NewItem?
  {
    guard let id = item.id else { return item }
    guard mayEdit(id, in: editor),
      !sequence.isStranded(Record(id: id, kind: item.kind, value: item.value), in: editor.name)
    else { return nil }
    // The editor itself refuses, skips or replaces an id that is taken. It only knows nothing of models.
    let needsModel: Bool = edit.model != nil && ifExists == .update
    guard needsModel || policy != .editWins, let old = try editor.outgoingRecord(id: id) else { return item }
    // An undo brings back a UUID that version 1 had stored beside its other case.
    if item.value.isLegacy && ifExists == .fail && !old.id.hasSameBytes(as: id) { return item }
    if let model = edit.model, ifExists != .fail {
      return NewItem((ifExists == .skip ? old : try model.record(storing: item.record(), over: old)).nested(.top))
    }
    guard policy == .laterWins else {
      try reportTaken(editor.subject(id))
      return nil
    }
    try report(.taken, of: editor.subject(id))
    sequence.joined.insert(editor.subject(id))
    let (spot, _): (Spot, Record) = try editor.outgoingItem(at: editor.index(of: .id(id), in: .whole))
    try editor.update((spot, old), to: merge(nil, into: item.record(), over: old, in: editor.name, model: nil))
    return nil
  }

  private func replace(_ swaps: [(item: Edit.Item, new: Record, found: Found)], by edit: Edit, with editor: ListEditor)
    throws
  {
    let leaving: [Key: (base: Record?, found: Found)] = .init(
      swaps.map { (Key($0.found.record.id), ($0.item.base, $0.found)) }
    ) { $1 }
    for (list, group) in Dictionary(grouping: swaps, by: { Key($0.found.list) }) {
      try self.edit(list.text, inside: editor) { editor in
        try editor.replace(
          group.map { _, new, found in
            let index: Int = try editor.index(of: .id(found.record.id), in: .whole)
            // An item that trades places with another is merged with its own row.
            if let own = new.id.inEitherCase({ leaving[Key($0)] }) {
              return (
                index, try merge(own.base, into: new, over: own.found.record, in: own.found.list, model: edit.model)
              )
            }
            return (index, new)
          })
      }
    }
  }

  private func move(_ ids: [String], at indices: [Int], of list: String, by edit: Edit, to slice: Site?) throws {
    let destination: ListEditor = try present.editor(edit.target.list)
    let site: Site = try slice ?? site(of: edit.target, in: destination)
    let runs: IndexRuns = .init(rows: indices)
    if edit.keepsChildren { try present.edit(list) { try $0.releaseChildrenInSource(of: runs) } }
    if list.hasSameBytes(as: destination.name) {
      return try present.edit(list) { editor in
        let (part, position): (Part, Position) = try self.destination(
          of: edit, at: site, in: editor, moving: editor.subtrees(of: runs))
        // An adapter's section is made by whatever is put in it. A writer's name for one may be mistyped.
        if edit.base != nil && editor.layout.region(of: part) == nil { try editor.ensure(part) }
        try editor.move(runs, to: position, in: part, into: edit.motion == .transfer ? part : nil)
      }
    }
    // A query and its source have the same items. Between any other lists, an id that both have is a duplicate.
    let holders: [Key] = try [list, destination.name].map { Key(try present.source(ofQuery: $0) ?? $0) }
    var moving: [Range<Int>] = []
    for id in ids {
      guard let index = try destination.table.index(of: id, in: destination.layout) else { continue }
      guard holders[0] == holders[1] else { throw try ListEditor.duplicate(destination.id(at: index)) }
      if holders[1] == Key(destination.name) { moving.append(index..<index + 1) }
    }
    let (part, position): (Part, Position) = try self.destination(
      of: edit, at: site, in: destination, moving: destination.subtrees(of: IndexRuns(moving)))
    try present.move(runs, of: list, to: position, into: Target(list: destination.name, part: part))
  }

  /// An edit's place as the editor takes it. An index counts without the items that are `moving`.
  private func destination(of edit: Edit, at site: Site, in editor: ListEditor, moving: IndexRuns = .init()) throws
    -> (part: Part, position: Position)
  {
    let range: Range<Int> = site.range ?? 0..<0
    func position(before next: Int) -> (Part, Position) {
      guard let start = editor.layout.region(of: site.part)?.range.lowerBound else { return (site.part, .end) }
      return (site.part, .index(next - start - moving.positions(of: start..<next).count))
    }
    func position(in gap: Gap) throws -> (Part, Position) {
      let next: Int = try editor.index(of: gap, within: range)
      return try destination(under: edit.lineage, in: gap, foundAt: next, at: site, in: editor, moving: moving)
        ?? position(before: next)
    }
    switch edit.place {
    case .gap(let gap), .exact(let gap): return try position(in: gap)
    case .position(.end, _) where site.isUnnamedSlice: return position(before: range.upperBound)
    case .position(let given, let fallback):
      guard let id = given.neighbour?.id, try editor.index(of: id, within: range) == nil else {
        return (site.part, given)
      }
      guard let fallback else {
        throw site.range == nil ? edit.target.missing : ListEditor.missing(id, in: edit.target)
      }
      return try position(in: fallback)
    }
  }

  /// Inserts the items of a recorded edit.
  private func put(_ items: [NewItem], in gap: Gap, by edit: Edit, with editor: ListEditor) throws {
    guard let spot = try spot(of: gap, for: edit, in: editor) else { return }
    guard !editor.layout.isOutline && !items.hasNesting else {
      return try put(items, underTheirParentsNear: spot, in: gap, by: edit, with: editor)
    }
    try editor.emit(.insert(spot, items.map { try $0.record() }, edit.motion))
  }

  /// Where an exact gap is now, in the edit's section.
  func spot(of gap: Gap, for edit: Edit, in editor: ListEditor) throws -> Spot? {
    guard case .section(let section) = edit.target.part else { return nil }
    // If the section is gone, that has been settled in favour of the items, or a rename could not be reversed.
    try editor.ensure(edit.target.part)
    return try spot(of: gap, inSection: section, of: editor)
  }

  func spot(of gap: Gap, inSection section: Key, of editor: ListEditor) throws -> Spot {
    let position: Int = try editor.position(ofSection: section)
    let count: Int = editor.layout.placeCount(inSection: position)
    return editor.layout.spot(
      atPlace: try gap.locate(among: count, by: places(in: section, of: editor)), inSection: position)
  }
}

extension ListEditor {
  func subject(_ id: String) -> Clash.Subject { Clash.Subject(item: id, of: name) }
}

extension Position {
  /// The id that it names, and the same position beside any other.
  package var neighbour: (id: String, beside: (String) -> Position)? {
    switch self {
    case .before(let id): (id, { .before($0) })
    case .after(let id): (id, { .after($0) })
    case .under(let id): (id, { .under($0) })
    case .index, .end: nil
    }
  }
}
