import ListDB
import ListDBTesting

// Search results with headers, two row types and a placeholder.

struct Person: ListModel {
  static let kind: String = "person"
  let id: String
}

struct Payment: ListModel {
  static let kind: String = "payment"
  let id: Int
  let payee: String
}

@MainActor
func searchExample() throws {
  let results: AnyListAdapter = AnyListAdapter(kinds: [Person.self, Payment.self])
  let view: StrictListView<AnyListItem> = StrictListView()
  results.attach(view)
  for query in ["Ad", "Gr", "Zz"] {
    let people: [any ListModel] = [Person(id: "Ada"), Person(id: "Grace")].filter { $0.id.hasPrefix(query) }
    let payments: [any ListModel] = [Payment(id: 1, payee: "Ada"), Payment(id: 2, payee: "Adelaide")].filter {
      $0.payee.hasPrefix(query)
    }
    var rows: [any ListModel] = []
    if !people.isEmpty { rows += [StaticRow(id: "people", text: "People")] + people }
    if !payments.isEmpty { rows += [StaticRow(id: "payments", text: "Payments")] + payments }
    try results.reload(models: rows.isEmpty ? [StaticRow(id: "nothing", text: "No results")] : rows)
    print(query, try view.verifiedIDs())
  }
}
