/// Finds, in one pass over a value, all the members that a query's fields begin with. One thread may use it at a time.
final class FieldFinder {
  /// As compact JSON spells them, end to end. They are looked at for every member of every row.
  @exclusivity(unchecked) private var literals: [UInt8] = []
  @exclusivity(unchecked) private var keys: [Range<Int>] = []
  /// For each key, where the last value had that member. It is empty if there was none.
  @exclusivity(unchecked) fileprivate var found: [Range<Int>] = []
  private var slots: [[UInt8]: Int] = [:]

  /// Has it look for a key from now on, and returns that key's place in `found`.
  fileprivate func slot(for literal: [UInt8]) -> Int {
    if let known = slots[literal] { return known }
    slots[literal] = keys.count
    keys.append(literal.indices.shifted(by: literals.count))
    literals += literal
    found.append(0..<0)
    return keys.count - 1
  }

  /// As everywhere, the last of an object's members with one key counts.
  func find(in value: Bytes) {
    guard !keys.isEmpty, value.first == .openBrace else { return }
    literals.withUnsafeBufferPointer { literals in
      keys.withUnsafeBufferPointer { keys in
        found.withUnsafeMutableBufferPointer { found in
          found.update(repeating: 0..<0)
          JSON.forEachPartRange(of: value) { key, member in
            for slot in keys.indices where keys[slot].count == key.count {
              if sameBytes(literals.part(keys[slot]), value.part(key)) { found[slot] = member }
            }
          }
        }
      }
    }
  }
}

/// An item that a ``FieldFinder`` has just been through. It holds until that is given the next.
package struct ItemFields {
  let item: BorrowedItem
  let section: Key
}

/// A field, made ready to be read from many items.
final class FieldReader {
  /// A key as compact JSON spells it, and as an index into an array.
  private struct Step {
    let literal: [UInt8]
    let index: Int?
    let fallback: ListField.Fallback?
    let domain: ListField.Domain?
  }

  let field: ListField
  private let steps: [Step]
  private let zone: Zone
  /// What finds its first key beforehand, and where that notes it.
  private let finder: FieldFinder?
  private let slot: Int
  /// Whether it is just one key, which the finder looks for. Most fields are.
  private let isOneKey: Bool
  /// If the path goes through a reference, `steps` end there, and this reads the rest of it in the join's items.
  private let onward: (join: Key, reader: FieldReader)?

  init(_ field: ListField, foundBy finder: FieldFinder? = nil, in zone: Zone = .utc) {
    (self.field, self.zone) = (field, zone)
    let ownSteps: ArraySlice<ListField.Step> = field.steps.prefix { $0.join == nil }
    onward = field.steps.dropFirst(ownSteps.count).first?.join.map {
      ($0, FieldReader(field.beyondJoin(at: ownSteps.count), in: zone))
    }
    steps = ownSteps.map {
      Step(
        literal: Array(JSON(string: $0.key.text).text.utf8), index: Int($0.key.text), fallback: $0.fallback,
        domain: $0.domain)
    }
    self.finder = steps.isEmpty ? nil : finder
    slot = steps.first.flatMap { finder?.slot(for: $0.literal) } ?? 0
    isOneKey = finder != nil && steps.count == 1 && field.functions.isEmpty && steps[0].domain == nil && onward == nil
  }

  /// The field's one value, if it is plain to see. Otherwise `nil`, which says nothing of the field.
  @inline(__always)
  func plainPart(of value: Bytes) -> Bytes? {
    guard isOneKey, let finder, value.first == .openBrace else { return nil }
    let member: Bytes = value.part(finder.found[slot])
    return member.isEmpty || member[0] == UInt8(ascii: "n") ? nil : member
  }

  /// Visits the field's values until `isWanted` is true of one. It has none if it is missing, and through an array it may
  /// have several. `isLegacy` is of the item that has the value.
  @inline(__always)
  func contains(in fields: ItemFields, where isWanted: (FieldValue, _ isLegacy: Bool) -> Bool) -> Bool {
    if let part = plainPart(of: fields.item.value) {
      return FieldValue.read(part) { isWanted($0, fields.item.isLegacy) }
    }
    return search(fields, for: isWanted)
  }

  /// Visits its first value that is not null, or else null.
  @inline(__always)
  func readFirst(from fields: ItemFields, _ body: (FieldValue) -> Void) {
    let isFound: Bool = contains(in: fields) { value, _ in
      if case .null = value { return false }
      body(value)
      return true
    }
    if !isFound { body(.null) }
  }

  /// The same as ``contains(in:where:)`` for the JSON that the path leads to, before any function. No part is empty.
  func containsPart(in item: BorrowedItem, where isWanted: (Bytes) -> Bool) -> Bool {
    guard onward != nil else { return containsOwnPart(in: item.value, where: isWanted) }
    return containsTarget(of: item) { reader, target in
      reader.field.root == .id
        ? JSON(string: String(decoding: target.id, as: UTF8.self)).text.withBytes(isWanted)
        : reader.containsPart(in: target, where: isWanted)
    }
  }

