import ListDB
import ListDBTesting

// A wallet whose controllers each own one slice, and which keeps its rows on a second launch.

struct WalletRow: ListItem {
  let id: String
  var title: String
}

/// It knows its own slice and nothing of the rest of the screen.
@MainActor
final class GroupController {
  let rows: ListSliceAdapter<WalletRow>

  init(_ rows: ListSliceAdapter<WalletRow>) {
    self.rows = rows
    let name: String = rows.name ?? ""
    rows.subscribe(self, onResize: { print("\(name): inserted \($0), removed \($1)") })
    rows.subscribe(self, onSelect: { print("\(name): open \($0.title)") })
  }

  func add(_ title: String) throws {
    try rows.appendItem(WalletRow(id: "\(rows.name ?? "")-\(rows.count)", title: title))
  }
}

@MainActor
struct Wallet {
  let list: ListAdapter<WalletRow>
  let pockets: GroupController
  let cards: GroupController

  init(path: String) throws {
    let titles: [WalletRow] = [WalletRow(id: "pockets", title: "Pockets"), WalletRow(id: "cards", title: "Cards")]
    list = try ListAdapter(store: ListStore(path: path), list: "wallet", initialItems: titles)
    pockets = GroupController(try list.slice(named: "pockets", range: 0..<1))
    cards = GroupController(try list.slice(named: "cards", range: 1..<2))
  }
}

@MainActor
func walletExample(path: String) throws {
  let wallet: Wallet = try Wallet(path: path)
  let view: StrictListView<WalletRow> = StrictListView()
  wallet.list.attach(view)
  try wallet.pockets.add("Holiday")
  try wallet.cards.add("Visa")
  wallet.list.report(.select(wallet.list.count - 1))
  print(try view.verifiedIDs())
}
