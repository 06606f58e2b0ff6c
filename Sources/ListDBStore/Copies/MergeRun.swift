/// Takes the edits of some messages into their home. Each is a commit, and they are committed in groups.
///
/// An edit that throws takes its group back. The group is then made again up to that edit, which this time is only put on record.
struct MergeRun {
  private struct Pending {
    let label: OutboxMessage.Label
    let previous: OutboxMessage.Label?
    let sent: OutboxEdit
    /// What is merged in its place, if it and its undo cancel out.
    var emptied: OutboxEdit?
    let lists: Set<Key>?
    var refusal: ListDBError?
  }

  /// Another process has merged edits of the same sender meanwhile.
  private struct Overtaken: Error {}

  private let home: ListHome
  private var queue: ArraySlice<Pending>
  private var report: ListHome.Report = .init()
  private let merge: DeviceMerge = .init()

  /// Few enough that other writers soon get their turn.
  private static let groupLimit: Int = 256

  init(of messages: [OutboxMessage], at home: ListHome) {
    self.home = home
    queue = ArraySlice(
      messages.flatMap { message in
        zip(message.edits, [message.previous] + message.edits.map(\.label)).map {
          Pending(label: $0.label, previous: $1, sent: $0.edit, lists: message.lists)
        }
      })
  }

  mutating func finish() throws -> ListHome.Report {
    try dropThoseNotDue()
    var size: Int = Self.groupLimit
    var lastSender: String?
    while !queue.isEmpty {
      let group: ArraySlice<Pending> = queue.prefix(size)
      var (current, conflicts): (Int, Int) = (group.startIndex, 0)
      do {
        try home.store.commitGroup(count: group.count) { [self] number, writer in
          current = group.startIndex + number
          // Another sender may have seen other lists.
          let sender: String = group[current].label.sender
          if exchange(&lastSender, with: sender) != sender { merge.forgetHistory() }
          conflicts += try commit(group[current], in: writer)
        }
        (report.merged, report.conflicts) = (report.merged + group.count, report.conflicts + conflicts)
        (queue, size) = (queue.dropFirst(group.count), min(2 * size, Self.groupLimit))
      } catch is Overtaken {
        merge.forgetHistory()
        try dropThoseNotDue()
      } catch let error as ListDBError where !error.isAboutStore && queue[current].refusal == nil {
        merge.forgetHistory()
        (queue[current].refusal, size) = (error, current - group.startIndex + 1)
      }
    }
    report.revision = try home.store.read(\.revision)
    return report
  }

  private mutating func dropThoseNotDue() throws {
    var (places, due, report): ([String: Turn.Place], [Pending], ListHome.Report) = ([:], [], report)
    try home.store.read { [queue] reader in
      for pending in queue {
        switch try Self.turn(
          of: pending, by: { try places[$0] ?? SenderLedger.devices.mark(of: $0, in: reader)?.place })
        {
        case .past: report.repeated += 1
        case .early: report.early += 1
        case .due:
          places[pending.label.sender] = pending.label.place
          due.append(pending)
        }
      }
    }
    (queue, self.report) = (due[...], report)
    cancelUndoneEdits()
  }

  /// Only among the edits that are due: one that has been merged needs its undo.
  private mutating func cancelUndoneEdits() {
    for numbers in Dictionary(grouping: queue.indices, by: { queue[$0].label.sender }).values {
      var edits: [OutboxEdit] = numbers.map { queue[$0].sent }
      edits.cancelUndoneEdits()
      for (number, edit) in zip(numbers, edits) { queue[number].emptied = edit.steps.isEmpty ? edit : nil }
    }
  }

  private static func turn(of pending: Pending, by place: (_ sender: String) throws -> Turn.Place?) throws -> Turn {
    let own: Turn.Place = try place(pending.label.sender) ?? Turn.Place(0)
    guard let previous = pending.previous, previous.sender != pending.label.sender else {
      return Turn(of: pending.label.number, following: pending.previous?.place ?? Turn.Place(0), whenAt: own)
    }
    // A file that begins as a new sender goes on from its edits as the old one.
    guard pending.label.number > own.number else { return .past }
    return try place(previous.sender)?.covers(previous.place) == true ? .due : .early
  }

  /// Returns how many conflicts it records.
  private func commit(_ pending: Pending, in writer: ListWriter) throws -> Int {
    let (label, edit, stream): (OutboxMessage.Label, OutboxEdit, String?) = (
      pending.label, pending.emptied ?? pending.sent, home.stream?.name
    )
    let last: SenderMark? = try SenderLedger.devices.mark(of: label.sender, in: writer)
    let turn: Turn = try Self.turn(of: pending) {
      try ($0 == label.sender ? last : SenderLedger.devices.mark(of: $0, in: writer))?.place
    }
    guard turn == .due else { throw Overtaken() }
    try writer.setAuthor(edit.author)
    (writer.transaction.isFromElsewhere, writer.transaction.sender) = (true, label.sender)
    let editableLists: Set<Key>? = pending.lists.map { home.lists?.intersection($0) ?? $0 } ?? home.lists
    let audience: Audience = .init(lists: editableLists, stream: stream)

    let conflicts: [ListConflict]
    if let refusal = pending.refusal {
      let whole: ListConflict? = .init(
        edit, digest: label.digest, .refused, message: "the home refused this edit: \(refusal.message)", stream: stream)
      conflicts = whole.map { [$0] } ?? []
    } else {
      conflicts = try apply(edit, of: label.sender, for: audience, in: writer).enumerated().map {
        ListConflict($1, number: $0, ofEdit: label.digest, by: edit.author, stream: stream)
      }
    }
    for id in edit.dismissed {
      guard let conflict = try writer.conflict(id.text), conflict.replica == nil, audience.maySee(conflict.record)
      else { continue }
      try writer.dismiss(conflict)
    }
    conflicts.forEach(writer.transaction.save)
    writer.transaction.changeNote { ($0.stream, $0.conflicts) = (stream, conflicts.map(\.record)) }
    // A feed has lines only for lists, so the device hears of its edit only under the name of a list that it follows.
    let named: [Key] = edit.steps.lists
    let carriers: [Key] =
      try named.contains(where: audience.follows) ? named : named + anyList(of: audience, in: writer)
    try SenderLedger.devices.advance(
      from: last, to: SenderMark(device: label.sender, number: label.number, digest: label.digest, after: last),
      editing: carriers,
      in: writer)
    return conflicts.count
  }

  private func apply(_ edit: OutboxEdit, of sender: String, for audience: Audience, in writer: ListWriter) throws
    -> [Loss]
  {
    let present: DevicePresent = .init(
      writer: writer, sender: sender, mayEdit: { audience.follows(Key($0)) },
      isBaseKnown: try writer.resolve(edit.base) != nil)
    writer.limitReach(by: present.requireEditable)
    let (losses, _, error): ([Loss], [RecordedEdit], (any Error)?) = merge.merge(
      edit, madeAt: edit.base.revision, into: present, settling: { _ in true })
    if let error { throw error }
    return losses
  }

  /// The name of a list that a feed would have. It need not exist, so any name does for a feed of all.
  private func anyList(of audience: Audience, in writer: ListWriter) throws -> [Key] {
    try [audience.lists?.first ?? writer.session().listTable.names().first(where: audience.follows) ?? Key("listdb")]
  }
}
