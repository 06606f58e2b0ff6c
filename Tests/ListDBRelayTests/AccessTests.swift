import Foundation
import ListDB
import Testing

@testable import ListDBTestHarness

/// Servers, credentials and certificates.
struct AccessTests {
  @Test func thereIsNoDefaultServerAndNoTextOfTheUsersInASubject() throws {
    let network = try Network(starts: false)
    let none = try network.run("status", environment: ["NATS_URL": ""])
    #expect(none.status == 2 && none.errors.contains("--server"))
    for name in ["", "a.b", "a b", "*", ">", "a\r\nPUB x 0", "é", "e\u{301}", "a/b"] {
      let outcome = try network.run("status", "--stream", name)
      #expect(outcome.status == 2 && outcome.errors.contains("--stream must be"), "\(name)")
    }
    #expect(try network.run("status").errors.contains("no server answers at \(network.addresses[0])"))
  }

  @Test func aWrongPasswordIsRefusedAndNoneIsPrinted() throws {
    let network = try Network(config: "authorization { user: ada, password: right-secret }")
    try network.sandbox.listdb("add", "l", "a")
    let address = network.addresses[0]
    var printed = ""
    for command in [["publish", "--all"], ["follow"], ["apply"], ["status"], ["take-over"]] {
      let environments = [
        [:], ["NATS_USER": "ada", "NATS_PASSWORD": "wrong-secret"], ["NATS_TOKEN": "token-secret"],
        ["NATS_URL": "nats://ada:wrong-secret@\(address)"],
      ]
      for environment in environments {
        let outcome = try network.relay(command, input: lines(insertion(1)), environment: environment).finish(
          timeout: 60)
        #expect(
          outcome.status == 1 && outcome.errors.contains("\(address) refused the user name, password"),
          "\(outcome.errors)")
        printed += outcome.errors
      }
    }
    printed += try network.run("status", "nats://ada:right-secret@\(address)").errors
    printed += try network.run("status", "--server", "nats://ada:right-secret@\(address)x").errors
    let home = try network.publish("--server", "nats://ada:right-secret@\(address)")
    let status = try network.run("status", environment: ["NATS_USER": "ada", "NATS_PASSWORD": "right-secret"])
    #expect(status.output.contains(", running"))
    #expect(!(printed + home.errors + status.output).contains("secret"))
  }

  @Test(arguments: ["S3cret%zz", "S3cret%41:@/", #"S3cret"\n"#])
  func credentialsAreTakenAsTheyAreWrittenAndNeverPrinted(secret: String) throws {
    let forms = [
      ("user: ada, password", "ada:", ["NATS_USER": "ada", "NATS_PASSWORD": secret], secret),
      ("token", "", ["NATS_TOKEN": secret.replacing(":", with: "")], secret.replacing(":", with: "")),
    ]
    for (keys, user, environment, secret) in forms {
      let network = try Network(config: "authorization { \(keys): '\(secret)' }")
      func errors(_ credentials: String, _ environment: [String: String] = [:]) throws -> String {
        try network.run("status", "--server", credentials + network.addresses[0], environment: environment).errors
      }
      #expect(try errors("", environment).contains("there is no stream"))
      #expect(try errors("nats://\(user)\(secret)@", ["NATS_USER": "other"]).contains("there is no stream"))
      let failures = try [
        ("refused", errors("nats://\(user)\(secret)x@", environment)),
        ("not a URL", errors("TLS://\(user)\(secret)@")), ("a comma", errors("nats://127.0.0.1:3,\(secret)@")),
      ]
      for (cause, text) in failures { #expect(text.contains(cause) && !text.contains("S3cret"), "\(text)") }
    }
  }

  @Test func aWrongCertificateIsRefusedOnEitherSide() throws {
    let network = try Network(
      config: "tls { cert_file: server.pem, key_file: server.key, ca_file: ca.pem, verify: true }", starts: false)
    try network.sandbox.shell(
      """
      make() { openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=$1 -keyout $1.key -out $1.pem "${@:2}"; }
      make ca; make stranger; make client -CA ca.pem -CAkey ca.key
      make server -CA ca.pem -CAkey ca.key -addext subjectAltName=DNS:localhost
      listdb add l a
      """)
    try network.startServer()
    let url = "tls://" + network.addresses[0].replacing("127.0.0.1", with: "localhost")
    let right = ["NATS_URL": url, "NATS_CA": "ca.pem", "NATS_CERT": "client.pem", "NATS_KEY": "client.key"]
    let faults = [
      ["NATS_CA": "stranger.pem"], ["NATS_CA": ""], ["NATS_CERT": "stranger.pem", "NATS_KEY": "stranger.key"],
      ["NATS_CERT": "", "NATS_KEY": ""], ["NATS_URL": "tls://" + network.addresses[0]],
      ["NATS_URL": network.urls, "NATS_CA": "", "NATS_CERT": "", "NATS_KEY": ""],
    ]
    for fault in faults {
      let outcome = try network.run("publish", "--all", environment: right.merging(fault) { $1 })
      #expect(outcome.status == 1 && outcome.errors.contains("certificate"), "\(fault): \(outcome.errors)")
    }
    #expect(try network.run("status", "--tls-ca", "missing.pem", environment: right).errors.contains("missing.pem"))
    let relays = try [["publish", "--all"], ["follow", "--db", "copy.db"]].map {
      try network.relay($0, environment: right)
    }
    try network.expectEqual()
    #expect(relays.allSatisfy { $0.isRunning })
  }

  @Test func aCopyNeedsNoMoreThanThePermissionsInTheManual() throws {
    let manual = try String(contentsOfFile: projectRoot + "/docs/relay.md", encoding: .utf8)
    let subjects = try #require(manual.firstMatch(of: /(?s)```text\n(.*?)```/)).1.split(whereSeparator: \.isWhitespace)
      .filter { $0.contains("NAME") }.map { String($0.replacing("NAME", with: "s")) }
    let network = try Network(
      config: """
        authorization { users: [
          { user: home, password: p }
          { user: kiosk, password: p, permissions: { publish: \(subjects), subscribe: ["_INBOX.>", "listdb.s.pulse"] } }
        ] }
        """)
    let kiosk = ["NATS_USER": "kiosk", "NATS_PASSWORD": "p"]
    try network.sandbox.listdb("add", "l", "a")
    let home = try network.publish("--accept-edits", "--server", "nats://home:p@" + network.addresses[0])
    let follower = try network.relay(["follow", "--db", "copy.db"], environment: kiosk)
    #expect(try network.run("apply", input: lines(insertion("b")), environment: kiosk).status == 0)
    try network.expectEqual()
    try network.store("copy.db").add("edited")
    try wait { try network.sandbox.store().values().last == "edited" }
    try wait { try network.store("copy.db").read { try $0.outbox().count } == 0 }
    // That makes it ask for a snapshot.
    try network.store("copy.db").edit {
      try $0.detach("l")
      try $0.drop("l")
    }
    try network.expectEqual()
    #expect(try network.run("status", environment: kiosk).output.contains(", running"))
    // Such a user cannot take over, and trying leaves the copy a copy.
    let usurper = try network.relay(
      ["take-over", "--db", "copy.db", "--force", "--timeout", "0.3"], environment: kiosk)
    try usurper.expectNote("forbids")
    usurper.kill()
    try network.sandbox.listdb("add", "l", "c")
    try network.expectEqual()
    let forbidden = try network.run("apply", "--stream", "t", input: lines(insertion("d")), environment: kiosk)
    #expect(forbidden.status == 1 && forbidden.errors.contains("forbids"), "\(forbidden.errors)")
    #expect(!follower.errors.contains("trying again") && home.isRunning, "\(follower.errors)")
  }

  @Test func aFullServerIsWaitedFor() throws {
    let network = try Network(config: "max_connections: 2")
    try network.sandbox.listdb("add", "l", "a")
    let (home, first) = try (network.publish(), network.follow("first.db"))
    let waiting = try (0..<6).map { try network.relay(["follow", "--db", "copy\($0).db"]) }
    for follower in waiting { try follower.expectNote("trying again") }
    first.kill()
    try wait { waiting.contains { $0.errors.contains("copied a snapshot") } }
    #expect(waiting.allSatisfy { $0.isRunning } && home.isRunning)
  }

  @Test func tlsIsNeverGivenUpQuietly() throws {
    let network = try Network()
    let outcome = try network.run("status", "--server", "tls://" + network.addresses[0])
    #expect(outcome.status == 1 && outcome.errors.contains("does not offer it"), "\(outcome.errors)")
  }
}
