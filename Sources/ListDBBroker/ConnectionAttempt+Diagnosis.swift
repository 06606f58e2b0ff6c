import ListDBNATS
import ListDBStore

extension ConnectionAttempt.Failure {
  /// A server that rejects our certificate and one whose TLS time-out (2 seconds by default) has passed both just hang
  /// up. Only what comes sooner than this is taken for a rejection.
  private static let rejectionSeconds: Double = 1

  /// Whether the server may have been waiting for us to begin TLS. It hangs up when its own time-out has passed.
  var suggestsHandshakeFirst: Bool { status == NATS_CONNECTION_CLOSED && !greetsInPlainText }

  /// Whether it hung up in place of an answer to our credentials, as 3.4.1 and as later clients put that.
  private var isHangUp: Bool { detail.hasSuffix("got ''") || status == NATS_CONNECTION_CLOSED }

  /// What to tell the user. It is `access_denied` only where trying again would not help.
  func error(at url: BrokerURL, access: BrokerAccess) -> ListDBError {
    func denial(_ text: String) -> ListDBError { ListDBError(.accessDenied, text) }
    func trouble(_ text: String) -> ListDBError { ListDBError(.unavailable, text) }
    if status == NATS_TIMEOUT { return trouble("connecting to \(url) took longer than --timeout") }
    if detail.contains("Timeout") { return trouble("\(url) stopped waiting for us, as on a slow link: \(detail)") }
    if suggestsHandshakeFirst {
      return trouble(
        """
        \(url) hung up without a greeting; if it has handshake_first, that needs NATS's C client 3.9 or later \
        (this is \(String(cString: nats_GetVersion()))), or handshake_first: "auto"
        """)
    }
    // In TLS 1.3 a server looks at our certificate after the handshake, and the client may only see it hang up.
    if access.wantsTLS(for: url) && (isHangUp || detail.hasPrefix("SSL_")) {
      let cause: String = "\(url) hung up on us; it may want a client certificate, or not accept ours"
      return seconds < Self.rejectionSeconds || detail.contains("cert")
        ? denial(cause) : trouble(cause + ", or the link may be too slow for its TLS timeout")
    }
    if status == NATS_ERR, !detail.contains("connections"), let file = access.credentialsFile {
      return denial("cannot sign in with \(quoted(file)): \(detail)")
    }
    return switch status {
    case NATS_CONNECTION_AUTH_FAILED, NATS_NOT_PERMITTED:
      denial("\(url) refused the user name, password, token or credentials: \(detail)")
    case NATS_SSL_ERROR where detail.contains("cert"):
      denial("TLS with \(url) failed; check its certificate and our authority: \(detail)")
    case NATS_SECURE_CONNECTION_WANTED: denial("TLS is asked for, and \(url) does not offer it")
    case NATS_NO_SERVER: trouble("no server answers at \(url)")
    case _ where isHangUp: trouble("\(url) hung up on us")
    default: trouble("cannot connect to \(url): \(detail)")
    }
  }
}
