/// The model of the rows that a ``TypedQuery`` picks.
///
/// A query reads rows as they are stored. These checks throw where that would not give the answer that their models do.
struct SourceModel: Sendable {
  let codec: any RowModel
  /// What a ``Joined`` model includes, the innermost first, each with the list that it is said to be from.
  var references: [(field: ListField, list: String?)] = []

  func check(_ query: ListQuery, in reader: ListReader) throws {
    let editor: ListEditor = try reader.editor(query.source.list)
    let joiner: Joiner? = try joiner(from: query.source, in: reader)
    // The first and the last row of the source are mostly the oldest and the newest. They show a model that does not fit the
    // list, whose rows the query might otherwise leave out before anyone has tried to decode them.
    let ends: [Record] = try editor.ends(of: query.source.part).map { try joiner?.withIncluded($0) ?? $0 }
    try codec.hold(ends).requireFittingModel()
    guard codec.hasUpgrade || ends.contains(where: \.value.isLegacy) else { return }
    let evaluator: QueryEvaluator = try .init(reader.bind(query))
    guard codec.hasUpgrade else {
      for record in ends where record.value.isLegacy {
        try check(record, in: Key(""), of: editor.layout, for: evaluator)
      }
      return
    }
    try editor.forEachRun(in: editor.layout.indices(of: query.source.part)) { spot, records in
      for record in records {
        try check(joiner?.withIncluded(record) ?? record, in: spot.section, of: editor.layout, for: evaluator)
      }
    }
  }

  func check(_ stored: Record, in section: Key, of layout: Layout, for evaluator: QueryEvaluator) throws {
    guard let upgraded = codec.upgraded(stored), !evaluator.treatsAlike(stored, upgraded, in: section, of: layout),
      codec.isDecodable(stored)
    else { return }
    throw ListDBError(
      .invalidInput,
      "a query sees values as they are stored, and item \(quoted(stored.id)) is in an older form than \(codec.modelName) has, which "
        + "changes the answer; call storeUpgrades() first"
        + (references.isEmpty ? "" : ", also for the lists that it includes"))
  }

  /// What gives the source's items all that the model includes. It throws if a reference leads to another list than was said.
  private func joiner(from source: Target, in reader: ListReader) throws -> Joiner? {
    guard !references.isEmpty else { return nil }
    let bound: BoundQuery = try reader.bind(ListQuery(from: source, including: references.map(\.field)))
    for (field, list) in references {
      guard let list, let join = bound.joins.first(where: { $0.name == Key(field.description) }),
        Key(join.list) != Key(list)
      else {
        continue
      }
      throw ListDBError(
        .invalidInput, "\(field) of \(quoted(source.list)) refers to \(quoted(join.list)), and not to \(quoted(list))")
    }
    return try QueryEvaluator(bound).joiner(in: reader.editor(source.list).table)
  }
}

/// What those checks need of a ``RowCodec``, whatever its type.
protocol RowModel: RowDecoder {
  var modelName: String { get }
  var hasUpgrade: Bool { get }
  func upgraded(_ stored: Record) -> Record?
  func isDecodable(_ record: Record) -> Bool
}

extension RowCodec: RowModel {
  var modelName: String { "\(Item.self)" }
}
