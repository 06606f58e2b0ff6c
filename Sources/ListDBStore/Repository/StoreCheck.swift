/// Verifies a store inside one read transaction, and names what is broken.
final class StoreCheck {
  private let session: Session
  private let audit: TableAudit
  private var problems: [String] = []
  private var nodeCount: Int = 0
  private var itemCount: Int = 0
  private var queryRowCount: Int = 0

  private static let problemLimit: Int = 100

  init(session: Session) {
    self.session = session
    audit = TableAudit(db: session.db)
  }

  func run() throws -> [String] {
    try attempt("SQLite") { try audit.forEachIntegrityProblem { note("SQLite: \($0)") } }
    try attempt("the store") {
      try session.refresh()
      let names: [Key] = try session.listTable.names()
      for name in names { try attempt("list \(quoted(name.text))") { try checkList(name) } }
      if problems.isEmpty { try checkForStrayRows() }
      let references: ReferenceSet = try session.references()
      try attempt("the references") { try checkLinks(of: references) }
      for (name, text) in try session.catalogTable.queries() {
        try attempt("query \(quoted(name))") {
          try checkQuery(StoredQuery(name: name, text: text, references: references))
        }
      }
      try attempt("the search index", checkSearchIndex)
      try attempt("the history", checkFormerItems)
      try attempt("the feed") { try checkFeed(of: names) }
    }
    return problems
  }

  private func note(_ problem: String) {
    if problems.count < StoreCheck.problemLimit { problems.append(problem) }
  }

  private func attempt(_ subject: String, _ body: () throws -> Void) throws {
    do {
      try body()
    } catch let error as ListDBError
      where [.corrupt, .invalidInput, .limitExceeded, .historyUnavailable].contains(error.code)
    {
      let prefix: String = ListDBError.corrupt("").message
      note("\(subject): \(error.message.dropFirst(error.code == .corrupt ? prefix.count : 0))")
    }
  }

  private func checkList(_ name: Key) throws {
    let list: Session.List = try session.list(name.text)
    for section in list.editor.layout.sections {
      try attempt("list \(quoted(name.text)), section \(quoted(section.heading.id.text))") {
        try list.rows.tree.checkInvariants(under: list.rows.root(of: section.heading.id)) { node in
          nodeCount += 1
          try session.nodes.trimCache()
          guard node.height == 0 else { return }
          try list.rows.contents.groupRoot == nil
            ? checkItems(inLeaf: node, of: list.rows) : checkRows(inLeaf: node, of: list.rows)
        }
        if list.editor.layout.isOutline { try checkOutline(of: section.heading.id, in: list) }
      }
    }
    guard list.rows.contents.groupRoot != nil else { return }
    let rows: QueryRows = .init(of: list.rows)
    try rows.checkGroupTree { _ in nodeCount += 1 }
    let sections: [SectionInfo] = list.editor.layout.sectionInfos
    guard try rows.sectionCount == sections.count, try sections.allSatisfy({ try rows.section($0.heading.id) == $0 })
    else {
      throw ListDBError.corrupt("its sections are not where its tree of sections has them")
    }
  }

  /// Each row must stand under the parent that it names, and the order tree must have its level.
  private func checkOutline(of section: Key, in list: Session.List) throws {
    let (range, root): (Range<Int>, Int) = (
      list.editor.layout.indices(of: .section(section)), try list.rows.root(of: section)
    )
    var ancestors: [String] = []
    try list.editor.forEachRun(in: range, allowingDamage: true) { spot, records in
      for (row, record) in zip(spot.row..., records) {
        let (leaf, offset): (OrderNode, Int) = try list.rows.tree.leaf(at: row, under: root)
        let level: OutlineSummary = leaf.summary(at: offset)
        let depth: Int = .init(level.firstDepth)
        ancestors.removeLast(max(0, ancestors.count - depth))
        guard ancestors.count == depth, level == record.nesting.level, record.nesting.isUnder(ancestors.last) else {
          throw ListDBError.corrupt("item \(quoted(record.id)) does not stand under its parent, or at its level")
        }
        ancestors.append(record.id)
      }
    }
  }

  private func checkRows(inLeaf node: OrderNode, of query: ListRows) throws {
    queryRowCount += node.children.count
    for key in node.children where try query.leaf(of: key) != node.id {
      throw ListDBError.corrupt("a row (key \(key)) is not where the order tree has it")
    }
  }

  private func checkFormerItems() throws {
    var damaged: [String] = []
    try session.items.visitFormer(Int.min...Int.max) { row in
      if !row.isSound { damaged.append(row.record.id) }
      return damaged.count < Self.problemLimit
    }
    for id in damaged { note(ItemRows.damage(toFormer: id)) }
  }

  private func checkItems(inLeaf node: OrderNode, of rows: ListRows) throws {
    for key in node.children {
      itemCount += 1
      guard let item = try audit.item(key) else {
        throw ListDBError.corrupt("the order tree has an item (key \(key)) that is missing")
      }
      if item.list != rows.id || item.leaf != node.id {
        note("item \(quoted(item.id)) is not where the order tree has it")
      }
      if !item.isFoundByID { note("item \(quoted(item.id)) cannot be found by its id") }
    }
    try session.items.visit(node.children) { row in
      if !row.isSound {
        note("item \(quoted(row.record.id)) of list \(quoted(rows.name)) does not match its checksum")
      } else if (try? JSON(bytes: row.item.value)) == nil {
        note("the value of item \(quoted(row.record.id)) is not JSON")
      } else if !row.item.nesting.isEmpty && !rows.contents.isOutline {
        note("item \(quoted(row.record.id)) is nested in list \(quoted(rows.name)), which is no outline")
      }
      return true
    }
  }

