/// How often something has happened, and where it first did, for a note that names one place and counts the rest.
struct Tally<Place> {
  private(set) var count: Int = 0
  private(set) var first: Place?

  mutating func add(_ place: @autoclosure () -> Place) { (count, first) = (count + 1, first ?? place()) }
}
