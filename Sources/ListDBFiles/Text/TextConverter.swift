import CListDBSystem

#if canImport(Darwin)
  import Darwin
#else
  import Glibc
#endif

/// Turns a stream of bytes into another encoding with `iconv`, which keeps an encoding's state from one chunk to the next.
final class TextConverter {
  private let descriptor: iconv_t

  init(from encoding: TextEncoding, to other: TextEncoding) throws {
    guard let descriptor = iconv_open(other.rawValue, encoding.rawValue), Int(bitPattern: descriptor) != -1 else {
      throw ListDBError(.invalidInput, "this system's iconv cannot read \(encoding.rawValue)")
    }
    self.descriptor = descriptor
  }

  deinit { iconv_close(descriptor) }

  /// The text up to the first invalid byte, and the bytes that are left. Unless `isLast`, those may be the start of a
  /// character that the chunk's end has cut off, which is valid so far.
  func convert(_ bytes: [UInt8], isLast: Bool) -> (text: [UInt8], rest: [UInt8], isValid: Bool) {
    var (text, rest, error): ([UInt8], ArraySlice<UInt8>, Int32) = ([], bytes[...], 0)
    var buffer: [CChar] = .init(repeating: 0, count: 2 * bytes.count + 64)
    while !rest.isEmpty && (error == 0 || error == E2BIG) { error = step(&rest, through: &buffer, to: &text) }
    // An encoding with combining marks holds a letter back until it has seen what follows.
    if isLast && rest.isEmpty { error = step(&rest, through: &buffer, to: &text) }
    return (text, Array(rest), error == 0 || (error == EINVAL && !isLast))
  }

  /// Converts as much as fits in `buffer`, or ends the stream if `input` is empty. Returns the error number, or 0.
  private func step(_ input: inout ArraySlice<UInt8>, through buffer: inout [CChar], to text: inout [UInt8]) -> Int32 {
    var (inputLeft, room): (Int, Int) = (input.count, buffer.count)
    // The pointers do not outlive the call, and `iconv` only reads the input, though its signature does not say so.
    let error: Int32 = input.withUnsafeBytes { source in
      buffer.withUnsafeMutableBufferPointer { target in
        let start: UnsafePointer<CChar>? =
          source.isEmpty ? nil : source.baseAddress?.assumingMemoryBound(to: CChar.self)
        var from: UnsafeMutablePointer<CChar>? = .init(mutating: start)
        var to: UnsafeMutablePointer<CChar>? = target.baseAddress
        return iconv(descriptor, &from, &inputLeft, &to, &room) == -1 ? errno : 0
      }
    }
    buffer.withUnsafeBytes { text += UnsafeRawBufferPointer(rebasing: $0.dropLast(room)) }
    input = input.suffix(inputLeft)
    return error
  }
}
