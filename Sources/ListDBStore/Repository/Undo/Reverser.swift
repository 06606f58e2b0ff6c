/// Applies a ``Reversal`` to the lists as they are now. If they are as its commit left them, the result is exact.
///
/// Each step first looks whether its subject is still as the commit left it. If not, that is a *clash*: a revert fails,
/// and an undo passes over that part, and so keeps what the later edit did. `Reverser+Items` has the steps for items.
final class Reverser {
  /// An item, section or slice of a list, or the list itself.
  struct Subject: Hashable {
    let list: Key
    var name: Neighbour?
  }

  let writer: ListWriter
  /// Names that could not be brought back because someone else has taken them. What bears them now is not ours to touch.
  var taken: Set<Subject>
  /// The ids of items that cannot go back, and so stay where they are: after a removal, and after a move.
  var stranded: (removed: Set<Key>, moved: Set<Key>) = ([], [])
  /// The items that are between the two halves of a move.
  var lifted: Set<Subject> = []
  /// By id, the items that were to be taken out, and had since been changed or removed.
  var altered: [Key: (list: Key, asCommitted: Record, asFound: Record?)] = [:]
  /// The revision that is being reverted, or `nil` for an undo.
  private let revision: Int?

  init(writer: ListWriter, reverting revision: Int? = nil, taken: Set<Subject> = []) {
    (self.writer, self.revision, self.taken) = (writer, revision, taken)
  }

  /// Reverses some commits, which are given newest first.
  func apply(_ reversals: [Reversal]) throws {
    try writer.transaction.wholly {
      for reversal in reversals {
        stranded = ([], [])
        if try reversal.spansLists || !reversal.homes.allSatisfy(isThere) { try findStrandedItems(in: reversal) }
        try reversal.forEachStep(take)
      }
      if !altered.isEmpty { try carryAlterations(in: reversals) }
    }
  }

  /// `subject` names what a later edit has touched, and `fate` says how.
  func clash(_ subject: Subject, _ fate: String) throws {
    guard let revision else { return }
    let part: String =
      switch subject.name {
      case .item(let id): "item \(quoted(id.text)) of "
      case .section(let id): "section \(quoted(id.text)) of "
      case .sliceStart(let name), .sliceEnd(let name): "slice \(quoted(name.text)) of "
      case nil: ""
      }
    throw ListDBError(.conflict, "cannot revert revision \(revision): \(part)list \(quoted(subject.list.text)) \(fate)")
  }

  /// Carries a change over to what a value is now.
  func carry(from old: JSON?, to new: JSON?, over present: JSON?, _ role: String, of subject: Subject) throws -> JSON? {
    try JSON.carry(from: old, to: new, over: present) { path in
      let field: String = path.isEmpty ? role : "field \(quoted(path.joined(separator: ".")))"
      try clash(subject, "has had its \(field) changed since")
    }
  }

  /// A name that has become a query's no longer stands for the list.
  func isThere(_ target: Target) throws -> Bool { try !isQuery(Key(target.list)) && writer.exists(target) }

  private func isQuery(_ name: Key) -> Bool { writer.transaction.session.catalog?.queries[name] != nil }

  private func take(_ step: Reversal.Step) throws {
    guard !isQuery(step.list) else { return try clash(Subject(list: step.list), "has become a query since") }
    if case .rename(let old, let new) = step.edit { return try rename(old, to: new) }
    try writer.edit(step.list.text) { editor in
      switch step.edit {
      case .insert(let spot, let records, let motion):
        try putBack(records, motion, in: spot.section, near: step.surroundings[0], with: editor)
      case .remove(let spot, let records, let motion) where motion.keepsItem:
        try lift(records, motion, from: spot.section, near: step.surroundings[0], with: editor)
      case .remove(_, let records, let motion): try takeOut(records, motion, with: editor)
      case .update(_, let old, let new): try update(from: old, to: new, with: editor)
      case .create, .drop, .setHeader: try changeList(by: step, with: editor)
      case .addSection(_, let heading): try addSection(heading, near: step.surroundings[0], with: editor)
      case .removeSection(_, let heading): try removeSection(heading, with: editor)
      case .setSection(let old, let new): try setSection(from: old, to: new, with: editor)
      case .moveSection(let move):
        try moveSection(move.id, from: step.surroundings[0], to: step.surroundings[1], with: editor)
      case .addSlice(let span): try addSlice(span, between: step.surroundings, with: editor)
      case .removeSlice(let span): try removeSlice(span.name, with: editor)
      case .rename, .witness, .unlisted: break
      }
    }
  }

  private func rename(_ old: Target, to new: Target) throws {
    guard !taken.contains(Subject(old)) else { return }
    guard try isThere(old) else { return try clash(Subject(old), "is gone") }
    guard try !writer.exists(new) else { return try cede(Subject(new)) }
    try writer.rename(old, to: new.section ?? new.slice ?? new.list)
  }

  /// For something that was to come back, and whose name is taken.
  func cede(_ subject: Subject) throws {
    try clash(subject, "has been added again since")
    taken.insert(subject)
  }

