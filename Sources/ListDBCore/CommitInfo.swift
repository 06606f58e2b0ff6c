#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// A place in a store's feed: a revision, and a random token of that commit.
///
/// The token tells a store that was replaced or restored and has reused the revision.
public struct Cursor: Sendable, Hashable, LosslessStringConvertible {
  /// The revision.
  public let revision: Int
  package let token: Int?

  /// A bare revision, which matches whichever commit has that number.
  public init(revision: Int) { self.init(revision: revision, token: nil) }

  /// Reads a cursor's ``description``, or a bare revision.
  public init?(_ text: String) {
    let parts: [Substring] = text.split(separator: "-", omittingEmptySubsequences: false)
    guard parts.count <= 2, parts[0].utf8.allSatisfy(\.isDigit), let revision = Int(parts[0]) else { return nil }
    let token: UInt? = parts.count == 2 && parts[1].utf8.count == 16 ? UInt(parts[1], radix: 16) : nil
    guard parts.count == 1 || token != nil else { return nil }
    self.init(revision: revision, token: token.map(Int.init(bitPattern:)))
  }

  package init(revision: Int, token: Int?) {
    self.revision = revision
    self.token = token
  }

  /// The cursor as text, to keep between runs.
  public var description: String {
    guard let token else { return String(revision) }
    let digits: String = String(UInt(bitPattern: token), radix: 16)
    return "\(revision)-" + String(repeating: "0", count: 16 - digits.count) + digits
  }

  package func matches(_ actual: Cursor) -> Bool {
    revision == actual.revision && (token == nil || token == actual.token)
  }
}

/// A ``Cursor``, or a bare revision as an `Int`.
public protocol CursorConvertible: Sendable {
  /// The place in the feed.
  var feedCursor: Cursor { get }
}

extension Cursor: CursorConvertible {
  /// The cursor itself.
  public var feedCursor: Cursor { self }
}

extension Int: CursorConvertible {
  /// The cursor of this bare revision.
  public var feedCursor: Cursor { Cursor(revision: self) }
}

/// Who made a commit, and when.
package struct CommitInfo: Sendable {
  package let cursor: Cursor
  /// Milliseconds since 1970.
  package let time: Int
  package let author: String
  package let pid: Int
  package let process: Int
  /// The revision that this undoes, minus the revision that it redoes, or 0.
  package let reverts: Int

  package init(
    cursor: Cursor, time: Int = .init(Date().timeIntervalSince1970 * 1000), author: String = "", pid: Int = 0,
    process: Int = 0, reverts: Int = 0
  ) {
    self.cursor = cursor
    self.time = time
    self.author = author
    self.pid = pid
    self.process = process
    self.reverts = reverts
  }

  /// This process's value of `process`. A process id could not serve: ids are reused, and repeat across containers.
  package static let thisProcess: Int = .random(in: 1..<1 << 47)
  /// The `process` of a commit that only brings in another store's edits.
  package static let elsewhere: Int = -1

  var date: Date { Date(timeIntervalSince1970: Double(time) / 1000) }
}
