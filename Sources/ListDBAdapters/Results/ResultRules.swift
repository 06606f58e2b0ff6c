/// What live results ask of each item. The closures are the user's, so nothing may rely on their being consistent.
struct ResultRules<Item: ListElement> {
  var filter: ((Item) -> Bool)?
  var sort: ((Item, Item) -> Bool)?
  let grouping: ResultGrouping<Item>?
}

/// How live results get their sections.
struct ResultGrouping<Item: ListElement> {
  /// A section of the results, with any one of its items.
  typealias Sample = (heading: Heading, item: Item)

  /// The section for an item, given the one that it has in the base and the base's layout.
  let heading: (Item, Key, Layout) -> Heading
  let precedes: (Sample, Sample, Layout) -> Bool
  /// Whether the headings are the base's, and so can change while the items do not.
  var followsSections: Bool = false

  static var sections: ResultGrouping {
    ResultGrouping(
      heading: { _, section, layout in layout.heading(ofSection: section) },
      precedes: { $2.position(ofSection: $0.heading.id) ?? 0 < $2.position(ofSection: $1.heading.id) ?? 0 },
      followsSections: true)
  }

  static func values<Group: Hashable & Encodable>(
    of group: @escaping (Item) -> Group, orderedBy order: ((Group, Group) -> Bool)?
  ) -> ResultGrouping {
    // Encoding a value costs far more than looking it up.
    var known: [Group: Heading] = [:]
    return ResultGrouping { item, _, _ in
      let value: Group = group(item)
      if let heading = known[value] { return heading }
      if known.count >= 4096 { known = [:] }
      let heading: Heading = .init(grouping: (try? JSON(encoding: value)) ?? .null)
      known[value] = heading
      return heading
    } precedes: { left, right, _ in
      order?(group(left.item), group(right.item)) ?? (left.heading.groupKey.compare(right.heading.groupKey) < 0)
    }
  }
}
