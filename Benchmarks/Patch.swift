import Foundation
import ListDB

/// One keystroke of an editing trace, as a commit to the list `l`.
struct Patch {
  let index: Int
  var removed: Int = 0
  var inserted: Int = 1

  func apply(inserting new: [NewItem], to store: ListStore) throws {
    try store.write { writer in
      if removed > 0 { try writer.remove(ranges: [index..<index + removed], from: "l") }
      if !new.isEmpty { try writer.insert(new, into: "l", at: .index(index)) }
    }
  }
}

extension Bench {
  /// `nil` if there is no such file, which it says in the table.
  func trace(at path: String) throws -> [Patch]? {
    guard FileManager.default.fileExists(atPath: path) else {
      row("`automerge-paper`", "skipped: give --trace PATH", "", "", "")
      return nil
    }
    let trace: JSON = try JSON(line: Subprocess(["gzip", "-dc", path]).finish())
    return (trace["txns"]?.elements ?? []).flatMap { $0["patches"]?.elements ?? [] }.compactMap(\.elements).map {
      Patch(index: $0[0].int ?? 0, removed: $0[1].int ?? 0, inserted: $0[2].string?.unicodeScalars.count ?? 0)
    }
  }
}
