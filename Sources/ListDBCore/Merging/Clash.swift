/// A part of an edit that meets another writer's work.
package struct Clash: Sendable, Equatable, CustomStringConvertible {
  /// An item, section or slice of a list, or the list itself.
  package struct Subject: Hashable, Sendable, CustomStringConvertible {
    package let list: Key
    package var name: Neighbour?

    package init(item id: String, of list: String) { (self.list, name) = (Key(list), .item(Key(id))) }

    package init(_ target: Target) {
      list = Key(target.list)
      name = target.section.map { .section(Key($0)) } ?? target.slice.map { .sliceStart(Key($0)) }
    }

    package var itemID: String? { if case .item(let id) = name { id.text } else { nil } }

    package var description: String {
      let part: String =
        switch name {
        case .item(let id): "item \(quoted(id.text)) of "
        case .section(let id): "section \(quoted(id.text)) of "
        case .sliceStart(let name), .sliceEnd(let name): "slice \(quoted(name.text)) of "
        case .start, nil: ""
        }
      return "\(part)list \(quoted(list.text))"
    }
  }

  /// What the other writer did.
  package enum Reason: Sendable, Equatable {
    /// Removed what the edit changes or moves.
    case gone
    /// Removed what the edit removes.
    case alreadyRemoved
    /// Changed the same field. The path is empty for a whole `part`, such as a value, kind or header.
    case changed(part: String, path: [String])
    /// Changed what the edit removes.
    case changedBeforeRemoval
    /// Has an item of which it is not known whether the edit removes or changes it.
    case inDoubt
    case moved
    /// Added something with the id or name that the edit adds.
    case taken
    /// Removed the section that an item goes to or, if that is `nil`, the list.
    case containerGone(section: Key?)
    /// Removed the parent that an item goes under.
    case parentGone(Key)
    /// Put items under one that the edit removes.
    case gainedChildren
    /// Put the parent that an item goes under among its descendants, or too deep for them.
    case doesNotFit
    case madeQuery
    /// Made a slice that the edit's would partly overlap.
    case overlapped
  }

  package let subject: Subject
  package let reason: Reason

  package var description: String {
    let fate: String =
      switch reason {
      case .gone, .alreadyRemoved: "is gone"
      case .changed(let part, let path):
        "has had its \(path.isEmpty ? part : "field " + quoted(path.joined(separator: "."))) changed since"
      case .changedBeforeRemoval: "has been changed since it was added"
      case .inDoubt: "may have been removed or retitled"
      case .moved: "has been moved since"
      case .taken: "has been added again since"
      case .containerGone(let id): "cannot go back, since \(id.map { "section " + quoted($0.text) } ?? "that") is gone"
      case .parentGone(let id): "cannot go back, since its parent \(quoted(id.text)) is gone"
      case .gainedChildren: "has been given children since"
      case .doesNotFit: "cannot go back, since its parent is now below it, or too deep"
      case .madeQuery: "has become a query since"
      case .overlapped: "would partly overlap another"
      }
    return "\(subject) \(fate)"
  }
}

/// What to do about a clash. It is all that the callers of a ``Merger`` differ in.
package enum ClashPolicy: Sendable, Equatable {
  /// For an adapter or a writer. What cannot win throws, as an update of an item that is gone does.
  case editWins
  /// For the undo stack: that part is left as it is, and the rest is applied.
  case presentWins
  /// For `revert` and `undo`: it throws ``ListDBError/Code/conflict``, and says that it cannot do what is named here.
  case refuse(String)
  /// For a device's edits, which must never fail. The edit wins, except that a removal beats a change, and an id that both sides
  /// have inserted is one item with the fields of both.
  case laterWins
}
