import ListDB
import ListDBCommandLine

/// `listdb apply --serve`: a coprocess that answers each line with exactly one line, whatever is wrong with it.
@MainActor
final class ApplyServer {
  private let call: Invocation
  private let console: Console
  private let applier: Applier
  /// `nil` while there is no store. Only an edit creates it.
  private var opened: ListStore?

  init(_ call: Invocation) throws {
    call.console.wantsJSON = true
    (self.call, console, applier) = (call, call.console, Applier(call))
    do { opened = try call.store(.write) } catch ListDBError.Code.storeMissing {}
  }

  func serve(_ reader: ByteReader) throws {
    while try reader.peek() != nil {
      applier.line += 1
      do {
        // Only LF ends a line. An answer for a stray CR would put the client one answer behind for good.
        let bytes: [UInt8] = try reader.readAcrossLines(upTo: .lineFeed)
        _ = try reader.skip(if: .lineFeed)
        try answerOrRefuse(bytes)
      } catch let error as ListDBError where error.code == .limitExceeded {
        // The client may not be reading until it has written the whole line.
        try reader.skip(through: .lineFeed)
        try refuse(error)
      }
      try console.flush()
    }
  }

  private func store(_ access: Invocation.Access) throws -> ListStore {
    let store: ListStore = try opened ?? call.store(access)
    opened = store
    return store
  }

  private func answerOrRefuse(_ bytes: [UInt8]) throws {
    do {
      let json: JSON = try .init(line: bytes)
      if let request = try ServedRequest(json) { return try answer(request) }
      if let answer = try applier.merge(json, into: store(.write)) { return try console.json(answer) }
      try console.receipt(applier.commit(json, to: store(.create), isReported: true))
    } catch {
      try refuse(ListDBError(wrapping: error))
    }
  }

  private func refuse(_ error: ListDBError) throws {
    try console.json(ListDBError(error.code, error.message, line: applier.line).json)
  }

  private func answer(_ request: ServedRequest) throws {
    guard request.operation != .pop else { return try pop(request) }
    let (target, query): (Target, ListQuery?) = (request.target, try request.query())
    // A read that fails half-way has then printed nothing.
    try console.spooling {
      try store(.write).read(atRevision: request.count("atRevision")) { reader in
        switch request.operation {
        case .count:
          try console.json(["count": JSON(int: query.map(reader.count(matching:)) ?? reader.count(of: target))])
        case .get: try console.item(request.item(matching: query, in: reader))
        case .show, .pop: try show(request, matching: query, in: reader)
        }
      }
    }
  }

  private func show(_ request: ServedRequest, matching query: ListQuery?, in reader: ListReader) throws {
    let (items, positions): (Listing, Range<Int>) = try request.page(matching: query, in: reader)
    try console.data(Array(#"{"revision":\#(reader.revision),"cursor":"\#(reader.cursor)","items":["#.utf8))
    var isFirst: Bool = true
    try items.visit(at: positions) {
      try console.data((exchange(&isFirst, with: false) ? [] : [.comma]) + $0.jsonBytes)
    }
    try console.line("]}")
  }

  private func pop(_ request: ServedRequest) throws {
    let pop: Pop = try .init(
      target: request.target, query: request.query(), destination: request.fields.string("into").map { Target($0) },
      waits: request.fields.bool("wait") ?? false, precondition: applier.precondition(for: request.target.list))
    if opened == nil && pop.waits { opened = try call.awaitStore(.write).store }
    applier.didCommit(try pop.print(from: store(.write), to: console), naming: [request.target.list])
  }
}

/// A line that is answered with items or their number, and not with what an edit did.
private struct ServedRequest {
  enum Operation: String {
    case show, get, count, pop

    /// Besides `op`, `target`, `where` and `search`.
    var fields: [String] {
      switch self {
      case .show: ["sort", "include", "total", "group", "keepAncestors", "offset", "limit", "last", "atRevision"]
      case .get: ["sort", "at", "id", "atRevision"]
      case .count: ["atRevision"]
      case .pop: ["sort", "into", "wait"]
      }
    }
  }

  let operation: Operation
  let target: Target
  let fields: Fields

  /// `nil` for any other line.
  init?(_ json: JSON) throws {
    guard let operation = json["op"]?.string.flatMap(Operation.init) else { return nil }
    self.operation = operation
    fields = try Fields(json, role: "a \(operation.rawValue)")
    try fields.allow(only: ["op", "target", "where", "search", "searchIn", "timeZone"] + operation.fields)
    target = Target(try fields.need("target", fields.string))
  }

  func count(_ key: String) throws -> Int? {
    guard let count = try fields.int(key) else { return nil }
    guard count >= 0 else { throw ListDBError(.outOfRange, "\(quoted(key)) must be 0 or more, not \(count)") }
    return count
  }

  /// `nil` if it asks nothing of the items.
  func query() throws -> ListQuery? {
    func text(_ key: String) throws -> String { try fields.string(key) ?? "" }
    // An empty search box must not take whichever item comes first.
    let isBlank: Bool =
      try fields.string("where")?.isBlank == true || fields.string("search").map { TextSearch($0) == nil } == true
    guard operation != .pop || !isBlank else {
      throw ListDBError(
        .invalidInput, #"an empty "where" or "search" would pick any item; if that is meant, leave it out"#)
    }
    guard try text("group").isEmpty || !text("total").isEmpty else {
      throw ListDBError(.invalidInput, #""group" needs "total""#)
    }
    guard try !Option.ofQueries.map(text).allSatisfy(\.isEmpty) else { return nil }
    return try QueryText(
      source: target.description, condition: text("where"), search: text("search"), searchFields: text("searchIn"),
      sort: text("sort"), group: text("group"), zone: text("timeZone"), include: text("include"), totals: text("total"),
      keepsAncestors: fields.bool("keepAncestors") ?? false
    ).parseChecked()
  }

  func item(matching query: ListQuery?, in reader: ListReader) throws -> StoredItem {
    switch try (fields.int("at"), fields.id("id"), query) {
    case (let index?, nil, nil): return try reader.item(.index(index), in: target)
    case (nil, let id?, nil): return try reader.item(.id(id), in: target)
    case (nil, nil, let query?):
      if let first = try reader.items(matching: query, limit: 1).first { return first }
      throw ListDBError(.notFound, "no item of \(quoted(target.description)) matches")
    default:
      throw ListDBError(.invalidInput, #"a get takes either "at", or "id", or any of "where", "search" and "sort""#)
    }
  }

  /// The items to show, and which of them.
  func page(matching query: ListQuery?, in reader: ListReader) throws -> (items: Listing, positions: Range<Int>) {
    let (offset, limit, last): (Int?, Int?, Int?) = try (count("offset"), count("limit"), count("last"))
    guard last == nil || (offset ?? limit) == nil else {
      throw ListDBError(.invalidInput, #""last" goes without "offset" and "limit""#)
    }
    let start: Int = offset ?? 0
    let end: Int? = limit.map { start + min($0, .max - start) }
    let items: Listing = try query.map { try reader.listing(of: $0, limit: end) } ?? reader.listing(of: target)
    return (items, (0..<items.count).dropFirst(start).prefix(limit ?? .max).suffix(last ?? .max))
  }
}
