/// Taking the rows through commits, and telling each adapter what that did to it.
extension ListMirror {
  /// Where an adapter stands.
  private struct Standing {
    let adapter: AdapterCore
    let target: Target
    let range: Range<Int>?
    /// The section of a section or slice that has no rows, since no change set tells when that becomes another.
    let vacantSection: Key?
  }

  /// What the rows have just been taken through.
  private struct Advance {
    let effect: NetEffect
    let info: CommitInfo
    /// The change of the mirror's own target.
    var own: ListChange?
    /// For each unnamed slice that the commit cut, its own effect. Such a slice is placed afresh, and so may take in or
    /// let go of rows that no edit touched.
    var effectsOnCuts: [Int: NetEffect] = [:]
    var isAnimated: Bool = true
    var isReset: Bool = false
  }

  func advance(through commit: ListCommit) throws -> Delivery? {
    let commit: ListCommit = try router.completed(commit, watching: watch ?? Watch())
    let news: [AdapterNews] = try news { try apply(commit) }
    shown = commit.info.cursor
    shareSlices()
    return delivery(of: news, revision: shown.revision)
  }

  /// Recovers from lost continuity by comparing what is held with the store.
  func reset() throws -> Delivery? {
    var listRevision: Int = 0
    let news: [AdapterNews] = try news {
      let advance: Advance = try reload()
      listRevision = advance.info.cursor.revision
      return advance
    }
    shareSlices(isReset: true)
    return delivery(of: news, revision: listRevision)
  }

  /// Gives unnamed slices the ranges that a batch left them with, which changed no item.
  func regroup(as regrouped: Lookahead) {
    guard !needsReset, shown.revision <= regrouped.cursor.revision else { return }
    let saved: UnnamedSlices = slices.shown
    let news: [AdapterNews] = news {
      let touched: [Int] = slices.regroup(as: regrouped.unnamed)
      // A slice cannot take in a row that the mirror does not hold.
      guard !touched.isEmpty, let items = try? touched.flatMap({ try editor.items(in: $0..<$0 + 1) }) else {
        if !touched.isEmpty { slices.shown = saved }
        return nil
      }
      return Advance(
        effect: NetEffect(old: items, new: items, stayed: items.map { _ in true }),
        info: CommitInfo(cursor: Cursor(revision: group.revision), process: CommitInfo.thisProcess))
    }
    if !news.isEmpty { delivery(of: news, revision: group.revision).send() }
  }

  /// Takes the mirror and its adapters to the names that they have after some renames, unless `body` throws.
  private func following<Value>(_ renames: [Rename], _ body: () throws -> Value) rethrows -> Value {
    guard !renames.isEmpty else { return try body() }
    let (old, undo): (Target, () -> Void) = (target, group.follow(renames, in: target.list))
    target = old.following(renames)
    do {
      return try body()
    } catch {
      target = old
      undo()
      throw error
    }
  }

  /// Takes the layout, the slices and the rows through a commit, or throws and leaves them as they were.
  private func apply(_ commit: ListCommit) throws -> Advance {
    let route: SliceRoute = storedSlices.route(of: commit.info.cursor)
    let oldRange: Range<Int>? = flatRange(of: .part(target.part))
    // Only a mirror that holds part of its list can turn out to lack a row.
    let saved: UnnamedSlices? = target.isList ? nil : slices.shown
    let cuts: [(id: Int, old: [StoredItem])] = try route.cutIDs.map { ($0, try items(ofSlice: $0)) }
    var advance: Advance = .init(
      effect: try editor.layout.follow(commit.edits, whoseItemsHave: commit.effect), info: commit.info,
      isAnimated: router.hints.isAnimated)
    do {
      route.advance(&slices.shown, by: commit.edits)
      try following(commit.renames) { try updateRows(for: &advance, from: oldRange) }
      for (id, old) in cuts {
        advance.effectsOnCuts[id] = advance.effect.listing(old: old, new: try items(ofSlice: id))
      }
      return advance
    } catch {
      editor.layout.takeBack(commit.edits)
      if let saved { slices.shown = saved }
      throw error
    }
  }

