import Testing

@testable import ListDBCore
@testable import ListDBTestHarness

struct LayoutTests {
  static let (a, b, s, t) = (Key("a"), Key("b"), Key("s"), Key("t"))
  static let item = Record(id: "x", value: 1)

  static func spot(_ section: Key, row: Int, slot: Int, index: Int) -> Spot {
    Spot(section: section, row: row, slot: slot, index: index)
  }

  static func span(_ name: Key, _ rows: Range<Int>, _ open: Int, _ close: Int) -> SliceSpan {
    SliceSpan(name: name, section: a, rows: rows, open: open, close: close)
  }

  static func move(from: Int, to: Int, count: Int) -> ResolvedEdit {
    .moveSection(SectionMove(id: a, from: from, to: to, start: 0, newStart: 0, count: count))
  }

  /// Section `a` is `[x x] x`, and `b` is empty.
  static let setUp: [ResolvedEdit] = [
    .create, .addSection(0, Heading(id: a)), .addSection(1, Heading(id: b)),
    .insert(spot(a, row: 0, slot: 0, index: 0), [item, item, item], .plain), .addSlice(span(s, 0..<2, 0, 1)),
  ]

  static let misfits: [(ResolvedEdit, String)] = [
    (.create, "a list is created that exists already"),
    (.drop, "a list is dropped before it has been emptied"),
    (.insert(spot(t, row: 0, slot: 0, index: 0), [item], .plain), #"section "t" is missing"#),
    (
      .insert(spot(a, row: 4, slot: 2, index: 4), [item], .plain),
      #"section "a" has no such place as an edit names, at row 4"#
    ),
    (
      .remove(spot(a, row: 1, slot: 1, index: 1), [item, item], .plain),
      #"section "a" has no such place as an edit names, at row 1"#
    ),
    (.insert(spot(b, row: 0, slot: 0, index: 0), [item], .plain), #"section "b" has its row 0 at index 3, not 0"#),
    (.addSection(3, Heading(id: t)), #"section "t" is added past the end, at 3"#),
    (.addSection(0, Heading(id: b)), #"section "b" is added twice"#),
    (.removeSection(0, Heading(id: b)), #"section "b" is not at 0, where it is removed"#),
    (.removeSection(0, Heading(id: a)), #"section "a" is removed before it has been emptied"#),
    (move(from: 1, to: 0, count: 3), #"section "a" is not at 1, where it moves from"#),
    (move(from: 0, to: 2, count: 3), #"section "a" moves past the end, to 2"#),
    (move(from: 0, to: 1, count: 2), #"section "a" moves with other items than it has"#),
    (.addSlice(span(s, 2..<3, 2, 3)), #"slice "s" is added twice"#),
    (.addSlice(span(t, 2..<3, 2, 2)), #"slice "t" ends before it starts"#),
    (.addSlice(span(t, 2..<4, 2, 3)), #"slice "t" is added at a place that its section does not have"#),
    (.addSlice(span(t, 1..<3, 1, 3)), #"slice "t" partly overlaps another"#),
    (.removeSlice(span(t, 0..<2, 0, 1)), #"slice "t" is missing"#),
    (.removeSlice(span(s, 0..<1, 0, 1)), #"slice "s" is not where it is removed from"#),
  ]

  @Test(arguments: misfits) func anEditThatDoesNotFitSaysWhy(edit: ResolvedEdit, cause: String) throws {
    var layout = Layout()
    #expect(failure { try layout.apply(FeedEdit.drop) } == .corrupt("an edit is to a list that does not exist"))
    for edit in Self.setUp { try layout.apply(edit) }
    let before = (layout.sectionInfos, layout.sliceInfos)
    #expect(failure { try layout.apply(edit) } == .corrupt(cause))
    #expect((layout.sectionInfos, layout.sliceInfos) == before)
  }
}
