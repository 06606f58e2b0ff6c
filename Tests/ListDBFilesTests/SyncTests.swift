import Foundation
import ListDB
import Testing

@testable import ListDBFiles
@testable import ListDBTestHarness

/// The runs of a sync, from the first on.
struct SyncTests {
  static let stock = [
    NewItem(id: "tea", value: ["name": "Tea", "qty": 3, "tags": ["hot"]]),
    NewItem(id: "rice", value: ["name": "Rice", "qty": 10]),
  ]

  @Test(arguments: [
    ("l.csv", "\u{FEFF}id,name,qty,tags\ntea,Tea,3,\"[\"\"hot\"\"]\"\nrice,Rice,10,\n"),
    ("l.tsv", "id\tname\tqty\ttags\n"),
    ("l.jsonl", #"{"index":0,"id":"tea","section":"","value":{"name":"Tea""#), ("l.md", #"- {"name":"Tea""#),
  ]) func theFirstRunWritesTheFile(name: String, start: String) throws {
    let list = try SyncedList(name, items: Self.stock)
    #expect(try list.text.utf8.starts(with: start.utf8) && !list.settle().receipt.changed)
  }

  @Test(arguments: SyncSide.allCases) func aFirstRunTakesNoLineForAnotherRetitled(side: SyncSide) throws {
    let list = try SyncedList("first.md", text: "- Buy milk\n")
    try list.sandbox.write("second.md", "- Call Ada\n".utf8)
    var options = SyncOptions()
    options.preference = side
    try list.store.sync("l", withFileAt: list.sandbox.path("second.md"), options: options)
    #expect(list.items.compactMap { ($0.value["text"] ?? $0.value).string }.sorted() == ["Buy milk", "Call Ada"])
  }

  @Test(arguments: [("3,", "3 kg,", "qty"), ("true", "maybe", "done")])
  func aCellThatDoesNotFitItsTypeIsRefused(old: String, new: String, column: String) throws {
    let list = try SyncedList("l.csv", items: [NewItem(id: "tea", value: ["qty": 3, "done": true])])
    try list.replace(old, with: new)
    #expect(failure { try list.sync() }?.message.contains("does not fit column \"\(column)\"") == true)
    #expect(try list.store.revision == 1 && list.sync { $0.file.types[column] = .text }.receipt.changed)
  }

  @Test func theFirstRunIsRefusedOnlyIfBothHaveOtherItems() throws {
    let list = try SyncedList("first.csv", text: "name,qty\nTea,3\nRice,10\n")
    #expect(
      list.values == [#"{"name":"Tea","qty":3}"#, #"{"name":"Rice","qty":10}"#] && list.text.contains(list.items[1].id))
    let other = try list.sandbox.write("other.csv", "name,qty\nTea,4\nRice,10\n".utf8)
    #expect(failure { try list.store.sync("l", withFileAt: other) }?.code == .conflict && list.store.revision == 1)
    try list.sandbox.write("other.csv", "name,qty\nTea,3\nRice,10\n".utf8)
    #expect(
      try list.store.sync("l", withFileAt: other).wroteFile && list.sandbox.bytes("other.csv") == Array(list.text.utf8))
    #expect(failure { try list.store.sync("none", withFileAt: list.sandbox.path("none.csv")) }?.code == .notFound)
  }

  @Test(arguments: [SyncSide.file, .store]) func aPreferenceLetsTheFirstRunKeepTheItemsOfBoth(side: SyncSide) throws {
    let list = try SyncedList("first.csv", items: Self.stock)
    var options = SyncOptions()
    options.preference = side
    try list.store.sync(
      "l", withFileAt: list.sandbox.write("other.csv", "id,qty\ntea,4\noil,1\n".utf8), options: options)
    #expect(list.shape == "tea rice oil" && list.items[0].value["qty"] == (side == .file ? 4 : 3))
  }

  @Test func aFileStaysWithItsListAndMovesWithItsStore() throws {
    let list = try SyncedList("l.md", text: "Prose.\n\n- a\n")
    #expect(failure { try list.sync("typo") }?.message.contains(#"is synced with "l""#) == true)
    try list.sandbox.shell(
      "mkdir new; listdb backup new/lists.db; cp l.md new; cd new; echo '- b' >> l.md; listdb --db lists.db add l c")
    try list.sandbox.listdb("--db", "new/lists.db", "sync", "l", "new/l.md")
    #expect(list.sandbox.bytes("new/l.md") == Array("Prose.\n\n- a\n- c\n- b\n".utf8))
  }

  @Test(arguments: ["l.csv", "l.md"]) func whatCouldNotBeReadBackIsNotWritten(name: String) throws {
    #expect(failure { try SyncedList(name, items: [NewItem(value: "a\u{0}b")]) }?.message.contains("U+0000") == true)
  }

  @Test(arguments: [false, true]) func fieldsMergeHoweverLongAgo(isErased: Bool) throws {
    let list = try SyncedList("l.csv", items: Self.stock)
    try list.store.write { try $0.merge(["name": "Chai"], into: .id("tea"), in: "l") }
    try list.store.write { try $0.insert([NewItem(id: "salt", value: ["name": "Salt"])], into: "l") }
    try list.store.compact(keepingCommits: isErased ? 0 : 1)
    try list.replace("Tea,3", with: "Tea,2")
    let revision = list.store.revision
    try list.settle()
    #expect(list.values[0] == #"{"name":"Chai","qty":2,"tags":["hot"]}"# && list.shape == "tea rice salt")
    #expect(list.text.contains("Chai,2") && list.text.contains("salt,Salt") && list.store.revision == revision + 1)
  }

  @Test func tagsMergeByElement() throws {
    let list = try SyncedList("l.jsonl", items: Self.stock)
    try list.store.write { try $0.merge(["tags": ["hot", "green"]], into: .id("tea"), in: "l") }
    try list.replace(#"["hot"]"#, with: #"["loose"]"#)
    try list.settle()
    #expect(list.items[0].value["tags"] == ["green", "loose"])
  }

  @Test(arguments: ["l.csv", "l.md", "l.jsonl"]) func erasingLeavesNothingInTheBase(name: String) throws {
    let list = try SyncedList(
      name, items: ["secret-1", "b", "c"].map { NewItem(id: $0, value: ["text": JSON(string: $0 + "!")]) })
    try list.store.write { try $0.remove(.id("secret-1"), from: "l") }
    try list.store.compact(keepingCommits: 0)
    for file in list.sandbox.files where file != name {
      #expect(!list.sandbox.bytes(file).contains("secret".utf8), "\(file)")
    }
    try list.replace("c!", with: "c!!")
    try list.settle()
    #expect(list.values == [#"{"text":"b!"}"#, #"{"text":"c!!"}"#] && !list.text.contains("secret"))
  }

  @Test(arguments: [SyncSide.file, .store]) func aClashNamesAllItsItemsAndFields(side: SyncSide) throws {
    let list = try SyncedList("l.csv", items: Self.stock + [NewItem(id: "salt", value: ["qty": 1])])
    try list.store.write {
      try $0.merge(["qty": 4, "name": "Chai"], into: .id("tea"), in: "l")
      try $0.remove(.id("rice"), from: "l")
      try $0.merge(["qty": 2], into: .id("salt"), in: "l")
      try $0.insert([NewItem(id: "oil", value: ["name": "Olive", "qty": 1])], into: "l")
    }
    try list.write("id,name,qty\ntea,Tea,5\nrice,Rice,11\noil,Rape,1\n")
    let message = list.conflict()
    #expect(
      [#"field "qty" of item "tea""#, #""rice""#, #""salt""#, #""oil""#].allSatisfy(message.contains), "\(message)")
    try list.settle(preferring: side)
    let expected = side == .file ? ["Chai 5", "Rice 11", "Rape 1"] : ["Chai 4", " 2", "Olive 1"]
    #expect(Set(list.items.map { "\($0.value["name"]?.string ?? "") \($0.value["qty"]!)" }) == Set(expected))
  }

  @Test func aDryRunChangesNothing() throws {
    let list = try SyncedList("l.csv", items: Self.stock)
    try list.store.write { try $0.remove(.id("rice"), from: "l") }
    try list.replace("Tea,3", with: "Tea,2")
    let (text, revision) = (list.text, list.store.revision)
    let report = try list.sync { $0.isDryRun = true }
    #expect(report.receipt.updated == 1 && report.wroteFile && list.text == text && list.store.revision == revision)
    #expect(try list.settle().receipt.updated == 1 && list.shape == "tea")
  }

  @Test(arguments: [("l.csv", "id,name\n"), ("l.csv", ""), ("l.md", "Notes\n"), ("l.jsonl", "\n")])
  func aMissingOrEmptiedFileEmptiesNothing(name: String, emptied: String) throws {
    let list = try SyncedList(name, items: Self.stock)
    let text = list.text
    try FileManager.default.removeItem(atPath: list.sandbox.path(name))
    #expect(try list.sync().notes.count == 1 && list.text == text)
    try list.write(emptied)
    #expect(failure { try list.sync() }?.message.contains("allowsEmpty") == true && list.items.count == 2)
    #expect(try list.sync { $0.preference = .store }.wroteFile && list.text.contains("Rice") && list.items.count == 2)
    try list.write(emptied)
    #expect(try list.sync { $0.allowsEmpty = true }.receipt.removed == 2)
  }

  /// The sync stops once it has committed, or also replaced the file, and both sides are edited again.
  @Test(arguments: ["l.csv", "l.md"], ["committed", "renamed", "cleaned"]) func aKillLosesNothing(
    name: String, moment: String
  ) throws {
    let list = try SyncedList(name, items: ["one", "two", "three"].map { NewItem(value: JSON(string: $0)) })
    try list.store.write { try $0.insert([NewItem(value: "theirs")], into: "l", at: .index(0)) }
    try list.write(list.text + (name == "l.md" ? "- mine\n" : ",mine\n"))
    let file = try SyncedFile(path: list.sandbox.path(name), target: "l", in: list.store)
    #expect(try FileSync(of: file, in: list.store, options: SyncOptions()).merge().wroteFile)
    let draft = try #require(
      FileManager.default.contentsOfDirectory(atPath: list.sandbox.folder).first { $0.hasPrefix(".listdb-sync") })
    if moment != "committed" { try list.sandbox.shell(moment == "renamed" ? "mv $1 $2" : "rm $1", draft, name) }
    try list.replace("three", with: "three more")
    try list.store.write { try $0.remove(.id(list.id(of: "one")), from: "l") }
    // With the draft deleted, the file might as well be that, without the new item.
    if moment == "cleaned" { #expect(list.conflict().contains("older copy")) }
    try list.settle(preferring: moment == "cleaned" ? .store : nil)
    #expect(list.items.map(\.value) == ["theirs", "two", "three more", "mine"])
    #expect(
      try !FileManager.default.contentsOfDirectory(atPath: list.sandbox.folder).contains {
        $0.hasPrefix(".listdb-sync")
      })
  }

  @Test func aFileThatIsSavedMeanwhileIsNotOverwritten() throws {
    let list = try SyncedList("l.csv", items: Self.stock)
    try list.store.write { try $0.remove(.id("rice"), from: "l") }
    let file = try SyncedFile(path: list.sandbox.path("l.csv"), target: "l", in: list.store)
    _ = try FileSync(of: file, in: list.store, options: SyncOptions()).merge()
    try list.replace("Tea,3", with: "Tea,30")
    #expect(throws: SyncedFile.Overtaken.self) { try file.finish() }
    try list.settle()
    #expect(list.shape == "tea" && list.items[0].value["qty"] == 30)
  }

  @Test func aLinkStaysOneAndAFileKeepsItsMode() throws {
    let list = try SyncedList("l.jsonl", text: #"{"id":1,"n":1.50}"# + "\n")
    try list.sandbox.shell("chmod 664 l.jsonl; ln -s l.jsonl link.jsonl")
    try list.store.write { try $0.insert([NewItem(value: ["id": 2])], into: "l") }
    try list.store.sync("l", withFileAt: list.sandbox.path("link.jsonl"))
    #expect(try list.sandbox.shell("test -L link.jsonl; ls -l l.jsonl").hasPrefix("-rw-rw-r--"))
    #expect(list.text == "{\"id\":1,\"n\":1.50}\n{\"id\":2}\n")
  }
}
