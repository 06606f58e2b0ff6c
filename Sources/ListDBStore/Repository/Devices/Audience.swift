/// Whom a feed is for: the copies of some lists or of all, perhaps through one of the relay's streams.
struct Audience {
  var lists: Set<Key>?
  var stream: String?

  func follows(_ list: Key) -> Bool { lists?.contains(list) ?? !Target(list: list.text).isAutomaticQuery }
  func isOf(_ other: String?) -> Bool { stream != nil && stream == other }

  /// A conflict has values of its lists. One that came by the same stream has only what its devices sent or could see.
  func maySee(_ conflict: JSON) -> Bool {
    conflict["lists"]?.keys?.allSatisfy(follows) == true || isOf(conflict["stream"]?.string)
  }
}
