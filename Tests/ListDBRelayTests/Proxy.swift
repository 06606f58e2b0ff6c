import Foundation
import Testing

@testable import ListDBTestHarness

extension Network {
  /// A bad link to the first server, and its URL. It passes `rate` bytes a second, and cuts a connection once `limit`
  /// bytes have gone one way.
  func proxy(rate: Int = 1 << 30, limit: Int = .max) throws -> (child: Child, url: String) {
    let script = """
      import asyncio, sys
      port, rate, limit = map(int, sys.argv[1:])
      async def carry(source, target):
          count = 0
          while count < limit and (data := await source.read(8192)):
              target.write(data)
              await target.drain()
              await asyncio.sleep(len(data) / rate if rate < 1 << 30 else 0)
              count += len(data)
          target.close()
      async def serve(reader, writer):
          far = await asyncio.open_connection("127.0.0.1", port)
          await asyncio.gather(carry(reader, far[1]), carry(far[0], writer), return_exceptions=True)
      async def main():
          server = await asyncio.start_server(serve, "127.0.0.1", 0)
          print(server.sockets[0].getsockname()[1], flush=True)
          await server.serve_forever()
      asyncio.run(main())
      """
    let port = String(addresses[0].split(separator: ":")[1])
    let child = try Child(["python3", "-c", script, port, String(rate), String(limit)], in: sandbox)
    try child.expect("\n")
    return (child, "nats://127.0.0.1:" + child.output.trimmingCharacters(in: .newlines))
  }
}
