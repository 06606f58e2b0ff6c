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

  var hash: Int { "\(level) \(title) \(links)".lastingHash }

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

extension ImportedItems {
  /// The sections that a file declares, as Markdown does with headings.
  func declaredSections() throws -> [Key] {
    let hasPreamble: Bool = try !headings.isEmpty && count > 0 && item(at: 0).section == ""
    return (hasPreamble ? [Key("")] : []) + headings.map(\.id)
  }

  /// Puts headings and link definitions into the sections' headers. Items that stay in the list may need the definitions that it has,
  /// so `keepingLinks` adds to those. `name` gives the section for a heading, or `nil` to pass it over.
  func decorateSections(
    with editor: ListEditor, keepingLinks: Bool, name: (Key, MarkdownHeader) -> Key? = { id, _ in id }
  ) throws {
    guard format == .markdown else { return }
    var headers: [(id: Key, header: MarkdownHeader)] = headings.compactMap { id, header, _ in
      name(id, header).map { ($0, header) }
    }
    // Where the items above the first heading went.
    let top: Int? = headings.isEmpty ? editor.layout.sections.indices.last : editor.layout.position(ofSection: Key(""))
    if let top, case let heading = editor.layout.sections[top].heading {
      var header: MarkdownHeader = .init(heading)
      if exchange(&header.links, with: links) != links, name(heading.id, header) != nil {
        headers.append((heading.id, header))
      }
    }
    for (id, new) in headers where editor.layout.position(ofSection: id) != nil {
      try editor.updateSection(id) { stored in
        guard MarkdownHeader.isOurs(stored.header) else { return }
        var header: MarkdownHeader = new
        let kept: [String] = keepingLinks ? MarkdownHeader(stored).links : []
        let known: Set<String> = Set(kept)
        header.links = kept + new.links.filter { !known.contains($0) }
        stored.header = header.value(for: id)
      }
    }
  }
}
