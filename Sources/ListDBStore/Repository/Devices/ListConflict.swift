#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// Something that a person wrote, and that is not in the list: it lost a clash between devices, or the home did not take it.
///
/// The home records it, and every copy of its list gets the record. It stays until someone applies it again or dismisses it, anywhere.
///
/// ```swift
/// for conflict in try store.read({ try $0.conflicts() }) where conflict.itemID == "milk" {
///   try store.write { try $0.applyAgain(conflict.id) }
/// }
/// ```
public struct ListConflict: Sendable, Identifiable {
  /// Why it is not in the list.
  public enum Reason: String, Sendable {
    /// A later edit changed the same field.
    case overwritten
    /// One side changed it, and the other removed it.
    case removed
    /// A later edit moved the same item or section elsewhere.
    case moved
    /// This part of an edit no longer fitted, such as a move under an item that is now its descendant.
    case passedOver = "passed_over"
    /// The home refused the whole transaction.
    case refused
    /// The home had the transaction and lost it by a restore or a take-over, or the copy has taken another home. Only the device that made it has this record.
    case lost
    /// The device cannot tell whether the home has the transaction. Only the device has this record.
    case uncertain
  }

  /// The same in the home and in every copy.
  public let id: String
  /// Why it is not in the list.
  public let reason: Reason
  /// The list that it concerns, or the first of several.
  public let list: String
  /// The item that it concerns, if that is just one.
  public let itemID: String?
  /// The fields that were overwritten, each as a path with dots.
  public let fields: [String]
  /// What happened, in a sentence.
  public let message: String
  /// The author of the device's edit that met the clash.
  public let author: String
  /// When it was recorded, in milliseconds since 1970.
  private let recorded: Int
  /// The steps that write it again.
  let remedy: [RecordedEdit]
  private let stream: String?

  /// The replica that has copied it, unless it is the store's own.
  var replica: String?
  /// Whether its dismissal waits in the outbox.
  var isDismissed: Bool = false
  /// The revision at which it came to this store, and its place among those that did.
  var order: [Int] = []

  static let bookmarkPrefix: String = "listdb.conflict."

  /// When it was recorded.
  public var time: Date { Date(timeIntervalSince1970: Double(recorded) / 1000) }

  /// The items as they would be if it were applied again, in the order in which they were written.
  public var items: [NewItem] {
    remedy.flatMap { step -> [NewItem] in
      switch step.edit {
      case .insert(let spot, let records, _):
        records.filter { !$0.isPlaceholder }.map { NewItem($0, section: spot.section.text) }
      case .update(_, _, let new) where !new.isPlaceholder: [NewItem(new)]
      default: []
      }
    }
  }

  /// The value that the item of ``itemID`` would have, or else the header or footer that was written.
  public var value: JSON? {
    if let itemID { return items.last { $0.id.map(Key.init) == Key(itemID) }?.value }
    switch remedy.last?.edit {
    case .setHeader(_, let header): return header
    case .setSection(_, let heading), .addSection(_, let heading): return heading.header ?? heading.footer
    default: return nil
    }
  }

  /// The conflict as `listdb conflicts --json` prints it.
  public var json: JSON {
    let written: [JSON] = items.map {
      ["id": $0.id.map(JSON.init(string:)), "kind": $0.kind.map(JSON.init(string:)), "value": $0.value]
    }
    return JSON(
      members: summary + [
        ("time", JSON(string: timestamp(milliseconds: recorded))), ("value", value),
        ("items", itemID == nil ? JSON(ifAny: written) : nil),
      ])
  }

  /// As a feed carries it.
  var record: JSON {
    JSON(
      members: summary + [
        ("time", JSON(int: recorded)), ("lists", JSON(keys: lists)), ("stream", stream.map(JSON.init(string:))),
        ("steps", remedy.json),
      ])
  }

  var lists: [Key] { [Key(list)] + remedy.lists.filter { $0 != Key(list) } }

