/// A list, one of its sections, or one of its named slices.
///
/// As text it is `LIST`, `LIST/SECTION` or `LIST@SLICE`. Names compare by their bytes.
///
/// ```swift
/// let home: Target = "todo/home"
/// let same = Target(list: "todo", section: "home")
/// ```
public struct Target: Hashable, Sendable, ExpressibleByStringInterpolation, CustomStringConvertible {
  /// The list's name.
  public let list: String
  package let part: Part

  /// Reads `LIST`, `LIST/SECTION` or `LIST@SLICE`. The first `/` or `@` splits; the rest is taken as it is.
  public init(_ text: String) {
    guard let split = text.utf8.firstIndex(where: Target.isSeparator) else {
      self.init(list: text)
      return
    }
    let rest: Key = Key(String(decoding: text.utf8[split...].dropFirst(), as: UTF8.self))
    self.init(
      list: String(decoding: text.utf8[..<split], as: UTF8.self),
      part: text.utf8[split] == UInt8(ascii: "/") ? .section(rest) : .slice(rest))
  }

  /// Reads a literal as ``init(_:)`` does.
  public init(stringLiteral text: String) { self.init(text) }

  /// A whole list.
  public init(list: String) { self.init(list: list, part: .whole) }

  /// A section of a list.
  public init(list: String, section: String) { self.init(list: list, part: .section(Key(section))) }

  /// A named slice of a list.
  public init(list: String, slice: String) { self.init(list: list, part: .slice(Key(slice))) }

  package init(list: String, part: Part) {
    self.list = list
    self.part = part
  }

  /// The section's id, if this is a section.
  public var section: String? { if case .section(let id) = part { id.text } else { nil } }

  /// The slice's name, if this is a slice.
  public var slice: String? { if case .slice(let name) = part { name.text } else { nil } }

  /// Whether this is a whole list.
  public var isList: Bool { part == .whole }

  /// The target as text.
  public var description: String { list + (section.map { "/" + $0 } ?? slice.map { "@" + $0 } ?? "") }

  /// Compares names by their bytes.
  public static func == (left: Target, right: Target) -> Bool {
    Key(left.list) == Key(right.list) && left.part == right.part
  }

  /// Hashes names by their bytes.
  public func hash(into hasher: inout Hasher) {
    hasher.combine(Key(list))
    hasher.combine(part)
  }

  /// How the name begins of a query that the store keeps by its definition.
  package static let automaticQueryPrefix: String = "listdb.query."
  /// Such a query is no list of the user's, so it is left out wherever all lists are meant.
  package var isAutomaticQuery: Bool { list.utf8.starts(with: Self.automaticQueryPrefix.utf8) }

  /// Whoever has an automatic query open relies on its being what they asked for, and a list of such a name would be hidden.
  package func refuseAutomaticQueryName() throws {
    guard isAutomaticQuery else { return }
    throw ListDBError(.invalidInput, "\(quoted(list)) is a name for the queries that the store keeps by itself")
  }

  static func isSeparator(_ byte: UInt8) -> Bool { byte == UInt8(ascii: "/") || byte == UInt8(ascii: "@") }

  /// The same sort of target in the same place, under another name.
  package func named(_ name: String) throws -> Target {
    switch part {
    case .whole:
      try Limits.check(listName: name)
      return Target(list: name)
    case .section:
      try Limits.check(name: name, "section id", mayBeEmpty: true)
      return Target(list: list, section: name)
    case .slice:
      try Limits.check(name: name, "slice name")
      return Target(list: list, slice: name)
    }
  }

  package var missing: ListDBError {
    let detail: String =
      section.map { "section \(quoted($0)) in list" } ?? slice.map { "slice \(quoted($0)) in list" } ?? "list"
    return ListDBError(.notFound, "there is no \(detail) \(quoted(list))")
  }
}

/// A ``Target``, its text, or a typed list. Where a list is asked for, it must be a whole one.
public protocol TargetConvertible: Sendable {
  /// The list, section or slice that it stands for.
  var target: Target { get }
}

extension Target: TargetConvertible {
  /// The target itself.
  public var target: Target { self }
}

extension String: TargetConvertible {
  /// The target that this is the text of.
  public var target: Target { Target(self) }
}

extension TargetConvertible {
  /// The list's name, for what only a whole list takes.
  package func wholeList() throws -> String {
    let target: Target = target
    if !target.isList { try Limits.check(listName: target.description) }
    return target.list
  }
}

/// What a target names within its list.
package enum Part: Hashable, Sendable {
  case whole
  case section(Key)
  case slice(Key)
}

/// An item of a target, by index or by id.
public enum ItemReference: Sendable {
  /// The item at this index of the target.
  case index(Int)
  /// The item with this id.
  case id(String)
}

/// Where an inserted or moved item goes.
public enum Position: Sendable {
  /// The index that the item has afterwards. It takes the level of the item that it pushes down.
  case index(Int)
  /// After the target's last item: at the end of a list or section, at the top level.
  case end
  /// Just before the item with this id, as its sibling.
  case before(String)
  /// Just after the item with this id and all its descendants, as its next sibling.
  case after(String)
  /// As the last child of the item with this id.
  case under(String)
}

/// What an insertion does with an id that the list already has.
public enum ExistingItemPolicy: String, Sendable, CaseIterable {
  /// Throw ``ListDBError/Code/duplicateID``.
  case fail
  /// Leave the stored item as it is.
  case skip
  /// Replace the stored item's value, where it stands.
  case update
}

/// Reads `A..<B` or `A..B`, which mean the same.
package func parseRange(_ text: String) -> Range<Int>? {
  let bytes: [UInt8] = Array(text.utf8)
  guard let dot = bytes.firstIndex(of: UInt8(ascii: ".")), bytes[dot...].starts(with: "..".utf8) else { return nil }
  let rest: ArraySlice<UInt8> = bytes[dot...].dropFirst(bytes[dot...].starts(with: "..<".utf8) ? 3 : 2)
  guard let lower = Int(String(decoding: bytes[..<dot], as: UTF8.self)),
    let upper = Int(String(decoding: rest, as: UTF8.self)), 0 <= lower, lower <= upper
  else { return nil }
  return lower..<upper
}
