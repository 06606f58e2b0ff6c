import Foundation
import ListDB

/// One home and 200 devices that all edit, each with a relay of its own.
extension Bench {
  /// The rate doubles until the devices no longer keep up.
  func crowd() throws {
    let servers: Servers = try .init(count: 1, folder: folder)
    let site: Site = try site(of: small, at: servers.urls[0])
    let publisher: Subprocess = try site.publish()
    let devices: [ListStore] = try (0..<scaled(200)).map { _ in try freshStore() }
    let followers: [Subprocess] = try devices.map(site.follow)
    for device in devices { try insertOne(into: device) }
    try waitUntil { try devices.allSatisfy(Self.isSettled) }

    for rate in isQuick ? [10] : [5, 10, 20, 40, 80, 160, 320, 640, 1280] {
      let groups: [[Subprocess]] = [[publisher], servers.processes, followers]
      func processorSeconds() -> [Double] { groups.map { $0.reduce(0) { $0 + $1.processorSeconds() } } }
      let (before, start): ([Double], Double) = (processorSeconds(), monotonicSeconds())
      let (count, lags): (Int, Samples) = try edit(on: devices, perSecond: rate, for: isQuick ? 0.3 : 10)
      let elapsed: Double = monotonicSeconds() - start
      let shares: [String] = zip(processorSeconds(), before).map { String(format: "%.2f", ($0 - $1) / elapsed) }
      row(
        "\(devices.count) devices making \(rate) edits a second",
        "\(Int((Double(count) / elapsed).rounded())) confirmed a second; lag \(lags.summary)",
        "cores: home \(shares[0]), server \(shares[1]), devices \(shares[2])", "", "")
      if lags.median > 5 { break }
    }
    try waitUntil {
      try devices.allSatisfy { try $0.read { try $0.count(of: "l") } == site.home.read { try $0.count(of: "l") } }
    }
    row(
      "… memory",
      "home \(Int(try publisher.megabytes("VmHWM"))) MB, server \(Int(try servers.processes[0].megabytes("VmHWM"))) MB",
      "a device's relay \(Int(try followers[0].megabytes("VmHWM"))) MB", "", "")
  }

  /// Returns once every edit is confirmed. The lag is from an edit's commit until its own device has it back, for 50 of the edits.
  private func edit(on devices: [ListStore], perSecond rate: Int, for duration: Double) throws -> (
    count: Int, lags: Samples
  ) {
    let (start, total): (Double, Int) = (monotonicSeconds(), Int(duration * Double(rate)))
    var (count, lags, timed): (Int, Samples, [Int: Double]) = (0, Samples(), [:])
    while count < total || !timed.isEmpty {
      for (number, since) in timed where try Self.isSettled(devices[number]) {
        lags.add(monotonicSeconds() - since)
        timed[number] = nil
      }
      // A device that is being timed makes no more edits.
      while count < min(total, Int((monotonicSeconds() - start) * Double(rate)) + 1),
        let number = devices.indices.filter({ timed[$0] == nil }).randomElement(using: &items)
      {
        try insertOne(into: devices[number])
        if count.isMultiple(of: max(1, total / 50)) { timed[number] = monotonicSeconds() }
        count += 1
      }
      usleep(5000)
    }
    for device in devices { try waitUntil { try Self.isSettled(device) } }
    return (count, lags)
  }

  private static func isSettled(_ device: ListStore) throws -> Bool { try device.read { try $0.outbox().count == 0 } }
}
