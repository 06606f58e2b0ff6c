/// Lists the cases of an enum that has no associated values, whether or not it is `CaseIterable`. No `CodingKeys` is, and
/// nothing else tells a decoder which strings an enum would take.
enum EnumCases {
  /// In the order of their declaration, or `nil` for any other type. The type has to have some value.
  static func all<Value>(of type: Value.Type) -> [Value]? {
    if let iterable = type as? any CaseIterable.Type, let cases = cases(of: iterable) as? [Value] {
      // A struct may conform too, and have other values than it lists.
      return !cases.isEmpty && cases.allSatisfy(isPlainCase) ? cases : nil
    }
    // Swift's ABI lays such an enum out as the number of its case, and gives the first unused number to `nil`. All zeros are a
    // value of any trivial type of one byte, so the first can be looked at safely.
    guard _isPOD(type), MemoryLayout<Value?>.size == 1, type != Never.self else { return nil }
    func value(_ tag: UInt8) -> Value { withUnsafeBytes(of: tag) { $0.load(as: type) } }
    guard isPlainCase(value(0)) else { return nil }
    return (0..<withUnsafeBytes(of: Value?.none) { $0[0] }).map(value)
  }

  static func all(ofAny type: any Any.Type) -> [Any]? {
    func open<Value>(_ type: Value.Type) -> [Any]? { all(of: type) }
    return _openExistential(type, do: open)
  }

  /// A value that is spelled as a case is, and is none.
  static func unknown(beside known: JSON) -> JSON {
    known.isNumber ? 101 : known.members == nil ? "no such case" : ["no such case": [:]]
  }

  private static func cases<Value: CaseIterable>(of type: Value.Type) -> Any { Array(type.allCases) }

  private static func isPlainCase(_ value: some Any) -> Bool {
    let reflection: Mirror = .init(reflecting: value)
    return reflection.displayStyle == .enum && reflection.children.isEmpty
  }
}
