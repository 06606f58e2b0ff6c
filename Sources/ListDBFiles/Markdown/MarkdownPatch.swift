/// Makes a Markdown file show a list, and keeps every byte that need not change.
///
/// In each section and item, the most items that are still in order stay on their lines. Any other is written beside its previous
/// sibling, with the marker and indentation that are in use there.
struct MarkdownPatch {
  private typealias Block = MarkdownDocument.Block
  private typealias Line = ArraySlice<UInt8>

  /// An item that is wanted, with the lines that the file has for it and what those stand for.
  private final class Node {
    let item: MarkdownItem
    let source: (block: Block, item: MarkdownItem)?
    var children: [Node] = []

    init(_ item: MarkdownItem, source: (block: Block, item: MarkdownItem)?) {
      (self.item, self.source) = (item, source)
    }
  }

  private let document: MarkdownDocument
  private let ending: Line
  private(set) var output: [UInt8] = []
  /// What the output should read as.
  private(set) var items: [MarkdownItem] = []
  /// It follows the output, as the writer's does.
  private var parser: MarkdownBlocks = .init()
  private var isAfterBlank: Bool = true
  private var needsBlank: Bool = false

  /// `read` has the items that the file stands for, with their ids. Those at the list's indices `afresh` do not keep their lines.
  init(_ document: MarkdownDocument, read: ItemSpool, toShow list: Listing, isWholeList: Bool, afresh: Set<Int>) throws
  {
    self.document = document
    ending = document.endings.first { !$0.isEmpty } ?? [.lineFeed]
    var sources: [Key: (block: Block, item: MarkdownItem)] = [:]
    for (position, block) in document.items.enumerated() {
      let item: NewItem = try read.item(at: position)
      sources[Key(item.id ?? "")] = (block, MarkdownItem(item.value))
    }
    if !afresh.isEmpty { try list.visit { if afresh.contains($0.index) { sources[Key($0.id)] = nil } } }
    var sections: ArraySlice<SectionInfo> = list.sections[...]
    let preamble: Range<Int> =
      !isWholeList ? 0..<list.count : sections.first?.id == "" ? sections.removeFirst().range : 0..<0
    var unused: [Key: Int] = .init(zip(document.headings.map(\.id), 1..<document.sections.count)) { $1 }
    let own: [Int?] = sections.map { unused.removeValue(forKey: $0.heading.id) }
    var (removed, last): (Set<Int>, Int) = (Set(unused.values), 0)
    try write(document.sections[0].pieces, showing: trees(of: list, at: preamble, from: sources))
    for (section, own) in zip(sections, own) {
      // A new section that stands where one has gone is that, renamed.
      let rank: Int? = own ?? removed.remove(last + 1)
      let old: MarkdownHeader? = rank.map { document.headings[$0 - 1].header }
      var header: MarkdownHeader = .init(section.heading)
      if let old, !MarkdownHeader.isOurs(section.header) { header.level = old.level }
      try writeProse(of: &removed, after: last)
      needsBlank = needsBlank || rank != last + 1
      if let rank, old?.title == header.title, old?.level == header.level {
        for number in document.sections[rank].lines { put(line: number) }
      } else {
        for line in try rendered({ try $0.add(heading: header.title, level: header.level) }) { put(line) }
      }
      try write(
        rank.map { document.sections[$0].pieces } ?? [], showing: trees(of: list, at: section.range, from: sources))
      last = rank ?? last
    }
    try writeProse(of: &removed, after: last)
    if document.endings.last?.isEmpty == true { output.removeLast(min(output.count, ending.count)) }
  }

  private mutating func trees(
    of list: Listing, at range: Range<Int>, from sources: [Key: (block: Block, item: MarkdownItem)]
  ) throws -> [Node] {
    var placement: MarkdownPlacement = try .init { visit in try list.visit(at: range) { try visit($0.record) } }
    var (roots, ancestors): ([Node], [Node]) = ([], [])
    try list.visit(at: range) { stored in
      let node: Node = .init(placement.item(for: stored.record), source: sources[Key(stored.id)])
      while let last = ancestors.last,
        last.item.depth >= node.item.depth || ancestors.count == MarkdownBlocks.depthLimit
      { ancestors.removeLast() }
      if let parent = ancestors.last { parent.children.append(node) } else { roots.append(node) }
      items.append(MarkdownItem(text: node.item.text, done: node.item.done, depth: ancestors.count))
      ancestors.append(node)
    }
    return roots
  }

