/// Keeps the sections of a stored query's list, as a ``QueryUpdate`` moves its rows.
struct QuerySections {
  let evaluator: QueryEvaluator
  let source: ListEditor
  let result: ListEditor

  /// A section goes with its last item, unless another is about to come.
  func removeEmpty(among touched: [Key], keeping needed: [Key]) throws {
    let isNeeded: Set<Key> = .init(needed)
    for id in touched where !isNeeded.contains(id) && result.layout.region(of: .section(id))?.range.isEmpty == true {
      try result.removeSection(id)
    }
  }

  func ensure(_ heading: Heading) throws {
    guard result.layout.position(ofSection: heading.id) == nil else { return }
    try result.addSection(heading, at: position(for: heading, passingOver: result.layout.sections.count))
  }

  /// Gives the sections the order and the headings that they have in the source. O(sections).
  func followSource(moving lifted: Set<Key>) throws {
    let shown: [Heading] = source.layout.sections.map(\.heading).filter {
      result.layout.position(ofSection: $0.id) != nil
    }
    let order: [Key] = evaluator.query.group?.isDescending == true ? shown.reversed().map(\.id) : shown.map(\.id)
    if !order.elementsEqual(result.layout.sections.lazy.map(\.heading.id)) {
      try result.arrangeSections(order, prune: false, moving: Set(order.indices.filter { lifted.contains(order[$0]) }))
    }
    for heading in shown { try result.updateSection(heading.id) { $0 = heading } }
  }

  /// Where text shares a section with a value of another type, the header, and so the section's place, depend on
  /// whether any such value is in it. `arrivals` has the heading of each row that came or changed.
  func settleHeaders(of touched: [Key], after arrivals: [Heading]) throws {
    guard evaluator.query.group != nil, !evaluator.keepsSections else { return }
    let certain: [Key: Heading] = .init(arrivals.filter { !$0.mayGiveWay }.map { ($0.id, $0) }) { $1 }
    var seen: Set<Key> = []
    for id in touched + arrivals.map(\.id) where seen.insert(id).inserted {
      guard let region = result.layout.region(of: .section(id)), let current = region.section else { continue }
      let old: Heading = result.layout.sections[current].heading
      guard let new = try certain[id] ?? (old.mayGiveWay ? nil : heading(ofRows: region.range)), new.id == id,
        new != old
      else { continue }
      try result.updateSection(id) { $0 = new }
      try result.moveSection(id, to: position(for: new, passingOver: current))
    }
  }

  /// Unless types are mixed, the first row tells.
  private func heading(ofRows rows: Range<Int>) throws -> Heading? {
    var heading: Heading?
    for index in rows {
      let record: Record = try result.outgoingItem(at: index).record
      heading = record.borrowed { evaluator.heading(of: $0, in: Key(""), of: source.layout) }
      if heading?.mayGiveWay == false { break }
    }
    return heading
  }

  /// Counted without the section at `own`.
  private func position(for heading: Heading, passingOver own: Int) -> Int {
    let key: [UInt8] = evaluator.groupKey(of: heading, in: source.layout)
    let sections: SectionList = result.layout.sections
    return (0..<sections.count - (own < sections.count ? 1 : 0)).partitionPoint { position in
      let other: Heading = sections[position < own ? position : position + 1].heading
      return evaluator.precedes(key, evaluator.groupKey(of: other, in: source.layout))
    }
  }
}
