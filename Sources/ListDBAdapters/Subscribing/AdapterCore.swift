import Observation

/// The part of an adapter that does not depend on its item type.
@MainActor
class AdapterCore: Observable {
  let source: any RowSource
  /// It changes when its section or slice is renamed.
  var scope: Scope
  let router: CommitRouter
  /// Set if it is live results, whose rows and sections are not the list's.
  let derivedSource: (any DerivedRowSource)?
  /// Whether the target has been there at any time since the adapter was made.
  var hasExisted: Bool
  /// The unnamed slice that its insertions join: itself, or the one that it was cut from.
  var through: Int?
  /// Set while an edit is made under the write lock, if the store has no later commit than the one that is shown.
  var showsLatestCommit: Bool = false
  /// The count that observers were last told of.
  private var publishedCount: Int
  private var knownQuery: (shown: Cursor, definition: ListQuery?)?
  var knownShownRows: (version: Int, range: Range<Int>, rows: ShownRows)?
  private let registrar: ObservationRegistrar = ObservationRegistrar()

  init(source: any RowSource, scope: Scope) {
    self.source = source
    self.scope = scope
    (router, derivedSource) = (source.router, source as? any DerivedRowSource)
    hasExisted = source.flatRange(of: scope) != nil
    through = scope.unnamedID
    publishedCount = source.positions(of: scope).count
    source.register(self)
  }

  /// Where the adapter's items are among the source's rows. Every read of them comes through here, and so is observed.
  var held: Range<Int> {
    registrar.access(self, keyPath: \AdapterCore.held)
    return source.positions(of: scope)
  }

  /// Observed apart from the rows, since most commits leave it as it is.
  var count: Int {
    registrar.access(self, keyPath: \AdapterCore.count)
    return source.positions(of: scope).count
  }

  /// For an unnamed slice, a slice with an empty name, which no named slice has.
  var target: Target { Target(list: source.target.list, part: scope.unnamedID == nil ? scope.part : .slice(Key(""))) }

  /// The target, for a caller whose observers are to hear of a rename.
  var observedTarget: Target {
    _ = held
    return target
  }

  /// The definition of the stored query that it shows, if it does. Views ask whenever they are drawn, so the store is read
  /// only once for each commit that is shown.
  func storedQuery() throws -> ListQuery? {
    if let knownQuery, knownQuery.shown == source.shown { return knownQuery.definition }
    let definition: ListQuery? = try router.store.read { try $0.query(named: target.list) }
    knownQuery = (source.shown, definition)
    return definition
  }

  /// The adapter that its edits go through: itself, or for live results the one that they start from.
  var root: AdapterCore { derivedSource?.base.root ?? self }

  var layout: Layout {
    _ = held
    return source.layout
  }

  var sections: [SectionInfo] {
    _ = held
    return source.sections(of: scope)
  }

  func invalidateObservers() {
    registrar.withMutation(of: self, keyPath: \AdapterCore.held) {}
    guard exchange(&publishedCount, with: source.positions(of: scope).count) != publishedCount else { return }
    registrar.withMutation(of: self, keyPath: \AdapterCore.count) {}
  }

  func row(at index: Int) -> HeldRow? {
    let range: Range<Int> = held
    return index >= 0 && index < range.count ? source.rows[range.lowerBound + index] : nil
  }

  func index(of id: String) -> Int? {
    let range: Range<Int> = held
    return source.rows.position(of: id).flatMap { range.contains($0) ? $0 - range.lowerBound : nil }
  }

  var flatRange: Range<Int>? {
    _ = held
    return source.flatRange(of: scope)
  }
}
