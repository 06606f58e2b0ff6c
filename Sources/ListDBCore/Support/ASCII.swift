/// The bytes that parsers look for. Other modules test every byte of their input against these, so all are inlinable.
extension UInt8 {
  @inlinable package static var quote: UInt8 { 0x22 }
  @inlinable package static var backslash: UInt8 { 0x5C }
  @inlinable package static var comma: UInt8 { 0x2C }
  @inlinable package static var colon: UInt8 { 0x3A }
  @inlinable package static var minus: UInt8 { 0x2D }
  @inlinable package static var dot: UInt8 { 0x2E }
  @inlinable package static var slash: UInt8 { 0x2F }
  @inlinable package static var semicolon: UInt8 { 0x3B }
  @inlinable package static var zeroDigit: UInt8 { 0x30 }
  @inlinable package static var openBrace: UInt8 { 0x7B }
  @inlinable package static var closeBrace: UInt8 { 0x7D }
  @inlinable package static var openBracket: UInt8 { 0x5B }
  @inlinable package static var closeBracket: UInt8 { 0x5D }
  @inlinable package static var space: UInt8 { 0x20 }
  @inlinable package static var tab: UInt8 { 0x09 }
  @inlinable package static var lineFeed: UInt8 { 0x0A }
  @inlinable package static var carriageReturn: UInt8 { 0x0D }

  @inlinable package var isDigit: Bool { self &- 0x30 < 10 }
  @inlinable package var lowerCased: UInt8 { self &- 0x41 < 26 ? self | 0x20 : self }
  @inlinable package var isLetter: Bool { lowerCased &- 0x61 < 26 }
  @inlinable package var isAlphanumeric: Bool { isDigit || isLetter }
  @inlinable package var isJSONSpace: Bool { self <= .space && (self == .space || self == .tab || isLineEnd) }
  @inlinable package var isLineEnd: Bool { self == .lineFeed || self == .carriageReturn }
}
