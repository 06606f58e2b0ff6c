/// A list described as runs of an original list and runs of known items, so that editing it costs O(log edits)
/// however long the list is. The runs are the nodes of a treap keyed by position.
///
/// It does not use ``WeightedOrder``, whose parent links and positions it has no need of: every delivered commit
/// builds one of these.
package struct PieceTable: Sendable {
  package struct Piece: Sendable {
    /// Where the run stood in the original list, or `nil` if it was put here by an edit.
    package var origin: Int?
    /// Where its items begin in the owner's array of known items, or `nil` if they are not there.
    package var known: Int?
    package var length: Int

    package init(origin: Int?, known: Int?, length: Int) {
      self.origin = origin
      self.known = known
      self.length = length
    }

    /// Items of which nothing is known but their number.
    package static func unknown(length: Int) -> Piece { Piece(origin: nil, known: nil, length: length) }

    package func dropFirst(_ count: Int) -> Piece {
      Piece(origin: origin.map { $0 + count }, known: known.map { $0 + count }, length: length - count)
    }
  }

  private struct Node {
    var piece: Piece
    var total: Int
    let priority: UInt64
    var left: Int = -1
    var right: Int = -1
  }

  private var nodes: [Node] = []
  private var root: Int = -1
  private var random: UInt64 = hashSeed | 1

  package init(count: Int) {
    nodes.reserveCapacity(4)
    if count > 0 { root = makeNode(Piece(origin: 0, known: nil, length: count)) }
  }

  package var pieces: [Piece] {
    var pieces: [Piece] = []
    collect(root, into: &pieces)
    return pieces
  }

  /// The pieces that cover some indices, cut to fit.
  package func pieces(in range: Range<Int>) -> [Piece] {
    var pieces: [Piece] = []
    func visit(_ index: Int, start: Int) {
      guard index >= 0, range.overlaps(start..<start + nodes[index].total) else { return }
      let node: Node = nodes[index]
      let own: Range<Int> = (0..<node.piece.length).shifted(by: start + total(node.left))
      visit(node.left, start: start)
      if own.overlaps(range) {
        pieces.append(node.piece.dropFirst(max(0, range.lowerBound - own.lowerBound)))
        pieces[pieces.count - 1].length = own.clamped(to: range).count
      }
      visit(node.right, start: own.upperBound)
    }
    visit(root, start: 0)
    return pieces
  }

  package mutating func remove(_ range: Range<Int>) -> [Piece] {
    let (before, rest): (Int, Int) = split(root, at: range.lowerBound)
    let (middle, after): (Int, Int) = split(rest, at: range.count)
    root = join(before, after)
    assertInvariants()
    var pieces: [Piece] = []
    collect(middle, into: &pieces)
    return pieces
  }

  package mutating func insert(_ pieces: [Piece], at index: Int) {
    var (before, after): (Int, Int) = split(root, at: index)
    for piece in pieces where piece.length > 0 { before = join(before, makeNode(piece)) }
    root = join(before, after)
    assertInvariants()
  }

  /// The first invariant that does not hold, if any. O(pieces).
  var brokenInvariant: String? { brokenInvariant(under: root, priorityLimit: .max) }

  private func brokenInvariant(under index: Int, priorityLimit: UInt64) -> String? {
    guard index >= 0 else { return nil }
    let node: Node = nodes[index]
    if node.piece.length <= 0 { return "piece \(index) is empty" }
    if node.priority > priorityLimit { return "piece \(index) outranks its parent" }
    if node.total != total(node.left) + node.piece.length + total(node.right) {
      return "piece \(index) has the wrong total"
    }
    return brokenInvariant(under: node.left, priorityLimit: node.priority)
      ?? brokenInvariant(under: node.right, priorityLimit: node.priority)
  }

  /// Only small tables are checked, so that an edit costs O(log n) in a debug build too.
  private func assertInvariants() { assert(nodes.count > 16 || brokenInvariant == nil, brokenInvariant ?? "") }

  private func collect(_ node: Int, into pieces: inout [Piece]) {
    guard node >= 0 else { return }
    collect(nodes[node].left, into: &pieces)
    pieces.append(nodes[node].piece)
    collect(nodes[node].right, into: &pieces)
  }

  private mutating func makeNode(_ piece: Piece) -> Int {
    random ^= random << 13
    random ^= random >> 7
    random ^= random << 17
    nodes.append(Node(piece: piece, total: piece.length, priority: random))
    return nodes.count - 1
  }

  private func total(_ node: Int) -> Int { node < 0 ? 0 : nodes[node].total }

  private mutating func link(_ node: Int, left: Int, right: Int) -> Int {
    nodes[node].left = left
    nodes[node].right = right
    nodes[node].total = total(left) + nodes[node].piece.length + total(right)
    return node
  }

  private mutating func split(_ tree: Int, at index: Int) -> (Int, Int) {
    var cutOff: Piece?
    let (before, after): (Int, Int) = split(tree, at: index, cutOff: &cutOff)
    // The second half of a piece that was cut joins from the top, with a priority of its own, to keep the balance.
    guard let cutOff else { return (before, after) }
    return (before, join(makeNode(cutOff), after))
  }

  private mutating func split(_ node: Int, at index: Int, cutOff: inout Piece?) -> (Int, Int) {
    guard node >= 0 else { return (-1, -1) }
    let current: Node = nodes[node]
    let offset: Int = index - total(current.left)
    if offset <= 0 {
      let (before, after): (Int, Int) = split(current.left, at: index, cutOff: &cutOff)
      return (before, link(node, left: after, right: current.right))
    }
    if offset >= current.piece.length {
      let (before, after): (Int, Int) = split(current.right, at: offset - current.piece.length, cutOff: &cutOff)
      return (link(node, left: current.left, right: before), after)
    }
    cutOff = current.piece.dropFirst(offset)
    nodes[node].piece.length = offset
    return (link(node, left: current.left, right: -1), current.right)
  }

  private mutating func join(_ first: Int, _ second: Int) -> Int {
    guard first >= 0 && second >= 0 else { return max(first, second) }
    if nodes[first].priority > nodes[second].priority {
      return link(first, left: nodes[first].left, right: join(nodes[first].right, second))
    }
    return link(second, left: join(first, nodes[second].left), right: nodes[second].right)
  }
}
