import ListDB
import Testing

@testable import ListDBTestHarness

struct ColumnTypeTests {
  /// The values of a column, as JSON with spaces between them. The cells have bars between them.
  func column(_ cells: String, delimiter: String = ";", _ adjust: (inout ImportOptions) -> Void = { _ in }) throws
    -> String
  {
    let rows = cells.split(separator: "|", omittingEmptySubsequences: false).map { "x\(delimiter)\"\($0)\"\n" }
    return try imported("name\(delimiter)c\n\(rows.joined())".utf8, .csv) {
      $0.headerLine = 1
      adjust(&$0)
    }.all.map { $0.value["c"]!.text }.joined(separator: " ")
  }

  @Test(arguments: [
    ("3|-2.5|| 7 ", "3 -2.5 null 7"), ("1,250.50|1,250", "1250.50 1250"), ("1.250,5|1.250", "1250.5 1250"),
    ("2,5|1,250", "2.5 1.250"),
    ("1\u{A0}234,5|.5e3", #""1\#u{A0}234,5" ".5e3""#), ("1\u{A0}234,5|,5", "1234.5 0.5"),
    ("1'234.5|1E+3", "1234.5 1E+3"),
    ("41111111111111112222|0.10000000000000000001", "41111111111111112222 0.10000000000000000001"),
    ("1,000,000", "1000000"),
    ("true|FALSE|", "true false null"),
    ("2027-01-25|2027/2/3|", #""2027-01-25" "2027-02-03" null"#),
    ("25.01.2027|1.2.2027", #""2027-01-25" "2027-02-01""#),
    ("1-25-2027|1-2-2027", #""2027-01-25" "2027-01-02""#), ("1.2.2027", #""2027-02-01""#),
    ("1/25/2027|1/2/2027", #""2027-01-25" "2027-01-02""#),
    ("25/1/2027|1/2/2027", #""2027-01-25" "2027-02-01""#), ("1/1/2027", #""2027-01-01""#),
    ("25 Jan 2027|February 3, 2027", #""2027-01-25" "2027-02-03""#),
    ("2027-01-25 14:30|2027-01-25T14:30:05.5+01:00", #""2027-01-25T14:30" "2027-01-25T14:30:05.5+01:00""#),
    ("1/25/2027 2:30 PM|1/2/2027 12:05:09 AM", #""2027-01-25T14:30" "2027-01-02T00:05:09""#),
    ("25.01.2027 9:05", #""2027-01-25T09:05""#),
  ]) func aColumnHasTheTypeThatAllItsCellsFit(cells: String, values: String) throws {
    #expect(try column(cells) == values)
  }

  @Test(arguments: [
    "007|12", "+4912345|3", "3|many|", "2.5|2,5", "1,25,0", "12 345", "30.02.2027", "25/1/2027|1/25/2027", "1.2.10",
    "true|yes",
    "3|2027-01-25", "|", "-", "1e", "5.", "12-11-10",
  ]) func anyOtherIsTextAsItIs(cells: String) throws {
    #expect(
      try column(cells)
        == cells.split(separator: "|", omittingEmptySubsequences: false).map { "\"\($0)\"" }.joined(separator: " "))
  }

  @Test(arguments: [
    ("3|1,250", ColumnType.decimalComma, "3 1.250"), ("3|1.250", .decimalComma, "3 1250"),
    ("3|1,250", .decimalPoint, "3 1250"),
    ("|1/2/2027", .dayFirst, #"null "2027-02-01""#), ("|1/2/2027", .monthFirst, #"null "2027-01-02""#),
    ("|1/25/27", .date, #"null "2027-01-25""#), ("3|1,250", .text, #""3" "1,250""#),
  ]) func whatNothingDecidesIsAnError(cells: String, type: ColumnType, values: String) throws {
    let error = failure { try column(cells) }
    #expect(error?.line == 3 && error?.message.contains(#"ImportOptions.types["c"]"#) == true)
    #expect(try column(cells) { $0.types = ["C": type] } == values)
  }

  @Test func theRestOfTheFileDecides() throws {
    let items = try imported("a;b;c;d\n2,5;1,250;25/1/2027;1/2/2027\n".utf8, .csv)
    #expect(items.texts == [#"{"a":2.5,"b":1.250,"c":"2027-01-25","d":"2027-02-01"}"#])
    #expect(try column("1.250", delimiter: ",") == "1.250" && failure { try column("1,250", delimiter: ",") } != nil)
  }

  @Test func idsAndAListsOwnTextStayText() throws {
    #expect(try imported("id,n\n1,2\n".utf8, .csv).texts == [#"{"id":"1","n":2}"#])
    #expect(try column("12345") { $0.example = ["c": "01234"] } == #""12345""#)
    #expect(try column("1|2,5") { $0.keepsText = true } == #""1" "2,5""#)
  }

  @Test func aStatedTypeMustFit() throws {
    #expect(try column("1|NA|007") { $0.types = ["c": .number] } == "1 null 7")
    #expect(try column("$9.00|$1,250.00|−10|9 %") { $0.types = ["c": .number] } == "9.00 1250.00 -10 9")
    #expect(try column("1 250,5 €") { $0.types = ["c": .decimalComma] } == "1250.5")
    #expect(try imported("a,b\nx,$9.00\n".utf8, .csv).notes.joined().contains(#"column "b" is text"#))
    let items = try imported("c\n1\nmany\n".utf8, .csv) { $0.types = ["c": .number] }
    #expect(failure { try ListStore.inMemory().write { try $0.append(items, to: "l") } }?.line == 3)
    #expect(failure { try column("1") { $0.types = ["d": .number] } }?.message.contains("no column") == true)
  }
}