  /// A list or section that the commit made stays for as long as anyone else has something in it.
  private func changeList(by step: Reversal.Step, with editor: ListEditor) throws {
    let subject: Subject = .init(list: step.list)
    var layout: Layout { editor.layout }
    switch step.edit {
    case .create: if layout.exists { taken.insert(subject) } else { try editor.emit(.create) }
    case .setHeader(let old, let new) where layout.exists:
      try editor.setHeader(carry(from: old, to: new, over: layout.header, "header", of: subject))
    case .drop where layout.exists:
      if layout.sections.isEmpty && layout.header == nil && !taken.contains(subject) { try editor.emit(.drop) }
    default: try clash(subject, "is gone")
    }
  }
}

/// Sections and slices.
extension Reverser {
  private func addSection(_ heading: Heading, near surroundings: Surroundings, with editor: ListEditor) throws {
    let subject: Subject = editor.subject(.section(heading.id))
    guard editor.layout.exists else { return try clash(Subject(list: subject.list), "is gone") }
    guard editor.layout.position(ofSection: heading.id) == nil else {
      // Its items can still come back, into the section that has its id now.
      taken.insert(subject)
      return
    }
    let bounds: Surroundings.Bounds = surroundings.locate { editor.layout.position(of: $0) }
    try editor.addSection(heading, at: bounds.place(among: editor.layout.sections.count))
  }

  private func removeSection(_ heading: Heading, with editor: ListEditor) throws {
    guard let position = try position(ofOurSection: heading.id, in: editor),
      editor.layout.placeCount(inSection: position) == 0
    else { return }
    if editor.layout.sections[position].heading != heading {
      try clash(editor.subject(.section(heading.id)), "has been changed since")
    }
    try editor.removeSection(heading.id)
  }

  private func setSection(from old: Heading, to new: Heading, with editor: ListEditor) throws {
    guard let position = try position(ofOurSection: old.id, in: editor) else { return }
    let subject: Subject = editor.subject(.section(old.id))
    var heading: Heading = editor.layout.sections[position].heading
    heading.header = try carry(from: old.header, to: new.header, over: heading.header, "header", of: subject)
    heading.footer = try carry(from: old.footer, to: new.footer, over: heading.footer, "footer", of: subject)
    let folds: [JSON] = [old, new, heading].map { JSON(bool: $0.isCollapsed) }
    heading.isCollapsed = try carry(from: folds[0], to: folds[1], over: folds[2], "fold", of: subject) == true
    try editor.updateSection(old.id) { $0 = heading }
  }

  private func moveSection(_ id: Key, from origin: Surroundings, to home: Surroundings, with editor: ListEditor) throws
  {
    guard let position = try position(ofOurSection: id, in: editor) else { return }
    guard origin.locate(by: { editor.layout.position(of: $0) }).enclose(position) else {
      return try clash(editor.subject(.section(id)), "has been moved since")
    }
    let bounds: Surroundings.Bounds = home.locate { editor.layout.position(of: $0).map { $0 > position ? $0 - 1 : $0 } }
    try editor.moveSection(id, to: bounds.place(among: editor.layout.sections.count - 1))
  }

  private func position(ofOurSection id: Key, in editor: ListEditor) throws -> Int? {
    guard !taken.contains(editor.subject(.section(id))) else { return nil }
    if let position = editor.layout.position(ofSection: id) { return position }
    try clash(editor.subject(.section(id)), "is gone")
    return nil
  }

  /// Its marks keep to the items that it had, so that what has come to stand beside those stays outside.
  private func addSlice(_ span: SliceSpan, between marks: [Surroundings], with editor: ListEditor) throws {
    let subject: Subject = editor.subject(.sliceStart(span.name))
    guard editor.layout.sliceHandles[span.name] == nil else { return try cede(subject) }
    guard let position = editor.layout.position(ofSection: span.section) else {
      return try clash(editor.subject(.section(span.section)), "is gone")
    }
    let count: Int = editor.layout.placeCount(inSection: position)
    let start: Int = try locate(marks[0], in: span.section, of: editor).place(among: count, besideNext: true)
    let end: Int = max(start, try locate(marks[1], in: span.section, of: editor).place(among: count))
    guard let found = editor.layout.span(named: span.name, from: start, to: end, inSection: position) else {
      return try clash(subject, "would partly overlap another")
    }
    try editor.emit(.addSlice(found))
  }

  private func removeSlice(_ name: Key, with editor: ListEditor) throws {
    let subject: Subject = editor.subject(.sliceStart(name))
    guard !taken.contains(subject) else { return }
    guard editor.layout.sliceHandles[name] != nil else { return try clash(subject, "is gone") }
    try editor.removeSlice(name)
  }
}

extension Reverser.Subject {
  fileprivate init(_ target: Target) {
    let name: Neighbour? = target.section.map { .section(Key($0)) } ?? target.slice.map { .sliceStart(Key($0)) }
    self.init(list: Key(target.list), name: name)
  }
}

extension ListEditor {
  func subject(_ name: Neighbour) -> Reverser.Subject { Reverser.Subject(list: Key(self.name), name: name) }
}

extension Layout {
  fileprivate func position(of neighbour: Neighbour) -> Int? {
    if case .section(let id) = neighbour { position(ofSection: id) } else { nil }
  }
}
