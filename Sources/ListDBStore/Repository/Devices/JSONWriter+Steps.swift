/// The steps of a device's edit as JSON, which is how an outbox keeps them, a home gets them, and a conflict has them.
extension JSONWriter {
  mutating func add(_ key: StaticString? = nil, steps: [RecordedEdit]) {
    array(key) { json in for step in steps { json.object { $0.addMembers(of: step) } } }
  }

  private mutating func addMembers(of step: RecordedEdit) {
    add("list", string: step.list.text)
    switch step.edit {
    case .insert(let spot, let records, let motion): add(op: "insert", at: spot, records, motion)
    case .remove(let spot, let records, let motion): add(op: "remove", at: spot, records, motion)
    case .update(let spot, let old, let new): add(op: "update", at: spot, [old, new], .plain)
    case .create: add(op: "create")
    case .drop: add(op: "drop")
    case .setHeader(let old, let new): add(op: "setHeader", old: old, new: new)
    case .addSection(let position, let new): add(op: "addSection", at: [position], new: new.json)
    case .removeSection(let position, let old): add(op: "removeSection", at: [position], old: old.json)
    case .setSection(let old, let new): add(op: "setSection", old: old.json, new: new.json)
    case .moveSection(let move):
      add(op: "moveSection", section: move.id, at: [move.from, move.to, move.start, move.newStart, move.count])
    case .addSlice(let span): add(op: "addSlice", span)
    case .removeSlice(let span): add(op: "removeSlice", span)
    case .rename(let old, let new):
      add(op: "rename", old: JSON(string: old.description), new: JSON(string: new.description))
    case .setReferences(let new):
      add(
        op: "setReferences", old: JSON(elements: step.formerReferences.map(\.json)),
        new: JSON(elements: new.map(\.json)))
    case .resize, .setOutline: preconditionFailure("no recorder keeps this edit")
    }
    if !step.gaps.isEmpty { array("gaps") { for gap in step.gaps { $0.add(gap: gap) } } }
    if let (heading, gap) = step.section {
      add("heading", json: heading.json)
      add("headingGap", gap: gap)
    }
    if let lineage = step.lineage { array("lineage") { for id in lineage { $0.add(string: id) } } }
  }

  private mutating func add(
    op: String, section: Key? = nil, at numbers: [Int]? = nil, old: JSON? = nil, new: JSON? = nil
  ) {
    add("op", string: op)
    if let section, !section.text.isEmpty { add("section", string: section.text) }
    if let numbers { array("at") { for number in numbers { $0.add(int: number) } } }
    add("old", json: old)
    add("new", json: new)
  }

  private mutating func add(op: String, at spot: Spot, _ records: [Record], _ motion: Motion) {
    add(op: op, section: spot.section, at: [spot.row, spot.slot, spot.index])
    array("items") { for record in records { $0.add(item: record) } }
    add("motion", int: motion == .plain ? nil : motion.rawValue)
  }

  private mutating func add(op: String, _ span: SliceSpan) {
    add(op: op, section: span.section, at: [span.rows.lowerBound, span.rows.count, span.open, span.close])
    add("name", string: span.name.text)
  }

  private mutating func add(item: Record) {
    object { json in
      json.add("id", string: item.id)
      json.add("kind", string: item.kind)
      json.add("value", json: item.isPlaceholder ? nil : item.value)
      json.add("legacy", flag: item.value.isLegacy)
      json.add("parent", string: item.nesting.parent)
      json.add("depth", int: item.nesting.depth > 0 ? item.nesting.depth : nil)
      json.add("collapsed", flag: item.nesting.isCollapsed)
    }
  }

  private mutating func add(_ key: StaticString? = nil, gap: Gap) {
    object(key) { json in
      json.add("before", neighbours: gap.before)
      json.add("after", neighbours: gap.after)
      json.add("offset", int: gap.offset)
      json.add("leansForward", flag: gap.leansForward)
      json.add("followsAnchor", flag: gap.followsAnchor)
    }
  }

  private mutating func add(_ key: StaticString, neighbours: [Neighbour]) {
    guard !neighbours.isEmpty else { return }
    array(key) { json in
      for neighbour in neighbours {
        switch neighbour {
        case .start: json.add(json: JSON.null)
        case .item(let id): json.add(string: id.text)
        case .sliceStart(let name): json.object { $0.add("sliceStart", string: name.text) }
        case .sliceEnd(let name): json.object { $0.add("sliceEnd", string: name.text) }
        case .section(let id): json.object { $0.add("section", string: id.text) }
        }
      }
    }
  }
}

extension [RecordedEdit] {
  var json: JSON { JSONWriter.json { $0.add(steps: self) } }
}

extension Heading {
  fileprivate var json: JSON {
    ["id": JSON(string: id.text), "header": header, "footer": footer, "collapsed": isCollapsed ? true : nil]
  }
}
