/// A query reads rows as they are stored. These checks throw where that would not give the answer that their models do.
extension TypedQuery {
  /// The definition, once it has passed them all.
  func query(for reader: ListReader) throws -> ListQuery {
    try checkEnds(in: reader)
    try checkUpgrades(in: reader)
    return try listQuery
  }

  /// The first and the last row of the source are mostly the oldest and the newest. They show a model that does not fit the
  /// list, whose rows the query might otherwise leave out before anyone has tried to decode them.
  private func checkEnds(in reader: ListReader) throws {
    let query: ListQuery = try listQuery
    let editor: ListEditor = try reader.editor(query.source.list)
    let ends: [Record] = editor.ends(of: query.source.part)
    try codec.hold(ends).requireFittingModel()
    for record in ends where record.value.isLegacy {
      try check(record, in: Key(""), of: editor.layout, for: QueryEvaluator(query))
    }
  }

  /// O(source) if the model has an upgrade, and else O(1).
  private func checkUpgrades(in reader: ListReader) throws {
    guard (Item.self as? any ListCodable.Type)?.listCoding.hasUpgrade == true else { return }
    let query: ListQuery = try listQuery
    let (evaluator, editor): (QueryEvaluator, ListEditor) = try (
      QueryEvaluator(query), reader.editor(query.source.list)
    )
    try editor.forEachRun(in: editor.layout.indices(of: query.source.part)) { spot, records in
      for record in records { try check(record, in: spot.section, of: editor.layout, for: evaluator) }
    }
  }

  func check(_ stored: Record, in section: Key, of layout: Layout, for evaluator: QueryEvaluator) throws {
    guard let upgraded = codec.upgraded(stored), !evaluator.treatsAlike(stored, upgraded, in: section, of: layout),
      codec.isDecodable(stored)
    else { return }
    throw ListDBError(
      .invalidInput,
      "a query sees values as they are stored, and item \(quoted(stored.id)) is in an older form than \(Item.self) has, which "
        + "changes the answer; call storeUpgrades() first")
  }

  /// Whether a row that the store has picked may be removed: it is not a newer version's, and Swift agrees.
  func confirms(_ record: Record, in query: ListQuery) -> Bool {
    guard let item = try? codec.read(record) else { return false }
    // Swift would count days in this process's zone, which need not be the query's.
    return query.usesClock || predicates.allSatisfy { (try? $0.evaluate(item)) == true }
  }
}
