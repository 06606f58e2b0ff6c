import ListDB
import ListDBGTK

/// Takes a row's place while its text, day and tags are edited. Return or leaving it saves, and Escape does not.
final class TaskEditor: Slot {
  let text: TextField
  private let due: TextField
  private let tags: TextField
  /// What the fields held at first. One that the user has not changed is not written, since someone else may have.
  private let original: (text: String, due: String, tags: String)
  private let store: ListStore
  private let id: Todo.ID
  private var isOpen: Bool = true

  init(_ todo: Todo, in store: ListStore, onClose: @escaping @MainActor (_ wasLeft: Bool) -> Void) {
    (text, due) = (TextField(todo.text), TextField(todo.due ?? "", placeholder: "YYYY-MM-DD"))
    tags = TextField(Tag.text(of: todo.tags), placeholder: "#tags")
    (original, self.store, id) = ((text.text, due.text, tags.text), store, todo.id)
    super.init()
    for field in [text, due, tags] {
      field.onSubmit { [unowned self] _ in
        try checkDay()
        try save()
        onClose(false)
      }
    }
    onKey("Escape") { editor in
      editor.isOpen = false
      onClose(false)
    }
    onFocusLost { editor in
      guard editor.isOpen else { return }
      try editor.save()
      onClose(true)
      try editor.checkDay()
    }

    func choice(_ title: String, _ days: Int?) -> Button {
      Button(title) { [due] in due.focus().text = days.map(Day.fromToday) ?? "" }.styled("flat")
    }
    let days: Box = .row(
      spacing: 4, due, choice("Today", 0), choice("Tomorrow", 1), choice("Next Week", 7), choice("None", nil))
    content = Box.column(spacing: 6, text, days, tags)
  }

  private var isDayValid: Bool { due.text.isEmpty || due.text == original.due || Day.isValid(due.text) }

  private func checkDay() throws {
    guard !isDayValid else { return }
    throw ListDBError(.invalidInput, "“\(due.text)” is not a day. Write it as in \(Day.fromToday(0)).")
  }

  /// It goes to the list, since the task may have left the view meanwhile. If it fails, the editor stays open.
  private func save() throws {
    if (text.text, due.text, tags.text) != original {
      try store.write { writer in
        let saved: Todo = try writer[Todo.all].modify(id: id) { todo in
          if text.text != original.text { todo.text = text.text }
          if due.text != original.due && isDayValid { todo.due = due.text.isEmpty ? nil : due.text }
          if tags.text != original.tags { todo.tags = editedTags(present: todo.tags ?? []) }
        }
        try Tag.add(saved.tags, with: writer)
      }
    }
    isOpen = false
  }

  /// Only what the user has added or taken off changes.
  private func editedTags(present: [String]) -> [String]? {
    let (old, new): ([String], [String]) = (Tag.names(in: original.tags), Tag.names(in: tags.text))
    let merged: [String] =
      present.filter { new.contains($0) || !old.contains($0) }
      + new.filter { !old.contains($0) && !present.contains($0) }
    return merged.isEmpty ? nil : merged
  }
}
