import ListDB

/// A stand-in for a collection view that refuses every batch that a real one might, for use in tests.
///
/// It replays each batch on what it shows, and then compares ids and values with the batch's data.
@MainActor
public final class StrictListView<Item: ListElement>: BatchUpdatingView {
  /// What the view shows.
  public private(set) var data: ListData<Item> = ListData()
  /// The batches that were refused, of those that came through ``performBatch(_:completion:)``.
  public private(set) var violations: [BatchViolation] = []
  /// How many batches were accepted.
  public private(set) var batchCount: Int = 0

  /// An empty view.
  public init() {}

  /// The ids of the rows shown, section by section.
  public var ids: [[String]] { data.sections.map { $0.map(\.id) } }

  /// Shows this data.
  public func reloadData(_ data: ListData<Item>) { self.data = data }

  /// Applies a batch, or records why it cannot.
  public func performBatch(_ batch: ListBatch<Item>, completion: @escaping @MainActor () -> Void) {
    do {
      try apply(batch)
    } catch {
      violations.append(error)
      data = batch.data
    }
    completion()
  }

  /// Moves a row by itself, as a collection view does when the user drops it. The adapter is not told.
  ///
  /// ```swift
  /// try view.dragRow(from: source, to: destination)
  /// try todos.reorder(from: source, to: destination, shownBy: view)
  /// ```
  public func dragRow(from source: RowPath, to destination: RowPath) throws {
    try data.moveRow(from: source, to: destination)
  }

  /// Applies a batch, or throws and stays as it was.
  public func apply(_ batch: ListBatch<Item>) throws(BatchViolation) {
    try BatchReplay(old: data, new: batch.data, updates: batch.updates).verify()
    data = batch.data
    batchCount += 1
  }
}
