/// Which store a feed is of. The feeds of versions before 2.0.0 do not say.
package struct FeedSource: Equatable {
  /// The same for a store and for all that is restored or recovered from it, and for no other.
  package var id: String?
  /// Its machine and path, for people.
  var location: String?

  package init(id: String? = nil) { self.id = id }

  package init(of reader: ListReader) throws {
    let session: Session = try reader.session()
    id = String(UInt(bitPattern: try session.feed.identity()), radix: 16)
    location = session.fileConnection.map { "\(ThisProcess.host):\($0.file.path)" }
  }

  init(_ fields: Fields) throws { (id, location) = try (fields.string("source"), fields.string("location")) }

  var members: [(key: String, value: JSON?)] {
    [("source", id.map(JSON.init(string:))), ("location", location.map(JSON.init(string:)))]
  }

  /// `nil` if either does not say which it is.
  package func isSame(as other: FeedSource) -> Bool? { id == nil || other.id == nil ? nil : id == other.id }
}
