/// Loads a list's ``Layout`` from `lists`, `sections` and `slices`, and writes back the rows that edits changed.
extension ListRows {
  /// Reads the list's own row. `head` is the store's revision.
  func loadSummary(head: Int) throws {
    (contents.id, contents.groupRoot, contents.source, revision, exists, header) = (nil, nil, nil, 0, false, nil)
    contents.isOutline = false
    try db.sql(
      """
      SELECT id, revision, dropped, header, group_root, (SELECT source FROM queries WHERE group_root NOTNULL AND name = ?1), outline
      FROM lists WHERE name = ?1
      """
    ).bind(name).each { row in
      contents.id = row.int(0)
      revision = row.isNull(1) ? head : try row.number(1)
      (exists, header) = (row.int(2) == 0, try row.optionalJSON(3))
      contents.groupRoot = row.isNull(4) ? nil : row.int(4)
      contents.source = row.optionalText(5).map { Target($0).list }
      contents.isOutline = row.int(6) != 0
    }
    contents.inclusion = contents.groupRoot == nil ? nil : try InclusionTable(db: db).inclusion(of: name, at: nil)
  }

  /// Writes the list's own row, and makes it if there is none.
  func saveSummary() throws {
    if id == nil {
      try db.sql("INSERT INTO lists (name, dropped, revision) VALUES (?, 0, 0)").bind(name).run()
      contents.id = db.lastRowID
    }
    try db.sql("UPDATE lists SET dropped = ?, header = ?, group_root = ?, outline = ? WHERE id = ?").bind(
      exists ? 0 : 1
    )
    .bind(header?.storedText).bind(contents.groupRoot).bind(contents.isOutline ? 1 : 0).bind(id).run()
  }

  /// Gives all that it has to a list of another name, which does not exist, and is left as if it had been dropped.
  func rename(to new: ListRows) throws {
    // If that list was dropped in this transaction, the rows of its slices are still there.
    if let replaced = new.id { try db.sql("DELETE FROM slices WHERE list = ?").bind(replaced).run() }
    try db.sql("DELETE FROM lists WHERE name = ?").bind(new.name).run()
    try db.sql("UPDATE lists SET name = ?, revision = NULL WHERE id = ?").bind(new.name).bind(id).run()
    try db.sql("INSERT INTO lists (name, dropped) VALUES (?, 1)").bind(name).run()
    new.contents = exchange(&contents, with: Contents(id: db.lastRowID))
    (new.exists, new.header, exists, header) = (true, header, false, nil)
  }

  func renameSection(_ old: Key, to new: Key) throws {
    try setRoot(root(of: old), of: new)
    contents.roots[old] = nil
    contents.staleSections.insert(new)
  }

  /// `nil` for a section that has been removed.
  func setRoot(_ root: Int?, of section: Key) {
    if let old = exchange(&contents.roots[section], with: root) { contents.sectionsByRoot[old] = nil }
    if let root { contents.sectionsByRoot[root] = section }
  }

  func loadLayout() throws -> Layout {
    (contents.roots, contents.sectionsByRoot) = ([:], [:])
    var layout: Layout = Layout()
    guard exists else { return layout }
    layout.exists = true
    (layout.header, layout.isOutline) = (header, contents.isOutline)
    var marks: [Int: [(rank: Int, gap: Int, name: Key)]] = [:]
    try db.sql("SELECT name, section, open_rank, open_gap, close_rank, close_gap FROM slices WHERE list = ?").bind(id)
      .each { row in
        let name: Key = Key(row.text(0))
        marks[row.int(1), default: []] += try [(row.int(2), row.number(3), name), (row.int(4), row.number(5), name)]
      }
    for (position, (root, heading, count)) in try loadSections().enumerated() {
      try layout.apply(FeedEdit.addSection(position, heading))
      var markRow: Int = 0
      let ordered: [(rank: Int, gap: Int, name: Key)] = (marks.removeValue(forKey: root) ?? []).sorted {
        $0.rank < $1.rank
      }
      try layout.fill(
        section: position, count: count,
        marks: ordered.enumerated().map { rank, mark in
          guard mark.rank == rank else {
            throw damage("the slices of section \(quoted(heading.id.text)) skip or repeat a rank")
          }
          guard mark.gap <= count else {
            throw damage("slice \(quoted(mark.name.text)) reaches past the end of its section")
          }
          markRow += mark.gap
          return (mark.name, markRow)
        })
      setRoot(root, of: heading.id)
    }
    if let stray = marks.values.first?.first {
      throw damage("slice \(quoted(stray.name.text)) is in a section that is missing")
    }
    return layout
  }

