// libFuzzer's entry points. scripts/fuzz builds this folder into a fuzzer, and runs it once for each target.

import Foundation

private let target = FuzzTarget(rawValue: ProcessInfo.processInfo.environment["LISTDB_FUZZ"] ?? "")!

@_cdecl("LLVMFuzzerInitialize")
func initialize(_ count: UnsafeRawPointer?, _ arguments: UnsafeRawPointer?) -> Int32 {
  for (number, seed) in target.seeds.enumerated() {
    try! Data(seed).write(to: URL(fileURLWithPath: "corpus/seed-\(number)"))
  }
  return 0
}

@_cdecl("LLVMFuzzerTestOneInput")
func testOneInput(_ start: UnsafePointer<UInt8>?, _ count: Int) -> Int32 {
  target.run(Array(UnsafeBufferPointer(start: start, count: count)))
  return 0
}
