/// Lets a follower wait through a suspension, or the moment in which a store's files are deleted or replaced.
package struct TransientErrorFilter {
  private var deadline: Deadline?

  package init() {}

  /// `nil` means "try again at the next wake-up".
  package mutating func filter<Value>(_ body: () throws -> Value) throws -> Value? {
    do {
      let value: Value = try body()
      deadline = nil
      return value
    } catch ListDBError.Code.suspended {
      return nil
    } catch let error as ListDBError where error.code == .storeMissing || error == .filesReplaced {
      deadline = deadline ?? Deadline(seconds: 2)
      if deadline?.hasPassed == true { throw error }
      return nil
    }
  }
}