  /// Visits the items that the path's first reference leads to, each with the reader of the rest.
  private func containsTarget(of item: BorrowedItem, where isWanted: (FieldReader, BorrowedItem) -> Bool) -> Bool {
    guard let onward, let targets = item.included?[onward.join] else { return false }
    func leadsToWanted(_ id: Bytes) -> Bool {
      guard let target = ReferenceField.id(spelled: id).flatMap(targets.item) else { return false }
      return target.including(item.included).borrowed { isWanted(onward.reader, $0) }
    }
    return containsOwnPart(in: item.value) {
      $0[0] == .openBracket ? JSON.containsPart(of: $0, where: leadsToWanted) : leadsToWanted($0)
    }
  }

  private func containsOwnPart(in value: Bytes, where isWanted: (Bytes) -> Bool) -> Bool {
    guard let finder, value.first == .openBrace else { return walk(value, from: 0, isWanted) }
    return take(step: 0, to: value.part(finder.found[slot]), isWanted)
  }

  private func search(_ fields: ItemFields, for isWanted: (FieldValue, _ isLegacy: Bool) -> Bool) -> Bool {
    guard onward == nil else {
      return containsTarget(of: fields.item) { $0.search(ItemFields(item: $1, section: fields.section), for: isWanted) }
    }
    func visit(_ value: FieldValue) -> Bool {
      guard let first = field.functions.first else { return isWanted(value, fields.item.isLegacy) }
      var result: JSON = first.apply(to: value, isLegacy: fields.item.isLegacy, in: zone)
      for function in field.functions.dropFirst() {
        result = FieldValue.read(result) { function.apply(to: $0, isLegacy: false, in: zone) }
      }
      return FieldValue.read(result) { isWanted($0, fields.item.isLegacy) }
    }
    switch field.root {
    case .id: return visit(.text(fields.item.id))
    case .kind: return fields.item.kind.map { visit(.text($0)) } ?? false
    case .section: return fields.section.text.withBytes { visit(.text($0)) }
    case .parent:
      let id: Bytes = Nesting.parentJSON(in: fields.item.nesting)
      return !id.isEmpty && FieldValue.read(id, visit)
    case .depth: return FieldValue.read(JSON(int: Nesting.depth(in: fields.item.nesting)), visit)
    case .value: return containsOwnPart(in: fields.item.value) { FieldValue.read($0, visit) }
    }
  }

  private func walk(_ value: Bytes, from position: Int, _ isWanted: (Bytes) -> Bool) -> Bool {
    guard position < steps.count else { return !value.isEmpty && isWanted(value) }
    let step: Step = steps[position]
    guard value.first == .openBrace || value.first == .openBracket else { return false }
    if value.first == .openBracket && step.index == nil {
      return JSON.containsPart(of: value) { $0[0] == .openBrace && walk($0, from: position, isWanted) }
    }
    var (next, index): (Bytes, Int) = (Bytes(start: nil, count: 0), 0)
    step.literal.withUnsafeBufferPointer { literal in
      JSON.forEachPart(of: value) { key, part in
        if key.isEmpty ? index == step.index : sameBytes(key, literal) { next = part }
        index += 1
      }
    }
    return take(step: position, to: next, isWanted)
  }

  /// `member` is empty if it is missing.
  private func take(step position: Int, to member: Bytes, _ isWanted: (Bytes) -> Bool) -> Bool {
    guard let standIn = standIn(for: member, at: steps[position]) else {
      return walk(member, from: position + 1, isWanted)
    }
    return standIn.text.withBytes { walk($0, from: position + 1, isWanted) }
  }

  private func standIn(for member: Bytes, at step: Step) -> JSON? {
    if member.isEmpty { return step.fallback?.value }
    if member[0] == UInt8(ascii: "n") { return step.fallback?.replacesNull == true ? step.fallback?.value : nil }
    return step.domain?.standing(for: JSON(trusted: member))
  }
}

extension JSON {
  /// Whether any element of a compact array, or member of an object, passes a test.
  static func containsPart(of bytes: Bytes, where isWanted: (Bytes) -> Bool) -> Bool {
    var isFound: Bool = false
    forEachPart(of: bytes) { isFound = isFound || isWanted($1) }
    return isFound
  }
}

extension ListField {
  /// The part of it that is read in the item which a step's join leads to. There, `id` is that item's own.
  fileprivate func beyondJoin(at position: Int) -> ListField {
    var rest: ListField = .init(root: .value, steps: Array(steps[position...]))
    rest.steps[0].join = nil
    if rest.steps.map(\.key) == [Key("id")] { rest = ListField(root: .id) }
    rest.functions = functions
    return rest
  }

  /// What an item has in this field, or `nil` if it is missing. Several values, through an array, are an array.
  package func value(in item: StoredItem) -> JSON? {
    let bound: ListField? = item.record.included.flatMap {
      try? BoundQuery(ListQuery(from: "", sortedBy: [ListSort(self)]), including: $0.fields.map(\.name)).query.sort[0]
        .field
    }
    let reader: FieldReader = .init(bound ?? self, in: functions.isEmpty ? .utc : .current)
    var values: [JSON] = []
    func keep(_ value: JSON) -> Bool {
      values.append(value)
      return false
    }
    _ = item.record.borrowed { borrowed in
      root == .value && functions.isEmpty
        ? reader.containsPart(in: borrowed) { keep(JSON(trusted: $0)) }
        : reader.contains(in: ItemFields(item: borrowed, section: Key(item.section))) { value, _ in keep(value.json) }
    }
    return values.count > 1 ? JSON(elements: values) : values.first
  }
}
