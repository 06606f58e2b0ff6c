import ListDB
import ListDBCommandLine

/// What an update changed, for people: `done: false → true, due: (none) → "Friday"`.
enum ValueDifference {
  /// How many objects deep it looks for the fields that differ. Each level reads the values again.
  private static let depthLimit: Int = 6

  static func text(from old: Record, to new: Record) -> String {
    func spelled(_ kind: String?) -> JSON? { kind.map { JSON(string: $0) } }
    let kind: [String] = old.hasSameKind(as: new) ? [] : ["$kind: " + arrow(spelled(old.kind), spelled(new.kind))]
    let included: [String] = fields(from: old.included?.json ?? [:], to: new.included?.json ?? [:], at: []) ?? []
    return (parts(from: old.nesting, to: new.nesting) + kind + parts(from: old.value, to: new.value) + included).joined(
      separator: ", ")
  }

  private static func parts(from old: Nesting, to new: Nesting) -> [String] {
    let parents: [JSON?] = [old, new].map { $0.parent.map(JSON.init(string:)) }
    let place: String? =
      parents[0] != parents[1]
      ? "$parent: " + arrow(parents[0], parents[1])
      : old.depth != new.depth ? "$depth: \(old.depth) → \(new.depth)" : nil
    return [place, old.isCollapsed == new.isCollapsed ? nil : new.isCollapsed ? "folded" : "unfolded"].compactMap { $0 }
  }

  private static func parts(from old: JSON, to new: JSON) -> [String] {
    guard old != new else { return [] }
    let (before, after): (String, String) = (old.valueDisplay, new.valueDisplay)
    // A task reads better as its line than as its fields.
    if old.isMarkdownItem && new.isMarkdownItem && Key(before) != Key(after) { return ["\(before) → \(after)"] }
    let fields: [String] = fields(from: old, to: new, at: []) ?? []
    return fields.isEmpty ? ["\(before) → \(after)"] : fields
  }

  /// `nil` unless both are objects.
  private static func fields(from old: JSON?, to new: JSON?, at path: [String]) -> [String]? {
    guard path.count < depthLimit, let oldMembers = old?.members, let newMembers = new?.members else { return nil }
    let before: [Key: JSON] = .init(oldMembers.map { (Key($0), $1) }) { $1 }
    let after: [Key: JSON] = .init(newMembers.map { (Key($0), $1) }) { $1 }
    var seen: Set<Key> = []
    let changed: [Key] = (newMembers + oldMembers).map { Key($0.key) }.filter {
      before[$0] != after[$0] && seen.insert($0).inserted
    }
    return changed.flatMap { key in
      fields(from: before[key], to: after[key], at: path + [key.text])
        ?? ["\(ListField(keys: path + [key.text]).description.escaped()): \(arrow(before[key], after[key]))"]
    }
  }

  private static func arrow(_ old: JSON?, _ new: JSON?) -> String {
    [old, new].map { $0?.text.escaped() ?? "(none)" }.joined(separator: " → ")
  }
}
