#if os(iOS)
  import UIKit

  /// How a section looks unless the app says otherwise.
  extension ListDataSource {
    /// A list's configuration for a section, to adjust in ``layout``. It has a header if the section has one, or is a named one of a whole list, a
    /// footer if the section has one, and a swipe to delete if the edit actions allow that.
    public func listConfiguration(
      for section: ListData<Item>.Section, appearance: UICollectionLayoutListConfiguration.Appearance = .insetGrouped
    ) -> UICollectionLayoutListConfiguration {
      var configuration: UICollectionLayoutListConfiguration = .init(appearance: appearance)
      configuration.headerMode = driver.editor.needsHeader(section, in: data) ? .supplementary : .none
      configuration.footerMode = section.footer == nil ? .none : .supplementary
      configuration.trailingSwipeActionsConfigurationProvider = { [weak self] in self?.swipeActions(at: $0) }
      return configuration
    }

    func registerDefaultHeaderAndFooter() {
      register(UICollectionViewListCell.self, ofKind: UICollectionView.elementKindSectionHeader) {
        [weak self] header, section in
        header.show(section.title)
        header.accessories = self?.foldButton(for: section).map { [$0] } ?? []
      }
      register(UICollectionViewListCell.self, ofKind: UICollectionView.elementKindSectionFooter) { footer, section in
        footer.show(section.footer?.string)
      }
    }

    /// The id is taken as the swipe begins, since the row may have another path by the time that the button is tapped.
    private func swipeActions(at path: IndexPath) -> UISwipeActionsConfiguration? {
      let editor: ViewEditor<Item> = driver.editor
      guard editor.canDelete, let id = data[RowPath(path)]?.id else { return nil }
      let delete: UIContextualAction = .init(style: .destructive, title: nil) { _, _, finish in
        finish(editor.delete([id]))
      }
      delete.image = UIImage(systemName: "trash")
      return UISwipeActionsConfiguration(actions: [delete])
    }

    private func foldButton(for section: ListData<Item>.Section) -> UICellAccessory? {
      let editor: ViewEditor<Item> = driver.editor
      return editor.canFold(section)
        ? .foldButton(isCollapsed: section.isCollapsed) { editor.toggleFold(of: section) } : nil
    }

    /// A cell that is used again may still have the button of another row.
    func showLevel(of entry: ListEntry<Item>, in cell: UICollectionViewListCell) {
      guard data.isOutline || cell.accessories.contains(where: \.isFoldButton) else { return }
      let editor: ViewEditor<Item> = driver.editor
      cell.indentationWidth = CGFloat(Indentation.width)
      cell.indentationLevel = data.isOutline ? min(entry.depth, Indentation.levels) : 0
      cell.accessories.removeAll(where: \.isFoldButton)
      guard editor.canFold(entry) else { return }
      cell.accessories.append(.foldButton(isCollapsed: entry.isCollapsed) { editor.toggleFold(of: entry) })
    }
  }

  @MainActor
  extension UICellAccessory {
    /// Tells our buttons from the app's own accessories.
    private static let foldButtonTag: Int = 0x466F_6C64

    fileprivate static func foldButton(isCollapsed: Bool, toggle: @escaping @MainActor () -> Void) -> UICellAccessory {
      let action: UIAction = .init(image: UIImage(systemName: isCollapsed ? "chevron.forward" : "chevron.down")) { _ in
        toggle()
      }
      let button: UIButton = .init(type: .system, primaryAction: action)
      button.tag = foldButtonTag
      button.sizeToFit()
      return .customView(configuration: .init(customView: button, placement: .trailing()))
    }

    fileprivate var isFoldButton: Bool {
      if case .customView(let view) = accessoryType { view.tag == Self.foldButtonTag } else { false }
    }
  }

  extension UICollectionViewListCell {
    func show(_ text: String?) {
      var content: UIListContentConfiguration = defaultContentConfiguration()
      content.text = text
      contentConfiguration = content
    }
  }
#endif
