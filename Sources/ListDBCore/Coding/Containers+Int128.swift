// For these two types, the standard library's protocols have methods that only throw, and prefer them to generic ones.

@available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
extension ValueDecoder {
  func decode(_ type: Int128.Type) throws -> Int128 { try integer(type) }
  func decode(_ type: UInt128.Type) throws -> UInt128 { try integer(type) }
}

@available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
extension MemberDecoder {
  func decode(_ type: Int128.Type, forKey key: Name) throws -> Int128 { try member(key).integer(type) }
  func decode(_ type: UInt128.Type, forKey key: Name) throws -> UInt128 { try member(key).integer(type) }
}

@available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
extension ElementDecoder {
  mutating func decode(_ type: Int128.Type) throws -> Int128 { try take { try $0.integer(type) } }
  mutating func decode(_ type: UInt128.Type) throws -> UInt128 { try take { try $0.integer(type) } }
}

@available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
extension ValueEncoder {
  func encode(_ value: Int128) { write(value.description) }
  func encode(_ value: UInt128) { write(value.description) }
}

@available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
extension MemberEncoder {
  func encode(_ value: Int128, forKey key: Name) { object.add(key.stringValue) { $0.encode(value) } }
  func encode(_ value: UInt128, forKey key: Name) { object.add(key.stringValue) { $0.encode(value) } }
}

@available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
extension ElementEncoder {
  func encode(_ value: Int128) { array.add(nil) { $0.encode(value) } }
  func encode(_ value: UInt128) { array.add(nil) { $0.encode(value) } }
}
