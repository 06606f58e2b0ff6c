/// One edit through an adapter, with what only this process knows of it.
struct EditStep: Sendable {
  /// `modifyItem`'s closure, which makes the step's edit from whatever the item is by then.
  struct Modification: Sendable {
    let item: Edit.Item
    let change: @MainActor (Record) throws -> Record
    /// What it last made, and of what.
    var result: (old: Record, new: Record)?

    @MainActor
    mutating func run(on old: Record) throws { result = (old, try change(old)) }
  }

  var edit: Edit
  var modification: Modification?
  /// Set if the step cuts an unnamed slice. Its edit then only names the target.
  var cut: SliceCut?
  /// Set if it goes through an unnamed slice, or cuts one.
  var slice: UnnamedSliceUse?
  /// Its adapter's source, if that is a mirror, or a window that has paged.
  let mirror: ListMirror?
  let arrivals: WindowArrivals?
  let undoScopes: UndoLedger.Scopes = UndoLedger.scopes.get()
  /// A mirror follows an unnamed slice only for as long as its adapter lives.
  private let adapter: AdapterCore

  /// `adapter` is not live results.
  @MainActor
  init(_ edit: Edit, through adapter: AdapterCore) {
    (self.edit, self.adapter) = (edit, adapter)
    mirror = adapter.source as? ListMirror
    arrivals = (adapter.source as? WindowMirror).flatMap { $0.state.hasPaged ? $0.arrivals : nil }
    slice = adapter.through.map {
      UnnamedSliceUse(id: adapter.scope.unnamedID, through: $0, hasExisted: adapter.hasExisted)
    }
  }
}
