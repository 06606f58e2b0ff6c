/// Within `JSON`, `Key` is the type of a dictionary literal's keys.
private typealias FieldName = Key

extension JSON {
  /// Carries a change over to a value that may have changed in other ways, field by field. `nil` is a missing value.
  ///
  /// Objects are taken apart, and anything else is one field. A field that `present` no longer has as the change found
  /// it stays, and `clash` is called with its path.
  package static func carry(
    from old: JSON?, to new: JSON?, over present: JSON?, at path: [String] = [], clash: ([String]) throws -> Void
  ) rethrows -> JSON? {
    if old == new { return present }
    if present == old { return new }
    guard let olds = old?.members, let news = new?.members, let members = present?.members else {
      try clash(path)
      return present
    }
    let byKey: [[FieldName: JSON]] = [olds, news, members].map {
      Dictionary($0.map { (FieldName($0.key), $0.value) }) { $1 }
    }
    var seen: Set<FieldName> = []
    let keys: [FieldName] = (members + news + olds).map { FieldName($0.key) }.filter { seen.insert($0).inserted }
    return JSON(
      members: try keys.map { key in
        (
          key.text,
          try carry(from: byKey[0][key], to: byKey[1][key], over: byKey[2][key], at: path + [key.text], clash: clash)
        )
      })
  }
}
