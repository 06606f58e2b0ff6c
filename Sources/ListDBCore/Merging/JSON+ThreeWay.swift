/// The members of an object by their keys, or the elements of an array by their identities.
private struct Parts {
  private(set) var order: [Key] = []
  private(set) var values: [Key: JSON] = [:]

  init?(membersOf object: JSON?) {
    guard let members = object?.members else { return nil }
    for (key, value) in members where values.updateValue(value, forKey: Key(key)) == nil { order.append(Key(key)) }
  }

  /// `nil` unless the elements are distinct strings, or objects with distinct ids. A missing array is an empty one.
  init?(elementsOf array: JSON?) {
    guard let array = array?.nonNull else { return }
    guard let elements = array.elements else { return nil }
    for element in elements {
      guard let identity = element.string != nil ? element.text : element["id"]?.nonNull.map({ "#" + $0.text }),
        values.updateValue(element, forKey: Key(identity)) == nil
      else { return nil }
      order.append(Key(identity))
    }
  }

  /// `Codable` writes a case as an object with one member, whose value is an object. A merge of two cases would be neither.
  static func areCasesOfEnum(_ sides: Parts...) -> Bool {
    sides.allSatisfy { $0.order.count == 1 && $0.values.first?.value.firstByte == .openBrace }
      && Set(sides.map(\.order)).count > 1
  }

  func order(sharedWith other: Parts) -> [Key] { order.filter { other.values[$0] != nil } }
}

/// The three-way merge of values. `nil` is a missing value.
package struct ThreeWayMerge {
  /// Called with the path of a field that both sides have changed in different ways.
  private let editWins: ([String]) throws -> Bool

  /// Makes the change from `base` to `new` in `present`, which may have changed in other ways.
  ///
  /// Objects merge by member. Arrays of distinct strings, or of objects with distinct ids, merge by element. Anything
  /// else is one field.
  package static func run(base: JSON?, new: JSON?, present: JSON?, editWins: @escaping ([String]) throws -> Bool) throws
    -> JSON?
  {
    try ThreeWayMerge(editWins: editWins).merge(base, new, present, at: [])
  }

  private func merge(_ base: JSON?, _ new: JSON?, _ present: JSON?, at path: [String]) throws -> JSON? {
    if base == new || present == new { return present }
    if present == base { return new }
    // Two objects that have come where there was none are both additions to an empty one.
    if let base = Parts(membersOf: base?.nonNull ?? [:]), let new = Parts(membersOf: new),
      let present = Parts(membersOf: present), !Parts.areCasesOfEnum(base, new, present)
    {
      let keys: [Key] = present.order + new.order.filter { present.values[$0] == nil }
      return JSON(members: try keys.map { ($0.text, try merge($0, of: base, new, present, at: path)) })
    }
    if let old = Parts(elementsOf: base), let ours = Parts(elementsOf: new), let theirs = Parts(elementsOf: present) {
      let elements: [JSON] = try Self.order(old, ours, theirs).compactMap {
        try merge($0, of: old, ours, theirs, at: path)
      }
      guard elements.isEmpty else { return JSON(elements: elements) }
      return new?.nonNull == nil ? new : present?.nonNull == nil ? present : []
    }
    return try editWins(path) ? new : present
  }

  private func merge(_ key: Key, of base: Parts, _ new: Parts, _ present: Parts, at path: [String]) throws -> JSON? {
    try merge(base.values[key], new.values[key], present.values[key], at: path + [key.text])
  }

  /// The elements that neither side has removed. They stand as the present has them, unless only the edit has reordered
  /// them. What the other side added goes behind its nearest predecessor there.
  private static func order(_ base: Parts, _ new: Parts, _ present: Parts) -> [Key] {
    func reorders(_ side: Parts) -> Bool { side.order(sharedWith: base) != base.order(sharedWith: side) }
    let (leading, other): (Parts, Parts) = reorders(new) && !reorders(present) ? (new, present) : (present, new)
    let kept: [Key] = leading.order.filter { base.values[$0] == nil || other.values[$0] != nil }
    var additions: [Key?: [Key]] = [:]
    var predecessor: Key?
    for key in other.order {
      if leading.values[key] != nil {
        predecessor = key
      } else if base.values[key] == nil {
        additions[predecessor, default: []].append(key)
      }
    }
    // What was appended stays at the end.
    let appended: [Key] = additions.removeValue(forKey: predecessor) ?? []
    return (additions[nil] ?? []) + kept.flatMap { [$0] + (additions[$0] ?? []) } + appended
  }
}
