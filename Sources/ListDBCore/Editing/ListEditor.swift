/// The items of one list, wherever they are kept.
package protocol ItemTable: AnyObject {
  /// Reads up to `count` items of one section, starting at `spot`, and at least one. A table that has to load them
  /// stops once it has ``ListEditor/runBytes``.
  func records(at spot: Spot, count: Int) throws -> [Record]
  /// The same in one buffer, for decoding.
  func packedRecords(at spot: Spot, count: Int) throws -> PackedRecords
  /// Reads items that are about to be removed or overwritten, or go into a feed. A damaged value must not
  /// prevent that, so it is read as ``JSON/init(damaged:)``.
  func outgoingRecords(at spot: Spot, count: Int) throws -> [Record]
  /// The ids alone, of at least one item.
  func ids(at spot: Spot, count: Int) throws -> [String]
  /// Reads an item that is in the list, or lifted from it by a move.
  func record(id: String) throws -> Record?
  func index(of id: String, in layout: Layout) throws -> Int?
  /// Visits the summaries of `count` items of one section, from `spot` on, by their flat indices. It is asked only of an outline.
  func visitSummaries(at spot: Spot, count: Int, backwards: Bool, _ visit: OutlineVisitor) throws -> Bool
  /// Visits the items at some flat indices of its editor, in any order. It may pass over those that an index rules out.
  func scan(
    _ range: Range<Int>, of editor: ListEditor, narrowedBy narrowing: Narrowing?,
    _ visit: (ItemPlace, BorrowedItem) throws -> Void) throws
  /// Runs a scan on each of some parts of a range, and gives the results in order. It may run them on several threads, each
  /// with its own editor of the list.
  func divide<Result: Sendable>(
    _ range: Range<Int>, of editor: ListEditor, narrowedBy narrowing: Narrowing?,
    _ scan: @escaping @Sendable (ListEditor, Range<Int>) throws -> Result
  ) throws -> [Result]
  /// Where a scan would find the item at a spot.
  func place(at spot: Spot) throws -> ItemPlace
  /// Reads an item that a scan has found.
  func record(at place: ItemPlace, in layout: Layout) throws -> Record

  /// Finds the items of any list of its store, as they were at a revision or else are now.
  func lookup(in list: String, at revision: Int?, allowingDamage: Bool) throws -> ItemLookup

  /// Applies an edit that `layout` has just accepted. A store's table returns the key of each of the edit's items.
  @discardableResult
  func apply(_ edit: ResolvedEdit, layout: Layout) throws -> [ItemKey]
}

extension ItemTable {
  package func packedRecords(at spot: Spot, count: Int) throws -> PackedRecords {
    PackedRecords(try records(at: spot, count: count))
  }

  package func outgoingRecords(at spot: Spot, count: Int) throws -> [Record] { try records(at: spot, count: count) }

  package func ids(at spot: Spot, count: Int) throws -> [String] {
    try outgoingRecords(at: spot, count: count).map(\.id)
  }

  /// A table without levels of its own reads the items.
  package func visitSummaries(at spot: Spot, count: Int, backwards: Bool, _ visit: OutlineVisitor) throws -> Bool {
    try (0..<count).allSatisfy(backwards: backwards) { offset in
      let row: Spot = spot.advanced(by: offset)
      return try visit(row.index..<row.index + 1, outgoingRecords(at: row, count: 1)[0].nesting.level) != .stop
    }
  }

  package func lookup(in list: String, at revision: Int?, allowingDamage: Bool) -> ItemLookup { { _ in nil } }
}

/// Keeps a record of what a ``ListEditor`` does: a transaction for its feed entry, a draft to take it back.
package protocol EditJournal: AnyObject {
  /// Called before each edit, which may yet fail.
  func prepare(for edit: ResolvedEdit, in editor: ListEditor) throws
  /// Called with each edit once the layout and the table have it.
  func record(_ edit: ResolvedEdit, keys: [ItemKey], in editor: ListEditor) throws
}

extension EditJournal {
  package func prepare(for edit: ResolvedEdit, in editor: ListEditor) {}
}

