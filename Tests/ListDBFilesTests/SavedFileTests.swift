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
    ("2026-05-01,Rent,-700.00\n2026-05-02,Bus,-2.80\n", "line 1 looks like data"),
    ("Alien,1979\nHeat,1995\n", "hasHeader = false"), ("1,2,3\n4,5,6\n", "line 1 looks like data"),
    ("Ada,ada@example.org\nBo,bo@example.org\n", "line 1 looks like data"),
    ("Ada,Oslo\nBo,Pune\nCy,Oslo\n", "line 1 looks like data"), ("Tea,4\n", "line 1 looks like data"),
    ("ID,Id,n\n1,a,b\n", #""ID" or "Id", so neither was used; ImportOptions.idColumn"#),
    ("name,mass\n,kg\na,1\nb,2\n", "line 2 looks like part of the header"),
    ("name | mass\n--- | ---\na | 1\n", "line 2 looks like part of the header"),
    ("name,mass\na,1\nb,2\nTotal,3\n", "line 4 looks like a row of totals"),
    ("name,mass\na,1\nname,mass\nb,2\n", "line 3 repeats the header"),
  ]) func aDoubtfulTableHasANote(text: String, words: String) throws {
    #expect(try imported(text.utf8, .csv).notes.joined().contains(words))
  }

  @Test(arguments: [
    "country,2019,2020\nPeru,31.5,2001\nChad,15.9,16\n", "name,2026-01-01,2026-01-02\nAda,3,4\n",
    "0,1,2\n5,6,7\n8,9,1\n",
    "size,10,20,count\nS,1,2,3\n", "name,city\nAda,Oslo\nBo,Oslo\n", "value\nvalue\n", "id,ID\n1,2\n", "q1,q2\n1,2\n",
    "name,mass\na,NA\nb,2\nc,3\n", "name,sort\nmin,a\nmax,b\nsum,c\n", "a,b\n-,-\n1,x\n2,y\n",
  ]) func anOrdinaryTableHasNone(text: String) throws { #expect(try imported(text.utf8, .csv).notes == []) }

  @Test(.enabled(if: hasSharedData), arguments: ["penguins_raw.csv", "currency-codes.csv"])
  func norHaveRealTables(name: String) throws {
    #expect(try ImportedItems(path: "\(sharedData)/csv/\(name)").notes == [])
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
    #expect(items.all.map { $0.value["a"] } == ["1"] && items.notes.joined().contains("code fence"))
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
