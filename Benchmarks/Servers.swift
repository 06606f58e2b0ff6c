import Foundation
import ListDB
import ListDBBroker

/// NATS servers on loopback, alone or as a cluster. They end when this is released.
final class Servers {
  let urls: [String]
  private(set) var processes: [Subprocess] = []

  init(count: Int, folder: String) throws {
    let ports: [String] = try Subprocess(["scripts/free-ports", String(2 * count)]).line().split(separator: " ").map(
      String.init)
    let addresses: [String] = ports.map { "nats://127.0.0.1:\($0)" }
    urls = Array(addresses[..<count])
    for number in 0..<count {
      let own: [String] = [
        "-a", "127.0.0.1", "-p", ports[number], "-n", "server\(number)", "-js", "-sd", "\(folder)/\(generateID())",
      ]
      let routes: String = addresses[count...].joined(separator: ",")
      let cluster: [String] = ["--cluster_name", "bench", "--cluster", addresses[count + number], "--routes", routes]
      processes.append(try Subprocess(["nats-server"] + own + (count > 1 ? cluster : []), joinsErrors: true))
      try processes[number].skip(through: "Server is ready")
    }
  }

  static func stream(named name: String, at url: String) throws -> BrokerStream {
    guard let url = BrokerURL(url) else { throw ListDBError(.invalidInput, "\(quoted(url)) is not a URL") }
    return try BrokerStream(named: name, on: BrokerConnection(to: url, timeout: 10))
  }
}
