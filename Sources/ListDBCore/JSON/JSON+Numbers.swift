extension JSON {
  /// A number in the one spelling that all of its value have, and how many digits count in it.
  package var canonicalNumber: (value: JSON, precision: Int)? {
    text.withBytes { DecimalNumber($0).map { ($0.json, $0.precision) } }
  }

  /// A number as people write it, with all its digits: `-1,250.50`, or `-1.250,50` with a decimal comma. A code such as `007` or `+49` is
  /// none.
  package init?(writtenNumber text: Bytes, hasDecimalComma: Bool) {
    guard text.last?.isDigit == true else { return nil }
    let (point, group): (UInt8, UInt8) = hasDecimalComma ? (.comma, .dot) : (.dot, .comma)
    if text.firstOffset(of: .comma) == nil, !hasDecimalComma || text.firstOffset(of: .dot) == nil,
      DecimalNumber(text) != nil
    {
      self.init(trusted: String(decoding: text, as: UTF8.self))
      return
    }
    let sign: Slice<Bytes> = text.prefix(text[0] == .minus ? 1 : 0)
    guard text[sign.count].isDigit || text[sign.count] == point else { return nil }
    let whole: Slice<Bytes> = text[sign.count...].prefix { $0 != point && $0.lowerCased != UInt8(ascii: "e") }
    // Thousands are also set off by an apostrophe or a no-break space. A plain space is more likely in a phone number.
    let marks: [[UInt8]] = [[group], [0x27], [0xC2, 0xA0], [0xE2, 0x80, 0xAF], [0xE2, 0x80, 0x99]]
    let head: Slice<Bytes> = whole.prefix(while: \.isDigit)
    var (digits, rest): ([UInt8], Slice<Bytes>) = (whole.isEmpty ? [.zeroDigit] : Array(head), whole[head.endIndex...])
    guard rest.isEmpty || ((1...3).contains(head.count) && head.first != .zeroDigit) else { return nil }
    while !rest.isEmpty {
      guard let mark = marks.first(where: rest.starts), rest.count >= mark.count + 3 else { return nil }
      digits += rest.dropFirst(mark.count).prefix(3)
      rest.removeFirst(mark.count + 3)
    }
    let fraction: Slice<Bytes> = text[whole.endIndex...]
    let plain: [UInt8] = sign + digits + fraction.map { $0 == point ? .dot : $0 == group ? .space : $0 }
    guard digits.allSatisfy(\.isDigit), plain.withUnsafeBufferPointer({ DecimalNumber($0) != nil }),
      !whole.isEmpty || fraction.first == point
    else { return nil }
    self.init(trusted: plain)
  }
}
