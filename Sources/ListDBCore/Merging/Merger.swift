/// Applies ``Edit``s to the present, where others may have written since they were made. If nobody has, the result is
/// exactly what their author meant.
///
/// It has two steps:
/// 1. `Merger+Rebasing` reads what has happened since an edit's base, and brings its names and its gap up to date.
/// 2. ``apply(_:within:)`` finds the edit's subjects and compares them with its base. Where both sides have changed the
///    same thing, that is a ``Clash``, which the policy settles. The rest goes to the ``ListEditor``.
///
/// `Merger+Items` and `Merger+Structure` have the actions, and `Merger+Sequences` what depends on several edits at once. What an outline
/// adds is in `Merger+StaleOutlines` and `Merger+RecordedOutlines`, and what a device's edits add in the folder `Offline`.
package final class Merger {
  /// The items that an edit applies to: those of its target, or of an unnamed slice in that.
  package struct Site {
    package var part: Part
    /// Flat indices, or `nil` if the part does not exist.
    package let range: Range<Int>?
    var isUnnamedSlice: Bool = false

    package init(unnamedSliceAt range: Range<Int>, in part: Part) {
      (self.part, self.range, isUnnamedSlice) = (part, range, true)
    }

    package init(_ part: Part, of editor: ListEditor) {
      (self.part, range) = (part, editor.layout.region(of: part)?.range)
    }
  }

  /// All that it has met, in order, whichever side won.
  package private(set) var clashes: [Clash] = []
  /// Under ``ClashPolicy/laterWins``, what others had written and the edits have overruled.
  var losses: [Loss] = []
  /// Names that edits could not bring back, because someone else has taken them. What bears them is not theirs to touch.
  package var takenNames: Set<Clash.Subject> = []
  /// Items whose edits are passed over, because they would break a reference.
  package var spared: Set<Clash.Subject> = []

  /// Set if a move may give an item a parent, so that even a flat list has to be treated as an outline.
  var movesMayNest: Bool = false

  let present: any Present
  let policy: ClashPolicy
  var history: History = .init()
  var sequence: SequenceState = .init()
  var subtrees: SubtreeState = .init()

  package init(into present: any Present, onClash policy: ClashPolicy) {
    (self.present, self.policy) = (present, policy)
  }

  /// Applies an edit that has been rebased, or has no base.
  package func apply(_ edit: Edit, within slice: Site? = nil) throws {
    if try policy != .editWins && present.source(ofQuery: edit.target.list) != nil {
      return try report(.madeQuery, of: Clash.Subject(Target(list: edit.target.list)))
    }
    try finishSubtreeMove(before: edit)
    if slice == nil { try restoreSection(for: edit) }
    switch edit.action {
    case .rename(let name): return try rename(edit.target, to: name)
    case .move(let items, let origin, let base): return try move(items, from: origin, base: base, by: edit, to: slice)
    case .references(let old, let new): return try changeReferences(from: old, to: new, by: edit)
    case .lift(let items) where policy == .laterWins: try fetchFromOtherLists(items, for: edit)
    default: break
    }
    try present.edit(edit.target.list) { editor in
      let site: Site = try slice ?? site(of: edit.target, in: editor)
      switch edit.action {
      case .insert(let items, let ifExists): try insert(items, ifExists: ifExists, by: edit, at: site, with: editor)
      case .update(let updates): try update(updates, by: edit, at: site, with: editor)
      case .remove(let items): try remove(items, by: edit, at: site, with: editor)
      case .fold(let items, let isCollapsed): try fold(items, isCollapsed, by: edit, at: site, with: editor)
      case .nest(let item, let parent): subtrees.nesting = (item, parent, edit)
      case .removeAll(let isUnwanted): try editor.remove(in: site.range ?? 0..<0, where: isUnwanted)
      case .lift(let items): try lift(items, by: edit, with: editor)
      case .land(let items): try land(items, by: edit, with: editor)
      case .reload(let contents): try reload(contents, by: edit, at: site, with: editor)
      case .set(let attribute, let value, let base):
        try set(attribute, to: value, base: base, of: edit.target, with: editor)
      case .create:
        if editor.layout.exists { takenNames.insert(Clash.Subject(edit.target)) } else { try editor.emit(.create) }
      case .drop: try drop(edit.target, with: editor)
      case .addSection(let heading): try addSection(heading, by: edit, with: editor)
      case .moveSection(let origin): try moveSection(from: origin, by: edit, with: editor)
      case .removeSection(let base): try removeSection(edit.target, base: base, with: editor)
      case .addSlice(let name, let end): try addSlice(name, upTo: end, by: edit, at: site, with: editor)
      case .removeSlice: try removeSlice(edit.target, with: editor)
      case .rename, .move, .references: break
      }
    }
  }

  /// Notes a clash, and says whether the edit is to have its way.
  func editWins(despite reason: Clash.Reason, of subject: Clash.Subject) throws -> Bool {
    let clash: Clash = .init(subject: subject, reason: reason)
    clashes.append(clash)
    if case .refuse(let intent) = policy { throw ListDBError(.conflict, "cannot \(intent): \(clash)") }
    return policy != .presentWins
  }

  /// Notes a clash that the edit cannot win.
  func report(_ reason: Clash.Reason, of subject: Clash.Subject) throws {
    _ = try editWins(despite: reason, of: subject)
  }

  /// For something that was to be added, and whose name is taken.
  func reportTaken(_ subject: Clash.Subject) throws {
    try report(.taken, of: subject)
    takenNames.insert(subject)
  }

  func merge(_ part: String, of subject: Clash.Subject, base: JSON?, new: JSON?, present: JSON?) throws -> JSON? {
    try ThreeWayMerge.run(base: base, new: new, present: present) { [self] path in
      try editWins(despite: .changed(part: part, path: path), of: subject)
    }
  }

  /// A name that has become a query's no longer stands for the list.
  func exists(_ target: Target) throws -> Bool {
    try present.source(ofQuery: target.list) == nil && present.editor(target.list).layout.region(of: target.part) != nil
  }

  func site(of target: Target, in editor: ListEditor) throws -> Site {
    let site: Site = .init(target.part, of: editor)
    // A query makes its own sections, so one that has gone cannot be brought back for an item.
    let isLostByQuery: Bool = try site.range == nil && present.source(ofQuery: target.list) != nil
    return isLostByQuery ? Site(.whole, of: editor) : site
  }
}