  /// The sections that have been removed leave whatever they had besides their headings and items.
  private mutating func writeProse(of removed: inout Set<Int>, after rank: Int) throws {
    var next: Int = rank + 1
    while removed.remove(next) != nil {
      needsBlank = true
      for case .line(let number) in document.sections[next].pieces
      where !(isAfterBlank && document.lines[number].isBlank) { put(line: number) }
      next += 1
    }
  }

  /// Writes the contents of a section or, with a `margin`, of an item, whose lines move by `shift` columns.
  private mutating func write(
    _ pieces: [MarkdownDocument.Piece], showing children: [Node], margin: Int = 0, shift: Int = 0
  ) throws {
    let blocks: [Block] = pieces.compactMap(\.block)
    let ranks: [ObjectIdentifier: Int] = .init(zip(blocks.map(ObjectIdentifier.init), 0...)) { $1 }
    func rank(of node: Node) -> Int { node.source.flatMap { ranks[ObjectIdentifier($0.block)] } ?? -1 }
    let staying: Set<Int> = .init(longestIncreasingSubsequence(of: children.map(rank).filter { $0 >= 0 }))
    let isLoose: Bool = blocks.contains { $0.gap != nil } && !blocks.contains { $0.gap?.isEmpty == true }
    // A prefix is an item's indentation and marker. These are of the first item of the list in hand, and of the last one written in it.
    var (unwritten, firstPrefix, lastPrefix): (ArraySlice<Node>, Line?, Line?) = (children[...], nil, nil)
    func writeItems(around block: Block?) throws {
      while let node = unwritten.first, node.source?.block === block || !staying.contains(rank(of: node)) {
        let ownPrefix: Line? =
          node.source?.block === block ? block.map { document.start(of: $0).shifted(by: shift) } : nil
        if lastPrefix != nil, ownPrefix != nil, let gap = block?.gap {
          for number in gap { put(line: number) }
        } else if lastPrefix != nil && isLoose {
          put([])
        }
        let newPrefix: Line =
          repeatElement(.space, count: margin) + Array((node.item.number == nil ? "- " : "1. ").utf8)[...]
        // Only a list's first number shows, so an item that has become the first takes that.
        let keepsOwn: Bool = lastPrefix != nil || ownPrefix?.number == nil || firstPrefix?.number == nil
        let start: Line = (keepsOwn ? ownPrefix : nil) ?? lastPrefix?.startOfNext ?? firstPrefix ?? newPrefix
        // Open HTML or code would take the item in, and so would a paragraph one that has no text or is not numbered 1.
        let isBare: Bool = ownPrefix == nil && node.item.text.isEmpty && node.item.done == nil
        if ownPrefix?.isEmpty != true, try parser.trying(start + Array((isBare ? "" : " x").utf8)).opened.isEmpty {
          put(parser.closer.map { repeatElement(.space, count: margin) + $0[...] } ?? [])
        }
        try write(unwritten.removeFirst(), start: start, shift: shift)
        lastPrefix = start
      }
    }
    let end: Int =
      pieces.lastIndex { if case .line(let number) = $0 { !document.lines[number].isBlank } else { true } } ?? -1
    for position in 0...pieces.count {
      if blocks.isEmpty && position == end + 1 && !unwritten.isEmpty {
        needsBlank = margin == 0
        try writeItems(around: nil)
        needsBlank = margin == 0
      }
      switch pieces.dropFirst(position).first {
      case .line(let number):
        // Text that follows a list must not run on from its last item.
        if firstPrefix != nil, try parser.trying(Array(document.lines[number].shifted(by: shift))).role == .continuation
        {
          put([])
        }
        put(line: number, shift: shift)
        (firstPrefix, lastPrefix) = (nil, nil)
      case .item(let block):
        firstPrefix = firstPrefix ?? document.start(of: block).shifted(by: shift)
        if staying.isEmpty || staying.contains(ranks[ObjectIdentifier(block)] ?? -1) { try writeItems(around: block) }
      case nil: break
      }
    }
  }

