#if canImport(Darwin)
  import Darwin
#else
  import Glibc
#endif

/// A file descriptor that closes with its last reference. It is never used on a store's database or `-shm` file:
/// closing one would drop SQLite's locks for the whole process.
package final class OpenFile: Sendable {
  package enum Mode {
    case read
    /// Read, and never wait, even if the path turns out to be a pipe.
    case readAtOnce
    /// Read and write, creating the file if it is missing, and never through a symbolic link.
    case sideFile
    /// Read and write a file that must not exist yet.
    case createNew
    #if canImport(Darwin)
      /// Only hear of its changes, without keeping its volume from being ejected.
      case events
    #endif
  }

  package let descriptor: Int32
  package let name: String
  private let isOwned: Bool

  package static let standardInput: OpenFile = OpenFile(borrowing: 0, name: "standard input")
  package static let standardOutput: OpenFile = OpenFile(borrowing: 1, name: "standard output")
  package static let standardError: OpenFile = OpenFile(borrowing: 2, name: "standard error")

  package init(borrowing descriptor: Int32, name: String) {
    self.descriptor = descriptor
    self.name = name
    isOwned = false
  }

  /// A file that this creates is private to its owner.
  package init(path: String, _ mode: Mode) throws {
    let flags: Int32 =
      switch mode {
      case .read: O_RDONLY
      case .readAtOnce: O_RDONLY | O_NONBLOCK
      case .sideFile: O_RDWR | O_CREAT | O_NOFOLLOW
      case .createNew: O_RDWR | O_CREAT | O_EXCL
      #if canImport(Darwin)
        case .events: O_EVTONLY | O_NONBLOCK
      #endif
      }
    let descriptor: Int32 = retrying { open(path, flags | O_CLOEXEC, 0o600) }
    guard descriptor >= 0 else {
      throw ListDBError(errno: errno, "\(mode == .createNew ? "create" : "open") \(quoted(path))")
    }
    self.descriptor = descriptor
    name = quoted(path)
    isOwned = true
  }

  deinit { if isOwned { close(descriptor) } }

  /// A new path in the folder for temporary files.
  package static func temporaryPath(suffix: String = "") -> String {
    "\(environment("TMPDIR") ?? "/tmp")/listdb-\(generateID())\(suffix)"
  }

  /// A file without a name, which disappears when it is closed.
  package static func temporary() throws -> OpenFile {
    let path: String = temporaryPath()
    let file: OpenFile = try OpenFile(path: path, .createNew)
    Files.remove(path)
    return file
  }

  package var isTerminal: Bool { isatty(descriptor) == 1 }

  package var status: FileStatus? {
    var info: stat = stat()
    return fstat(descriptor, &info) == 0 ? FileStatus(info) : nil
  }

  /// Reads what is there, up to `count` bytes, at `offset` or else from the current position. Empty means the end.
  package func read(upTo count: Int, at offset: Int? = nil) throws -> [UInt8] {
    try [UInt8](unsafeUninitializedCapacity: count) { buffer, length in
      let start: UnsafeMutablePointer<UInt8>? = buffer.baseAddress
      let result: Int = try transfer("read", waitingFor: POLLIN) {
        offset.map { pread(descriptor, start, count, off_t($0)) } ?? systemRead(descriptor, start, count)
      }
      length = result
    }
  }

  package func write(_ bytes: [UInt8], at offset: Int? = nil) throws {
    try bytes.withUnsafeBytes { buffer in
      guard let start = buffer.baseAddress else { return }
      var done: Int = 0
      while done < buffer.count {
        let rest: Int = buffer.count - done
        done += try transfer("write", waitingFor: POLLOUT) {
          offset.map { pwrite(descriptor, start + done, rest, off_t($0 + done)) }
            ?? systemWrite(descriptor, start + done, rest)
        }
      }
    }
  }

  /// Whether a read would not have to wait by then.
  package func isReadable(withinMilliseconds time: Int32) -> Bool {
    var request: pollfd = .init(fd: descriptor, events: Int16(POLLIN), revents: 0)
    return poll(&request, 1, time) > 0
  }

  /// Reads 64-bit numbers in this machine's byte order. Those past the end of the file are 0.
  func words(_ count: Int, at offset: Int) throws -> [Int] {
    var words: [Int] = .init(repeating: 0, count: count)
    _ = try transfer("read", waitingFor: POLLIN) { pread(descriptor, &words, 8 * count, off_t(offset)) }
    return words
  }

  func write(words: [Int], at offset: Int) throws { try write(words.withUnsafeBytes(Array.init), at: offset) }

  /// Returns once what was written would survive a power cut.
  package func sync() throws {
    #if canImport(Darwin)
      // Apple's `fsync` leaves the data in the drive's cache. It serves only where the file system cannot flush
      // that. After a write has failed, it might report success.
      if retrying({ fcntl(descriptor, F_FULLFSYNC) }) != -1 { return }
      let failure: Int32 = errno
      if [EIO, ENOSPC, EDQUOT].contains(failure) { throw ListDBError(errno: failure, "sync \(name)") }
    #endif
    guard retrying({ fsync(descriptor) }) == 0 else { throw ListDBError(errno: errno, "sync \(name)") }
  }

  /// Takes the file's advisory lock if it is free.
  func tryLock() throws -> Bool {
    if retrying({ flock(descriptor, LOCK_EX | LOCK_NB) }) == 0 { return true }
    guard errno == EWOULDBLOCK else { throw ListDBError(errno: errno, "lock \(name)") }
    return false
  }

  func unlock() { flock(descriptor, LOCK_UN) }

  /// A pipe that we inherit may be non-blocking; it is waited for all the same.
  private func transfer(_ verb: String, waitingFor event: Int32, _ call: () -> Int) throws -> Int {
    while true {
      let result: Int = retrying(call)
      if result >= 0 { return result }
      guard errno == EAGAIN else { throw ListDBError(errno: errno, "\(verb) \(name)") }
      var request: pollfd = pollfd(fd: descriptor, events: Int16(event), revents: 0)
      poll(&request, 1, -1)
      // Apple's `poll` refuses some devices, such as `/dev/tty`, at once. Trying again at once would spin.
      if request.revents & Int16(POLLNVAL) != 0 { pause(microseconds: 5000) }
    }
  }
}

// Inside `OpenFile`, its own methods hide these two.
private func systemRead(_ descriptor: Int32, _ buffer: UnsafeMutableRawPointer?, _ count: Int) -> Int {
  read(descriptor, buffer, count)
}

private func systemWrite(_ descriptor: Int32, _ buffer: UnsafeRawPointer, _ count: Int) -> Int {
  write(descriptor, buffer, count)
}
