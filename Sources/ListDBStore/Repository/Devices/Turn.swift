/// The one rule of "exactly once", for a feed's commits, a device's edits and the lines of `listdb-relay apply` alike.
///
/// A sender numbers what it sends, and says what each follows. The receiver saves the place of the last one in the transaction
/// that applies it. So anything can be sent again at any time, and only its turn decides whether it is applied.
package enum Turn {
  case past
  case due
  /// What it follows has not been applied, or something else has taken that number.
  case early

  /// A number, with what tells it from another sender's or history's of the same number, if that is known.
  package struct Place {
    let number: Int
    let digest: String?

    package init(_ number: Int, digest: String? = nil) { (self.number, self.digest) = (number, digest) }

    /// Whether a receiver that is here has got as far as another place.
    func covers(_ other: Place) -> Bool {
      other.number < number
        || other.number == number && (digest == nil || other.digest == nil || digest == other.digest)
    }
  }

  package init(of number: Int, following previous: Place, whenAt last: Place) {
    self = number <= last.number ? .past : last.covers(previous) ? .due : .early
  }
}
