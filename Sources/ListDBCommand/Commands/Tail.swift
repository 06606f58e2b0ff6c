import ListDB
import ListDBCommandLine

/// `listdb tail`. It prints, or runs the user's command, only between read transactions, so neither holds up anyone else.
@MainActor
struct Tail {
  private let call: Invocation
  private let target: Target?
  /// What to run for each line, in place of printing it.
  private let command: [String]?
  private let filter: ChangeFilter
  private var from: Cursor?
  private var encoder: FeedEncoder

  private var arguments: Arguments { call.arguments }
  private var console: Console { call.console }
  private var wantsSnapshots: Bool { arguments.has("snapshot") || arguments.has("snapshot-if-needed") }
  private var follows: Bool { !arguments.has("no-follow") }

  init(call: Invocation) throws {
    let arguments: Arguments = call.arguments
    // Without --resume, what follows `--` is a target, which may start with a dash.
    let (own, command): ([String], [String]?) =
      arguments.has("resume") ? arguments.splitAtDashes : (call.positionals, nil)
    guard own.count <= 1 else {
      throw UsageError("unexpected argument \(quoted(own[1])); to run a command, add --resume NAME -- COMMAND")
    }
    for option in ["from", "resume", "by", "id"] { try arguments.exclude(option, "last") }
    try arguments.exclude("snapshot", "snapshot-if-needed")
    guard arguments.text("resume") != "" else { throw UsageError("--resume needs a name that is not empty") }
    guard arguments.has("resume") || !arguments.has("forget") else { throw UsageError("--forget goes with --resume") }
    guard !arguments.has("resume") || arguments.has("forget") || command != nil else {
      throw UsageError(
        "--resume needs a command, whose success shows that a change has arrived: --resume NAME -- COMMAND")
    }
    (self.call, self.command) = (call, command)
    target = own.first.map { Target($0) }
    filter = try call.changeFilter()
    encoder = FeedEncoder(target: target)
    from = try arguments.cursor("from")
  }

  mutating func run() throws {
    let windowCount: Int? = try arguments.count("last")
    guard windowCount == nil || target != nil else { throw UsageError("--last needs a TARGET") }
    let access: Invocation.Access = arguments.has("resume") ? .write : .read
    let (store, wasMissing): (ListStore, Bool) =
      try follows && !arguments.has("forget") ? call.awaitStore(access) : (call.store(access), false)
    // All of a new store's commits came after we began to follow. A snapshot stands for them.
    if wasMissing && !wantsSnapshots { from = from ?? Cursor(revision: 0) }
    store.closeWhenInterrupted()
    // Whoever goes on from a revision may know of the list's drop. A program that follows sees its creation.
    let goesOn: Bool = (from?.revision ?? 0) != 0 || arguments.has("resume")
    let isProgramFollowing: Bool = follows && console.wantsJSON
    if let target, !wasMissing, !goesOn, !isProgramFollowing { try call.remarkIfMissing(target.list, in: store) }
    if let target, let windowCount { return try followWindow(on: target, count: windowCount, in: store) }
    let place: TailPlace? = try arguments.text("resume").map { try TailPlace(name: $0, target: target, store: store) }
    if arguments.has("forget") { try place?.forget() } else { try follow(store, keeping: place) }
  }

  private mutating func follow(_ store: ListStore, keeping place: TailPlace?) throws {
    let start: Cursor? = try place?.load() ?? from
    var feed: ListFeed = try .init(store: store, target: target, after: start)
    let isReset: Bool = feed.startedWithReset
    if isReset, let start, place != nil, !wantsSnapshots {
      // Without a snapshot to stand for them, the commits that are still kept are owed.
      let oldest: Cursor = .init(revision: try store.read { try $0.oldestRevision() })
      if start.revision < oldest.revision { feed = try ListFeed(store: store, target: target, after: oldest) }
    }
    // Only a cursor's token shows that its owner has this very store's contents.
    try announce(&feed, isReset: isReset, isKnown: start?.token != nil, store: store)
    try place?.save(feed.cursor)
    let end: Int = follows ? .max : try store.read { $0.revision }
    while feed.cursor.revision < end && !console.isClosed {
      // A copy has no use for the names of other lists, which may be private.
      feed.findsTransfers = !console.wantsJSON && command == nil
      feed.isForCopies = console.wantsJSON && command == nil
      for change in follows ? try feed.next(timeout: Console.idleSeconds) : try feed.poll() {
        if change.isReset {
          try announce(&feed, isReset: true, isKnown: false, store: store)
        } else if try deliver(change), change.isLast {
          try place?.saveUnlessBusy(change.cursor)
        }
      }
      try console.flush()
      if follows { try place?.saveUnlessBusy(feed.cursor) } else { try place?.save(feed.cursor) }
      if !follows && feed.isCaughtUp { return }
    }
  }

