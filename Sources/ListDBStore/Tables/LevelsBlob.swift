/// A node's ``OutlineSummary``s as the column `levels` has them. A row of a leaf is two bytes: its depth, and 1 if it is folded. A
/// child of a node above is eight: its first and its least depth, the folds before and after it, and its shown rows in little-endian.
/// A checksum follows, since the levels decide what a removal takes along.
enum LevelsBlob {
  private static let checksumSize: Int = 4

  /// `nil` if the node needs none.
  static func bytes(of node: OrderNode) -> [UInt8]? {
    guard node.height > 0 ? !node.summaries.isEmpty : !node.summaries.allSatisfy(\.isPlain) else { return nil }
    let width: Int = node.height == 0 ? 2 : 8
    return [UInt8](unsafeUninitializedCapacity: width * node.summaries.count + checksumSize) { bytes, count in
      for summary in node.summaries {
        bytes[count] = summary.firstDepth
        if node.height == 0 {
          bytes[count + 1] = summary.foldAfter == OutlineSummary.noFold ? 0 : 1
        } else {
          (bytes[count + 1], bytes[count + 2], bytes[count + 3]) = (
            summary.leastDepth, summary.foldBefore, summary.foldAfter
          )
          UnsafeMutableRawBufferPointer(bytes).storeBytes(
            of: summary.shownCount.littleEndian, toByteOffset: count + 4, as: UInt32.self)
        }
        count += width
      }
      let checksum: UInt32 = checksum(of: Bytes(rebasing: bytes[..<count]))
      UnsafeMutableRawBufferPointer(bytes).storeBytes(of: checksum, toByteOffset: count, as: UInt32.self)
      count += checksumSize
    }
  }

  /// `nil` if it is damaged.
  static func summaries(in stored: Bytes, ofLeaf isLeaf: Bool) -> [OutlineSummary]? {
    guard !stored.isEmpty else { return [] }
    guard stored.count > checksumSize, case let blob = stored.part(0..<stored.count - checksumSize),
      UnsafeRawBufferPointer(stored).loadUnaligned(fromByteOffset: blob.count, as: UInt32.self) == checksum(of: blob)
    else { return nil }
    guard !isLeaf else {
      return (0..<blob.count / 2).map {
        OutlineSummary(rowAt: min(Int(blob[2 * $0]), Limits.outlineLevels - 1), isCollapsed: blob[2 * $0 + 1] != 0)
      }
    }
    return (0..<blob.count / 8).map { position in
      let start: Int = 8 * position
      let shown: UInt32 = UnsafeRawBufferPointer(blob).loadUnaligned(fromByteOffset: start + 4, as: UInt32.self)
        .littleEndian
      var summary: OutlineSummary = .init(flatRows: Int(shown))
      (summary.firstDepth, summary.leastDepth) = (blob[start], blob[start + 1])
      (summary.foldBefore, summary.foldAfter) = (blob[start + 2], blob[start + 3])
      return summary
    }
  }

  private static func checksum(of bytes: Bytes) -> UInt32 {
    UInt32(truncatingIfNeeded: bytes.fingerprint(seed: 0)).littleEndian
  }
}
