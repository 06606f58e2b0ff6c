/// What shows a store's lists on the main actor, and so must hear of the writes that are made there.
package protocol MainActorFollower: AnyObject, Sendable {
  /// Throws if the store must not be written to now.
  @MainActor func storeWillWrite() throws
  /// Shows all commits up to the write's.
  @MainActor func storeDidWrite(_ receipt: Receipt)
  /// Has its followers read their lists again if the history has moved on past them.
  @MainActor func storeDidResume()
  /// Shows all commits up to an async write's, reading them off the main actor.
  @MainActor func catchUp(with receipt: Receipt) async
}

extension ListStore {
  /// It is held weakly.
  package var follower: (any MainActorFollower)? {
    get { weakFollower.withLock { $0.object } as? any MainActorFollower }
    set { weakFollower.withLock { $0.object = newValue } }
  }
}
