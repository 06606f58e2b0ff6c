import Observation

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

/// Where an adapter's edit applies: in its draft, or in the store, which may be further on.
struct EditSite {
  let editor: ListEditor
  /// The named target to edit through.
  let part: Part
  /// The flat indices of the adapter's items there.
  let range: Range<Int>

  /// A flat index as a position in `part`.
  func position(_ index: Int) -> Position { .index(index - (editor.layout.region(of: part)?.range.lowerBound ?? 0)) }
}

/// The rows and subscribers that an adapter shares with the sections and slices cut from it.
///
/// ``ListMirror`` and ``WindowMirror`` are the two ways to keep the rows in step with the store.
@MainActor
class Mirror: Observable {
  typealias Edit = @MainActor (EditSite) throws -> Void

  let store: ListStore
  /// What it was opened on.
  let target: Target
  let rows: RowTable
  let hub: AdapterHub
  let subscribers: SubscriberTable
  /// Whether subscribers are being called, or a batch is being drafted. Commits wait meanwhile.
  var isBusy: Bool = false
  /// The completion of the local batch that is being delivered.
  var completion: Completion?
  private(set) var adapters: [Weak<AdapterCore>] = []
  private var waitingForDelivery: [@MainActor () -> Void] = []
  private var nextSweep: Int = 16
  private var lastRevision: Int
  private let registrar: ObservationRegistrar = ObservationRegistrar()

  init(store: ListStore, target: Target, rows: RowTable, revision: Int) {
    self.store = store
    self.target = target
    self.rows = rows
    lastRevision = revision
    hub = AdapterHub.of(store)
    subscribers = SubscriberTable(store: store)
  }

  /// The last commit to the list that has been applied.
  var revision: Int {
    get {
      registrar.access(self, keyPath: \.revision)
      return lastRevision
    }
    set { registrar.withMutation(of: self, keyPath: \.revision) { lastRevision = newValue } }
  }

  var layout: Layout { Layout() }

  /// The flat indices of a scope, or `nil` if it does not exist.
  func flatRange(of scope: Scope) -> Range<Int>? { layout.region(of: scope.part)?.range }

  /// Where a scope's items are in `rows`.
  func heldRange(of scope: Scope) -> Range<Int> { 0..<rows.count }

  func sections(of scope: Scope) -> [SectionInfo] { [] }

  /// Where an insertion goes that has no predecessor left among the rows shown.
  func start(of site: EditSite) throws -> Int { site.range.lowerBound }

  /// Commits an edit, or adds it to the batch that is being drafted.
  func perform(for adapter: AdapterCore, _ edit: @escaping Edit) throws {
    throw ListDBError(.misuse, "this adapter takes no edits")
  }

  func site(for adapter: AdapterCore, in editor: ListEditor, unnamed: UnnamedSlices) throws -> EditSite {
    let part: Part = adapter.scope.part
    let parent: Layout.Region? = editor.layout.region(of: part)
    if let slice = adapter.scope.unnamedID.flatMap({ unnamed[$0] }), let section = slice.section,
      parent != nil || part != .section(section)
    {
      let home: Layout.Region = try editor.region(of: .section(section))
      let rows: Range<Int> = slice.rows.shifted(by: home.range.lowerBound).clamped(to: home.range)
      // It outlives the named slice that it was cut from, but not its section.
      let hasParent: Bool = parent.map { $0.section == home.section && rows.clamped(to: $0.range) == rows } ?? false
      return EditSite(editor: editor, part: hasParent ? part : .section(section), range: rows)
    }
    // Adding creates a list, or a section that never was. One that was removed stays so.
    guard parent != nil || part == .whole || (part.sectionID != nil && !adapter.hasExisted) else {
      throw Target(list: target.list, part: part).missing
    }
    let whole: Range<Int> = parent?.range ?? 0..<0
    return EditSite(editor: editor, part: part, range: adapter.scope.unnamedID == nil ? whole : whole.prefix(0))
  }

  /// Applies and publishes what is waiting, unless a callback or a batch further up the stack will.
  final func drain() {
    guard !isBusy else { return }
    deliverWaiting()
    if !waitingForDelivery.isEmpty { holdingCommits(waitingForDelivery.removeFirst()) }
  }

  func deliverWaiting() {}

  /// Runs an action once the commits made so far are shown: at once, unless in a callback or a batch.
  func afterDelivery(_ action: @escaping @MainActor () -> Void) {
    waitingForDelivery.append(action)
    drain()
  }

  func holdingCommits(_ body: @MainActor () -> Void) {
    let wasBusy: Bool = exchange(&isBusy, with: true)
    body()
    isBusy = wasBusy
    drain()
  }

  func register(_ adapter: AdapterCore) {
    adapters.append(Weak(object: adapter))
    // While a commit is being published, adapters are known by their positions.
    if adapters.count >= nextSweep && !isBusy { forgetReleasedAdapters() }
  }

  func forgetReleasedAdapters() {
    adapters.removeAll { $0.object == nil }
    nextSweep = 2 * adapters.count + 16
  }

  func report(_ error: ListDBError) { subscribers.send { _ in [.error(error)] } }

  /// What a commit did to one adapter.
  struct News {
    var change: ListChange?
    var hasShifted: Bool = false
    /// Whether it may show other sections, which a change set does not tell of while no row comes or goes.
    var hasOtherSections: Bool = false
  }

  /// Tells observers and subscribers of one commit. `news` is asked once for each live adapter, by its position
  /// in `adapters`.
  func publish(revision: Int, _ news: (Int, AdapterCore) -> News) {
    var notices: [ObjectIdentifier: [SubscriberTable.Notice]] = [:]
    var affected: [Weak<AdapterCore>] = []
    var hasDead: Bool = false
    for (position, entry) in adapters.enumerated() {
      guard let adapter = entry.object else {
        hasDead = true
        continue
      }
      let news: News = news(position, adapter)
      if news.hasShifted || news.hasOtherSections || news.change != nil { affected.append(entry) }
      guard let change = news.change else {
        if news.hasOtherSections { notices[ObjectIdentifier(adapter)] = [.sectionsChanged] }
        continue
      }
      adapter.hasExisted = adapter.hasExisted || change.isCreated || change.count > 0
      let errors: [SubscriberTable.Notice] = change.items.compactMap {
        (rows.row(id: $0.id) as? UndecodableRow).map { .error($0.error) }
      }
      notices[ObjectIdentifier(adapter)] = [.change(change)] + errors
    }
    if hasDead { forgetReleasedAdapters() }
    subscribers.send(
      first: {
        self.revision = revision
        for adapter in affected { adapter.object?.invalidateObservers() }
      }, { notices[ObjectIdentifier($0)] ?? [] })
  }
}

/// Calls a batch's completion once the commit is delivered and every view that took it has finished.
@MainActor
final class Completion {
  private var waits: Int = 1
  private var action: (@MainActor () -> Void)?

  init(_ action: @escaping @MainActor () -> Void) { self.action = action }

  func enter() { waits += 1 }

  func leave() {
    waits -= 1
    if waits == 0 { exchange(&action, with: nil)?() }
  }
}
