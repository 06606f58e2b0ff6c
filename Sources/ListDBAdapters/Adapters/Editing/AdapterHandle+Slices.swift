/// Cutting slices from an adapter.
extension AdapterHandle {
  func unnamedSlice(_ range: Range<Int>) throws -> AdapterHandle {
    sibling(try batchingSource().cut(range, from: self))
  }

  func namedSlice(_ name: String, range: Range<Int>) throws -> AdapterHandle {
    let (key, shown): (Key, ShownRows) = (Key(name), shown)
    if source.layout.sliceHandles[key] == nil {
      try shown.check(range)
      try perform { site in
        guard site.editor.layout.sliceHandles[key] == nil else { return }
        let isNew: Bool = site.editor.layout.region(of: site.part) == nil
        try site.editor.ensure(site.part)
        try site.editor.addSlice(
          key, over: isNew ? site.editor.region(of: site.part).range : shown.locate(range, at: site), through: site.part
        )
      }
    }
    if try batchingSource().hold(slice: key) {
      let slice: AdapterHandle = sibling(.part(.slice(key)))
      slice.through = through
      return slice
    }
    // Its rows cannot join those that are shown, so it starts from the latest, by itself.
    return try AdapterHandle(store: source.store, target: Target(list: target.list, slice: name), codec: codec)
  }
}
