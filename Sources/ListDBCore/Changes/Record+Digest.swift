extension Record {
  /// Past this many bytes of edits, holding their values costs more than hashing them.
  package static let digestThreshold: Int = 4 << 20

  /// The record with a short digest in the place of a long value. It serves to tell whether edits cancel out.
  ///
  /// A collision would lose a commit, so the digest is two runs of `Hasher`, whose key is random in each process.
  /// Equal values have the same length, so either both are digested or neither is.
  package var digested: Record {
    guard value.text.utf8.count > 128 else { return self }
    let text: Key = .init(value.sortedText)
    let halves: [JSON] = [0, 1].map { (salt: Int) in
      var hasher: Hasher = .init()
      hasher.combine(salt)
      hasher.combine(text)
      return JSON(int: hasher.finalize())
    }
    return Record(id: id, kind: kind, value: JSON(elements: halves)).nested(nesting)
  }
}
