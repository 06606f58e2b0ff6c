/// What a sync remembers of a Markdown heading. Those that repeat are numbered in their order, so that one which is added or deleted
/// would otherwise give all the later ones each other's sections.
struct HeadingMark: Codable {
  /// Hashes of its title, of that with the titles of the headings above it, and of its header.
  let title: Int
  let path: Int
  let header: Int

  static func all(of file: ImportedItems) -> [HeadingMark] {
    var above: [(level: Int, path: Int)] = []
    return file.headings.map { _, header, _ in
      above.removeAll { $0.level >= header.level }
      above.append((header.level, "\(above.last?.path ?? 0) \(header.title)".lastingHash))
      return HeadingMark(title: header.title.lastingHash, path: above[above.count - 1].path, header: header.hash)
    }
  }
}

extension ImportedItems {
  /// Gives each heading the section that it had, and any other one that has not been used. `ownIDs` are those that the file gives them.
  func nameSections(_ ownIDs: [Key], after old: [(id: Key, mark: HeadingMark)]) throws {
    let new: [HeadingMark] = HeadingMark.all(of: self)
    var pairing: Pairing = .init(newCount: new.count, oldCount: old.count)
    pairing.matchEnds(new: { String(new[$0].path) }, old: { String(old[$0].mark.path) })
    for key in [\HeadingMark.path, \.title] {
      try pairing.match(new: { String(new[$0][keyPath: key]) }, old: { String(old[$0].mark[keyPath: key]) })
    }
    var (taken, repeats): (Set<Key>, Int) = (Set(old.map(\.id)), 1)
    for (position, origin) in pairing.origins.enumerated() {
      var id: Key = origin < 0 ? ownIDs[position] : old[Int(origin)].id
      while origin < 0 && !taken.insert(id).inserted {
        repeats += 1
        id = Key("\(headings[position].header.title.prefix(100)) (\(repeats))")
      }
      (headings[position].id, sectionNames[ownIDs[position]]) = (id, id)
    }
  }
}

extension String {
  /// One that is the same in every process.
  var lastingHash: Int { Int(truncatingIfNeeded: withBytes { $0.fingerprint(seed: 0) }) }
}
