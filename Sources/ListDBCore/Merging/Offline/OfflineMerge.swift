/// Merges the steps of one of a device's transactions into the present, and says what lost on either side.
///
/// A home does so to apply the transaction, and a device to show it on top of what it has heard from its home.
package final class OfflineMerge {
  /// What has been read of the history, which a device's transactions share.
  private var history: Merger.History = .init()

  package init() {}

  /// For when commits that it may have read were rolled back, or it is to merge for another device.
  package func forgetHistory() { history = Merger.History() }

  /// `base` is the revision after which `present` tells what others have done.
  package func merge(_ steps: [RecordedEdit], madeAt base: Int, into present: any Present) throws -> [Loss] {
    let merger: Merger = .init(into: present, onClash: .laterWins)
    merger.history = exchange(&history, with: Merger.History())
    merger.movesMayNest = steps.contains { $0.edit.reparenting != nil }
    let overruledNames: [Loss] = try Self.overruledNames(by: steps, madeAt: base, in: present)
    try merger.apply([ForwardSteps(steps: steps, base: base)])
    history = merger.history
    if let query = merger.clashes.first(where: { $0.reason == .madeQuery }) {
      throw ListDBError(.readOnly, "\(query.subject) is a query at the home, so only its source can be edited")
    }
    let overruled: [Loss] = try merger.losses.filter { try !merger.isMadeGood($0) }
    return try overruledNames + overruled + Self.losses(of: steps, madeAt: base, by: merger).map(\.own)
  }

  private static func overruledNames(by steps: [RecordedEdit], madeAt base: Int, in present: any Present) throws
    -> [Loss]
  {
    try steps.compactMap { step in
      guard case .rename(let old, let new) = step.edit,
        case let theirs = try old.following(present.renames(after: base)), theirs.ownName != old.ownName,
        theirs.ownName != new.ownName
      else { return nil }
      let ours: Target = try theirs.named(new.ownName.text)
      return Loss(
        .overwritten, of: Clash.Subject(ours),
        fate: "had its name \(quoted(theirs.ownName.text)) overwritten by a later edit",
        fields: ["name"], remedy: [RecordedEdit(list: Key(ours.list), edit: .rename(from: ours, to: theirs), gaps: [])])
    }
  }

  /// The parts of the steps themselves that were not applied.
  private static func losses(of steps: [RecordedEdit], madeAt base: Int, by merger: Merger) throws -> [Loss] {
    let lost: [Clash] = merger.clashes.filter {
      // An item that both sides have inserted has the fields of both.
      $0.reason == .taken ? $0.subject.itemID == nil : [.gone, .doesNotFit, .overlapped].contains($0.reason)
    }
    guard !lost.isEmpty else { return [] }
    var stepsBySubject: [Clash.Subject: [RecordedEdit]] = [:]
    for step in steps {
      for (subject, part) in try step.parts(naming: { try merger.presentName(of: $0, seenAt: base) }) {
        stepsBySubject[subject, default: []].append(part)
      }
    }
    return try lost.compactMap { clash in
      guard let own = stepsBySubject.removeValue(forKey: clash.subject) else { return nil }
      guard clash.reason == .gone else {
        return Loss(.passedOver, of: clash.subject, fate: clash.reason.obstacle, remedy: own)
      }
      return try remedy(forGone: clash.subject, changedBy: own, in: merger.present).map {
        Loss(.removed, of: clash.subject, fate: Loss.removalFate, remedy: $0)
      }
    }
  }

  /// The steps that bring back what others have removed, as the device left it. `nil` if the device wrote nothing to it, or
  /// it is back already.
  private static func remedy(forGone subject: Clash.Subject, changedBy steps: [RecordedEdit], in present: any Present)
    throws -> [RecordedEdit]?
  {
    let layout: Layout = try present.editor(subject.list.text).layout
    var remedy: [RecordedEdit]?
    for var step in steps {
      switch step.edit {
      case .insert(let spot, let records, _) where !records[0].isPlaceholder:
        step.edit = .insert(spot, records, .plain)
        remedy = [step]
      case .update(let spot, _, let new) where !new.isPlaceholder:
        remedy = [RecordedEdit(inserting: new, at: spot, in: step.list)]
      case .setSection(let old, let new) where [old.header, old.footer] != [new.header, new.footer]:
        guard layout.position(ofSection: new.id) == nil else { break }
        remedy = [RecordedEdit(list: step.list, edit: .addSection(0, new), gaps: [.end])]
      case .setHeader(_, let new) where new != nil && !layout.exists:
        remedy = [.create, .setHeader(old: nil, new: new)].map { RecordedEdit(list: step.list, edit: $0, gaps: []) }
      case .remove(_, _, let motion) where !motion.keepsItem: remedy = nil
      default: break
      }
    }
    return remedy
  }
}

