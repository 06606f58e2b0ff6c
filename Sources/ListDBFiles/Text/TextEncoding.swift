/// The character encoding of a file: any that the system's `iconv` knows.
///
/// ```swift
/// var options = ImportOptions()
/// options.encoding = TextEncoding(rawValue: "shift_jis")
/// ```
public struct TextEncoding: RawRepresentable, Hashable, Sendable, CaseIterable {
  /// The name as the command line takes it.
  public let rawValue: String

  /// The encoding with a name that `iconv -l` lists, in any letter case.
  public init?(rawValue: String) {
    // `iconv` takes an empty name for the locale's encoding, and a suffix such as //IGNORE as leave to drop text.
    let isName: Bool =
      rawValue.utf8.first?.isAlphanumeric == true
      && rawValue.utf8.allSatisfy { $0.isAlphanumeric || "-_.:()+".utf8.contains($0) }
    self.init(rawValue.lowercased())
    guard isName, (try? TextConverter(from: self, to: .utf8)) != nil else { return nil }
  }

  private init(_ name: String) { rawValue = name }

  /// UTF-8.
  public static let utf8: TextEncoding = TextEncoding("utf-8")
  /// UTF-16, low byte first.
  public static let utf16LittleEndian: TextEncoding = TextEncoding("utf-16le")
  /// UTF-16, high byte first.
  public static let utf16BigEndian: TextEncoding = TextEncoding("utf-16be")
  /// Windows-1252, which also reads Latin-1.
  public static let windows1252: TextEncoding = TextEncoding("windows-1252")
  /// The encodings that have a name here.
  public static let allCases: [TextEncoding] = [.utf8, .utf16LittleEndian, .utf16BigEndian, .windows1252]

  /// UTF-32's first, since one starts as one of UTF-16 does.
  static let marks: [(mark: [UInt8], encoding: TextEncoding)] = [
    ([0xFF, 0xFE, 0, 0], TextEncoding("utf-32le")), ([0, 0, 0xFE, 0xFF], TextEncoding("utf-32be")),
    ([0xFF, 0xFE], .utf16LittleEndian), ([0xFE, 0xFF], .utf16BigEndian), ([0xEF, 0xBB, 0xBF], .utf8),
  ]
}
