import ListDB
import ListDBCommandLine

#if canImport(Darwin)
  import Darwin
#else
  import Glibc
#endif

/// `listdb edit`. No lock or transaction is held while the editor runs.
@MainActor
enum EditorSession {
  static func run(_ call: Invocation) throws {
    let store: ListStore = try call.store(.create)
    let document: EditableText = try store.read { try EditableText(call.target, in: $0) }
    let path: String = OpenFile.temporaryPath(suffix: ".txt")
    let original: [UInt8] = Array(document.text.utf8)
    try OpenFile(path: path, .createNew).write(
      call.arguments.text("file").map { try contents(of: call.input($0)) } ?? original)
    var edited: [UInt8]?
    do {
      let failure: ListDBError? = launchEditor(on: path)
      edited = try contents(of: OpenFile(path: path, .read))
      if let failure { throw failure }
      let result: EditableText.Edited? = edited == original ? nil : try document.parse(edited ?? [])
      guard result?.count != 0 || call.arguments.has("allow-empty") else {
        throw ListDBError(
          .invalidInput, "the text has no items, so nothing was changed; give --allow-empty to remove them all")
      }
      let receipt: Receipt = try store.commit(ifRevision: call.precondition, reporting: call.target) { writer in
        if let result { try document.apply(result, in: writer) }
      }
      Files.remove(path)
      edited = nil
      try call.report(receipt)
    } catch let error as ListDBError where edited != nil && edited != original {
      throw ListDBError(
        error.code,
        "\(error.message). Your text is kept in \(path) (to replace the list as it is now with it, add --file \(path))",
        line: error.line)
    } catch {
      if edited == original { Files.remove(path) }
      throw error
    }
  }

  private static func contents(of file: OpenFile) throws -> [UInt8] {
    var bytes: [UInt8] = []
    while case let chunk = try file.read(upTo: ByteReader.chunkSize), !chunk.isEmpty { bytes += chunk }
    return bytes
  }

  /// The variable is the user's own command, which may have arguments, so a shell runs it. The path goes to the
  /// shell as an argument, not as part of the command.
  private static func launchEditor(on path: String) -> ListDBError? {
    let editor: String = environment("VISUAL") ?? environment("EDITOR") ?? "vi"
    let role: String = "the editor \(quoted(editor))"
    do {
      let child: ChildProcess = try .init(["/bin/sh", "-c", editor + " \"$@\"", "sh", path], describedAs: role)
      // Ctrl-C belongs to the editor while it runs.
      let previous: [sig_t?] = [signal(SIGINT, SIG_IGN), signal(SIGQUIT, SIG_IGN)]
      defer { for (number, handler) in zip([SIGINT, SIGQUIT], previous) { signal(number, handler) } }
      return try child.waitForFailure().map { ListDBError(.io, "\(role) \($0), so nothing was changed") }
    } catch {
      return ListDBError(wrapping: error)
    }
  }
}