/// A transaction's steps in the order in which they were made. An undo's come in reverse, and differ in one thing.
private struct ForwardSteps: EditSequence {
  let steps: [RecordedEdit]
  let base: Int

  var targets: Set<Target> {
    Set(steps.map { Target(list: $0.list.text, part: $0.edit.receivingSection.map(Part.section) ?? .whole) })
  }

  func forEachEdit(_ body: (Edit) throws -> Void) throws {
    var folded: Int?
    for number in steps.indices where number != folded {
      var step: RecordedEdit = steps[number]
      // A subtree lands with the parent that it had, and then gets its new one. The merger needs that one as it lands.
      if case .insert(let spot, let records, let motion) = step.edit, motion.keepsItem, motion != .carried,
        let next = reparenting(of: records, after: number)
      {
        (step.edit, step.lineage) = (.insert(spot, [steps[next].edit.items[1]], motion), steps[next].lineage)
        folded = next
      }
      try step.edits(base: base).forEach(body)
    }
  }

  private func reparenting(of landed: [Record], after number: Int) -> Int? {
    let next: Int? = steps[(number + 1)...].firstIndex {
      if case .insert(_, _, .carried) = $0.edit { false } else { true }
    }
    guard let next, landed.count == 1, steps[next].list == steps[number].list, steps[next].edit.reparenting != nil,
      steps[next].edit.items[1].id.hasSameBytes(as: landed[0].id)
    else { return nil }
    return next
  }
}

extension RecordedEdit {
  /// What it is about, by the names that `name` gives, each with the part of it that concerns just that.
  fileprivate func parts(naming name: (Target) throws -> Target) throws -> [(Clash.Subject, RecordedEdit)] {
    let holder: Target = try name(Target(list: list.text))
    func part(_ edit: ResolvedEdit) -> RecordedEdit {
      var part: RecordedEdit = .init(list: Key(holder.list), edit: edit, gaps: gaps)
      (part.section, part.lineage) = (section, lineage)
      return part
    }
    func whole(about subject: Part) throws -> [(Clash.Subject, RecordedEdit)] {
      [(Clash.Subject(try name(Target(list: list.text, part: subject))), part(edit))]
    }
    switch edit {
    case .insert(_, _, .carried), .remove(_, _, .carried): return []
    case .insert, .remove:
      return edit.items.map { (Clash.Subject(item: $0.id, of: holder.list), part(edit.naming([$0]))) }
    case .update(_, let old, _): return [(Clash.Subject(item: old.id, of: holder.list), part(edit))]
    case .addSlice(let span): return try whole(about: .slice(span.name))
    case .rename(let old, let new):
      let (from, to): (Target, Target) = try (name(old), name(old).named(new.ownName.text))
      return [(Clash.Subject(to), part(.rename(from: from, to: to)))]
    case .setSection(_, let heading): return try whole(about: .section(heading.id))
    case .setHeader: return try whole(about: .whole)
    default: return []
    }
  }
}

extension Merger {
  /// Whether a move that was overruled has led to the same place as the one that won.
  fileprivate func isMadeGood(_ loss: Loss) throws -> Bool {
    guard let step = loss.remedy.last, case .insert(let spot, let records, .move) = step.edit else { return false }
    let editor: ListEditor = try present.editor(step.list.text)
    guard let index = try editor.table.index(of: records[0].id, in: editor.layout) else { return false }
    let now: (spot: Spot, record: Record) = try editor.outgoingItem(at: index)
    return try now.spot.section == spot.section && now.record.nesting.isUnder(records[0].nesting.parent)
      && step.gaps[0].encloses(now.spot.place, by: places(in: spot.section, of: editor))
  }
}

extension Clash.Reason {
  fileprivate var obstacle: String {
    switch self {
    case .doesNotFit: "was not moved, since its new parent is now below it, or too deep"
    case .overlapped: "was not added, since it would partly overlap another"
    default: "was taken by another edit, so this one could not use the name"
    }
  }
}

extension Target {
  /// The last part of its name.
  package var ownName: Key { Key(section ?? slice ?? list) }
}
