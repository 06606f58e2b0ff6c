#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// A failure of ListDB's own. A cancelled task gets `CancellationError` instead, and a closure's error passes through.
///
/// ```swift
/// do {
///   try store.write(ifRevision: seen) { try $0.remove(.id("a"), from: "queue") }
/// } catch ListDBError.Code.conflict {
///   // Someone else changed the queue first.
/// }
/// ```
public struct ListDBError: Error, Sendable, Equatable, CustomStringConvertible, LocalizedError {
  /// A stable name for the cause of an error. Later versions may add codes.
  public struct Code: RawRepresentable, Hashable, Sendable {
    /// The name as the command line prints it.
    public let rawValue: String

    /// Makes a code from its name.
    public init(rawValue: String) { self.rawValue = rawValue }

    /// Lets a code be a `catch` pattern.
    public static func ~= (code: Code, error: any Error) -> Bool { (error as? ListDBError)?.code == code }

    /// A list, section, slice, item or file is not there.
    public static let notFound: Code = Code(rawValue: "not_found")
    /// There is no store at the path.
    public static let storeMissing: Code = Code(rawValue: "store_missing")
    /// An item's id is in the list already, or twice in the input.
    public static let duplicateID: Code = Code(rawValue: "duplicate_id")
    /// A list, section, slice or file of that name is there already.
    public static let alreadyExists: Code = Code(rawValue: "already_exists")
    /// An index or range lies outside its target.
    public static let outOfRange: Code = Code(rawValue: "out_of_range")
    /// A slice's range crosses sections or partly overlaps a named slice.
    public static let invalidRange: Code = Code(rawValue: "invalid_range")
    /// Text is not JSON.
    public static let invalidJSON: Code = Code(rawValue: "invalid_json")
    /// A name, an edit or a file is malformed or ambiguous.
    public static let invalidInput: Code = Code(rawValue: "invalid_input")
    /// Input is past one of the ``Limits``.
    public static let limitExceeded: Code = Code(rawValue: "limit_exceeded")
    /// A stored value is not of the type that was asked for.
    public static let undecodable: Code = Code(rawValue: "undecodable")
    /// Another writer changed the list first.
    public static let conflict: Code = Code(rawValue: "conflict")
    /// An item would refer to one that is not there, or a reference refuses a removal.
    public static let danglingReference: Code = Code(rawValue: "dangling_reference")
    /// The write lock was not free within the time-out.
    public static let busy: Code = Code(rawValue: "busy")
    /// The store was opened read-only, or its file or folder cannot be written.
    public static let readOnly: Code = Code(rawValue: "read_only")
    /// The store is suspended.
    public static let suspended: Code = Code(rawValue: "suspended")
    /// The disk is full, or a file-size limit was reached.
    public static let diskFull: Code = Code(rawValue: "disk_full")
    /// The system or SQLite failed to read or write.
    public static let io: Code = Code(rawValue: "io")
    /// The store is damaged.
    public static let corrupt: Code = Code(rawValue: "corrupt")
    /// The file is not a database.
    public static let notADatabase: Code = Code(rawValue: "not_a_database")
    /// The file is another program's SQLite database.
    public static let foreignDatabase: Code = Code(rawValue: "foreign_database")
    /// The store was written by a newer version of ListDB.
    public static let newerFormat: Code = Code(rawValue: "newer_format")
    /// A revision is no longer kept, or lies in the future.
    public static let historyUnavailable: Code = Code(rawValue: "history_unavailable")
    /// There is no commit to undo or redo.
    public static let nothingToUndo: Code = Code(rawValue: "nothing_to_undo")
    /// A replayed feed skips a commit.
    public static let gap: Code = Code(rawValue: "gap")
    /// The API was used in a way that cannot work, such as a write inside a write.
    public static let misuse: Code = Code(rawValue: "misuse")
  }

  /// The cause.
  public let code: Code
  /// A sentence for people that names the cause and the offending value.
  public let message: String
  /// SQLite's extended result code, if the error came from SQLite.
  public let sqliteCode: Int32?
  /// The line of input that caused the error, counted from 1.
  public let line: Int?
  /// For a value that cannot be decoded.
  package var misfit: ModelMisfit?

  /// Makes an error.
  public init(_ code: Code, _ message: String, sqliteCode: Int32? = nil, line: Int? = nil) {
    self.code = code
    self.message = message
    self.sqliteCode = sqliteCode
    self.line = line
  }

  /// The message, after its line if it has one.
  public var description: String { line.map { "line \($0): \(message)" } ?? message }

  /// The same as ``description``.
  public var errorDescription: String? { description }

  package static func corrupt(_ detail: String) -> ListDBError {
    ListDBError(.corrupt, "the store is damaged: \(detail)")
  }

  package init(wrapping error: any Error) {
    self = error as? ListDBError ?? ListDBError(.io, String(describing: error))
  }
}

/// Runs `body`, and gives `line` to any error of ours that has none.
@inlinable
package func atLine<Result>(_ line: @autoclosure () -> Int?, _ body: () throws -> Result) throws -> Result {
  do {
    return try body()
  } catch let error as ListDBError where error.line == nil {
    throw ListDBError(error.code, error.message, sqliteCode: error.sqliteCode, line: line())
  }
}

/// Quotes a user's text for a message, cut short if it is long.
package func quoted(_ text: String) -> String {
  guard text.utf8.count > 200 else { return JSON(string: text).text }
  return JSON(string: String(String.UnicodeScalarView(text.unicodeScalars.prefix(60)))).text + "…"
}

/// A count with its noun: "1 item", "2 items".
package func counted(_ count: Int, _ noun: String) -> String { "\(count) \(noun)\(count == 1 ? "" : "s")" }
