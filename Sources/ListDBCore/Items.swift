/// An item to write.
public struct NewItem: Sendable {
  /// The id. If it is `nil`, the value's own string or integer `id` is used, or else one is generated.
  public var id: String?
  /// The section that the item goes to. If it is `nil`, the target and the position decide.
  public var section: String?
  /// What sort of row this is in a mixed list.
  public var kind: String?
  /// The value.
  public var value: JSON
  /// The id of the item that it is a child of, in the list or among those that are written with it. If it is `nil`, the
  /// position decides, and a reload leaves a known item under the parent that it has.
  public var parent: String?
  /// In place of a parent: it is a child of the last item before it that has a smaller depth, or else has no parent.
  package var depth: Int?
  /// Whether its parent may have stayed behind in the list that it was read from. It then has none.
  package var mayLackParent: Bool = false
  /// If it is `nil`, a new item is open, and a reload leaves a known one as it is.
  package var isCollapsed: Bool?
  /// Where the item stood in a file, for error messages.
  package var line: Int?
  /// Whether `id` is all there is to know, because the value has been looked at already or is not to be.
  package var isIDSettled: Bool = false
  /// What its row shows in an adapter's draft. No store keeps it.
  package var included: Included?

  /// Makes an item.
  public init(id: String? = nil, section: String? = nil, parent: String? = nil, kind: String? = nil, value: JSON) {
    self.id = id
    self.section = section
    self.parent = parent
    self.kind = kind
    self.value = value
  }

  /// Whether it makes its list an outline.
  package var isNested: Bool { parent != nil || depth ?? 0 > 0 || isCollapsed == true }

  /// The id that the item gives, directly or through its value.
  package var statedID: String? { isIDSettled ? id : id ?? value["id"]?.idText.flatMap { $0.isEmpty ? nil : $0 } }

  package func record(allowingEmptyID: Bool = false) throws -> Record {
    let record: Record = Record(id: statedID ?? generateID(), kind: kind, value: value).including(included)
    try record.validate(allowingEmptyID: allowingEmptyID)
    return record
  }
}

/// An item as it stands in a target.
public struct StoredItem: Sendable, Equatable {
  /// The item's index in the target that it was read from.
  public internal(set) var index: Int
  /// The id of its section.
  public let section: String
  package let record: Record

  package init(index: Int, section: String, record: Record) {
    self.index = index
    self.section = section
    self.record = record
  }

  /// The id, unique in the list.
  public var id: String { record.id }
  /// What sort of row this is in a mixed list.
  public var kind: String? { record.kind }
  /// The value.
  public var value: JSON { record.value }
  /// The id of the item that it is a child of, or `nil` at the top level.
  public var parent: String? { record.nesting.parent }
  /// How many ancestors it has.
  public var depth: Int { record.nesting.depth }
  /// Whether it is folded, so that views hide its descendants.
  public var isCollapsed: Bool { record.nesting.isCollapsed }
  /// In a query that includes references, an object with the value of the item that each leads to, an array of them, or null.
  public var included: JSON? { record.included?.json }

  /// Compares ids and names by their bytes.
  public static func == (left: StoredItem, right: StoredItem) -> Bool {
    left.index == right.index && Key(left.section) == Key(right.section) && left.record == right.record
  }

  package func at(_ index: Int) -> StoredItem { StoredItem(index: index, section: section, record: record) }
}

/// An item without its index and section.
@usableFromInline
package struct Record: Sendable, Equatable {
  @usableFromInline package let id: String
  @usableFromInline package var kind: String?
  @usableFromInline package var value: JSON
  @usableFromInline package var nesting: Nesting = .top
  /// Set for a row of a query that includes references.
  @usableFromInline package var included: Included?

  package init(id: String, kind: String? = nil, value: JSON) {
    self.id = id
    self.kind = kind
    self.value = value
  }

  @usableFromInline
  package static func == (left: Record, right: Record) -> Bool {
    left.id.hasSameBytes(as: right.id) && left.hasSameKind(as: right) && left.value == right.value
      && left.nesting == right.nesting && left.included == right.included
  }

  /// Stands for an item whose value is not known or does not matter. No JSON is empty, as its value is.
  package init(placeholderFor id: String) { self.init(id: id, value: JSON(trusted: "")) }

  package var isPlaceholder: Bool { value.text.isEmpty }

  package func hasSameKind(as other: Record) -> Bool { kind.map(Key.init) == other.kind.map(Key.init) }

  package var byteCount: Int {
    id.utf8.count + value.text.utf8.count + (kind?.utf8.count ?? 0) + nesting.text.utf8.count
      + (included?.byteCount ?? 0)
  }

  package func validate(allowingEmptyID: Bool = false) throws {
    try Limits.check(name: id, "item id", mayBeEmpty: allowingEmptyID)
    if let kind { try Limits.check(name: kind, "kind") }
    try Limits.check(value: value)
  }
}

