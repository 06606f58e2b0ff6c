import ListDB
import Testing

@testable import ListDBTestHarness

/// A list of typed values goes to a spreadsheet and comes back edited.
struct TableRoundTripTests {
  static let values = [
    #"{"name":"Fern","pots":2,"price":1.50,"sold":false,"tags":["green"],"shelf":null}"#,
    #"{"pots":7,"name":"Moss","sold":true,"tags":[]}"#, #"{"name":"Ivy","pots":1,"code":"007"}"#,
  ]
  let store = ListStore.inMemory()

  init() throws {
    let items = try zip(["a", "b", "c"], Self.values).map { NewItem(id: $0, kind: "k", value: try JSON(parsing: $1)) }
    try store.write { try $0.insert(items, into: "l/s") }
  }

  var stored: [StoredItem] { try! store.read { try $0.items(in: "l") } }

  func table(hasPlaces: Bool, _ edit: (String) -> String) throws -> ImportedItems {
    var (options, bytes) = (ExportOptions(format: .csv), [UInt8]())
    if hasPlaces { (options.idColumn, options.sectionColumn) = ("id", "in") }
    _ = try store.read { try $0.export("l", options: options) { bytes += $0 } }
    return try imported(edit(String(decoding: bytes, as: UTF8.self)).utf8, .csv) {
      $0.sectionColumn = options.sectionColumn
    }
  }

  func replace(hasPlaces: Bool = true, _ edit: (String) -> String) throws {
    let items = try table(hasPlaces: hasPlaces, edit)
    try store.write { try $0.replace("l", with: items) }
  }

  @Test(
    arguments: [
      ("Fern", "Palm", #""Fern""#, #""Palm""#), ("Moss", "12", #""Moss""#, #""12""#), (",7,", ",-8.5,", ":7", ":-8.5"),
      (",7,", ",many,", ":7", #":"many""#), (",7,", ",08,", ":7", #":"08""#), (",7,", ",,", ":7", ":null"),
      ("false", "TRUE", "false", "true"), ("true", "TRUE", "true", "true"), ("true", "1", "true", #""1""#),
      ("1.50", "1.5", "1.50", "1.50"), ("[]", "[1]", "[]", "[1]"), ("[]", "none", "[]", #""none""#),
      ("007", "8", #""007""#, #""8""#), ("[],,", "[],,x", "[]}", #"[],"code":"x"}"#),
      ("1.50", #""2,5""#, "1.50", "2.5"), ("007", "7", "007", "007"),
    ])
  func onlyTheEditedCellChanges(edit: (cell: String, new: String, json: String, newJSON: String)) throws {
    try replace { $0.replacing(edit.cell, with: edit.new) }
    #expect(stored.map(\.value.text) == Self.values.map { $0.replacing(edit.json, with: edit.newJSON) })
    #expect(stored.map(\.id) == ["a", "b", "c"] && stored.allSatisfy { $0.kind == "k" && $0.section == "s" })
  }

  @Test func idsAndSectionsStayOutOfMovedAndNewRows() throws {
    try replace { $0.replacing("c,s,", with: "c,t,") + "d,t,Oak,3,,,,,\n" }
    #expect(stored.map { $0.id + $0.section } == ["as", "bs", "ct", "dt"] && stored[2].value.text == Self.values[2])
    #expect(
      stored[3].value.text == #"{"name":"Oak","pots":3,"price":null,"sold":null,"tags":null,"shelf":"","code":""}"#)
  }

  @Test func aColumnCanComeAndGo() throws {
    try replace(hasPlaces: false) { _ in "id,pots,note\na,2,\nb,7,dry\n" }
    #expect(stored.map(\.value.text) == [#"{"pots":2}"#, #"{"pots":7,"note":"dry"}"#])
  }

  @Test func anUpdateKeepsTheFieldsThatItsTableLacks() throws {
    try store.write { try $0.append(imported("id,pots\nb,8\nd,1\n".utf8, .csv), to: "l", ifExists: .update) }
    #expect(stored.map(\.value.text) == Self.values.map { $0.replacing(":7", with: ":8") } + [#"{"pots":1}"#])
    #expect(stored.map(\.kind) == ["k", "k", "k", nil] && stored[3].id == "d")
  }

  @Test func aStatedTypeIsGivenToCellsThatWereNotEdited() throws {
    let items = try imported("id,code\nc,007\n".utf8, .csv) { $0.types = ["code": .number] }
    try store.write { try $0.append(items, to: "l", ifExists: .update) }
    #expect(stored[2].value["code"] == 7)
  }

  @Test func aForgottenIDColumnIsNoted() throws {
    let items = try table(hasPlaces: true) { $0.replacing("id,in,", with: "key,in,") }
    try store.write { try $0.replace("l", with: items) }
    #expect(items.notes.joined().contains(#"column "key" goes into the values"#))
  }

  @Test(arguments: ["1", "other"]) func aColumnThatOnlyLooksLikeIDsIsNoted(id: String) throws {
    try store.write { try $0.insert([NewItem(id: id, value: ["id": 1, "n": 2])], into: "m") }
    let notes = try store.read { try $0.export("m", options: ExportOptions(format: .csv)) { _ in } }
    #expect(notes.joined().contains("is not the item's id") == (id != "1"))
    let items = try imported(store.export(.csv, "m").utf8, .csv) { $0.idColumn = "" }
    #expect(try !store.commit(reporting: "m") { try $0.replace("m", with: items) }.changed)
  }

  @Test func anUnrelatedTableKeepsItsIDColumn() throws {
    try replace(hasPlaces: false) { _ in "id,title\n1,Emma\n" }
    #expect(stored.map(\.value.text) == [#"{"id":"1","title":"Emma"}"#])
  }

  @Test func aValuesOwnIDAndPlainValuesKeepTheirTypes() throws {
    try store.write { try $0.reload("l/s", with: [NewItem(value: ["id": 1, "n": 2]), NewItem(id: "x", value: 5)]) }
    try replace { $0.replacing("2", with: "3").replacing("5", with: "6") }
    #expect(stored.map(\.value.text) == [#"{"id":1,"n":3}"#, "6"])
  }

  @Test(arguments: [
    // An edited row, another in the same place, and an edited row beside a deleted one.
    ("Moss,7", "Moss,8"),
    ("Moss,7,,true,[]", "Oak,9,,true,"), ("Moss,7,,true,[],,\nIvy,1", "Ivy,2"),
  ]) func withoutIDsOnlyAnEqualRowIsTheSame(old: String, new: String) throws {
    try replace(hasPlaces: false) { $0.replacing(old, with: new) }
    #expect(stored[0].id == "a" && !["b", "c"].contains(stored[1].id) && stored[1].value["pots"]?.int != nil)
  }

  @Test func updatingKeepsTypesToo() throws {
    let items = try table(hasPlaces: true) { $0.replacing(",7,", with: ",8,") }
    try store.write { try $0.append(items, to: "l", ifExists: .update) }
    #expect(stored.map(\.value.text) == Self.values.map { $0.replacing(":7", with: ":8") })
  }
}
