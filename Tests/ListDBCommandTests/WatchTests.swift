import Foundation
import ListDB
import Testing

@testable import ListDBTestHarness

@_silgen_name("openpty")
private func openpty(
  _ primary: UnsafeMutablePointer<Int32>, _ replica: UnsafeMutablePointer<Int32>, _ name: UnsafeMutablePointer<CChar>,
  _ modes: UnsafeRawPointer?, _ size: UnsafeRawPointer?
) -> Int32

/// `listdb watch` in a real pseudo-terminal, and the screen that its output makes.
final class Screen {
  private(set) var child: Child!
  private var (primary, replica): (Int32, Int32) = (0, 0)
  private(set) var raw: [UInt8] = []
  let initialModes: tcflag_t

  convenience init(_ target: String, in sandbox: Sandbox) throws {
    try self.init(running: ["watch", target, "--durability", "normal"], in: sandbox)
  }

  init(running arguments: [String], in sandbox: Sandbox) throws {
    var name = [CChar](repeating: 0, count: 256)
    try #require(openpty(&primary, &replica, &name, nil, nil) == 0)
    for descriptor in [primary, replica] { _ = fcntl(descriptor, F_SETFD, FD_CLOEXEC) }
    _ = fcntl(primary, F_SETFL, O_NONBLOCK)
    initialModes = Screen.modes(of: replica)
    resize(columns: 60, rows: 24)
    child = try Child(
      [binaries + "/listdb"] + arguments, in: sandbox,
      terminal: name.withUnsafeBufferPointer { String(cString: $0.baseAddress!) })
  }

  deinit {
    child = nil
    close(primary)
    close(replica)
  }

  static func modes(of descriptor: Int32) -> tcflag_t {
    var settings = termios()
    tcgetattr(descriptor, &settings)
    return settings.c_lflag
  }

  var isRestored: Bool { Screen.modes(of: replica) == initialModes && text.hasSuffix("\u{1B}[?25h\u{1B}[?1049l") }

  var text: String {
    var buffer = [UInt8](repeating: 0, count: 1 << 16)
    while case let count = read(primary, &buffer, buffer.count), count > 0 { raw += buffer[..<count] }
    return String(decoding: raw, as: UTF8.self)
  }

  /// `watch` draws whole lines, each after a move to its row.
  var lines: [String] {
    var rows: [Int: String] = [:]
    for piece in text.components(separatedBy: "\u{1B}[").dropFirst() {
      let code = piece.prefix { !$0.isLetter }
      if piece.hasPrefix("\(code)H") { row = code.hasSuffix(";1") ? Int(code.dropLast(2))! : 0 }
      rows[row] =
        piece.hasPrefix("2K") ? String(piece.dropFirst(2)) : rows[row, default: ""] + piece.dropFirst(code.count + 1)
    }
    return (1...height).map { rows[$0] ?? "" }
  }

  private var (row, height) = (0, 0)

  var cursorLine: String { lines.first { $0.hasPrefix("›") } ?? "" }

  func resize(columns: Int, rows: Int) {
    var size = winsize(ws_row: UInt16(rows), ws_col: UInt16(columns), ws_xpixel: 0, ws_ypixel: 0)
    _ = ioctl(primary, UInt(TIOCSWINSZ), &size)
    height = rows
    child?.signal(SIGWINCH)
  }

  func type(_ keys: String) { _ = write(primary, keys, keys.utf8.count) }

  func expect(at location: SourceLocation = #_sourceLocation, _ condition: () throws -> Bool) throws {
    try? wait(seconds: 15) { try !lines.isEmpty && condition() }
    let holds = try condition()
    try #require(holds, "\n\(lines.joined(separator: "\n"))", sourceLocation: location)
  }

  func shows(_ text: String) -> Bool { lines.contains { $0.contains(text) } }
}

struct WatchTests {
  let sandbox = try! Sandbox()

