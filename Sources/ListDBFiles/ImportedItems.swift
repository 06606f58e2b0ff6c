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
  private(set) var headings: [(id: Key, header: MarkdownHeader)] = []
  /// The link definitions above the first heading.
  private(set) var links: [String] = []
  let spool: ItemSpool = ItemSpool()
  var columns: TableColumns = .init()
  /// Whether any item has an id.
  package private(set) var hasIDs: Bool = false
  let names: OptionNames
  let wantsIDs: Bool
  let wantsStrings: Bool
  private let progress: (Int) -> Void

  /// The number of items.
  public var count: Int { spool.count }

  /// Reads a file. `progress` is called now and then with the number of items so far.
  public convenience init(
    path: String, options: ImportOptions = ImportOptions(), progress: @escaping (Int) -> Void = { _ in }
  ) throws {
    var options: ImportOptions = options
    options.format = options.format ?? FileFormat(path: path)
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
    wantsStrings = options.wantsStrings
    if !wantsIDs { options.idColumn = nil }
    try withoutActuallyEscaping(source) { source in
      let input: TextInput = try .init(source: source, encoding: options.encoding, optionName: options.names.encoding)
      do {
        try read(input, options: options)
      } catch {
        // Text that broke off can look malformed as well.
        throw input.failure ?? error
      }
      if input.hasFallenBack {
        let advice: String = "if it is in another encoding, give \(names.encoding)"
        notes.insert("the file is not UTF-8, so it was read as Windows-1252; \(advice)", at: 0)
      }
    }
    if count == 0 { note("the input has no items") }
  }

  /// Reads Markdown that is known to be UTF-8.
  init(markdown reader: ByteReader, wantsStrings: Bool) throws {
    (format, names, progress) = (.markdown, OptionNames(), { _ in })
    (wantsIDs, self.wantsStrings) = (false, wantsStrings)
    try MarkdownImport.read(reader, into: self)
  }

  /// The item at a position from 0 up to ``count``.
  public func item(at position: Int) throws -> NewItem {
    guard position >= 0 && position < count else {
      throw ListDBError(.outOfRange, "there is no item \(position) among \(count)")
    }
    return try spool.item(at: position)
  }

  func add(_ item: NewItem, line: Int) throws {
    var item: NewItem = item
    item.line = line
    item.id = wantsIDs ? item.statedID : nil
    if item.id != nil { hasIDs = true }
    try atLine(line) { try spool.append(item) }
    if count & 0x3FFF == 0 { progress(count) }
  }

  func add(_ header: MarkdownHeader, id: Key, line: Int) throws {
    try atLine(line, Heading(id: id, header: header.value(for: id)).validate)
    headings.append((id, header))
    // Without items, there is no section for the definitions above the first heading.
    if count == 0 && headings.count == 1 { headings[0].header.links = exchange(&links, with: []) }
  }

  func add(link: String) {
    if headings.isEmpty { links.append(link) } else { headings[headings.count - 1].header.links.append(link) }
  }

  func note(_ text: String) { notes.append(text) }

  /// For a note that may be found again, since the items can be used more than once.
  func noteOnce(_ text: String) { if !notes.contains(text) { note(text) } }

  private func read(_ input: TextInput, options: ImportOptions) throws {
    format = try options.format ?? ImportedItems.guessFormat(of: input, names: options.names)
    try options.validate(for: format)
    if format.isTable || format.isJSON, options.headerLine == nil, case let length = try input.introductionLength(),
      length > 0
    {
      note("passed over \(counted(length, "line")) above a code fence")
    }
    switch format {
    case .csv, .tsv: try TableImport.read(input, format: format, options: options, into: self)
    case .markdown: try MarkdownImport.read(input.reader(), into: self)
    case .lines: try readLines(input)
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

  private func readLines(_ input: TextInput) throws {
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
