// Run by scripts/bench, which describes the arguments.

import Foundation
import ListDB

let arguments: [String] = Array(CommandLine.arguments.dropFirst())
if arguments.first == "--role" { try play(role: arguments[1], arguments: Array(arguments.dropFirst(2))) }

@MainActor
func option(_ name: String) -> String? { arguments.lastIndex(of: name).flatMap { arguments.dropFirst($0 + 1).first } }

@MainActor
func runBenchmarks() throws {
  let bench: Bench = try Bench(isQuick: arguments.contains("--quick"), command: option("--listdb") ?? "listdb")
  defer { try? FileManager.default.removeItem(atPath: bench.folder) }
  let all: KeyValuePairs<String, () throws -> Void> = [
    "edits": bench.edits, "adapters": bench.adapterEdits, "lazy": bench.lazyReading, "open": bench.opening,
    "siblings": bench.siblings, "full": bench.fullDurability, "latency": bench.latency, "idle": bench.idling,
    "patterns": { try bench.patterns(tracePath: option("--trace") ?? "") }, "load": bench.loading,
    "import": bench.importing, "sync": bench.syncing,
    "show": bench.showing, "window": bench.windowMemory, "diff": bench.diffing, "add": bench.adding,
    "scaling": bench.scaling, "history": bench.history, "undo": bench.undoing, "values": bench.largeValues,
    "stalls": bench.stalls, "scripts": bench.scripting,
    "shrink": bench.shrinking, "queries": bench.queries, "joins": bench.joins, "outlines": bench.outlines,
    "results": bench.liveResults,
    "relay": bench.relaying, "devices": { try bench.editingOffline(tracePath: option("--trace") ?? "") },
    "crowd": bench.crowd,
    "app": { try bench.drawing(app: option("--app") ?? "listdb-tasks", probe: option("--probe") ?? "") },
    "columns": bench.besideColumns, "bounds": { try bench.bounds(times: 1) },
    "huge": bench.tenTimesLarger, "huge-bounds": { try bench.bounds(times: 10) },
  ]
  let chosen: [String] =
    option("--only")?.split(separator: ",").map(String.init) ?? all.map(\.key).filter { !$0.hasPrefix("huge") }
  if let unknown = chosen.first(where: { name in !all.contains { $0.key == name } }) {
    throw ListDBError(
      .invalidInput, "there is no benchmark \(quoted(unknown)); there are \(all.map(\.key).joined(separator: ", "))")
  }
  if bench.isQuick { print("A quick run shows only that the benchmarks work. Its figures mean nothing.\n") }
  bench.row("Measure", "ListDB", "Baseline", "Ratio", "Target")
  print("|---|---|---|---|---|")
  for (name, run) in all where chosen.contains(name) { try run() }
}

do {
  try runBenchmarks()
} catch {
  try? OpenFile.standardError.write(Array("bench: \(error)\n".utf8))
  exit(1)
}
