import CListDBSystem

#if canImport(Darwin)
  import Darwin
#else
  import Glibc
#endif

/// A process's hold on something in a store, which ends when this is released or the process dies, however it dies.
///
/// It is a POSIX lock on a byte of the empty `-claims` file, at an offset that is a hash of the subject. Closing any
/// descriptor of a file drops all of a process's locks on it. So a process that has a claim must neither take another
/// nor ask about any, and only the command line takes them.
package final class Claim {
  package enum Subject {
    /// An item that a worker is busy with.
    case item(list: String, id: String)
    /// A name of `tail --resume`.
    case feed(name: String)

    fileprivate var offset: Int64 {
      // No list's name is empty or has a slash.
      let text: String =
        switch self {
        case .item(let list, let id): "\(list)/\(id)"
        case .feed(let name): "/\(name)"
        }
      return Int64(text.withBytes { $0.fingerprint(seed: 0) } >> 2)
    }
  }

  private let file: OpenFile

  /// `nil` if another process has it.
  init?(_ subject: Subject, in store: StoreFile) throws {
    file = try OpenFile(path: store.claimsPath, .sideFile)
    if let status = try FileStatus(path: store.path) { Files.copyAccess(from: status, to: store.claimsPath) }
    guard listdb_lock_byte(file.descriptor, subject.offset) != 0 else { return }
    guard errno == EAGAIN || errno == EACCES else { throw ListDBError(errno: errno, "lock \(file.name)") }
    return nil
  }

  static func isHeld(_ subject: Subject, in store: StoreFile) throws -> Bool {
    guard try FileIdentity(path: store.claimsPath) != nil else { return false }
    let file: OpenFile = try .init(path: store.claimsPath, .readAtOnce)
    let answer: Int32 = listdb_is_byte_locked(file.descriptor, subject.offset)
    guard answer >= 0 else { throw ListDBError(errno: errno, "read the locks of \(file.name)") }
    return answer == 1
  }
}
