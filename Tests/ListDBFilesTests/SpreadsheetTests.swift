import ListDB
import ListDBTestModel
import Testing

@testable import ListDBTestHarness

/// A synced table that goes through a spreadsheet.
struct SpreadsheetTests {
  func list(_ field: String) throws -> SyncedList {
    try SyncedList("l.csv", items: [NewItem(id: "a", value: JSON(parsing: #"{"c":\#(field),"n":1}"#))])
  }

  @Test(arguments: [
    (#""01234""#, "1234"), ("4111111111111111", "4.11111E+15"), ("4111111111111111", "4111111111111110"),
    (#""4111111111111111""#, "4,11E+15"), ("2.50", "2,5"), ("1250.5", "1.250,50"),
    ("0.3333333333333333", "0.333333333"),
    ("0.00001", "1.00E-05"), ("true", "TRUE"), (#""false""#, "FALSE"), (#""+4912345""#, "4912345"), (#""1.10""#, "1.1"),
    (#""2027-01-02""#, "1/2/2027"), (#""2027-01-02""#, "02.01.27"), (#""1950-01-25""#, "1/25/50"),
    (#""2027-01-25T14:30:15""#, "1/25/2027 14:30"), (#""2027-01-25T00:00:00""#, "25.01.2027"), (#""1-2""#, "2-Jan"),
    (#""SEPT2""#, "2-Sep"), (#""2027-01""#, "Jan-27"), ("null", ""), ("true", "WAHR"), ("false", "FAUX"),
    (#""09:05:00""#, "9:05:00 AM"), (#""14:30""#, "14:30:00"),
    (#""50%""#, "50.00%"), (#""$1250""#, "$1,250.00"),
  ]) func aCellThatIsOnlyRespelledIsUntouched(field: String, cell: String) throws {
    let list = try list(field)
    try list.write("id;c;n\r\na;\(cell);2\r\n")
    #expect(try !list.settle().wroteFile && list.values == [#"{"c":\#(field),"n":2}"#])
  }

  @Test(arguments: [
    ("1.5", "2,5", "2.5"), (#""1234""#, "01234", #""01234""#), (#""1.1""#, "1.10", #""1.10""#),
    ("3.14159", "3.14", "3.14"),
    ("4111111111111111", "4111111111111112", "4111111111111112"), ("1234567891", "1234567890", "1234567890"),
    (#""2027-01-02""#, "25.01.2027", #""2027-01-25""#), (#""2027-01-02""#, "soon", #""soon""#),
    ("false", "TRUE", "true"),
    ("3", "", "null"), ("null", "null", #""null""#), ("true", "FALSCH", "false"), (#""5-Mar""#, "3-May", #""3-May""#),
    (#""01/02/2027""#, "02/01/2027", #""02/01/2027""#), (#""9:05:30""#, "9:05", #""9:05""#),
    (#""50%""#, "50", #""50""#), (#""Tea""#, "tea", #""tea""#), (#""01234""#, "1235", #""1235""#),
  ]) func anEditKeepsItsType(field: String, cell: String, new: String) throws {
    let list = try list(field)
    try list.write("id;c;n\na;\(cell);1\n")
    try list.settle()
    #expect(list.values == [#"{"c":\#(new),"n":1}"#])
  }

  @Test func noCellTrapsAndAnUntouchedOneStays() throws {
    let parts = [
      "0", "00", "1", "12", "2027", "9999999999999999999", "-", "+", ".", ",", "/", ":", " ", "e", "E+", "Jan", "T",
      "PM", "%", "€", "'", "\u{A0}", "٣",
    ]
    for seed in 0..<scaled(40, 2_000) {
      var random = Random(seed: seed)
      func cell() -> String { (0...random.below(6)).map { _ in random.pick(parts) }.joined() }
      let ids = Set((0..<20).map { _ in cell() })
      let list = try SyncedList(
        "l.csv", items: ids.sorted().map { NewItem(id: $0, value: ["c": JSON(string: cell())]) })
      #expect(try !list.settle().receipt.changed, "seed \(seed)")
      try list.write("id,c\n" + ids.sorted().map { "\"\(random.chance(70) ? $0 : cell())\",\"\(cell())\"\n" }.joined())
      _ = failure { try list.sync() }
    }
  }

  @Test func respelledIDsFindTheirItems() throws {
    let ids = ["007", "7", "4006381333931", "4006381333948", "4111111111111111", "1-2"]
    let list = try SyncedList("l.csv", items: ids.enumerated().map { NewItem(id: $1, value: ["n": JSON(int: $0)]) })
    try list.write("id,n\n7,0\n7,1\n4.00638E+12,2\n4.00638E+12,30\n4.11111E+15,40\n2-Jan,5\n")
    try list.settle()
    #expect(list.items.map(\.id) == ids && list.items.map { $0.value["n"] } == [0, 1, 2, 30, 40, 5])
    try list.write("id,n\n7,0\n7,1\n4.00638E+12,20\n4.00638E+12,31\n4.11111E+15,40\n2-Jan,5\n")
    let error = failure { try list.sync() }
    #expect(error?.line == 4 && error?.message.contains("4006381333948") == true)
  }

  @Test func aCopiedRowAndALostColumnOfIDsAreRefused() throws {
    let list = try list("1")
    try list.write("id,c,n\na,1,1\na,2,2\n")
    #expect(failure { try list.sync() }?.code == .duplicateID)
    try list.write("c,n\n1,2\n")
    #expect(failure { try list.sync() }?.message.contains(#"no column is called "id""#) == true)
  }

  @Test func aTableComesBackAsItWasSaved() throws {
    let list = try SyncedList(
      "l.csv", items: [NewItem(id: "a", section: "s", value: ["zip": "01234", "price": 1, "note": "x"])])
    try list.write("Prices\r\n\r\nprice;id;section;zip\r\n2,5;a;s;1234\r\n3;;;99999\r\n")
    try list.settle()
    #expect(list.values == [#"{"zip":"01234","price":2.5,"note":"x"}"#, #"{"price":3,"zip":"99999"}"#])
    #expect(
      list.text
        == "\u{FEFF}Prices\r\n\r\nprice;id;section;zip;note\r\n2,5;a;s;01234;x\r\n3;\(list.items[1].id);s;99999;\r\n"
    )
  }

  @Test func theDecimalMarkIsRemembered() throws {
    let list = try SyncedList("l.csv", text: "id;w\na;2,5\nb;1,125\n")
    try list.replace("2,5", with: "2,375")
    try list.settle()
    #expect(list.items.map { $0.value["w"]!.text } == ["2.375", "1.125"])
  }

  @Test(arguments: [SyncSide.file, .store]) func aSaveFromAnOlderCopyIsAClash(side: SyncSide) throws {
    let list = try SyncedList("l.csv", text: "id,qty\na,1\nb,2\n")
    try list.store.write {
      try $0.insert(
        [["id": "a", "qty": 10], ["id": "c", "qty": 3]].map { NewItem(value: $0) }, into: "l", ifExists: .update)
    }
    for _ in 0..<2 { try list.sync() }
    try list.write("id,qty\na,1\nb,20\n")
    #expect(list.conflict().contains("older copy"))
    try list.settle(preferring: side)
    #expect(list.items.map { $0.value["qty"] } == (side == .store ? [10, 20, 3] : [1, 20]))
  }

  @Test func aColumnThatComesBackBlankErasesNothing() throws {
    let list = try list(#""x""#)
    for text in ["id,n\na,2\n", "id,n,c\na,2,\n"] {
      try list.write(text)
      try list.sync()
      #expect(list.values == [#"{"c":"x","n":2}"#])
    }
  }

  @Test func idsAndSectionsHideNoField() throws {
    let list = try SyncedList("l.tsv", items: [NewItem(id: "a", section: "s", value: ["id": 1, "section": "=x"])])
    #expect(list.text == "$id\t$section\tid\tsection\na\ts\t1\t'=x\n")
    try list.replace("s\t1", with: "t\t2")
    try list.settle()
    #expect(list.shape == "t/a" && list.values == [#"{"id":2,"section":"=x"}"#])
  }

  @Test func anOutlineKeepsItsParents() throws {
    let list = try SyncedList("l.csv", items: items(shaped: "s/a s/.b s/..c s/.d t/e"))
    try list.write("id,section,value\na,s,a\nc,s,c\nd,t,d\ne,t,e\n")
    try list.settle()
    #expect(list.shape == "s/a s/.c t/d t/e")
  }
}
