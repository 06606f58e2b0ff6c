/// The actions on lists, sections and slices.
extension Merger {
  func set(_ attribute: Edit.Attribute, to value: JSON?, base: JSON??, of target: Target, with editor: ListEditor)
    throws
  {
    if policy == .editWins {
      // Clearing the header of a list that is not there does nothing. Anything else makes its target.
      if target.isList && value == nil && !editor.layout.exists { return }
      try editor.ensure(target.part)
    }
    guard try target.isList && editor.layout.exists || mayEditExisting(target, in: editor) else { return }
    func merged(with present: JSON?) throws -> JSON? {
      let earlierClashes: Int = clashes.count
      let merged: JSON? = try merge(
        attribute.rawValue, of: Clash.Subject(target), base: base ?? present, new: value, present: present)
      try noteLoss(
        of: present, to: merged, mergedFrom: (base ?? present, value), as: attribute, of: target,
        by: clashes[earlierClashes...])
      return merged
    }
    guard case .section(let id) = target.part else { return try editor.setHeader(merged(with: editor.layout.header)) }
    var heading: Heading = editor.layout.heading(ofSection: id)
    heading[attribute] = try merged(with: heading[attribute])
    try editor.updateSection(id) { $0 = heading }
  }

  /// A list stays for as long as anyone else has something in it.
  func drop(_ list: Target, with editor: ListEditor) throws {
    guard editor.layout.exists else { return try report(.alreadyRemoved, of: Clash.Subject(list)) }
    let isEmpty: Bool = editor.layout.sections.isEmpty && editor.layout.header == nil
    if isEmpty && !takenNames.contains(Clash.Subject(list)) { try editor.dropEmptied() }
  }

  func addSection(_ heading: Heading, by edit: Edit, with editor: ListEditor) throws {
    if policy != .editWins {
      guard try editor.layout.exists || editWins(despite: .gone, of: Clash.Subject(Target(list: editor.name))) else {
        return
      }
      // Its items can still go to the section that has its id now.
      guard editor.layout.position(ofSection: heading.id) == nil else {
        guard policy != .laterWins else { return try join(heading, to: edit.target, with: editor) }
        takenNames.insert(Clash.Subject(edit.target))
        return
      }
    }
    try editor.addSection(heading, at: editor.layout.position(of: edit.place, skipping: nil))
  }

  /// A section that both sides have added is one, with the header and footer of both.
  private func join(_ heading: Heading, to section: Target, with editor: ListEditor) throws {
    for attribute in [Edit.Attribute.header, .footer] where heading[attribute] != nil {
      try set(attribute, to: heading[attribute], base: .some(nil), of: section, with: editor)
    }
  }

  func changeReferences(from old: [ListReference], to new: [ListReference], by edit: Edit) throws {
    func renamed(_ reference: ListReference) throws -> ListReference {
      var reference: ListReference = reference
      reference.list = edit.target.list
      reference.target = try presentName(of: Target(list: reference.target), seenAt: edit.base).list
      return reference
    }
    try present.changeReferences(of: edit.target.list, from: old.map(renamed), to: new.map(renamed))
  }

  /// What someone adds is never lost with a section that its remover saw without it.
  func restoreSection(for edit: Edit) throws {
    guard let (heading, gap) = edit.section, case .section(let id) = edit.target.part,
      try present.source(ofQuery: edit.target.list) == nil, try !exists(edit.target),
      try editWins(despite: .gone, of: Clash.Subject(edit.target))
    else { return }
    try present.edit(edit.target.list) {
      try $0.addSection(heading.renamed(to: id), at: $0.layout.position(of: .gap(gap), skipping: nil))
    }
  }

  func moveSection(from origin: Gap?, by edit: Edit, with editor: ListEditor) throws {
    guard try mayEditExisting(edit.target, in: editor), case .section(let id) = edit.target.part else { return }
    let position: Int = try editor.position(ofSection: id)
    let hasStayed: Bool = origin?.encloses(position, by: editor.layout.position(ofNeighbour:)) ?? true
    guard try hasStayed || editWins(despite: .moved, of: Clash.Subject(edit.target)) else { return }
    let destination: Int = editor.layout.position(of: edit.place, skipping: position)
    if !hasStayed && destination != position { noteLoss(ofPlaceOfSectionAt: position, in: editor) }
    try editor.moveSection(id, to: destination)
  }

