/// A list item of Markdown, and the value that stands for it. A key is left out of the value unless it is needed.
struct MarkdownItem: Equatable {
  static let keys: [String] = [
    "text", "done", "depth", "number", "keepsNumber", "body", "after", "loose", "newList",
  ]

  /// The first paragraph.
  var text: String = ""
  var done: Bool?
  /// How many items it is nested in. Only a value that version 1 imported has this; any other item has a parent instead.
  var depth: Int = 0
  /// The number of a numbered item, as it was written.
  var number: Int?
  /// Whether that number means something, and does not just count the items from 1. Version 1 did not tell the two apart.
  var keepsNumber: Bool = false
  /// The Markdown between the first paragraph and the first nested list.
  var body: String = ""
  /// The Markdown that follows each of the nested lists.
  var after: [String] = []
  /// Whether a blank line comes before it, which makes a list render with space between its items.
  var isLoose: Bool = false
  /// Whether it starts a list of its own, where it would otherwise join the one before.
  var startsNewList: Bool = false

  var value: JSON {
    [
      "text": JSON(string: text), "done": done.map(JSON.init(bool:)),
      "number": number.map(JSON.init(int:)), "keepsNumber": keepsNumber ? true : nil,
      "body": body.isEmpty ? nil : JSON(string: body),
      "after": after.isEmpty ? nil : JSON(elements: after.map(JSON.init(string:))), "loose": isLoose ? true : nil,
      "newList": startsNewList ? true : nil,
    ]
  }

  /// The item without what only arranges it on the page.
  var content: MarkdownItem { .init(text: text, done: done, body: body, after: after) }

  /// Its value in a list that has an example: a string among strings, and with a `title` among an app's values that have one.
  func value(like example: JSON?) -> JSON {
    guard let example, example["text"] == nil else { return value }
    if example.firstByte != .openBrace && content == MarkdownItem(text: text) { return JSON(string: text) }
    guard example["title"]?.string != nil, content == MarkdownItem(text: text, done: done) else { return value }
    return ["title": JSON(string: text), "done": done.map(JSON.init(bool:))]
  }

  /// A stored value with what has changed from `old`, which is how it was shown, to this. Its other fields stay.
  func merged(over stored: JSON, shownAs old: MarkdownItem) throws -> JSON {
    let isOurs: Bool = stored["text"]?.string != nil
    guard isOurs ? value != old.value : content != old.content else { return stored }
    if stored.string == nil && !isOurs && stored["title"]?.string == nil && text != old.text {
      // It has no text, and was shown as JSON.
      return try JSON(parsing: text)
    }
    guard stored.firstByte == .openBrace else { return value(like: stored) }
    let (before, after): (JSON, JSON) = isOurs ? (old.value, value) : (old.content.value, content.value)
    let changes: [(key: String, value: JSON?)] = try Self.keys.filter { before[$0] != after[$0] }.map { key in
      guard isOurs || key == "text" || stored[key]?.nonNull == nil || stored[key] == before[key] else {
        throw ListDBError(.invalidInput, "this would overwrite the field \(quoted(key)), which the file does not show")
      }
      return (key == "text" && !isOurs && stored["title"]?.string != nil ? "title" : key, after[key] ?? .null)
    }
    return stored.merging(JSON(members: changes))
  }
}

extension MarkdownItem {
  /// What Markdown shows of any value.
  init(_ value: JSON) {
    let own: String? = value["text"]?.string
    self.init(text: value.string ?? own ?? value["title"]?.string ?? value.text)
    // In a value without a `text`, keys such as `number` and `body` mean something else.
    let isOurs: Bool = own != nil
    for (key, field) in value.members ?? [] {
      switch key {
      case "done": done = field.bool
      case "depth": depth = max(0, field.int ?? 0)
      case "number" where isOurs: number = field.int.flatMap { ListMarker.numbers.contains($0) ? $0 : nil }
      case "body" where isOurs: body = field.string ?? ""
      case "after" where isOurs: after = field.elements?.map { $0.string ?? "" } ?? []
      case "loose" where isOurs: isLoose = field.bool == true
      case "newList" where isOurs: startsNewList = field.bool == true
      default: break
      }
    }
    keepsNumber = number != nil && value.hasNumberOfItsOwn
  }
}

extension JSON {
  /// Whether this is what a Markdown import makes of an item: an object with a string `text`, and no foreign key.
  package var isMarkdownItem: Bool {
    guard let members, members.allSatisfy({ MarkdownItem.keys.contains($0.key) }) else { return false }
    return members.last { $0.key == "text" }?.value.firstByte == .quote
  }

  /// Whether a Markdown item's number is to be shown as it is, wherever the item stands.
  package var hasNumberOfItsOwn: Bool { isLegacy || self["keepsNumber"] == true }

  /// Whether this is an app's own value, of which Markdown can show only a part.
  var isForeignToMarkdown: Bool { firstByte != .quote && !isMarkdownItem }
}
