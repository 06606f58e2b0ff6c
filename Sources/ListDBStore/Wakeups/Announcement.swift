/// A copy of a small commit, which its writer leaves in the signal file after `COMMIT`. It saves a follower that
/// stands just before the commit a transaction; any other reads the feed.
///
/// It is read without a lock, so a checksum tells one that was being overwritten.
package struct Announcement: Sendable {
  let previous: Cursor
  let info: CommitInfo
  /// A ``SmallCommit``'s bytes.
  let content: [UInt8]

  /// The signal file is always written whole, so that nothing stays in it of an earlier commit.
  static let size: Int = 2048
  /// This many bytes at the start differ from one commit to the next, and tell nothing of its items.
  static let stampSize: Int = 8 * Word.token.rawValue

  /// The 64-bit words at the start, which the author and the content follow. The checksum covers all that follows it.
  private enum Word: Int {
    case checksum
    case revision
    case token
    case previousToken
    case time
    case pid
    case process
    case reverts
    case authorLength
    case contentLength

    static var end: Int { 8 * (contentLength.rawValue + 1) }
  }

  /// What to write to the signal file. Of a commit that is not small, or does not fit, only the revision is written.
  static func signal(for info: CommitInfo, _ commit: SmallCommit?, after previous: Cursor) -> [UInt8] {
    let content: [UInt8] = commit?.bytes ?? []
    var bytes: [UInt8] = [UInt8](repeating: 0, count: size)
    bytes.withUnsafeMutableBytes { raw in
      func put(_ value: Int, _ word: Word) {
        raw.storeBytes(of: value.littleEndian, toByteOffset: 8 * word.rawValue, as: Int.self)
      }

      let (authorEnd, length): (Int, Int) = (Word.end + info.author.utf8.count, content.count)
      put(info.cursor.revision, .revision)
      guard length > 0, authorEnd + length <= size, let token = info.cursor.token,
        let previousToken = previous.token
      else { return }
      put(token, .token)
      put(previousToken, .previousToken)
      put(info.time, .time)
      put(info.pid, .pid)
      put(info.process, .process)
      put(info.reverts, .reverts)
      put(authorEnd - Word.end, .authorLength)
      put(length, .contentLength)
      info.author.withBytes { UnsafeMutableRawBufferPointer(rebasing: raw[Word.end...]).copyMemory(from: .init($0)) }
      content.withUnsafeBytes {
        UnsafeMutableRawBufferPointer(rebasing: raw[authorEnd...]).copyMemory(from: $0)
      }
      put(checksum(of: Bytes(raw.assumingMemoryBound(to: UInt8.self)), upTo: authorEnd + length), .checksum)
    }
    return bytes
  }

  /// `nil` unless the bytes are a whole announcement in this version's format.
  init?(_ bytes: Bytes) {
    guard bytes.count == Announcement.size else { return nil }
    func get(_ word: Word) -> Int {
      UnsafeRawBufferPointer(bytes).loadUnaligned(fromByteOffset: 8 * word.rawValue, as: Int.self).littleEndian
    }
    guard (0...bytes.count).contains(get(.authorLength)), (1...bytes.count).contains(get(.contentLength)) else {
      return nil
    }
    let authorEnd: Int = Word.end + get(.authorLength)
    let (end, revision): (Int, Int) = (authorEnd + get(.contentLength), get(.revision))
    guard end <= bytes.count, get(.checksum) == Announcement.checksum(of: bytes, upTo: end),
      (1..<1 << 56).contains(revision), (0..<1 << 56).contains(get(.time)), get(.reverts).magnitude < revision
    else { return nil }
    previous = Cursor(revision: revision - 1, token: get(.previousToken))
    info = CommitInfo(
      cursor: Cursor(revision: revision, token: get(.token)), time: get(.time),
      author: String(decoding: bytes.part(Word.end..<authorEnd), as: UTF8.self), pid: get(.pid), process: get(.process),
      reverts: get(.reverts))
    content = Array(bytes.part(authorEnd..<end))
  }

  /// Seeded with the store's format, so that a version that cannot read the store cannot read its signal either.
  private static func checksum(of bytes: Bytes, upTo end: Int) -> Int {
    Int(truncatingIfNeeded: bytes.part(8..<end).fingerprint(seed: UInt64(Migrator().currentFormat)))
  }
}
