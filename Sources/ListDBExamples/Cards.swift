import ListDB
import ListDBTesting

// A list of cards from a snapshot.

struct Leg: ListItem {
  let id: String
}

@MainActor
func cardsExample() throws {
  func trip(out: [String], back: [String]) throws -> ListSnapshot<Leg> {
    try ListSnapshot(sections: [
      ListSection(id: "out", header: "Outbound", items: out.map(Leg.init)),
      ListSection(id: "back", header: "Return", items: back.map(Leg.init)),
    ])
  }
  let list: ListAdapter<Leg> = ListAdapter()
  let view: StrictListView<Leg> = StrictListView()
  list.attach(view)
  try list.apply(trip(out: ["train"], back: ["ferry", "bus"]))
  list.subscribe(list, onBatches: { print("redraw", $0.flatMap(\.redrawnRows)) })
  try list.apply(trip(out: ["train", "taxi"], back: ["bus"]))
  print(try view.verifiedIDs(), (0..<list.count).compactMap(list.cardPosition).map { "\($0)" })
}
