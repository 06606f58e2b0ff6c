/// One section of a list, with indices of its own that start at 0.
///
/// ```swift
/// let later = queue.section("later")  // or, without loading the rest: ListSectionAdapter(store:list:section:)
/// try later.insertItem(track, at: 0)
/// ```
@MainActor
public final class ListSectionAdapter<Item: ListElement>: ListAdapterInput {
  /// For ListDB's own use.
  public var _handle: AnyObject { handle }
  let handle: AdapterHandle<Item>

  init(handle: AdapterHandle<Item>) { self.handle = handle }

  /// Loads one section of a typed list, and none of its other items. If it is missing, adding to it creates it.
  public convenience init(store: ListStore, list: TypedList<Item>, section: String) throws {
    self.init(handle: try AdapterHandle(store: store, target: list.section(section).target, codec: list.codec))
  }

  /// Loads one section of a typed list off the main actor.
  public static func open(store: ListStore, list: TypedList<Item>, section: String) async throws -> ListSectionAdapter {
    ListSectionAdapter(handle: try await .open(store: store, target: list.section(section).target, codec: list.codec))
  }

  /// The section's id, which follows a rename.
  public var id: String { handle.observedTarget.section ?? "" }

  /// The flat indices of its items in the list. It is empty if the section is not there.
  public var sectionRange: Range<Int> { handle.flatRange ?? 0..<0 }

  /// Whether the section is there.
  public var exists: Bool { handle.flatRange != nil }

  /// Whether views hide its items.
  public var isCollapsed: Bool { sections.first?.isCollapsed ?? false }

  /// The header, decoded, or `nil` if there is none.
  public func header<Value: Decodable>(as type: Value.Type) throws -> Value? { try sections.first?.header?.decode() }

  /// The footer, decoded, or `nil` if there is none.
  public func footer<Value: Decodable>(as type: Value.Type) throws -> Value? { try sections.first?.footer?.decode() }

  /// Sets the header. `Optional.none` clears it.
  public func setHeader(_ header: some Encodable) throws { try set(.header, to: JSON(encoding: header).nonNull) }

  /// Sets the footer. `Optional.none` clears it.
  public func setFooter(_ footer: some Encodable) throws { try set(.footer, to: JSON(encoding: footer).nonNull) }

  /// Hides or shows its items in every process's views. The adapters keep them.
  public func setCollapsed(_ isCollapsed: Bool) throws { try set(.fold, to: JSON(bool: isCollapsed)) }

  private func set(_ attribute: Edit.Attribute, to value: JSON?) throws {
    try handle.perform([handle.step(setting: attribute, to: value, of: handle.target.part)])
  }
}

extension ListSectionAdapter where Item: ListItem {
  /// Loads one section, and none of the list's other items. If it is missing, adding to it creates it.
  public convenience init(store: ListStore, list: String, section: String) throws {
    try self.init(store: store, list: TypedList(Target(list: list)), section: section)
  }

  /// Loads one section off the main actor.
  public static func open(store: ListStore, list: String, section: String) async throws -> ListSectionAdapter {
    try await open(store: store, list: TypedList(Target(list: list)), section: section)
  }
}
