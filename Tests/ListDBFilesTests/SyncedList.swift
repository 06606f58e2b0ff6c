import ListDB
import Testing

@testable import ListDBTestHarness

/// The list `l` of a store, and a file that it is synced with.
struct SyncedList {
  let sandbox = try! Sandbox()
  let store: ListStore
  let name: String

  /// Syncs once, after writing `text` or adding `items`.
  init(_ name: String, text: String? = nil, items: [NewItem] = []) throws {
    (self.name, store) = (name, try sandbox.store())
    if let text { try write(text) } else { try store.write { try $0.insert(items, intoSectionsOf: "l") } }
    try sync()
  }

  var text: String { String(decoding: sandbox.bytes(name), as: UTF8.self) }
  var items: [StoredItem] { try! store.read { try $0.exists("l") ? $0.items(in: "l") : [] } }
  var values: [String] { items.map(\.value.text) }

  /// The ids, each with a dot for each level, and behind its section if that has a name.
  var shape: String {
    items.map { ($0.section.isEmpty ? "" : $0.section + "/") + String(repeating: ".", count: $0.depth) + $0.id }.joined(
      separator: " ")
  }

  func write(_ text: String) throws { try sandbox.write(name, text.utf8) }

  func replace(_ old: String, with new: String) throws {
    try #require(text.contains(old), "\(text)")
    try write(text.replacing(old, with: new))
  }

  func id(of text: String) -> String {
    items.first { ($0.value["text"] ?? $0.value["title"] ?? $0.value).string == text }!.id
  }

  @discardableResult
  func sync(_ target: Target = "l", _ adjust: (inout SyncOptions) -> Void = { _ in }) throws -> SyncReport {
    var options = SyncOptions()
    adjust(&options)
    return try store.sync(target, withFileAt: sandbox.path(name), options: options)
  }

  /// Syncs, and checks that doing so again changes nothing, even if the file has to be read.
  @discardableResult
  func settle(preferring side: SyncSide? = nil, at location: SourceLocation = #_sourceLocation) throws -> SyncReport {
    let report = try sync { $0.preference = side }
    let settled = text
    for text in [settled + "\n", settled] {
      try write(text)
      let again = try sync()
      #expect(!again.receipt.changed && !again.wroteFile, "\(settled)", sourceLocation: location)
    }
    return report
  }

  /// The message of a conflict, which must leave both sides as they are.
  func conflict(at location: SourceLocation = #_sourceLocation) -> String {
    let before = (text, store.revision)
    let error = failure { try sync() }
    #expect(
      error?.code == .conflict && before == (text, store.revision), "\(String(describing: error))",
      sourceLocation: location)
    return error?.message ?? ""
  }
}

/// The items of a shape such as `a .b s/c`, each with its id as its value.
func items(shaped shape: String) -> [NewItem] {
  var ancestors: [String] = []
  return shape.split(separator: " ").map { word in
    let (section, rest) = (word.contains("/") ? word.prefix { $0 != "/" } : "", word.split(separator: "/").last!)
    let id = String(rest.drop { $0 == "." })
    ancestors = ancestors.prefix(rest.count - id.count) + [id]
    var item = NewItem(id: id, section: String(section), parent: ancestors.dropLast().last, value: JSON(string: id))
    if item.parent == nil { item.depth = 0 }
    return item
  }
}

/// The JSON Lines of such a shape.
func lines(shaped shape: String) -> String {
  items(shaped: shape).map {
    let parent = $0.parent.map(JSON.init(string:)) ?? .null
    return
      (["id": JSON(string: $0.id!), "parent": parent, "section": JSON(string: $0.section!), "value": $0.value] as JSON)
      .text + "\n"
  }.joined()
}
