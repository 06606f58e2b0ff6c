import Observation

/// The part of an adapter that does not depend on its item type. It has no public members.
@MainActor
public class AdapterCore: Observable {
  let mirror: Mirror
  let scope: Scope
  /// For an unnamed slice, a slice with an empty name, which no named slice has.
  let target: Target
  /// Whether the target has been there at any time since the adapter was made.
  var hasExisted: Bool
  /// The unnamed slice that its insertions join: itself, or the one that it was cut from.
  var through: Int?
  private let registrar: ObservationRegistrar = ObservationRegistrar()

  init(mirror: Mirror, scope: Scope) {
    self.mirror = mirror
    self.scope = scope
    target = Target(list: mirror.target.list, part: scope.unnamedID == nil ? scope.part : .slice(Key("")))
    hasExisted = mirror.flatRange(of: scope) != nil
    through = scope.unnamedID
    mirror.register(self)
  }

  /// Where the adapter's items are among the mirror's rows. Every read comes through here, and so is observed.
  var held: Range<Int> {
    registrar.access(self, keyPath: \AdapterCore.held)
    return mirror.heldRange(of: scope)
  }

  var shown: ShownRows { ShownRows(mirror: mirror, range: held, target: target) }

  var layout: Layout {
    _ = held
    return mirror.layout
  }

  var sections: [SectionInfo] {
    _ = held
    return mirror.sections(of: scope)
  }

  func invalidateObservers() { registrar.withMutation(of: self, keyPath: \AdapterCore.held) {} }

  func row(at index: Int) -> HeldRow? {
    let range: Range<Int> = held
    return index >= 0 && index < range.count ? mirror.rows[range.lowerBound + index] : nil
  }

  func index(of id: String) -> Int? {
    let range: Range<Int> = held
    return mirror.rows.index(of: id).flatMap { range.contains($0) ? $0 - range.lowerBound : nil }
  }

  func perform(_ edit: @escaping Mirror.Edit) throws { try mirror.perform(for: self, edit) }

  func subscribe(
    _ owner: AnyObject, to topic: SubscriberTable.Topic, onChange action: @escaping @MainActor (ListChange) -> Void
  ) {
    mirror.subscribers.add(owner, to: self, topic: topic) { if case .change(let change) = $0 { action(change) } }
  }

  func unsubscribe(_ owner: AnyObject, from topics: SubscriberTable.Topic...) {
    mirror.subscribers.remove(owner, from: self, topics: topics)
  }

  /// The mirror of an adapter that takes every edit.
  func listMirror() throws -> ListMirror {
    guard let mirror = mirror as? ListMirror else { throw ListDBError(.misuse, "a window has no batches or slices") }
    return mirror
  }
}

/// What stands behind an adapter. It has no public members.
@MainActor
public final class AdapterHandle<Item: ListElement>: AdapterCore {
  let codec: RowCodec<Item>
  private var cache: (version: Int, range: Range<Int>, items: [Item])?

  init(mirror: Mirror, scope: Scope, codec: RowCodec<Item>) {
    self.codec = codec
    super.init(mirror: mirror, scope: scope)
  }

  convenience init(root mirror: Mirror, codec: RowCodec<Item>) {
    self.init(mirror: mirror, scope: .part(mirror.target.part), codec: codec)
  }

  func sibling(_ scope: Scope) -> AdapterHandle { AdapterHandle(mirror: mirror, scope: scope, codec: codec) }

  var items: [Item] {
    let range: Range<Int> = held
    if let cache, cache.version == mirror.rows.version, cache.range == range { return cache.items }
    let items: [Item] = mirror.rows[range].compactMap { $0.item() }
    cache = (mirror.rows.version, range, items)
    return items
  }
}

/// What an adapter showed when an edit was made: the way from the caller's indices to the store's.
@MainActor
struct ShownRows {
  let mirror: Mirror
  let range: Range<Int>
  let target: Target

  var count: Int { range.count }

  func id(at index: Int) throws -> String {
    guard index >= 0 && index < count else { throw outOfRange("index \(index)") }
    return mirror.rows[range.lowerBound + index].record.id
  }

  func check(position index: Int) throws {
    guard index >= 0 && index <= count else { throw outOfRange("index \(index)") }
  }

  func check(_ indices: Range<Int>) throws {
    guard indices.lowerBound >= 0 && indices.upperBound <= count else { throw outOfRange("the range \(indices)") }
  }

  /// The flat index just after the nearest item shown before `index` that is still in the target.
  func landing(at index: Int, in site: EditSite, skipping moving: Set<Int> = []) throws -> Int {
    for before in (0..<index).reversed() where !moving.contains(before) {
      if let found = try site.editor.index(of: id(at: before), within: site.range) { return found + 1 }
    }
    return try mirror.start(of: site)
  }

  /// The flat indices from the first of these items that is still in the target to the last.
  func locate(_ indices: Range<Int>, at site: EditSite) throws -> Range<Int> {
    func first(of candidates: some Sequence<Int>) throws -> Int? {
      for index in candidates {
        if let found = try site.editor.index(of: id(at: index), within: site.range) { return found }
      }
      return nil
    }
    guard let start = try first(of: indices), let end = try first(of: indices.reversed()) else {
      return (0..<0).shifted(by: try landing(at: indices.lowerBound, in: site))
    }
    return min(start, end)..<max(start, end) + 1
  }

  func index(of id: String, in site: EditSite) throws -> Int {
    guard let index = try site.editor.index(of: id, within: site.range) else {
      throw ListEditor.missing(id, in: target)
    }
    return index
  }

  private func outOfRange(_ what: String) -> ListDBError {
    ListDBError(.outOfRange, "\(what) is out of range: the adapter has \(counted(count, "item"))")
  }
}
