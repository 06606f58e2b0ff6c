/// Reading the steps that `JSONWriter+Steps` has written.
extension RecordedEdit {
  /// It throws for anything that no device would have made, since it comes from outside.
  init(json: JSON) throws {
    let fields: Fields = try .init(json, role: "a step")
    let list: String = try fields.need("list", fields.string)
    try Limits.check(listName: list)
    try self.init(
      list: Key(list), edit: fields.edit(in: list), gaps: fields.array("gaps")?.map(Gap.init(json:)) ?? [])
    if let heading = fields["heading"], let gap = fields["headingGap"] {
      section = try (Heading(json: heading), Gap(json: gap))
    }
    lineage = try fields.array("lineage")?.compactMap(\.string)
    if case .setReferences = edit { formerReferences = try fields.references("old") }
  }

  /// Whether it has all that a merge takes for granted: its gaps, and the values that it writes.
  fileprivate var isFitToMerge: Bool {
    switch edit {
    case .insert(_, let records, let motion):
      gaps.count == 1 && (motion.keepsItem || !records.contains(where: \.isPlaceholder))
    case .remove(_, let records, let motion):
      motion.keepsItem ? motion == .carried || gaps.count == 1 : !records.contains(where: \.isPlaceholder)
    case .update(_, let old, let new):
      old.id.hasSameBytes(as: new.id) && old.isPlaceholder == new.isPlaceholder
        && (!new.isPlaceholder || old.nesting != new.nesting) && (edit.reparenting == nil || gaps.count == 1)
    case .addSection: gaps.count == 1
    case .moveSection, .addSlice: gaps.count == 2
    default: true
    }
  }
}

extension [RecordedEdit] {
  /// Steps that are only to be taken back.
  init(effect json: JSON?) throws { self = try json?.elements?.map(RecordedEdit.init(json:)) ?? [] }

  /// Steps that are to be merged. An item that one lifts must land by a later one, and be left alone until then.
  init(toMerge json: JSON?) throws {
    try self.init(effect: json)
    var lifted: Set<Clash.Subject> = []
    for step in self {
      let items: [Clash.Subject] = step.edit.items.map { Clash.Subject(item: $0.id, of: step.list.text) }
      let isInOrder: Bool =
        switch step.edit {
        case .remove(_, _, let motion) where motion.keepsItem: items.allSatisfy { lifted.insert($0).inserted }
        case .insert(_, _, let motion) where motion.keepsItem: items.allSatisfy { lifted.remove($0) != nil }
        case .rename, .drop: lifted.isEmpty
        default: lifted.isDisjoint(with: items)
        }
      guard isInOrder, step.isFitToMerge else { throw malformedStep }
    }
    guard lifted.isEmpty else { throw malformedStep }
  }

  /// The lists that they edit or rename to, in order.
  var lists: [Key] {
    var (lists, seen): ([Key], Set<Key>) = ([], [])
    for step in self {
      if seen.insert(step.list).inserted { lists.append(step.list) }
      if case .rename(_, let new) = step.edit, seen.insert(Key(new.list)).inserted { lists.append(Key(new.list)) }
    }
    return lists
  }
}

private var malformedStep: ListDBError { ListDBError(.invalidInput, "a step of the edit is malformed") }

extension Fields {
  fileprivate func edit(in list: String) throws -> ResolvedEdit {
    switch try need("op", string) {
    case "insert": return try .insert(spot(), records(), motion())
    case "remove": return try .remove(spot(), records(), motion())
    case "update":
      guard case let pair = try records(), pair.count == 2 else { throw malformedStep }
      return try .update(spot(), old: pair[0], new: pair[1])
    case "create": return .create
    case "drop": return .drop
    case "setHeader": return .setHeader(old: self["old"], new: self["new"])
    case "addSection": return try .addSection(numbers(1)[0], heading("new"))
    case "removeSection": return try .removeSection(numbers(1)[0], heading("old"))
    case "setSection": return try .setSection(old: heading("old"), new: heading("new"))
    case "moveSection":
      let at: [Int] = try numbers(5)
      return try .moveSection(
        SectionMove(id: section(), from: at[0], to: at[1], start: at[2], newStart: at[3], count: at[4]))
    case "addSlice": return try .addSlice(span())
    case "removeSlice": return try .removeSlice(span())
    case "rename":
      let (old, new): (Target, Target) = try (Target(need("old", string)), Target(need("new", string)))
      guard old.list.hasSameBytes(as: list), try old.named(new.ownName.text) == new else {
        throw malformedStep
      }
      return .rename(from: old, to: new)
    case "setReferences": return try .setReferences(references("new"))
    case let op: throw ListDBError(.invalidInput, "the edit has a step \(quoted(op)), which this version does not know")
    }
  }

