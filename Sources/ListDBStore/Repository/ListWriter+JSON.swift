/// Edits as JSON, in the form that `listdb apply` reads.
extension ListWriter {
  /// Applies one edit, such as `{"op":"remove","target":"todo","at":2}`, or an array of them.
  public func apply(_ edits: JSON) throws {
    for edit in edits.elements ?? [edits] { try perform(edit) }
  }

  /// The lists that edits name. Malformed edits name none.
  package static func lists(namedIn edits: JSON) -> [String] {
    let targets: [String] = (edits.elements ?? [edits]).flatMap { [$0["target"], $0["into"]] }.compactMap { $0?.string }
    return targets.map { Target($0).list }
  }

  /// The lists that edits name, with those that a rename or a copy leads to, and that a slice is placed by.
  package static func lists(reachedBy edits: JSON) -> [String] {
    let others: [Target?] = (edits.elements ?? [edits]).flatMap { edit in
      [try? JSONEdit(edit).outcome(), edit["in"]?.string.map { Target($0) }]
    }
    return lists(namedIn: edits) + others.compactMap { $0?.list }
  }

  /// The target whose change tells what edits did, or `nil` if they have several. As on the command line, that is
  /// where a move, a rename or a copy leads to, and the list for an edit of its sections or slices.
  package static func targetToReport(of edits: JSON) -> Target? {
    let targets: [Target?] = (edits.elements ?? [edits]).map { try? JSONEdit($0).outcome() }
    return targets.allSatisfy { $0 == targets[0] } ? targets.first ?? nil : nil
  }

  private func perform(_ json: JSON) throws {
    if let revision = try JSONEdit.revision(revertedBy: json) { return try revert(revision) }
    let edit: JSONEdit = try .init(json)
    let target: Target = edit.target
    if let revision = try edit.fields.cursor("ifRevision") { try require(target.list, unchangedSince: revision) }
    switch edit.operation {
    case .insert: try performInsert(edit)
    case .remove: try apply(Edit(.remove(items(of: edit)), in: target), as: edit)
    case .indent: try indent(references(of: edit), in: target)
    case .outdent: try outdent(references(of: edit), in: target)
    case .fold: try fold(references(of: edit), in: target)
    case .unfold: try unfold(references(of: edit), in: target)
    case .update: try performUpdate(edit)
    case .move: try performMove(edit)
    case .reload: try reload(target, with: edit.newItems(), prune: edit.fields.bool("prune") ?? false)
    case .trim: try trim(target, keepingLast: edit.requiredInt("keepLast"))
    case .create:
      try create(target.wholeList())
      try decorateTarget(of: edit)
    case .drop: try drop(target.wholeList())
    case .setHeader: try setHeader(edit.requiredValue("header").nonNull, of: target)
    case .addSection:
      try addSection(target, at: edit.fields.int("at"))
      try decorateTarget(of: edit)
    case .setSection:
      // This changes nothing, but refuses a target that is not a section, even if the edit sets no field.
      try updateSection(target) { _ in }
      try decorateTarget(of: edit)
    case .moveSection: try moveSection(target, to: edit.requiredInt("to"))
    case .removeSection: try removeSection(target)
    case .addSlice: try performAddSlice(edit)
    case .removeSlice: try removeSlice(target)
    case .undo: try undo(target)
    case .redo: try redo(target)
    case .rename: try rename(target, to: edit.fields.need("to", edit.fields.string))
    case .copy: try copy(target.listToCopy(), to: edit.fields.need("to", edit.fields.string))
    }
  }

  private func performInsert(_ edit: JSONEdit) throws {
    var items: [NewItem] = try edit.newItems()
    if try edit.fields.bool("sections") == false {
      for index in items.indices { items[index].section = nil }
    }
    let place: Edit.Place = .position(try edit.position("at") ?? .end)
    try apply(edit: Edit(.insert(items, ifExists: edit.policy()), in: edit.target, at: place))
  }

  private func performMove(_ edit: JSONEdit) throws {
    let destination: Target? = try edit.otherTarget("into")
    let position: Position = try edit.fields.need("to") { try edit.position($0) ?? destination.map { _ in .end } }
    let action: Edit.Action = .move(try items(of: edit), from: edit.target, base: nil)
    try apply(
      Edit(
        action, in: destination ?? edit.target, at: .position(position), motion: destination == nil ? .move : .transfer),
      as: edit)
  }

  /// For a removal or a move, which may leave the children.
  private func apply(_ edit: Edit, as given: JSONEdit) throws {
    var edit: Edit = edit
    edit.keepsChildren = try given.fields.bool("keepChildren") ?? false
    try apply(edit: edit)
  }

  private func references(of edit: JSONEdit) throws -> [ItemReference] { try items(of: edit).map { .id($0.id) } }

  /// The items that an edit names: by `ids`, or one, or `count` from that one on.
  private func items(of edit: JSONEdit) throws -> [Edit.Item] {
    if let listed = try edit.listedItems() { return try editItems(listed, in: edit.target) }
    let first: ItemReference = try edit.item()
    guard let count = try edit.fields.int("count") else { return try editItems([first], in: edit.target) }
    let start: Int = if case .index(let index) = first { index } else { try item(first, in: edit.target).index }
    let (end, overflows): (Int, Bool) = start.addingReportingOverflow(count)
    guard count >= 0, !overflows else { throw ListDBError(.outOfRange, "the count \(count) is out of range") }
    return try editItems([], ranges: [start..<end], in: edit.target)
  }

  private func performUpdate(_ edit: JSONEdit) throws {
    // A kind of `null` clears it. An edit that sets the kind needs no value.
    let setsKind: Bool = edit.fields["kind"] != nil
    let value: JSON? = setsKind ? edit.fields["value"] : try edit.requiredValue("value")
    let kind: String? = try edit.fields.string("kind")
    let isMerge: Bool = try edit.fields.bool("merge") ?? false
    try Limits.check(value: value)
    let editor: ListEditor = try editor(edit.target.list)
    let index: Int = try editor.index(of: edit.item(), in: edit.target.part)
    // A value that is replaced may be a damaged one.
    let old: Record = try (value == nil || isMerge ? editor.item(at: index) : editor.outgoingItem(at: index)).record
    var new: Record = old
    if let value, isMerge { try new.merge(value) } else if let value { new.value = value }
    if setsKind { new.kind = kind }
    try apply(edit: Edit(.update([(Edit.Item(old, at: index), new)]), in: edit.target))
  }

  private func performAddSlice(_ edit: JSONEdit) throws {
    let (start, end): (Int, Int) = try (edit.requiredInt("start"), edit.requiredInt("end"))
    guard start <= end else { throw ListDBError(.outOfRange, "the slice's start \(start) is after its end \(end)") }
    try addSlice(edit.target, range: start..<end, in: edit.otherTarget("in"))
  }

  /// Sets whichever of the header, the footer and the collapsed flag the edit gives.
  private func decorateTarget(of edit: JSONEdit) throws {
    if let header = edit.fields["header"] { try setHeader(header.nonNull, of: edit.target) }
    if let footer = edit.fields["footer"] { try setFooter(footer.nonNull, of: edit.target) }
    if let isCollapsed = try edit.fields.bool("collapsed") { try setCollapsed(isCollapsed, of: edit.target) }
  }
}
