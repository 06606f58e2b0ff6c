/// A sum of decimal numbers with all their digits, so that taking one out again leaves no trace of it.
struct ExactSum: Sendable {
  /// The part that whole numbers have added, as long as it fits.
  private var whole: Int = 0
  /// The rest: each limb counts `base` to the power of its key. Nothing is carried until the sum is read.
  private var limbs: [Int: Int] = [:]

  private static let limbDigits: Int = 9
  private static let base: Int = 1_000_000_000
  private static let powers: [Int] = .init(sequence(first: 1) { $0 * 10 }.prefix(limbDigits))
  /// A summand's digits lie within this many places of the point, as those of every `Double` do.
  static let placeLimit: Int = 400

  init() {}

  /// Reads what ``json`` gave, or returns `nil` for anything else.
  init?(_ json: JSON) {
    let isRead: Bool = json.text.withBytes { text in
      guard let number = DecimalNumber(text), number.liesWithin(places: 2 * Self.placeLimit) else { return false }
      add(number, sign: 1)
      return true
    }
    guard isRead else { return nil }
  }

  mutating func add(_ number: DecimalNumber, sign: Int) {
    if let int = number.int { return add(sign * int) }
    var place: Int = number.exponent
    for digit in number.digits where digit.isDigit {
      place -= 1
      let limb: Int = (place < 0 ? place - Self.limbDigits + 1 : place) / Self.limbDigits
      let amount: Int = Int(digit - UInt8(ascii: "0")) * Self.powers[place - limb * Self.limbDigits]
      limbs[limb, default: 0] += (number.isNegative ? -sign : sign) * amount
    }
  }

  mutating func add(_ int: Int) {
    let (sum, overflows): (Int, Bool) = whole.addingReportingOverflow(int)
    if overflows { spill(int) } else { whole = sum }
  }

  mutating func add(_ other: ExactSum) {
    add(other.whole)
    limbs.merge(other.limbs, uniquingKeysWith: +)
  }

  var json: JSON {
    guard !limbs.isEmpty else { return JSON(int: whole) }
    var all: ExactSum = self
    all.spill(whole)
    let lowest: Int = all.limbs.keys.min() ?? 0
    let (sign, digits): (String, String) = all.digits(sign: 1).map { ("", $0) } ?? ("-", all.digits(sign: -1) ?? "")
    let figures: Substring = digits.drop { $0 == "0" }
    let text: String = figures.isEmpty ? "0" : "\(sign)\(figures)e\(lowest * Self.limbDigits)"
    return text.withBytes { DecimalNumber($0)?.json } ?? 0
  }

  private mutating func spill(_ int: Int) {
    limbs[0, default: 0] += int % Self.base
    limbs[1, default: 0] += int / Self.base % Self.base
    limbs[2, default: 0] += int / Self.base / Self.base
  }

  /// Those of the limbs times a sign, down to the lowest limb, or `nil` if that is below zero.
  private func digits(sign: Int) -> String? {
    var (groups, carry): ([String], Int) = ([], 0)
    for limb in (limbs.keys.min() ?? 0)...(limbs.keys.max() ?? 0) {
      let amount: Int = sign * limbs[limb, default: 0] + carry
      let kept: Int = (amount % Self.base + Self.base) % Self.base
      carry = (amount - kept) / Self.base
      groups.append(String(String(Self.base + kept).dropFirst()))
    }
    return carry < 0 ? nil : String(carry) + groups.reversed().joined()
  }
}

extension ExactSum: Equatable {
  static func == (left: ExactSum, right: ExactSum) -> Bool { left.json == right.json }
}

extension DecimalNumber {
  func liesWithin(places: Int) -> Bool { isZero || exponent <= places && exponent - digits.count >= -places }
}

extension FieldValue {
  /// What it adds to a sum, or `nil` if it is no number that a sum can take.
  var summand: FieldValue? {
    switch numeric {
    case .bool: self
    case .number(let number) where number.liesWithin(places: ExactSum.placeLimit): .number(number)
    default: nil
    }
  }

  /// Visits itself or, if it is an array, its elements. It passes over those that are empty.
  func forEachElement(_ body: (FieldValue) -> Void) {
    guard case .compound(let json) = self, json[0] == .openBracket else { return isEmpty ? () : body(self) }
    JSON.forEachPart(of: json) { FieldValue.read($1) { if !$0.isEmpty { body($0) } } }
  }
}
