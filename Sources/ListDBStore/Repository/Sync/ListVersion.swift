/// A target's items at one moment, as ``EditedVersion`` wants them. However many they are, they take little memory.
package struct ListVersion {
  package private(set) var items: ItemSpool = .init(allowsEmptyID: true)
  package var sections: [Key] = []
  private var knownSections: Set<Key> = []
  /// The last item and its ancestors, for the next one that has only a depth.
  private var ancestors: ParentsByDepth<String> = .init()
  private var lastSection: String?
  /// The items that have changed their sections, with the new one.
  private var newSections: [Key: String] = [:]

  package init(sections: [Key] = []) { (self.sections, knownSections) = (sections, Set(sections)) }

  init(items: ItemSpool, sections: [Key]) { (self.items, self.sections) = (items, sections) }

  /// A target that does not exist is empty.
  package init(of target: Target, in reader: ListReader) throws {
    guard try target.slice != nil || reader.exists(target) else { return }
    if target.isList { sections = try reader.sections(of: target.list).map(\.heading.id) }
    var lineage: [String] = []
    try reader.forEachItem(in: target) { stored in
      while let last = lineage.last, stored.record.nesting.isPlain || !stored.record.nesting.isUnder(last) {
        lineage.removeLast()
      }
      var item: NewItem = .init(
        id: stored.id, section: target.isList ? stored.section : nil, parent: lineage.last, kind: stored.kind,
        value: stored.value)
      if stored.isCollapsed { item.isCollapsed = true }
      try items.append(item)
      lineage.append(stored.id)
    }
  }

  /// Adds an item of a file, which stands for `old` or is new. Where the file does not say, it stays in its section, under its parent
  /// and folded as it is, and a new one joins the item before it, or else the section `first`.
  /// Returns whether it is just as `old` is.
  @discardableResult
  package mutating func add(_ given: NewItem, for old: NewItem?, inWholeList isList: Bool, orElse first: Key? = nil)
    throws -> Bool
  {
    let id: String = old?.id ?? given.id ?? generateID()
    let section: String? = isList ? given.section ?? old?.section ?? lastSection ?? first?.text ?? "" : nil
    if let section, lastSection?.hasSameBytes(as: section) != true {
      (ancestors, lastSection) = (.init(), section)
      if knownSections.insert(Key(section)).inserted { sections.append(Key(section)) }
    }
    let byDepth: String?? = given.depth.map { ancestors.add(id, at: $0) }
    var item: NewItem = .init(
      id: id, section: section, parent: given.parent ?? byDepth ?? old?.parent, kind: given.kind, value: given.value)
    if let section, let old, old.section?.hasSameBytes(as: section) != true {
      newSections[Key(id)] = section
      let leavesParent: Bool = old.parent.map { newSections[Key($0)]?.hasSameBytes(as: section) != true } ?? false
      if leavesParent && Nesting.isSame(item.parent, old.parent) { item.parent = nil }
    }
    if (given.isCollapsed ?? old?.isCollapsed) == true { item.isCollapsed = true }
    // Only what differs from the base can be at fault. The rest stays the same bytes, which need not be saved again.
    let isUntouched: Bool = old?.isSame(as: item) == true
    if !isUntouched { item.line = given.line }
    try atLine(given.line) { try items.append(item) }
    return isUntouched
  }

  /// How many items only one of two has, or have other values in them.
  package func distance(to other: ListVersion) throws -> Int {
    var pairing: Pairing = .init(newCount: items.count, oldCount: other.items.count)
    try pairing.matchIDs(new: items, old: other.items)
    return try pairing.isTaken.count { !$0 }
      + pairing.origins.enumerated().count {
        try $1 < 0 || items.item(at: $0).value != other.items.item(at: Int($1)).value
      }
  }

  /// Whether two have the same items in the same places.
  package func hasSameItems(as other: ListVersion) throws -> Bool {
    guard items !== other.items else { return true }
    return try items.count == other.items.count
      && (0..<items.count).allSatisfy { position in
        try items.hasSameBytes(at: position, as: other.items)
          || items.item(at: position).isSame(as: other.items.item(at: position))
      }
  }
}

extension NewItem {
  fileprivate func isSame(as other: NewItem) -> Bool {
    func same(_ left: String?, _ right: String?) -> Bool { left.map(Key.init) == right.map(Key.init) }
    return value == other.value && same(id, other.id) && same(section, other.section) && same(parent, other.parent)
      && same(kind, other.kind) && isCollapsed == other.isCollapsed
  }
}
