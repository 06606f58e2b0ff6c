import ListDB

/// An outline the obvious way: each item has an array of its children. The top level of section `A` is the parent `/A`.
package struct PlainTree: Equatable {
  package struct Line: Equatable, CustomStringConvertible {
    package let id: String
    package let section: String
    package let parent: String?
    package let depth: Int
    package let isCollapsed: Bool
    package let title: String

    package var description: String {
      "\(section)/\(String(repeating: "-", count: depth))\(id)\(isCollapsed ? "+" : "")=\(title)"
    }
  }

  package let sections: [String]
  package var children: [String: [String]] = [:]
  package var titles: [String: String] = [:]
  package var folded: Set<String> = []

  package init(sections: [String]) { self.sections = sections }

  package var lines: [Line] {
    func lines(under parent: String, in section: String, depth: Int) -> [Line] {
      children[parent, default: []].flatMap { id in
        [
          Line(
            id: id, section: section, parent: depth == 0 ? nil : parent, depth: depth, isCollapsed: folded.contains(id),
            title: titles[id]!)
        ] + lines(under: id, in: section, depth: depth + 1)
      }
    }
    return sections.flatMap { lines(under: "/" + $0, in: $0, depth: 0) }
  }

  package func parent(of id: String) -> String { children.first { $0.value.contains(id) }!.key }
  package func subtree(_ id: String) -> [String] { [id] + children[id, default: []].flatMap(subtree) }
  package func ancestors(of id: String) -> [String] {
    parent(of: id).hasPrefix("/") ? [] : [parent(of: id)] + ancestors(of: parent(of: id))
  }

  /// The ids that a view shows of some lines, whose folds are all that count.
  package func shown(_ lines: [Line]) -> [String] {
    let closed = folded.intersection(lines.map(\.id))
    return lines.map(\.id).filter { closed.isEmpty || closed.isDisjoint(with: ancestors(of: $0)) }
  }

  /// The lines that pass a test, with their ancestors.
  package func keepingAncestors(where isPicked: (Line) -> Bool) -> [Line] {
    let kept = Set(lines.filter(isPicked).flatMap { [$0.id] + ancestors(of: $0.id) })
    return lines.filter { kept.contains($0.id) }
  }

  /// Puts an item that is in no array at a position of a section.
  package mutating func attach(_ id: String, at position: Position, in section: String) {
    switch position {
    case .end: children["/" + section, default: []].append(id)
    case .under(let parent): children[parent, default: []].append(id)
    case .before(let other): children[parent(of: other)]!.insert(id, at: rank(of: other))
    case .after(let other): children[parent(of: other)]!.insert(id, at: rank(of: other) + 1)
    case .index(let index):
      let own = lines.filter { $0.section == section }
      attach(id, at: index < own.count ? .before(own[index].id) : .end, in: section)
    }
  }

  package mutating func detach(_ id: String, keepingChildren: Bool = false) {
    let (parent, rank) = (parent(of: id), rank(of: id))
    let heirs = keepingChildren ? children.removeValue(forKey: id) ?? [] : []
    children[parent]!.replaceSubrange(rank...rank, with: heirs)
  }

  package func rank(of id: String) -> Int { children[parent(of: id)]!.firstIndex(of: id)! }
}

extension PlainTree.Line {
  package init(_ item: StoredItem) {
    self.init(
      id: item.id, section: item.section, parent: item.parent, depth: item.depth, isCollapsed: item.isCollapsed,
      title: item.value["title"]?.string ?? "")
  }
}
