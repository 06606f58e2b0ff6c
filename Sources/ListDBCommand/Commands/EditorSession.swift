import ListDB
import ListDBCommandLine

#if canImport(Darwin)
  import Darwin
#else
  import Glibc
#endif

/// `listdb edit`. No lock or transaction is held while the editor or the filter runs.
@MainActor
enum EditorSession {
  /// A text that is kept has its base beside it, so that going on with it merges as the first attempt would have.
  private static let baseSuffix: String = ".base"

  static func run(_ call: Invocation) throws {
    let command: [String] = Array(call.positionals.dropFirst())
    guard command.isEmpty || call.arguments.countBeforeDashes == 1 else { throw UsageError("a command goes after --") }
    guard command.isEmpty || !call.arguments.has("file") else { throw UsageError("--file does not go with a command") }
    let preference: SyncSide? = try call.arguments.choice("prefer")
    try command.isEmpty ? edit(call, preferring: preference) : filter(call, through: command, preferring: preference)
  }

  private static func edit(_ call: Invocation, preferring preference: SyncSide?) throws {
    let store: ListStore = try call.store(.create)
    let kept: (text: [UInt8], base: EditingBase?)? = try call.arguments.text("file").map {
      try keptText(at: $0, for: call)
    }
    var base: EditingBase = try kept?.base ?? store.read { try EditingBase(of: call.target, in: $0) }
    let path: String = OpenFile.temporaryPath(suffix: ".txt")
    let original: [UInt8] = Array(EditableText(base).text.utf8)
    try OpenFile(path: path, .createNew).write(kept?.text ?? original)
    var edited: [UInt8]?
    var isBaseKnown: Bool = kept == nil || kept?.base != nil
    do {
      let failure: ListDBError? = launchEditor(on: path)
      edited = try contents(of: OpenFile(path: path, .read))
      if let failure { throw failure }
      let result: EditableText.Edited? = edited == original ? nil : try EditableText(base).parse(edited ?? [])
      try refuseEmpty(result?.count, "the text", call)
      if let result, !isBaseKnown { (base, isBaseKnown) = (base.limited(to: result.items), true) }
      base.advice = "; settle that with \(OptionNames.flags.preference)"
      let receipt: Receipt = try store.commit(
        ifRevision: call.precondition, reporting: call.target, dryRun: call.arguments.has("dry-run")
      ) { writer in
        if let result { try EditableText(base).apply(result, in: writer, preferring: preference) }
      }
      Files.remove(path)
      edited = nil
      try call.report(receipt, isDryRun: call.arguments.has("dry-run"))
    } catch let error as ListDBError where edited != nil && edited != original {
      // Without its base, the text can still be used, and then removes nothing.
      if isBaseKnown { try? OpenFile(path: path + baseSuffix, .createNew).write(base.bytes) }
      throw ListDBError(
        error.code, "\(error.message). Your text is kept in \(path) (to go on with it, add --file \(path))",
        line: error.line)
    } catch {
      if edited == original { Files.remove(path) }
      throw error
    }
  }

  private static func keptText(at path: String, for call: Invocation) throws -> (text: [UInt8], base: EditingBase?) {
    let text: [UInt8] = try contents(of: call.input(path))
    guard try FileStatus(path: path + baseSuffix) != nil else { return (text, nil) }
    let base: EditingBase = try .init(reading: ByteReader(file: call.input(path + baseSuffix)))
    return (text, base.target == call.target ? base : nil)
  }

  /// The command's input and output are files, so it may read and write in any order.
  private static func filter(_ call: Invocation, through command: [String], preferring preference: SyncSide?) throws {
    let (store, isDryRun): (ListStore, Bool) = (try call.store(.write), call.arguments.has("dry-run"))
    let (input, output, export): (OpenFile, OpenFile, Spool) = try (.temporary(), .temporary(), Spool())
    var base: EditingBase = try store.read { reader in
      try reader.export(call.target, write: export.append)
      return try EditingBase(of: call.target, in: reader)
    }
    base.advice = "; run it again, or settle that with \(OptionNames.flags.preference)"
    let chunks: () throws -> [UInt8] = export.chunks()
    while case let chunk = try chunks(), !chunk.isEmpty { try input.write(chunk) }
    let role: String = "the command \(quoted(command[0]))"
    if let failure = try ChildProcess(command, input: input, output: output, describedAs: role).waitForFailure() {
      throw ListDBError(.commandFailed, "\(role) \(failure), so nothing was changed")
    }
    var options: ImportOptions = .init(format: .jsonLines)
    options.names = .flags
    let items: ImportedItems = try .init(options: options, source: Spool.chunks { try output.read(upTo: $1, at: $0) })
    if !base.items.isEmpty { try refuseEmpty(items.count, "the command's output", call) }
    // As when a filter prints only a field, or has forgotten to wrap the values again.
    guard items.count == 0 || base.items.isEmpty || items.hasEnvelopes else {
      throw ListDBError(
        .invalidInput,
        "\(role) must print items as it gets them, each with its \"id\" and \"value\" and not in an array; nothing was changed"
      )
    }
    let receipt: Receipt = try store.commit(ifRevision: call.precondition, reporting: call.target, dryRun: isDryRun) {
      try base.merge(filtered: items, in: $0, preferring: preference)
    }
    try call.report(receipt, isDryRun: isDryRun)
  }

  private static func refuseEmpty(_ count: Int?, _ source: String, _ call: Invocation) throws {
    guard count == 0 && !call.arguments.has("allow-empty") else { return }
    throw ListDBError(
      .invalidInput, "\(source) has no items, so nothing was changed; give --allow-empty to remove them all")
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
