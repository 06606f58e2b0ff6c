import ListDB

#if canImport(Darwin)
  import Darwin
#else
  import Glibc
#endif

/// Whether a store is the one that a home speaks of.
extension HomeState {
  func isAt(_ store: ListStore) -> Bool { host == Self.thisHost && path == store.path }

  /// Whether it is that store or a backup of it. A new one in its place, as on a new disk, would empty every copy.
  func isOfStore(in reader: ListReader, stream: String) throws -> Bool {
    try StoreRole(in: reader, stream: stream)?.homeTerm == term || origin.flatMap(reader.resolve) != nil
  }

  func requireOwnStore(in reader: ListReader, stream: String) throws {
    guard try !isOfStore(in: reader, stream: stream) else { return }
    throw ListDBError(
      .conflict,
      "\(quoted(path)) is no longer the store that was published to stream \(quoted(stream)); restore that, or run "
        + "publish --take-over on a copy; --take-over here would replace the copies' lists")
  }

  static let thisHost: String = {
    var name: [CChar] = .init(repeating: 0, count: 257)
    gethostname(&name, name.count - 1)
    return String(decoding: name.prefix { $0 != 0 }.map(UInt8.init(truncatingIfNeeded:)), as: UTF8.self)
  }()
}
