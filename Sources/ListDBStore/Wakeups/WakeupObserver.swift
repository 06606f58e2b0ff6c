/// Hears when a store may have changed.
package protocol WakeupObserver: AnyObject, Sendable {
  /// Called off the main actor, and perhaps on two threads at once. It may return work for the main actor.
  ///
  /// `announcement` is the latest commit, if that is all that has woken the observer and the signal file carries it.
  func storeMayHaveChanged(announcing announcement: Announcement?) -> Wakeups.Delivery?
}
