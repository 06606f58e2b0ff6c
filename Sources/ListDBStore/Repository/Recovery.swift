/// Builds a new store from what can be salvaged of another, and notes all that it cannot copy as it was.
final class Recovery {
  private let salvage: Salvage
  private var order: SalvagedOrder
  private var report: RecoveryReport = .init()
  /// The items of the list being copied that could not be, by key, each with its id if its row gave that.
  private var lost: [Int: String?] = [:]

  init(from salvage: Salvage) throws {
    self.salvage = salvage
    order = try SalvagedOrder(from: salvage)
  }

  /// `path` is an empty file, which becomes a store as a backup is: without a WAL.
  func fill(storeAt path: String) throws -> RecoveryReport {
    let store: ListStore = try .init(path: path)
    if let retention = try salvage.retention() {
      try store.setRetention(commits: retention.commits, bytes: retention.bytes)
    }
    try store.restart(at: salvage.revision() ?? 0, as: salvage.identity())
    try store.write { writer in
      // The store is copied as it is, with any UUID that it has in both cases.
      writer.transaction.mayEditCopies = true
      let (queries, indexes): ([(name: String, text: QueryText)], [(list: String, fields: String)]) =
        try salvage.catalog()
      try copyLists(to: writer, except: Set(queries.map { Key($0.name) }))
      for reference in try salvage.references() { try addReference(reference, to: writer) }
      for (name, text) in queries where !Target(list: name).isAutomaticQuery { try addQuery(name, text, to: writer) }
      for (list, fields) in indexes where (try? writer.exists(Target(list: list))) == true {
        try writer.addSearchIndex(
          Target(list: list), of: (try? SearchScope([ListField](parsing: fields)))?.fields ?? [])
      }
      for (name, value) in try salvage.bookmarks() {
        guard let value, name.hasPrefix(ListConflict.bookmarkPrefix) || (try? Limits.check(value: value)) != nil else {
          report.problems.append("the bookmark \(quoted(name)) is lost")
          continue
        }
        writer.transaction.bookmarks.values[Key(name)] = value
        if name.hasPrefix(OutboxState.bookmarkPrefix), let state = try? OutboxState(value) {
          let replica: String = .init(name.dropFirst(OutboxState.bookmarkPrefix.count))
          report.problems += try salvage.copyOutbox(of: replica, in: state, to: writer)
        }
      }
    }
    // A copy may have lost items, which no later commit of its source would bring.
    try store.write { writer in
      for (name, _) in try writer.bookmarks(withPrefix: ReplicaProgress.bookmarkPrefix) {
        try? writer.requireSnapshot(for: name)
      }
    }
    // Undoing that commit would empty the store.
    try store.compact(keepingCommits: 0)
    try store.closeAsOneFile()
    report.problems += salvage.damagedTables.map { "part of the table \($0) cannot be read" }
    if let cutOff = salvage.cutOff, case let count = cutOff.items.count + cutOff.nodes.count, count > 0 {
      report.problems.append(
        "\(counted(count, "row")) had to be taken from pages that were cut off, and may lack the last changes")
    }
    return report
  }

  /// Its rule is for items that someone has removed, and must not add to the loss. So it is left out if any id dangles.
  private func addReference(_ reference: ListReference, to writer: ListWriter) throws {
    let (session, problemCount): (Session, Int) = (try writer.session(), report.problems.count)
    let isSound: Bool = (try? reference.validate()) != nil
    if isSound {
      try session.forEachID(in: reference) { key, id in
        guard try !session.has(id, in: reference.target) else { return }
        report.problems.append(try session.danglingError(from: key, to: id, in: reference).message)
      }
    }
    guard !isSound || report.problems.count > problemCount else { return try writer.store(reference) }
    note(
      "its reference \(reference.field) to \(quoted(reference.target)) is left out; add it again once no id dangles",
      in: reference.list)
  }

