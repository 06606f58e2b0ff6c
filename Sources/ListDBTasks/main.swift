// listdb-tasks: a to-do app on the list `tasks`, which has a section for each project, and the list `tags`.

import ListDB
import ListDBGTK

let usage: String = """
  usage: listdb-tasks [--db PATH]

  Opens the list "tasks" in a window. The store is PATH, or else the one that listdb uses.
  """

/// The store that `listdb` opens when it is given none.
func defaultPath() -> String {
  if let path = g_getenv("LISTDB_PATH"), path.pointee != 0 { return String(cString: path) }
  let folder: String = String(cString: g_get_user_data_dir()) + "/listdb"
  g_mkdir_with_parents(folder, 0o700)
  return folder + "/lists.db"
}

func fail(_ message: String, status: Int32) -> Never {
  write(STDERR_FILENO, message + "\n", message.utf8.count + 1)
  exit(status)
}

let arguments: [String] = Array(CommandLine.arguments.dropFirst())
if arguments == ["--help"] {
  print(usage)
  exit(0)
}
guard arguments.isEmpty || (arguments.count == 2 && arguments[0] == "--db") else { fail(usage, status: 2) }

do {
  try Application.run {
    let store: ListStore = try .init(path: arguments.last ?? defaultPath())
    try Todo.addSamplesOnFirstLaunch(to: store)
    try Tag.addReference(to: store)
    Application.addStyle(style)
    let sync: SyncState = .init()
    try MainWindow(store: store, history: ListUndoStack(store: store), sync: sync).task { try await sync.follow(store) }
  }
} catch {
  fail("listdb-tasks: \((error as? ListDBError)?.message ?? "\(error)")", status: 1)
}
