import Foundation
import ListDB
import Testing

extension Sandbox {
  /// The keystrokes of `friendsforever_flat` as lines of `apply` for the list `text`, and the text that they end on.
  func editingTrace() throws -> (lines: String, endContent: String) {
    let trace =
      try JSONSerialization.jsonObject(
        with: Data(shell("gzip -dc \"$1\"", sharedData + "/traces/friendsforever_flat.json.gz").utf8))
      as! [String: Any]
    let patches = (trace["txns"] as! [[String: Any]]).flatMap { $0["patches"] as! [[Any]] }
    let lines = patches.map { patch -> String in
      let (at, count) = (JSON(int: patch[0] as! Int), patch[1] as! Int)
      let items = (patch[2] as! String).unicodeScalars.map { ["value": JSON(string: String($0))] as JSON }
      let edits: [JSON?] = [
        count > 0 ? ["op": "remove", "target": "text", "at": at, "count": JSON(int: count)] : nil,
        items.isEmpty ? nil : ["op": "insert", "target": "text", "at": at, "items": JSON(elements: items)],
      ]
      return JSON(elements: edits.compactMap { $0 }).text + "\n"
    }
    return (lines.joined(), trace["endContent"] as! String)
  }
}
