// swift-format-ignore-file: AllPublicDeclarationsHaveDocumentation

// Cells, layouts and swipe actions.

open class UICollectionReusableView: UIView {}

open class UICollectionViewCell: UICollectionReusableView {
  public var contentConfiguration: (any UIContentConfiguration)?
}

open class UICollectionViewListCell: UICollectionViewCell {
  public var accessories: [UICellAccessory] = []
  open var indentationLevel: Int = 0
  open var indentationWidth: CGFloat = .init(0)
  public func defaultContentConfiguration() -> UIListContentConfiguration { fatalError() }
}

public protocol UIContentConfiguration {}

public struct UIListContentConfiguration: UIContentConfiguration {
  public var text: String?
}

public struct UICellAccessory {
  public enum DisplayedState {
    case always, whenEditing, whenNotEditing
  }

  public enum Placement {
    case trailing(displayed: DisplayedState = .always)
  }

  public struct CustomViewConfiguration {
    public init(customView: UIView, placement: Placement) {}
  }

  public enum AccessoryType {
    case checkmark
    case customView(UIView)
  }

  public let accessoryType: AccessoryType

  public static func customView(configuration: CustomViewConfiguration) -> UICellAccessory { fatalError() }
}

@MainActor
open class UICollectionViewLayout: NSObject {
  open func invalidateLayout() {}
}

open class UICollectionViewFlowLayout: UICollectionViewLayout {}

open class UICollectionViewCompositionalLayout: UICollectionViewLayout {
  public init(sectionProvider: @escaping (Int, any NSCollectionLayoutEnvironment) -> NSCollectionLayoutSection?) {}
}

@MainActor
public protocol NSCollectionLayoutEnvironment: NSObjectProtocol {}

@MainActor
open class NSCollectionLayoutSection: NSObject {
  public static func list(
    using configuration: UICollectionLayoutListConfiguration, layoutEnvironment: any NSCollectionLayoutEnvironment
  ) -> NSCollectionLayoutSection { fatalError() }
}

public struct UICollectionLayoutListConfiguration {
  public enum Appearance {
    case plain, grouped, insetGrouped, sidebar, sidebarPlain
  }

  public enum HeaderMode {
    case none, supplementary, firstItemInSection
  }

  public enum FooterMode {
    case none, supplementary
  }

  public var headerMode: HeaderMode = .none
  public var footerMode: FooterMode = .none
  public var trailingSwipeActionsConfigurationProvider: ((_ indexPath: IndexPath) -> UISwipeActionsConfiguration?)?

  public init(appearance: Appearance) {}
}

@MainActor
open class UISwipeActionsConfiguration: NSObject {
  public convenience init(actions: [UIContextualAction]) { fatalError() }
}

@MainActor
open class UIContextualAction: NSObject {
  public enum Style: Int, Sendable {
    case normal, destructive
  }

  open var image: UIImage?

  public convenience init(
    style: Style, title: String?, handler: @escaping (UIContextualAction, UIView, @escaping (Bool) -> Void) -> Void
  ) { fatalError() }
}
