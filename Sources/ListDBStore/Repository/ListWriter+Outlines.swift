/// Finding an item's relatives. In a stored query they are its source's, whether or not the query shows them.
extension ListReader {
  /// The item that an item is a child of, or `nil` at the top level. Its index is the one in the whole list. O(log n).
  public func parent(of item: ItemReference, in target: some TargetConvertible) throws -> StoredItem? {
    let target: Target = target.target
    let (editor, index): (ListEditor, Int) = try outline(holding: item, in: target)
    return try editor.parent(of: index, from: 0).map { try editor.items(in: $0..<$0 + 1)[0] }
  }

  /// An item's children, with their indices in the whole list. O(log n) each.
  public func children(of item: ItemReference, in target: some TargetConvertible) throws -> [StoredItem] {
    let (editor, index): (ListEditor, Int) = try outline(holding: item, in: target.target)
    return try editor.roots(in: editor.subtree(at: index).dropFirst()).flatMap { try editor.items(in: $0..<$0 + 1) }
  }

  private func outline(holding item: ItemReference, in target: Target) throws -> (ListEditor, Int) {
    let own: ListEditor = try editor(target.list)
    let index: Int = try own.index(of: item, in: target.part)
    guard try session().list(target.list).rows.isQuery else { return (own, index) }
    let source: ListEditor = try editor(listWithItems(of: target))
    return (source, try source.index(of: .id(own.id(at: index)), in: .whole))
  }
}

/// Changing the levels of an outline's items, and folding them. ``Position/under(_:)`` inserts or moves an item under any other.
extension ListWriter {
  /// Makes each item the last child of the sibling before it. It throws if there is none.
  public func indent(_ items: [ItemReference], ranges: [Range<Int>] = [], in target: some TargetConvertible) throws {
    try editOutline(items, ranges, in: target.target) { try $0.indent(IndexRuns(rows: $1)) }
  }

  /// Makes each item the next sibling of its parent. It throws for one at the top level.
  public func outdent(_ items: [ItemReference], ranges: [Range<Int>] = [], in target: some TargetConvertible) throws {
    try editOutline(items, ranges, in: target.target) { try $0.outdent(IndexRuns(rows: $1)) }
  }

  /// Has views hide the items' descendants. O(log n) each, however many those are.
  public func fold(_ items: [ItemReference], ranges: [Range<Int>] = [], in target: some TargetConvertible) throws {
    try editOutline(items, ranges, in: target.target) { for index in $1 { try $0.setCollapsed(true, at: index) } }
  }

  /// Has views show the items' children again. Those that are folded themselves stay so.
  public func unfold(_ items: [ItemReference], ranges: [Range<Int>] = [], in target: some TargetConvertible) throws {
    try editOutline(items, ranges, in: target.target) { for index in $1 { try $0.setCollapsed(false, at: index) } }
  }

  /// Makes an outline of a list whose values have their depths in a field, and takes that field out of them. O(n).
  ///
  /// Each such item becomes a child of the last one before it in its section that has a smaller depth.
  public func nest(_ list: some TargetConvertible, byField field: String = "depth") throws {
    try edit(list.wholeList()) { editor in
      try editor.refuseIfQuery()
      let items: ItemSpool = .init()
      try editor.forEachRun(in: editor.region(of: .whole).range) { spot, records in
        for record in records {
          var item: NewItem = .init(id: record.id, section: spot.section.text, kind: record.kind, value: record.value)
          item.depth = record.nesting.depth
          if let stated = record.value[field]?.nonNull {
            guard let depth = stated.int ?? stated.string.flatMap({ Int($0) }), depth >= 0 else {
              throw ListDBError(
                .invalidInput, "item \(quoted(record.id)) has \(stated.excerpt) in \(quoted(field)), which is no depth")
            }
            (item.depth, item.value) = (max(depth, record.nesting.depth), record.value.removing(field))
          }
          try items.append(item)
        }
      }
      try Reload.run(items, in: .whole, sections: editor.layout.sections.map(\.heading.id), editor: editor)
    }
  }

  private func editOutline(
    _ items: [ItemReference], _ ranges: [Range<Int>], in target: Target, _ body: (ListEditor, [Int]) throws -> Void
  ) throws {
    try edit(target.list) { try $0.inSource(at: $0.indices(of: items, ranges: ranges, in: target.part).joined(), body) }
  }
}
