/// What an adapter shows: a part of its list, or an unnamed slice.
enum Scope {
  case part(Part)
  /// `parent` is the named target that its edits go through.
  case unnamed(id: Int, parent: Part)

  var part: Part {
    switch self {
    case .part(let part), .unnamed(_, let part): part
    }
  }

  var unnamedID: Int? { if case .unnamed(let id, _) = self { id } else { nil } }
}

/// Where an adapter's rows come from. Adapters, subscribers and views know no more than this.
///
/// A source shows one revision at a time. It numbers the rows that it shows from 0, and those numbers are *positions*.
/// They need not be the list's flat indices, and the rows need not be in memory until they are asked for.
///
/// ``ListMirror`` holds a whole target, ``WindowMirror`` a part of one, and ``LazyMirror`` the rows that were last read.
/// ``ResultSource`` shows some of another adapter's rows.
@MainActor
protocol RowSource: AnyObject {
  associatedtype Rows: RowLookup

  var router: CommitRouter { get }
  /// What it was opened on, under the name that has now.
  var target: Target { get }
  var group: AdapterGroup { get }
  var rows: Rows { get }
  /// The commit that it shows.
  var shown: Cursor { get }
  /// The layout of the list, at that commit.
  var layout: Layout { get }
  /// False if a row that leaves may only have gone out of sight.
  var showsWholeTarget: Bool { get }
  /// Whether it shows a batch's edits, which may never be committed.
  var showsDraft: Bool { get }

  /// The flat indices of a scope, or `nil` if it does not exist.
  func flatRange(of scope: Scope) -> Range<Int>?
  /// Where a scope's items are among `rows`.
  func positions(of scope: Scope) -> Range<Int>
  func sections(of scope: Scope) -> [SectionInfo]
  /// The flat index of a scope's row. If the scope has none, index 0 gives where one would be.
  func flatIndex(ofRow index: Int, in scope: Scope) -> Int
  /// Called when some of the group's adapters have been released.
  func adaptersDidGo()
}

/// A source whose rows are worked out from those of another adapter of its group, the *base*. Edits go through that.
@MainActor
protocol DerivedRowSource: RowSource {
  var base: AdapterCore { get }
  /// Whether a sort or group places its rows, so that no edit can.
  var isOrdered: Bool { get }
  /// Whether it looks for words.
  var isSearch: Bool { get }
  /// Takes the rows through a change that the base already shows, and says what that did to them.
  func follow(_ change: ListChange) -> ListChange?
}

extension RowSource {
  var store: ListStore { router.store }
  var showsWholeTarget: Bool { true }
  var showsDraft: Bool { false }
  func flatIndex(ofRow index: Int, in scope: Scope) -> Int { (flatRange(of: scope)?.lowerBound ?? 0) + index }
  func adaptersDidGo() {}
  func report(_ error: ListDBError) { group.subscribers.send { _ in [.error(error)] } }
}

extension DerivedRowSource {
  var router: CommitRouter { base.router }
  var target: Target { Target(list: base.target.list) }
  var group: AdapterGroup { base.source.group }
  var shown: Cursor { base.source.shown }
  var showsWholeTarget: Bool { base.source.showsWholeTarget }
}