  private func addQuery(_ name: String, _ text: QueryText, to writer: ListWriter) throws {
    guard let query = try? text.parse(), (try? writer.bind(query)) != nil, (try? writer.store(query, as: name)) != nil
    else {
      return report.problems.append("the query \(quoted(name)) is lost")
    }
    report.lists += 1
    report.items += try writer.count(of: Target(list: name))
  }

  private func copyLists(to writer: ListWriter, except queries: Set<Key>) throws {
    let lists: [Int: Salvage.List] = try salvage.lists()
    for id in Set(lists.keys).union(order.keysByList.keys).sorted() {
      let list: Salvage.List? = lists[id]
      guard list?.isDropped != true || order.keysByList[id] != nil else { continue }
      var name: String = list?.name ?? ""
      guard !queries.contains(Key(name)) && !Target(list: name).isAutomaticQuery else { continue }
      if try (try? Limits.check(listName: name)) == nil || writer.exists(Target(list: name)) {
        name = "recovered-\(generateID())"
        report.problems.append("a list's name is lost; it is now \(quoted(name))")
      }
      try writer.create(name)
      try writer.setHeader(list?.header, of: Target(list: name))
      if list?.lostHeader == true { note("its header is lost", in: name) }
      try writer.edit(name) { try copyContents(of: id, to: $0) }
      report.lists += 1
    }
  }

  private func copyContents(of list: Int, to editor: ListEditor) throws {
    var marks: [Int: [Salvage.Mark]] = try salvage.marks(of: list)
    func copySection(_ heading: Heading?, under root: Int) throws {
      let id: Key = try addSection(heading, to: editor)
      let (keys, isInOrder): ([Int], Bool) = order.take(under: root, of: list)
      if !isInOrder { note("some items of section \(quoted(id.text)) may be in another order", in: editor.name) }
      var ancestors: [String] = []
      let rows: [Bool] = try keys.map { try copyItem($0, to: id, below: &ancestors, editor: editor) }
      try addSlices(marks.removeValue(forKey: root) ?? [], to: id, rows: rows, editor: editor)
    }
    for section in try inOrder(salvage.sections(of: list), in: editor.name) {
      try copySection(section.heading, under: section.root)
      if section.lostDecoration {
        note("the header or footer of section \(quoted(section.heading.id.text)) is lost", in: editor.name)
      }
    }
    // What no section leads to is taken a whole subtree at a time, which keeps its order.
    for key in order.keysByList[list] ?? [] {
      if let root = order.root(above: key) { try copySection(nil, under: root) }
    }
    for name in Set(marks.values.joined().map(\.name.text)).sorted() {
      note("slice \(quoted(name)) is lost with its section", in: editor.name)
    }
    try nameLostItems(of: list, in: editor.name)
  }

  /// Follows each chain of sections from a section that no other names as its next.
  private func inOrder(_ sections: [Salvage.Section], in list: String) -> [Salvage.Section] {
    var remaining: [Int: Salvage.Section] = .init(sections.map { ($0.root, $0) }) { first, _ in first }
    let followers: Set<Int> = .init(sections.map(\.next))
    var ordered: [Salvage.Section] = []
    var chains: Int = 0
    for first in sections.filter({ !followers.contains($0.root) }) + sections where remaining[first.root] != nil {
      chains += 1
      var root: Int = first.root
      while let section = remaining.removeValue(forKey: root) {
        ordered.append(section)
        root = section.next
      }
    }
    if chains > 1 { note("its sections may be in another order", in: list) }
    return ordered
  }

  private func addSection(_ heading: Heading?, to editor: ListEditor) throws -> Key {
    if let heading, (try? heading.validate()) != nil, editor.layout.position(ofSection: heading.id) == nil {
      try editor.addSection(heading, at: nil)
      return heading.id
    }
    let id: Key = .init("recovered-\(generateID())")
    try editor.addSection(Heading(id: id), at: nil)
    note("some items' section is lost; they are now in section \(quoted(id.text))", in: editor.name)
    return id
  }

