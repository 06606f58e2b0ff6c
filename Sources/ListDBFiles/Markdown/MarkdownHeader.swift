/// What a section's header keeps of a Markdown file.
struct MarkdownHeader: Equatable {
  var title: String
  var level: Int = 2
  /// The definitions, such as `[name]: address`, that links in any of the file's items may refer to.
  var links: [String] = []

  /// The header of a section, which needs none if its id says it all.
  func value(for id: Key) -> JSON? {
    guard Key(title) != id || level != 2 || !links.isEmpty else { return nil }
    let definitions: JSON? = links.isEmpty ? nil : JSON(elements: links.map(JSON.init(string:)))
    return ["title": JSON(string: title), "level": JSON(int: level), "links": definitions]
  }

  /// Whether a header is one that an import may change: none, or one without anything of an app's own.
  static func isOurs(_ header: JSON?) -> Bool {
    guard let header else { return true }
    return header["level"] != nil && header.members?.count { $0.key != "links" } == 2
  }
}

extension MarkdownHeader {
  /// What Markdown shows of any section.
  init(_ section: Heading) {
    let level: Int? = section.header?["level"]?.int
    let header: JSON? = level == nil ? nil : section.header
    self.init(
      title: header?["title"]?.string ?? section.id.text, level: level ?? 2,
      links: header?["links"]?.elements?.compactMap(\.string) ?? [])
  }
}
