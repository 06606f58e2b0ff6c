/// Carries a change to a model over to the JSON that the model was decoded from, and leaves the rest as it is stored.
///
/// It is a three-way merge. `base` is the stored value as the model sees it, so what `stored` has beyond `base` is
/// unknown to the model and stays, and what `changed` lacks of `base` was taken away and goes.
package struct ValueMerge {
  /// The parts of the stored value that may stay are numbered as they are met. These must not.
  private var refused: [Range<Int>] = []
  private var partCount: Int = 0

  /// `reread` decodes a value and encodes it again, or returns `nil` if it cannot.
  package static func run(stored: JSON, base: ModelPart, changed: ModelPart, reread: (JSON) -> ModelPart?)
    -> JSON
  {
    var first: ValueMerge = .init()
    let merged: JSON = first.merge(stored, base, changed)
    if reread(merged)?.meansTheSame(as: changed) == true { return merged }

    // A decoder can prefer a field that the encoder never writes, such as a former name, and so hide the change.
    // Such parts are found by halving. A model that never reads the same way twice gives nothing to go by.
    guard let goal = reread(changed.json), reread(changed.json)?.meansTheSame(as: goal) == true else { return merged }
    var refused: [Range<Int>] = []
    func result(refusing others: [Range<Int>]) -> JSON {
      var attempt: ValueMerge = .init(refused: refused + others)
      return attempt.merge(stored, base, changed)
    }
    func admit(_ parts: Range<Int>) {
      if reread(result(refusing: [parts.upperBound..<Int.max]))?.meansTheSame(as: goal) == true { return }
      guard parts.count > 1 else { return refused.append(parts) }
      admit(parts.prefix(parts.count / 2))
      admit(parts.dropFirst(parts.count / 2))
    }
    admit(0..<first.partCount)
    return result(refusing: [])
  }

  private mutating func mayKeepNextPart() -> Bool {
    defer { partCount += 1 }
    return !refused.contains { $0.contains(partCount) }
  }

  private mutating func merge(_ stored: JSON, _ base: ModelPart, _ changed: ModelPart) -> JSON {
    if stored.text.hasSameBytes(as: base.json.text) { return changed.json }
    if base.meansTheSame(as: changed) { return mayKeepNextPart() ? stored : changed.json }
    if base.isObject, changed.isObject, base.isSameVariant(as: changed), let members = stored.members {
      return mergeObject(members, base, changed)
    }
    if base.elements != nil, changed.elements != nil, base.isSameVariant(as: changed), let elements = stored.elements {
      return mergeArray(elements, base, changed)
    }
    return changed.json
  }

  private mutating func mergeObject(
    _ stored: [(key: String, value: JSON)], _ base: ModelPart, _ changed: ModelPart
  ) -> JSON {
    var result: [(key: String, value: JSON?)] = []
    for (key, value) in stored {
      switch (base.members[Key(key)], changed.members[Key(key)]) {
      case (let old?, let new?): result.append((key, merge(value, old, new)))
      case (nil, let new?): result.append((key, new.json))
      case (nil, nil): if mayKeepNextPart() { result.append((key, value)) }
      case (_?, nil): break
      }
    }
    let storedKeys: Set<Key> = .init(stored.map { Key($0.key) })
    for key in changed.sortedKeys where !storedKeys.contains(key) {
      // What a default or an upgrade supplies goes on being left out until it changes.
      if base.members[key]?.json == changed.members[key]?.json, mayKeepNextPart() { continue }
      result.append((key.text, changed.members[key]?.json))
    }
    return JSON(members: result)
  }

  private mutating func mergeArray(_ stored: [JSON], _ base: ModelPart, _ changed: ModelPart) -> JSON {
    let old: StoredElements = .init(stored, seenAs: base)
    let new: [ModelPart] = changed.elements ?? []
    let origins: [Int] = ElementPairing(old: old.known.map(\.base), new: new, arrangement: changed.arrangement).origins
    // An element that the model passed over stays behind the nearest one before it that is left.
    let survivors: [Int] = origins.filter { $0 >= 0 }.sorted()
    var unknownBehind: [Int: [JSON]] = [:]
    for (element, countBefore) in old.unknown where mayKeepNextPart() {
      let predecessor: Int? = survivors[..<survivors.partitionPoint { $0 >= countBefore }].last
      unknownBehind[predecessor ?? -1, default: []].append(element)
    }
    var result: [JSON] = unknownBehind[-1] ?? []
    for (origin, element) in zip(origins, new) {
      guard origin >= 0 else {
        result.append(element.json)
        continue
      }
      result.append(merge(old.known[origin].stored, old.known[origin].base, element))
      result += unknownBehind[origin] ?? []
    }
    return changed.array(of: result)
  }
}

