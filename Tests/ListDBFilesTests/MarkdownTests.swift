import ListDB
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

struct MarkdownTests {
  let store = ListStore.inMemory()

  func replace(_ text: String) throws -> Receipt {
    try store.commit(reporting: "l") { try $0.replace("l", with: imported(text.utf8, .markdown)) }
  }

  @Test(arguments: [
    ("- ```c\n  x;\n  ```\n- b\n", #"{"text":"","body":"```c\nx;\n```"} {"text":"b"}"#),
    (
      "- [ ] a\n\n  Why.\n- b\n  ```\n  x\n  ```\n",
      #"{"text":"a","done":false,"body":"Why."} {"text":"b","body":"```\nx\n```"}"#
    ),
    ("- a\n\n  ```\n  x\n  ```\n", #"{"text":"a","body":"\n```\nx\n```"}"#),
    ("- a\n\n      - code\n", #"{"text":"a","body":"    - code"}"#),
    (
      "9. a\n10. b\n    - c\n",
      #"{"text":"a","number":9,"keepsNumber":true} {"text":"b","number":10,"keepsNumber":true} >{"text":"c"}"#
    ),
    ("- a\n\n- b\n\n* c\n", #"{"text":"a"} {"text":"b","loose":true} {"text":"c","newList":true}"#),
    ("- a\n  - b\n\n  Then.\n- c\n", #"{"text":"a","after":["Then."]} >{"text":"b"} {"text":"c"}"#),
    ("- a\n  2001. b\n", #"{"text":"a\n2001. b"}"#),
    ("- 1\\. a\n- \\> b\n- \\\\> c\n", #"{"text":"1. a"} {"text":"> b"} {"text":"\\> c"}"#),
  ])
  func anItemKeepsItsPartsAndExportsThemAgain(text: String, values: String) throws {
    let items = try imported(text.utf8, .markdown)
    let nested = items.all.map { String(repeating: ">", count: $0.depth ?? 0) + $0.value.text }
    #expect(nested.joined(separator: " ") == values && items.notes.isEmpty)
    #expect(items.all.allSatisfy { $0.value.isMarkdownItem })
    #expect(try replace(text).changed && store.export(.markdown) == text)
  }

  @Test func whatIsNotAnItemIsCounted() throws {
    let items = try imported("Built in\n1999. And so on\n\n> - quoted\n\n-\u{A0}pasted\n".utf8, .markdown)
    #expect(items.texts == [#"{"text":"pasted"}"#])
    #expect(items.notes == ["passed over 3 lines that are not items or headings"])
  }

  @Test func linkDefinitionsAddUpAndAreReplaced() throws {
    for text in ["- [a]\n\n[a]: /1\n", "- [b]\n\n[b]: /2\n[a]: /1\n", "- c\n"] {
      try store.write { try $0.append(imported(text.utf8, .markdown), to: "l") }
    }
    #expect(try store.export(.markdown) == "- [a]\n- [b]\n- c\n\n[a]: /1\n[b]: /2\n")
    #expect(try replace("- [a]\n- [b]\n- c\n").changed && store.read { try $0.sections(of: "l") }[0].header == nil)
  }

  @Test func aSpaceAtTheEndOfALineCountsOnlyInCode() throws {
    let items = try imported("- a \n \n  b \n  ``` \n  c \n".utf8, .markdown)
    #expect(items.texts == [#"{"text":"a","body":"b\n``` \nc "}"#])
  }

  @Test func theEscapesOfEarlierExportsAreRead() throws {
    let items = try imported("- \\\n  \\2. a\n  \\\n  \\- b\n  \\```\n- [ ] \\[x] c\n- \\\n".utf8, .markdown)
    #expect(items.all.map { $0.value["text"] } == ["\n2. a\n\n- b\n```", "[x] c", "\\"])
  }

  @Test(arguments: ["C #", "#", "C ##", "C \\#", "C#", "# C"]) func aSectionKeepsItsName(name: String) throws {
    try store.write { try $0.insert([NewItem(section: name, value: "a")], intoSectionsOf: "l") }
    #expect(try imported(store.export(.markdown).utf8, .markdown).all.map(\.section) == [name])
  }

  @Test func itemsThatWereImportedWithLessKeepTheirIDs() throws {
    let old: [JSON] = [
      ["text": "Boil"], ["text": "Pour\nslowly", "done": false], ["text": "```sh\nmake"], ["text": "\\# x"],
      ["text": "Same"],
    ]
    try store.write { try $0.insert(old.enumerated().map { NewItem(id: "\($0)", kind: "k", value: $1) }, into: "l") }
    let receipt = try replace(
      "1. Boil\n\n   Well.\n2. [ ] Pour  \n   slowly\n\n- ```sh\n  make\n  ```\n- \\# x\n- Same\n")
    #expect(try store.text() == "0 1 2 3 4" && receipt.updated == 4)
    #expect(try store.read { try $0.items(in: "l") }.allSatisfy { $0.kind == "k" })
  }

  /// `order` is where each item was before the edit.
  @Test(arguments: [
    ("- Ann\n  - Bill\n- Bob\n  - Bill\n", "- Bob\n  - Bill\n", [2, 3]),
    ("- Ann\n  - Bill\n- Bob\n  - Bill\n", "- Bob\n  - Bill\n- Ann\n  - Bill\n", [2, 3, 0, 1]),
    ("## Mon\n- [x] Gym\n## Tue\n- [ ] Gym\n", "## Mon\n- [ ] Gym\n## Tue\n- [x] Gym\n", [0, 1]),
    ("- [ ] Call\n- [ ] Call\n", "- [x] Call\n- [ ] Call\n", [0, 1]),
    ("- Old\n- [ ] Call\n- [ ] Call\n", "- [x] Call\n- [ ] Call\n", [1, 2]),
    ("- [x] Call\n- [ ] Call\n", "- [ ] Call\n", [1]),
    ("- Call\n  > Ann\n- Call\n  > Bob\n", "- Call\n  > Bob\n- Call\n  > Ann\n", [1, 0]),
  ]) func itemsThatReadTheSameKeepTheirOwnIDs(before: String, after: String, order: [Int]) throws {
    _ = try replace(before)
    let ids = try store.read { try $0.items(in: "l") }.map(\.id)
    _ = try replace(after)
    #expect(try store.read { try $0.items(in: "l") }.map(\.id) == order.map { ids[$0] })
    #expect(try store.read { try $0.items(in: "l") }.map(\.value) == imported(after.utf8, .markdown).all.map(\.value))
  }

  @Test(arguments: [
    ("- [x] Bug\n", #""done":true,"owner":"x""#),
    ("- [ ] Bug\n\n  Steps\n", #""done":false,"owner":"x","body":"Steps""#),
  ])
  func anEditKeepsAnAppsFields(text: String, fields: String) throws {
    try store.write { try $0.insert([NewItem(value: ["text": "Bug", "done": false, "owner": "x"])], into: "l") }
    _ = try replace(text)
    #expect(try store.read { try $0.items(in: "l") }.map(\.value.text) == [#"{"text":"Bug",\#(fields)}"#])
    #expect(try store.export(.markdown) == text)
  }

  @Test(arguments: ["# Day\n\t- a\n\t\t- b\n\t- c\n", "# Day\nid:: 64f\n\n\t- a\n\t\t- b\n\t- c\n"])
  func bulletsThatAnOutlinerIndentsBelowAHeadingAreItems(text: String) throws {
    #expect(
      try imported(text.utf8, .markdown).all.map { "\($0.depth!)\($0.value["text"]!.string!)" } == ["0a", "1b", "0c"])
    #expect(try imported("# Day\n\nRun this:\n\n\t- a\n".utf8, .markdown).count == 0)
  }

  @Test func anAppsOwnValuesAreNotTakenForMarkdown() throws {
    let value: JSON = ["title": "Bug", "number": 12, "body": "Steps"]
    try store.write { try $0.insert([NewItem(value: value)], into: "l") }
    #expect(try store.export(.markdown) == "- Bug\n" && !replace("1. Bug\n").changed)
    #expect(![value, ["text": 1], ["text": "a", "n": 1], "a"].contains { $0.isMarkdownItem })
  }

  /// Values that no import would give, in an order that none would.
  @Test(arguments: [false, true]) func anyListIsUnchangedByItsOwnExport(isNested: Bool) throws {
    let lines = [
      "a", "", " ", " b ", "- c", "1. d", "2. e", "```", "<div>", "<!--", "    f", "===", "> g", "\\", "[ ] h", "\r",
      "-", "a|b", "-|-", "\t- i",
    ]
    for seed in 0..<scaled(200, 10_000) {
      var random = Random(seed: seed)
      func text() -> JSON {
        JSON(string: (0..<random.below(4)).map { _ in random.pick(lines) }.joined(separator: "\n"))
      }
      func maybe(_ value: JSON) -> JSON? { random.chance(35) ? value : nil }
      let values: [JSON] = (0...random.below(6)).map { _ in
        [
          "text": text(), "done": maybe(true), "depth": JSON(int: random.below(4)),
          "number": maybe(JSON(int: random.below(12) - 1)),
          "keepsNumber": maybe(true), "body": maybe(text()), "after": maybe([text(), text()]), "loose": maybe(true),
          "newList": maybe(true),
        ]
      }
      try store.write { try $0.reload("l", with: values.map { NewItem(value: $0) }) }
      if isNested { try store.write { try $0.nest("l") } }
      let exported = try store.export(.markdown)
      #expect(
        try imported(exported.utf8, .markdown).count == values.count && !replace(exported).changed,
        "seed \(seed): \(exported.debugDescription)")
    }
  }

  @Test func nestingHasALimit() throws {
    #expect(try imported((String(repeating: "- ", count: 200) + "a").utf8, .markdown).count == 200)
    for marker in ["- ", ">"] {
      let error = failure { try imported(("\n" + String(repeating: marker, count: 5000) + "a").utf8, .markdown) }
      #expect(error?.code == .limitExceeded && error?.line == 2)
    }
  }

  @Test func aLongParagraphAboveARuleIsAHeadingWithAShortID() throws {
    let items = try imported((String(repeating: "some words\n", count: 500) + "---\n- a\n").utf8, .markdown)
    #expect(items.all.map(\.section?.count) == [100])
  }
}
