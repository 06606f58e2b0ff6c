import ListDB
import Testing

@testable import ListDBTestHarness

/// A message names the option that would help: as Swift has it in the library, and as a flag in `listdb`.
struct AdviceTests {
  let sandbox = try! Sandbox()

  @Test(arguments: [
    ("a.dat", "a,b", "ImportOptions.format (", "give --format ("),
    ("a.jsonl", #"[{"value":1}]"#, "ImportOptions.format = .json", "give --format json"),
    ("a.json", "[1]\n[2]", "ImportOptions.format = .jsonLines", "give --format jsonl"),
    ("a.txt", "one two three four five six\0", "ImportOptions.encoding", "or give --encoding with"),
    ("a.csv", "a,b;c\n1,2;3\n", "ImportOptions.delimiter", "give --delimiter"),
    ("a.csv", "a,b\n1,2\n1,2\n1,2,3\n", "ImportOptions.delimiter or", "give --delimiter or --header-line"),
    ("a.csv", "Title\n\na,b\n1,2\n", "ImportOptions.headerLine", "--header-line overrides that"),
    ("a.csv", "Title\n\na\nb\n", "ImportOptions.headerLine", "give --header-line, or quote"),
    ("a.csv", "Group,,Other\na,b,c\n1,2,3\n", "ImportOptions.headerLine", "not the header, give --header-line"),
    ("a.csv", "a,b\n1,2\n3,\"x\n", "ImportOptions.usesQuotes = false", "give --no-quotes if"),
    ("a.csv", "a,b\n1,\"x \"y\" z\"\n", "ImportOptions.allowsStrayQuotes", "or give --stray-quotes"),
    ("a.txt", "a\tb\n1\t2\n", "ImportOptions.format = .tsv or .lines", "--format tsv or --format lines"),
    ("a.csv", "a,it's\nx,1/2/2027\n", #"ImportOptions.types["it's"] = .dayFirst"#, #"--type 'it'\''s=day-first'"#),
    ("a.tsv", "a\tb\n1\t\"x\n2\ty\"\n", "ImportOptions.usesQuotes = false", "plain text, give --no-quotes"),
  ]) func onImport(name: String, text: String, inSwift: String, asFlag: String) throws {
    let path = try sandbox.write(name, text.utf8)
    var notes: [String] = []
    let said = failure { notes = try ImportedItems(path: path).notes }?.message ?? notes.joined()
    #expect(said.contains(inSwift) && !said.contains("--"), "\(said)")
    #expect(try sandbox.attempt("import", "l", name).errors.contains(asFlag))
  }

  @Test(arguments: [false, true]) func onADuplicateID(isReplacing: Bool) throws {
    let items = try ImportedItems(path: sandbox.write("a.csv", "id,b\n1,2\n1,3\n".utf8))
    let error = failure {
      try ListStore.inMemory().edit { try isReplacing ? $0.replace("l", with: items) : $0.append(items, to: "l") }
    }
    #expect(error?.code == .duplicateID && error?.line == 3)
    #expect(error?.message.hasSuffix(#"new ids, add ImportOptions.idColumn = """#) == true)
    let run =
      try isReplacing ? sandbox.attempt("import", "l", "a.csv", "--replace") : sandbox.attempt("import", "l", "a.csv")
    #expect(run.errors.contains("new ids, add --id-column ''") && !run.errors.contains("ImportOptions"))
  }

  @Test func onExport() throws {
    let store = try sandbox.store()
    try store.edit { try $0.insert(newItems("a"), into: "l/s") }
    let notes = try store.read { try $0.export("l", options: ExportOptions(format: .csv)) { _ in } }
    #expect(notes == ["sections are not in this export; ExportOptions.sectionColumn adds them"])
    #expect(try sandbox.attempt("export", "l", "--format", "csv").errors.contains("; --section-column adds them"))
  }

  @Test func theEditorHasNoOptionToName() throws {
    let document = try ListStore.inMemory().read { try EditableText("l", in: $0) }
    #expect(
      failure { try document.parse(Array("é\n".utf8) + [0xFF]) }?.message == "the text is not valid utf-8 here; fix it")
  }
}
