import Foundation
import ListDB

@testable import ListDBCore
@testable import ListDBStore

/// Each parser with what must hold of its result. Bad input may throw; anything else that goes wrong traps.
enum FuzzTarget: String, CaseIterable {
  case json, model, edits, entries, nodes, signal, targets, csv, markdown, records, replay, outbox, editor, query, zone

  struct Model: Codable, Equatable {
    let n: Int16?
    let text: String?
    let ratio: Double?
    let on: Bool?
    let map: [String: [Bool?]]?
    let inner: [Model]?
  }

  /// Valid inputs to start from.
  var seeds: [[UInt8]] {
    let texts: [String] =
      switch self {
      case .json: [#"{"a":[1.0e-3,true,null],"b":{"c":"\u00e9\ud83d\ude00\n"}}"#]
      case .model: [#"{"n":-12,"text":"a\n\u0001é","inner":[{"ratio":1.5e3,"map":{"k":[true,null]}},{}],"on":true}"#]
      case .edits: FuzzTarget.sampleEdits
      case .entries, .signal: []
      case .nodes: ["[7,[1,3],9,10,[100,195]]", "[]"]
      case .targets: ["l/a", "l@s", "1..<3", "7-00000000000000ff"]
      case .csv:
        [
          "Title\n\nid,b\n1,\"x \"\"y\"\"\"\r\n2,'=z\n", "sep=;\na;a\n1,5;2\n", "\u{FEFF}a\tb\n1\t2\n",
          "```\na,b\n1,2\n```\n", "n;d;t\n-1.250,5e3;25.01.2027 9:05 PM;TRUE\n1\u{A0}000;Jan 3, 2027;\n",
        ]
      case .markdown:
        [
          "# A\n\n- [x] b\n  - c\n    d\n\nE\n===\n1. \\[ ] f\n```\n- g\n```\n<!-- h -->\n",
          "9. a\n\n   > b\n   * c|d\n     -|-\n\n\t<p>\n9) ```\n   e\n",
        ]
      case .records: [#"{"index":0,"id":"a","section":"a","kind":"k","value":1} [2] "x""#, #"[{"id":1},{"value":2}]"#]
      case .replay: [FuzzTarget.feed()]
      case .outbox: FuzzTarget.outboxMessages()
      case .query:
        [
          #"n >= 1e0 and not ("a b".0 contains 'it''s' or $id in ('w', -2.5, true)) or $kind is not null"#,
          "$value != 'x'\nx 日本\nn numeric desc, $section\n$value desc\n{\"n\":\"1.50\",\"é\":[\"É\"]}",
          "day(seconds1970(n)) <= today - 1w or any l (t > now + 1.5h and x starts with exactly 'a')\nwi-fi c++ 삭\n"
            + "ifnull(a, json '[1]').0 in (1, 'b') nulls first\ninitial(x)\n{\"n\":1,\"l\":[{\"t\":\"2026-01-01T00:00:00.5+01:00\"}]}",
          "\n\n$id desc\nn\n{\"n\":[1]}",
          "r.n > 0 or r contains 'new'\n\nr.r.n\n\n{\"n\":1,\"r\":[\"new\"]}\nr, r.r",
          "\n\nleast desc\nr.n\n{\"n\":[-1.5e30,\"2\",true],\"r\":\"new\"}\n\ncount(*), sum(r.n), avg(n), min(n) as least, max($id)",
        ]
      case .zone: ["<+1030>-10:30<+11>-11,M10.1.0,M4.1.0/-1", "2026-12-31 23:59:60,25 +0530"]
      case .editor: [try! FuzzTarget.store().read { try EditableText("l", in: $0).text } + "new\n"]
      }
    let files = self == .zone ? [FileManager.default.contents(atPath: "/usr/share/zoneinfo/Asia/Tokyo")!] : []
    guard texts.isEmpty else { return texts.map { Array($0.utf8) } + files.map(Array.init) }
    let store = FuzzTarget.store()
    return FuzzTarget.sampleEdits.map { edit in
      let receipt = try! store.commit { try $0.apply(JSON(parsing: edit)) }
      let (commit, previous) = receipt.entry!
      guard self == .entries else { return Announcement.signal(for: commit.info, receipt.small, after: previous) }
      return
        (receipt.small
        ?? SmallCommit(edits: try! store.sessions.read { try $0.feed.read(chunk: 0, of: commit) { try $0.edits() } }))
        .bytes
    }
  }

  /// Returns whether the input was accepted.
  @discardableResult
  func run(_ bytes: [UInt8]) -> Bool {
    do {
      try attempt(bytes)
      return true
    } catch {
      precondition(error is ListDBError && (self == .entries || (error as! ListDBError).code != .corrupt), "\(error)")
      return false
    }
  }

  static let sampleEdits = [
    #"{"op":"insert","target":"l@s","at":0,"ifExists":"update","items":[{"id":"n","kind":"k","value":{"a":1}}]}"#,
    #"[{"op":"update","target":"l","id":"n","merge":true,"value":{"b":2}},{"op":"move","target":"l","at":1,"to":0,"into":"l/b"}]"#,
    #"[{"op":"addSection","target":"l/c","at":0,"header":1},{"op":"moveSection","target":"l/a","to":2}]"#,
    #"[{"op":"addSlice","target":"l@t","start":0,"end":1,"in":"l/a"},{"op":"removeSlice","target":"l@s"}]"#,
    #"{"op":"undo","target":"l"}"#, #"{"op":"remove","target":"l","at":1,"count":2}"#,
    #"{"op":"reload","target":"l","prune":true,"items":[{"id":"z","section":"b","value":1},{"section":"a","value":2}]}"#,
    #"[{"op":"setHeader","target":"l","header":2},{"op":"trim","target":"l","keepLast":1},{"op":"create","target":"m"}]"#,
  ]

  static func store() -> ListStore {
    let store = ListStore.inMemory()
    try! store.write { writer in
      try writer.insert(["w", "x", "y"].map { NewItem(id: $0, value: JSON(string: $0)) }, into: "l/a")
      try writer.insert([NewItem(id: "z", value: ["n": 1])], into: "l/b")
      try writer.addSlice("l@s", range: 1..<3)
    }
    return store
  }

  static func feed() -> String {
    let source = store()
    var (encoder, bytes) = (FeedEncoder(target: nil), [UInt8]())
    try! source.read { try encoder.start(at: $0.cursor, isReset: false, snapshot: $0) { bytes += $0 } }
    let feed = try! ListFeed(store: source)
    for edit in sampleEdits { try! source.write { try $0.apply(JSON(parsing: edit)) } }
    return ([String(decoding: bytes, as: UTF8.self)] + (try! feed.poll().map { encoder.line(for: $0).text })).joined(
      separator: "\n")
  }

  /// Each begins an outbox, for a home whose identity is `HOME`.
  static func outboxMessages() -> [String] {
    let outline =
      #"[{"op":"move","target":"l","id":"y","under":"x"},{"op":"move","target":"l","id":"x","under":"z"},{"op":"rename","target":"l/b","to":"d"}]"#
    return [sampleEdits.prefix(2), sampleEdits[2...3], sampleEdits[5...], [outline]].map { edits in
      let (home, copy) = (store(), ListStore.inMemory())
      let replica = Replica(store: copy, isEditable: true)
      try! replica.take(ListHome(store: home).news(after: nil))
      for edit in edits { try! copy.write { try $0.apply(JSON(parsing: edit)) } }
      return String(decoding: try! replica.outbox()[0], as: UTF8.self).replacing(identity(of: home), with: "HOME")
    }
  }

  static func identity(of store: ListStore) -> String { try! store.read(FeedSource.init(of:)).id! }

  func attempt(_ bytes: [UInt8]) throws {
    let text = String(decoding: bytes, as: UTF8.self)
    switch self {
    case .json:
      let json = try bytes.withUnsafeBufferPointer { try JSON(bytes: $0) }
      precondition(
        Key(try! JSON(parsing: json.text).text) == Key(json.text) && (try! JSON(parsing: json.sortedText)) == json)
      precondition(json.elements.map { Key(JSON(elements: $0).text) == Key(json.text) } ?? true)
      _ = try! JSON(parsing: json.merging(json).text)
      _ = (json.string, json.members, json.int, json["a"])
    case .model:
      // A stored value is taken on the strength of its checksum, so the decoder and a scan get the bytes as they are.
      let search = QueryText(
        source: "l", condition: "inner.0.map contains 1 or text > 'a'", search: "a", sort: "n", group: "inner")
      let evaluator = try QueryEvaluator(search.parse())
      let decoder = ModelDecoder(coding: .standard)
      let decoded = bytes.withUnsafeBufferPointer { value in
        let fields = evaluator.fields(of: BorrowedItem(id: value, kind: nil, value: value), in: Key(""))
        _ = (evaluator.matches(fields), evaluator.heading(of: fields, from: Layout()), evaluator.sortKey(of: fields))
        return try? decoder.decode(Model.self, from: value)
      }
      let json = try bytes.withUnsafeBufferPointer { try JSON(bytes: $0) }
      let model = try? json.decode(Model.self)
      // Foundation refuses half of a surrogate pair, which we read as U+FFFD everywhere.
      guard !json.text.contains("\\ud") else { return }
      precondition(model == (try? JSONDecoder().decode(Model.self, from: Data(json.text.utf8))))
      precondition(model == decoded || Array(json.text.utf8) != bytes)
      precondition(model == nil || model == (try! JSON(encoding: model).decode(Model.self)))
    case .edits:
      let edits = try JSON(line: bytes)
      try FuzzTarget.checking { try $0.write { try $0.apply(edits) } }
    case .entries:
      // The checksum is left out, so that the fuzzer gets past it.
      let commit = try bytes.withUnsafeBufferPointer(SmallCommit.init)
      let info = CommitInfo(cursor: Cursor(revision: 2))
      _ = try? ListCommit.all(of: info, commit, watching: [Key("l"): Watch()], reading: commit.items)
      let follower = TargetFollower(target: bytes.count % 2 == 0 ? "l" : "l@s", layout: FuzzTarget.layout)
      for (_, edit) in commit.edits { try follower.apply(edit) }
      _ = try follower.finish(info, reading: commit.items)?.json
    case .nodes:
      var (numbers, text, again) = ([Int](), [UInt8](), [Int]())
      guard bytes.withUnsafeBufferPointer({ ChildrenText.read($0, into: &numbers) }), numbers.count <= 160 else {
        throw ListDBError(.invalidInput, "not a node's children")
      }
      ChildrenText.write(numbers, joiningRuns: true, into: &text)
      precondition(text.withUnsafeBufferPointer { ChildrenText.read($0, into: &again) } && again == numbers)
    case .signal:
      guard let commit = bytes.withUnsafeBufferPointer(Announcement.init) else {
        throw ListDBError(.invalidInput, "not an announcement")
      }
      precondition(commit.previous.revision + 1 == commit.info.cursor.revision && !commit.content.isEmpty)
    case .targets:
      precondition(Key(Target(text).description) == Key(text))
      if let range = parseRange(text) { precondition(parseRange("\(range)") == range) }
      if let cursor = Cursor(text) { precondition(Cursor(cursor.description) == cursor) }
    case .csv, .markdown, .records:
      let format: FileFormat =
        self == .csv ? .csv : self == .markdown ? .markdown : bytes.count % 2 == 0 ? .json : .jsonLines
      var rest = bytes
      let items = try ImportedItems(options: ImportOptions(format: format)) { exchange(&rest, with: []) }
      try FuzzTarget.checking { store in
        try store.write { try $0.replace("fresh", with: items) }
        // This throws if only some of the records name a section, since the list then has several.
        let again = try store.commit { try $0.replace("fresh", with: items) }
        precondition(!again.changed)
        rest = []
        _ = try store.read { try $0.export("fresh", options: ExportOptions(format: format)) { rest += $0 } }
        guard self == .markdown else { return }
        let exported = try ImportedItems(options: ImportOptions(format: format)) { exchange(&rest, with: []) }
        precondition(exported.count == items.count)
      }
    case .replay:
      var rest = bytes
      try FuzzTarget.checking(.inMemory()) { try Replica(store: $0).replay { exchange(&rest, with: []) } }
    case .outbox:
      try FuzzTarget.checking { store in
        let (home, copy) = (ListHome(store: store), ListStore.inMemory())
        let replica = Replica(store: copy, isEditable: true)
        try! replica.take(home.news(after: nil))
        try home.merge(Data(text.replacing("HOME", with: FuzzTarget.identity(of: store)).utf8))
        // Whatever a home has made of it, its copies can follow, and can try its conflicts again.
        try! replica.take(home.news(after: replica.cursor()))
        for conflict in try! copy.read({ try $0.conflicts() }) { try? copy.write { try $0.applyAgain(conflict.id) } }
        precondition(try! copy.check() == [])
      }
    case .editor:
      try FuzzTarget.checking { store in
        let document = try store.read { try EditableText("l", in: $0) }
        try store.write { try document.apply(document.parse(bytes), in: $0) }
      }
    case .zone:
      let time = bytes.withUnsafeBufferPointer(Timestamp.init)
      let zones = [ZoneFile(bytes), ZoneFile(named: text)].compactMap { $0 }
      guard time != nil || !zones.isEmpty else { throw ListDBError(.invalidInput, "neither a time nor a zone") }
      for zone in zones { _ = [-1e12, 0, 1e12].map(zone.offset) }
      if let seconds = time?.seconds, abs(seconds) > 1, let spelled = Timestamp.text(of: seconds) {
        precondition(spelled.withBytes(Timestamp.init)?.seconds == seconds)
      }
    case .query:
      // A line each for the condition, search, sort and group, one for a value to try them on, and one each for what is
      // included and the totals.
      let lines = text.components(separatedBy: "\n") + ["", "", "", "", "", ""]
      let query = try QueryText(
        source: "l", condition: lines[0], search: lines[1], sort: lines[2], group: lines[3], include: lines[5],
        totals: lines[6]
      )
      .parse()
      let spelled = QueryText(query)
      precondition(QueryText(try! spelled.parse()) == spelled)
      let value = (try? JSON(parsing: lines[4])) ?? JSON(string: lines[4])
      try FuzzTarget.checking { store in
        try store.write { try $0.addReference(ListReference(from: "l", field: "r", to: "l", onRemove: .clear)) }
        try store.write { try $0.setQuery("q", to: query) }
        try store.write { try $0.insert([NewItem(id: "new", value: value)], into: "l/a", at: .index(1)) }
        try store.write { try $0.addSearchIndex("l") }
        // The new item may be of a type that the query cannot compare, and time passes between the two reads.
        let (once, stored) = try store.read { try ($0.items(matching: query), $0.items(in: "q")) }
        precondition(once.map(\.record) == stored.map(\.record) || query.usesClock)
      }
    }
  }

  static let layout = try! store().read { try $0.editor("l").layout }

  static func checking(_ store: ListStore = store(), _ body: (ListStore) throws -> Void) throws {
    defer { precondition(try! store.check() == []) }
    try body(store)
  }
}
