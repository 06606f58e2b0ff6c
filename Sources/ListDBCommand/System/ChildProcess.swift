import ListDB
import ListDBCommandLine

#if canImport(Darwin)
  import Darwin
#else
  import Glibc
#endif

extension ListDBError.Code {
  static let commandFailed: ListDBError.Code = .init(rawValue: "command_failed")
}

/// A program of the user's, which shares our standard streams unless it is given others.
struct ChildProcess {
  private let id: pid_t

  /// As for any call that an interruption stops, the process then waits to be ended by the signal.
  private static let interrupted: ListDBError = .init(.suspended, "interrupted")

  /// Starts the program that the first word names, without a shell. `input` is read from its start.
  init(
    _ command: [String], input: OpenFile? = nil, output: OpenFile? = nil, environment: [String: String] = [:],
    describedAs role: String
  )
    throws
  {
    for (name, value) in environment { setenv(name, value, 1) }
    #if canImport(Darwin)
      var (actions, attributes): (posix_spawn_file_actions_t?, posix_spawnattr_t?) = (nil, nil)
    #else
      var (actions, attributes): (posix_spawn_file_actions_t, posix_spawnattr_t) = (.init(), .init())
    #endif
    posix_spawn_file_actions_init(&actions)
    defer { posix_spawn_file_actions_destroy(&actions) }
    if let input {
      lseek(input.descriptor, 0, SEEK_SET)
      posix_spawn_file_actions_adddup2(&actions, input.descriptor, 0)
    }
    if let output { posix_spawn_file_actions_adddup2(&actions, output.descriptor, 1) }
    // The signals that we block or ignore for our own ends are not the program's to inherit.
    posix_spawnattr_init(&attributes)
    defer { posix_spawnattr_destroy(&attributes) }
    var (blocked, restored): (sigset_t, sigset_t) = (signalSet([]), signalSet([SIGXFSZ]))
    posix_spawnattr_setsigmask(&attributes, &blocked)
    posix_spawnattr_setsigdefault(&attributes, &restored)
    posix_spawnattr_setflags(&attributes, Int16(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF))

    let words: [UnsafeMutablePointer<CChar>?] = command.map { strdup($0) }
    defer { for word in words { free(word) } }
    id = try Interruption.state.withLock { state in
      guard !state.hasBegun else { throw ChildProcess.interrupted }
      var id: pid_t = 0
      let result: Int32 = posix_spawnp(&id, command[0], &actions, &attributes, words + [nil], environ)
      guard result == 0 else { throw ListDBError(errno: result, "run \(role)") }
      state.child = id
      return id
    }
  }

  /// Waits for its end, and says how it failed, if it did.
  func waitForFailure() throws -> String? {
    var status: Int32 = 0
    let ended: pid_t = retrying { waitpid(id, &status, 0) }
    Interruption.state.publish { $0.child = nil }
    // The end of a command that was interrupted is neither a success nor a failure.
    guard !Interruption.hasCome() else { throw ChildProcess.interrupted }
    guard ended == id else { return "could not be waited for" }
    guard status != 0 else { return nil }
    return status & 0x7F == 0 ? "exited with status \(status >> 8 & 0xFF)" : "was ended by signal \(status & 0x7F)"
  }
}
