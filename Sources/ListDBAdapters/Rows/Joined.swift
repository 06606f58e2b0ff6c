/// A row of a query that includes a reference: the item, and what that leads to.
///
/// ```swift
/// struct Entry: ListItem {
///   var id = UUID()
///   var track: Track.ID
/// }
/// let playlist = TypedList<Entry>("entries").section("p1").including(\.track, from: TypedList<Track>("library"))
/// let rows = try LazyListAdapter(store: store, query: playlist)
/// print(rows[0]?.included.title ?? "")
/// ```
///
/// Edits through the query go to `item`. To change what is included, edit its own list. `Other` is a model, an optional one, or an
/// array of them, and `Item` is another `Joined` if the query includes several references.
public struct Joined<Item: ListItem, Other: Codable & Equatable & Sendable>: ListItem {
  /// The item of the query's source.
  public var item: Item
  /// What its reference leads to.
  public let included: Other

  /// The item's.
  public var id: Item.ID { item.id }

  /// A row to insert through a query, or for a preview. Only `item` is ever stored: a batch shows `included` until it commits.
  public init(_ item: Item, showing included: Other) { (self.item, self.included) = (item, included) }
}

extension Joined: JoinedModel {}
