/// A JSON number by its exact value, however many digits it has: `±0.DIGITS × 10^exponent`.
///
/// It borrows the text that it was read from.
struct DecimalNumber {
  let isNegative: Bool
  /// From the first digit that is not 0 to the last. A decimal point may be among them. Empty for zero.
  let digits: Bytes
  let exponent: Int

  /// Exponents stop here, far past any that a program writes, so that sums of them cannot overflow.
  private static let exponentLimit: Int = 1 << 56

  /// `nil` unless the whole text is spelled as a JSON number.
  init?(_ text: Bytes) {
    var offset: Int = 0
    func take(_ byte: UInt8) -> Bool {
      guard offset < text.count, text[offset].lowerCased == byte else { return false }
      offset += 1
      return true
    }
    func takeDigits() -> Range<Int> {
      let start: Int = offset
      while offset < text.count, text[offset].isDigit { offset += 1 }
      return start..<offset
    }
    isNegative = take(.minus)
    let whole: Range<Int> = takeDigits()
    guard whole.count == 1 || (whole.count > 1 && text[whole.lowerBound] != .zeroDigit) else { return nil }
    if take(.dot), takeDigits().isEmpty { return nil }
    var significant: Range<Int> = whole.lowerBound..<offset
    var power: Int = 0
    if take(UInt8(ascii: "e")) {
      let isFraction: Bool = !take(UInt8(ascii: "+")) && take(.minus)
      let spelled: Range<Int> = takeDigits()
      guard !spelled.isEmpty else { return nil }
      for digit in text[spelled] { power = min(Self.exponentLimit, 10 * power + Int(digit - .zeroDigit)) }
      if isFraction { power = -power }
    }
    guard offset == text.count else { return nil }
    // The point sorts just before the digits, so this passes over it and the zeros.
    while let first = significant.first, text[first] <= .zeroDigit { significant.removeFirst() }
    while let last = significant.last, text[last] <= .zeroDigit { significant.removeLast() }
    let startsAfterPoint: Bool = significant.lowerBound > whole.upperBound
    digits = text.part(significant)
    exponent = power + whole.upperBound - significant.lowerBound + (startsAfterPoint ? 1 : 0)
  }

  var isZero: Bool { digits.isEmpty }
  /// `nil` unless it is whole and has at most 18 digits.
  var int: Int? {
    guard isZero || (1...18).contains(exponent) else { return nil }
    var (value, count): (Int, Int) = (0, 0)
    for digit in digits where digit != .dot {
      guard count < exponent else { return nil }
      (value, count) = (10 * value + Int(digit - .zeroDigit), count + 1)
    }
    while value != 0 && count < exponent { (value, count) = (10 * value, count + 1) }
    return isNegative ? -value : value
  }

  /// `nil` if it is too large.
  var double: Double? { Double(json.text).flatMap { $0.isFinite ? $0 : nil } }

  /// How many digits it has, from the first that is not 0 to the last.
  var precision: Int { digits.count(where: \.isDigit) }

  /// Appends bytes that sort as the numbers do, and that start no other number's.
  func appendKey(to key: inout [UInt8]) {
    guard !digits.isEmpty else { return key.append(1) }
    key.append(isNegative ? 0 : 2)
    let start: Int = key.count
    if abs(exponent) < 127 {
      key.append(UInt8(128 + exponent))
    } else {
      key.append(exponent < 0 ? .min : .max)
      withUnsafeBytes(of: (exponent + 2 * Self.exponentLimit).bigEndian) { key.append(contentsOf: $0) }
    }
    for digit in digits where digit != .dot { key.append(digit) }
    key.append(0)
    if isNegative { key.invert(from: start) }
  }

  /// One spelling for all that have this value: `1` for `1.0` and `10e-1`.
  var json: JSON {
    if let int { return JSON(int: int) }
    let figures: String = .init(decoding: digits.filter(\.isDigit), as: UTF8.self)
    func zeros(_ count: Int) -> String { String(repeating: "0", count: max(0, count)) }
    func pointed(after count: Int) -> String {
      figures.prefix(count) + (count < figures.count ? "." + figures.dropFirst(count) : zeros(count - figures.count))
    }
    let magnitude: String =
      switch exponent {
      case 1...40: pointed(after: exponent)
      case -20...0: "0." + zeros(-exponent) + figures
      default: pointed(after: 1) + "e\(exponent - 1)"
      }
    return JSON(trusted: (isNegative ? "-" : "") + magnitude)
  }
}
