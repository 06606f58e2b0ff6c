/// A node's children as a JSON array, in which `[first,last]` stands for a run of consecutive numbers: `[7,[1,3]]`.
enum ChildrenText {
  /// No node has room for a longer run, so damage cannot make one take much memory.
  private static let runLimit: Int = 256

  /// Returns false if the text is not whole. `numbers` then has those that were spelled rightly, which is for a recovery.
  @discardableResult
  static func read(_ text: Bytes, into numbers: inout [Int]) -> Bool {
    var isWhole: Bool = text.first == .openBracket && text.last == .closeBracket
    // 0 while no digit has come. `first` is set between the two numbers of a run.
    var (number, first, isInRun): (Int, Int, Bool) = (0, 0, false)
    numbers.reserveCapacity(min(text.count * 8, 136))
    for byte in text.dropFirst() {
      if byte.isDigit && number < 1 << 52 {
        number = number &* 10 &+ Int(byte & 0x0F)
        continue
      }
      if isInRun && first == 0 && byte == .comma {
        first = number
      } else if isInRun {
        let isRun: Bool =
          byte == .closeBracket && first > 0 && (1..<runLimit).contains(number - first) && numbers.count < runLimit
        if isRun { numbers += first..<number + 1 } else { isWhole = false }
        (first, isInRun) = (0, false)
      } else {
        if number > 0 { numbers.append(number) }
        isInRun = byte == .openBracket
        if !isInRun && byte != .comma && byte != .closeBracket { isWhole = false }
      }
      number = 0
    }
    return isWhole
  }

  static func write(_ numbers: [Int], joiningRuns: Bool, into text: inout [UInt8]) {
    // A number takes at most 19 digits, a comma and a bracket, so `end` stays in bounds.
    withUnsafeTemporaryAllocation(of: UInt8.self, capacity: 21 * numbers.count + 2) { buffer in
      var end: Int = 0
      func put(_ byte: UInt8) {
        buffer[end] = byte
        end &+= 1
      }
      func put(number: Int, then byte: UInt8) {
        let start: Int = end
        var rest: UInt = .init(truncatingIfNeeded: number)
        repeat {
          put(0x30 &+ UInt8(truncatingIfNeeded: rest % 10))
          rest /= 10
        } while rest > 0
        var digits: UnsafeMutableBufferPointer<UInt8> = .init(rebasing: buffer[start..<end])
        digits.reverse()
        put(byte)
      }
      put(.openBracket)
      numbers.forEachRun { run in
        guard joiningRuns && run.count > 2 else {
          for number in run { put(number: number, then: .comma) }
          return
        }
        put(.openBracket)
        put(number: run.lowerBound, then: .comma)
        put(number: run.upperBound - 1, then: .closeBracket)
        put(.comma)
      }
      if !numbers.isEmpty { end -= 1 }
      put(.closeBracket)
      text.removeAll(keepingCapacity: true)
      text.append(contentsOf: Bytes(rebasing: buffer[..<end]))
    }
  }
}

extension [Int] {
  /// Visits the longest runs of consecutive numbers that it is made of.
  @inline(__always)
  func forEachRun(_ body: (Range<Int>) -> Void) {
    var start: Int = 0
    for position in indices where position + 1 == count || self[position + 1] != self[position] + 1 {
      body(self[start]..<self[position] + 1)
      start = position + 1
    }
  }
}
