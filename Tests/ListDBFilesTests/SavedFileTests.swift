import ListDB
import Testing

@testable import ListDBTestHarness

/// Files as people save and paste them are read rightly, or with a note.
struct SavedFileTests {
  @Test func aTableMayHaveNoHeader() throws {
    let items = try imported("7,Rent\n8,Bus,late\n\n9,Tea,\n".utf8, .csv) {
      ($0.hasHeader, $0.idColumn) = (false, "column 1")
    }
    #expect(items.all.map(\.id) == ["7", "8", "9"])
    #expect(items.texts[1] == #"{"column 1":"8","column 2":"Bus","column 3":"late"}"#)
    let long = try imported((String(repeating: "a,b\n", count: 300) + "a,b,c\n").utf8, .csv) { $0.hasHeader = false }
    #expect(long.count == 301 && long.all[300].value["column 3"] == "c" && long.notes.isEmpty)
    #expect(failure { try imported("a\n".utf8, .csv) { $0.headerLine = 0 } }?.message.contains("hasHeader") == true)
    #expect(failure { try imported("a\n".utf8, .lines) { $0.hasHeader = false } }?.code == .invalidInput)
  }

  @Test(arguments: [
    "2026-05-01,Rent,-700.00\n2026-05-02,Bus,-2.80\n", "Alien,1979\nHeat,1995\n", "1,2,3\n4,5,6\n",
    "Tea,3\nRice,10\nSalt,9\n",
    "Ada,ada@example.org\nBo,bo@example.org\n", "Ada,Oslo\nBo,Pune\nCy,Oslo\n", "Tea,4\n",
  ]) func aFirstRowThatLooksLikeDataIsNotLost(text: String) throws {
    let error = try #require(failure { try imported(text.utf8, .csv) })
    #expect(error.line == 1 && error.message.contains("hasHeader = false") && error.message.contains("headerLine"))
    let rowCount = text.count { $0 == "\n" }
    #expect(try imported(text.utf8, .csv) { $0.hasHeader = false }.count == rowCount)
    #expect(try imported(text.utf8, .csv) { $0.headerLine = 1 }.count == rowCount - 1)
  }

  @Test(arguments: [
    ("name,mass\n,kg\na,1\nb,2\n", "line 2: this looks like part of the header"),
    ("name | mass\n--- | ---\na | 1\nb | 2\n", "line 2: this looks like part of the header"),
    ("name,mass\na,1\nb,2\nTotal,3\n", "line 4: this looks like a row of totals"),
  ]) func aRowThatWouldSpoilTheAnswersIsRefused(text: String, words: String) throws {
    #expect(failure { try imported(text.utf8, .csv) }?.description.hasPrefix(words) == true)
    #expect(try imported(text.utf8, .csv) { $0.headerLine = 1 }.count == 3)
  }

  @Test(arguments: [
    ("name,qty\nTea,3\n\ncity,country\nOslo,Norway\nPune,India\n", 4),
    ("name,city\nAda,Oslo\n,\nitem,price\nTea,3\n", 4),
    ("name,qty\nTea,3\nRice,4\n\nShops\nshop,town\nA,B\n", 5), ("a,b\nx,y\n\nc,d,e\nu,v,w\n", 4),
    ("name,qty\nTea,3\n\nday,shop,sum\nMon,A,1\nTue,B,2\nWed,C,3\n", 4),
    ("name,city\nAda,Oslo\n\nname,job\nBo,Cook\n", 4),
    ("name,qty\nTea,3\nRice,4\n\ncity,country\n", 5), ("name,city\nAda,London\n\nproduct,colour\nTea,green\n", 4),
  ]) func aSecondTableIsRefused(text: String, line: Int) throws {
    let error = failure { try imported(text.utf8, .csv) }
    #expect(error?.line == line && error?.message.contains("second table") == true, "\(String(describing: error))")
  }