  init() throws {
    try sandbox.shell(
      """
      for id in a b c; do listdb add l/one "item $id" --id $id; done; listdb add l/two "item d" --id d
      listdb section set l/one --header First --footer Fin; listdb slice add l@top 0..2
      """)
  }

  func ids(_ target: Target = "l") throws -> String { try sandbox.store().text(target) }

  @Test func showsCardsAndKeepsTheCursorOnItsItem() throws {
    let screen = try Screen("l", in: sandbox)
    try screen.expect {
      screen.shows("╭─ one · First (3)") && screen.shows("╰─ Fin") && screen.shows("┌│ item a") && screen.shows("@top")
    }
    screen.type("\u{1B}[B")
    try screen.expect { screen.cursorLine.contains("item b") }
    try sandbox.listdb("add", "l", "new one", "--at", "0", "--author", "daemon")
    try screen.expect {
      screen.text.contains("•\u{1B}[30;43mnew one") && screen.shows("daemon") && screen.cursorLine.contains("item b")
    }
    try screen.expect { screen.shows("│ new one") }
    try sandbox.listdb("move", "l", "--id", "b", "--to", "end")
    try screen.expect { screen.shows("5 of 5") && screen.cursorLine.contains("item b") }
    try sandbox.listdb("remove", "l", "--id", "b")
    try screen.expect { screen.cursorLine.contains("item d") }
    screen.type("q")
    #expect(try screen.child.finish().status == 0 && screen.isRestored)
  }

  @Test func slashSearchesAsYouTypeAndEditsNothing() throws {
    try sandbox.shell(
      "seq 3000 | sed 's/^2500$/Order tea/; s/^2900$/order more/' | listdb import l/two - --format lines")
    let (screen, before) = (try Screen("l", in: sandbox), try ids())
    try screen.expect { screen.cursorLine.contains("item a") }
    screen.type("/order")
    try screen.expect { screen.cursorLine.contains("Order tea") && screen.lines.last == "/order" }
    screen.type("x")
    try screen.expect { screen.cursorLine.contains("item a") && screen.shows("no match") }
    screen.type("\u{7F}\rn")
    try screen.expect { screen.cursorLine.contains("*order more") }
    screen.type("nN/item d")
    try screen.expect { screen.cursorLine.contains("item d") }
    screen.type("\u{1B}")
    try screen.expect { screen.cursorLine.contains("│ order more") }
    #expect(try ids() == before)
  }

  @Test func aColonGoesToAnIndex() throws {
    try sandbox.shell("seq 4 3000 | listdb import l/two - --format lines; listdb section set l/one --collapse")
    let screen = try Screen("l", in: sandbox)
    try screen.expect { screen.cursorLine.contains("item d") }
    screen.type(":2000\r")
    try screen.expect { screen.cursorLine.contains(" \"2000\" ") }
    screen.type(":9999\r")
    try screen.expect { screen.shows("index 9999 is out of range") }
    screen.type("\u{15}1\r")
    try screen.expect { screen.shows("folded") && screen.cursorLine.contains(" \"2000\" ") }
  }

  @Test func aQueryIsEditedAndUndoneThroughItsSource() throws {
    try sandbox.listdb("query", "add", "q", "--from", "l", "--sort", "$id desc")
    let screen = try Screen("q", in: sandbox)
    try screen.expect { screen.cursorLine.contains("item d") }
    screen.type("d")
    try screen.expect { try ids() == "a b c" }
    screen.type("u")
    try screen.expect { try ids() == "a b c d" && screen.shows("item d") }
  }

