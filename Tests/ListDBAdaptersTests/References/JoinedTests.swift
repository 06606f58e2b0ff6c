import Foundation
import ListDB
import Testing

@testable import ListDBTestHarness

/// References, joins and totals through models.
@MainActor
struct JoinedTests {
  struct Album: ListItem {
    let id: Int
    var name: String
  }

  struct Song: ListItem {
    static let listCoding = ListCoding(dates: .secondsSince1970, keys: .snakeCase, defaults: ["is_live": false])

    var id = UUID()
    var title: String
    var seconds = 100
    var isLive = false
    var addedAt = Date(timeIntervalSince1970: 1_800_000_000)
    var album: Album.ID?
  }

  struct Tag: ListItem {
    let id: String
    var colour = "red"
  }

  struct Entry: ListItem {
    let id: String
    var song: Song.ID
    var stars = 0
    var tags: Set<Tag.ID> = []
  }

  let sandbox = try! Sandbox()
  let store: ListStore
  let albums = TypedList<Album>("albums")
  let library = TypedList<Song>("library")
  let tags = TypedList<Tag>("tags")
  let entries = TypedList<Entry>("entries")
  let aria = Song(title: "Aria", seconds: 10, album: 7)
  let blues = Song(title: "Blues", seconds: 20, isLive: true)
  let coda = Song(title: "Coda", seconds: 40)

  init() throws {
    store = try sandbox.store()
    try store.write { [self] writer in
      try writer[library].addReference(\.album, to: albums, onRemove: .clear)
      try writer[entries].addReference(\.song, to: library, onRemove: .cascade)
      try writer[entries].addReference(\.tags, to: tags, onRemove: .clear)
      try writer[entries.section("p")].insert([
        Entry(id: "x", song: blues.id, tags: ["t"]), Entry(id: "y", song: aria.id), Entry(id: "z", song: blues.id),
      ])
      try writer[library].insert([aria, blues, coda])
      try writer[albums].insert(Album(id: 7, name: "Seven"))
      try writer[tags].insert(Tag(id: "t"))
    }
  }

  var songs: TypedQuery<Joined<Entry, Song>> { entries.including(\.song, from: library) }

  func ids<Item>(_ query: TypedQuery<Item>) throws -> String {
    try store.read { try $0.items(matching: query) }.map(\.id.idText).joined(separator: " ")
  }