  /// A section, too, stays for as long as anyone else has something in it.
  func removeSection(_ section: Target, base: Heading?, with editor: ListEditor) throws {
    try editor.refuseIfQuery()
    guard !takenNames.contains(Clash.Subject(section)), case .section(let id) = section.part else { return }
    guard let position = editor.layout.position(ofSection: id) else {
      return try report(.alreadyRemoved, of: Clash.Subject(section))
    }
    guard editor.layout.placeCount(inSection: position) == 0 else { return }
    let isAsSeen: Bool =
      (base?.renamed(to: id) ?? editor.layout.heading(ofSection: id)) == editor.layout.heading(ofSection: id)
    guard try isAsSeen || editWins(despite: .changedBeforeRemoval, of: Clash.Subject(section)) else { return }
    if !isAsSeen { noteLoss(ofSectionAt: position, in: editor) }
    try editor.removeSection(id)
  }

  /// Its marks keep to the items that it had, so that what has come to stand beside those stays outside.
  func addSlice(_ name: Key, upTo end: Gap, by edit: Edit, at site: Site, with editor: ListEditor) throws {
    let subject: Clash.Subject = .init(Target(list: editor.name, part: .slice(name)))
    guard editor.layout.sliceHandles[name] == nil else { return try reportTaken(subject) }
    switch edit.place {
    case .position: break
    case .gap(let start):
      let isNew: Bool = editor.layout.region(of: site.part) == nil
      try editor.ensure(site.part)
      let range: Range<Int> = try (isNew ? nil : site.range) ?? editor.region(of: site.part).range
      let first: Int = try editor.index(of: start, within: range)
      try editor.addSlice(name, over: first..<max(first, editor.index(of: end, within: range)), through: site.part)
    case .exact(let start):
      guard case .section(let section) = site.part, let position = editor.layout.position(ofSection: section) else {
        return try report(.gone, of: Clash.Subject(edit.target))
      }
      let places: [Int] = try [start, end].map {
        try $0.locate(among: editor.layout.placeCount(inSection: position), by: self.places(in: section, of: editor))
      }
      guard
        let span = editor.layout.span(named: name, from: places[0], to: max(places[0], places[1]), inSection: position)
      else { return try report(.overlapped, of: subject) }
      try editor.emit(.addSlice(span))
    }
  }

  func removeSlice(_ slice: Target, with editor: ListEditor) throws {
    guard !takenNames.contains(Clash.Subject(slice)), case .slice(let name) = slice.part else { return }
    guard editor.layout.sliceHandles[name] != nil else { return try report(.alreadyRemoved, of: Clash.Subject(slice)) }
    try editor.removeSlice(name)
  }

  func rename(_ old: Target, to name: String) throws {
    guard try mayEditExisting(old, in: present.editor(old.list)), case let new = try old.named(name), new != old else {
      return
    }
    guard try present.editor(new.list).layout.region(of: new.part) == nil else {
      return try reportTaken(Clash.Subject(new))
    }
    try present.rename(old, to: name)
  }

  private func mayEditExisting(_ target: Target, in editor: ListEditor) throws -> Bool {
    guard !takenNames.contains(Clash.Subject(target)) else { return false }
    if editor.layout.region(of: target.part) != nil { return true }
    guard policy != .editWins else { throw target.missing }
    try report(.gone, of: Clash.Subject(target))
    return false
  }
}

extension Layout {
  /// The attribute of the list or a section, or `.none` if there is no such section.
  package func value(of attribute: Edit.Attribute, of part: Part) -> JSON?? {
    guard case .section(let id) = part else { return .some(header) }
    return position(ofSection: id).map { sections[$0].heading[attribute] }
  }

  fileprivate func position(ofNeighbour neighbour: Neighbour) -> Int? {
    if case .section(let id) = neighbour { position(ofSection: id) } else { nil }
  }

  /// Where a section goes, counted without the one at `skipping`.
  fileprivate func position(of place: Edit.Place, skipping: Int?) -> Int {
    let count: Int = sections.count - (skipping == nil ? 0 : 1)
    guard case .gap(let gap) = place else { return count }
    return gap.locate(among: count) { position(ofNeighbour: $0).map { $0 > skipping ?? .max ? $0 - 1 : $0 } }
  }
}

extension Heading {
  package subscript(attribute: Edit.Attribute) -> JSON? {
    get {
      switch attribute {
      case .header: header
      case .footer: footer
      case .fold: JSON(bool: isCollapsed)
      }
    }
    set {
      switch attribute {
      case .header: header = newValue
      case .footer: footer = newValue
      case .fold: isCollapsed = newValue == true
      }
    }
  }
}
