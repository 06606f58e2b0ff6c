import ListDB
import Testing

@testable import ListDBTestHarness

struct EncodingTests {
  /// The lines of some bytes, which arrive one at a time.
  func lines(_ bytes: [UInt8], _ name: String? = nil) throws -> [String] {
    var (options, rest) = (ImportOptions(format: .lines), bytes[...])
    options.encoding = try name.map { try #require(TextEncoding(rawValue: $0)) }
    return try ImportedItems(options: options) { rest.popFirst().map { [$0] } ?? [] }.all.map { $0.value.string! }
  }

  @Test(
    arguments: [
      ("Windows-1250", [0x8E, 0x6C, 0x75, 0x9D, 0x6F, 0x75, 0xE8, 0x6B, 0xFD], "Žluťoučký"),
      ("shift_jis", [0x61, 0x93, 0xFA, 0x96, 0x7B, 0x8C, 0xEA], "a日本語"),
      ("iso-2022-jp", [0x1B, 0x24, 0x42, 0x46, 0x7C, 0x4B, 0x5C, 0x1B, 0x28, 0x42, 0x61], "日本a"),
      ("windows-1258", [0x61, 0x62, 0x63, 0x64, 0x65], "abcde"),
      ("utf-16", [0xFE, 0xFF, 0x00, 0x61, 0xD8, 0x3D, 0xDE, 0x00], "a😀"),
      ("utf-32le", [0xFF, 0xFE, 0, 0, 0x61, 0, 0, 0], "a"),
      (nil, [0xFF, 0xFE, 0x61, 0x00, 0x3D, 0xD8, 0x00, 0xDE], "a😀"),
      (nil, [0xFF, 0xFE, 0, 0, 0x61, 0, 0, 0], "a"), ("windows-1252", [0x63, 0x61, 0x66, 0xE9, 0x80], "café€"),
      ("windows-1251", [0xCC, 0xEE, 0xEB, 0xEE, 0xEA, 0xEE], "Молоко"), ("utf-16be", [0x00, 0x61], "a"),
      ("windows-1251", [0xEF, 0xBB, 0xBF, 0xC3, 0xA9], "é"),
    ] as [(String?, [UInt8], String)])
  func bytesBecomeText(name: String?, bytes: [UInt8], text: String) throws { #expect(try lines(bytes, name) == [text]) }

  @Test func textMayGrowFarBeyondItsBytes() throws {
    let items = try imported([UInt8](repeating: 0x80, count: 20_000), .lines) { $0.encoding = .windows1252 }
    #expect(items.all.map(\.value.string) == [String(repeating: "€", count: 20_000)])
  }

  @Test(
    arguments: [
      ("shift_jis", [0x61, 0x0D, 0x0A, 0x93]), ("utf-8", [0x61, 0x0A, 0xE9, 0x0A]),
      ("utf-8", [0x0A, 0xF4, 0x90, 0x80, 0x80]),
      ("utf-16le", [0x0A, 0x00, 0x00, 0xDE, 0x61, 0x00]), ("ascii", [0x0D, 0x80]),
      (nil, [0xEF, 0xBB, 0xBF, 0x0A, 0xE9, 0x61]),
      (nil, [0x0A, 0xCC, 0xEE, 0xEB, 0xEE, 0xEA, 0xEE]), ("windows-1252", [0x0A, 0x81]),
      (nil, [0x0A, 0xE9, 0x20, 0x20, 0x20, 0xE2, 0x82, 0xAC]),
    ] as [(String?, [UInt8])])
  func invalidBytesNameTheirLine(name: String?, bytes: [UInt8]) {
    let error = failure { try lines(bytes, name) }
    #expect(error?.line == 2 && error?.message.contains("not valid \(name ?? "utf-8")") == true)
  }

  @Test(arguments: ["", " ", "!", "utf-8//IGNORE", "ascii//TRANSLIT", "utf-8\0x", "klingon"])
  func onlyAnEncodingsNameIsOne(name: String) { #expect(TextEncoding(rawValue: name) == nil) }
}