/// The elements of a stored array beside the model's view of them. A set forgets the stored order, and a decoder may
/// sort or filter, so where the collection's type is known each element is decoded by itself.
private struct StoredElements {
  private(set) var known: [(stored: JSON, base: ModelPart)] = []
  /// Those that the model cannot decode, such as a later version's enum case.
  private(set) var unknown: [(stored: JSON, countBefore: Int)] = []

  init(_ stored: [JSON], seenAs base: ModelPart) {
    guard let type = base.collection as? any Codable.Type else {
      guard let seen = base.elements, base.arrangement == .sequence, seen.count == stored.count else { return }
      known = zip(stored, seen).map { ($0, $1) }
      return
    }
    let width: Int = base.arrangement.width
    for start in stride(from: 0, through: stored.count - width, by: width) {
      let alone: JSON = .init(elements: Array(stored[start..<start + width]))
      let element: JSON = width == 1 ? stored[start] : alone
      if let decoded = try? base.coding.decode(type, from: alone),
        let seen = try? ModelPart(part: decoded, coding: base.coding).elements?.first
      {
        known.append((element, seen))
      } else {
        unknown.append((element, known.count))
      }
    }
  }
}

/// Finds the old element that each new element of a collection was, from the surest sign to the least sure.
private struct ElementPairing {
  /// For each new element, the position of its old one, or -1.
  private(set) var origins: [Int]
  private var isTaken: [Bool]
  private let old: [ModelPart]
  private let new: [ModelPart]

  init(old: [ModelPart], new: [ModelPart], arrangement: ModelPart.Arrangement) {
    (self.old, self.new) = (old, new)
    origins = .init(repeating: -1, count: new.count)
    isTaken = .init(repeating: false, count: old.count)
    pairUnmoved()
    pairRest { $0 }
    pairRest { arrangement == .pairs ? $0.elements?.first : Self.id(of: $0) }
    if arrangement == .sequence { pairEditedInPlace() }
  }

  private static func id(of element: ModelPart) -> ModelPart? {
    element.members[Key("id")].flatMap { $0.json.isNull ? nil : $0 }
  }

  private mutating func pair(_ position: Int, with origin: Int) {
    origins[position] = origin
    isTaken[origin] = true
  }

  /// Pairs equal elements by their place, so that editing or removing one of two equal elements does not swap them.
  private mutating func pairUnmoved() {
    let shift: Int = old.count - new.count
    guard shift != 0 else {
      for position in new.indices where old[position].meansTheSame(as: new[position]) { pair(position, with: position) }
      return
    }
    let front: Int = zip(old, new).prefix { $0.meansTheSame(as: $1) }.count
    let back: Int = zip(old[front...].reversed(), new[front...].reversed()).prefix { $0.meansTheSame(as: $1) }.count
    for position in 0..<front { pair(position, with: position) }
    for position in new.indices.suffix(back) { pair(position, with: position + shift) }
  }

  /// Pairs the elements, among those still single, that have the same `sign`.
  private mutating func pairRest(by sign: (ModelPart) -> ModelPart?) {
    var candidates: [Key: [Int]] = [:]
    for origin in old.indices.reversed() where !isTaken[origin] {
      if let text = sign(old[origin])?.json.text { candidates[Key(text), default: []].append(origin) }
    }
    for position in new.indices where origins[position] < 0 {
      guard let text = sign(new[position])?.json.text, let origin = candidates[Key(text)]?.popLast() else { continue }
      pair(position, with: origin)
    }
  }

  /// Pairs elements without ids where as many old ones as new ones lie between the same two neighbours.
  private mutating func pairEditedInPlace() {
    var start: Int = 0
    for end in 0...new.count where end == new.count || origins[end] >= 0 {
      defer { start = end + 1 }
      let first: Int = start == 0 ? 0 : origins[start - 1] + 1
      let next: Int = end == new.count ? old.count : origins[end]
      guard next - first == end - start else { continue }
      for (position, origin) in zip(start..<end, first..<next) where !isTaken[origin] {
        if Self.id(of: old[origin]) == nil { pair(position, with: origin) }
      }
    }
  }
}
