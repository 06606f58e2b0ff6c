import ListDB
import ListDBCommandLine

extension Console {
  /// Prints what an edit did, and a sync to its `file`, for people or as one line of JSON.
  func receipt(
    _ receipt: Receipt, isDryRun: Bool = false, summary: String? = nil, file: (path: String, isWritten: Bool)? = nil
  ) throws {
    guard wantsJSON else {
      if receipt.changed || file?.isWritten != true {
        try ChangeText(console: self).write(receipt, isDryRun: isDryRun, summary: summary)
      }
      if let file, file.isWritten { try line("\(isDryRun ? "dry run: would write" : "wrote") \(file.path.escaped())") }
      return
    }
    // The items go out one by one, since building the whole line would hold them several times over.
    try data(Array(#"{"revision":\#(receipt.revision),"changed":\#(receipt.changed),"items":["#.utf8))
    var isFirst: Bool = true
    for change in (receipt.change.map { [$0] } ?? []) + receipt.changesOfLists {
      let list: [UInt8] =
        change.target != receipt.change?.target ? Array(#"{"list":\#(JSON(string: change.target.list)),"#.utf8) : []
      for item in [change.items, change.removed].joined() {
        if !exchange(&isFirst, with: false) { try data([.comma]) }
        try data(list.isEmpty ? item.jsonBytes : list + item.jsonBytes.dropFirst())
      }
    }
    let flags: String =
      (receipt.isTooLargeToReport ? #""itemsOmitted":true,"# : "") + (isDryRun ? #""dryRun":true,"# : "")
      + (file.map { #""wroteFile":\#($0.isWritten),"# } ?? "")
    let counts: String =
      #""inserted":\#(receipt.inserted),"removed":\#(receipt.removed),"moved":\#(receipt.moved),"updated":\#(receipt.updated)"#
    try line(#"],\#(flags)"counts":{\#(counts)}}"#)
  }

  /// Prints an item's value, or under `--json` the whole item. Only a terminal gets it escaped, and with
  /// `isRaw` keeps its tabs and line breaks.
  func item(_ item: StoredItem, isRaw: Bool = false) throws {
    guard !wantsJSON else { return try json(item.json) }
    let text: String = item.value.string ?? item.value.text
    if isRaw || !isTerminal { try data(Array(text.utf8) + [.lineFeed]) } else { try line(text.escaped()) }
  }
}
