/// What lost a clash between a device's edit and another writer's, with the steps that write it again.
package struct Loss {
  package enum Kind: String, Sendable {
    /// A later edit changed the same field.
    case overwritten
    /// It was a change to something that the other side removed.
    case removed
    /// A later edit moved the same item or section elsewhere.
    case moved
    /// It was a part of the edit that no longer fits.
    case passedOver = "passed_over"
  }

  static let removalFate: String = "was changed by one edit and removed by another"

  package let kind: Kind
  package let subject: Clash.Subject
  /// What happened to the subject, as in "was removed".
  package let fate: String
  /// The paths of the fields that were overwritten.
  package var fields: [String] = []
  package var remedy: [RecordedEdit]
  /// Whether it was a part of the edit that was merged, and not another writer's work.
  package fileprivate(set) var isOwn: Bool = false

  package init(_ kind: Kind, of subject: Clash.Subject, fate: String, fields: [String] = [], remedy: [RecordedEdit]) {
    (self.kind, self.subject, self.fate, self.fields, self.remedy) = (kind, subject, fate, fields, remedy)
  }

  /// The same as the merged edit's own.
  package var own: Loss {
    var loss: Loss = self
    loss.isOwn = true
    return loss
  }

  package var description: String { "\(subject) \(fate)" }
}

extension RecordedEdit {
  /// A step whose place is only an offset, for when no neighbours are known.
  package init(inserting record: Record, at spot: Spot, in list: Key) {
    self.init(list: list, edit: .insert(spot, [record], .plain), gaps: [Gap(before: [], after: [], offset: spot.place)])
  }

  /// A step that finds its item by the id alone.
  package init(updating old: Record, to new: Record, in list: Key) {
    self.init(
      list: list, edit: .update(Spot(section: Key(""), row: 0, slot: 0, index: 0), old: old, new: new), gaps: [])
  }
}
