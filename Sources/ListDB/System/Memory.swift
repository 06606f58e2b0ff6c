#if canImport(Darwin)
  import Darwin
#else
  import Glibc
#endif

@inline(__always)
func sameBytes(_ left: Bytes, _ right: Bytes) -> Bool {
  guard left.count == right.count else { return false }
  guard let first = left.baseAddress, let second = right.baseAddress else { return true }
  return memcmp(first, second, left.count) == 0
}

/// A reference that a collection can hold without keeping its object alive.
struct Weak<Object: AnyObject> {
  weak var object: Object?
}