  /// The sections in order. Each row names the next, so they must make one chain that passes through them all.
  private func loadSections() throws -> [(root: Int, heading: Heading, count: Int)] {
    var rows: [Int: (next: Int, heading: Heading, count: Int)] = [:]
    // Every root but the first is also some section's next, and so cancels out.
    var root: Int = 0
    try db.sql(
      """
      SELECT root, next, name, header, footer, collapsed, coalesce((SELECT count FROM nodes WHERE id = root), -1)
      FROM sections WHERE list = ?
      """
    ).bind(id).each { row in
      rows[row.int(0)] = try (row.int(1), row.heading(from: 2), row.number(6))
      root ^= row.int(0) ^ row.int(1)
    }
    var sections: [(root: Int, heading: Heading, count: Int)] = []
    while root != 0, let row = rows.removeValue(forKey: root) {
      guard row.count < 1 << 31 else {
        throw damage("section \(quoted(row.heading.id.text)) claims to have \(row.count) items")
      }
      sections.append((root, row.heading, row.count))
      root = row.next
    }
    guard root == 0, rows.isEmpty else { throw damage("the sections do not follow each other in one chain") }
    return sections
  }

  func applyToStructure(_ edit: ResolvedEdit, layout: Layout) throws {
    switch edit {
    case .create, .drop, .setHeader, .setOutline:
      (exists, header, contents.isOutline) = (layout.exists, layout.header, layout.isOutline)
      try saveSummary()
    case .insert(let spot, _, _), .remove(let spot, _, _):
      markSlices(ranks: spot.slot..<spot.slot + 1, in: spot.section, layout: layout)
    case .addSection(let position, let heading):
      let root: Int = try nodes.makeNode(parent: 0, height: 0).id
      setRoot(root, of: heading.id)
      markSections(at: [position - 1, position], layout: layout)
    case .removeSection(let position, let heading):
      let root: Int = try root(of: heading.id)
      try nodes.discard(nodes.node(root))
      try db.sql("DELETE FROM sections WHERE list = ? AND root = ?").bind(id).bind(root).run()
      setRoot(nil, of: heading.id)
      markSections(at: [position - 1], layout: layout)
    case .moveSection(let move):
      // The section, the one that is before it now, and the one that was.
      markSections(at: [move.to, move.to - 1, move.from < move.to ? move.from - 1 : move.from], layout: layout)
    case .setSection(_, let new):
      contents.staleSections.insert(new.id)
    case .addSlice(let span), .removeSlice(let span):
      contents.staleSlices.insert(span.name)
      markSlices(ranks: span.open..<Int.max, in: span.section, layout: layout)
    case .update, .resize, .rename, .setReferences: break
    }
  }

  func saveLayout(_ layout: Layout) throws {
    guard !contents.staleSections.isEmpty || !contents.staleSlices.isEmpty else { return }
    for position in contents.staleSections.compactMap(layout.position(ofSection:)).sorted() {
      let heading: Heading = layout.sections[position].heading
      let next: Int = position + 1 < layout.sections.count ? try root(of: layout.sections[position + 1].heading.id) : 0
      try db.sql("REPLACE INTO sections VALUES (?, ?, ?, ?, ?, ?, ?, NULL)").bind(id).bind(root(of: heading.id)).bind(
        next
      )
      .bind(heading.id.text).bind(heading.header?.storedText).bind(heading.footer?.storedText).bind(
        heading.isCollapsed ? 1 : 0
      )
      .run()
    }
    for slice in contents.staleSlices {
      guard let handle = layout.sliceHandles[slice] else {
        try db.sql("DELETE FROM slices WHERE list = ? AND name = ?").bind(id).bind(slice.text).run()
        continue
      }
      let span: SliceSpan = layout.span(ofSlice: handle)
      let rows: [Int] = layout.sections[handle: layout.slices[handle].sectionHandle].markRows
      func gap(_ rank: Int) -> Int { rows[rank] - (rank == 0 ? 0 : rows[rank - 1]) }
      try db.sql("REPLACE INTO slices VALUES (?, ?, ?, ?, ?, ?, ?)").bind(id).bind(slice.text).bind(
        root(of: span.section)
      )
      .bind(span.open).bind(gap(span.open)).bind(span.close).bind(gap(span.close)).run()
    }
    contents.staleSections = []
    contents.staleSlices = []
  }

  private func markSections(at positions: [Int], layout: Layout) {
    for position in positions where position >= 0 {
      contents.staleSections.insert(layout.sections[position].heading.id)
    }
  }

  private func markSlices(ranks: Range<Int>, in section: Key, layout: Layout) {
    guard !layout.sliceHandles.isEmpty, let position = layout.position(ofSection: section) else { return }
    let handles: [Int] = layout.sections[position].markSlices
    for rank in ranks.clamped(to: handles.indices) { contents.staleSlices.insert(layout.slices[handles[rank]].name) }
  }
}

extension SQLRow {
  /// A section's name, header, footer and fold, in four columns.
  func heading(from column: Int32) throws -> Heading {
    try Heading(
      id: Key(text(column)), header: optionalJSON(column + 1), footer: optionalJSON(column + 2),
      isCollapsed: int(column + 3) != 0)
  }
}
