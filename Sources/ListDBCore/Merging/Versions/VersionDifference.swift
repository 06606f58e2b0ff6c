/// The items that have one parent, or that are at the top level of one section.
enum Family: Hashable {
  case children(of: Key)
  case top(section: Key)

  init(under parent: String) { self = .children(of: Key(parent)) }

  init(of item: NewItem) { self = item.parent.map(Family.init(under:)) ?? .top(section: Key(item.section ?? "")) }

  var isTop: Bool { if case .top = self { true } else { false } }
}

/// What differs between the two sides of an ``EditedVersion``. O(n log n), holding a few integers for each item.
struct VersionDifference {
  /// Positions in the new version, of items whose contents differ from the base's.
  private(set) var updated: [Int] = []
  /// Positions in the base.
  private(set) var removed: [Int] = []
  /// The base's sections that have another name now, with that name.
  private(set) var renamed: [Key: Key] = [:]
  /// The positions of each family's members in order, in the base and in the new version.
  private(set) var baseFamilies: [Family: [Int32]] = [:]
  private(set) var families: [Family: [Int32]] = [:]
  /// The position and family of each new version's item that has children.
  private(set) var parents: [Family: (position: Int, family: Family)] = [:]
  /// For each of the new version's items, whether it is new or has been moved.
  private(set) var needsPlacing: [Bool] = []

  init(_ version: EditedVersion) throws {
    let destinations: [Key: Set<Key>] = try compareItems(of: version)
    let (old, new): (Set<Key>, Set<Key>) = (Set(version.baseSections), Set(version.sections))
    var claimed: Set<Key> = []
    // Rows that name another section have moved there, even if they were the last of theirs.
    for section in version.baseSections where version.declaresSections && !new.contains(section) {
      guard let names = destinations[section], names.count == 1, let name = names.first, !old.contains(name),
        claimed.insert(name).inserted
      else { continue }
      renamed[section] = name
    }
    try findParents(in: version)
    chooseMoves(in: version)
  }

  /// A family of the base under the name that it has in the new version.
  func successor(of family: Family) -> Family {
    guard case .top(let section) = family, let name = renamed[section] else { return family }
    return .top(section: name)
  }

  /// 1. Sorts the items into families, and finds those that have changed. Returns where each section's items have gone.
  private mutating func compareItems(of version: EditedVersion) throws -> [Key: Set<Key>] {
    var positions: [Int32] = .init(repeating: -1, count: version.base.count)
    var destinations: [Key: Set<Key>] = [:]
    for (position, origin) in version.origins.enumerated() where origin >= 0 {
      positions[Int(origin)] = Int32(position)
    }
    var (before, after): (FamilyIndex, FamilyIndex) = (.init(), .init())
    for origin in 0..<version.base.count {
      let old: NewItem = try version.base.item(at: origin)
      before.add(old, at: origin)
      guard case let position = Int(positions[origin]), position >= 0 else {
        removed.append(origin)
        continue
      }
      guard position >= version.isUntouched.count || !version.isUntouched[position] else {
        after.add(old, at: position)
        continue
      }
      let new: NewItem = try version.items.item(at: position)
      if old.value != new.value || old.kind.map(Key.init) != new.kind.map(Key.init)
        || new.isCollapsed != old.isCollapsed
      {
        updated.append(position)
      }
      if let from = old.section, let to = new.section, !from.hasSameBytes(as: to) {
        destinations[Key(from), default: []].insert(Key(to))
      }
      after.add(new, at: position)
    }
    for (position, origin) in version.origins.enumerated() where origin < 0 {
      after.add(try version.items.item(at: position), at: position)
    }
    (baseFamilies, families) = (before.finish(), after.finish())
    return destinations
  }

  /// 2. Finds each parent. The children of one that has been removed take its place.
  private mutating func findParents(in version: EditedVersion) throws {
    guard !families.keys.allSatisfy(\.isTop) else { return }
    var heirs: [Family: Family] = [:]
    for origin in removed {
      let item: NewItem = try version.base.item(at: origin)
      let (own, above): (Family, Family) = (Family(under: item.id ?? ""), successor(of: Family(of: item)))
      heirs[own] = heirs[above] ?? above
    }
    for (gone, heir) in heirs { families[heir, default: []] += families.removeValue(forKey: gone) ?? [] }
    families = families.mapValues { $0.sorted() }.filter { !$1.isEmpty }
    for position in 0..<version.items.count {
      let item: NewItem = try version.items.item(at: position)
      let (own, above): (Family, Family) = (Family(under: item.id ?? ""), Family(of: item))
      if families[own] != nil { parents[own] = (position, heirs[above] ?? above) }
    }
    for case (.children(let parent), let members) in families {
      guard lineage(of: .children(of: parent)).last?.isTop != true else { continue }
      let item: NewItem = try version.items.item(at: Int(members[0]))
      let fault: String = "is not among the items, is below it, or is more than \(Limits.outlineLevels) levels deep"
      throw ListDBError(
        .invalidInput, "the parent of item \(quoted(item.id ?? "")), or one above that, \(fault)", line: item.line)
    }
  }

  /// A family and those of its ancestors, up to the top level.
  func lineage(of family: Family) -> [Family] {
    Array(sequence(first: family) { parents[$0]?.family }.prefix(Limits.outlineLevels))
  }

  /// 3. Of the members that a family keeps, the most that are still in order stay where they are.
  private mutating func chooseMoves(in version: EditedVersion) {
    needsPlacing = Array(repeating: true, count: version.items.count)
    var stays: [Bool] = .init(repeating: false, count: version.base.count)
    for (family, old) in baseFamilies {
      let members: [Int32] = families[successor(of: family)] ?? []
      let kept: [Int] = members.lazy.map { Int(version.origins[Int($0)]) }.filter { old.rank(of: $0) != nil }
      for origin in longestIncreasingSubsequence(of: kept) { stays[origin] = true }
    }
    for (position, origin) in version.origins.enumerated() where origin >= 0 {
      needsPlacing[position] = !stays[Int(origin)]
    }
  }
}

/// Collects the positions of each family's members. They mostly come in runs, and a run takes one lookup.
private struct FamilyIndex {
  private var members: [Family: [Int32]] = [:]
  private var family: Family = .top(section: Key(""))
  private var run: [Int32] = []

  mutating func add(_ item: NewItem, at position: Int) {
    if case let own = Family(of: item), own != family {
      endRun()
      family = own
    }
    run.append(Int32(position))
  }

  mutating func finish() -> [Family: [Int32]] {
    endRun()
    return members.mapValues { $0.sorted() }
  }

  private mutating func endRun() { if !run.isEmpty { members[family, default: []] += exchange(&run, with: []) } }
}

extension [Int32] {
  /// Where a number is among these, which ascend.
  func rank(of number: Int) -> Int? {
    let rank: Int = partitionPoint { $0 >= number }
    return rank < count && self[rank] == number ? rank : nil
  }
}
