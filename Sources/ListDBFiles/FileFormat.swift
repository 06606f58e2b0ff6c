/// A format that lists are imported from and exported to.
public struct FileFormat: RawRepresentable, Hashable, Sendable, CaseIterable {
  /// The name as the command line takes it.
  public let rawValue: String

  /// The format with a name or a file extension, in any letter case.
  public init?(rawValue: String) {
    let aliases: [String: FileFormat] = [
      "ndjson": .jsonLines, "txt": .lines, "text": .lines, "md": .markdown, "tab": .tsv,
    ]
    let name: String = rawValue.lowercased()
    guard let known = FileFormat.allCases.first(where: { $0.rawValue == name }) ?? aliases[name] else { return nil }
    self = known
  }

  /// The format that a path's extension names.
  public init?(path: String) {
    let parts: [Substring] = Files.split(path).name.split(separator: ".")
    guard parts.count > 1, let suffix = parts.last else { return nil }
    self.init(rawValue: String(suffix))
  }

  private init(_ name: String) { rawValue = name }

  /// One JSON object a line. It alone keeps ids, sections and kinds through a round trip, as does ``json``.
  public static let jsonLines: FileFormat = FileFormat("jsonl")
  /// One JSON array.
  public static let json: FileFormat = FileFormat("json")
  /// Comma-separated values with a header.
  public static let csv: FileFormat = FileFormat("csv")
  /// Tab-separated values with a header.
  public static let tsv: FileFormat = FileFormat("tsv")
  /// One string a line.
  public static let lines: FileFormat = FileFormat("lines")
  /// Headings, bullets and tasks.
  public static let markdown: FileFormat = FileFormat("markdown")
  /// Every format.
  public static let allCases: [FileFormat] = [.jsonLines, .json, .csv, .tsv, .lines, .markdown]

  var isTable: Bool { self == .csv || self == .tsv }
  var isJSON: Bool { self == .json || self == .jsonLines }
}

/// How to read a file. Whatever is left `nil` is worked out from the file.
public struct ImportOptions: Sendable {
  /// The format.
  public var format: FileFormat?
  /// The character encoding, by a name that `iconv -l` lists. For Japanese from Windows give `cp932`, since glibc's
  /// `shift_jis` reads a backslash as `¥`.
  public var encoding: TextEncoding?
  /// The column, or key of a JSON record, that holds ids. Letter case and outer spaces do not count.
  /// An empty name means that the file has no ids, whatever its columns are called.
  public var idColumn: String?
  /// The column, or key of a JSON record, that holds sections.
  public var sectionColumn: String?
  /// The ASCII character between cells.
  public var delimiter: Character?
  /// The line of a table's header, counted from 1. The lines above it are passed over.
  public var headerLine: Int?
  /// Whether a table has a header. Without one, its columns are called `column 1`, `column 2` and so on.
  public var hasHeader: Bool = true
  /// In JSON, the key of the array that holds the items. Dots lead into nested objects, as in `data.cards`.
  public var itemsKey: String?
  /// Whether double quotes in a table are quoting, and not text.
  public var usesQuotes: Bool = true
  /// Whether a quoted cell may have quotes in it that are not doubled.
  public var allowsStrayQuotes: Bool = false
  /// The types of a table's columns, by name. Any other has the type that all its filled cells fit.
  public var types: [String: ColumnType] = [:]
  /// Whether those other columns stay text.
  public var keepsText: Bool = false
  /// A value from the list that is being imported into. A table then takes the spelling and the types of its keys, and if it is
  /// not an object, plain bullets and a lone `value` column come in as plain strings.
  public var example: JSON?
  /// The file's name, whose extension gives the format if that is not stated.
  package var path: String?
  /// For a sync, how a table was last written. Its column of sections is used only if it is there.
  var syncedTable: TableStyle?
  package var names: OptionNames = .init()

  /// Options that leave all but the format to be worked out.
  public init(format: FileFormat? = nil) { self.format = format }

  var wantsStrings: Bool { example.map { $0.firstByte != .openBrace } ?? false }

  /// Refuses options that make no sense for a format, or together.
  func validate(for format: FileFormat) throws {
    func require(_ condition: Bool, _ message: @autoclosure () -> String) throws {
      if !condition { throw ListDBError(.invalidInput, message()) }
    }
    try require(
      format.isTable || format.isJSON || (idColumn ?? sectionColumn) == nil,
      "the format \(format.rawValue) has no columns to take ids or sections from")
    try require(format.isJSON || itemsKey == nil, "\(names.itemsKey) is for JSON, not for \(format.rawValue)")
    try require(format.isTable || hasHeader, "\(names.noHeader) is for tables, not for \(format.rawValue)")
    try require(
      format.isTable || (types.isEmpty && !keepsText), "the format \(format.rawValue) has no columns to give types")
    guard format.isTable, let headerLine else { return }
    try require(hasHeader, "\(names.headerLine) does not go with \(names.noHeader)")
    try require(
      headerLine > 0, "\(names.headerLine) counts from 1; for a table without a header, give \(names.noHeader)")
  }
}

extension String {
  /// Whether two names are the same to a person: letter case and outer spaces aside.
  func resembles(_ other: String) -> Bool {
    hasSameBytes(as: other) || trimmed.lowercased() == other.trimmed.lowercased()
  }
}
