import CListDBSystem

#if canImport(Darwin)
  import Darwin
#else
  import Glibc
#endif

/// Repeats a system call that a signal interrupted.
package func retrying<Value: BinaryInteger>(_ call: () -> Value) -> Value {
  while true {
    let result: Value = call()
    if result != -1 || errno != EINTR { return result }
  }
}

extension ListDBError {
  /// `action` reads like "open \"a.db\"".
  package init(errno number: Int32, _ action: String, sqliteCode: Int32? = nil) {
    let code: Code =
      switch number {
      case ENOENT, ENOTDIR: .notFound
      case EEXIST: .alreadyExists
      case ENOSPC, EDQUOT, EFBIG: .diskFull
      case EACCES, EPERM, EROFS: .readOnly
      default: .io
      }
    self.init(code, "cannot \(action): \(String(cString: strerror(number)))", sqliteCode: sqliteCode)
  }
}

/// What `stat` says of a file.
package struct FileStatus: Sendable, Equatable {
  package let device: UInt64
  package let inode: UInt64
  package let size: Int
  let modified: Int
  let mode: mode_t
  let owner: uid_t
  let group: gid_t

  /// `nil` if there is no such file.
  package init?(path: String) throws {
    var info: stat = stat()
    guard stat(path, &info) == 0 else {
      if errno == ENOENT || errno == ENOTDIR { return nil }
      throw ListDBError(errno: errno, "read \(quoted(path))")
    }
    self.init(info)
  }

  init(_ info: stat) {
    device = UInt64(truncatingIfNeeded: info.st_dev)
    inode = UInt64(info.st_ino)
    size = Int(info.st_size)
    #if canImport(Darwin)
      modified = info.st_mtimespec.tv_sec &* 1_000_000_000 &+ info.st_mtimespec.tv_nsec
    #else
      modified = info.st_mtim.tv_sec &* 1_000_000_000 &+ info.st_mtim.tv_nsec
    #endif
    mode = info.st_mode
    owner = info.st_uid
    group = info.st_gid
  }

  package var isRegular: Bool { mode & S_IFMT == S_IFREG }

  package func isSameFile(as other: FileStatus?) -> Bool { device == other?.device && inode == other?.inode }
}

/// Which file a path leads to. Unlike ``FileStatus`` it does not ask for the file's times, which would make Linux
/// record the time of the next write exactly, and so slow that write down.
struct FileIdentity: Sendable, Equatable {
  private var device: UInt64 = 0
  private var inode: UInt64 = 0

  /// `nil` if there is no such file, or it is shorter than `leastSize`.
  init?(path: String, leastSize: Int64 = 0) throws {
    var size: Int64 = 0
    guard listdb_file_identity(path, &device, &inode, &size) == 0 else {
      if errno == ENOENT || errno == ENOTDIR { return nil }
      throw ListDBError(errno: errno, "read \(quoted(path))")
    }
    if size < leastSize { return nil }
  }
}

/// Operations on paths.
package enum Files {
  /// The absolute path without symbolic links. The file need not exist, even at the end of a link.
  package static func resolve(_ path: String, linksLeft: Int = 40) throws -> String {
    guard !path.isEmpty, !path.utf8.contains(0) else {
      throw ListDBError(.invalidInput, "\(quoted(path)) is not a path")
    }
    if let resolved = realpath(path, nil) {
      defer { free(resolved) }
      return String(cString: resolved)
    }
    let (folder, name): (String, String) = split(path)
    guard errno == ENOENT, linksLeft > 0, folder != path else {
      throw ListDBError(errno: errno, "open \(quoted(path))")
    }
    var buffer: [CChar] = [CChar](repeating: 0, count: Int(PATH_MAX))
    let length: Int = readlink(path, &buffer, buffer.count)
    if length > 0 {
      let link: String = String(decoding: buffer[..<length].map(UInt8.init(bitPattern:)), as: UTF8.self)
      return try resolve(link.utf8.first == UInt8(ascii: "/") ? link : folder + "/" + link, linksLeft: linksLeft - 1)
    }
    let parent: String = try resolve(folder, linksLeft: linksLeft)
    return (parent == "/" ? "" : parent) + "/" + name
  }

  package static func split(_ path: String) -> (folder: String, name: String) {
    guard let slash = path.utf8.lastIndex(of: UInt8(ascii: "/")) else { return (".", path) }
    return (
      slash == path.startIndex ? "/" : String(decoding: path.utf8[..<slash], as: UTF8.self),
      String(decoding: path.utf8[slash...].dropFirst(), as: UTF8.self)
    )
  }

  /// Makes a folder and those above it, private to their owner.
  package static func makeFolders(_ path: String) throws {
    guard try FileStatus(path: path) == nil else { return }
    try makeFolders(split(path).folder)
    guard mkdir(path, 0o700) == 0 || errno == EEXIST else { throw ListDBError(errno: errno, "create \(quoted(path))") }
  }

  /// Returns whether the file is gone.
  @discardableResult
  package static func remove(_ path: String) -> Bool { unlink(path) == 0 || errno == ENOENT }

  /// This path, or if a file has it, one with a random ending.
  static func unusedPath(_ path: String) throws -> String {
    try FileStatus(path: path) == nil ? path : "\(path)-\(generateID())"
  }

  static func move(_ path: String, to destination: String) throws {
    guard rename(path, destination) == 0 else { throw ListDBError(errno: errno, "rename \(quoted(path))") }
  }

  static func isWritable(_ path: String) -> Bool { access(path, W_OK) == 0 }

  /// Gives a side file the permissions and owners of its store, as far as this user may.
  static func copyAccess(from model: FileStatus, to path: String) {
    guard let current = try? FileStatus(path: path), current.isRegular else { return }
    let owner: uid_t = geteuid() == 0 ? model.owner : current.owner
    if current.group != model.group || current.owner != owner { lchown(path, owner, model.group) }
    if current.mode & 0o666 != model.mode & 0o666 { fchmodat(AT_FDCWD, path, model.mode & 0o666, AT_SYMLINK_NOFOLLOW) }
  }
}
