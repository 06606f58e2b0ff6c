import Testing

@testable import ListDBStore
@testable import ListDBTestHarness

/// Work that runs inside a transaction, just before its commit.
struct ObserverTests {
  /// Keeps a list of the ids that were inserted into "l".
  final class Auditor: TransactionObserver {
    var lists: [String] = []
    private var ids: [String] = []

    func transactionDidApply(_ edit: ListEdit<Key>, in list: Key) {
      guard case .insert(_, let records, _) = edit else { return }
      lists.append(list.text)
      if list.text == "l" { ids += records.map(\.text) }
    }

    func transactionWillCommit(_ writer: ListWriter) throws {
      try writer.insert(newItems(ids.joined(separator: " ")), into: "audit")
    }
  }

  let sandbox = try! Sandbox()

  @discardableResult
  func insert(_ ids: String, into store: ListStore, for auditor: Auditor = .init(), dryRun: Bool = false) throws
    -> Receipt
  {
    try store.commit(dryRun: dryRun) { writer in
      writer.add(auditor)
      try writer.insert(newItems(ids), into: "l")
    }
  }

  @Test(arguments: Backend.allCases) func itsEditsArePartOfTheCommit(backend: Backend) throws {
    let (store, auditor) = (try backend.store(in: sandbox), Auditor())
    let feed = try ListFeed(store: store)
    try insert("a b", into: store, for: auditor)
    #expect(try feed.poll().map { "\($0.target) \($0.revision) \($0.count)" } == ["l 1 2", "audit 1 2"])
    #expect(auditor.lists == ["l", "audit"])
    // It took part in that transaction alone.
    try store.edit { try $0.insert(newItems("c"), into: "l") }
    #expect(try store.text("audit") == "a b" && store.check() == [])
  }

  @Test func itsErrorRollsEverythingBack() throws {
    let store = try sandbox.store()
    try store.edit { try $0.insert(newItems("a"), into: "audit") }
    #expect(failure { try insert("a", into: store) }?.code == .duplicateID)
    #expect(try store.read { try !$0.exists("l") && $0.revision == 1 })
  }

  @Test func itTakesPartInADryRun() throws {
    let store = try sandbox.store()
    #expect(try insert("a", into: store, dryRun: true).inserted == 2 && store.revision == 0)
  }
}
