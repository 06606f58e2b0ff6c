import Foundation
import ListDB
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

/// Compares import and export with what `cmark-gfm` makes of the same text.
struct MarkdownOracleTests {
  let sandbox = try! Sandbox()

  /// A document, with what ListDB and cmark-gfm make of it.
  struct Trial {
    let document: String
    let items: ImportedItems
    let exported: String
    /// Of the document, and then of the export.
    var trees: [String] = []
    var pages: [String] = []
  }

  func trials(of documents: [String]) throws -> [Trial] {
    var trials: [Trial] = []
    for (number, document) in documents.enumerated() {
      let (items, store) = (try imported(document.utf8, .markdown), ListStore.inMemory())
      try store.write { try $0.append(items, to: "l") }
      let exported = try store.export(.markdown)
      let again = try imported(exported.utf8, .markdown)
      #expect(try !store.commit { try $0.replace("l", with: again) }.changed, "\(document.debugDescription)")
      try sandbox.write("\(number).in", document.utf8)
      try sandbox.write("\(number).out", exported.utf8)
      trials.append(Trial(document: document, items: items, exported: exported))
    }
    let outputs = try sandbox.shell(
      #"""
      for ((n = 0; n < $1; n++)); do for file in $n.in $n.out; do for form in 'xml --sourcepos' html; do
        cmark-gfm -e tasklist -e table --unsafe -t $form $file; printf '\0'
      done; done; done
      """#, String(documents.count)
    ).split(separator: "\0", omittingEmptySubsequences: false).map(String.init)
    for number in trials.indices {
      trials[number].trees = [outputs[4 * number], outputs[4 * number + 2]]
      trials[number].pages = [outputs[4 * number + 1], outputs[4 * number + 3]]
    }
    return trials
  }

  /// For each item outside quotes: its line, depth, state, sort of list and the number of headings above it.
  func outline(ofTree xml: String) -> [String] {
    var (path, headings, outline): ([Substring], Int, [String]) = ([], 0, [])
    for tag in xml.split(separator: "<").dropFirst(2).map({ $0.prefix { $0 != ">" } }) {
      if tag.hasPrefix("/") {
        path.removeLast()
        continue
      }
      func isItem(_ tag: Substring) -> Bool { tag.hasPrefix("item ") || tag.hasPrefix("tasklist ") }
      if tag.hasPrefix("heading") && path.count == 1 { headings += 1 }
      if isItem(tag) && !path.contains(where: { $0.hasPrefix("block_quote") }) {
        let line = tag.drop { $0 != "\"" }.dropFirst().prefix { $0 != ":" }
        let state = tag.hasPrefix("item") ? "nil" : "\(tag.contains("true"))"
        outline.append("\(line) \(path.count(where: isItem)) \(state) \(path.last!.contains("ordered")) \(headings)")
      }
      if !tag.hasSuffix("/") { path.append(tag) }
    }
    return outline
  }

  func outline(of items: ImportedItems) throws -> [String] {
    let store = ListStore.inMemory()
    try store.write { try $0.append(items, to: "l") }
    let sections = try store.read { try $0.sections(of: "l").map(\.id).filter { !$0.isEmpty } }
    return items.all.map { item in
      let headings = item.section.flatMap(sections.firstIndex).map { $0 + 1 } ?? 0
      let (depth, state) = (item.depth ?? 0, item.value["done"]?.text ?? "nil")
      return "\(item.line!) \(depth) \(state) \(item.value["number"] != nil) \(headings)"
    }
  }

  /// The tree's outermost lists in full, without what does not show: positions, and which sign follows a number.
  func lists(ofTree xml: String) -> String {
    var lists = xml.components(separatedBy: "\n  <").filter { $0.hasPrefix("list ") }.joined(separator: "\n")
    for attribute in [" sourcepos=\"", " delim=\""] {
      lists = ("\"" + lists).components(separatedBy: attribute).map { $0.drop { $0 != "\"" }.dropFirst() }.joined()
    }
    return lists
  }

  /// cmark-gfm ticks a task that has `[x]` anywhere on its line, and gives an item the box of a line in it that is
  /// indented too far to be a task. Its states are no guide in such a text.
  func hasStrayBox(_ text: String, items: [String]) -> Bool {
    text.split(separator: "\n", omittingEmptySubsequences: false).enumerated().contains { index, line in
      guard line.contains("[") else { return false }
      let isItem = items.contains { $0.hasPrefix("\(index + 1) ") }
      return isItem ? line.contains(/\[ \].*\[[xX]\]/) : line.contains(/^(\s{4,}|\s*\t\s*)\S+\s+\[[ xX]\]\s/)
    }
  }

  @Test func anyLinesHaveTheSameItems() throws {
    let tangle: (inout Random) -> String = { $0.tangle() }
    try forSeeds(upTo: scaled(300, 10_000), document: tangle) { trial, label in
      var outlines = try [outline(of: trial.items)] + trial.trees.map(outline(ofTree:))
      if hasStrayBox(trial.document, items: outlines[1]) || hasStrayBox(trial.exported, items: outlines[2]) {
        outlines = outlines.map { $0.map { $0.replacing(/(nil|true|false) (?=true|false)/, with: "") } }
      }
      #expect(outlines[0] == outlines[1], "\(label)")
      // Whatever the export has had to adjust, it has the same items, on other lines.
      let shapes = outlines.map { $0.map { $0.drop { $0 != " " } } }
      #expect(shapes[1] == shapes[2], "\(label)")
    }
  }

  @Test func writtenDocumentsRenderTheSameAfterARoundTrip() throws {
    let document: (inout Random) -> String = { $0.document() }
    try forSeeds(upTo: scaled(150, 5_000), document: document) { trial, label in
      let ours = try outline(of: trial.items)
      #expect(ours == outline(ofTree: trial.trees[0]), "\(label)")
      #expect(lists(ofTree: trial.trees[0]) == lists(ofTree: trial.trees[1]), "\(label)")
      if trial.items.notes.isEmpty { #expect(trial.pages[0] == trial.pages[1], "\(label)") }
    }
  }

  func forSeeds(upTo count: Int, document: (inout Random) -> String, check: (Trial, String) throws -> Void) throws {
    for first in stride(from: 0, to: count, by: 500) {
      let seeds = first..<min(count, first + 500)
      let documents = seeds.map { seed in
        var random = Random(seed: seed)
        return document(&random)
      }
      for (seed, (text, trial)) in zip(seeds, zip(documents, try trials(of: documents))) {
        try check(trial, "seed \(seed): \(text.debugDescription) became \(trial.exported.debugDescription)")
      }
    }
  }

  @Test func eachFeatureRendersTheSameAfterARoundTrip() throws {
    let documents = [
      "- a\n- b\n", "- a\n\n- b\n- c\n", "- a\n\n  - b\n  - c\n- d\n", "7. a\n7. b\n", "- a\n+ b\n* c\n",
      "1. a\n1) b\n",
      "- a\n  - b\n\n  more\n  - c\n\n  last\n- d\n", "- a\n  - b\n  + c\n", "- a  \n  b\\\n  c\n", "- a\nlazy\n===\n",
      "- ```\n  open\n\n- b\n", "- a\n  ```\n  \tx\n  ```\n- b\n", "-\ta\n\n\t\tcode\n", "- a | b\n  --|--\n  c | d\n",
      "- a\n      ```\n      # code span\n      ```\n", "- - a\n  - b\n", "- a\n  - 2. b\n",
      "- a\n  -   b\n\n     more\n", "- > - a\n  > b\n",
      "# C \\#\n\n- 1\\. a\n- \\# b\n", "- a\n\n  0. b\n", "-\n- [x] \n",
      "[a]: /x\n# T\n- [a]\n", "[a]: /x\n- [a] [b]\n# T\n[b]: /y 'Title'\n", "- [a]\n\n[a]: /x\n",
    ]
    for (document, trial) in zip(documents, try trials(of: documents)) {
      #expect(trial.pages[0] == trial.pages[1], "\(document.debugDescription)")
    }
  }

  @Test func textThatLooksLikeStructureRendersAsText() throws {
    let texts = [
      "1. a", "2) a", "# a", "> a", "- a", "+ a", "---", "--", "~~~", "[x] a", "a\n1. b", "a\n# b", "a\n===",
    ]
    let store = ListStore.inMemory()
    try store.write { try $0.insert(texts.map { NewItem(value: JSON(string: $0)) }, into: "l/C #") }
    let trial = try trials(of: [store.export(.markdown)])[0]
    let items = texts.map { "<li>\($0.replacing(">", with: "&gt;"))</li>\n" }.joined()
    #expect(trial.pages[0] == "<h2>C #</h2>\n<ul>\n\(items)</ul>\n")
    #expect(trial.items.all.map { $0.value["text"]?.string } == texts && trial.items.all[0].section == "C #")
  }

  @Test(.enabled(if: hasSharedData), arguments: ["front-end-checklist.md", "nil-features.md"])
  func realFiles(name: String) throws {
    let trial = try trials(of: [String(contentsOfFile: "\(sharedData)/markdown/\(name)", encoding: .utf8)])[0]
    #expect(try trial.items.count > 60 && outline(of: trial.items) == outline(ofTree: trial.trees[0]))
    #expect(lists(ofTree: trial.trees[0]) == lists(ofTree: trial.trees[1]))
  }
}

extension Random {
  /// Lines of any indentation, markers and content, in any order.
  mutating func tangle() -> String {
    let margins = ["", "", "", "", " ", "  ", "  ", "  ", "   ", "    ", "     ", "      ", "        ", "\t", "  \t"]
    let markers = ["- ", "- ", "- ", "* ", "+ ", "1. ", "1) ", "2. ", "10. ", "-   ", "-\t", "-      ", "> ", ">", "-"]
    let contents = [
      "one", "two", "two words", "three  ", "", "[ ] open", "[x] done", "[X] Done", "[ ] ", "[ ]", "[ ] # a", "```",
      "```sh", "````", "~~~", "``` `a`", "# Title", "### Title ##", "#hash", "---", "***", "===", "-", "1986. Year",
      "<!-- a", "b -->", "<!-- c -->", "<div>", "</div>", "<pre>", "</pre>", "<b>", "<a href='x' y>", "<b>text", "<?a",
      "?>", "a | b", "--|--", "|:-:|", "\\- a", "1\\. a", "[name]: /address",
    ]
    let lines = (0...below(12)).map { _ in
      chance(18)
        ? "" : pick(margins) + (0..<pick([0, 0, 1, 1, 1, 2])).map { _ in pick(markers) }.joined() + pick(contents)
    }
    // The first line keeps the rest from being front matter. cmark-gfm takes an item that only defines a link for an
    // empty one, which a second blank line ends.
    let text = "\n" + lines.joined(separator: "\n").replacing(/address\n\n+/, with: "address\n\n") + "\n"
    // It also takes a bullet behind a tab for code where that follows a heading, as we do not.
    return text.contains(/\n[ ]{0,3}#/) ? text.replacing(/\n\t(?=\s*-)/, with: "\n    ") : text
  }

  /// Headings, prose and nested lists as people write them.
  mutating func document() -> String {
    let blocks = (0...below(3)).map { _ in
      chance(70) ? list(depth: 0) : [pick(["## Title", "# C \\#", "Prose.", "[two]: /address"])]
    }
    return blocks.map { $0.joined(separator: "\n") + "\n" }.joined(separator: "\n")
  }

  private mutating func list(depth: Int) -> [String] {
    let (sign, start, spaces, isLoose) = (
      pick(["-", "-", "*", "+", ".", ")"]), pick([1, 1, 1, 0, 9]), pick([1, 1, 2, 3]), chance(30)
    )
    return (0...below(3)).flatMap { number in
      let marker = (".)".contains(sign) ? "\(start + number)" : "") + sign + String(repeating: " ", count: spaces)
      var lines =
        chance(90) ? [pick(["", "", "[ ] ", "[x] "]) + pick(["one", "*[two]* `three`", "1\\. four"])] : block()
      for _ in 0..<pick([0, 0, 1, 1, 2, 3]) {
        lines += (chance(50) ? [""] : []) + (depth < 3 && chance(50) ? list(depth: depth + 1) : block())
      }
      let margin = String(repeating: " ", count: marker.count)
      return (isLoose && number > 0 ? [""] : []) + [marker + lines[0]]
        + lines.dropFirst().map { $0.isEmpty ? "" : margin + $0 }
    }
  }

  private mutating func block() -> [String] {
    pick([
      ["More text."], ["wrapped in", "1986. A year"], ["hard  ", "break"], ["```sh", "- make", "", "\tall", "```"],
      ["~~~", "# code", "~~~"], ["> quoted", "> - list"], ["### Inner"], ["___"], ["<!-- a", "", "- b -->"],
      ["| a | b |", "|---|--:|", "| 1 | 2 |"], ["<details>", "- raw", "</details>", ""],
      ["Code:", "", "    - a", "", "    b"],
    ])
  }
}
