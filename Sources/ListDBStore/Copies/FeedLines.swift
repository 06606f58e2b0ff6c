extension StoredItem {
  /// The item as `listdb` prints it: `index`, `id`, `section`, and `value`, with `parent` and `depth` if it is nested, and
  /// `collapsed`, `kind` and `included` where it has those.
  public var json: JSON { JSON(trusted: jsonBytes) }

  /// For a feed, so that a copy reads its dates as the source does.
  var legacyMark: JSON? { value.mayHaveLegacyDates ? true : nil }

  func json(adding members: KeyValuePairs<String, JSON?>) -> JSON {
    guard members.contains(where: { $0.value != nil }) else { return json }
    return JSON(trusted: jsonBytes.dropLast() + [.comma] + JSON(members: Array(members)).text.utf8.dropFirst())
  }

  package var jsonBytes: [UInt8] {
    var bytes: [UInt8] = []
    bytes.reserveCapacity(record.byteCount + section.utf8.count + 64)
    bytes.append("{\"index\":")
    bytes.append(String(index))
    func append(_ key: String, _ text: String?) {
      guard let text else { return }
      bytes.append(key)
      JSONString.append(text, to: &bytes)
    }
    append(",\"id\":", id)
    if let parent {
      append(",\"parent\":", parent)
      bytes.append(",\"depth\":\(depth)")
    }
    if isCollapsed { bytes.append(",\"collapsed\":true") }
    append(",\"section\":", section)
    append(",\"kind\":", kind)
    bytes.append(",\"value\":")
    bytes.append(value.text)
    if let included { bytes.append(",\"included\":" + included.text) }
    bytes.append(.closeBrace)
    return bytes
  }
}

extension SectionInfo {
  /// The section as `listdb` prints it: `index`, `id`, `count`, and `header`, `footer` and `collapsed` where set.
  public var json: JSON {
    [
      "index": JSON(int: index), "id": JSON(string: id), "count": JSON(int: count), "header": header, "footer": footer,
      "collapsed": isCollapsed ? true : nil,
    ]
  }
}

extension SliceInfo {
  /// The slice as `listdb` prints it: `name`, `section`, `start`, `end`, and `depth` if it is nested.
  public var json: JSON {
    [
      "name": JSON(string: name), "section": JSON(string: section), "start": JSON(int: range.lowerBound),
      "end": JSON(int: range.upperBound), "depth": depth > 0 ? JSON(int: depth) : nil,
    ]
  }
}

extension ChangeSet {
  fileprivate var members: [(key: String, value: JSON?)] {
    func array(_ indices: [Int]) -> JSON { JSON(elements: indices.map(JSON.init(int:))) }
    return [
      ("removals", array(removals)), ("insertions", array(insertions)),
      ("moves", JSON(elements: moves.map { ["from": JSON(int: $0.from), "to": JSON(int: $0.to)] })),
      ("updates", array(updates)),
    ]
  }
}

extension ListChange {
  /// The change as a line of `listdb log --json`.
  public var json: JSON { json(adding: []) }

  package var localTime: String { timestamp(milliseconds: info.time, isLocal: true) }

  package func json(adding extra: [(key: String, value: JSON?)]) -> JSON {
    var members: [(key: String, value: JSON?)] = [
      ("type", "change"), ("revision", JSON(int: revision)), ("cursor", JSON(string: cursor.description)),
      ("last", JSON(bool: isLast)), ("time", JSON(string: timestamp(milliseconds: info.time))),
      ("author", JSON(string: author)), ("pid", JSON(int: pid)), ("list", JSON(string: target.list)),
      ("count", JSON(int: count)),
    ]
    members += changeSet.members
    members += [
      ("items", JSON(elements: items.map(json(of:)))), ("removed", JSON(elements: removed.map(json(ofRemoved:)))),
    ]
    members += [
      ("sections", sections.map { JSON(elements: $0.map(\.json)) }),
      ("sectionChanges", sectionChanges.isEmpty ? nil : JSON(members: sectionChanges.members)),
      ("slices", slices.map { JSON(elements: $0.map(\.json)) }), ("header", headerChanged ? header ?? .null : nil),
    ]
    members += [
      ("references", references.map { JSON(elements: $0.map(\.json)) }),
      ("outline", isOfOutline ? true : nil), ("created", isCreated ? true : nil), ("dropped", isDropped ? true : nil),
      ("undoes", undoes.map(JSON.init(int:))),
      ("redoes", redoes.map(JSON.init(int:))), ("total", totalCount.map(JSON.init(int:))),
      ("target", target.isList ? nil : JSON(string: target.description)),
    ]
    return JSON(members: members + extra)
  }

  /// One of `items`, with what it was before if it was updated, or where if it came from elsewhere.
  private func json(of item: StoredItem) -> JSON {
    guard let old = previous(at: item.index) else {
      return item.json(adding: ["movedFrom": otherPlaceJSON(of: item), "legacy": item.legacyMark])
    }
    let oldKind: JSON? = old.hasSameKind(as: item.record) ? nil : old.kind.map { JSON(string: $0) } ?? .null
    let oldParent: JSON? = old.nesting.isUnder(item.parent) ? nil : old.nesting.parent.map { JSON(string: $0) } ?? .null
    return item.json(
      adding: ["previous": old.value, "previousKind": oldKind, "previousParent": oldParent, "legacy": item.legacyMark])
  }

  private func json(ofRemoved item: StoredItem) -> JSON { item.json(adding: ["movedTo": otherPlaceJSON(of: item)]) }

  private func otherPlaceJSON(of item: StoredItem) -> JSON? {
    otherPlace(of: item).map { JSON(string: $0.description) }
  }
}
