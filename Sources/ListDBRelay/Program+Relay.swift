import ListDB
import ListDBCommandLine

extension Program {
  static let relay: Program = {
    var program: Program = .init(
      name: "listdb-relay", tagline: "keep lists in sync across machines, on NATS JetStream",
      basics: """
        A list has one home store, which publishes it to a stream. Any number of copies follow that stream, and edits \
        from anywhere go to the home. Apps and listdb use each machine's store as they use any other.
        """,
      groups: [
        "Commands": [publishCommand, followCommand, applyCommand, takeOverCommand, statusCommand],
        "Help": helpCommands(of: "listdb-relay", topic: "publish"),
      ],
      options: [
        Option("server", "URLS", "The NATS servers, with commas between. Else $NATS_URL; there is no default"),
        Option("stream", "NAME", "The stream: letters, digits, - and _"), .db, .json, .durability, .author,
        Option(
          "timeout", "SECONDS",
          "How long to wait for a server or the write lock (default 10), or for the home in apply (30)"),
        Option("creds", "FILE", "A NATS credentials file. Else $NATS_CREDS"),
        Option("tls-ca", "FILE", "The certificates to check the server's against. Else $NATS_CA"),
        Option("tls-cert", "FILE", "Our own certificate. Else $NATS_CERT"),
        Option("tls-key", "FILE", "Its private key. Else $NATS_KEY"),
      ],
      environment: [
        "NATS_URL": "The servers, unless --server is given", "NATS_USER, NATS_PASSWORD": "A user name and password",
        "NATS_TOKEN": "A token, in their place",
        "NATS_CREDS, NATS_CA, NATS_CERT, NATS_KEY": "The files of --creds, --tls-ca, --tls-cert and --tls-key",
        "LISTDB_PATH": "The store, unless --db is given", "LISTDB_AUTHOR": "Who is writing, unless --author is given",
        "TMPDIR": "Where large snapshots wait",
      ],
      exitStatus:
        "0 if done; 1 if it failed; 2 for wrong usage; 3 if apply does not know whether its last edit was applied; 4 if it failed after earlier lines were committed."
    )
    program.synonyms = ["tail": "follow", "replay": "follow", "subscribe": "follow", "send": "apply", "info": "status"]
    program.statuses = [.unknownOutcome: 3]
    // A URL that is in the wrong place would be quoted in the error.
    program.hideSecrets = { $0.replacing(/:\/\/\S*@/, with: "://…@") }
    return program
  }()
}

private let publishCommand: Command = .init(
  name: "publish", usage: "(LIST... | --all)", summary: "Be the home: publish these lists",
  details: """
    It creates the stream if need be, and runs until it is stopped, connecting again for as long as it takes. A second \
    home on one stream is refused. A list that is no longer named stays in the copies as their own.
    """,
  arity: 0...Int.max,
  options: [
    Option("all", nil, "Publish every list, also those that are made later"),
    Option("replicas", "N", "On how many servers the stream is kept (at first 1)"),
    Option(
      "accept-edits", nil, "Let copies be edited, and take the edits of listdb-relay apply, to the published lists only"
    ),
    Option("keep-bytes", "SIZE", "About how much history the stream keeps for copies that are away (default 128M)"),
  ],
  examples: ["listdb-relay publish menu --db home.db --server nats://hub:4222 --stream kiosks --accept-edits"]
) { try Home($0).run() }

private let followCommand: Command = .init(
  name: "follow", usage: "", summary: "Keep an exact copy of the home's lists",
  details: """
    It creates the store if need be, and runs until it is stopped. Each commit is copied whole, with its author. The \
    store's own lists are never overwritten. If the home has --accept-edits, the copied lists can be edited, also offline, and \
    this sends those edits. Otherwise they are read-only.
    """,
  arity: 0...0, options: [.newSource],
  examples: ["listdb-relay follow --db kiosk.db --server nats://hub:4222 --stream kiosks"]
) { call in
  let link: Link = try .init(call)
  try Follower(store: call.store(.create), link: link, console: call.console).run(
    allowsNewSource: call.arguments.has("new-source"))
}

private let takeOverCommand: Command = .init(
  name: "take-over", usage: "", summary: "Make a copy the home, in place of one that is lost",
  details: """
    It runs once, and publish goes on from there. The copy first takes what the stream still has for it. It is refused \
    while a home answers, or if this store is behind. The old home stops when it sees this.
    """,
  arity: 0...0, options: [Option("force", nil, "Do it even so. The other copies lose what this store lacks")],
  examples: ["listdb-relay take-over --db kiosk.db --server nats://hub:4222 --stream kiosks"]
) { try TakeOver($0).run() }

private let applyCommand: Command = .init(
  name: "apply", usage: "[FILE]", summary: "Send edits to the home",
  details: """
    It takes the lines of listdb apply, prints {"revision":N} after each, and stops at the first bad one. Each is applied \
    exactly once, however often it is retried. If no answer comes in time, it says whether the edit may have been applied.
    """,
  arity: 0...1,
  options: [
    Option("key", "KEY", "A name for this input. Another run with the same key skips the edits that were applied")
  ],
  examples: [
    #"echo '{"op":"insert","target":"menu","items":[{"value":"Soup"}]}' | listdb-relay apply --stream kiosks"#,
    "listdb-relay apply prices.jsonl --stream kiosks --key prices-2027-01",
  ]
) { try Sender($0).sendAll() }

private let statusCommand: Command = .init(
  name: "status", usage: "", summary: "Show the home, the stream, and how far a copy lags",
  details: "The copy is the store that --db or $LISTDB_PATH names.", arity: 0...0,
  examples: ["listdb-relay status --db kiosk.db --stream kiosks --json"]
) { call in
  let status: Status = try .init(call)
  guard !call.console.wantsJSON else { return try call.console.json(status.json) }
  for line in status.lines { try call.console.line(line) }
}
