/// Having a second connection, on another core, take a part of a long scan.
extension Session: ScanHelper {
  private enum Help<Value> {
    case waiting
    case running
    /// With `nil` if it failed or was called off. The first connection then does that part too, and meets any error itself.
    case over(Value?)
  }

  func begin<Value: Sendable>(on list: ListRows, _ scan: @escaping @Sendable (ListEditor) throws -> Value) -> (
    () -> Value?
  )? {
    // Another connection sees only what has been committed.
    guard let pool, fileConnection?.db === db, fileConnection?.sharing == .normal,
      write?.touched.values.allSatisfy(\.isQuery) != false,
      write?.touched[Key(list.name)] == nil, let call = db.exclusively({ db.call })
    else { return nil }
    let (name, head): (String, Cursor) = (list.name, head.cursor)
    let help: Monitor<Help<Value>> = .init(.waiting)
    /// Whichever thread comes first decides whether the helper runs.
    @Sendable func settle(as outcome: Help<Value>) -> Bool {
      help.withLock { state in
        guard case .waiting = state else { return false }
        state = outcome
        return true
      }
    }
    WorkQueue.reads.submit {
      guard settle(as: .running) else { return }
      let value: Value? = try? pool.serve(call) {
        try pool.read { session in
          try session.refresh()
          // A scan may read other lists too, so all have to be as they were.
          return session.head.cursor == head ? try scan(session.list(name).editor) : nil
        }
      }
      help.publish { $0 = .over(value) }
    }
    return {
      _ = settle(as: .over(nil))
      var value: Value?
      _ = help.wait(until: Deadline(seconds: .infinity)) { state in
        guard case .over(let result) = state else { return false }
        value = result
        return true
      }
      return value
    }
  }
}
