/// The items of a file, read and checked before any lock is taken. However many there are, they take little memory.
///
/// Hand them to ``ListWriter/append(_:to:ifExists:)`` or ``ListWriter/replace(_:with:prune:)``. One thread may use it at a time.
///
/// ```swift
/// let books = try ImportedItems(path: "books.csv")
/// try store.write { try $0.replace("books", with: books) }
/// for note in books.notes { print(note) }
/// ```
public final class ImportedItems {
  /// The format that was read.
  public private(set) var format: FileFormat = .jsonLines
  /// Whatever was passed over or assumed, in sentences for the user. Putting the items into a list may add more.
  public private(set) var notes: [String] = []
  /// The sections that the file declares, as Markdown does with headings.
  var headings: [(id: Key, header: MarkdownHeader, lines: ClosedRange<Int>)] = []
  /// For a sync: the sections that items stand in, by the names that the file alone gives those.
  var sectionNames: [Key: Key] = [:]
  /// The link definitions above the first heading.
  private(set) var links: [String] = []
  /// A table's rows are there as text.
  let spool: ItemSpool = ItemSpool()
  var table: Table?
  /// Whether any JSON record has its value under a key, as those of an export do.
  package var hasEnvelopes: Bool = false
  /// The input's encoding, and whether it starts with a byte order mark.
  private(set) var encoding: (name: TextEncoding, hasMark: Bool) = (.utf8, false)
  /// How many items have ids.
  private(set) var idCount: Int = 0
  package var hasIDs: Bool { idCount > 0 }
  let names: OptionNames
  let wantsIDs: Bool
  let example: JSON?
  private let progress: (Int) -> Void

  /// The number of items.
  public var count: Int { spool.count }

  /// Reads a file. `progress` is called now and then with the number of items so far.
  public convenience init(
    path: String, options: ImportOptions = ImportOptions(), progress: @escaping (Int) -> Void = { _ in }
  ) throws {
    var options: ImportOptions = options
    options.path = path
    let file: OpenFile = try .input(at: path)
    try self.init(options: options, progress: progress) { try file.read(upTo: ByteReader.chunkSize) }
  }

  /// Reads the bytes that `source` returns, until it returns none.
  public init(options: ImportOptions, progress: @escaping (Int) -> Void = { _ in }, source: () throws -> [UInt8]) throws
  {
    self.progress = progress
    names = options.names
    var options: ImportOptions = options
    wantsIDs = options.idColumn != ""
    example = options.example
    if !wantsIDs { options.idColumn = nil }
    try withoutActuallyEscaping(source) { source in
      let input: TextInput = try .init(source: source, encoding: options.encoding, optionName: options.names.encoding)
      do {
        try read(input, options: options)
      } catch {
        // Text that broke off can look malformed as well.
        throw input.failure ?? error
      }
      encoding = (input.encoding, input.hasMark)
    }
    if count == 0 { note("the input has no items") }
  }

  /// The item at a position from 0 up to ``count``.
  public func item(at position: Int) throws -> NewItem {
    guard position >= 0 && position < count else {
      throw ListDBError(.outOfRange, "there is no item \(position) among \(count)")
    }
    var item: NewItem = try spool.item(at: position)
    if table != nil { item.value = try atLine(item.line) { try table?.value(of: item) } ?? item.value }
    // In a file with headings, what comes before the first of them is in the unnamed section.
    if !headings.isEmpty { item.section = item.section.map { sectionNames[Key($0)]?.text ?? $0 } ?? "" }
    return item
  }

  func add(_ item: NewItem, line: Int) throws {
    var item: NewItem = item
    item.line = line
    item.id = !wantsIDs ? nil : format.isTable ? item.id : item.statedID
    if item.id != nil { idCount += 1 }
    try atLine(line) { try spool.append(item) }
    if count & 0x3FFF == 0 { progress(count) }
  }

  func add(_ header: MarkdownHeader, id: Key, lines: ClosedRange<Int>) throws {
    try atLine(lines.lowerBound, Heading(id: id, header: header.value(for: id)).validate)
    headings.append((id, header, lines))
    // Without items, there is no section for the definitions above the first heading.
    if count == 0 && headings.count == 1 { headings[0].header.links = exchange(&links, with: []) }
  }

  func add(link: String) {
    if headings.isEmpty { links.append(link) } else { headings[headings.count - 1].header.links.append(link) }
  }

  /// A note may be found again, since the items can be used more than once.
  func note(_ text: String) { if !notes.contains(text) { notes.append(text) } }

  private func read(_ input: TextInput, options: ImportOptions) throws {
    format =
      try options.format ?? options.path.flatMap(FileFormat.init(path:))
      ?? ImportedItems.guessFormat(of: input, names: options.names)
    try options.validate(for: format)
    if format.isTable || format.isJSON, options.headerLine == nil, case let length = try input.introductionLength(),
      length > 0
    {
      note("passed over \(counted(length, "line")) above a code fence")
    }
    switch format {
    case .csv, .tsv: table = try TableImport.read(input, format: format, options: options, into: self)
    case .markdown: try MarkdownImport.read(input.reader(), into: self)
    case .lines: try readLines(input, isStated: options.format != nil)
    default: try JSONImport.read(input, options: options, into: self)
    }
  }

  private static func guessFormat(of input: TextInput, names: OptionNames) throws -> FileFormat {
    let (reader, fence): (ByteReader, CodeFence?) = try input.readerPastFence()
    if let named = fence.flatMap({ FileFormat(rawValue: $0.label) }), named.isTable || named.isJSON { return named }
    switch try reader.skipSpace() {
    case UInt8.openBracket?: return .json
    case UInt8.openBrace?, UInt8.quote?, nil: return .jsonLines
    default:
      let known: String = FileFormat.allCases.map(\.rawValue).joined(separator: ", ")
      throw ListDBError(.invalidInput, "cannot tell the format of the input; give \(names.format) (\(known))")
    }
  }

  private func readLines(_ input: TextInput, isStated: Bool) throws {
    let start: [ArraySlice<UInt8>] = try input.read(at: 0, length: 1 << 14).split(whereSeparator: \.isLineEnd)
    let tabbed: Int = start.count { $0.drop(while: \.isJSONSpace).withoutTrailingSpace.contains(.tab) }
    guard isStated || tabbed < 2 || 2 * tabbed <= start.count else {
      throw ListDBError(.invalidInput, "these lines have tabs, as a table's rows do; give \(names.tsvOrLines)", line: 1)
    }
    // Any text can be a line, so nothing is taken for decoration.
    if try CodeFence(opening: input.reader()) != nil {
      note("the first line looks like a code fence, and was kept as an item")
    }
    let reader: ByteReader = input.reader()
    var (line, blanks, padded): (Int, Int, Int) = (0, 0, 0)
    while let bytes = try reader.readLine() {
      line += 1
      if bytes.allSatisfy(\.isJSONSpace) {
        blanks += 1
      } else {
        if bytes.last?.isJSONSpace == true { padded += 1 }
        try add(NewItem(value: JSON(string: String(decoding: bytes, as: UTF8.self))), line: line)
      }
    }
    if padded > 0 { note("kept the spaces at the end of \(counted(padded, "line"))") }
    if blanks > 0 { note("passed over \(counted(blanks, "blank line"))") }
  }
}

extension ImportedItems: ItemSource {
  package var hasNesting: Bool { spool.hasNesting }
}
