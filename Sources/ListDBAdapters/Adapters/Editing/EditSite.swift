/// A caller's edit, whose indices refer to the rows that were shown. It runs on a draft, on the store, or on both in turn.
typealias AdapterEdit = @MainActor (EditSite) throws -> Void

/// Where an adapter's edit applies: in its draft, or in the store, which may be further on.
struct EditSite {
  /// What an edit through live results must know of them.
  struct View {
    let shows: (_ id: String) -> Bool
    /// Whether the item was there, shown or not, when the edit was made.
    let knows: (_ id: String) -> Bool
    let refusalToPlace: ListDBError?
  }

  let editor: ListEditor
  /// The named target to edit through.
  let part: Part
  /// The flat indices of the adapter's items there.
  let range: Range<Int>
  var view: View?
  /// The editor's `reorderCount` for as long as every item stands where the adapter's source shows it.
  private var shownOrder: Int?

  init(editor: ListEditor, part: Part, range: Range<Int>) {
    (self.editor, self.part, self.range) = (editor, part, range)
  }

  /// Whether a row that is shown can be found without looking up its id.
  var isAsShown: Bool { shownOrder == editor.reorderCount }

  /// Notes whether a transaction that has made no edit yet finds the list as it is shown.
  mutating func compare(with shown: ListRevision, in writer: ListWriter) throws {
    shownOrder = try writer.isLatest(shown) ? editor.reorderCount : nil
  }

  /// Throws if the edit comes through live results whose sort or group places their items.
  func checkPlacing() throws {
    if let refusal = view?.refusalToPlace { throw refusal }
  }

  /// The position in `part` of an item that is to stand just before the one now at the flat index `next`. `origin` is
  /// where it is moved from.
  func position(before next: Int, from origin: Int? = nil) throws -> Position {
    try checkPlacing()
    guard let start = editor.layout.region(of: part)?.range.lowerBound else { return .end }
    // Naming the shown neighbour keeps the item in its section.
    if let id = try shownID(at: next - 1) { return .after(id) }
    if let id = try shownID(at: next) { return .before(id) }
    let leavesGapBefore: Bool = origin.map { range.contains($0) && $0 < next } ?? false
    return .index(next - start - (leavesGapBefore ? 1 : 0))
  }

  /// The flat index past the last row that is shown, and past any that were added there and do not show yet.
  @MainActor
  func end(of shown: ShownRows) throws -> Int {
    guard let view else { return range.upperBound }
    let rest: Range<Int> = try shown.landing(at: shown.count, in: self)..<range.upperBound
    return try rest.first { try view.knows(editor.id(at: $0)) } ?? range.upperBound
  }

  /// The flat index of an item, if it is here and not filtered out. One that does not show yet may be edited by its id.
  func index(of id: String) throws -> Int? {
    if let view, view.knows(id), !view.shows(id) { return nil }
    return try editor.index(of: id, within: range)
  }

  /// Removes those of the items that are here.
  func remove(ids: [String]) throws {
    let indices: [Int] = try ids.compactMap(index(of:))
    try editor.remove(indices.map { $0..<$0 + 1 })
  }

  /// The id of the item at a flat index, if the edit comes through live results that show it.
  private func shownID(at index: Int) throws -> String? {
    guard let view, range.contains(index) else { return nil }
    let id: String = try editor.id(at: index)
    return view.shows(id) ? id : nil
  }
}

extension EditSite {
  /// Finds an adapter in an editor's list. `unnamed` is where the unnamed slices stand in that list.
  @MainActor
  init(of adapter: AdapterCore, in editor: ListEditor, unnamed: UnnamedSlices? = nil) throws {
    let part: Part = adapter.scope.part
    let parent: Layout.Region? = editor.layout.region(of: part)
    if let slice = adapter.scope.unnamedID.flatMap({ unnamed?[$0] }), let section = slice.section,
      parent != nil || part != .section(section)
    {
      let home: Layout.Region = try editor.region(of: .section(section))
      let rows: Range<Int> = slice.rows.shifted(by: home.range.lowerBound).clamped(to: home.range)
      // It outlives the named slice that it was cut from, but not its section.
      let isInParent: Bool = parent.map { $0.section == home.section && rows.clamped(to: $0.range) == rows } ?? false
      self.init(editor: editor, part: isInParent ? part : .section(section), range: rows)
      return
    }
    // Adding creates a list, or a section that never was. One that was removed stays so.
    let mayBeCreated: Bool = part == .whole || (part.sectionID != nil && !adapter.hasExisted)
    guard parent != nil || mayBeCreated else { throw Target(list: editor.name, part: part).missing }
    let whole: Range<Int> = parent?.range ?? 0..<0
    self.init(editor: editor, part: part, range: adapter.scope.unnamedID == nil ? whole : whole.prefix(0))
  }
}

extension Part {
  var sectionID: Key? { if case .section(let id) = self { id } else { nil } }
}
