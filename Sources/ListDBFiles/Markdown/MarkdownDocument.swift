/// A Markdown file's own lines, and the item or section that each is in.
struct MarkdownDocument {
  /// An item with all that is nested in it, or a section.
  final class Block {
    /// An item's first line, unless it starts on its parent's. A section's heading.
    var lines: Range<Int> = 0..<0
    /// What follows that.
    var pieces: [Piece] = []
    /// The blank lines between an item and a sibling just above it. It is `nil` if there is no such sibling.
    var gap: Range<Int>?
    var hasBox: Bool = false
    /// How many of its pieces go on with its first paragraph.
    var continuationCount: Int = 0
  }

  enum Piece {
    case line(Int)
    case item(Block)

    var block: Block? { if case .item(let block) = self { block } else { nil } }
  }

  /// Each without its ending, which is in `endings`.
  private(set) var lines: [ArraySlice<UInt8>] = []
  private(set) var endings: [ArraySlice<UInt8>] = []
  /// In the order of the file's items.
  private(set) var items: [Block] = []
  /// The first is what comes above the first heading.
  private(set) var sections: [Block] = [Block()]
  /// Those that start the others, with their lines counted from 1.
  let headings: [(id: Key, header: MarkdownHeader, lines: ClosedRange<Int>)]

  init(_ text: [UInt8], headings: [(id: Key, header: MarkdownHeader, lines: ClosedRange<Int>)]) throws {
    self.headings = headings
    var rest: ArraySlice<UInt8> = text[...]
    while !rest.isEmpty {
      lines.append(rest.prefix { !$0.isLineEnd })
      rest.removeFirst(lines[lines.count - 1].count)
      endings.append(rest.prefix(rest.starts(with: "\r\n".utf8) ? 2 : 1))
      rest.removeFirst(endings[endings.count - 1].count)
    }
    let first: Int = try MarkdownImport.linesAfterFrontMatter(in: ByteReader(bytes: text)).startIndex
    var (blocks, open, headings): (MarkdownBlocks, [Block], ArraySlice<ClosedRange<Int>>) = (
      .init(), sections, headings.map(\.lines)[...]
    )
    // The lines before this have their places. Blank ones wait for the next that shows where they belong.
    var placed: Int = 0
    for number in first..<lines.count {
      let line: MarkdownBlocks.Line = try blocks.read(Array(lines[number]))
      guard line.role != .gap, number >= placed else { continue }
      open.removeLast(open.count - 1 - line.kept)
      let (container, blanks): (Block, Range<Int>) = (open[line.kept], exchange(&placed, with: number + 1)..<number)
      let followsSibling: Bool = !line.opened.isEmpty && container.pieces.last?.block != nil
      if !followsSibling { container.pieces += blanks.map(Piece.line) }
      if headings.first?.lowerBound == number + 1 {
        open = [Block()]
        (open[0].lines, placed) = (number..<headings[headings.startIndex].upperBound, headings.removeFirst().upperBound)
        sections += open
      } else if line.opened.isEmpty {
        if line.role == .continuation && container.continuationCount == container.pieces.count {
          container.continuationCount += 1
        }
        container.pieces.append(.line(number))
      }
      for rank in line.opened.indices {
        let block: Block = .init()
        if rank == 0 {
          (block.lines, block.gap, block.hasBox) = (
            number..<number + 1, followsSibling ? blanks : nil, line.done != nil
          )
        }
        open[open.count - 1].pieces.append(.item(block))
        open.append(block)
        items.append(block)
      }
    }
    open[0].pieces += (placed..<lines.count).map(Piece.line)
  }

  /// An item's indentation, its marker and the space behind that.
  func start(of block: Block) -> ArraySlice<UInt8> {
    guard let line = block.lines.first.map({ lines[$0] }), case let text = line.drop(while: \.isJSONSpace),
      let marker = ListMarker(text)
    else { return [] }
    let spaces: ArraySlice<UInt8> = text.dropFirst(marker.length).prefix(while: \.isJSONSpace)
    return line[..<(spaces.count > 4 ? spaces.startIndex + 1 : spaces.endIndex)]
  }
}
