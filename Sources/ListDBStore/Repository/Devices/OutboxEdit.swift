/// The copied part of one of a device's transactions.
struct OutboxEdit {
  /// The home's last commit that the device had.
  let base: Cursor
  let author: String
  fileprivate(set) var steps: [RecordedEdit]
  /// The insertions of the items that it refers to, in case others have removed those.
  let referents: [RecordedEdit]
  /// The ids of the conflicts that it dismisses.
  let dismissed: [Key]

  static func newDigest() -> String { String(nextRandom(), radix: 16) }

  var json: JSON {
    JSONWriter.json { json in
      json.object {
        $0.add("base", string: base.description)
        $0.add("author", string: author)
        $0.add("steps", steps: steps)
        if !referents.isEmpty { $0.add("referents", steps: referents) }
        $0.add("dismisses", json: dismissed.isEmpty ? nil : JSON(keys: dismissed))
      }
    }
  }
}

extension OutboxEdit {
  init(_ fields: Fields) throws {
    guard case let base = try fields.need("base", fields.cursor), base.revision < 1 << 56 else {
      throw ListDBError(.invalidInput, "an edit's base is malformed")
    }
    try self.init(
      base: base, author: fields.need("author", fields.string), steps: [RecordedEdit](toMerge: fields["steps"]),
      referents: [RecordedEdit](toMerge: fields["referents"]), dismissed: fields["dismisses"]?.keys ?? [])
    try Limits.check(name: author, "author")
  }

  init(_ number: Int, in table: OutboxTable) throws {
    let json: JSON = try table.edit(number)
    do {
      try self.init(Fields(json, role: "an edit"))
    } catch let error as ListDBError {
      throw ListDBError.corrupt("edit \(number) of the outbox cannot be read: \(error.message)")
    }
  }
}

extension [OutboxEdit] {
  /// Empties each of one device's edits that the next takes back exactly, and that one too. Merged one by one, the first would
  /// overrule what others have written, and its undo would not bring that back.
  mutating func cancelUndoneEdits() {
    var standing: [Int] = []
    for number in indices where !self[number].steps.isEmpty {
      guard let last = standing.last, self[number].takesBack(self[last]) else {
        standing.append(number)
        continue
      }
      standing.removeLast()
      (self[last].steps, self[number].steps) = ([], [])
    }
  }
}

extension OutboxEdit {
  fileprivate func takesBack(_ earlier: OutboxEdit) -> Bool {
    steps.elementsEqual(earlier.steps.reversed()) {
      $0.list == $1.list && !$0.edit.isNotice
        && $0.edit.withoutUnchangedValues == $1.edit.inverse.withoutUnchangedValues
    }
  }
}
