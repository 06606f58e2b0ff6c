/// The largest input that ListDB accepts. Past one, it throws ``ListDBError/Code/limitExceeded``.
public enum Limits {
  /// The size of a value, header or footer as JSON text: 16 MiB.
  public static let valueBytes: Int = 16 << 20
  /// How deeply the arrays and objects of a value may nest.
  public static let valueDepth: Int = 200
  /// How many levels an outline may have, the top one included.
  public static let outlineLevels: Int = 200
  /// The length of an id, kind, author or name, in UTF-8 bytes.
  public static let nameBytes: Int = 4096
  /// The length of one line or record of input: 64 MiB.
  public static let lineBytes: Int = 64 << 20
  /// The length of a query's condition, search, sort or group as text: 1 MiB.
  public static let queryBytes: Int = 1 << 20
  /// How deeply `and`, `or`, `not` and parentheses may nest in a condition.
  public static let conditionDepth: Int = 64
  /// How many items one row of a query may reach through one reference.
  public static let joinedItems: Int = 100_000
  /// The size of one transaction's edits of a copy, as they are sent to its home: 32 MiB.
  public static let sentEditBytes: Int = 32 << 20
  /// The size of all the edits that wait in one outbox: 256 MiB.
  public static let outboxBytes: Int = 256 << 20
  /// How much deeper a line or a row of ours may nest than the values in it.
  package static let envelopeDepth: Int = 8

  static func tooManyJoined(by name: Key) -> ListDBError {
    ListDBError(.limitExceeded, "a query reaches more than \(joinedItems) items from one through \(name.text)")
  }

  static var tooDeep: ListDBError { ListDBError(.limitExceeded, "a value nests more than \(valueDepth) levels deep") }

  package static func check(depth: Int, of id: String) throws {
    guard depth >= outlineLevels else { return }
    throw ListDBError(
      .limitExceeded, "with item \(quoted(id)) there, the outline would have more than \(outlineLevels) levels")
  }

  static func check(queryText text: String, _ role: String) throws {
    guard text.utf8.count > queryBytes else { return }
    throw ListDBError(.limitExceeded, "a \(role) has \(text.utf8.count) bytes; the limit is \(queryBytes) (1 MiB)")
  }

  package static func check(name: String, _ role: String, mayBeEmpty: Bool = false) throws {
    let length: Int = name.utf8.count
    if length > nameBytes {
      throw ListDBError(.limitExceeded, "the \(role) \(quoted(name)) has \(length) bytes; the limit is \(nameBytes)")
    }
    if length == 0 && !mayBeEmpty { throw ListDBError(.invalidInput, "the \(role) is empty") }
  }

  package static func check(listName name: String) throws {
    try check(name: name, "list name")
    if name.utf8.contains(where: Target.isSeparator) {
      throw ListDBError(.invalidInput, "a list's name cannot hold / or @: \(quoted(name))")
    }
  }

  package static func check(value: JSON?) throws {
    guard let value else { return }
    let length: Int = value.text.utf8.count
    if length > valueBytes {
      throw ListDBError(.limitExceeded, "a value has \(length) bytes; the limit is \(valueBytes) (16 MiB)")
    }
    // A value can be built up from parts, so the parser's check of depth is not enough.
    if length > 2 * valueDepth { _ = try value.text.withBytes { try JSONScanner.scan($0, maximumDepth: valueDepth) } }
  }
}
