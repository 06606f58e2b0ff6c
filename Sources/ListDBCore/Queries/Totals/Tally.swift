/// By the ids of their groups.
package typealias Tallies = [Key: Tally]

/// What some items add to the totals of one group. Items that are taken out count below zero, so it can be a difference too.
package struct Tally: Sendable, Equatable {
  /// What they have in one of the fields that are totalled.
  package struct Column: Sendable, Equatable {
    var valueCount: Int = 0
    /// How many of those are in the sum.
    var numberCount: Int = 0
    var sum: ExactSum = .init()
    /// For `min` and `max`, how often each value occurs, by its JSON. No entry is 0.
    package var occurrences: [Key: Int] = [:]

    mutating func count(_ value: Key, by change: Int) {
      func add(to count: inout Int) -> Int {
        count += change
        return count
      }
      if add(to: &occurrences[value, default: 0]) == 0 { occurrences[value] = nil }
    }
  }

  package var itemCount: Int = 0
  package var columns: [Column]

  init(columnCount: Int) { columns = Array(repeating: Column(), count: columnCount) }

  package var isZero: Bool { self == Tally(columnCount: columns.count) }

  /// Whether more has been taken out than there was, which only damage or another version's folding of letters can cause.
  package var isImpossible: Bool {
    itemCount < 0 || columns.contains { $0.numberCount < 0 || $0.valueCount < $0.numberCount }
  }

  /// Adds all but the occurrences, which a store keeps apart.
  package mutating func addCounts(of other: Tally) {
    itemCount += other.itemCount
    for (position, column) in other.columns.enumerated() {
      columns[position].valueCount += column.valueCount
      columns[position].numberCount += column.numberCount
      columns[position].sum.add(column.sum)
    }
  }

  mutating func add(_ other: Tally) {
    addCounts(of: other)
    for (position, column) in other.columns.enumerated() {
      for (value, count) in column.occurrences { columns[position].count(value, by: count) }
    }
  }

  /// All but the occurrences: the number of items, and for each column its two counts and its sum.
  package var json: JSON {
    JSON(
      elements: [JSON(int: itemCount)]
        + columns.flatMap { [JSON(int: $0.valueCount), JSON(int: $0.numberCount), $0.sum.json] })
  }

  /// Reads what ``json`` gave, or returns `nil` for anything else.
  init?(_ json: JSON, columnCount: Int) {
    func count(_ json: JSON) -> Int? { json.int.flatMap { (0..<1 << 56).contains($0) ? $0 : nil } }
    guard let parts = json.elements, parts.count == 1 + 3 * columnCount, let itemCount = count(parts[0]) else {
      return nil
    }
    (self.itemCount, columns) = (itemCount, [])
    for start in stride(from: 1, to: parts.count, by: 3) {
      guard let values = count(parts[start]), let numbers = count(parts[start + 1]),
        let sum = ExactSum(parts[start + 2])
      else {
        return nil
      }
      columns.append(Column(valueCount: values, numberCount: numbers, sum: sum))
    }
  }
}
