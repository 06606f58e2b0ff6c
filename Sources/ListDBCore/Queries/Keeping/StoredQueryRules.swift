/// A stored query together with its source.
package struct StoredQueryRules: QueryRules {
  private let evaluator: QueryEvaluator
  private let source: any QuerySource
  package let joiner: Joiner?
  package let sourceRange: Range<Int>

  package init(of evaluator: QueryEvaluator, from source: any QuerySource) throws {
    (self.evaluator, self.source) = (evaluator, source)
    joiner = try evaluator.joiner(in: source.editor.table, allowingDamage: true)
    sourceRange = source.editor.layout.indices(of: evaluator.query.source.part)
  }

  package var sourceLayout: Layout { source.editor.layout }
  package var isSorted: Bool { !evaluator.query.sort.isEmpty }

  package var grouping: QueryGrouping { evaluator.grouping }

  package var sourceOutline: (any OutlineRows)? { evaluator.query.keepsAncestors ? source.editor : nil }

  package func sourceKey(at index: Int) throws -> ItemKey { try source.keys(at: index..<index + 1)[0] }

  package func sourceIndex(of key: ItemKey) throws -> Int? { try source.index(ofKey: key) }

  package func standing(of key: ItemKey, at index: Int) throws -> Standing? {
    evaluator.withFields(of: try record(ofKey: key), in: source.editor.section(at: index)) { fields in
      guard case let isPicked = evaluator.matches(fields), isPicked || evaluator.query.keepsAncestors else {
        return nil
      }
      return (
        evaluator.heading(of: fields, from: sourceLayout), Sortable(key: key, bytes: evaluator.sortKey(of: fields)),
        isPicked
      )
    }
  }

  package func sortable(ofShown key: ItemKey, record: Record?) throws -> Sortable {
    // Finding a row in the source is the costly part.
    let home: Key? = evaluator.sortsBySection ? try section(of: key) : nil
    let record: Record = try record ?? self.record(ofKey: key)
    return Sortable(key: key, bytes: evaluator.withFields(of: record, in: home ?? Key(""), evaluator.sortKey(of:)))
  }

  package func heading(ofShown key: ItemKey) throws -> Heading {
    let home: Key? = evaluator.query.group?.field.root == .section ? try section(of: key) : nil
    return evaluator.withFields(of: try record(ofKey: key), in: home ?? Key("")) {
      evaluator.heading(of: $0, from: sourceLayout)
    }
  }

  package func order(_ left: Sortable, _ right: Sortable) -> Int { left.bytes.compare(right.bytes) }

  package func precedes(_ left: Heading, _ right: Heading) -> Bool {
    evaluator.precedes(left, right, in: sourceLayout)
  }

  /// Runs the query afresh. A list without groups has its one section even while it is empty.
  package func freshResult() throws -> FreshResult {
    let selection: Selection = try .init(evaluator, over: sourceRange, in: source.editor)
    let flat: SectionInfo = .init(index: 0, range: 0..<selection.count, heading: Heading(id: Key("")))
    return (selection.places.map(\.handle), grouping == .flat ? [flat] : selection.groups)
  }

  /// When the passing of time next takes an item into the query or out of it.
  package func nextChange(of key: ItemKey) throws -> Double? {
    guard let index = try source.index(ofKey: key), sourceRange.contains(index) else { return nil }
    return evaluator.withFields(
      of: try record(ofKey: key), in: source.editor.section(at: index), evaluator.nextChange)
  }

  /// The same for all the items that have such a time.
  package func nextChanges() throws -> [(key: ItemKey, time: Double)] {
    var changes: [(key: ItemKey, time: Double)] = []
    try source.editor.forEachCandidate(of: evaluator, in: sourceRange) { place, fields in
      if let time = evaluator.nextChange(for: fields) { changes.append((place.handle, time)) }
    }
    return changes
  }

  /// An item with all that the query's references lead to.
  package func record(ofKey key: ItemKey) throws -> Record {
    let record: Record = try source.record(ofKey: key)
    return try joiner?.withTargets(record) ?? record
  }

  private func section(of key: ItemKey) throws -> Key? { try source.index(ofKey: key).map(source.editor.section(at:)) }
}

/// The keys that a query picks in its order, and its sections with their ranges among them.
package typealias FreshResult = (keys: [ItemKey], sections: [SectionInfo])
