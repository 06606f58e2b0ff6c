import ListDBNATS
import ListDBStore

extension ListDBError.Code {
  /// A server, its stream or the home cannot be reached just now.
  package static let unavailable: Self = .init(rawValue: "unavailable")
  /// A server does not accept our credentials, or we do not accept its certificate.
  package static let accessDenied: Self = .init(rawValue: "access_denied")
}

extension natsStatus {
  /// What the client says of the call that has just failed on this thread, without the place in its source.
  var detail: String {
    var last: natsStatus = NATS_OK
    let text: String? = nats_GetLastError(&last).flatMap { last == self ? String(cString: $0) : nil }
    return text?.replacing(#/^\([\w./]+:\d+\): /#, with: "") ?? String(cString: natsStatus_GetText(self))
  }

  /// Throws unless the call succeeded. `action` completes "cannot".
  func check(_ action: @autoclosure () -> String, code: ListDBError.Code = .unavailable) throws {
    if self != NATS_OK { throw ListDBError(code, "cannot \(action()): \(detail)") }
  }
}

/// Seconds as the client takes them. It reads 0 as "the default", and its deadlines overflow for a long enough wait.
func milliseconds(_ seconds: Double) -> Int64 { Int64(max(0.001, min(seconds, 1e6)) * 1000) }

func nanoseconds(_ seconds: Double) -> Int64 { milliseconds(seconds) * 1_000_000 }
