import Foundation
import ListDB

extension Bench {
  /// A table of six typed columns is imported, and synced after one row has changed on either side.
  func syncing() throws {
    let (file, imported, synced): (String, String, String) = ("\(folder)/stock.csv", freshPath(), freshPath())
    var rows: [String] = (0..<large).map {
      "k\($0),Item number \($0),\($0 % 500),\($0 % 97).\($0 % 10),2027-01-\(10 + $0 % 19),\($0 % 3 == 0)\n"
    }
    func save() throws {
      try ("id,name,qty,price,due,sold\n" + rows.joined()).write(toFile: file, atomically: false, encoding: .utf8)
    }
    func run(_ path: String, _ arguments: String...) throws -> (time: Double, peak: Double) {
      var peak: Double = 0
      let time: Double = try seconds {
        peak = try Subprocess.peakMegabytes(
          of: [command, "--db", path, "--durability", "normal"] + arguments, folder: folder)
      }
      return (time, peak)
    }
    try save()
    let baseline: (time: Double, peak: Double) = try run(imported, "import", "l", file)
    memory(
      "`import` of \(name(large)) typed rows", megabytes: baseline.peak, limit: 128,
      detail: "took \(duration(baseline.time))")
    _ = try run(synced, "sync", "l", file)
    func measure(_ change: String) throws {
      let sync: (time: Double, peak: Double) = try run(synced, "sync", "l", file)
      compare(
        "`sync`, one row changed in the \(change)", "\(duration(sync.time)), \(Int(sync.peak)) MB",
        "`import` \(duration(baseline.time))",
        ratio: sync.time / baseline.time, limit: 1)
    }
    rows[large / 2] = "k\(large / 2),Another,1,2.5,2027-02-01,true\n"
    try save()
    try measure("file")
    _ = try run(synced, "set", "l", "7", "--merge", #"{"qty":-1}"#)
    try measure("store")
    for path in [imported, synced] { discard(path) }
  }
}
