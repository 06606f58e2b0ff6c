/// What a typed write stores.
///
/// Whether an item has changed goes by what it encodes to, and never by its `==`, which may compare only ids. The
/// order of a `Set` or a dictionary is no part of that.
extension RowCodec: ItemModel {
  /// What to store for items that are not stored yet.
  func newItems(for items: [Item]) throws -> [NewItem] {
    guard items.count > 1 else { return try items.map { NewItem(try checked(coding.encode($0))) } }
    let pipeline: RunPipeline<ArraySlice<Item>, NewItem, any Error> = .init(count: items.count) { [self] run in
      let (encode, decode): ((Item) throws -> Record, Decoder) = (coding.makeEncoder(), makeDecoder())
      return Result { try run.map { NewItem(try checked(encode($0), by: decode)) } }
    }
    for run in items.runs { pipeline.add(run) }
    return try pipeline.finish().get()
  }

  func isDecodable(_ record: Record) -> Bool { (try? read(record)) != nil }

  func removalOfUndecodable(where isUnwanted: @escaping @Sendable (ListEntry<Item>) -> Bool) -> Edit.Action {
    .removeAll { [self] record in
      let row: HeldRow = hold(record)
      return row.error != nil && isUnwanted(ListEntry(row: row))
    }
  }

  func record(storing new: Record, over old: Record?) throws -> Record {
    // The item that is stored may be read in the source of a query, where it includes nothing.
    try record(new, of: try? read(new), over: old?.including(old?.included ?? new.included))
  }

  /// The record for an item that takes the place of the stored one with its id.
  func record(for item: Item, over old: Record?) throws -> Record {
    try record(coding.encode(item), of: item, over: old)
  }

  var hasUpgrade: Bool {
    (coding as? any JoinedUpgrades)?.hasUpgrade ?? ((Item.self as? any ListCodable.Type)?.listCoding.hasUpgrade == true)
  }

  /// A record in the form that its model has today, or `nil` if that is how it is stored. It is still a legacy value, unless
  /// the styles of a nested model have had to be applied.
  func upgraded(_ stored: Record) -> Record? {
    if let joined = coding as? any JoinedUpgrades { return joined.upgraded(stored) }
    guard let value = try? (Item.self as? any ListCodable.Type)?.listCoding.upgraded(stored.value) else { return nil }
    var upgraded: Record = stored
    upgraded.value = value.markedAsLegacy(if: stored.value.isLegacy)
    if stored.value.isLegacy, let item = try? read(stored), let present = tree(of: item, isLegacy: false),
      let former = tree(of: stored), !former.meansTheSame(as: present)
    {
      upgraded.value = ValueMerge.run(stored: JSON(trusted: value.text), base: former, changed: present) {
        tree(of: Record(id: stored.id, kind: stored.kind, value: $0).including(stored.included))
      }
    }
    return upgraded == stored ? nil : upgraded
  }

  /// The record after a change to its item.
  func record(modifying old: Record, _ change: (inout Item) throws -> Void) throws -> Record {
    var item: Item = try item(of: old)
    let encode: (Item) throws -> Record = coding.makeEncoder()
    let before: Record = try encode(item)
    try change(&item)
    return try record(encode(item), of: item, over: old, encodedAs: before)
  }

  /// Whatever has not changed stays as it is stored, and so do the fields that the model lacks, unless `old` cannot be
  /// decoded at all. `known` is the encoding of its item.
  private func record(
    _ encoded: Record, of item: @autoclosure () -> Item?, over old: Record?, encodedAs known: Record? = nil
  )
    throws -> Record
  {
    guard let old else { return try checked(encoded) }
    var new: Record = encoded.id.isSameID(as: old.id) ? keepingID(of: old, in: encoded) : encoded
    // A plain item knows nothing of kinds, so rewriting it leaves its kind alone.
    if known?.kind == nil { new.kind = new.kind ?? old.kind }
    if new.hasSameContent(as: old) { return old }
    guard let before = known ?? (try? coding.encode(read(old))) else {
      // The item stays a legacy one, and so has to be laid out as one.
      if old.value.isLegacy, let tree = item().flatMap({ tree(of: $0, isLegacy: true) }) {
        new.value = tree.json.markedAsLegacy()
      }
      return try checked(new)
    }
    if isUnchanged(item(), encoded, from: before, storedAs: old) { return old }
    let isLegacy: Bool = old.value.isLegacy
    if encoded.hasSameKind(as: before), isLegacy || !old.value.text.hasSameBytes(as: before.value.text),
      let base = tree(of: old), let changed = item().flatMap({ tree(of: $0, isLegacy: isLegacy) })
    {
      new.value = ValueMerge.run(stored: old.value, base: base, changed: changed) { value in
        tree(of: Record(id: new.id, kind: new.kind, value: value.markedAsLegacy(if: isLegacy)).including(old.included))
      }.markedAsLegacy(if: isLegacy)
    }
    return try checked(new)
  }

  /// `encoded` is the encoding of `item`, and `before` that of the item in `old`.
  private func isUnchanged(
    _ item: @autoclosure () -> Item?, _ encoded: Record, from before: Record, storedAs old: Record
  ) -> Bool {
    if encoded == before { return true }
    guard encoded.id.hasSameBytes(as: before.id), encoded.hasSameKind(as: before),
      encoded.value.byteSum == before.value.byteSum,
      let base = tree(of: old)
    else { return false }
    return item().flatMap { tree(of: $0, isLegacy: old.value.isLegacy) }?.meansTheSame(as: base) ?? false
  }

  /// Spells a UUID as the stored row has it, in the record's id and in the value's.
  private func keepingID(of old: Record, in new: Record) -> Record {
    guard !new.id.hasSameBytes(as: old.id) else { return new }
    let isInValue: Bool = new.value["id"]?.string == new.id && old.value["id"]?.string == old.id
    let value: JSON = isInValue ? new.value.merging(["id": JSON(string: old.id)]) : new.value
    return Record(id: old.id, kind: new.kind, value: value).including(new.included)
  }

  private func tree(of item: Item, isLegacy: Bool) -> ModelPart? {
    coding.model(of: item).flatMap { try? ModelPart($0, isLegacy: isLegacy) }
  }

  /// It decodes afresh, because a model that is a class may have been changed in place.
  private func tree(of record: Record) -> ModelPart? {
    (try? read(record)).flatMap { tree(of: $0, isLegacy: record.value.isLegacy) }
  }
}
