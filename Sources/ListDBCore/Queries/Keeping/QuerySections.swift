/// Keeps the sections of a query's result, as a ``QueryUpdate`` moves its rows.
struct QuerySections {
  let rules: any QueryRules
  let result: any QueryResult

  /// A section goes with its last item, unless another is about to come.
  func removeEmpty(among touched: [Key], keeping needed: [Key]) throws {
    var passed: Set<Key> = .init(needed)
    for id in touched where passed.insert(id).inserted {
      if let section = try result.section(id), section.range.isEmpty {
        try result.apply(.removeSection(section.index, section.heading))
      }
    }
  }

  func ensure(_ heading: Heading) throws {
    guard try result.section(heading.id) == nil else { return }
    try result.apply(.addSection(position(for: heading, passingOver: result.sectionCount), heading))
  }

  /// Gives some sections the headings that they have in the source and, where `changed` says so, their places too.
  func followSource(in changed: [Key: Bool]) throws {
    guard !changed.isEmpty else { return }
    let (layout, step): (Layout, Int) = (rules.sourceLayout, rules.grouping == .bySection(isReversed: true) ? -1 : 1)
    // In the result's order, so that the section which each is to follow has its place already.
    for position in changed.keys.compactMap(layout.position(ofSection:)).sorted(by: { $0 * step < $1 * step }) {
      let heading: Heading = layout.sections[position].heading
      guard let own = try result.section(heading.id) else { continue }
      if own.heading != heading { try result.apply(.setSection(old: own.heading, new: heading)) }
      guard changed[heading.id] == true else { continue }
      var next: Int = 0
      for earlier in stride(from: position - step, through: step > 0 ? 0 : layout.sections.count - 1, by: -step) {
        guard let shown = try result.section(layout.sections[earlier].heading.id) else { continue }
        next = shown.index + 1
        break
      }
      try result.placeSection(heading.id, before: next)
    }
  }

  /// Gives the result these sections in this order, with the fewest moves. O(sections).
  func arrange(as headings: [Heading]) throws {
    let present: [SectionInfo] = try result.sections()
    let positions: [Key: Int] = .init(present.map { ($0.heading.id, $0.index) }) { $1 }
    let settled: [Int] = longestIncreasingSubsequence(of: headings.compactMap { positions[$0.id] })
    let isSettled: Set<Int> = .init(settled)
    var next: Int = settled.first ?? present.count
    for heading in headings {
      guard let origin = positions[heading.id] else {
        try result.apply(.addSection(next, heading))
        next += 1
        continue
      }
      if !isSettled.contains(origin) { try result.placeSection(heading.id, before: next) }
      if present[origin].heading != heading {
        try result.apply(.setSection(old: present[origin].heading, new: heading))
      }
      next = try result.existingSection(heading.id).index + 1
    }
  }

  /// Where text shares a section with a value of another type, the header, and so the section's place, depend on
  /// whether any such value is in it. `arrivals` has the heading of each row that came or changed.
  func settleHeaders(of touched: [Key], after arrivals: [Heading]) throws {
    guard rules.grouping == .byValue else { return }
    let certain: [Key: Heading] = .init(arrivals.filter { !$0.mayGiveWay }.map { ($0.id, $0) }) { $1 }
    var seen: Set<Key> = []
    for id in touched + arrivals.map(\.id) where seen.insert(id).inserted {
      guard let section = try result.section(id),
        let new = try certain[id] ?? (section.heading.mayGiveWay ? nil : heading(ofRowsIn: section)), new.id == id,
        new != section.heading
      else { continue }
      try result.apply(.setSection(old: section.heading, new: new))
      try result.moveSection(id, to: position(for: new, passingOver: section.index))
    }
  }

  /// Unless types are mixed, the first row tells.
  private func heading(ofRowsIn section: SectionInfo) throws -> Heading? {
    var heading: Heading?
    for row in 0..<section.count {
      heading = try rules.heading(ofShown: result.keys(at: row..<row + 1, in: section.heading.id)[0])
      if heading?.mayGiveWay == false { break }
    }
    return heading
  }

  /// Counted without the section at `own`.
  private func position(for heading: Heading, passingOver own: Int) throws -> Int {
    let count: Int = try result.sectionCount
    return try (0..<count - (own < count ? 1 : 0)).partitionPoint { position in
      try rules.precedes(heading, result.section(at: position < own ? position : position + 1).heading)
    }
  }
}
