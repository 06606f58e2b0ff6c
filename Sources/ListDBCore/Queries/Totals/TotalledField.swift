/// A field that one or more of a query's totals are of. It fills one column of each ``Tally``.
final class TotalledField {
  /// If the field begins as the query's group does, as `lines.qty` and `lines.product` do, what reads that beginning, and the rest of
  /// the group in each of its elements. A line's quantity then counts for its own product, and not for all those of its order.
  let sharedPath: (holder: FieldReader, group: FieldReader)?
  /// It reads an item, or with a shared path one of its elements.
  private let reader: FieldReader
  private let isOrdered: Bool
  let isAdded: Bool

  init(_ field: ListField, of query: ListQuery, finder: FieldFinder, in zone: Zone) {
    let functions: [ListTotal.Function] = query.totals.filter { $0.field == field }.map(\.function)
    (isAdded, isOrdered) = (functions.contains(where: \.adds), functions.contains(where: \.orders))
    let length: Int = zip(field.steps, query.group?.field.steps ?? []).prefix(while: ==).count
    guard length > 0, let rest = field.inElements(after: length),
      let group = query.group?.field.inElements(after: length)
    else {
      (reader, sharedPath) = (FieldReader(field, foundBy: finder, in: zone), nil)
      return
    }
    let holder: ListField = .init(root: .value, steps: Array(field.steps[..<length]))
    reader = FieldReader(rest, in: zone)
    sharedPath = (FieldReader(holder, foundBy: finder, in: zone), FieldReader(group, in: zone))
  }

  /// Adds its values to a column, or with a sign of -1 takes them out.
  func add(_ fields: ItemFields, sign: Int, to column: inout Tally.Column) {
    _ = reader.contains(in: fields) { value, _ in
      value.forEachElement { add($0, sign: sign, to: &column) }
      return false
    }
  }

  /// Visits the elements at the end of the shared path, each as if it were the item's value. What is no array is one element.
  func forEachElement(of fields: ItemFields, _ body: (ItemFields) -> Void) {
    let item: BorrowedItem = fields.item
    func visit(_ element: Bytes) {
      let part: BorrowedItem = .init(
        id: item.id, kind: item.kind, value: element, isLegacy: item.isLegacy, included: item.included)
      body(ItemFields(item: part, section: fields.section))
    }
    _ = sharedPath?.holder.containsPart(in: item) { part in
      part[0] == .openBracket ? JSON.forEachPart(of: part) { visit($1) } : visit(part)
      return false
    }
  }

  private func add(_ value: FieldValue, sign: Int, to column: inout Tally.Column) {
    column.valueCount += sign
    if isOrdered { column.count(Key(value.json.text), by: sign) }
    guard isAdded, let summand = value.summand else { return }
    column.numberCount += sign
    if case .number(let number) = summand { column.sum.add(number, sign: sign) }
    if case .bool(true) = summand { column.sum.add(sign) }
  }
}

extension ListField {
  /// What it reads in each element of an array that its first steps lead to, or `nil` if it asks something of the whole array.
  fileprivate func inElements(after length: Int) -> ListField? {
    var rest: ListField = self
    rest.steps.removeFirst(length)
    return rest.steps.first.map(\.isIndex) ?? !functions.isEmpty ? nil : rest
  }
}
