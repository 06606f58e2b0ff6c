import Dispatch
import ListDB
import ListDBCommandLine

#if canImport(Darwin)
  import Darwin
#else
  import Glibc
#endif

/// The terminal in full-screen mode, put back as it was however the process ends, short of `SIGKILL`.
@MainActor
final class RawTerminal {
  enum Event {
    case input([UInt8])
    case resized
    /// The terminal has gone, or a signal asks us to leave.
    case ended(status: Int32)
  }

  // Signal handlers need these. They are written once, before any handler is set.
  nonisolated(unsafe) private static var saved: termios = termios()
  nonisolated(unsafe) private static var signalPipe: [Int32] = [-1, -1]

  private var sources: [any DispatchSourceRead] = []

  var size: (columns: Int, rows: Int) { Console.terminalSize }

  func start(_ handle: @escaping @MainActor (Event) -> Void) throws {
    guard tcgetattr(0, &RawTerminal.saved) == 0, pipe(&RawTerminal.signalPipe) == 0 else {
      throw ListDBError(errno: errno, "set up the terminal")
    }
    _ = fcntl(RawTerminal.signalPipe[1], F_SETFL, O_NONBLOCK)
    for number in [SIGWINCH, SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGTSTP, SIGCONT] {
      signal(number) { number in
        let saved: Int32 = errno
        var byte: UInt8 = UInt8(number)
        _ = write(RawTerminal.signalPipe[1], &byte, 1)
        errno = saved
      }
    }
    for number in [SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGABRT, SIGFPE, SIGPIPE, SIGUSR1, SIGUSR2, SIGALRM] {
      signal(number) { number in
        RawTerminal.restore()
        signal(number, SIG_DFL)
        raise(number)
      }
    }
    enter()
    watch(0) { handle($0.isEmpty ? .ended(status: 1) : .input($0)) }
    watch(RawTerminal.signalPipe[0]) { [unowned self] numbers in
      for number in numbers.map(Int32.init) {
        switch number {
        case SIGTSTP: suspend()
        case SIGCONT, SIGWINCH:
          if number == SIGCONT { enter() }
          handle(.resized)
        default: handle(.ended(status: 128 + number))
        }
      }
    }
  }

  func draw(_ text: String) { try? OpenFile.standardOutput.write(Array(text.utf8)) }

  /// Ctrl-Z: gives the terminal back until the shell continues us.
  func suspend() {
    RawTerminal.restore()
    kill(getpid(), SIGSTOP)
  }

  func exit(status: Int32) -> Never {
    RawTerminal.restore()
    _exit(status)
  }

  private func enter() {
    var raw: termios = RawTerminal.saved
    cfmakeraw(&raw)
    tcsetattr(0, TCSANOW, &raw)
    // The alternate screen, no cursor, no wrapping, and pasted text in brackets.
    draw("\u{1B}[?1049h\u{1B}[?25l\u{1B}[?7l\u{1B}[?2004h")
  }

  /// Safe to call in a signal handler.
  private nonisolated static func restore() {
    let sequence: StaticString = "\u{1B}[0m\u{1B}[?2004l\u{1B}[?7h\u{1B}[?25h\u{1B}[?1049l"
    _ = write(1, sequence.utf8Start, sequence.utf8CodeUnitCount)
    tcsetattr(0, TCSANOW, &saved)
  }

  private func watch(_ descriptor: Int32, _ body: @escaping @MainActor ([UInt8]) -> Void) {
    let file: OpenFile = OpenFile(borrowing: descriptor, name: "the terminal")
    let source: any DispatchSourceRead = DispatchSource.makeReadSource(fileDescriptor: descriptor, queue: .main)
    source.setEventHandler { MainActor.assumeIsolated { body((try? file.read(upTo: 4096)) ?? []) } }
    source.resume()
    sources.append(source)
  }
}
