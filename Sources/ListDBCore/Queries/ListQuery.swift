#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// Picks, orders and groups the items of one list, section or named slice.
///
/// A typed list's `query(where:sortedBy:)` makes one from a model. This is the form for items of any shape. Run it once through
/// a reader, or store it under a name, and it is a list that stays up to date:
///
/// ```swift
/// let unplayed = ListQuery(from: "library", where: ListField("played") == false, sortedBy: [.descending("day")])
/// let newest = try store.read { try $0.items(matching: unplayed, limit: 20) }
/// try store.write { try $0.setQuery("unplayed", to: unplayed) }
/// ```
///
/// In a stored query, one changed item is at most one move and one update, and a new definition gives the difference
/// with the fewest moves. A source that goes missing counts as empty. A query that uses the clock is brought up to date
/// by the first process to read the store, even one that opened it read-only, and on time by one that has followers. A
/// reader that cannot write the file works the result out for itself. The drop of a list cannot be undone once a query
/// has had its name.
public struct ListQuery: Sendable, Equatable {
  /// Where its items come from.
  public var source: Target
  /// What must be true of an item.
  public var condition: ListCondition?
  /// Words, each of which must start some word in some string of an item's value, ignoring case and accents. No
  /// character is special, so it can be whatever a user typed. If it is blank, it picks every item.
  ///
  /// - A word is a run of letters and digits. In Chinese, Japanese and Thai, and among emoji, each character starts
  ///   one. Hangul is found at each keystroke.
  /// - `dont` finds `Don't`, and both `wifi` and `fi` find `Wi-Fi`. A word that punctuation ends is whole, so `c++`
  ///   does not find `call`.
  /// - Keys, numbers, UUIDs and ISO 8601 dates are not words. A search for one whole UUID or date, or for nothing but
  ///   punctuation, is looked for as it is.
  public var search: String
  /// The fields that the search looks in, or none for the whole value.
  public var searchFields: [ListField]
  /// Whether it also has the ancestors of the items that it picks, and so is an outline. It then takes no sort or totals, and
  /// no group but `$section`.
  ///
  /// A stored query cannot start or stop keeping ancestors, and one of a slice cannot keep them at all.
  public var keepsAncestors: Bool
  /// The order. Ties keep the source's.
  public var sort: [ListSort]
  /// The field that has a section for each of its values, and their order. `$section` keeps the source's sections.
  ///
  /// A section comes with its first item and goes with its last. Its id is the value's text and its header is the
  /// value, so null and `""` share a section, and so do `1` and `"1"`. An array is one value, except to totals. Groups
  /// cannot be folded, but `$section` keeps the source's order, headers and folds.
  public var group: ListSort?
  /// References whose items each row shows beside its value, as ``StoredItem/included``.
  ///
  /// A search looks at those items too. A past revision is joined as it was, if it had the reference.
  public var include: [ListField]
  /// If there are any, the result has an item of these totals for each group, in place of the items. The sort is then of those.
  public var totals: [ListTotal]
  /// The zone of `today`, of `day(…)` and of times without an offset: a name such as `Europe/Berlin`, or `+09:00`.
  public var timeZoneName: String

  /// Makes a query, by default in this process's time zone.
  public init(
    from source: some TargetConvertible, where condition: ListCondition? = nil, search: String = "",
    in searchFields: [ListField] = [], keepingAncestors keepsAncestors: Bool = false, sortedBy sort: [ListSort] = [],
    groupedBy group: ListSort? = nil,
    including include: [ListField] = [], totals: [ListTotal] = [], timeZone: TimeZone? = nil
  ) {
    self.source = source.target
    self.condition = condition
    self.search = search
    self.sort = sort
    self.group = group
    (self.include, self.totals, self.keepsAncestors) = (include, totals, keepsAncestors)
    (self.searchFields, timeZoneName) = (searchFields, timeZone?.identifier ?? Zone.currentName)
  }

  /// Whether its items stand as they do in the source, without sections.
  package var keepsOrder: Bool { sort.isEmpty && group == nil && totals.isEmpty }

  /// Throws if it keeps ancestors that it could not show above their descendants.
  func checkAncestors() throws {
    guard keepsAncestors else { return }
    guard sort.isEmpty, totals.isEmpty, group == nil || group?.field == ListField(root: .section) else {
      throw ListDBError(
        .invalidInput,
        "a query that keeps ancestors has its outline's order, and so no sort, totals or group but $section")
    }
    guard source.slice == nil else {
      throw ListDBError(.invalidInput, "a query of a slice cannot keep ancestors, which may stand outside that")
    }
  }

  /// Whether its result changes as time passes.
  package var usesClock: Bool { condition?.containsTest { $1.literals.contains(where: \.usesClock) } == true }

  /// Whether it speaks of times or days. Otherwise its zone only orders dates among times.
  package var usesZone: Bool {
    fields.contains { $0.functions.contains(where: \.usesZone) }
      || condition?.containsTest { $0.functions.contains(where: \.usesZone) || $1.literals.contains(where: \.isTime) }
        == true
  }

  /// The order of its source's items, which totals have none of.
  var itemSort: [ListSort] { totals.isEmpty ? sort : [] }

  /// Those that it reads of its source's items.
  var fields: [ListField] {
    (condition?.fields ?? []) + searchFields + (itemSort + [group].compactMap { $0 }).map(\.field)
      + totals.compactMap(\.field)
  }

  /// The paths into the value that it reads and has no default for, each once.
  package var paths: [ListField] {
    var seen: Set<ListField> = []
    return fields.map { ListField(root: $0.root, steps: $0.steps) }.filter {
      !$0.steps.isEmpty && $0.steps.allSatisfy { $0.fallback == nil } && seen.insert($0).inserted
    }
  }

  /// The same items in the same order, under their list's sections unless a sort or a group takes them out of those.
  package var keepingSections: ListQuery {
    guard keepsOrder, source.isList else { return self }
    var grouped: ListQuery = self
    grouped.group = ListSort(ListField(root: .section))
    return grouped
  }
}
