/// All that a ``QueryUpdate`` asks about the items of its source. A stored query answers from their JSON, and live results
/// from their models.
package protocol QueryRules {
  var sourceLayout: Layout { get }
  /// The indices that its source's items have.
  var sourceRange: Range<Int> { get }
  var grouping: QueryGrouping { get }
  var isSorted: Bool { get }
  /// The source by its indices, if the ancestors of the items that are picked are to be shown too.
  var sourceOutline: (any OutlineRows)? { get }

  func sourceKey(at index: Int) throws -> ItemKey
  /// `nil` if the source does not have the item.
  func sourceIndex(of key: ItemKey) throws -> Int?
  /// The section that an item belongs in and what places it there, or `nil` if it is not picked and no ancestor could be shown.
  func standing(of key: ItemKey, at index: Int) throws -> Standing?
  /// The same of a row that is shown. `record` is its item, if that is at hand.
  func sortable(ofShown key: ItemKey, record: Record?) throws -> Sortable
  func heading(ofShown key: ItemKey) throws -> Heading
  /// Negative if `left` comes first, and 0 for a tie.
  func order(_ left: Sortable, _ right: Sortable) -> Int
  func precedes(_ left: Heading, _ right: Heading) -> Bool
}

package typealias Standing = (heading: Heading, sortable: Sortable, isPicked: Bool)

package enum QueryGrouping: Equatable {
  case flat
  case byValue
  case bySection(isReversed: Bool)
}

/// An item with its sort key. Rules that compare models leave that empty.
package struct Sortable {
  package let key: ItemKey
  package let bytes: [UInt8]

  package init(key: ItemKey, bytes: [UInt8]) { (self.key, self.bytes) = (key, bytes) }
}