  fileprivate func references(_ key: String) throws -> [ListReference] {
    guard let references = self[key].flatMap([ListReference].init(json:)) else { throw malformedStep }
    for reference in references { try reference.validate() }
    return references
  }

  private func numbers(_ count: Int) throws -> [Int] {
    let numbers: [Int] = try need("at", array).compactMap(\.int).filter((0..<1 << 40).contains)
    guard numbers.count == count else { throw malformedStep }
    return numbers
  }

  private func section() throws -> Key { Key(try string("section") ?? "") }
  private func heading(_ key: String) throws -> Heading { try Heading(json: need(key) { self[$0] }) }

  private func spot() throws -> Spot {
    let at: [Int] = try numbers(3)
    return try Spot(section: section(), row: at[0], slot: at[1], index: at[2])
  }

  private func motion() throws -> Motion {
    guard let motion = try Motion(rawValue: int("motion") ?? 0) else { throw malformedStep }
    return motion
  }

  private func records() throws -> [Record] {
    let records: [Record] = try need("items", array).map(Record.init(stepJSON:))
    guard (1...ListEditor.runLength).contains(records.count) else { throw malformedStep }
    return records
  }

  private func span() throws -> SliceSpan {
    let (name, at): (String, [Int]) = try (need("name", string), numbers(4))
    try Limits.check(name: name, "slice name")
    return try SliceSpan(name: Key(name), section: section(), rows: at[0]..<at[0] + at[1], open: at[2], close: at[3])
  }
}

extension Record {
  fileprivate init(stepJSON json: JSON) throws {
    let fields: Fields = try .init(json, role: "an item")
    let (id, depth): (String, Int) = try (fields.need("id", fields.string), fields.int("depth") ?? 0)
    guard (0..<Limits.outlineLevels).contains(depth) else { throw malformedStep }
    let value: JSON? = try fields["value"]?.markedAsLegacy(if: fields.bool("legacy") == true)
    self = try value.map { try Record(id: id, kind: fields.string("kind"), value: $0) } ?? Record(placeholderFor: id)
    nesting = try Nesting(parent: fields.string("parent"), depth: depth, isCollapsed: fields.bool("collapsed") == true)
  }
}

extension Heading {
  init(json: JSON) throws {
    let fields: Fields = try .init(json, role: "a section")
    try self.init(
      id: Key(fields.need("id", fields.string)), header: fields["header"]?.nonNull, footer: fields["footer"]?.nonNull,
      isCollapsed: fields.bool("collapsed") ?? false)
  }
}

extension Gap {
  fileprivate init(json: JSON) throws {
    let fields: Fields = try .init(json, role: "a gap")
    func neighbours(_ key: String) throws -> [Neighbour] {
      guard let all = try fields.array(key) else { return [] }
      guard all.count <= Gap.reach + 1 else { throw malformedStep }
      return try all.map(Neighbour.init(json:))
    }
    guard case let offset = try fields.need("offset", fields.int), (0...Gap.end.offset).contains(offset) else {
      throw malformedStep
    }
    try self.init(
      before: neighbours("before"), after: neighbours("after"), offset: offset,
      leansForward: fields.bool("leansForward") == true)
    followsAnchor = try fields.bool("followsAnchor") == true
  }
}

extension Neighbour {
  fileprivate init(json: JSON) throws {
    func name(_ key: String) -> Key? { json[key]?.string.map(Key.init) }
    let named: Neighbour? =
      json.string.map { .item(Key($0)) } ?? name("sliceStart").map(Self.sliceStart) ?? name("sliceEnd").map(
        Self.sliceEnd)
      ?? name("section").map(Self.section)
    guard let neighbour = json.isNull ? .start : named else { throw malformedStep }
    self = neighbour
  }
}

extension JSON {
  init(keys: some Sequence<ListDBCore.Key>) {
    self = JSONWriter.json { json in json.array { for key in keys { $0.add(string: key.text) } } }
  }

  /// The strings of an array.
  var keys: [ListDBCore.Key]? { elements?.compactMap(\.string).map(ListDBCore.Key.init) }
}
