#if canImport(SwiftUI)
  import SwiftUI

  /// An adapter's sections and rows, to put in a `List`.
  ///
  /// ```swift
  /// struct Todos: View {
  ///   @LiveList(TypedList<Todo>("todos")) private var todos
  ///
  ///   var body: some View {
  ///     List { ListForEach(todos, editActions: .all) { Text($0.title) } }
  ///   }
  /// }
  /// ```
  ///
  /// A move or deletion goes by the ids of the rows that were drawn, whatever has been committed since. If it fails, the
  /// adapter's `onError` subscribers hear why. A row that cannot be decoded, and a ``LiveList`` that could not be opened, show
  /// the reason. Each row is tagged with its item's id, for a `List`'s selection.
  ///
  /// An outline's rows are indented, and those with children can be folded. SwiftUI tells of no level for a move, so a row keeps
  /// its parent where it can, and else takes the level of the row below.
  ///
  /// SwiftUI moves a row only within its section. This view reads every row's id, so for a very long list give SwiftUI
  /// a lazy adapter's `indices` instead, as in `ForEach(todos.indices, id: \.self) { Text(todos[$0]?.title ?? "") }`.
  /// Rows are then known by their place, and an insertion redraws them instead of animating.
  public struct ListForEach<Item: ListElement, Row: View, Header: View>: View {
    private let editor: ViewEditor<Item>
    private let row: (Item) -> Row
    private let header: (ListData<Item>.Section) -> Header

    /// Draws each item with `row`, and with `header` the header of each section that has one, or is a named one of a whole list.
    public init(
      _ adapter: some ListAdapterOutput<Item>, editActions: ListEditActions = [],
      @ViewBuilder row: @escaping (Item) -> Row, @ViewBuilder header: @escaping (ListData<Item>.Section) -> Header
    ) {
      editor = ViewEditor(adapter, allowing: editActions)
      self.row = row
      self.header = header
    }

    /// Draws each item with `row`, under its section's title.
    public init(
      _ adapter: some ListAdapterOutput<Item>, editActions: ListEditActions = [],
      @ViewBuilder row: @escaping (Item) -> Row
    ) where Header == Text {
      self.init(adapter, editActions: editActions, row: row) { Text(verbatim: $0.title) }
    }

    /// The sections.
    public var body: some View {
      let data: ListData<Item> = editor.data
      if let error = editor.adapter.openingError { Text(verbatim: error.message) }
      ForEach(Array(data.sections.enumerated()), id: \.element.key) { numbered in
        Section {
          rows(inSection: numbered.offset, of: data)
        } header: {
          if editor.needsHeader(numbered.element, in: data) { heading(of: numbered.element) }
        } footer: {
          if let text = numbered.element.footer?.string { Text(verbatim: text) }
        }
      }
    }

    /// SwiftUI's offsets count the rows that it drew, so its callbacks look them up in that same `data`.
    private func rows(inSection number: Int, of data: ListData<Item>) -> some View {
      let section: ListData<Item>.Section = data.sections[number]
      let move: (IndexSet, Int) -> Void = { offsets, gap in
        editor.move(section.ids(at: offsets), before: RowPath(section: number, row: gap), in: data)
      }
      let delete: (IndexSet) -> Void = { editor.delete(section.ids(at: $0)) }
      return ForEach(section, id: \.key) { entry in
        if let item = entry.item {
          line(of: entry, in: data) { row(item) }.tag(item.id)
        } else {
          line(of: entry, in: data) { Text(verbatim: entry.fallbackText) }
        }
      }
      .onMove(perform: editor.canMove ? move : nil)
      .onDelete(perform: editor.canDelete ? delete : nil)
    }

    /// A row of an outline is indented, and has room in front for the button that folds it.
    @ViewBuilder
    private func line(of entry: ListEntry<Item>, in data: ListData<Item>, content: () -> some View) -> some View {
      if data.isOutline {
        HStack {
          Button {
            withAnimation { editor.toggleFold(of: entry) }
          } label: {
            Image(systemName: entry.isCollapsed ? "chevron.forward" : "chevron.down")
          }
          .buttonStyle(.borderless)
          .disabled(!editor.canFold(entry))
          .opacity(editor.canFold(entry) ? 1 : 0)
          content()
        }
        .padding(.leading, CGFloat(Indentation.offset(at: entry.depth)))
      } else {
        content()
      }
    }

    /// SwiftUI draws a disclosure control of its own only in a sidebar, so the header is the button.
    @ViewBuilder
    private func heading(of section: ListData<Item>.Section) -> some View {
      if editor.canFold(section) {
        Button {
          withAnimation { editor.toggleFold(of: section) }
        } label: {
          HStack {
            header(section)
            Spacer()
            Image(systemName: section.isCollapsed ? "chevron.forward" : "chevron.down")
          }
          .contentShape(Rectangle())
        }
        .buttonStyle(.plain)
      } else {
        header(section)
      }
    }
  }

  // Stored ids compare by their bytes. As strings, two of them could be equal, and so one identity to SwiftUI.

  extension ListEntry {
    fileprivate var key: Key { Key(id) }
  }

  extension ListData.Section {
    fileprivate var key: Key { Key(id) }
  }
#endif