  @Test(arguments: [
    "name,qty\nTea,3\nOil,1\n\nRice,n/a\nSalt,3\n", "name,city\nAda,Oslo\nBo,Rome\n\nCy,Pune\nDi,Lima\n",
  ])
  func aGapBetweenRowsIsNone(text: String) throws { #expect(try imported(text.utf8, .csv).count == 4) }

  @Test(arguments: [
    (#""One, Two","Sam "Keys" Doe""#, #"Sam "Keys" Doe"#), (#""One, Two","Sam "Keys"""#, #"Sam "Keys""#),
    (#""One, Two","a ""b"", 5" nails""#, #"a "b", 5" nails"#), (#""One, Two",""Keys" Doe""#, #""Keys" Doe"#),
  ]) func strayQuotesAreReadWhenAllowed(row: String, cell: String) throws {
    let text = "title,artist\n\(row)\n\"x\",\"y\"\n"
    #expect(failure { try imported(text.utf8, .csv) }?.message.hasSuffix("allowsStrayQuotes") == true)
    let items = try imported(text.utf8, .csv) { $0.allowsStrayQuotes = true }
    #expect(items.all.map { $0.value["artist"]?.string } == [cell, "y"] && items.all[0].value["title"] == "One, Two")
  }

  @Test(arguments: [("[1,\n2,\n]", 2), (#"{"a":1,}"#, 1), (#"[{"a":[1, ]}]"#, 1), ("{\"a\":1}\n{\"a\":2},\n", 2)])
  func aTrailingCommaIsNamed(text: String, line: Int) {
    let error = failure { try imported(text.utf8, nil) }
    #expect(error?.line == line && error?.message.contains("comma") == true, "\(String(describing: error))")
  }

  @Test(arguments: [
    ("ID,Id,n\n1,a,b\n", #""ID" or "Id", so neither was used; ImportOptions.idColumn"#),
    ("name,mass\na,1\nname,mass\nb,2\n", "line 3 repeats the header, and was passed over"),
  ]) func aDoubtfulTableHasANote(text: String, words: String) throws {
    #expect(try imported(text.utf8, .csv).notes.joined().contains(words))
  }

  @Test(arguments: [
    "country,2019,2020\nPeru,31.5,2001\nChad,15.9,16\n", "name,2026-01-01,2026-01-02\nAda,3,4\n",
    "0,1,2\n5,6,7\n8,9,1\n",
    "size,10,20,count\nS,1,2,3\n", "name,city\nAda,Oslo\nBo,Oslo\n", "value\nvalue\n", "id,ID\n1,2\n", "q1,q2\n1,2\n",
    "name,sort\nmin,a\nmax,b\nsum,c\n", "a,zip\nx,01234\ny,12345\nz,23456\n",
  ]) func anOrdinaryTableHasNone(text: String) throws { #expect(try imported(text.utf8, .csv).notes == []) }

  @Test(arguments: [
    ("name,mass\na,NA\nb,2\nc,3\n", #"column "mass" is text, since line 2 has "NA""#),
    ("a,b\n-,-\n1,x\n2,y\n", #"column "a" is text, since line 2 has "-""#),
  ]) func aColumnThatOneCellKeepsFromBeingNumbersHasOnlyThat(text: String, note: String) throws {
    #expect(try imported(text.utf8, .csv).notes.map { $0.prefix { $0 != ";" } } == [note[...]])
  }

  @Test(.enabled(if: hasSharedData), arguments: [("penguins_raw.csv", 6, "NA"), ("currency-codes.csv", 1, "-")])
  func andSoHaveRealTables(name: String, count: Int, cell: String) throws {
    let notes = try ImportedItems(path: "\(sharedData)/csv/\(name)").notes
    #expect(notes.count == count && notes.allSatisfy { $0.contains("has \"\(cell)\"; for numbers") }, "\(notes)")
  }

  @Test(
    arguments: [
      (FileFormat.csv, "```csv\na,b\n1,2\n```\n"), (.csv, "a,b\n1,2\n```\n"), (.csv, "\n~~~\na\n1\n~~~\n"),
      (.csv, "Here it is:\n\n```\na,b\n1,2\n```\n\nAnything else?\n"), (.tsv, "```\r\na\tb\r\n1\t2\r\n```"),
      (nil, "```csv\na,b\n1,2\n```\nSo, that, is, all\n"), (.json, "```json\n[{\"a\":\"1\"}]\n```\nDone.\n"),
      (.csv, "Sure, here it is:\n\n```\na,b\n1,2\n```\nLet me know, thanks!\n"),
      (nil, "Well, yes.\r\n```csv\r\na,b\r\n1,2\r\n```"),
      (.csv, "  ```csv\n  a,b\n  1,2\n  ```\n"),
      (nil, "Here:\n```json\n[{\"a\":\"1\"}]\n```\n"),
      (nil, "```\n{\"a\":\"1\"}\n```\n"),
    ] as [(FileFormat?, String)]) func aFenceIsNoItem(format: FileFormat?, text: String) throws
  {
    let items = try imported(text.utf8, format)
    #expect(items.all.map { $0.value["a"]?.idText } == ["1"] && items.notes.joined().contains("code fence"))
  }

  @Test func aFenceCanBeText() throws {
    #expect(try imported("```\na,b\n1,\"\n```\n\"\n```\n".utf8, .csv).all.map { $0.value["b"] } == ["\n```\n"])
    #expect(try imported("a,b\n1,\"Try:\n```sh\nls\n```\"\n2,x\n".utf8, .csv).count == 2)
    #expect(try imported("a\n```\nb\n```\n".utf8, .csv).count == 3)
    let lines = try imported("```\na\n```\n".utf8, .lines)
    #expect(lines.count == 3 && lines.notes.joined().contains("code fence"))
  }

  @Test(
    arguments: [
      (#"{"page":1,"tags":["x"],"rows":[{"id":"a"},{"id":"b"}],"end":{}}"#, "rows"),
      (#"{"data":{"total":2,"rows":[{"id":"a"},{"id":"b"}]}}"#, "data.rows"),
      (#"{"value":[{"id":"a"},{"id":"b"}]}"#, "value"),
    ], [FileFormat.json, nil]) func itemsMayBeUnderAKey(file: (text: String, key: String), format: FileFormat?) throws
  {
    let items = try imported(file.text.utf8, format) { $0.itemsKey = file.key }
    #expect(items.all.map(\.id) == ["a", "b"] && items.notes.isEmpty)
    let whole = try imported(file.text.utf8, format)
    #expect(whole.count == 1 && whole.notes.joined().hasSuffix("under \"\(file.key)\", give ImportOptions.itemsKey"))
  }

  @Test func pagesAreJoinedAndAMissingKeyIsNamed() throws {
    #expect(try imported(#"{"a":[1]} {"a":[]} {"a":[2]}"#.utf8, nil) { $0.itemsKey = "a" }.texts == ["1", "2"])
    let error = failure { try imported("{\"a\":[1]}\n{\"a\":null,\"b\":[]}".utf8, nil) { $0.itemsKey = "a" } }
    #expect(error?.line == 2 && error?.message.hasSuffix(#"key "a"; there is one under "b""#) == true)
    #expect(failure { try imported("[1]".utf8, nil) { $0.itemsKey = "a" } }?.message.contains("not an object") == true)
    #expect(failure { try imported("a\n".utf8, .csv) { $0.itemsKey = "a" } }?.message.contains("for JSON") == true)
  }

  @Test(arguments: [
    #"{"name":"a","tags":["x"]}"#, #"{"id":1,"lines":[{"n":1}]}"#, #"{"a":[{}]} {"a":[{}]}"#,
    #"{"index":0,"id":"a","section":"","value":[{"n":1}]}"#,
  ]) func ordinaryRecordsHaveNoNote(text: String) throws { #expect(try imported(text.utf8, .jsonLines).notes == []) }
}
