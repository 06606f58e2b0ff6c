/// Loads a list's ``Layout`` from `lists`, `sections` and `slices`, and writes back the rows that edits changed.
extension ListRows {
  /// Reads the list's own row. `head` is the store's revision.
  func loadSummary(head: Int) throws -> (exists: Bool, header: JSON?) {
    (id, revision) = (nil, 0)
    return try db.sql("SELECT id, revision, dropped, header FROM lists WHERE name = ?").bind(name).first { row in
      id = row.int(0)
      revision = row.isNull(1) ? head : try row.number(1)
      return (row.int(2) == 0, try row.optionalJSON(3))
    } ?? (false, nil)
  }

  func loadLayout(exists: Bool, header: JSON?) throws -> Layout {
    (roots, sectionsByRoot) = ([:], [:])
    var layout: Layout = Layout()
    guard exists else { return layout }
    layout.exists = true
    layout.header = header
    var marks: [Int: [(rank: Int, gap: Int, name: Key)]] = [:]
    try db.sql("SELECT name, section, open_rank, open_gap, close_rank, close_gap FROM slices WHERE list = ?").bind(id)
      .each { row in
        let name: Key = Key(row.text(0))
        marks[row.int(1), default: []] += try [(row.int(2), row.number(3), name), (row.int(4), row.number(5), name)]
      }
    try db.sql(
      """
      SELECT root, position, name, header, footer, collapsed, coalesce((SELECT count FROM nodes WHERE id = root), -1)
      FROM sections WHERE list = ? ORDER BY position
      """
    ).bind(id).each { row in
      let (root, position, count): (Int, Int, Int) = try (row.int(0), row.number(1), row.number(6))
      let heading: Heading = try Heading(
        id: Key(row.text(2)), header: row.optionalJSON(3), footer: row.optionalJSON(4), isCollapsed: row.int(5) != 0)
      guard position == layout.sections.count, count < 1 << 31 else { throw Layout.misfit }
      try layout.apply(.addSection(position, heading))
      var markRow: Int = 0
      let ordered: [(rank: Int, gap: Int, name: Key)] = (marks.removeValue(forKey: root) ?? []).sorted {
        $0.rank < $1.rank
      }
      try layout.fill(
        section: position, count: count,
        marks: ordered.enumerated().map { rank, mark in
          guard mark.rank == rank, mark.gap <= count else { throw Layout.misfit }
          markRow += mark.gap
          return (mark.name, markRow)
        })
      roots[heading.id] = root
      sectionsByRoot[root] = heading.id
    }
    guard marks.isEmpty else { throw Layout.misfit }
    return layout
  }

  func applyToStructure(_ edit: ResolvedEdit, layout: Layout) throws {
    switch edit {
    case .create where id == nil:
      try db.sql("INSERT INTO lists (name, dropped, revision) VALUES (?, 0, 0)").bind(name).run()
      id = db.lastRowID
    case .create, .drop, .setHeader:
      try db.sql("UPDATE lists SET dropped = ?, header = ? WHERE id = ?").bind(layout.exists ? 0 : 1)
        .bind(layout.header?.text).bind(id).run()
    case .insert(let spot, _, _), .remove(let spot, _, _):
      markSlices(ranks: spot.slot..<spot.slot + 1, in: spot.section, layout: layout)
    case .addSection(let position, let heading):
      let root: Int = try tree.store.makeNode(parent: 0, height: 0).id
      roots[heading.id] = root
      sectionsByRoot[root] = heading.id
      markSections(from: position)
    case .removeSection(let position, let heading):
      let root: Int = try root(of: heading.id)
      try tree.store.discard(tree.store.node(root))
      try db.sql("DELETE FROM sections WHERE list = ? AND root = ?").bind(id).bind(root).run()
      roots[heading.id] = nil
      sectionsByRoot[root] = nil
      markSections(from: position)
    case .moveSection(let move):
      markSections(from: min(move.from, move.to))
    case .setSection(_, let new):
      staleSections.insert(new.id)
    case .addSlice(let span), .removeSlice(let span):
      staleSlices.insert(span.name)
      markSlices(ranks: span.open..<Int.max, in: span.section, layout: layout)
    case .update, .witness: break
    }
  }

  func saveLayout(_ layout: Layout) throws {
    guard firstStaleSection != nil || !staleSections.isEmpty || !staleSlices.isEmpty else { return }
    let shifted: Range<Int> = layout.sections.indices.dropFirst(firstStaleSection ?? layout.sections.count)
    for position in Array(shifted) + staleSections.compactMap(layout.position(ofSection:)) {
      let heading: Heading = layout.sections[position].heading
      try db.sql("REPLACE INTO sections VALUES (?, ?, ?, ?, ?, ?, ?)").bind(id).bind(root(of: heading.id)).bind(
        position
      )
      .bind(heading.id.text).bind(heading.header?.text).bind(heading.footer?.text).bind(heading.isCollapsed ? 1 : 0)
      .run()
    }
    for slice in staleSlices {
      guard let handle = layout.sliceHandles[slice] else {
        try db.sql("DELETE FROM slices WHERE list = ? AND name = ?").bind(id).bind(slice.text).run()
        continue
      }
      let span: SliceSpan = layout.span(ofSlice: handle)
      let rows: [Int] = layout.sections[layout.sectionPositions[layout.slices[handle].sectionHandle]].markRows
      func gap(_ rank: Int) -> Int { rows[rank] - (rank == 0 ? 0 : rows[rank - 1]) }
      try db.sql("REPLACE INTO slices VALUES (?, ?, ?, ?, ?, ?, ?)").bind(id).bind(slice.text).bind(
        root(of: span.section)
      )
      .bind(span.open).bind(gap(span.open)).bind(span.close).bind(gap(span.close)).run()
    }
    firstStaleSection = nil
    staleSections = []
    staleSlices = []
  }

  private func markSections(from position: Int) { firstStaleSection = min(position, firstStaleSection ?? position) }

  private func markSlices(ranks: Range<Int>, in section: Key, layout: Layout) {
    guard !layout.sliceHandles.isEmpty, let position = layout.position(ofSection: section) else { return }
    let handles: [Int] = layout.sections[position].markSlices
    for rank in ranks.clamped(to: handles.indices) { staleSlices.insert(layout.slices[handles[rank]].name) }
  }
}
