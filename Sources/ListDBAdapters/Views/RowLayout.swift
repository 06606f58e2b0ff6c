/// Remembers the lengths of rows by id and by the breadth that they were laid out in.
@MainActor
public protocol SizeCache: AnyObject {
  /// The length that was stored, if any.
  func length(of id: String, breadth: Double) -> Double?
  /// Stores a length.
  func setLength(_ length: Double, of id: String, breadth: Double)
  /// Forgets a row, in every breadth.
  func removeLengths(of id: String)
  /// Forgets everything.
  func removeAll()
}

/// The default ``SizeCache``: a dictionary.
@MainActor
public final class MemorySizeCache: SizeCache {
  private var lengths: [Key: [Double: Double]] = [:]

  /// An empty cache.
  public init() {}

  /// The length that was stored, if any.
  public func length(of id: String, breadth: Double) -> Double? { lengths[Key(id)]?[breadth] }

  /// Stores a length. A row keeps its last few breadths, so that a window being resized does not fill the cache.
  public func setLength(_ length: Double, of id: String, breadth: Double) {
    if (lengths[Key(id)]?.count ?? 0) >= 4 { removeLengths(of: id) }
    lengths[Key(id), default: [:]][breadth] = length
  }

  /// Forgets a row, in every breadth.
  public func removeLengths(of id: String) { lengths[Key(id)] = nil }

  /// Forgets everything.
  public func removeAll() { lengths = [:] }
}

/// How long a row is along the scrolling axis, given the breadth across it.
public struct RowSizing<Item: ListElement> {
  fileprivate let length: @MainActor (Item, _ breadth: Double) -> Double
  fileprivate var isCached: Bool = true
  fileprivate var estimate: Double?

  /// Every row is this long.
  public static func fixed(_ length: Double) -> RowSizing {
    RowSizing(length: { _, _ in length }, isCached: false, estimate: length)
  }

  /// A row's length is worked out from its item, and cached.
  public static func computed(_ length: @escaping @MainActor (Item, _ breadth: Double) -> Double) -> RowSizing {
    RowSizing(length: length)
  }

  /// A row is measured only when its own size is asked for, and cached. Until then it counts as `estimate`.
  public static func measured(estimate: Double, _ measure: @escaping @MainActor (Item, _ breadth: Double) -> Double)
    -> RowSizing
  {
    RowSizing(length: measure, estimate: estimate)
  }
}

/// The sizes and offsets of an adapter's rows along one axis.
///
/// Cached lengths survive insertions and moves; only rows that are updated or removed are forgotten. Rows of collapsed
/// sections take no room, and rows that cannot be decoded take the fixed or estimated length, or none.
///
/// ```swift
/// let layout = RowLayout(queue, sizing: .fixed(44), breadth: 320)
/// let visible = layout.indices(in: 0..<600)
/// ```
@MainActor
public final class RowLayout<Item: ListElement> {
  /// The direction in which rows follow each other.
  public enum Axis: Sendable {
    /// Top to bottom: the breadth is the width.
    case vertical
    /// Side by side: the breadth is the height.
    case horizontal
  }

  /// A row's rectangle.
  public struct Frame: Sendable, Equatable {
    /// The left edge.
    public let x: Double
    /// The top edge.
    public let y: Double
    /// The width.
    public let width: Double
    /// The height.
    public let height: Double
  }

  /// The direction in which rows follow each other.
  public let axis: Axis
  /// The room between two rows.
  public var spacing: Double { didSet { ends = [] } }
  /// The view's size across the axis.
  public var breadth: Double { didSet { ends = [] } }
  /// Where lengths are kept.
  public var cache: any SizeCache { didSet { ends = [] } }
  private let adapter: any ListAdapterOutput<Item>
  private let sizing: RowSizing<Item>
  /// Where each row ends, with the spacing behind it, as far as that has been worked out. Fixed rows need none.
  private var ends: [Double] = []
  private var hidden: [Range<Int>] = []

