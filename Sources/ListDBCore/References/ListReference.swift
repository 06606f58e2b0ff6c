/// The rule that a field of a list's items holds the id of an item in some list, or an array of such ids.
///
/// The store keeps it for every writer, and checks it at each commit. Null, empty text and a missing field refer to nothing.
///
/// ```swift
/// let reference = ListReference(from: "entries", field: "track", to: "library", onRemove: .cascade)
/// try store.write { try $0.addReference(reference) }
/// ```
///
/// - The field may be a path, also through arrays, or `$value` for a list of bare ids.
/// - Reads in a transaction do not yet see its cascade. A cascade goes through chains and cycles, removes items that
///   have other ids beside the removed one too, and also follows a trim, a reload, a drop or a move to another list.
/// - `=`, `in` and `contains` on the field compare ids. Outside an `or` or `not`, they find the items without a scan.
/// - A reference follows renames and outlasts a drop. Once it is removed, a query without a name reads the field as a
///   plain one.
/// - A replica gets a reference if its feed has both lists, and a store's own lists may refer to copied ones. If such a
///   list vanishes from the source, as by a rename, the replica stops with `dangling_reference` and does not cascade.
public struct ListReference: Sendable, Equatable {
  /// What becomes of the items that refer to one which is removed.
  public enum Rule: String, Sendable, CaseIterable {
    /// The commit fails.
    case refuse
    /// They are removed too.
    case cascade
    /// The id is taken out of their arrays, or else becomes null.
    case clear
  }

  /// The list whose items refer.
  public var list: String
  /// Where they have the ids.
  public var field: ListField
  /// The list whose items they refer to.
  public var target: String
  /// What a removal from that list does.
  public var onRemove: Rule

  /// Makes a reference. `field` is a path, such as `track` or `lines.product`.
  public init(from list: String, field: String, to target: String, onRemove: Rule = .refuse) {
    self.init(from: list, field: ListField(field), to: target, onRemove: onRemove)
  }

  package init(from list: String, field: ListField, to target: String, onRemove: Rule) {
    (self.list, self.field, self.target, self.onRemove) = (list, field, target, onRemove)
  }

  /// The reference as `listdb` prints it: `list`, `field`, `to` and `onRemove`.
  public var json: JSON {
    [
      "list": JSON(string: list), "field": JSON(string: field.description), "to": JSON(string: target),
      "onRemove": JSON(string: onRemove.rawValue),
    ]
  }

  package init?(_ json: JSON) {
    guard let list = json["list"]?.string, let field = json["field"]?.string, let target = json["to"]?.string,
      let rule = json["onRemove"]?.string.flatMap(Rule.init)
    else { return nil }
    self.init(from: list, field: field, to: target, onRemove: rule)
  }

  /// Compares names by their bytes.
  public static func == (left: ListReference, right: ListReference) -> Bool { left.json == right.json }

  package func validate() throws {
    for name in [list, target] { try Limits.check(listName: name) }
    try Limits.check(name: field.description, "field")
    guard field == field.plainPath, !field.steps.contains(where: \.isIndex) else {
      throw ListDBError(
        .invalidInput,
        "a reference is a path of keys into the value, such as track or lines.product, and \(field) is not")
    }
  }

  /// The same once a list has another name.
  package func renaming(_ old: String, to new: String) -> ListReference {
    func renamed(_ name: String) -> String { name.hasSameBytes(as: old) ? new : name }
    return ListReference(from: renamed(list), field: field, to: renamed(target), onRemove: onRemove)
  }
}

extension [ListReference] {
  /// `nil` unless it is an array of what ``ListReference/json`` gives.
  package init?(json: JSON) {
    self = json.elements?.compactMap(ListReference.init) ?? []
    guard count == json.elements?.count else { return nil }
  }
}
