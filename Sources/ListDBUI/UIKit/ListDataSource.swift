#if os(iOS)
  import UIKit

  /// Shows an adapter in a `UICollectionView`, and keeps the view up to date for as long as it is kept.
  ///
  /// ```swift
  /// @MainActor func show(_ todos: ListAdapter<Todo>, in view: UICollectionView) -> ListDataSource<Todo> {
  ///   let source = ListDataSource(todos, in: view, editActions: .all)
  ///   source.register(
  ///     UICollectionView.CellRegistration<UICollectionViewListCell, Todo> { cell, _, todo in
  ///       var content = cell.defaultContentConfiguration()
  ///       content.text = todo.title
  ///       cell.contentConfiguration = content
  ///     })
  ///   return source
  /// }
  /// ```
  ///
  /// It becomes the view's data source and its delegate, drag delegate and drop delegate, and gives it a compositional layout.
  /// In an outline it indents list cells, and adds a button to those that can be folded; other cells find their level in ``data``.
  /// The error of a move, deletion or fold goes to the adapter's `onError` subscribers.
  ///
  /// Commits reach the view as batches, or as a reload while it is in no window. A changed row keeps its cell unless it
  /// needs another registration. An edit that is made while a cell is configured shows on the main actor's next turn.
  ///
  /// While a row is dragged, commits wait, and the drop lands beside the rows that the user saw. An empty section takes
  /// a drop on its header. In an outline, a drop on the middle of a row goes under it, and moving sideways chooses a
  /// level.
  @MainActor
  public final class ListDataSource<Item: ListElement>: NSObject, UICollectionViewDataSource, UICollectionViewDelegate {
    private typealias Dequeue = (UICollectionView, IndexPath) -> UICollectionViewCell
    private typealias Supplementary = (
      reuseID: String, configure: (UICollectionReusableView, ListData<Item>.Section) -> Void
    )

    /// Lays out a section. Where it is `nil` or returns `nil`, the section is laid out by ``listConfiguration(for:appearance:)``.
    public var layout: ((ListData<Item>.Section, any NSCollectionLayoutEnvironment) -> NSCollectionLayoutSection?)? {
      didSet { view?.collectionViewLayout.invalidateLayout() }
    }

    private weak var view: UICollectionView?
    private let editActions: ListEditActions
    private(set) var driver: CollectionDriver<Item>
    private var surface: CollectionSurface?
    private var dragHandler: DragHandler<Item>?
    private var cells: RowRegistry<Item, Dequeue>
    /// The registration that each cell last came from.
    private var cellKinds: [ObjectIdentifier: Int] = [:]
    private var supplementaries: [String: Supplementary] = [:]

    /// Starts showing an adapter. Several rows can be selected if the view's `allowsMultipleSelection` is set by now.
    public init(_ adapter: some ListAdapterOutput<Item>, in view: UICollectionView, editActions: ListEditActions = []) {
      self.view = view
      self.editActions = editActions
      driver = CollectionDriver(
        ViewEditor(adapter, allowing: editActions), allowsMultipleSelection: view.allowsMultipleSelection)
      // UIKit raises an exception for a registration that is made while it asks for a cell.
      let plain: UICollectionView.CellRegistration<UICollectionViewListCell, String> = .init { cell, _, text in
        cell.show(text)
      }
      cells = RowRegistry { entry in
        { $0.dequeueConfiguredReusableCell(using: plain, for: $1, item: entry?.fallbackText ?? "") }
      }
      super.init()
      surface = CollectionSurface(view) { [weak self] in
        self?.redrawSupplementaryViews()
      } canKeep: { [weak self] cell, row in
        self.map { $0.cellKinds[ObjectIdentifier(cell)] == $0.cells.match($0.data[row]).kind } ?? false
      }
      view.dataSource = self
      view.delegate = self
      view.collectionViewLayout = UICollectionViewCompositionalLayout { [weak self] number, environment in
        self?.layOut(section: number, in: environment)
          ?? .list(using: UICollectionLayoutListConfiguration(appearance: .plain), layoutEnvironment: environment)
      }
      registerDefaultHeaderAndFooter()
      start()
    }

    /// What the view shows. Read rows by index path from this, because the adapter may be ahead of the view.
    public var data: ListData<Item> { driver.data }

    /// The selected rows, by id. The view follows any change that is made to it.
    public var selection: ListSelection<Item> { driver.selection }

    /// Shows another adapter, such as the results of a new search, with a new and empty ``selection``.
    public func show(_ adapter: some ListAdapterOutput<Item>) {
      driver.stop()
      driver = CollectionDriver(
        ViewEditor(adapter, allowing: editActions), allowsMultipleSelection: selection.allowsMultiple)
      start()
    }

    /// Draws the rows of one type with a registration.
    ///
    /// `Value` is the adapter's item, one of the models of a mixed list, or `ListEntry<Item>` for all other rows, such as those
    /// that cannot be decoded. A row without a registration shows its error, its static text or its id.
    public func register<Cell, Value>(_ registration: UICollectionView.CellRegistration<Cell, Value>) {
      cells.register { (value: Value) in { $0.dequeueConfiguredReusableCell(using: registration, for: $1, item: value) }
      }
      driver.reloadView()
    }

    /// Draws the supplementary views of a kind, such as `UICollectionView.elementKindSectionHeader`, from their sections.
    public func register<View: UICollectionReusableView>(
      _ type: View.Type, ofKind kind: String, configure: @escaping (View, ListData<Item>.Section) -> Void
    ) {
      // Views of a type that was registered earlier may still be waiting for reuse.
      let reuseID: String = .init(reflecting: type)
      view?.register(type, forSupplementaryViewOfKind: kind, withReuseIdentifier: reuseID)
      supplementaries[kind] = (reuseID, { view, section in if let view = view as? View { configure(view, section) } })
      driver.reloadView()
    }

    // A generic class can have Objective-C methods only here, not in an extension.

    /// For the collection view: how many sections it shows.
    public func numberOfSections(in view: UICollectionView) -> Int { data.sections.count }

    /// For the collection view: how many rows it shows in a section.
    public func collectionView(_ view: UICollectionView, numberOfItemsInSection number: Int) -> Int {
      section(number)?.count ?? 0
    }

    /// For the collection view: a row's cell.
    public func collectionView(_ view: UICollectionView, cellForItemAt path: IndexPath) -> UICollectionViewCell {
      let (kind, dequeue): (Int, Dequeue) = cells.match(data[RowPath(path)])
      let cell: UICollectionViewCell = driver.drawing { dequeue(view, path) }
      cellKinds[ObjectIdentifier(cell)] = kind
      if let cell = cell as? UICollectionViewListCell, let entry = data[RowPath(path)] {
        showLevel(of: entry, in: cell)
      }
      return cell
    }

    /// For the collection view: a header, footer or other supplementary view. One of an unregistered kind is blank.
    public func collectionView(
      _ view: UICollectionView, viewForSupplementaryElementOfKind kind: String, at path: IndexPath
    ) -> UICollectionReusableView {
      if supplementaries[kind] == nil {
        view.register(UICollectionReusableView.self, forSupplementaryViewOfKind: kind, withReuseIdentifier: kind)
      }
      let supplementary: UICollectionReusableView = view.dequeueReusableSupplementaryView(
        ofKind: kind, withReuseIdentifier: supplementaries[kind]?.reuseID ?? kind, for: path)
      // The path of a view that belongs to the whole layout has no item, and asking it for its section would trap.
      if path.count == 2, let section = section(path.section) {
        driver.drawing { supplementaries[kind]?.configure(supplementary, section) }
      }
      return supplementary
    }

    /// Adds a tapped row to ``selection``. If you give the view a delegate of your own, call this from it.
    public func collectionView(_ view: UICollectionView, didSelectItemAt path: IndexPath) {
      driver.didTap(RowPath(path), selecting: true)
    }

    /// Takes a row out of ``selection``. If you give the view a delegate of your own, call this from it.
    public func collectionView(_ view: UICollectionView, didDeselectItemAt path: IndexPath) {
      driver.didTap(RowPath(path), selecting: false)
    }

    private func start() {
      dragHandler = editActions.contains(.move) ? DragHandler(driver) : nil
      if let dragHandler, let view {
        view.dragDelegate = dragHandler
        view.dropDelegate = dragHandler
        view.dragInteractionEnabled = true
      }
      if let surface { driver.start(in: surface) }
    }

    /// A header or footer may show a count or a total of its rows.
    private func redrawSupplementaryViews() {
      guard let view else { return }
      for (kind, supplementary) in supplementaries {
        for path in view.indexPathsForVisibleSupplementaryElements(ofKind: kind) where path.count == 2 {
          guard let shown = view.supplementaryView(forElementKind: kind, at: path), let section = section(path.section)
          else { continue }
          supplementary.configure(shown, section)
        }
      }
    }

    private func section(_ number: Int) -> ListData<Item>.Section? {
      data.sections.indices.contains(number) ? data.sections[number] : nil
    }

    private func layOut(section number: Int, in environment: any NSCollectionLayoutEnvironment)
      -> NSCollectionLayoutSection?
    {
      guard let section = section(number) else { return nil }
      return driver.drawing { layout?(section, environment) }
        ?? .list(using: listConfiguration(for: section), layoutEnvironment: environment)
    }
  }
#endif
