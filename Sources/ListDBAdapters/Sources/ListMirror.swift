/// A list, section or named slice held whole, with the slices cut from it, and kept in step one commit at a time.
///
/// Only commits change its rows for good, in `ListMirror+Following`. An edit of its own goes to the store, and comes back
/// as any commit does. A ``Draft`` has its part of the batch in progress, and its ``UnnamedSliceTracker`` the ranges that
/// the store knows nothing of.
@MainActor
final class ListMirror: RowSource, CommitFollower {
  /// A target as it was read at one revision.
  ///
  /// Unchecked because the thread that loaded `rows` hands them over and never touches them again.
  struct Contents: @unchecked Sendable {
    let cursor: Cursor
    let listRevision: Int
    let layout: Layout
    let rows: RowTable

    init(store: ListStore, target: Target, decoder: any RowDecoder) throws {
      typealias Pipeline = RunPipeline<PackedRecords, HeldRow, Never>
      let pipeline: Pipeline
      let range: Range<Int>
      (cursor, listRevision, layout, range, pipeline) = try store.read { reader in
        reader.showOnlyWhatIsCommitted()
        let editor: ListEditor = try reader.editor(target.list)
        let range: Range<Int> = editor.layout.indices(of: target.part)
        let pipeline: Pipeline = .init(count: range.count) { .success(decoder.hold($0)) }
        try editor.forEachPackedRun(in: range) {
          pipeline.add($0.trimmed())
          return true
        }
        return (reader.cursor, try reader.revision(of: target.list), editor.layout, range, pipeline)
      }
      let held: [HeldRow] = pipeline.finish().get()
      try held.requireFittingModel()
      rows = RowTable(held, at: range, decoder: decoder)
    }

    /// A store in memory that nothing has been written to.
    init(emptyWith decoder: any RowDecoder) {
      (cursor, listRevision, layout, rows) = (Cursor(revision: 0), 0, Layout(), RowTable(decoder: decoder))
    }
  }

  var target: Target { didSet { editor.name = target.list } }
  var shown: Cursor
  var needsReset: Bool = false
  let group: AdapterGroup
  let router: CommitRouter
  let rows: RowTable
  /// The layout, and a way to read and draft on `rows` by flat index.
  let editor: ListEditor
  let slices: UnnamedSliceTracker
  let storedSlices: StoredSlices = .init()
  var draft: Draft?

  init(store: ListStore, target: Target, contents: Contents) {
    (self.target, shown, rows, router) = (target, contents.cursor, contents.rows, .of(store))
    group = AdapterGroup(store: store, revision: contents.listRevision)
    editor = ListEditor(name: target.list, layout: contents.layout, table: rows)
    slices = UnnamedSliceTracker(in: editor)
    router.attach(self)
  }

  convenience init(store: ListStore, target: Target, decoder: any RowDecoder) throws {
    self.init(store: store, target: target, contents: try Contents(store: store, target: target, decoder: decoder))
  }

  static func open(store: ListStore, target: Target, decoder: any RowDecoder) async throws -> ListMirror {
    let contents: Contents = try await store.start(.reading) {
      try Contents(store: store, target: target, decoder: decoder)
    }.value
    return ListMirror(store: store, target: target, contents: contents)
  }

  var layout: Layout { editor.layout }

  var showsDraft: Bool { draft != nil }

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

  func adaptersDidGo() {
    if !slices.shown.isEmpty { slices.keep(group.adapters.compactMap(\.through)) }
  }
}
