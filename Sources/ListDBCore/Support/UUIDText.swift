/// Swift writes a UUID in capitals, and nearly everything else in lower case. Both are one id, and an item keeps the
/// spelling that it came with.
extension Bytes {
  /// Whether the text is a UUID, in any case.
  @inlinable package var isUUID: Bool {
    count == 36 && self[8] == .minus
      && indices.allSatisfy { offset in
        let isHyphen: Bool = offset == 8 || offset == 13 || offset == 18 || offset == 23
        return isHyphen ? self[offset] == .minus : self[offset].isDigit || self[offset].lowerCased &- 0x61 < 6
      }
  }
}

extension String {
  /// The same UUID in the other case, or `nil` if this is no UUID in one case.
  package var otherUUIDCase: String? {
    withBytes { bytes in
      guard bytes.isUUID, bytes.contains(where: { $0 >= 0x61 }) != bytes.contains(where: { $0 != $0.lowerCased }) else {
        return nil
      }
      return String(decoding: bytes.map { $0.isLetter ? $0 ^ 0x20 : $0 }, as: UTF8.self)
    }
  }

  package func isSameID(as other: String) -> Bool { hasSameBytes(as: other) || otherUUIDCase == other }

  /// Looks up an id as it is spelled, and then in its other case. A store of version 1 may have both.
  @inline(__always)
  package func inEitherCase<Found>(_ find: (String) throws -> Found?) rethrows -> Found? {
    try find(self) ?? otherUUIDCase.flatMap(find)
  }
}