  /// Lays out an adapter's rows.
  public init(
    _ adapter: some ListAdapterOutput<Item>, sizing: RowSizing<Item>, breadth: Double, axis: Axis = .vertical,
    spacing: Double = 0, cache: (any SizeCache)? = nil
  ) {
    (self.adapter, self.sizing, self.breadth, self.axis, self.spacing) = (adapter, sizing, breadth, axis, spacing)
    self.cache = cache ?? MemorySizeCache()
    hidden = adapter.sections.filter(\.isCollapsed).map(\.range)
    adapter.handle.keepInStep(self) { [unowned self] in invalidate(after: $0) }
  }

  /// The rectangle of the row at an index, or `nil` if there is none or it is hidden.
  public func frame(at index: Int) -> Frame? {
    guard (0..<adapter.count).contains(index), !isHidden(index) else { return nil }
    let (start, length): (Double, Double) = (offset(of: index), length(at: index, measuring: true))
    if index < ends.count && ends[index] != start + length + spacing { ends.removeSubrange(index...) }
    return axis == .vertical
      ? Frame(x: 0, y: start, width: breadth, height: length) : Frame(x: start, y: 0, width: length, height: breadth)
  }

  /// The length of all rows and the spacing between them.
  public var contentLength: Double { max(0, offset(of: adapter.count) - spacing) }

  /// The rows that lie at least partly within a stretch of the axis.
  public func indices(in stretch: Range<Double>) -> Range<Int> {
    while sizing.isCached && ends.count < adapter.count && (ends.last ?? 0) < stretch.upperBound {
      _ = offset(of: ends.count + 1)
    }
    let known: Range<Int> = 0..<(sizing.isCached ? ends.count : adapter.count)
    let first: Int = known.partitionPoint { offset(of: $0 + 1) - spacing > stretch.lowerBound }
    return first..<max(first, known.partitionPoint { offset(of: $0) >= stretch.upperBound })
  }

  /// Forgets every length, as after a change of font.
  public func invalidate() {
    cache.removeAll()
    ends = []
  }

  private func invalidate(after change: ListChange?) {
    hidden = adapter.sections.filter(\.isCollapsed).map(\.range)
    guard sizing.isCached else { return }
    guard let change else { return invalidate() }
    for item in change.removed { cache.removeLengths(of: item.id) }
    for index in change.updates { if let id = adapter.entry(at: index)?.id { cache.removeLengths(of: id) } }
    let first: Int? = [change.removals.first, change.insertions.first, change.updates.first].compactMap { $0 }.min()
    ends = Array(ends.prefix(change.sectionChanges.isEmpty ? first ?? ends.count : 0))
  }

  private func isHidden(_ index: Int) -> Bool {
    hidden.contains { $0.contains(index) } || unfoldedCount(in: index..<index + 1) == 0
  }

  private func unfoldedCount(in indices: Range<Int>) -> Int {
    (try? adapter.handle.shownRows.ranks(of: indices).count) ?? 0
  }

  private func offset(of index: Int) -> Double {
    guard sizing.isCached else {
      let shownCount: Int = hidden.reduce(unfoldedCount(in: 0..<index)) {
        $0 - unfoldedCount(in: $1.clamped(to: 0..<index))
      }
      return Double(shownCount) * (length(at: index, measuring: false) + spacing)
    }
    while ends.count < min(index, adapter.count) {
      let start: Double = ends.last ?? 0
      ends.append(isHidden(ends.count) ? start : start + length(at: ends.count, measuring: false) + spacing)
    }
    return index == 0 ? 0 : ends[index - 1]
  }

  /// A fixed length takes no look at the row, which a lazy adapter would have to read.
  private func length(at index: Int, measuring: Bool) -> Double {
    guard sizing.isCached, let entry = adapter.entry(at: index) else { return sizing.estimate ?? 0 }
    if let known = cache.length(of: entry.id, breadth: breadth) { return known }
    guard measuring || sizing.estimate == nil, let item = entry.item else {
      return sizing.estimate ?? 0
    }
    let length: Double = sizing.length(item, breadth)
    cache.setLength(length, of: entry.id, breadth: breadth)
    return length
  }
}
