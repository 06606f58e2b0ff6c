/// A list, section or named slice held whole, with the slices cut from it, and kept in step one commit at a time.
///
/// It holds the rows, and joins three parts:
/// - its ``CommitQueue`` has the commits that wait to be shown, which `ListMirror+Following` applies;
/// - a ``Draft`` has its part of the batch in progress;
/// - its ``UnnamedSliceTracker`` has the ranges that the store knows nothing of.
///
/// Only the queue changes the rows for good. An edit of its own goes to the store, and comes back as any commit does.
@MainActor
final class ListMirror: BatchingRowSource, CommitFollower {
  /// A target as it was read at one revision.
  ///
  /// Unchecked because the thread that loaded `rows` hands them over and never touches them again.
  struct Contents: @unchecked Sendable {
    let cursor: Cursor
    let listRevision: Int
    let layout: Layout
    let rows: RowTable

    init(store: ListStore, target: Target, decoder: any RowDecoder) throws {
      let loader: RowLoader
      (cursor, listRevision, layout, loader) = try store.read { reader in
        let editor: ListEditor = try reader.editor(target.list)
        let range: Range<Int> = editor.layout.region(of: target.part)?.range ?? 0..<0
        let loader: RowLoader = .init(count: range.count, for: decoder)
        try editor.forEachRun(in: range) { loader.add($1) }
        return (reader.cursor, try reader.revision(of: target.list), editor.layout, loader)
      }
      rows = RowTable(loader.finish(), at: layout.region(of: target.part)?.range ?? 0..<0, decoder: decoder)
    }

    /// A store in memory that nothing has been written to.
    init(emptyWith decoder: any RowDecoder) {
      (cursor, listRevision, layout, rows) = (Cursor(revision: 0), 0, Layout(), RowTable(decoder: decoder))
    }
  }

  let store: ListStore
  let target: Target
  let group: AdapterGroup
  let router: CommitRouter
  let rows: RowTable
  /// The layout, and a way to read and draft on `rows` by flat index.
  let editor: ListEditor
  let slices: UnnamedSliceTracker
  var queue: CommitQueue
  var draft: Draft?

  init(store: ListStore, target: Target, contents: Contents) {
    self.store = store
    self.target = target
    group = AdapterGroup(store: store, revision: contents.listRevision)
    router = .of(store)
    rows = contents.rows
    editor = ListEditor(name: target.list, layout: contents.layout, table: rows)
    slices = UnnamedSliceTracker(of: target, editor: editor, rows: rows)
    queue = CommitQueue(showing: contents.cursor)
    router.attach(self, loadedAt: contents.cursor)
  }

  convenience init(store: ListStore, target: Target, decoder: any RowDecoder) throws {
    self.init(store: store, target: target, contents: try Contents(store: store, target: target, decoder: decoder))
  }

  static func open(store: ListStore, target: Target, decoder: any RowDecoder) async throws -> ListMirror {
    let contents: Contents = try await store.inBackground(.reading) {
      try Contents(store: store, target: target, decoder: decoder)
    }
    return ListMirror(store: store, target: target, contents: contents)
  }

  var layout: Layout { editor.layout }

  var listState: ListRevision { ListRevision(of: target.list, at: queue.shown, revision: group.revision) }

  var showsWholeTarget: Bool { true }

  var showsDraft: Bool { draft != nil || group.isEditing }

  func flatRange(of scope: Scope) -> Range<Int>? {
    guard let id = scope.unnamedID else { return editor.layout.region(of: scope.part)?.range }
    return slices.flatRange(of: id)
  }

  func positions(of scope: Scope) -> Range<Int> { flatRange(of: scope).map(rows.indices.positions) ?? 0..<0 }

  func sections(of scope: Scope) -> [SectionInfo] {
    guard let range = flatRange(of: scope) else { return [] }
    guard let id = scope.unnamedID else { return editor.layout.sections(in: scope.part, range: range) }
    guard let section = slices.shown[id]?.section else { return [] }
    return [SectionInfo(index: 0, range: 0..<range.count, heading: Heading(id: section))]
  }

  func flatIndex(at position: Int) -> Int? { rows.indices.index(at: position) }

  func forgetUnusedSlices() {
    if !slices.shown.isEmpty { slices.keep(group.adapters.compactMap(\.through)) }
  }
}
