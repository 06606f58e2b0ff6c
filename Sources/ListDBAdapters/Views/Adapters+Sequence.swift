// A conformance that holds only on the main actor came with Swift 6.2. Before that, iterate over `items`.
#if compiler(>=6.2)
  extension ListAdapter: @MainActor Sequence {}
  extension ListSectionAdapter: @MainActor Sequence {}
  extension ListSliceAdapter: @MainActor Sequence {}
  extension LazyListAdapter: @MainActor Sequence {}
  extension ListWindow: @MainActor Sequence {}
  extension ListResults: @MainActor Sequence {}
  extension SectionBinder: @MainActor Sequence {}
#endif