  /// Returns false if the filter passes over the change.
  private mutating func deliver(_ change: ListChange) throws -> Bool {
    guard filter.matches(change) else {
      // The next line's `after` then shows a replica that it is not getting the whole feed.
      encoder.pass(change)
      return false
    }
    let output: Console = try makeOutput()
    try output.change(change, ofItem: filter.id) { encoder.line(for: change) }
    try runCommand(on: output, at: change.cursor)
    return true
  }

  /// Says where the feed starts. If that revision is trimmed before its snapshot is read, it starts from the latest.
  private mutating func announce(_ feed: inout ListFeed, isReset: Bool, isKnown: Bool, store: ListStore) throws {
    let isSparing: Bool = arguments.has("snapshot-if-needed") || arguments.has("resume")
    let hasSnapshot: Bool = wantsSnapshots && (isReset || !isKnown || !isSparing)
    let (cursor, output): (Cursor, Console) = (feed.cursor, try makeOutput())
    encoder.source = hasSnapshot ? nil : try store.read(FeedSource.init(of:))
    do {
      try output.spooling {
        guard hasSnapshot else { return try writeStart(at: cursor, isReset: isReset, snapshot: nil, to: output) }
        try store.read(atRevision: cursor.revision) {
          try writeStart(at: cursor, isReset: isReset, snapshot: $0, to: output)
        }
      }
    } catch ListDBError.Code.historyUnavailable {
      try output.spooling {
        try store.read { reader in
          feed = try ListFeed(store: store, target: target, resuming: reader.cursor)
          try writeStart(at: reader.cursor, isReset: isReset || isKnown || from != nil, snapshot: reader, to: output)
        }
      }
    }
    if isReset && command != nil {
      console.note("the history was trimmed or replaced, so changes may have been missed")
    }
    if isReset || hasSnapshot { try runCommand(on: output, at: feed.cursor) }
  }

  /// Where the next line goes. A command gets a file, since with a pipe it could block us by not reading.
  private func makeOutput() throws -> Console {
    command == nil ? console : Console(for: .listdb, wantsJSON: true, output: try .temporary())
  }

  private func runCommand(on line: Console, at cursor: Cursor) throws {
    guard let command else { return }
    try line.flush()
    let role: String = "the command \(quoted(command[0]))"
    guard let failure = try ChildProcess(command, input: line.output, describedAs: role).waitForFailure() else {
      return
    }
    throw ListDBError(
      .commandFailed,
      "\(role) \(failure) at revision \(cursor.revision), which the next run delivers again")
  }

  private mutating func writeStart(at cursor: Cursor, isReset: Bool, snapshot: ListReader?, to output: Console) throws {
    guard !output.wantsJSON else {
      try encoder.start(at: cursor, isReset: isReset, snapshot: snapshot, write: output.data)
      return try output.line("")
    }
    try writeStatus(at: cursor, isReset: isReset)
    guard let snapshot else { return }
    for shown in try target.map({ [$0] }) ?? snapshot.lists().map({ Target(list: $0.name) })
    where try snapshot.exists(shown) {
      if target == nil { try console.line(console.palette("\(shown.description.escaped()):", .bold)) }
      try ListText(console: console).write(shown, range: 0..<snapshot.count(of: shown), in: snapshot)
    }
  }

  private func writeStatus(at cursor: Cursor, isReset: Bool) throws {
    let status: String =
      isReset
      ? "reset: the history was trimmed or replaced; going on"
      : "following \(target?.description.escaped() ?? "every list")"
    try console.line(console.palette("\(status) after revision \(cursor.revision)", isReset ? .red : .dim))
  }

  private func followWindow(on target: Target, count: Int, in store: ListStore) throws {
    let window: WindowFeed = try WindowFeed(store: store, target: target, extent: .last(count))
    func writeRows(isReset: Bool) throws {
      guard !console.wantsJSON else {
        return try console.json([
          "type": isReset ? "reset" : "ready", "revision": JSON(int: window.cursor.revision),
          "cursor": JSON(string: window.cursor.description),
          "list": JSON(string: target.list), "count": JSON(int: window.items.count),
          "total": JSON(int: window.totalCount),
          "items": JSON(elements: window.items.map(\.json)),
        ])
      }
      try writeStatus(at: window.cursor, isReset: isReset)
      for line in aligned(window.items.map { [String($0.index), $0.id.escaped(), $0.value.valueDisplay] }) {
        try console.line("  " + line)
      }
    }
    try writeRows(isReset: false)
    while follows && !console.isClosed {
      try console.flush()
      guard let change = try window.next(timeout: Console.idleSeconds) else { continue }
      if change.isReset {
        try writeRows(isReset: true)
      } else {
        try console.change(change) { change.json }
      }
    }
  }
}