  private mutating func write(_ node: Node, start: Line, shift outer: Int) throws {
    var (new, after): (MarkdownItem, [String]) = (node.item.content, [])
    var (pieces, shift): ([MarkdownDocument.Piece], Int) = (node.source?.block.pieces ?? [], outer)
    let old: MarkdownItem? = node.source?.item
    // A marker that is alone on its line has no space behind it.
    let spaced: Line = start.last?.isJSONSpace == true ? start : start + [.space]
    if let block = node.source?.block, !block.lines.isEmpty { shift = start.width - document.start(of: block).width }
    let hasSameBody: Bool = old?.body == new.body && old?.after == new.after
    if let block = node.source?.block, hasSameBody, old?.text == new.text,
      old?.done == new.done || (block.hasBox && new.done != nil)
    {
      for number in block.lines {
        var text: Line = document.lines[number].dropFirst(document.start(of: block).count)
        if old?.done != new.done, let box = text.firstIndex(of: .openBracket) {
          text[box + 1] = new.done == true ? UInt8(ascii: "x") : .space
        }
        put(start + text, endedAs: number)
      }
    } else {
      // A body that shares the first line, or that makes a table of the text, is written again with it.
      let keepsBody: Bool =
        hasSameBody && old?.text != "" && new.text != "" && TextLines(new.body).peek?.isTableRule != true
      pieces =
        keepsBody
        ? Array(pieces.dropFirst(node.source?.block.continuationCount ?? 0)) : pieces.filter { $0.block != nil }
      (new.body, new.after, after) = keepsBody ? ("", [], []) : (new.body, [], new.after)
      for (number, line) in try rendered({ try $0.add(new) }).enumerated() {
        put(number == 0 ? spaced + line.dropFirst(2) : line.shifted(by: spaced.width - 2))
      }
    }
    try write(pieces, showing: node.children, margin: spaced.width, shift: shift)
    guard !after.isEmpty else { return }
    for line in try rendered({ try $0.add(MarkdownItem(text: "x", after: after)) }).dropFirst() {
      put(line.shifted(by: spaced.width - 2))
    }
  }

  private func rendered(_ add: (inout MarkdownWriter) throws -> Void) throws -> [Line] {
    var bytes: [UInt8] = []
    var writer: MarkdownWriter = .init { bytes += $0 }
    try add(&writer)
    try writer.finish()
    return bytes.dropLast().split(separator: .lineFeed, omittingEmptySubsequences: false)
  }

  private mutating func put(line number: Int, shift: Int = 0) {
    put(document.lines[number].shifted(by: shift), endedAs: number)
  }

  private mutating func put(_ line: Line, endedAs number: Int? = nil) {
    if exchange(&needsBlank, with: false) && !isAfterBlank && !line.isBlank { put([]) }
    _ = try? parser.read(Array(line))
    output += line
    output += number.map { document.endings[$0] }.flatMap { $0.isEmpty ? nil : $0 } ?? ending
    isAfterBlank = line.isBlank
  }
}

extension ArraySlice<UInt8> {
  fileprivate var isBlank: Bool { allSatisfy(\.isJSONSpace) }
  /// In columns, with a tab stop every four.
  fileprivate var width: Int { reduce(0) { $1 == .tab ? $0 + 4 - $0 % 4 : $0 + 1 } }
  fileprivate var number: Int? { ListMarker(drop(while: \.isJSONSpace))?.number }

  /// How the item after one that starts like this does.
  fileprivate var startOfNext: Self {
    let margin: Self = prefix(while: \.isJSONSpace)
    let rest: Self = self[margin.endIndex...].drop(while: \.isDigit) + (last?.isJSONSpace == true ? [] : [.space])
    return margin + Array((number.map { "\($0 + 1)" } ?? "").utf8) + rest
  }

  fileprivate func shifted(by columns: Int) -> Self {
    guard columns != 0, !isBlank, case let margin = prefix(while: \.isJSONSpace) else { return self }
    let width: Int = Swift.max(0, margin.width + columns)
    let tabs: Int = margin.first == .tab ? width / 4 : 0
    return Self(repeating: .tab, count: tabs) + repeatElement(.space, count: width - 4 * tabs)
      + self[margin.endIndex...]
  }
}
