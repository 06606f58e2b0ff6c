import ListDB

/// A command failed after it had committed some of its input: exit status 4.
package struct PartialFailure: Error {
  package static let status: Int32 = 4

  package let cause: ListDBError
  /// How many lines or commits of the input are in the store.
  package let committed: Int

  /// Runs `body`, which counts what it commits. If it fails after any, the error says how many `noun`s that was.
  package static func counting(_ noun: String, _ body: (_ committed: inout Int) throws -> Void) throws {
    var committed: Int = 0
    do {
      try body(&committed)
    } catch let error as ListDBError where committed > 0 {
      let done: String = "\(counted(committed, noun)) \(committed == 1 ? "was" : "were") committed before that"
      throw PartialFailure(
        cause: ListDBError(error.code, "\(error.message); \(done)", line: error.line), committed: committed)
    }
  }
}
