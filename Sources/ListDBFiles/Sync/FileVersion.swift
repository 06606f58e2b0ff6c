/// A file as a new version of its base, for a merge.
struct FileVersion {
  /// Its items, each with its id and its place.
  private(set) var asRead: ListVersion
  var edit: EditedVersion
  /// How many items it has added, removed or changed.
  private(set) var distance: Int

  init(_ changes: FileEdit, inWholeList isList: Bool, baseSections: [Key], baseRevision: Int) throws {
    let isMarkdown: Bool = changes.file.format == .markdown
    // Where the list has no section without a name, a new row whose section is blank joins the one above it.
    let blankIsNone: Bool = !isMarkdown && !baseSections.isEmpty && !baseSections.contains(Key(""))
    asRead = ListVersion(sections: isList ? try changes.file.declaredSections() : [])
    distance = changes.pairing.isTaken.count { !$0 }
    var isUntouched: [Bool] = []
    for position in 0..<changes.count {
      var (new, old): (NewItem, NewItem?) = try changes.sides(at: position)
      if isMarkdown { new.section = new.section ?? "" }
      if blankIsNone && old == nil && new.section == "" { new.section = nil }
      isUntouched.append(try asRead.add(new, for: old, inWholeList: isList, orElse: baseSections.first))
      if !isUntouched[position] && new.value != old?.value { distance += 1 }
    }
    // Markdown cannot show an unnamed section that has no items, so it has not removed that.
    let showsUnnamed: Bool = try !isMarkdown || (changes.base.count > 0 && changes.base.item(at: 0).section == "")
    edit = EditedVersion(
      base: changes.base, baseSections: baseSections.filter { showsUnnamed || !$0.text.isEmpty },
      baseRevision: baseRevision,
      items: asRead.items, sections: asRead.sections, declaresSections: isMarkdown, origins: changes.pairing.origins)
    (edit.hints, edit.isUntouched) = (changes.hints, isUntouched)
  }
}
