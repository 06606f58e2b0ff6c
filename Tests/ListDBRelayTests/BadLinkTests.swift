import Foundation
import ListDB
import Testing

@testable import ListDBTestHarness

/// Links that are slow, or keep breaking.
struct BadLinkTests {
  let network = try! Network(config: "max_payload: 65536")
  let store: ListStore
  let largeItems = (0..<100).map { _ in NewItem(value: JSON(string: String(repeating: "x", count: 10_000))) }

  init() throws {
    store = try network.sandbox.store()
    try store.add("first")
  }

  /// Messages keep coming after the requests for them have ended.
  @Test func aCopyCatchesUpOverASlowLink() throws {
    let (home, proxy) = try (network.publish(), network.proxy(rate: 80_000))
    let follower = try network.relay(["follow", "--db", "copy.db", "--server", proxy.url])
    try network.expectEqual()
    for number in 0..<500 { try store.add(JSON(int: number)) }
    try network.expectEqual()
    #expect(
      try network.store("copy.db").revision == 501 && !follower.errors.contains("trying again"), "\(follower.errors)")
    #expect(home.isRunning && proxy.child.isRunning)
  }

  @Test func aSnapshotGoesOnWhereTheLinkBroke() throws {
    try store.edit { try $0.insert(largeItems, into: "l") }
    let (home, proxy) = try (network.publish(), network.proxy(limit: 450_000))
    let follower = try network.relay(["follow", "--db", "copy.db", "--server", proxy.url])
    try network.expectEqual()
    #expect(follower.errors.contains("trying again") && home.isRunning && proxy.child.isRunning)
  }

  @Test func aHomeThatCannotFinishASnapshotKeepsTheLastAndPilesUpNothing() throws {
    try network.publish().kill()
    try store.edit { try $0.insert(largeItems, into: "l") }
    let proxy = try network.proxy(limit: 450_000)
    // Other lists than before take a new snapshot.
    let home = try network.relay(["publish", "l", "--keep-bytes", "100K", "--server", proxy.url, "--timeout", "1"])
    let stream = try network.stream()
    try wait { try stream.info()!.lastSequence > 30 }
    #expect(try stream.info()!.bytes < 900_000)
    let follower = try network.follow()
    try wait { try network.store("copy.db").values() == ["first"] }
    #expect(try network.status()["home"]?.isNull == false && [home, follower, proxy.child].allSatisfy { $0.isRunning })
  }
}