  /// Returns whether the item could be copied. `ancestors` has the last one that was and those above it.
  private func copyItem(_ key: Int, to section: Key, below ancestors: inout [String], editor: ListEditor) throws -> Bool
  {
    let item: Salvage.Item? = try salvage.item(key)
    guard let record = item?.record, try editor.table.record(id: record.id)?.id.hasSameBytes(as: record.id) != true
    else {
      lost[key] = .some(item?.id)
      return false
    }
    while let last = ancestors.last, !record.nesting.isUnder(last) || ancestors.count == Limits.outlineLevels {
      ancestors.removeLast()
    }
    if ancestors.isEmpty, let parent = record.nesting.parent {
      note(
        "item \(quoted(record.id)) is at the top level, since its parent \(quoted(parent)) is not above it",
        in: editor.name)
    }
    let nesting: Nesting = .init(
      parent: ancestors.last, depth: ancestors.count, isCollapsed: record.nesting.isCollapsed)
    try editor.insert([record.nested(nesting)], into: .section(section), at: .end)
    ancestors.append(record.id)
    if item?.failsChecksum == true {
      note("item \(quoted(record.id)) does not match its checksum, and is saved as {\"damaged\":TEXT}", in: editor.name)
    }
    report.items += 1
    return true
  }

  /// Puts a section's slices around what is left of their items. `rows` says which of the old rows were copied.
  private func addSlices(_ marks: [Salvage.Mark], to section: Key, rows: [Bool], editor: ListEditor) throws {
    let marks: [Salvage.Mark] = marks.sorted { $0.rank < $1.rank }
    // Each mark counts from the one before, so none can be placed after one that is wrong.
    var newRows: [Key: [Int]] = [:]
    var (oldRow, newRow): (Int, Int) = (0, 0)
    for (rank, mark) in marks.enumerated() {
      guard mark.rank == rank, (0...rows.count - oldRow).contains(mark.gap) else { break }
      newRow += rows[oldRow..<oldRow + mark.gap].count { $0 }
      oldRow += mark.gap
      newRows[mark.name, default: []].append(newRow)
    }
    // Slices are added outer first, so each one's marks go side by side, behind all the marks passed so far.
    var isSaved: [Key: Bool] = [:]
    var rank: Int = 0
    for mark in marks {
      if isSaved[mark.name] == nil {
        let span: SliceSpan? = newRows[mark.name].flatMap { ends in
          ends.count == 2
            ? SliceSpan(name: mark.name, section: section, rows: ends[0]..<ends[1], open: rank, close: rank + 1) : nil
        }
        isSaved[mark.name] = try span.map { try addSlice($0, to: editor) } ?? false
        if isSaved[mark.name] == false { note("slice \(quoted(mark.name.text)) is lost", in: editor.name) }
      }
      if isSaved[mark.name] == true { rank += 1 }
    }
  }

  /// Returns false if the slice does not fit, which is tried on a copy since a failed edit fails the transaction.
  private func addSlice(_ span: SliceSpan, to editor: ListEditor) throws -> Bool {
    var trial: Layout = editor.layout
    guard (try? Limits.check(name: span.name.text, "slice name")) != nil,
      (try? trial.apply(FeedEdit.addSlice(span))) != nil
    else { return false }
    try editor.emit(.addSlice(span))
    return true
  }

  private func nameLostItems(of list: Int, in name: String) throws {
    try salvage.forEachID(of: list) { key, id in
      if lost[key] != nil || (!order.hasTaken(key) && order.root(above: key) == nil) { lost[key] = id }
    }
    let ids: [String?] = exchange(&lost, with: [:]).sorted { $0.key < $1.key }.map(\.value)
    for case let id? in ids { note("item \(quoted(id)) is lost", in: name) }
    let nameless: Int = ids.count { $0 == nil }
    if nameless > 0 { note("the order names \(counted(nameless, "item")) of which nothing is left", in: name) }
  }

  private func note(_ problem: String, in list: String) { report.problems.append("list \(quoted(list)): \(problem)") }
}
