import Foundation
import ListDB
import ListDBTestModel

/// One query said three ways: for the store, in closures for live results, and as what a plain array gives.
struct QuerySpec {
  enum Grouping { case flat, sections, title, titleDescending }

  typealias Sections = [(id: String, rows: [Row])]

  var source: Target
  var filter: (text: String, passes: (Row) -> Bool)
  var sort: (text: String, precedes: (Row, Row) -> Bool)?
  var grouping = Grouping.flat

  static let titles = ["", "x", "y", "X", "é", "Eb", "ea", "10", "9"]

  static var filters: [(text: String, passes: (Row) -> Bool)] {
    [
      ("true", { _ in true }), ("title != 'x'", { $0.title != "x" }),
      ("title in ('x', 'y', 'é')", { ["x", "y", "é"].contains($0.title) }),
      ("title contains 'E' or $id contains '2'", { fold($0.title).contains("e") || $0.id.contains("2") }),
      ("not (title > 9 or id contains '3')", { !($0.title == "10" || $0.id.contains("3")) }),
    ]
  }

  static var sorts: [(text: String, precedes: (Row, Row) -> Bool)?] {
    [
      nil, nil, ("title", { precedes($0.title, $1.title) }), ("title desc", { follows($0.title, $1.title) }),
      ("title, $id desc", { $0.title == $1.title ? precedes($1.id, $0.id) : precedes($0.title, $1.title) }),
    ]
  }

  static func fold(_ text: String) -> String { text.folding(options: .diacriticInsensitive, locale: nil).lowercased() }

  static func precedes(_ left: String, _ right: String) -> Bool {
    if left.isEmpty || right.isEmpty { return right.isEmpty && !left.isEmpty }
    // Runs of digits go by their value once they all have one length.
    let keys = [left, right].map {
      fold($0).replacing(/\d+/) { String(repeating: "0", count: 9 - $0.count) + $0.output }
    }
    return keys[0] == keys[1] ? left.utf8.lexicographicallyPrecedes(right.utf8) : keys[0] < keys[1]
  }

  /// Empty text comes last this way round too.
  static func follows(_ left: String, _ right: String) -> Bool {
    left.isEmpty || right.isEmpty ? precedes(left, right) : precedes(right, left)
  }

  init(source: Target, random: inout Random) {
    self.source = source
    (filter, sort) = (random.pick(Self.filters), random.pick(Self.sorts))
    grouping = random.pick([.flat, .flat, .sections, .title, .titleDescending])
  }

  var keepsOrder: Bool { sort == nil && grouping == .flat }

  var query: ListQuery {
    let group: [Grouping: ListSort] = [.sections: "$section", .title: "title", .titleDescending: "title desc"]
    return try! ListQuery(
      from: source, where: ListCondition(parsing: filter.text),
      sortedBy: sort.map { try ListSort.parse($0.text) } ?? [],
      groupedBy: group[grouping])
  }

  @MainActor func results(of base: some ListAdapterOutput<Row>) -> ListResults<Row> {
    switch grouping {
    case .flat, .sections:
      base.results(where: filter.passes, sortedBy: sort?.precedes, keepingSections: grouping == .sections)
    case .title: base.results(where: filter.passes, sortedBy: sort?.precedes, groupedBy: \.title)
    case .titleDescending:
      base.results(where: filter.passes, sortedBy: sort?.precedes, groupedBy: \.title) { Self.follows($0, $1) }
    }
  }

  /// A fresh filter and a stable sort.
  func expected(in model: Model) -> Sections {
    let rows = model.rows(source).filter(filter.passes).sorted { sort?.precedes($0, $1) ?? false }
    let titles = Set(rows.map(\.title)).sorted(by: grouping == .title ? Self.precedes : Self.follows)
    return switch grouping {
    case .flat: [("", rows)]
    case .sections:
      model.sections.map { id in (id, rows.filter { model.section(ofItem: $0.id) == id }) }.filter { !$1.isEmpty }
    case .title, .titleDescending:
      titles.map { title in (title, rows.filter { $0.title == title }) }
    }
  }
}