  private func checkQuery(_ query: StoredQuery) throws {
    // It is right up to its first alarm, whether or not that is due.
    let (schedule, change): (AlarmSchedule, Double) = try (
      AlarmSchedule(in: session), session.alarms.earliestChange(in: query.name) ?? .infinity
    )
    let (evaluator, source): (QueryEvaluator, Session.List) = try (
      query.evaluator(at: min(schedule.now, change.nextDown)), session.list(query.source)
    )
    guard try session.alarms.time(of: AlarmTable.rebuild, in: query.name) == nil,
      !(schedule.isSetBack && evaluator.usesClock)
    else { return }
    let (rules, list): (StoredQueryRules, Session.List) = try (
      .init(of: evaluator, from: source), session.list(query.name)
    )
    let difference: String? =
      if let totals = TotalsUpdate(of: list, by: evaluator, from: source.editor) { try totals.firstDifference() } else {
        try QueryUpdate(of: StoredResult(list, in: nil), by: rules).firstDifference(
          from: rules.freshResult(), in: source)
      }
    if let difference { throw ListDBError.corrupt("\(difference); remove the query and add it again") }
  }

  private func checkLinks(of references: ReferenceSet) throws {
    var linkCount: Int = 0
    for reference in references.all {
      var missingCount: Int = 0
      try session.forEachID(in: reference.definition) { key, id in
        if try session.referenceTable.hasLink(from: key, to: id, in: reference.id) {
          linkCount += 1
        } else {
          missingCount += 1
        }
        if try !session.has(id, in: reference.definition.target) {
          note(try session.danglingError(from: key, to: id, in: reference.definition).message)
        }
      }
      guard missingCount > 0 else { continue }
      note(
        "the reference \(reference.definition.field) of \(quoted(reference.definition.list)) lacks \(counted(missingCount, "link")); "
          + "remove it and add it again")
    }
    let strays: Int = try session.referenceTable.linkCount() - linkCount
    if strays > 0 { note("the table links has \(counted(strays, "row")) that nothing refers to") }
  }

  private func checkSearchIndex() throws {
    let lists: [Session.List] = try session.catalogTable.indexes().map { try session.list($0.list) }
    guard !lists.isEmpty else { return }
    let table: SearchTable = .init(db: session.db)
    for list in lists {
      let scope: SearchScope = try session.catalogTable.indexScope(of: list.rows.name) ?? .wholeValue
      guard case let stale = try table.countStale(of: list.rows, in: scope), stale > 0 else { continue }
      note(
        "the search index of list \(quoted(list.rows.name)) is wrong about \(counted(stale, "item")); "
          + "remove it and add it again")
    }
    let strays: Int = try table.count() - lists.map(\.editor.layout.count).reduce(0, +)
    if strays > 0 { note("the table search_terms has \(counted(strays, "row")) that nothing refers to") }
  }

  private func checkForStrayRows() throws {
    for (table, count) in try audit.strayRows(besidesItems: itemCount, queryRows: queryRowCount, nodes: nodeCount)
    where count > 0 {
      note("the table \(table) has \(counted(count, "row")) that nothing refers to")
    }
  }

  /// Walks the whole feed backwards, undoing each edit on the lists' layouts.
  private func checkFeed(of names: [Key]) throws {
    let base: FeedTable.Mark = try session.feed.base().mark
    let head: Int = session.head.cursor.revision
    guard try audit.commitsRun(after: base.cursor.revision, through: head) else {
      throw ListDBError.corrupt("its commits do not follow revision \(base.cursor.revision), where it starts")
    }
    var layouts: [Key: Layout] = [:]
    var latest: [Key: Int] = [:]
    for name in names {
      guard let list = try? session.list(name.text) else { continue }
      (layouts[name], latest[name]) = (list.editor.layout, list.rows.revision)
    }
    var laterBytes: Int = .max
    for revision in stride(from: head, to: base.cursor.revision, by: -1) {
      guard let commit = try session.feed.commit(revision) else { throw FeedTable.gap(at: revision) }
      guard commit.totalBytes < laterBytes, commit.totalBytes > base.totalBytes else {
        throw ListDBError.corrupt("revision \(revision) has the wrong size")
      }
      laterBytes = commit.totalBytes
      for (name, previous) in commit.lists {
        guard latest[name] == revision || (latest[name] == nil && names.contains(name)) else {
          throw ListDBError.corrupt(
            "list \(quoted(name.text)) does not lead back to revision \(revision), which changed it")
        }
        if latest[name] != nil { latest[name] = previous }
      }
      let edited: Set<Key> = .init(commit.editedLists.map(\.name))
      try session.feed.forEachEdit(of: commit, reversed: true) { name, edit in
        for key in edited.contains(name) ? edit.retiredKeys : [] where try !session.items.isRetired(key, by: revision) {
          throw ListDBError.corrupt("an item that revision \(revision) overwrote or removed is missing")
        }
        guard (try? layouts[name]?.apply(edit.inverse)) != nil || layouts[name] == nil else {
          throw ListDBError.corrupt(
            "revision \(revision) does not fit the sections and slices of list \(quoted(name.text))")
        }
      }
    }
    for (name, revision) in latest where revision > base.cursor.revision {
      note("list \(quoted(name.text)) claims revision \(revision), which did not change it")
    }
  }
}

extension FeedEdit {
  fileprivate var retiredKeys: [ItemKey] {
    switch self {
    case .remove(_, let keys, let motion) where !motion.keepsItem: keys
    case .update(_, let old, _): [old]
    default: []
    }
  }
}
