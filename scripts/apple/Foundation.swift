// swift-format-ignore-file: AllPublicDeclarationsHaveDocumentation

@_exported import Darwin
@_exported import Dispatch

public typealias TimeInterval = Double

public protocol LocalizedError: Error {
  var errorDescription: String? { get }
}

public struct Date: Hashable, Codable, Sendable {
  public init() {}
  public init(timeIntervalSince1970: TimeInterval) {}
  public var timeIntervalSince1970: TimeInterval { fatalError() }
}

public struct Decimal: Hashable, Codable, Sendable {}

public struct URL: Hashable, Codable, Sendable {}

public struct UUID: Hashable, Codable, Sendable {
  public init?(uuidString string: String) {}
  public var uuidString: String { fatalError() }
}

public struct Data: Hashable, Codable, Sendable {
  public init<SourceType>(buffer: UnsafeBufferPointer<SourceType>) {}
  public init(_ elements: some Sequence<UInt8>) {}

  public func withUnsafeBytes<ResultType>(_ body: (UnsafeRawBufferPointer) throws -> ResultType) rethrows -> ResultType
  {
    fatalError()
  }
}

public struct IndexPath: Hashable, Sendable {}

public struct IndexSet: Sequence, Sendable {
  public init(_ sequence: some Sequence<Int>) {}
  public func makeIterator() -> AnyIterator<Int> { fatalError() }
}

open class JSONDecoder: @unchecked Sendable {
  public init() {}
  open func decode<T: Decodable>(_ type: T.Type, from data: Data) throws -> T { fatalError() }
}

open class JSONEncoder: @unchecked Sendable {
  public struct OutputFormatting: OptionSet, Sendable {
    public static var sortedKeys: OutputFormatting { fatalError() }
    public static var withoutEscapingSlashes: OutputFormatting { fatalError() }

    public let rawValue: UInt
    public init(rawValue: UInt) { fatalError() }
  }

  open var outputFormatting: OutputFormatting = []

  public init() {}
  open func encode<T: Encodable>(_ value: T) throws -> Data { fatalError() }
}
