/// What a ``ModelEncoder`` has been given of one value. A model may fill its containers in any order, so they are kept
/// as a tree until it has finished.
///
/// Its arrays are written for every field of every row. No access to them lasts across a call of a model's code, so they
/// need no checks for exclusivity.
final class EncoderOutput {
  enum Kind {
    /// It has been given nothing, and is written as an empty object.
    case unset
    case scalar
    case array
    case object
  }

  struct Node {
    var kind: Kind = .unset
    /// Where its key and, for a scalar, its value are in the output's text. An element has no key.
    var key: Range<Int> = 0..<0
    var scalar: Range<Int> = 0..<0
    var parent: Int = 0
    var depth: Int = 0
    /// Children are linked from the last to the first. 0, which is the root, ends the chain.
    var lastChild: Int = 0
    var previousSibling: Int = 0
    var childCount: Int = 0
    /// Whether it is a dictionary, whose keys no key style applies to.
    var keepsKeys: Bool = false
  }

  @exclusivity(unchecked) var scope: CodingScope
  /// The whole value comes first.
  @exclusivity(unchecked) var nodes: [Node] = []
  /// By node, the values that encoded themselves there and their codings, outermost first. They are noted only if this is set.
  @exclusivity(unchecked) var sources: [Int: [(value: any Encodable, scope: CodingScope)]]?
  /// By an object's node and a name, the nested containers that a model has asked for.
  @exclusivity(unchecked) var containers: [Int: [String: Int]] = [:]
  /// Keys and scalars as JSON, end to end.
  @exclusivity(unchecked) private var text: [UInt8] = []
  @exclusivity(unchecked) private var written: [UInt8] = []
  /// The children of the containers that are being written.
  @exclusivity(unchecked) private var pending: [Int] = []
  private var hasClash: Bool = false

  init(coding: ListCoding) { scope = CodingScope(coding) }

  /// Takes a new value in the place of the last.
  func record<Value: Encodable>(_ value: Value) throws {
    text.removeAll(keepingCapacity: true)
    nodes.removeAll(keepingCapacity: true)
    nodes.append(Node())
    (containers, hasClash) = ([:], false)
    func failure(_ cause: String) -> ListDBError {
      ListDBError(.invalidInput, "cannot encode \(Value.self) as JSON: \(cause)")
    }
    do {
      try ValueEncoder(output: self, node: 0).encode(value)
    } catch EncodingError.invalidValue(_, let context) {
      throw failure(explain(context.debugDescription, at: context.codingPath))
    } catch {
      throw (error as? ListDBError)?.code == .limitExceeded ? error : failure("\(error)")
    }
    if nodes[0].kind == .unset { throw failure("it encodes nothing") }
    if hasClash { throw failure("it encodes one value in two ways, such as both an object and an array") }
  }

  func makeNode(in parent: Int, named name: String?) -> Int {
    let start: Int = text.count
    if let name {
      JSONString.append(
        scope.isSnakeCase && !nodes[parent].keepsKeys ? SnakeCase.key(forName: name) : name, to: &text)
    }
    nodes.append(Node(key: start..<text.count, parent: parent, depth: nodes[parent].depth + 1))
    return nodes.count - 1
  }

  func attach(_ child: Int) {
    let parent: Int = nodes[child].parent
    nodes[child].previousSibling = exchange(&nodes[parent].lastChild, with: child)
    nodes[parent].childCount += 1
  }

  /// An optional that is `nil` is left out, and would be read back as its default.
  func addNullsForDefaults(to node: Int) throws {
    guard nodes[node].kind == .object else { return }
    let present: [String] = children(of: node).map(key)
    let keptKeys: Bool = exchange(&nodes[node].keepsKeys, with: true)
    defer { nodes[node].keepsKeys = keptKeys }
    for (key, _) in try scope.coding.defaults.get() where !present.contains(key) {
      ValueEncoder(output: self, node: node).add(key) { $0.encodeNil() }
    }
  }

  /// Forgets the value that was last begun there.
  func unset(_ node: Int) {
    (nodes[node].kind, nodes[node].lastChild, nodes[node].childCount, nodes[node].keepsKeys) = (.unset, 0, 0, false)
    containers[node] = nil
    _ = sources?[node]?.popLast()
  }

  func open(_ node: Int, as kind: Kind) {
    if nodes[node].kind != kind && nodes[node].kind != .unset { hasClash = true }
    nodes[node].kind = kind
  }

  @inline(__always)
  func setScalar(_ node: Int, _ append: (inout [UInt8]) -> Void) {
    let start: Int = text.count
    append(&text)
    open(node, as: .scalar)
    nodes[node].scalar = start..<text.count
  }

  /// In the order in which they were added.
  func children(of node: Int) -> [Int] {
    Array(sequence(first: nodes[node].lastChild) { self.nodes[$0].previousSibling }.prefix { $0 != 0 }.reversed())
  }

  func key(of node: Int) -> String { text.withUnsafeBufferPointer { JSONString.decode($0.part(nodes[node].key)) } }

  func path(to node: Int) -> [any CodingKey] {
    guard node > 0 else { return [] }
    let parent: Int = nodes[node].parent
    guard nodes[node].key.isEmpty else { return path(to: parent) + [AnyKey(stringValue: key(of: node))] }
    let isAttached: Bool = nodes[parent].lastChild >= node
    let position: Int? = isAttached ? children(of: parent).firstIndex(of: node) : nil
    return path(to: parent) + [AnyKey(intValue: position ?? nodes[parent].childCount)]
  }

  func json(of node: Int) throws -> JSON {
    written.removeAll(keepingCapacity: true)
    pending.removeAll(keepingCapacity: true)
    try text.withUnsafeBufferPointer { try write(node, from: $0) }
    return written.withUnsafeBufferPointer { JSON(trusted: $0) }
  }

  private func write(_ node: Int, from text: Bytes) throws {
    let kind: Kind = nodes[node].kind
    guard kind != .scalar else { return written.append(contentsOf: text.part(nodes[node].scalar)) }
    guard nodes[node].depth < Limits.valueDepth else { throw Limits.tooDeep }
    let first: Int = pending.count
    var child: Int = nodes[node].lastChild
    while child != 0 {
      pending.append(child)
      child = nodes[child].previousSibling
    }
    let end: Int = pending.count
    func key(_ node: Int) -> Bytes { text.part(nodes[node].key.dropFirst().dropLast()) }
    // The sort is stable, so the last value of a key comes first.
    pending.withUnsafeMutableBufferPointer { all in
      var children: UnsafeMutableBufferPointer<Int> = .init(rebasing: all[first...])
      if kind == .array { children.reverse() } else { children.sort { key($0).compare(key($1)) < 0 } }
    }
    written.append(kind == .array ? .openBracket : .openBrace)
    for position in first..<end {
      if position > first {
        if kind != .array && sameBytes(key(pending[position]), key(pending[position - 1])) { continue }
        written.append(.comma)
      }
      if kind != .array {
        written.append(contentsOf: text.part(nodes[pending[position]].key))
        written.append(.colon)
      }
      try write(pending[position], from: text)
    }
    written.append(kind == .array ? .closeBracket : .closeBrace)
    pending.removeLast(end - first)
  }
}