  private var summary: [(key: String, value: JSON?)] {
    [
      ("id", JSON(string: id)), ("reason", JSON(string: reason.rawValue)), ("list", JSON(string: list)),
      ("item", itemID.map(JSON.init(string:))), ("fields", JSON(ifAny: fields.map(JSON.init(string:)))),
      ("message", JSON(string: message)), ("author", JSON(string: author)),
    ]
  }

  /// A conflict's id comes from its edit, so that it is recorded once however often that is looked at.
  static func id(ofEdit digest: String, part: Int = -1) -> String {
    let hash: UInt64 = digest.withBytes { $0.fingerprint(seed: UInt64(part + 1)) }
    return String(String(hash | 1 << 63, radix: 16).suffix(12))
  }

  /// Oldest first, with those whose dismissal waits.
  static func all(in reader: ListReader) throws -> [ListConflict] {
    try reader.bookmarks(withPrefix: bookmarkPrefix).map { try ListConflict(stored: $0.value) }
      .sorted { $0.order.lexicographicallyPrecedes($1.order) }
  }
}

extension ListConflict {
  init(_ loss: Loss, number: Int, ofEdit digest: String, by author: String, stream: String?) {
    self.init(
      id: Self.id(ofEdit: digest, part: number), reason: Reason(rawValue: loss.kind.rawValue) ?? .passedOver,
      list: loss.subject.list.text, itemID: loss.subject.itemID, fields: loss.fields, message: loss.description,
      author: author, recorded: wallClockMilliseconds(), remedy: loss.remedy, stream: stream)
  }

  /// For a whole transaction. `nil` if that has no steps.
  init?(_ edit: OutboxEdit, digest: String, _ reason: Reason, message: String, stream: String? = nil) {
    guard let list = edit.steps.first?.list else { return nil }
    let ids: Set<Key> = .init(edit.steps.lazy.flatMap(\.edit.items).map { Key($0.id) })
    self.init(
      id: Self.id(ofEdit: digest, part: reason == .refused ? 0 : -1), reason: reason, list: list.text,
      itemID: ids.count == 1 ? ids.first?.text : nil, fields: [], message: message, author: edit.author,
      recorded: wallClockMilliseconds(), remedy: edit.steps, stream: stream)
  }

  init(record: JSON) throws {
    let fields: Fields = try .init(record, role: "a conflict")
    try self.init(
      id: fields.need("id", fields.string), reason: fields.string("reason").flatMap(Reason.init) ?? .passedOver,
      list: fields.need("list", fields.string), itemID: fields.string("item"),
      fields: fields.array("fields")?.compactMap(\.string) ?? [], message: fields.need("message", fields.string),
      author: fields.need("author", fields.string), recorded: min(max(0, fields.need("time", fields.int)), 1 << 47),
      remedy: [RecordedEdit](effect: fields["steps"]), stream: fields.string("stream"))
    try Limits.check(name: id, "conflict's id")
  }

  init(stored json: JSON) throws {
    try self.init(record: json["record"] ?? .null)
    (replica, isDismissed) = (json["replica"]?.string, json["dismissed"] == true)
    order = json["order"]?.elements?.compactMap(\.int) ?? []
  }
}

extension Transaction {
  func save(_ conflict: ListConflict) {
    let order: [Int] =
      conflict.order.isEmpty
      ? [cursor.revision, wallClockMicroseconds(), bookmarks.values.count] : conflict.order
    bookmarks.values[Key(ListConflict.bookmarkPrefix + conflict.id)] =
      [
        "replica": conflict.replica.map(JSON.init(string:)), "dismissed": conflict.isDismissed ? true : nil,
        "order": JSON(elements: order.map(JSON.init(int:))), "record": conflict.record,
      ] as JSON
  }

  func forgetConflict(_ id: String) { bookmarks.values[Key(ListConflict.bookmarkPrefix + id)] = .some(nil) }
}