  @Test func predicatesSortsGroupsAndSearchesGoThroughReferences() throws {
    let (id, late) = (blues.id, Date(timeIntervalSince1970: 1_900_000_000))
    #expect(
      try ids(songs.filter(#Predicate { $0.included.isLive && $0.item.id != "z" && $0.included.addedAt < late })) == "x"
    )
    #expect(
      try ids(songs.filter(#Predicate { $0.included.id == id })) == "x z"
        && ids(entries.query(where: #Predicate { $0.song == id })) == "x z")
    #expect(
      try ids(songs.sorted(by: \.included.title)) == "y x z"
        && ids(songs.sorted(by: .descending(\.included.seconds), .descending(\.item.id))) == "z x y")
    #expect(try ids(songs.search("ari")) == "y" && ids(songs.search("blu", in: [\.included.title])) == "x z")
    let tagged = entries.including(\.tags, from: tags)
    #expect(
      try ids(tagged.filter(#Predicate { $0.included.contains { $0.colour == "red" } })) == "x"
        && ids(tagged.filter(#Predicate { $0.included.isEmpty })) == "y z")
    let onAlbums = songs.including(\.included.album, from: albums)
    #expect(
      try ids(onAlbums.filter(#Predicate { $0.included?.name == "Seven" && $0.item.included.seconds == 10 })) == "y")
    let grouped = try ListAdapter(store: store, query: onAlbums.grouped(by: \.included?.name))
    #expect(
      grouped.sections.map(\.id) == ["Seven", ""] && grouped.items.map(\.included?.id) == [7, nil, nil]
        && grouped[0]?.item.included == aria)
    #expect(try store.write { try $0.remove(matching: songs.filter(#Predicate { $0.included.title != "Aria" })) } == 2)
  }

  @Test func aChangeToASongIsAnUpdateOfEachRowThatShowsIt() async throws {
    let rows = try await LazyListAdapter.open(store: store, query: songs.sorted(by: \.included.title))
    let all = try await ListAdapter.open(store: store, query: songs)
    let (live, found) = try (
      all.results(where: #Predicate { $0.included.seconds > 15 }), all.results(matching: songs.search("adagio"))
    )
    var changes: [ChangeSet] = []
    rows.subscribe(store, onChange: { changes.append($0.changeSet) })
    try sandbox.listdb("set", "library", "--id", blues.id.uuidString, "--merge", #"{"title":"Adagio","seconds":5}"#)
    try sandbox.listdb("set", "library", "--id", coda.id.uuidString, "--merge", #"{"title":"Unheard"}"#)
    try await settle { rows[0]?.included.title == "Adagio" }
    #expect(changes.map(\.updates) == [[0, 1]] && live.isEmpty && found.text == "x z")
    try sandbox.listdb("remove", "library", "--id", blues.id.uuidString)
    try await settle { rows.text == "y" }
  }

  @Test func editsGoToTheEntryAndKeepWhatOthersWrote() throws {
    let rows = try ListAdapter(store: store, query: entries.section("p").including(\.song, from: library))
    try sandbox.listdb("set", "entries", "--id", "x", "--merge", #"{"note":"mine"}"#)
    var row = rows.items[0]
    row.item.stars = 3
    try rows.updateItem(row)
    try store.performBatchUpdates {
      try rows.insertItem(Joined(Entry(id: "w", song: coda.id), showing: coda), at: 1)
      try rows.modifyItem(id: "w") { $0.item.stars = 1 }
      try rows.modifyItem(id: "y") { [coda] in $0.item.song = coda.id }
      try rows.moveItem(at: 3, to: 0)
      #expect(rows.items.map(\.included.title) == ["Blues", "Blues", "Coda", "Aria"])
    }
    try rows.appendItem(Joined(Entry(id: "x", song: aria.id, stars: 4), showing: aria), ifExists: .update)
    #expect(rows.text == "z x w y" && rows.items.map(\.included.title) == ["Blues", "Aria", "Coda", "Coda"])
    let stored = try store.read { try $0.item(.id("x"), in: entries) }
    #expect(
      stored.value["note"] == "mine" && stored.value["stars"] == 4 && stored.value.members?.count == 5
        && stored.included == nil)
    #expect(failure { try rows.modifyItem(id: "x") { $0.item.song = UUID() } }?.code == .danglingReference)
    #expect(try store.check() == [] && rows[1]?.included == aria)
  }

  @Test func totalsFillAModel() throws {
    struct Length: ListItem {
      let id: String
      var count: Int
      var live: Int
      var seconds: Int
      var mean: Double?
      var newest: Date?
    }
    struct Size: ListItem {
      let id: Int
      var count: Int
    }
    let query = songs.grouped(by: "$section").totals(
      Length.self, .count(as: \.count), .sum(\.included.isLive, as: \.live), "sum(song.seconds) as seconds",
      .avg(\.included.seconds, as: \.mean),
      .max(\.included.addedAt, as: \.newest))
    let lengths = try ListAdapter(store: store, query: query.sorted(by: \.count))
    try store.write { try $0.addSection(entries.section("")) }
    try store.write { try $0[library].modify(id: aria.id) { $0.seconds = 20 } }
    #expect(
      lengths.items == [
        Length(id: "", count: 0, live: 0, seconds: 0),
        Length(id: "p", count: 3, live: 2, seconds: 60, mean: 20, newest: aria.addedAt),
      ])
    #expect(
      lengths.item(id: "")?.count == 0
        && failure { try ids(query.filter(#Predicate { $0.count > 1 })) }?.code == .invalidInput)
    #expect(
      try ids(songs.search("blues").grouped(by: \.included.seconds).totals(Size.self, .count(as: \.count))) == "20")
    let untyped = TypedQuery<Size>(totals: ListQuery(from: library, groupedBy: "seconds", totals: [.count()]))
    #expect(try store.read { try $0.items(matching: untyped) } == [Size(id: 20, count: 2), Size(id: 40, count: 1)])
    let none = TypedList<Song>("missing").totals(Length.self, "count, count as live, sum(seconds) as seconds")
    #expect(try store.read { try $0.items(matching: none) } == [Length(id: "total", count: 0, live: 0, seconds: 0)])
  }

  @Test func aQueryOfAStoredOneIncludesWhatItAsksFor() throws {
    try store.write { try $0.setQuery("q", to: songs.listQuery) }
    let rows = try store.read { try $0.items(matching: TypedList<Entry>("q").including(\.tags, from: tags)) }
    #expect(rows.map(\.included) == [[Tag(id: "t")], [], []])
  }

  @Test func anEntryMovesIntoAPlaylistThatHasNoSectionYet() throws {
    let (from, to) = try (
      ListAdapter(store: store, query: entries.section("p").including(\.song, from: library)),
      ListAdapter(store: store, query: entries.section(coda.id).including(\.song, from: library))
    )
    try from.moveItem(id: "y", into: to)
    #expect(from.text == "x z" && to.text == "y")
    let error = failure {
      try store.write { try $0[entries.section(coda.id.uuidString.lowercased())].insert(Entry(id: "w", song: aria.id)) }
    }
    #expect(error?.message.contains("spells this section \"\(coda.id)\"") == true)
  }

  @Test func mistakesAreNamed() throws {
    func message(_ body: (ListWriter) throws -> Void) -> String { failure { try store.write(body) }?.message ?? "" }
    let revision = store.revision
    #expect(
      message { try $0[entries].addReference(\.song, to: library, onRemove: .cascade) } == ""
        && store.revision == revision)
    #expect(
      message { try $0[entries].addReference(\.song, to: library, onRemove: .clear) }.hasSuffix(
        "because it is not optional"))
    #expect(message { try $0[entries].addReference(\.song, to: albums) }.hasSuffix("whose ids are of type Int"))
    #expect(
      message { _ = try $0.items(matching: entries.including(\.song, from: TypedList<Song>("other"))) }.hasSuffix(
        #"and not to "other""#))
    #expect(
      message { _ = try $0.items(matching: entries.including(\.stars, from: albums)) }.contains("it is no reference"))
    #expect(message { _ = try $0[entries].items(where: ListField("song.title") == "Aria") }.contains("including"))
    #expect(message { _ = try $0[TypedList<Joined<Entry, Song>>("entries")].items() }.contains("it includes no Song"))
  }

  @Test func anUpgradeOfAnIncludedModelIsNotPassedOver() throws {
    struct NewTag: ListItem {
      static let listCoding = ListCoding(upgrade: { $0["hue"] == nil ? $0.merging(["hue": $0["colour"]]) : $0 })
      let id: String
      var hue: String
    }
    let newTags = TypedList<NewTag>("tags")
    let rows = entries.including(\.tags, from: newTags)
    let red = rows.filter(#Predicate { $0.included.contains { $0.hue == "red" } })
    #expect(try store.read { try $0.items(matching: rows) }[0].included == [NewTag(id: "t", hue: "red")])
    #expect(failure { try ids(red) }?.message.contains("storeUpgrades") == true)
    try store.write { try $0[newTags].storeUpgrades() }
    #expect(try ids(red) == "x")
  }

  @Test func anUndoStackTakesBackACascadeAndLeavesWhatOthersNeed() throws {
    let (history, other) = (ListUndoStack(store: store), try sandbox.store())
    try store.write { try $0[library].remove(id: blues.id) }
    try history.undo()
    #expect(try store.text("entries") == "x y z")

    // Another process has come to refer to a song that the step added, which in turn needs its album.
    let (duet, solo) = (Song(title: "Duet", album: 8), Song(title: "Solo"))
    try store.write { writer in
      try writer[library].insert([duet, solo])
      try writer[albums].insert(Album(id: 8, name: "Eight"))
    }
    try other.write { try $0[entries].insert(Entry(id: "w", song: duet.id)) }
    try history.undo()
    #expect(try store.read { try $0[library].items() } == [aria, blues, coda, duet] && store.text("albums") == "7 8")

    // It has removed a song and a tag that the step's entries had.
    try store.write { try $0[entries].remove(ids: ["x", "y"]) }
    try other.write { writer in
      try writer[library].remove(id: aria.id)
      try writer[tags].remove(id: "t")
    }
    try history.undo()
    #expect(try store.text("entries") == "x z w" && store.read { try $0[entries].first?.tags } == [])
    try store.write { writer in _ = try history.ignoring { try writer[library].remove(id: duet.id) } }
    #expect(try !history.canUndo && store.text("entries") == "x z" && store.check() == [])
  }
}
