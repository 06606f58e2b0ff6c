import ListDB

/// The marks of the inputs of `listdb-relay apply`. Each run without a key has one, so only the latest are kept.
struct InputLedger {
  static let capacity: Int = 10_000
  private static let savesBetweenTrims: Int = 1000

  let marks: SenderLedger
  private var saveCount: Int = 0

  init(stream: String) { marks = SenderLedger(inputsOf: stream) }

  /// Called before a mark is saved.
  mutating func makeRoom(in writer: ListWriter) throws {
    if saveCount.isMultiple(of: Self.savesBetweenTrims) { try marks.trim(to: Self.capacity, in: writer) }
    saveCount += 1
  }
}
