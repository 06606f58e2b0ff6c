/// Rows that show one of a store's lists, and move on one commit at a time when the ``CommitRouter`` says so.
@MainActor
protocol CommitFollower: AnyObject {
  /// What it was opened on, under the name that has in the commit that it shows.
  var target: Target { get }
  /// The commit that it shows. Later ones may have left its list alone.
  var shown: Cursor { get }
  /// The parts whose items it needs a commit to list, or `nil` if it only needs to hear that there was one.
  var watch: Watch? { get }
  /// Set when it has lost continuity, until it has read its rows again.
  var needsReset: Bool { get set }

  /// Takes its rows through a commit to its list, or throws and leaves them. It calls none of the app's callbacks.
  func advance(through commit: ListCommit) throws -> Delivery?
  /// Takes its rows to the latest commit, when those in between are not known.
  func reset() throws -> Delivery?
  func report(_ error: ListDBError)
}

/// What a follower that has advanced has yet to tell.
@MainActor
struct Delivery {
  /// Tells observers, and brings state such as a selection up to date.
  let prepare: () -> Void
  let callSubscribers: () -> Void

  func send() {
    prepare()
    callSubscribers()
  }
}

/// The history no longer has a commit. That calls for a reset, and is no error.
struct CommitIsGone: Error {}
