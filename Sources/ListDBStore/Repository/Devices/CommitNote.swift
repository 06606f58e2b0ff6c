/// What a commit tells copies besides its edits: whose edit from elsewhere it is, and the conflicts that it records or dismisses.
struct CommitNote {
  /// The relay's stream that the edit came by, if any.
  var stream: String?
  /// The lists whose feeds are to carry it, though they may not have changed.
  var lists: [Key] = []
  var mark: SenderMark?
  var previousMark: SenderMark?
  /// Whether the mark is a device's, and not that of an input of `listdb-relay apply`.
  var isOfDevice: Bool = false
  var conflicts: [JSON] = []
  var dismissed: [JSON] = []

  /// Whether copies must hear of it even if no list has changed.
  var takesRevision: Bool { isOfDevice || !dismissed.isEmpty }

  var json: JSON {
    [
      "stream": stream.map(JSON.init(string:)), "lists": JSON(keys: lists),
      (isOfDevice ? "device" : "sender"): mark?.json,
      "previous": previousMark?.json, "conflicts": JSON(ifAny: conflicts), "dismissed": JSON(ifAny: dismissed),
    ]
  }

  /// The members that the commit's last line gets in a feed.
  func members(for audience: Audience) -> [(key: String, value: JSON?)] {
    let marks: JSON? = isOfDevice || audience.isOf(stream) ? mark.map { [$0.json] } : nil
    return [
      (isOfDevice ? "devices" : "senders", marks), ("conflicts", JSON(ifAny: conflicts.filter(audience.maySee))),
      ("dismissed", JSON(ifAny: dismissed)),
    ]
  }

  /// The list whose line carries it, if the commit has changed none that the feed is of. `nil` if the feed has no use for it.
  func carrier(for audience: Audience) -> Key? {
    guard isOfDevice || mark == nil || audience.isOf(stream) else { return nil }
    // An edit that was refused may name only lists that are not published.
    return lists.first(where: audience.follows) ?? (audience.isOf(stream) ? audience.lists?.first : nil)
  }
}

extension CommitNote {
  init?(_ json: JSON) {
    guard let fields = try? Fields(json, role: "a commit's note") else { return nil }
    self.init(
      stream: fields["stream"]?.string, lists: fields["lists"]?.keys ?? [],
      mark: SenderMark(json: fields["device"] ?? fields["sender"]), previousMark: SenderMark(json: fields["previous"]),
      isOfDevice: fields["device"] != nil, conflicts: fields["conflicts"]?.elements ?? [],
      dismissed: fields["dismissed"]?.elements ?? [])
  }
}

extension Transaction {
  func changeNote(_ change: (inout CommitNote) -> Void) {
    var changed: CommitNote = exchange(&note, with: nil) ?? CommitNote()
    change(&changed)
    note = changed
  }
}

extension JSON {
  /// `nil` for no elements.
  init?(ifAny elements: [JSON]) {
    guard !elements.isEmpty else { return nil }
    self.init(elements: elements)
  }
}
