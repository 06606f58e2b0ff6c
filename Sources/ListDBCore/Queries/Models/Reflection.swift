// What a query needs to know of the standard library's generic types, when all that it has is an `Any.Type`.

protocol AnyOptional {
  static var wrappedType: any Any.Type { get }
  var wrapped: Any? { get }
}

extension Optional: AnyOptional {
  static var wrappedType: any Any.Type { Wrapped.self }
  var wrapped: Any? { map { $0 } }
}

/// A value without any optionals around it.
func unwrapped(_ value: Any?) -> Any? {
  guard let value, type(of: value) is any AnyOptional.Type else { return value }
  return unwrapped((value as? any AnyOptional)?.wrapped)
}

func unwrapped(type: any Any.Type) -> any Any.Type {
  (type as? any AnyOptional.Type).map { unwrapped(type: $0.wrappedType) } ?? type
}

protocol AnyCountable {
  /// That of its elements, or of a dictionary's values.
  static var elementType: any Any.Type { get }
  static var countPath: AnyKeyPath { get }
  static var isEmptyPath: AnyKeyPath { get }
}

extension Array: AnyCountable {
  static var elementType: any Any.Type { Element.self }
  static var countPath: AnyKeyPath { \Self.count }
  static var isEmptyPath: AnyKeyPath { \Self.isEmpty }
}

extension Set: AnyCountable {
  static var elementType: any Any.Type { Element.self }
  static var countPath: AnyKeyPath { \Self.count }
  static var isEmptyPath: AnyKeyPath { \Self.isEmpty }
}

extension Dictionary: AnyCountable {
  static var elementType: any Any.Type { Value.self }
  static var countPath: AnyKeyPath { \Self.count }
  static var isEmptyPath: AnyKeyPath { \Self.isEmpty }
}

extension String: AnyCountable {
  static var elementType: any Any.Type { Character.self }
  static var countPath: AnyKeyPath { \Self.count }
  static var isEmptyPath: AnyKeyPath { \Self.isEmpty }
}

protocol AnyRange {
  var bounds: [(ListCondition.Comparison, Any)] { get }
}

extension Range: AnyRange {
  var bounds: [(ListCondition.Comparison, Any)] { [(.atLeast, lowerBound), (.less, upperBound)] }
}

extension ClosedRange: AnyRange {
  var bounds: [(ListCondition.Comparison, Any)] { [(.atLeast, lowerBound), (.atMost, upperBound)] }
}

/// A `WritableKeyPath`.
package protocol SettableKeyPath {
  func copyValue<Model>(from source: Model, to destination: inout Model)
}

extension WritableKeyPath: SettableKeyPath {
  package func copyValue<Model>(from source: Model, to destination: inout Model) {
    guard let path = self as? WritableKeyPath<Model, Value> else { return }
    destination[keyPath: path] = source[keyPath: path]
  }
}

extension AnyKeyPath {
  /// The names of the properties that it goes through. A computed one may have only an address.
  var stepNames: [String] {
    debugDescription.dropFirst("\\\(Self.rootType)".count).split { ".?!".contains($0) }.map {
      String($0.drop { $0 == "_" })
    }
  }

  /// For messages.
  package var title: String {
    stepNames.contains { $0.hasPrefix("<") } ? "a computed \(Self.valueType) of \(Self.rootType)" : debugDescription
  }
}