  @Test func keysEditTheList() throws {
    let screen = try Screen("l", in: sandbox)
    try screen.expect { screen.cursorLine.contains("item a") }
    screen.type("JJJ")
    try screen.expect { try ids("l/two") == "a d" && screen.cursorLine.contains("item a") }
    screen.type("e\u{7F}Ä\r")
    try screen.expect { screen.cursorLine.contains("item Ä") }
    screen.type("a新しい\r")
    try screen.expect { screen.cursorLine.contains("新しい") }
    screen.type("dd")
    try screen.expect { try ids() == "b c a" }
    let revision = try sandbox.store().revision
    screen.type("uuU")
    try screen.expect { try sandbox.store().revision == revision + 3 && ids() == "b c a d" }
    screen.type("g ")
    try screen.expect { screen.cursorLine.contains("▸ one") && !screen.shows("│ item b") }
    screen.type("J")
    try screen.expect { try ids() == "a d b c" && screen.cursorLine.contains("▸ one") }
    screen.type(" ?")
    try screen.expect { screen.shows("fold or unfold") }
    screen.type("?")
    try screen.expect { screen.shows("│ item b") }
  }

  @Test func neitherPastedTextNorAStaleEditLosesAnything() throws {
    let screen = try Screen("l", in: sandbox)
    try screen.expect { screen.cursorLine.contains("item a") }
    screen.type("\u{1B}[200~dd\u{1B}[201~e\u{1B}[200~!\rdd\u{1B}[201~")
    try screen.expect { screen.shows("edit: item a!\\ndd") }
    try sandbox.listdb("set", "l", "0", "theirs")
    screen.type("\r")
    try screen.expect { screen.shows("changed meanwhile") }
    #expect(try ids() == "a b c d" && sandbox.listdb("get", "l", "0") == "theirs\n")
    screen.type("\r")
    try screen.expect { screen.cursorLine.contains("item a!") }
  }

  @Test func fitsWideAndControlCharactersAtAnySize() throws {
    try sandbox.listdb("add", "l/two", String(repeating: "幅", count: 50), "\u{1B}[2Jbell\u{7}")
    let screen = try Screen("l", in: sandbox)
    for columns in [60, 41] {
      screen.resize(columns: columns, rows: 20)
      try screen.expect {
        let cards = screen.lines.filter { $0.hasSuffix("│") || $0.hasSuffix("╮") }
        return cards.count == 8 && cards.allSatisfy { $0.count + $0.count { $0 == "幅" } == columns }
          && screen.shows("\\u001b[2Jbell\\u0007")
      }
    }
    for size in [1, 3, 7] {
      screen.resize(columns: size, rows: size)
      screen.type("jGa12\u{3}")
    }
    screen.resize(columns: 50, rows: 20)
    try screen.expect { screen.cursorLine.contains("bell") }
  }

  @Test func pagesThroughALongListAndWaitsForAMissingOne() throws {
    let screen = try Screen("long", in: sandbox)
    try screen.expect { screen.shows("Nothing here yet") }
    try sandbox.shell("seq 5000 | listdb import long - --format lines")
    try screen.expect { screen.shows("1 of 5000") }
    screen.type(String(repeating: "\u{1B}[6~", count: 10))
    try screen.expect { screen.shows("161 of 5000") && screen.cursorLine.contains("161") }
    screen.type("G" + String(repeating: "k", count: 300))
    try screen.expect { screen.cursorLine.contains("4700") }
  }

  @Test(arguments: [SIGTERM, SIGINT, SIGHUP, SIGABRT]) func restoresTheTerminal(signal: Int32) throws {
    let screen = try Screen("l", in: sandbox)
    try screen.expect { screen.shows("item a") }
    screen.type("\u{1A}")
    try screen.expect {
      try screen.isRestored
        && String(contentsOfFile: "/proc/\(screen.child.pid)/stat", encoding: .utf8).contains(") T ")
    }
    screen.child.signal(SIGCONT)
    try screen.expect { screen.text.components(separatedBy: "?1049h").dropFirst(2).last?.contains("u undo") == true }
    screen.child.signal(signal)
    #expect(try screen.child.finish().status == 128 + signal && screen.isRestored)
  }
}