extension NewItem {
  package init(_ record: Record, section: String? = nil) {
    self.init(id: record.id, section: section, kind: record.kind, value: record.value)
    included = record.included
    if !record.nesting.isPlain { (parent, isCollapsed) = (record.nesting.parent, record.nesting.isCollapsed) }
  }
}

/// A section: its id, its decoration and where its items stand.
public struct SectionInfo: Sendable, Equatable {
  /// The section's index in its list.
  public let index: Int
  /// The indices of its items.
  public let range: Range<Int>
  package let heading: Heading

  package init(index: Int, range: Range<Int>, heading: Heading) {
    self.index = index
    self.range = range
    self.heading = heading
  }

  /// The id, unique in the list.
  public var id: String { heading.id.text }
  /// The number of items.
  public var count: Int { range.count }
  /// The header.
  public var header: JSON? { heading.header }
  /// The footer.
  public var footer: JSON? { heading.footer }
  /// Whether views hide its items.
  public var isCollapsed: Bool { heading.isCollapsed }
}

/// A section without its items.
package struct Heading: Sendable, Equatable {
  package let id: Key
  package var header: JSON?
  package var footer: JSON?
  package var isCollapsed: Bool = false

  package init(id: Key, header: JSON? = nil, footer: JSON? = nil, isCollapsed: Bool = false) {
    self.id = id
    self.header = header
    self.footer = footer
    self.isCollapsed = isCollapsed
  }

  /// The same under another id. A Markdown heading's title, which the id was made from, follows it.
  package func renamed(to newID: Key) -> Heading {
    let isTitled: Bool = header?["level"] != nil && header?["title"]?.string.map(Key.init) == id
    let newHeader: JSON? = isTitled ? header?.merging(["title": JSON(string: newID.text)]) : header
    return Heading(id: newID, header: newHeader, footer: footer, isCollapsed: isCollapsed)
  }

  package func validate() throws {
    try Limits.check(name: id.text, "section id", mayBeEmpty: true)
    try Limits.check(value: header)
    try Limits.check(value: footer)
  }
}

/// A named slice and where it stands.
public struct SliceInfo: Sendable, Equatable {
  /// The name, unique in the list.
  public let name: String
  /// The id of its section.
  public let section: String
  /// The flat indices of its items.
  public let range: Range<Int>
  /// How many slices it is nested in.
  public let depth: Int

  package init(name: String, section: String, range: Range<Int>, depth: Int) {
    self.name = name
    self.section = section
    self.range = range
    self.depth = depth
  }

  /// Compares names by their bytes.
  public static func == (left: SliceInfo, right: SliceInfo) -> Bool {
    Key(left.name) == Key(right.name) && Key(left.section) == Key(right.section) && left.range == right.range
      && left.depth == right.depth
  }
}

extension Range<Int> {
  @inlinable package func shifted(by offset: Int) -> Range<Int> { lowerBound + offset..<upperBound + offset }

  /// Whether an insertion at `index` falls within the range or on its edge.
  @inlinable package func touches(_ index: Int) -> Bool { lowerBound <= index && index <= upperBound }
}

extension RandomAccessCollection where Index == Int {
  /// The first index whose element satisfies `isPast`, which must be false and then true. O(log n).
  @inlinable @inline(__always)
  package func partitionPoint(where isPast: (Element) throws -> Bool) rethrows -> Int {
    var low: Int = startIndex
    var high: Int = endIndex
    while low < high {
      let middle: Int = low + (high - low) / 2
      if try isPast(self[middle]) { high = middle } else { low = middle + 1 }
    }
    return low
  }
}
