/// A path into an item's value, or one of `$id`, `$kind`, `$section`, `$parent`, `$depth` and `$value`, perhaps within a function such as
/// `day(due)`. A missing field is null, and a path through an array means any of its elements.
///
/// Comparing a field makes a ``ListCondition``:
///
/// ```swift
/// let isOpen = ListField("done") == false && ListField("author.name").contains("bach")
/// ```
public struct ListField: Sendable, Hashable, CustomStringConvertible {
  /// What a path starts from. The raw value is its name in a condition.
  enum Root: String, CaseIterable {
    case value = "$value"
    case id = "$id"
    case kind = "$kind"
    case section = "$section"
    case parent = "$parent"
    case depth = "$depth"
  }

  /// One key of a path.
  struct Step: Hashable {
    let key: Key
    var fallback: Fallback?
    var domain: Domain?
    /// Set once the query is bound, if the path has come to an id and this key is in the item that a join has for it.
    var join: Key?

    var isIndex: Bool { Int(key.text) != nil }
  }

  /// What stands for a member that its object lacks.
  struct Fallback: Hashable {
    let value: JSON
    /// Whether it also stands for one that is null.
    let replacesNull: Bool

    var name: String { replacesNull ? "ifnull" : "ifmissing" }
  }

  /// The values that a member can have, as an enum's cases. One of them stands for any that is unknown.
  struct Domain: Hashable {
    let standIn: JSON
    let others: [JSON]

    func standing(for value: JSON) -> JSON { others.contains(value) ? value : standIn }
  }

  let root: Root
  /// Empty unless the root is the value.
  var steps: [Step]
  /// Applied in order to what the path leads to.
  var functions: [FieldFunction] = []
  /// How the values that it is compared with are encoded, if not in the standard way.
  private var coding: ListCoding?

  init(root: Root, steps: [Step] = []) { (self.root, self.steps) = (root, steps) }

  /// A field as a condition spells it, such as `author.name` or `$id`. Only a key that has a dot needs its quotes.
  public init(_ path: String) {
    let keys: [Substring] = path.split(separator: ".", omittingEmptySubsequences: false)
    self = (try? QueryParser.field(path)) ?? ListField(keys: keys.map(String.init))
  }

  /// A field whose values to compare with are encoded as a model's are. A typed list needs none of this, since it knows
  /// its model.
  public init(_ path: String, coding: ListCoding) {
    self.init(path)
    self.coding = coding
  }

  /// A path of keys that are taken as they are. In an array, a key that is a number is an index.
  public init(keys: [String]) { self.init(root: .value, steps: keys.map { Step(key: Key($0)) }) }

  /// Compares paths.
  public static func == (left: ListField, right: ListField) -> Bool {
    left.root == right.root && left.steps == right.steps && left.functions == right.functions
  }

  /// Hashes the path.
  public func hash(into hasher: inout Hasher) {
    hasher.combine(root)
    hasher.combine(steps)
  }

  /// The field as a condition spells it.
  public var description: String {
    var text: String = steps.isEmpty ? root.rawValue : ""
    for step in steps {
      text += (text.isEmpty ? "" : ".") + QueryParser.spelling(ofKey: step.key.text)
      if let domain = step.domain {
        let values: [String] = ([domain.standIn] + domain.others).map(QueryParser.spelling(of:))
        text = "ifunknown(\(text), \(values.joined(separator: ", ")))"
      }
      if let fallback = step.fallback {
        text = "\(fallback.name)(\(text), \(QueryParser.spelling(of: fallback.value)))"
      }
    }
    return functions.reduce(text) { "\($1.rawValue)(\($0))" }
  }

  /// Its keys alone, without defaults or functions.
  package var plainPath: ListField { ListField(keys: steps.map(\.key.text)) }

  func applying(_ function: FieldFunction) -> ListField {
    var field: ListField = self
    field.functions.append(function)
    return field
  }
}

/// A value to compare with is a string, a number or a Boolean, or anything that is encoded as one, as a date, a UUID
/// or an enum with raw values is.
extension ListField {
  /// True where the field is missing or null.
  public var isNull: ListCondition { ListCondition(.test(self, .isNull)) }

  /// True where the field is the same as the value: numbers by value, and times as times. `nil` means ``isNull``.
  public static func == (field: ListField, value: some Encodable) -> ListCondition { field.isIn([value]) }

  /// True where `==` is false, and so also where the field is missing.
  public static func != (field: ListField, value: some Encodable) -> ListCondition { !field.isIn([value]) }

  /// True where both are numbers, times or text, and the field sorts first.
  public static func < (field: ListField, value: some Encodable) -> ListCondition { field.compare(.less, value) }

  /// True where both are numbers, times or text, and the field does not sort last.
  public static func <= (field: ListField, value: some Encodable) -> ListCondition { field.compare(.atMost, value) }

  /// True where both are numbers, times or text, and the field sorts last.
  public static func > (field: ListField, value: some Encodable) -> ListCondition { field.compare(.greater, value) }

  /// True where both are numbers, times or text, and the field does not sort first.
  public static func >= (field: ListField, value: some Encodable) -> ListCondition { field.compare(.atLeast, value) }

  /// True where the field is `==` to one of the values. O(log values) for each item.
  public func isIn(_ values: some Sequence<some Encodable>) -> ListCondition {
    ListCondition {
      let all: [JSON] = try values.map(literal)
      let listed: ListCondition = .init(.test(self, .isIn(all.compactMap(\.nonNull).map(Literal.value))))
      guard all.contains(where: \.isNull) else { return listed }
      return all.count == 1 ? isNull : isNull || listed
    }
  }

  /// True where the field is text that holds the text, ignoring case and accents, or an array with an element that is
  /// `==` to the value.
  public func contains(_ value: some Encodable) -> ListCondition { test(value, ListCondition.Test.contains) }

  private func compare(_ comparison: ListCondition.Comparison, _ value: some Encodable) -> ListCondition {
    test(value) { .compare(comparison, $0) }
  }

  /// Nothing stands in any order to null, or contains it.
  private func test(_ value: some Encodable, _ make: (Literal) -> ListCondition.Test) -> ListCondition {
    ListCondition { try literal(value).nonNull.map { ListCondition(.test(self, make(.value($0)))) } ?? .any([]) }
  }

  private func literal(_ value: some Encodable) throws -> JSON {
    let json: JSON = try (coding ?? .standard).encode(value)
    guard json.firstByte != .openBrace, json.firstByte != .openBracket else {
      throw ListDBError(
        .invalidInput, "\(self) can be compared with text, a number, true or false, but not with \(type(of: value))")
    }
    return json
  }
}