/// Turns a caller's edits into resolved ones and applies them. A store's transaction and an adapter's draft both
/// go through it, so they cannot disagree about a rule.
package final class ListEditor {
  /// The most items in one resolved edit, which bounds the memory of a large transaction.
  package static let runLength: Int = 128
  /// A run also ends with the item that takes it to this size, since one value can be far larger than a whole run.
  package static let runBytes: Int = 1 << 18

  /// An adapter's changes when its list is renamed.
  package var name: String
  package let table: any ItemTable
  package var layout: Layout
  /// Whoever sets it clears it when it has finished, since it holds the editor in turn.
  package var journal: (any EditJournal)?
  /// Set while a caller edits a stored query's list, whose edits go to its source.
  package var link: (any QueryLink)?
  /// Set for totals, whose group of null and of the unnamed section has the empty id, and for copies, which may be of totals,
  /// or have one UUID in both cases for two sections.
  package var takesAnyID: Bool = false
  /// How many edits have been applied, or begun and not undone.
  package private(set) var editCount: Int = 0
  /// Changes with every edit that can give an item another index.
  package private(set) var reorderCount: Int = 0
  /// Set by an edit that is made of steps which may cancel out.
  package var mayCancelOut: Bool = false
  /// The position that was last asked for, which a resolved edit no longer tells. A journal takes it for the next insertion.
  var requestedPosition: Position?

  package init(name: String, layout: Layout, table: any ItemTable) {
    self.name = name
    self.layout = layout
    self.table = table
  }

  package func emit(_ edit: ResolvedEdit) throws {
    try refuseIfQuery()
    try journal?.prepare(for: edit, in: self)
    try layout.apply(edit)
    count(reordering: edit.reorders)
    let keys: [ItemKey]
    do {
      keys = try table.apply(edit, layout: layout)
    } catch let error as ListDBError where error.code == .duplicateID {
      // A table refuses a duplicate without changing, so the caller may catch this and carry on.
      try layout.apply(edit.inverse)
      editCount -= 1
      throw error
    }
    try journal?.record(edit, keys: keys, in: self)
    if !layout.isOutline && edit.nests { try emit(.setOutline(true)) }
  }

  /// Counts an edit. A transaction calls this for those that it makes by keys, which do not pass through ``emit(_:)``.
  package func count(reordering: Bool) {
    editCount += 1
    if reordering { reorderCount += 1 }
  }

  package func region(of part: Part) throws -> Layout.Region {
    guard let region = layout.region(of: part) else {
      throw Target(list: name, part: layout.exists ? part : .whole).missing
    }
    return region
  }

  /// Throws unless the list has items at flat indices that were worked out elsewhere.
  package func checkBounds(of range: Range<Int>) throws {
    guard range.upperBound > layout.count else { return }
    throw ListDBError.corrupt("list \(quoted(name)) has \(counted(layout.count, "item")), and so none at \(range)")
  }

  /// Reads the item at a flat index, and as many of those after it as fit in one run.
  package func run(at index: Int, atMost limit: Int, allowingDamage: Bool = false) throws -> (
    spot: Spot, records: [Record]
  ) {
    let (spot, length): (Spot, Int) = layout.run(at: index)
    let count: Int = min(length, limit, Self.runLength)
    let records: [Record] =
      try allowingDamage ? table.outgoingRecords(at: spot, count: count) : table.records(at: spot, count: count)
    return (spot, records)
  }

  /// Visits the items at these flat indices, a bounded run at a time.
  package func forEachRun(in range: Range<Int>, allowingDamage: Bool = false, _ body: (Spot, [Record]) throws -> Void)
    throws
  {
    try checkBounds(of: range)
    var index: Int = range.lowerBound
    while index < range.upperBound {
      let (spot, records): (Spot, [Record]) = try run(
        at: index, atMost: range.upperBound - index, allowingDamage: allowingDamage)
      try body(spot, records)
      index += records.count
    }
  }

  /// The same for items that are to be decoded. It stops early if `body` returns false.
  package func forEachPackedRun(in range: Range<Int>, _ body: (PackedRecords) throws -> Bool) throws {
    try checkBounds(of: range)
    var rest: Range<Int> = range
    while let index = rest.first {
      let (spot, length): (Spot, Int) = layout.run(at: index)
      let run: PackedRecords = try table.packedRecords(at: spot, count: min(length, rest.count, Self.runLength))
      guard try body(run) else { return }
      rest = rest.dropFirst(run.count)
    }
  }

  /// The ids of the items at some flat indices, damaged or not.
  package func ids(at range: Range<Int>) throws -> [String] {
    try checkBounds(of: range)
    var ids: [String] = []
    while ids.count < range.count {
      let (spot, length): (Spot, Int) = layout.run(at: range.lowerBound + ids.count)
      ids += try table.ids(at: spot, count: min(length, range.count - ids.count, Self.runLength))
    }
    return ids
  }

  package func id(at index: Int) throws -> String { try table.ids(at: layout.run(at: index).spot, count: 1)[0] }

  package func items(in range: Range<Int>) throws -> [StoredItem] {
    var items: [StoredItem] = []
    try forEachRun(in: range) { spot, records in
      for (offset, record) in records.enumerated() {
        items.append(StoredItem(index: spot.index + offset, section: spot.section.text, record: record))
      }
    }
    return items
  }

  package func item(at index: Int) throws -> (spot: Spot, record: Record) {
    let spot: Spot = layout.run(at: index).spot
    return (spot, try table.records(at: spot, count: 1)[0])
  }

  /// An item that is about to be overwritten. Unlike ``item(at:)``, it puts up with a damaged value.
  package func outgoingItem(at index: Int) throws -> (spot: Spot, record: Record) {
    let spot: Spot = layout.run(at: index).spot
    return (spot, try table.outgoingRecords(at: spot, count: 1)[0])
  }

  /// An item by its id, damaged or not, or `nil` if there is none. Through a query, any id that the source has is taken.
  package func outgoingRecord(id: String) throws -> Record? {
    if let link { return try link.source.outgoingRecord(id: id) }
    return try table.index(of: id, in: layout).map { try outgoingItem(at: $0).record }
  }

  /// The flat index of an item, if it is within `range`.
  package func index(of id: String, within range: Range<Int>) throws -> Int? {
    try table.index(of: id, in: layout).flatMap { range.contains($0) ? $0 : nil }
  }

  /// The flat index of an item of a target.
  package func index(of item: ItemReference, in part: Part) throws -> Int {
    let range: Range<Int> = try region(of: part).range
    switch item {
    case .index(let index):
      guard index >= 0 && index < range.count else { throw outOfRange("index \(index)", in: part, count: range.count) }
      return range.lowerBound + index
    case .id(let id):
      guard let index = try index(of: id, within: range) else {
        throw Self.missing(id, in: Target(list: name, part: part))
      }
      return index
    }
  }

  /// The flat indices of a range of a target.
  package func indices(_ range: Range<Int>, in part: Part) throws -> Range<Int> {
    let whole: Range<Int> = try region(of: part).range
    guard range.lowerBound >= 0 && range.upperBound <= whole.count else {
      throw outOfRange("the range \(range)", in: part, count: whole.count)
    }
    return range.shifted(by: whole.lowerBound)
  }

  /// The flat indices of some of a target's items and ranges.
  package func indices(of items: [ItemReference], ranges: [Range<Int>], in part: Part) throws -> [Range<Int>] {
    _ = try region(of: part)
    return try items.map { (0..<1).shifted(by: try index(of: $0, in: part)) } + ranges.map { try indices($0, in: part) }
  }

  func outOfRange(_ what: String, in part: Part, count: Int) -> ListDBError {
    let target: Target = Target(list: name, part: part)
    return ListDBError(
      .outOfRange, "\(what) is out of range: \(quoted(target.description)) has \(counted(count, "item"))")
  }

  package static func missing(_ id: String, in target: Target) -> ListDBError {
    let place: String = target.isAutomaticQuery ? "this query" : quoted(target.description)
    return ListDBError(.notFound, "there is no item with id \(quoted(id)) in \(place)")
  }

  package static func duplicate(_ id: String) -> ListDBError {
    ListDBError(.duplicateID, "duplicate id \(quoted(id)): ids are unique in a list")
  }
}

extension Array {
  /// Its elements, ``ListEditor/runLength`` at a time.
  package var runs: [ArraySlice<Element>] {
    stride(from: 0, to: count, by: ListEditor.runLength).map { self[$0...].prefix(ListEditor.runLength) }
  }
}
