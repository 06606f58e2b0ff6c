/// Cutting slices from an adapter.
extension AdapterHandle {
  func unnamedSlice(_ range: Range<Int>) throws -> AdapterHandle {
    let (mirror, (start, end)): (ListMirror, (Gap, Gap)) = try (sliceableMirror(), gaps(around: range))
    let ancestors: [Int] = through.map { [$0] + (mirror.slices.shown[$0]?.ancestors ?? []) } ?? []
    var step: EditStep = step(.remove([]))
    let cut: SliceCut = .init(
      id: mirror.slices.makeID(), ancestors: ancestors, isOfList: scope.part == .whole, start: start, end: end)
    let site: Merger.Site? = try step.slice?.site(in: mirror.editor, cutFrom: editTarget, among: mirror.slices.shown)
    if site == nil && flatRange == nil && (hasExisted && !target.isList || target.slice != nil) { throw target.missing }
    mirror.slices.shown.add(try cut.slice(at: site ?? Merger.Site(scope.part, of: mirror.editor), in: mirror.editor))
    if let batch = AdapterBatch.current(of: router) {
      // The range refers to the draft, so the slice is cut again when that commits.
      (step.cut, step.slice) = (cut, step.slice ?? UnnamedSliceUse(id: nil, through: nil, hasExisted: hasExisted))
      try batch.add([step])
    }
    return sibling(.unnamed(id: cut.id, parent: scope.part))
  }

  func namedSlice(_ name: String, range: Range<Int>) throws -> AdapterHandle {
    let (mirror, key): (ListMirror, Key) = (try sliceableMirror(), Key(name))
    if source.layout.sliceHandles[key] == nil {
      let (start, end): (Gap, Gap) = try gaps(around: range)
      try perform([step(.addSlice(key, end: end), at: Destination(target: editTarget, place: .gap(start)))])
    }
    if try mirror.hold(slice: key) {
      let slice: AdapterHandle = sibling(.part(.slice(key)))
      slice.through = through
      return slice
    }
    // Its rows cannot join those that are shown, so it starts from the latest, by itself.
    return try AdapterHandle(store: source.store, target: Target(list: target.list, slice: name), codec: codec)
  }

  private func sliceableMirror() throws -> ListMirror {
    try router.refuseInsideModification()
    guard let mirror = source as? ListMirror else { throw ListDBError(.misuse, "this adapter has no slices") }
    return mirror
  }
}
