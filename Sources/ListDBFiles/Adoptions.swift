/// What a file's items take over from the stored ones that they stand for. It waits on disk once it is large.
struct Adoptions {
  private let spool: ItemSpool = .init()
  /// For each of the file's items, its position in the spool, or -1.
  private var positions: [Int32]
  /// For each in the spool, whether its value counts. Most items keep their own, which is not stored again.
  private var hasValue: [Bool] = []

  init(count: Int) { positions = Array(repeating: -1, count: count) }

  func has(_ position: Int) -> Bool { position < positions.count && positions[position] >= 0 }

  mutating func add(id: String, kind: String?, value: JSON?, at position: Int) throws {
    positions[position] = Int32(spool.count)
    hasValue.append(value != nil)
    try spool.append(NewItem(id: id, kind: kind, value: value ?? .null))
  }

  func apply(to item: inout NewItem, at position: Int) throws {
    guard has(position) else { return }
    let adopted: NewItem = try spool.item(at: Int(positions[position]))
    (item.id, item.kind) = (adopted.id, adopted.kind)
    if hasValue[Int(positions[position])] { item.value = adopted.value }
  }
}