  /// Takes them to the store's latest commit.
  private func reload() throws -> Advance {
    let oldRange: Range<Int>? = flatRange(of: .part(target.part))
    let old: [StoredItem] = try rows.indices.ranges.flatMap(editor.items(in:))
    let (oldLayout, oldSlices): (Layout, UnnamedSlices) = (editor.layout, slices.shown)
    let (cursor, listRevision, renames, new): (Cursor, Int, [Rename], [StoredItem])
    do {
      (cursor, listRevision, renames, new) = try store.read { reader in
        reader.showOnlyWhatIsCommitted()
        let renames: [Rename] = try reader.renames(after: shown.revision)
        let stored: ListEditor = try reader.editor(target.following(renames).list)
        if slices.shown.isEmpty {
          slices.shown = UnnamedSlices(sectionCount: stored.layout.sections.count)
        } else {
          slices.shown.restore(try lookahead(in: reader).unnamed)
        }
        // Which rows to read depends on where the adapters stand now.
        editor.layout = stored.layout
        let wanted: IndexRuns = wantedIndices(after: renames)
        return try (
          reader.cursor, reader.revision(of: stored.name, shownAt: group.revision), renames,
          wanted.ranges.flatMap(stored.items(in:))
        )
      }
    } catch {
      (editor.layout, slices.shown) = (oldLayout, oldSlices)
      throw error
    }
    var advance: Advance = .init(
      effect: NetEffect(old: old, oldLayout: oldLayout, new: new, newLayout: editor.layout),
      info: CommitInfo(cursor: listRevision == cursor.revision ? cursor : Cursor(revision: listRevision)), isReset: true
    )
    try following(renames) { try updateRows(for: &advance, from: oldRange) }
    shown = cursor
    return advance
  }

  /// Brings the rows to the layout and slices that an advance has led to, and works out the change of the mirror's target.
  private func updateRows(for advance: inout Advance, from oldRange: Range<Int>?) throws {
    let newRange: Range<Int>? = flatRange(of: .part(target.part))
    advance.own = advance.effect.change(
      of: target, from: oldRange, to: newRange, layout: editor.layout, info: advance.info)
    try rows.follow(advance.effect, holding: wantedIndices(), own: (advance.own, oldRange ?? 0..<0, newRange ?? 0..<0))
  }

  /// What the advance that `take` takes, if any, does to the adapters.
  private func news(of take: () throws -> Advance?) rethrows -> [AdapterNews] {
    var before: [Standing] = []
    for adapter in group.adapters { before.append(standing(of: adapter)) }
    guard let advance = try take() else { return [] }
    var news: [AdapterNews] = []
    for old in before {
      let new: Standing = standing(of: old.adapter)
      let notice: SubscriberTable.Notice? = notice(of: advance, from: old, to: new)
      if notice != nil || old.range != new.range || old.target != new.target {
        news.append(AdapterNews(adapter: old.adapter, notice: notice))
      }
    }
    return news
  }

  private func notice(of advance: Advance, from old: Standing, to new: Standing) -> SubscriberTable.Notice? {
    let adapter: AdapterCore = old.adapter
    func change(by effect: NetEffect) -> ListChange? {
      effect.change(of: adapter.target, from: old.range, to: new.range, layout: editor.layout, info: advance.info)
    }
    let result: ListChange? =
      switch adapter.scope {
      case .part(target.part): advance.own
      case .unnamed(let id, _) where !advance.effectsOnCuts.isEmpty:
        change(by: advance.effectsOnCuts[id] ?? advance.effect)
      default: change(by: advance.effect)
      }
    guard var change = result else { return old.vacantSection == new.vacantSection ? nil : .sectionsChanged }
    (change.animated, change.isReset) = (advance.isAnimated, advance.isReset)
    return .change(change)
  }

  private func items(ofSlice id: Int) throws -> [StoredItem] { try editor.items(in: slices.flatRange(of: id) ?? 0..<0) }

  private func standing(of adapter: AdapterCore) -> Standing {
    let range: Range<Int>? = flatRange(of: adapter.scope)
    guard range?.isEmpty == true, !adapter.target.isList else {
      return Standing(adapter: adapter, target: adapter.target, range: range, vacantSection: nil)
    }
    return Standing(
      adapter: adapter, target: adapter.target, range: range, vacantSection: section(ofSlice: adapter.scope))
  }

  private func section(ofSlice scope: Scope) -> Key? {
    if let id = scope.unnamedID { return slices.shown[id]?.section }
    return layout.region(of: scope.part)?.section.map { layout.sections[$0].heading.id }
  }
}
