/// How a home's list lines up with a device's, which has edits on top: runs of rows that both have, between runs that differ.
///
/// It lets a change of the home's be restated in the device's indices, as long as it keeps clear of what differs. Each call
/// is O(√runs).
package struct Alignment {
  package enum Side {
    case home
    case device
  }

  private struct Run {
    var home: Int
    var device: Int
    var isShared: Bool = false

    init(shared length: Int) { (home, device, isShared) = (length, length, true) }
    init(home: Int = 0, device: Int = 0) { (self.home, self.device) = (home, device) }

    subscript(side: Side) -> Int {
      get { side == .home ? home : device }
      set { if side == .home { home = newValue } else { device = newValue } }
    }
  }

  private struct Block {
    var runs: [Run]
    var total: Run

    init(_ runs: [Run]) {
      self.runs = runs
      total = runs.reduce(Run()) { Run(home: $0.home + $1.home, device: $0.device + $1.device) }
    }
  }

  /// A row's run, its offset in that, and the device's index of the run's start.
  private typealias Place = (block: Int, run: Int, offset: Int, deviceStart: Int)

  /// No list is so long, and so it need not know its list's length.
  private var blocks: [Block] = [Block([Run(shared: 1 << 60)])]

  private static let blockLimit: Int = 256

  package init() {}

  /// Notes rows that only one side has got.
  package mutating func insert(_ count: Int, at index: Int, on side: Side) {
    var added: Run = .init()
    added[side] = count
    let place: Place = locate(index, on: side)
    let run: Run = self[place]
    guard run.isShared else {
      return replace(place, with: [Run(home: run.home + added.home, device: run.device + added.device)])
    }
    replace(place, with: [Run(shared: place.offset), added, Run(shared: run.home - place.offset)])
  }

  /// Notes rows that only one side has lost.
  package mutating func remove(_ indices: Range<Int>, on side: Side) {
    var remaining: Int = indices.count
    while remaining > 0 {
      let place: Place = locate(indices.lowerBound, on: side)
      var run: Run = self[place]
      let count: Int = min(remaining, run[side] - place.offset)
      if run.isShared {
        let left: Run = side == .home ? Run(device: count) : Run(home: count)
        replace(place, with: [Run(shared: place.offset), left, Run(shared: run.home - place.offset - count)])
      } else {
        run[side] -= count
        replace(place, with: [run])
      }
      remaining -= count
    }
  }

  /// The device's index of a row of the home's, if both have it.
  package func deviceIndex(ofRow index: Int) -> Int? {
    let place: Place = locate(index, on: .home)
    return self[place].isShared ? place.deviceStart + place.offset : nil
  }

  /// The same for the gap before a row, if nothing that differs lies in it or beside it.
  package func deviceIndex(ofGap index: Int) -> Int? {
    let place: Place = locate(index, on: .home)
    let isAtStart: Bool = place.block == 0 && place.run == 0
    return self[place].isShared && (place.offset > 0 || isAtStart) ? place.deviceStart + place.offset : nil
  }

  /// Gives both sides a row in such a gap, and returns the device's index. `nil` if it is no such gap.
  package mutating func insertOnBothSides(at index: Int) -> Int? {
    guard let translated = deviceIndex(ofGap: index) else { return nil }
    resizeShared(at: index, by: 1)
    return translated
  }

  /// Takes a row that lies between two such gaps from both sides, and returns the device's index. `nil` if it is no such row.
  package mutating func removeOnBothSides(at index: Int) -> Int? {
    guard let translated = deviceIndex(ofGap: index), deviceIndex(ofGap: index + 1) != nil else { return nil }
    resizeShared(at: index, by: -1)
    return translated
  }

  private subscript(place: Place) -> Run { blocks[place.block].runs[place.run] }

  private mutating func resizeShared(at index: Int, by delta: Int) {
    let place: Place = locate(index, on: .home)
    replace(place, with: [Run(shared: self[place].home + delta)])
  }

  private func locate(_ index: Int, on side: Side) -> Place {
    var place: Place = (0, 0, index, 0)
    while case let total = blocks[place.block].total, place.offset >= total[side] {
      place = (place.block + 1, 0, place.offset - total[side], place.deviceStart + total.device)
    }
    while case let run = self[place], place.offset >= run[side] {
      place = (place.block, place.run + 1, place.offset - run[side], place.deviceStart + run.device)
    }
    return place
  }

  private mutating func replace(_ place: Place, with new: [Run]) {
    var runs: [Run] = exchange(&blocks[place.block].runs, with: [])
    runs.replaceSubrange(place.run...place.run, with: new.filter { !$0.isShared || $0.home > 0 })
    guard runs.count > Self.blockLimit else {
      blocks[place.block] = Block(runs)
      return
    }
    let halves: [ArraySlice<Run>] = [runs.prefix(runs.count / 2), runs.dropFirst(runs.count / 2)]
    blocks.replaceSubrange(place.block...place.block, with: halves.map { Block(Array($0)) })
  }
}
