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

/// Where an adapter's rows come from, and where its edits go. Adapters, subscribers and views know no more than this.
///
/// A source shows one revision at a time. It numbers the rows that it shows from 0, and those numbers are *positions*.
/// They need not be the list's flat indices, and the rows need not be in memory until they are asked for.
///
/// To move on, a source changes its rows and calls ``publish(_:revision:)``. While its group is busy it must stay as it
/// is, and keep the news for ``deliverWaiting()``.
///
/// ``ListMirror`` holds a whole target, ``WindowMirror`` a part of one, and ``LazyMirror`` the rows that were last read.
/// ``ResultSource`` shows some of another adapter's rows.
@MainActor
protocol RowSource: AnyObject {
  associatedtype Rows: RowLookup

  var store: ListStore { get }
  /// What it was opened on.
  var target: Target { get }
  var group: AdapterGroup { get }
  var rows: Rows { get }
  /// The layout of the list, at the revision that is shown.
  var layout: Layout { get }
  /// False if a row that leaves may only have gone out of sight.
  var showsWholeTarget: Bool { get }
  /// Itself, if it also takes batches and slices.
  var batching: (any BatchingRowSource)? { get }

  /// The flat indices of a scope, or `nil` if it does not exist.
  func flatRange(of scope: Scope) -> Range<Int>?
  /// Where a scope's items are among `rows`.
  func positions(of scope: Scope) -> Range<Int>
  func sections(of scope: Scope) -> [SectionInfo]
  /// The flat index of the row at a position, if it knows that.
  func flatIndex(at position: Int) -> Int?

  /// Commits an edit, or adds it to the batch that is being drafted.
  func perform(_ edit: @escaping AdapterEdit, for adapter: AdapterCore) throws
  /// The flat index for an insertion that has no predecessor left among the rows shown.
  func front(of site: EditSite) throws -> Int

  /// Shows every commit made so far, as soon as the group is not busy.
  func refresh() throws
  /// Shows what had to wait while the group was busy.
  func deliverWaiting()
}

/// A source that can try edits out before it commits them, and follow ranges that the store knows nothing of.
@MainActor
protocol BatchingRowSource: RowSource {
  /// The batch that is being drafted.
  var draft: Draft? { get }
  /// Whether its rows may have edits that are not committed.
  var showsDraft: Bool { get }

  func beginDraft() -> Draft?
  /// Leaves the rows as they were before.
  func endDraft()
  func batch(animated: Bool, completion: (@MainActor () -> Void)?, _ body: () throws -> Void) throws
  /// Cuts an unnamed slice from a range of an adapter's indices.
  func cut(_ range: Range<Int>, from parent: AdapterCore) throws -> Scope
  /// Makes sure that it has the rows of a named slice, and returns whether it can.
  func hold(slice name: Key) throws -> Bool
  /// Stops following the unnamed slices that no adapter of the group needs any more.
  func forgetUnusedSlices()
}

/// A source whose rows are worked out from those of another adapter of its group, the *base*.
@MainActor
protocol DerivedRowSource: RowSource {
  var base: AdapterCore { get }

  /// Takes the rows through a change that the base already shows, and says what that did to them.
  func follow(_ change: ListChange) -> ListChange?
}

extension RowSource {
  var batching: (any BatchingRowSource)? { nil }

  func flatIndex(at position: Int) -> Int? { nil }
}

extension BatchingRowSource {
  var batching: (any BatchingRowSource)? { self }
}
