import ListDB

/// A list of one shape and size, whose items have their numbers as ids.
@MainActor
private struct Outline {
  enum Shape: String, CaseIterable {
    case flat
    /// Ten items, with all the others as their children.
    case wide
    /// Chains of a hundred levels.
    case deep
  }

  let shape: Shape
  let count: Int
  let store: ListStore

  /// How many rows an item at the top level has in its subtree. Nine in ten of those are folded.
  var familySize: Int { shape == .wide ? count / 10 : shape == .deep ? 100 : 1 }

  init(_ shape: Shape, count: Int, path: String) throws {
    (self.shape, self.count, store) = (shape, count, try ListStore(path: path, durability: .normal))
    let items: some Sequence<NewItem> = (0..<count).lazy.map { [familySize] number in
      let (family, offset): (Int, Int) = number.quotientAndRemainder(dividingBy: familySize)
      var item: NewItem = Self.item("\(number)")
      item.depth = shape == .deep ? offset : min(offset, 1)
      item.isCollapsed = shape != .flat && offset == 0 && !family.isMultiple(of: 10)
      return item
    }
    try store.write { try $0.insert(items, into: "l") }
  }

  nonisolated static func item(_ id: String) -> NewItem {
    NewItem(id: id, value: JSON(trusted: #"{"id":"\#(id)","title":"A task with a title of ordinary length"}"#))
  }

  /// In a flat list the place after a row, and else that of its last child. A wide outline's parents are at its top.
  func place(_ number: Int) -> Position {
    shape == .flat ? .after("\(number)") : .under("\(shape == .wide ? number - number % familySize : number)")
  }
}

/// Outlines beside flat lists.
extension Bench {
  func outlines() throws {
    var (lists, paths): ([Outline], [String]) = ([], [])
    defer { paths.forEach(discard) }
    for shape in Outline.Shape.allCases {
      for count in [large, small] {
        paths.append(freshPath())
        lists.append(try Outline(shape, count: count, path: paths[paths.count - 1]))
      }
    }
    try openFolded(lists)
    try readRows(of: lists)
    try editLeaves(of: lists)
    for shape in 1...2 { try editSubtrees(of: lists[2 * shape], and: lists[2 * shape + 1]) }
  }

  /// `samples` are in the order of `lists`: flat, wide and deep, each large and then small.
  private func compare(_ work: String, _ samples: [Samples], of lists: [Outline]) {
    for position in [2, 4] {
      let title: String = "\(work), \(lists[position].shape), at \(name(large))"
      compare(title, samples[position], with: samples[0], "flat", limit: 2)
      compare("… the same", samples[position], with: samples[position + 1], "at \(name(small))", limit: 2)
    }
    compare("… flat", samples[0], with: samples[1], "at \(name(small))", limit: nil)
  }

  private func openFolded(_ lists: [Outline]) throws {
    var samples: [Samples] = lists.map { _ in Samples() }
    for list in lists { try warm(list.store.path) }
    for _ in 0..<scaled(300) {
      for position in 2..<lists.count {
        var kept: AnyObject?
        try samples[position].time {
          let list: LazyListAdapter<RawItem> = try .init(
            store: ListStore(path: lists[position].store.path ?? ""), target: "l")
          let rows: ListData<RawItem>.Section = list.subscribe(list, onBatches: { _ in }).sections[0]
          for row in rows.indices.dropFirst(rows.count / 2).prefix(50) { try expect(rows[row].item != nil) }
          kept = list
        }
        withExtendedLifetime(kept) {}
      }
    }
    for position in [2, 4] {
      compare(
        "Opening a view of \(name(large)), \(lists[position].shape) and mostly folded, and reading 50",
        samples[position],
        with: samples[position + 1], "of \(name(small))", limit: 1.5)
    }
  }

  private func readRows(of lists: [Outline]) throws {
    var (parents, rows): ([Samples], [Samples]) = (lists.map { _ in Samples() }, lists.map { _ in Samples() })
    let adapters: [LazyListAdapter<RawItem>] = try lists.map { try LazyListAdapter(store: $0.store, target: "l") }
    let views: [ListData<RawItem>.Section] = adapters.map { $0.subscribe($0, onBatches: { _ in }).sections[0] }
    for _ in 0..<scaled(300) {
      for (position, list) in lists.enumerated() {
        for _ in 0..<100 {
          // An odd row is no family's first. In a flat list, the work is to read an item by its id.
          let id: String = "\(items.below(list.count) | 1)"
          try parents[position].time {
            try expect(
              (list.shape == .flat ? adapters[position].item(id: id) : adapters[position].parent(of: id)) != nil)
          }
        }
        for _ in 0..<100 {
          let row: Int = items.below(views[position].count)
          try rows[position].time { try expect(views[position][row].item != nil) }
        }
      }
    }
    compare("A row's parent", parents, of: lists)
    compare("The row at a visible index", rows, of: lists)
  }

  /// Each leaf is removed again, so that the small lists stay so. A flat list has a move in place of indenting.
  private func editLeaves(of lists: [Outline]) throws {
    var samples: [[Samples]] = .init(repeating: lists.map { _ in Samples() }, count: 3)
    for list in lists { try warm(list.store.path) }
    for _ in 0..<scaled(3000) {
      for (position, list) in lists.enumerated() {
        let (id, places): (String, [Position]) = (items.id(), (0..<3).map { _ in list.place(items.below(list.count)) })
        func time(_ edit: Int, _ body: @Sendable (ListWriter) throws -> Void) throws {
          try samples[edit][position].time { try list.store.write(body) }
        }
        try time(0) { try $0.insert([Outline.item(id)], into: "l", at: places[0]) }
        try time(1) { try $0.move(.id(id), in: "l", to: places[1]) }
        try list.store.write { try $0.move(.id(id), in: "l", to: .after("\(items.below(list.count))")) }
        try time(2) {
          try list.shape == .flat ? $0.move(.id(id), in: "l", to: places[2]) : $0.indent([.id(id)], in: "l")
        }
        try list.store.write { try $0.remove(.id(id), from: "l") }
      }
    }
    for (work, times) in zip(["Adding a leaf", "Moving a leaf", "Indenting a leaf"], samples) {
      compare(work, times, of: lists)
    }
  }

  /// A subtree goes back and forth between the top level and another, so that each of its rows changes its depth.
  private func editSubtrees(of long: Outline, and short: Outline) throws {
    let cases: [(list: Outline, size: Int)] = [(long, 100), (short, 100), (long, isQuick ? 1000 : 10_000)]
    var (moves, folds): ([Samples], [Samples]) = (cases.map { _ in Samples() }, cases.map { _ in Samples() })
    for (list, size) in cases {
      var rows: [NewItem] = (0..<size).map { Outline.item("of \(size): \($0)") }
      for row in rows.indices { rows[row].depth = row == 0 ? 0 : list.shape == .deep ? 1 + (row - 1) % 90 : 1 }
      try list.store.write { try $0.insert(rows, into: "l") }
    }
    for round in 0..<scaled(30) {
      for (position, (list, size)) in cases.enumerated() {
        let (root, other): (ItemReference, Int) = (
          .id("of \(size): 0"), items.below(list.count / list.familySize) * list.familySize
        )
        let place: Position = round.isMultiple(of: 2) ? .under("\(other)") : .before("\(other)")
        try moves[position].time { try list.store.write { try $0.move(root, in: "l", to: place) } }
        try folds[position].time {
          try list.store.write { try round.isMultiple(of: 2) ? $0.fold([root], in: "l") : $0.unfold([root], in: "l") }
        }
      }
    }
    for (work, times) in [("Moving", moves), ("Folding", folds)] {
      compare(
        "\(work) a subtree of 100, \(long.shape), at \(name(large))", times[0], with: times[1], "at \(name(small))",
        limit: 2)
      compare("… of \(name(cases[2].size))", times[2], with: times[0], "of 100", limit: Double(cases[2].size / 100))
    }
  }
}
