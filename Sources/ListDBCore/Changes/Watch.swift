/// The parts of a list that someone follows, and so whose items a commit must list for them.
package struct Watch: Sendable, Equatable {
  private var parts: Set<Part>

  package init(_ parts: some Sequence<Part> = []) { self.parts = Set(parts) }

  package var isOfWholeList: Bool { parts.contains(.whole) }

  package mutating func formUnion(_ other: Watch) { parts.formUnion(other.parts) }

  /// The same with the names that its parts of a list get by some renames.
  package func following(_ renames: [Rename], in list: String) -> Watch {
    let steps: [ArraySlice<Rename>] = renames.indices.map { renames[...$0] }
    return Watch(parts.union(steps.flatMap { step in parts.map { Target(list: list, part: $0).following(step).part } }))
  }

  package func covers(_ other: Watch) -> Bool {
    other.parts.allSatisfy { part in
      // Only someone who names a slice is told which items it has when it comes or goes.
      if case .slice = part { parts.contains(part) } else { isOfWholeList || parts.contains(part) }
    }
  }

  /// Whether the items at a spot are in any of the parts.
  package func includes(_ spot: Spot, in layout: Layout) -> Bool {
    guard !isOfWholeList, !parts.contains(.section(spot.section)) else { return true }
    return slices(in: spot.section, of: layout).contains { $0.open < spot.slot && spot.slot <= $0.close }
  }

  /// Whether a stored edit leaves out items that may be of interest.
  package func lacksItems(in edit: ResolvedEdit) -> Bool {
    switch edit {
    case .moveSection(let move): move.count > 0 && !parts.isEmpty
    case .addSlice(let span), .removeSlice(let span): !span.rows.isEmpty && parts.contains(.slice(span.name))
    default: edit.isHollow
    }
  }

  /// The section and the flat indices of the items to list before an edit, given the layout that it applies to.
  package func itemsToList(of edit: ResolvedEdit, in layout: Layout) throws -> (section: Key, indices: IndexRuns)? {
    guard lacksItems(in: edit) else { return nil }
    switch edit {
    case .moveSection(let move) where isOfWholeList || parts.contains(.section(move.id)):
      return (move.id, IndexRuns([move.start..<move.start + move.count]))
    case .moveSection(let move):
      return (move.id, IndexRuns(slices(in: move.id, of: layout).map { $0.rows.shifted(by: move.start) }))
    case .addSlice(let span), .removeSlice(let span):
      return (span.section, IndexRuns([try layout.range(of: span)]))
    default: return nil
    }
  }

  private func slices(in section: Key, of layout: Layout) -> [SliceSpan] {
    parts.compactMap { part in
      guard case .slice(let name) = part, let span = layout.sliceHandles[name].map(layout.span) else { return nil }
      return span.section == section ? span : nil
    }
  }
}

extension ResolvedEdit {
  /// Whether a follower may need more of it than is stored, whatever it watches.
  package var dependsOnWatch: Bool {
    switch self {
    case .moveSection, .addSlice, .removeSlice, .unlisted: true
    default: isHollow
    }
  }
}
