import Foundation
import ListDB
import Testing

@testable import ListDBTestHarness

extension ListStore {
  func export(_ format: FileFormat, _ target: Target = "l") throws -> String {
    var bytes: [UInt8] = []
    _ = try read { try $0.export(target, options: ExportOptions(format: format)) { bytes += $0 } }
    return String(decoding: bytes, as: UTF8.self)
  }
}

struct ImportTests {
  static let clean = "id,name,price\n007,Café €,\"1,5\"\nb,\"say \"\"hi\"\"\",-2\n"

  static let encodings: [String.Encoding] = [.utf16, .utf32]
  static let spellings: [String] = [
    "\u{FEFF}\(clean)", clean.replacing("\n", with: "\r\n"), clean.replacing("\n", with: "\r"),
    String(clean.dropLast()),
    "\n,,\n\(clean.replacing("\nb", with: "\n\n,,\nb"))\n\n", "Prices\n\(clean)", "Prices, 2026\nShop,,\n\n\(clean)",
    clean.replacing("id,name", with: " id , name "), "id;name;price\n007;Café €;1,5\nb;\"say \"\"hi\"\"\";-2\n",
    "id\tname\tprice\n007\tCafé €\t1,5\nb\tsay \"hi\"\t-2\n", "sep=:\nid:name:price\n007:Café €:1,5\nb:say \"hi\":-2\n",
    clean.replacing("\n", with: ",\n"),
  ]

  @Test(arguments: encodings.map { [UInt8](clean.data(using: $0)!) } + spellings.map { [UInt8]($0.utf8) })
  func aTableAsPeopleSaveItReadsLikeACleanOne(bytes: [UInt8]) throws {
    let items = try imported(bytes, .csv)
    #expect(
      items.texts == [#"{"id":"007","name":"Café €","price":1.5}"#, #"{"id":"b","name":"say \"hi\"","price":-2}"#])
    #expect(items.all.map(\.id) == ["007", "b"])
  }

  @Test func columnsAreFoundInAnyLetterCase() throws {
    let items = try imported("ISBN, Shelf \n1,x\n".utf8, .csv) {
      ($0.idColumn, $0.sectionColumn, $0.example) = ("isbn", "shelf", ["isbn": ""])
    }
    #expect(items.all.map { [$0.id, $0.section, $0.value.text] } == [["1", "x", #"{"isbn":"1","Shelf":"x"}"#]])
    #expect(
      failure { try imported("a,b\n1,2".utf8, .csv) { $0.idColumn = "c" } }?.message.contains("\"a\", \"b\"") == true)
  }

  @Test(arguments: [
    ("a,b;c\n1,2;3\n", 1, "ImportOptions.delimiter"), ("a,b\n1,2,3\n4,5,6\n", 1, "ImportOptions.headerLine"),
    ("a,b\n1,2\n3,4\n5,6,7\n", 4, "3 cells"), ("a,b\n1,2\n3,4\n\n,,7\n5,6\n", 5, "3 cells"),
    ("a,b\n1,\"open\n2,3\n", 2, "usesQuotes = false"), ("a,b\n1,2\n\"x\"y,3\n", 3, "usesQuotes = false"),
    ("name\nSmith, J\nDoe, J\n", 1, "ImportOptions.headerLine"),
    ("a,b\n1,2\n\u{0}", 3, "not a text file"),
  ])
  func anAmbiguousTableNamesTheLineAndTheWayOut(text: String, line: Int, word: String) {
    let error = failure { try imported(text.utf8, .csv) }
    #expect(error?.line == line && error?.message.contains(word) == true, "\(String(describing: error))")
  }

  @Test func mixedEncodingsAreNotGuessed() {
    let error = failure { try imported(Array("é\nok\n".utf8) + [0xE9, 0x0A], .lines) }
    #expect(error?.line == 3 && error?.message.contains("ImportOptions.encoding") == true)
  }

  @Test func recordsFollowTheContract() throws {
    let items = try imported(
      """
      {"index":9,"id":"a","section":"s","kind":"k","value":1} "text"
      {
        "id": 7, "value": 2, "other": 3
      }
      [1]
      """.utf8, .jsonLines)
    #expect(
      items.texts == ["1", "\"text\"", #"{"id":7,"value":2,"other":3}"#, "[1]"]
        && items.all.map(\.id) == ["a", nil, "7", nil])
    let stray = failure {
      try imported("1\n\n{\"index\":0,\"id\":\"a\",\"value\":1,\"sectoin\":\"s\"}".utf8, .jsonLines)
    }
    #expect(stray?.line == 3 && stray?.message.contains("sectoin") == true)
    #expect(failure { try imported("[1,\n2".utf8, .json) }?.code == .invalidJSON)
    #expect(try imported(" [1, {\"a\":[2]} ] ".utf8, nil).texts == ["1", #"{"a":[2]}"#])
    #expect(failure { try imported("a,b".utf8, nil) }?.message.contains("ImportOptions.format") == true)
  }

