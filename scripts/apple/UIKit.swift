// swift-format-ignore-file: AllPublicDeclarationsHaveDocumentation

// Superclasses that ListDB takes nothing from are left out, as are parameters that have defaults and that it never passes.
// Only Objective-C has optional requirements. Those that ListDBUI implements are required here, so that a misspelt one fails.

@_exported import Foundation

extension IndexPath {
  public init(item: Int, section: Int) { fatalError() }
  public var item: Int { fatalError() }
  public var section: Int { fatalError() }
}

public struct CGPoint: Sendable {
  public var x: CGFloat
  public var y: CGFloat
}

public struct CGRect: Sendable {
  public init(x: Int, y: Int, width: Int, height: Int) {}
  public var minY: CGFloat { fatalError() }
  public var maxY: CGFloat { fatalError() }
}

@MainActor
open class UIApplication: NSObject {
  public enum State: Int, Sendable {
    case active, inactive, background
  }

  public nonisolated class var didBecomeActiveNotification: Notification.Name { fatalError() }
  public nonisolated class var didEnterBackgroundNotification: Notification.Name { fatalError() }
  public nonisolated class var willEnterForegroundNotification: Notification.Name { fatalError() }

  open var applicationState: State { fatalError() }
}

@MainActor
open class UIView: NSObject {
  open class func performWithoutAnimation(_ actionsWithoutAnimation: () -> Void) {}

  public init(frame: CGRect) {}

  open var frame: CGRect { fatalError() }
  open var bounds: CGRect { fatalError() }
  open var isHidden: Bool = false
  open var tag: Int = 0
  open var window: UIWindow? { fatalError() }
  open func addSubview(_ view: UIView) {}
  open func removeFromSuperview() {}
  open func layoutIfNeeded() {}
  open func sizeToFit() {}
}

open class UIWindow: UIView {
  open var rootViewController: UIViewController?
}

@MainActor
open class UIViewController {
  public init() {}
  open func viewDidLoad() {}
}

open class UIImage: NSObject, @unchecked Sendable {
  public init?(systemName name: String) {}
}

@MainActor
open class UIAction: NSObject {
  public init(title: String = "", image: UIImage? = nil, handler: @escaping (UIAction) -> Void) {}
}

open class UIButton: UIView {
  public enum ButtonType: Int, Sendable {
    case custom, system
  }

  public convenience init(type buttonType: ButtonType = .system, primaryAction: UIAction?) { fatalError() }
}

open class UICollectionView: UIView {
  public struct ScrollPosition: OptionSet, Sendable {
    public let rawValue: UInt
    public init(rawValue: UInt) { fatalError() }
  }

  public struct CellRegistration<Cell: UICollectionViewCell, Item> {
    public init(handler: @escaping (_ cell: Cell, _ indexPath: IndexPath, _ itemIdentifier: Item) -> Void) {}
  }

  public class var elementKindSectionHeader: String { fatalError() }
  public class var elementKindSectionFooter: String { fatalError() }

  public init(frame: CGRect, collectionViewLayout layout: UICollectionViewLayout) { fatalError() }

  open var collectionViewLayout: UICollectionViewLayout
  open weak var dataSource: (any UICollectionViewDataSource)?
  open weak var delegate: (any UICollectionViewDelegate)?
  open weak var dragDelegate: (any UICollectionViewDragDelegate)?
  open weak var dropDelegate: (any UICollectionViewDropDelegate)?
  open var dragInteractionEnabled: Bool
  open var hasActiveDrag: Bool { fatalError() }

  open var numberOfSections: Int { fatalError() }
  open func numberOfItems(inSection section: Int) -> Int { fatalError() }
  open var indexPathsForVisibleItems: [IndexPath] { fatalError() }
  open func cellForItem(at indexPath: IndexPath) -> UICollectionViewCell? { fatalError() }
  open func supplementaryView(forElementKind elementKind: String, at indexPath: IndexPath) -> UICollectionReusableView?
  {
    fatalError()
  }

  open var allowsMultipleSelection: Bool
  open var indexPathsForSelectedItems: [IndexPath]? { fatalError() }
  open func selectItem(at indexPath: IndexPath?, animated: Bool, scrollPosition: ScrollPosition) {}
  open func deselectItem(at indexPath: IndexPath, animated: Bool) {}

  open func register(
    _ viewClass: AnyClass?, forSupplementaryViewOfKind elementKind: String, withReuseIdentifier identifier: String
  ) {}
  open func dequeueReusableSupplementaryView(
    ofKind elementKind: String, withReuseIdentifier identifier: String, for indexPath: IndexPath
  ) -> UICollectionReusableView { fatalError() }
  public func dequeueConfiguredReusableCell<Cell, Item>(
    using registration: CellRegistration<Cell, Item>, for indexPath: IndexPath, item: Item?
  ) -> Cell { fatalError() }

  open func reloadData() {}
  open func indexPathsForVisibleSupplementaryElements(ofKind elementKind: String) -> [IndexPath] { fatalError() }

  open func insertSections(_ sections: IndexSet) {}
  open func deleteSections(_ sections: IndexSet) {}
  open func reloadSections(_ sections: IndexSet) {}
  open func moveSection(_ section: Int, toSection newSection: Int) {}

  open func insertItems(at indexPaths: [IndexPath]) {}
  open func deleteItems(at indexPaths: [IndexPath]) {}
  open func reloadItems(at indexPaths: [IndexPath]) {}
  open func reconfigureItems(at indexPaths: [IndexPath]) {}
  open func moveItem(at indexPath: IndexPath, to newIndexPath: IndexPath) {}

  // Apple's `updates` is optional and yet does not escape, which only Objective-C can declare.
  open func performBatchUpdates(_ updates: () -> Void, completion: ((Bool) -> Void)? = nil) {}
}

open class UICollectionViewController: UIViewController {
  open var collectionView: UICollectionView!

  open func numberOfSections(in collectionView: UICollectionView) -> Int { fatalError() }
  open func collectionView(_ collectionView: UICollectionView, numberOfItemsInSection section: Int) -> Int {
    fatalError()
  }
  open func collectionView(
    _ collectionView: UICollectionView, moveItemAt sourceIndexPath: IndexPath, to destinationIndexPath: IndexPath
  ) {}
}

@MainActor
public protocol UICollectionViewDataSource: NSObjectProtocol {
  func numberOfSections(in collectionView: UICollectionView) -> Int
  func collectionView(_ collectionView: UICollectionView, numberOfItemsInSection section: Int) -> Int
  func collectionView(_ collectionView: UICollectionView, cellForItemAt indexPath: IndexPath) -> UICollectionViewCell
  func collectionView(
    _ collectionView: UICollectionView, viewForSupplementaryElementOfKind kind: String, at indexPath: IndexPath
  ) -> UICollectionReusableView
}

@MainActor
public protocol UICollectionViewDelegate: NSObjectProtocol {
  func collectionView(_ collectionView: UICollectionView, didSelectItemAt indexPath: IndexPath)
  func collectionView(_ collectionView: UICollectionView, didDeselectItemAt indexPath: IndexPath)
}
