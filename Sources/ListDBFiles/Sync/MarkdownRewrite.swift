/// A Markdown file that has been made to show a list. What a line means depends on those around it, so each ``MarkdownPatch`` is read
/// back, and the items that have gone wrong are written afresh in the next.
struct MarkdownRewrite {
  /// The last of them writes all items afresh.
  private static let attemptCount: Int = 10

  let text: [UInt8]
  /// The text as it reads.
  let items: ImportedItems
  let notes: [String]

  /// `file` is what `source` reads as, and `read` has the same items with their ids.
  init(
    _ source: @escaping () throws -> [UInt8], of file: ImportedItems?, read: ItemSpool, toShow list: Listing,
    isWholeList: Bool, options: ImportOptions
  ) throws {
    let old: [UInt8] = try TextInput(source: source, encoding: options.encoding, optionName: nil).read(
      at: 0, length: 1 << 40)
    let document: MarkdownDocument = try .init(old, headings: isWholeList ? file?.headings ?? [] : [])
    var (options, afresh): (ImportOptions, Set<Int>) = (options, [])
    options.encoding = nil
    for attempt in 1...Self.attemptCount {
      let patch: MarkdownPatch = try .init(document, read: read, toShow: list, isWholeList: isWholeList, afresh: afresh)
      var rest: [UInt8] = patch.output.filter { $0 != 0 }
      let (new, wanted): (ImportedItems, [MarkdownItem]) = (
        try .init(options: options) { exchange(&rest, with: []) }, patch.items
      )
      let rightCount: Int = try zip(0..<new.count, wanted).prefix { try $1.isShown(by: new.item(at: $0)) }.count
      if rightCount == wanted.count && rightCount == new.count {
        (text, items, notes) = (
          patch.output, new, afresh.isEmpty ? [] : ["some items' lines could not be kept, and are written afresh"]
        )
        return
      }
      // The outermost items around the first that is wrong.
      let start: Int = wanted[..<rightCount].lastIndex { $0.depth == 0 } ?? 0
      let end: Int = wanted.dropFirst(rightCount + 1).firstIndex { $0.depth == 0 } ?? wanted.count
      afresh.formUnion(attempt + 1 < Self.attemptCount ? start..<end : wanted.indices)
    }
    throw ListDBError(
      .invalidInput, "the file's other text would swallow some of the items; look for code or HTML that is not closed")
  }
}

extension MarkdownItem {
  /// Escapes and white space aside, which the format may have had to adjust.
  fileprivate func isShown(by item: NewItem) -> Bool {
    let shown: MarkdownItem = .init(item.value)
    let letters: [String] = [text, shown.text].map { $0.filter { $0.isLetter || $0.isNumber } }
    return item.depth == depth && shown.done == done && (letters[0].isEmpty || letters[0] == letters[1])
  }
}