  @Test func markdownKeepsStateAndNestingAndCountsTheRest() throws {
    let text =
      "- loose\n\n# Title\n\n- [x] done\n  - [ ] nested\n    goes on\n- plain\n\n### Empty\n\n## Title\n\n- \\[ ] not a task\n"
    let items = try imported((text + "\nProse.\n```\n- code\n```\n<!--\n- comment\n-->\n").utf8, .markdown)
    #expect(
      items.texts == [
        #"{"text":"loose"}"#, #"{"text":"done","done":true}"#, #"{"text":"nested\ngoes on","done":false}"#,
        #"{"text":"plain"}"#, #"{"text":"[ ] not a task"}"#,
      ])
    #expect(items.all.map(\.depth) == [0, 0, 1, 0, 0])
    #expect(items.notes == ["passed over 7 lines that are not items or headings"])
    let store = ListStore.inMemory()
    try store.write { try $0.append(items, to: "l") }
    #expect(try store.read { try $0.sections(of: "l").map(\.id) } == ["", "Title", "Empty", "Title (2)"])
    #expect(try store.export(.markdown) == text)
    #expect(try !store.commit { try $0.replace("l", with: items) }.changed)
  }

  @Test(arguments: [FileFormat.csv, .tsv]) func noCellRunsAsAFormulaAndAllComeBack(format: FileFormat) throws {
    let dangerous = ["=1+1", "+x", "-x", "@a", "\t=a", " =a", "-1+1", "'=a", "''@a", "＝a"]
    let harmless = ["-5", "-1.5e3", "007", "'plain", "a;=b", "line\r\nbreak", "", " ", "\"", "sep=;"]
    let store = ListStore.inMemory()
    try store.write {
      try $0.insert((dangerous + harmless).map { NewItem(value: ["=key": JSON(string: $0)]) }, into: "l")
    }
    let text = try store.export(format)
    let lines = text.split(separator: "\n").map { $0.drop { $0 == "\"" } }
    #expect(lines.prefix(dangerous.count + 1).allSatisfy { $0.first == "'" } && lines[dangerous.count + 1] == "-5")
    #expect(try imported(text.utf8, format).all.map { $0.value["=key"]?.string } == dangerous + harmless)
  }

  @Test(arguments: FileFormat.allCases) func aRoundTripChangesNothing(format: FileFormat) throws {
    let store = ListStore.inMemory()
    try store.write {
      try $0.insert(
        ["same", "=x", "same", "- y", "[x] z", "\\"].map { NewItem(kind: "k", value: JSON(string: $0)) }, into: "l")
    }
    let items = try imported(store.export(format).utf8, format) { $0.example = "same" }
    #expect(try !store.commit { try $0.replace("l", with: items) }.changed)
  }

  @Test(arguments: ["csv", "csv --id-column id --section-column in", "lines", "markdown"])
  func anUneditedExportKeepsWhatItsFormatCannotHold(format: String) throws {
    let output = try Sandbox().shell(
      """
      listdb add l --kind k --value-json '{"title":"a","n":1,"ok":true}' '{"title":"b","deep":[null]}' '"plain"' 7 >/dev/null
      listdb export l --format $1 | listdb import l - --replace --format $1
      """, format)
    #expect(output == "no change (revision 1)\n")
  }

  @Test func whatIsAssumedIsNoted() throws {
    #expect(try imported("a \n".utf8, .lines).notes == ["kept the spaces at the end of 1 line"])
    #expect(try imported("a,b\n".utf8, .csv).notes == ["the input has no items"])
    #expect(try imported("---\ntags:\n  - x\n---\n- a\n".utf8, .markdown).texts == [#"{"text":"a"}"#])
    #expect(try imported("a, b\n1, \"x, y\"\n2, z\n".utf8, .csv).all.map { $0.value["b"] } == ["x, y", "z"])
    #expect(try imported("a,b\n1,2,\n3,4,\n".utf8, .csv).count == 2)
    #expect(try imported("id\n1\n1\n".utf8, .csv) { $0.idColumn = "" }.all.map(\.id) == [nil, nil])
    #expect(try imported("Group,,Other\na,b,c\n1,2,3\n".utf8, .csv).notes.joined().contains("ImportOptions.headerLine"))
    #expect(try imported("a\tb\n1\t\"x\n2\ty\"\n".utf8, .tsv).notes.joined().contains("usesQuotes = false"))
    #expect(try imported(#"[{"value":1}]"#.utf8, .jsonLines).notes.joined().contains("format = .json"))
  }

  @Test func replaceMatchesRecordsWithoutIDsByValue() throws {
    let store = ListStore.inMemory()
    try store.write { try $0.append(imported("a\nb\nb\nc\n".utf8, .lines), to: "l") }
    let receipt = try store.commit(reporting: "l") {
      try $0.replace("l", with: imported("c\na\nb\nnew\n".utf8, .lines))
    }
    #expect(
      receipt.change?.changeSet == ChangeSet(removals: [2, 3], insertions: [0, 3], moves: [.init(from: 3, to: 0)]))
  }

  @Test(.enabled(if: hasSharedData)) func csvSpectrum() throws {
    let names = try FileManager.default.contentsOfDirectory(atPath: sharedData + "/csv-spectrum/csvs")
    #expect(names.count == 11)
    for name in names {
      let expected = try String(
        contentsOfFile: "\(sharedData)/csv-spectrum/json/\(name.dropLast(3))json", encoding: .utf8)
      var options = ImportOptions()
      options.keepsText = true
      #expect(
        try ImportedItems(path: "\(sharedData)/csv-spectrum/csvs/\(name)", options: options).texts
          == JSON(parsing: expected).elements?.map(\.text), "\(name)")
    }
  }

  @Test(
    .enabled(if: hasSharedData),
    arguments: [
      ("csv/penguins_raw.csv", 344), ("csv/currency-codes.csv", 449), ("markdown/front-end-checklist.md", 100),
      ("markdown/nil-features.md", 64),
    ])
  func realFiles(name: String, count: Int) throws {
    let (items, store) = (try ImportedItems(path: "\(sharedData)/\(name)"), ListStore.inMemory())
    #expect(items.all.count { items.format == .csv || $0.value["done"] != nil } == count)
    try store.write { try $0.append(items, to: "l") }
    #expect(try !store.commit { try $0.replace("l", with: items) }.changed)
    let exported = try imported(store.export(items.format).utf8, items.format)
    #expect(try !store.commit { try $0.replace("l", with: exported) }.changed)
  }
}
