import ListDB
import ListDBTesting

// A list of companies, each of which opens on a tap.

struct Company: ListItem {
  let id: String
  var offices: [String]
}

struct CompanyRow: ListItem {
  let id: String
}

@MainActor
func companiesExample() throws {
  let companies: ListAdapter<Company> = ListAdapter()
  try companies.reload(items: [Company(id: "Acme", offices: ["Oslo"]), Company(id: "Initech", offices: ["Lima"])])
  let binder: SectionBinder<Company, CompanyRow> = try SectionBinder(companies) { company, isExpanded in
    ([company.id] + (isExpanded ? company.offices : [])).map(CompanyRow.init)
  }
  let view: StrictListView<BoundRow<CompanyRow>> = StrictListView()
  binder.attach(view)
  binder.subscribe(view, onSelect: { [unowned binder] in try? binder.toggle($0.modelID) })
  binder.subscribe(view, onResize: { print("inserted \($0), removed \($1)") })

  binder.report(.select(0))
  try companies.modifyItem(id: "Acme") { $0.offices.append("Pune") }
  _ = try view.verifiedIDs()
  print(view.data.sections.map { $0.compactMap(\.item?.row.id) })
}
