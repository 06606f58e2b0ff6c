import Foundation
import Testing

@testable import ListDBTestHarness

extension Network {
  /// A bad link to the first server, and its URL. It passes `rate` bytes a second, each `delay` milliseconds late, and
  /// cuts a connection once `limit` bytes have gone one way. From the server it passes only so many `answers`, and
  /// in them it makes a `replacement`, which must keep the length. It prints a line as each connection opens and closes.
  func proxy(
    rate: Int = 1 << 30, limit: Int = .max, delay: Int = 0, answers: Int = .max,
    replacement: (String, String) = ("", "")
  ) throws -> (child: Child, url: String) {
    let script = """
      import asyncio, sys
      port, rate, limit, delay, answers = map(int, sys.argv[1:6])
      old, new = map(str.encode, sys.argv[6:])
      async def carry(source, target, reads, change):
          count = 0
          while count < limit and (data := await source.read(8192)):
              await asyncio.sleep(delay / 1000)
              if (reads := reads - 1) >= 0:
                  target.write(change(data))
              await target.drain()
              await asyncio.sleep(len(data) / rate if rate < 1 << 30 else 0)
              count += len(data)
          target.close()
      async def serve(reader, writer):
          print("opened", file=sys.stderr, flush=True)
          far = await asyncio.open_connection("127.0.0.1", port)
          await asyncio.gather(
              carry(reader, far[1], sys.maxsize, bytes),
              carry(far[0], writer, answers, lambda data: data.replace(old, new)), return_exceptions=True)
          print("closed", file=sys.stderr, flush=True)
      async def main():
          server = await asyncio.start_server(serve, "127.0.0.1", 0)
          print(server.sockets[0].getsockname()[1], flush=True)
          await server.serve_forever()
      asyncio.run(main())
      """
    let port = String(addresses[0].split(separator: ":")[1])
    let settings = [rate, limit, delay, answers].map(String.init) + [replacement.0, replacement.1]
    let child = try Child(["python3", "-c", script, port] + settings, in: sandbox)
    try child.expect("\n")
    return (child, "nats://127.0.0.1:" + child.output.trimmingCharacters(in: .newlines))
  }
}
