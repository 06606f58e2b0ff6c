import ListDB

/// A command line, parsed against the table of commands.
package struct Arguments {
  package let program: Program
  package private(set) var command: Command?
  /// A group such as `section`, if it was named without one of its commands.
  package private(set) var group: String?
  package private(set) var positionals: [String] = []
  /// How many of them came before `--`, if that was given.
  package private(set) var countBeforeDashes: Int?
  private var values: [String: [String]] = [:]

  package init(_ words: [String], for program: Program) throws {
    self.program = program
    var rest: ArraySlice<String> = words[...]
    var acceptsOptions: Bool = true
    while let word = rest.popFirst() {
      if acceptsOptions && word == "--" {
        (acceptsOptions, countBeforeDashes) = (false, positionals.count)
      } else if acceptsOptions && Arguments.isOption(word) {
        try add(option: word == "-h" ? "--help" : word, rest: &rest)
      } else if command == nil {
        try choose(word)
      } else if positionals.isEmpty, acceptsOptions, let name = command?.name,
        let longer = program.commands.first(where: { $0.names.contains("\(name) \(word)") })
      {
        // `conflicts` is both a command and the first word of others.
        command = longer
      } else {
        positionals.append(word)
      }
    }
  }

  package func has(_ name: String) -> Bool { values[name] != nil }

  package func text(_ name: String) -> String? { values[name]?.last }

  package func texts(_ name: String) -> [String] { values[name] ?? [] }

  package func count(_ name: String) throws -> Int? { try text(name).map { try Arguments.count($0, for: "--\(name)") } }

  package func range(_ name: String) throws -> Range<Int>? { try text(name).map(Arguments.range) }

  package func cursor(_ name: String) throws -> Cursor? {
    guard let text = text(name) else { return nil }
    guard let cursor = Cursor(text) else {
      throw UsageError("--\(name) takes a revision or a cursor, not \(quoted(text))")
    }
    return cursor
  }

  /// The arguments before `--`, and the user's command after it, if that has any words.
  package var splitAtDashes: (own: [String], command: [String]?) {
    let count: Int = countBeforeDashes ?? positionals.count
    return (Array(positionals[..<count]), count < positionals.count ? Array(positionals[count...]) : nil)
  }

  /// An option's value in bytes, of text such as `500000` or `64M`.
  package func size(_ name: String) throws -> Int? {
    guard let text = text(name) else { return nil }
    let digits: Substring = text.prefix(while: \.isNumber)
    let unit: String = String(text.dropFirst(digits.count)).trimmed.uppercased()
    let power: Int? = ["", "K", "M", "G"].firstIndex { [$0, $0 + "B", $0 + "IB"].contains(unit) }
    guard let power, let number = Int(digits),
      case (let bytes, false) = number.multipliedReportingOverflow(by: 1 << (10 * power))
    else {
      throw UsageError("--\(name) must be a size such as 500000 or 64M, not \(quoted(text))")
    }
    return bytes
  }

  /// Allows at most one of these options.
  package func exclude(_ names: String...) throws {
    let given: [String] = names.filter(has)
    if given.count > 1 { throw UsageError("--\(given[0]) and --\(given[1]) cannot be used together") }
  }

  /// An index may be negative as far as usage goes: that it is out of range is for the list to say.
  package static func index(_ text: String, for role: String) throws -> Int {
    guard let index = Int(text) else { throw UsageError("\(role) must be a whole number, not \(quoted(text))") }
    return index
  }

  package static func count(_ text: String, for role: String) throws -> Int {
    guard let count = Int(text), count >= 0 else {
      throw UsageError("\(role) must be a whole number, 0 or more, not \(quoted(text))")
    }
    return count
  }

  package static func range(_ text: String) throws -> Range<Int> {
    guard let range = parseRange(text) else {
      throw UsageError(
        "\(quoted(text)) is not a range; write A..B, where B is the first index left out and is not below A")
    }
    return range
  }

  /// `-`, negative numbers and text such as `- milk` are values.
  private static func isOption(_ word: String) -> Bool {
    guard word.utf8.first == .minus, let second = word.utf8.dropFirst().first else { return false }
    return !second.isDigit && second != UInt8(ascii: ".") && second != .space
  }

  private mutating func choose(_ word: String) throws {
    let name: String = group.map { "\($0) \(word)" } ?? word
    if let found = program.commands.first(where: { $0.names.contains(name) }) {
      command = found
    } else if group == nil && program.commands.contains(where: { $0.words[0] == word }) {
      group = word
    } else {
      let names: [String] = program.words(after: group)
      let guess: String? =
        program.synonyms[word].flatMap { names.contains($0) ? $0 : nil } ?? Arguments.nearest(to: word, among: names)
      throw UsageError(
        "unknown command \(quoted(name))"
          + (guess.map { "; did you mean \"\((group.map { $0 + " " } ?? "") + $0)\"?" } ?? ""))
    }
  }

  private mutating func add(option word: String, rest: inout ArraySlice<String>) throws {
    let equals: String.Index = word.utf8.firstIndex(of: UInt8(ascii: "=")) ?? word.endIndex
    let spelled: String = String(decoding: word.utf8[..<equals], as: UTF8.self)
    let known: [Option] = (command?.options ?? []) + program.options
    guard let option = known.first(where: { "--\($0.name)" == spelled }) else {
      let guess: String? = Arguments.nearest(to: String(spelled.drop { $0 == "-" }), among: known.map(\.name))
      let owners: [String] = program.commands.filter { $0.options.contains { "--\($0.name)" == spelled } }.map(\.name)
      let namesake: Command? = program.commands.first { "--\($0.name)" == spelled }
      let advice: String =
        guess.map { "did you mean --\($0)?" }
        ?? (command == nil || owners.isEmpty ? nil : "it is an option of \(owners.joined(separator: ", "))")
        ?? namesake.map { "it is a command of its own: \(program.name) \($0.name)" }
        ?? (command == nil ? "a command's own options go after it" : "put -- before a value that starts with -")
      throw UsageError("unknown option \(quoted(spelled)); \(advice)")
    }
    let inline: String? =
      equals == word.endIndex ? nil : String(decoding: word.utf8[equals...].dropFirst(), as: UTF8.self)
    guard let placeholder = option.value else {
      guard inline == nil else { throw UsageError("\(spelled) takes no value") }
      values[option.name] = []
      return
    }
    guard let value = inline ?? rest.popFirst() else { throw UsageError("\(spelled) needs a value: \(placeholder)") }
    // A global option may come twice, so that an alias can set it and a call can override it.
    guard option.isRepeatable || !has(option.name) || program.options.contains(where: { $0.name == option.name }) else {
      throw UsageError("\(spelled) is given twice")
    }
    values[option.name, default: []].append(value)
  }

  /// An option's value as one of a type's named values.
  package func choice<Value: RawRepresentable<String> & CaseIterable>(_ name: String) throws -> Value? {
    guard let text = text(name) else { return nil }
    guard let value = Value(rawValue: text) else {
      throw UsageError(
        "--\(name) must be one of \(Value.allCases.map(\.rawValue).joined(separator: ", ")), not \(quoted(text))")
    }
    return value
  }

  private static func nearest(to word: String, among names: [String]) -> String? {
    let typed: [UInt8] = Array(word.lowercased().utf8.prefix(40))
    let best: (name: String, distance: Int)? = names.map { ($0, distance(typed, Array($0.utf8))) }.min { $0.1 < $1.1 }
    if let best, best.distance <= (typed.count > 4 ? 2 : 1) { return best.name }
    return typed.count > 1 ? names.first { $0.utf8.starts(with: typed) } : nil
  }

  /// The fewest insertions, deletions, substitutions and swaps of neighbours.
  private static func distance(_ first: [UInt8], _ second: [UInt8]) -> Int {
    var table: [[Int]] = (0...first.count).map { row in (0...second.count).map { row + $0 } }
    for (row, left) in first.enumerated() {
      for (column, right) in second.enumerated() {
        var cost: Int = min(
          table[row][column + 1] + 1, table[row + 1][column] + 1, table[row][column] + (left == right ? 0 : 1))
        if row > 0, column > 0, left == second[column - 1], right == first[row - 1] {
          cost = min(cost, table[row - 1][column - 1] + 1)
        }
        table[row + 1][column + 1] = cost
      }
    }
    return table[first.count][second.count]
  }
}
