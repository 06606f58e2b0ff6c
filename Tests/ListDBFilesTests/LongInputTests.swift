import Foundation
import ListDB
import Testing

@testable import ListDBTestHarness

/// The limit on a line applies while the input is read.
struct LongInputTests {
  @Test(arguments: [(FileFormat.lines, ""), (.json, "[\"")])
  func anEndlessLineFailsAtTheLimit(format: FileFormat, start: String) throws {
    let chunk = [UInt8](repeating: UInt8(ascii: "a"), count: 1 << 16)
    var taken = 0
    let error = failure {
      try ImportedItems(options: ImportOptions(format: format)) {
        try #require(taken <= Limits.lineBytes + 4 * chunk.count)
        defer { taken += chunk.count }
        return taken == 0 ? Array(start.utf8) + chunk : chunk
      }
    }
    #expect(error?.code == .limitExceeded && error?.line == 1)
  }

  @Test func aMistakeStopsTheReading() throws {
    var calls = 0
    let error = failure {
      try ImportedItems(options: ImportOptions(format: .jsonLines)) {
        calls += 1
        try #require(calls < 100)
        return Array(String(repeating: "no way ", count: 1000).utf8)
      }
    }
    #expect(error?.code == .invalidJSON)
  }

  @Test func theEncodingMayShowOnlyFarIntoTheFile() throws {
    let start = Array(String(repeating: String(repeating: "a", count: 999) + "\n", count: 200).utf8)
    #expect(failure { try imported(start + [0xE9, 10, 0x80], .lines) }?.line == 201)
    #expect(failure { try imported([0xE9] + start + "é".utf8, .lines) }?.line == 1)
    #expect(failure { try imported("é".utf8 + start + [0xE9], .csv) }?.line == 201)
  }
}
