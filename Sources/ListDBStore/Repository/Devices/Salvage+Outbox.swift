extension Salvage {
  /// Copies what can be read of an outbox, and returns what is lost. The edits' effects are not needed, since a snapshot comes next.
  func copyOutbox(of replica: String, in state: OutboxState, to writer: ListWriter) throws -> [String] {
    var edits: [Int: (row: OutboxTable.Row, edit: JSON)] = try self.edits(inOutboxOf: replica)
    // Edits go by their numbers, so each that is missing gets an empty one in its place, from a sender of its own.
    let first: Int = max(1, state.settled)
    let end: Int = min(max(state.settled, edits.keys.max() ?? 0), first + Limits.outboxBytes / 100)
    let missing: [Int] = stride(from: first, through: end, by: 1).filter { edits[$0] == nil }
    let empty: OutboxEdit = .init(
      base: state.base ?? Cursor(revision: 0), author: writer.transaction.author, steps: [], referents: [],
      dismissed: [])
    for number in missing {
      let digest: String = OutboxEdit.newDigest()
      let row: OutboxTable.Row = .init(
        number: number, sender: digest, digest: digest, revision: 0,
        totalBytes: edits[number - 1]?.row.totalBytes ?? state.settledBytes, runEnds: [])
      edits[number] = (row, empty.json)
    }
    writer.transaction.bookmarks.attachments.append { [edits] db in
      for (row, edit) in edits.values { try OutboxTable(db: db, replica: replica).append(row, edit: edit.text) }
    }
    let lost: Int = missing.count { $0 > state.settled }
    return lost == 0 ? [] : ["of the edits that waited for the home, \(lost) cannot be read"]
  }
}
