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
  private typealias Step = (literal: [UInt8], index: Int?)

  let root: ListField.Root
  private let steps: [Step]
  /// What finds its first key beforehand, and where that notes it.
  private let finder: FieldFinder?
  private let slot: Int

  init(_ field: ListField, foundBy finder: FieldFinder? = nil) {
    root = field.root
    steps = field.keys.map { (Array(JSON(string: $0.text).text.utf8), Int($0.text)) }
    self.finder = steps.isEmpty ? nil : finder
    slot = steps.first.flatMap { finder?.slot(for: $0.literal) } ?? 0
  }

  @inline(__always)
  func read<Result>(from fields: ItemFields, _ body: (FieldValue) -> Result) -> Result {
    switch root {
    case .id: return body(.text(fields.item.id))
    case .kind: return body(fields.item.kind.map(FieldValue.text) ?? .null)
    case .section: return fields.section.text.withBytes { body(.text($0)) }
    case .value:
      guard let json = part(of: fields.item.value) else { return body(.null) }
      return FieldValue.read(json, body)
    }
  }

  /// It is never empty.
  @inline(__always)
  func part(of value: Bytes) -> Bytes? {
    guard let finder, value.first == .openBrace else { return walk(from: value, skipping: 0) }
    let member: Bytes = value.part(finder.found[slot])
    return member.isEmpty ? nil : steps.count == 1 ? member : walk(from: member, skipping: 1)
  }

  private func walk(from start: Bytes, skipping taken: Int) -> Bytes? {
    var current: Bytes = start
    for step in steps[taken...] {
      guard current.first == .openBrace || (current.first == .openBracket && step.index != nil) else { return nil }
      var (next, position): (Bytes?, Int) = (nil, 0)
      step.literal.withUnsafeBufferPointer { literal in
        JSON.forEachPart(of: current) { key, value in
          if key.isEmpty ? position == step.index : sameBytes(key, literal) { next = value }
          position += 1
        }
      }
      guard let next else { return nil }
      current = next
    }
    return current.isEmpty ? nil : current
  }
}

extension ListField {
  /// What an item has in this field, or `nil` if it is missing.
  package func value(in item: StoredItem) -> JSON? {
    switch root {
    case .id: JSON(string: item.id)
    case .kind: item.kind.map { JSON(string: $0) }
    case .section: JSON(string: item.section)
    case .value: item.value.text.withBytes { FieldReader(self).part(of: $0).map { JSON(trusted: $0) } }
    }
  }
}
