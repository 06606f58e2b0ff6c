/// What a typed write stores.
///
/// Whether an item has changed goes by what it encodes to, and never by its `==`, which may compare only ids. The
/// order of a `Set` or a dictionary is no part of that.
extension RowCodec {
  /// The records for items that are not stored yet.
  func newRecords(for items: [Item]) throws -> [Record] {
    do {
      return try items.map { try checked(coding.encode($0)) }
    } catch {
      forgetCheckedRows()
      throw error
    }
  }

  /// Inserts items side by side. `records` are their ``newRecords(for:)``.
  ///
  /// An update of a known id keeps the fields that the model lacks, unless the stored row cannot be decoded at all.
  func insert(
    _ items: [Item], as records: [Record], ifExists policy: ExistingItemPolicy, into part: Part, at position: Position,
    of editor: ListEditor
  ) throws {
    let lookup: Lookup = editor.outgoingRecord(id:)
    guard policy != .fail else {
      for record in records { try refuseDuplicate(of: record.id, in: lookup) }
      return try editor.insert(records, into: part, at: position)
    }
    let resolved: [Record] = try zip(items, records).map { item, new in
      guard let old = try lookup(storedID(for: new.id, in: lookup)) else { return new }
      guard policy == .update else { return old }
      return try isDecodable(old) ? record(modifying: old, in: lookup) { $0 = item } : record(for: item, replacing: old)
    }
    try editor.insert(resolved, into: part, at: position, ifExists: policy)
  }

  func isDecodable(_ record: Record) -> Bool { (try? read(record)) != nil }

  /// The record for an item that replaces the stored one with its id. That is `old` itself if nothing has changed.
  func record(for item: Item, replacing old: Record?) throws -> Record {
    let encoded: Record = try coding.encode(item)
    guard let old else { return try checked(encoded) }
    var new: Record = keepingID(of: old, in: encoded)
    // A plain item knows nothing of kinds, so rewriting it leaves its kind alone.
    new.kind = new.kind ?? old.kind
    if new == old { return old }
    if let before = try? coding.encode(read(old)), isUnchanged(item, encoded, from: before, storedAs: old) {
      return old
    }
    return try checked(new)
  }

  /// The record after a change to its item. Whatever the change did not touch stays as it is stored.
  func record(modifying old: Record, in lookup: Lookup, _ change: (inout Item) throws -> Void) throws -> Record {
    var item: Item = try item(of: old)
    let before: Record = try coding.encode(item)
    try change(&item)
    var new: Record = try coding.encode(item)
    if isUnchanged(item, new, from: before, storedAs: old) { return old }
    if new.id.hasSameBytes(as: before.id) {
      new = keepingID(of: old, in: new)
    } else {
      try refuseDuplicate(of: new.id, in: lookup)
    }
    guard new.hasSameKind(as: before) else { return try checked(new) }
    new.kind = old.kind
    if !old.value.text.hasSameBytes(as: before.value.text), let base = tree(of: old), let changed = tree(of: item) {
      new.value = ValueMerge.run(stored: old.value, base: base, changed: changed) { value in
        tree(of: Record(id: new.id, kind: new.kind, value: value))
      }
    }
    return try checked(new)
  }

  /// `encoded` is the encoding of `item`, and `before` that of the item in `old`.
  private func isUnchanged(_ item: Item, _ encoded: Record, from before: Record, storedAs old: Record) -> Bool {
    if encoded == before { return true }
    // Another order has the same bytes, so their sum tells most real changes without building a tree.
    func sum(_ record: Record) -> Int { record.value.text.utf8.reduce(0) { $0 + Int($1) } }
    guard encoded.id.hasSameBytes(as: before.id), encoded.hasSameKind(as: before), sum(encoded) == sum(before),
      let base = tree(of: old)
    else { return false }
    return tree(of: item)?.meansTheSame(as: base) ?? false
  }

  /// Spells a UUID as the stored row has it, in the record's id and in the value's.
  private func keepingID(of old: Record, in new: Record) -> Record {
    guard !new.id.hasSameBytes(as: old.id), coding.hasUUIDs(kind: new.kind) else { return new }
    let isInValue: Bool = new.value["id"]?.string == new.id && old.value["id"]?.string == old.id
    let value: JSON = isInValue ? new.value.merging(["id": JSON(string: old.id)]) : new.value
    return Record(id: old.id, kind: new.kind, value: value)
  }

  private func tree(of item: Item) -> EncodedValue? {
    coding.model(of: item).flatMap { try? EncodedValue($0, coding: type(of: $0).listCoding) }
  }

  /// It decodes afresh, because a model that is a class may have been changed in place.
  private func tree(of record: Record) -> EncodedValue? { (try? read(record)).flatMap(tree(of:)) }
}
