// swift-format-ignore-file: AllPublicDeclarationsHaveDocumentation

@_exported import Darwin
@_exported import Dispatch

public typealias TimeInterval = Double

public protocol LocalizedError: Error {
  var errorDescription: String? { get }
}

public struct Date: Hashable, Codable, Sendable {
  public static var now: Date { fatalError() }

  public init() {}
  public init(timeIntervalSince1970: TimeInterval) {}
  public init(timeIntervalSinceReferenceDate: TimeInterval) {}
  public var timeIntervalSince1970: TimeInterval { fatalError() }
  public var timeIntervalSinceReferenceDate: TimeInterval { fatalError() }
  public var timeIntervalSinceNow: TimeInterval { fatalError() }
}

public struct TimeZone: Hashable, Codable, Sendable {
  public static var current: TimeZone { fatalError() }

  public init?(identifier: String) {}
  public var identifier: String { fatalError() }
  public func secondsFromGMT(for date: Date = Date()) -> Int { fatalError() }
}

extension StringProtocol {
  public func localizedStandardContains<T: StringProtocol>(_ string: T) -> Bool { fatalError() }
}

public struct Locale: Sendable {}

public struct Decimal: Hashable, Codable, CustomStringConvertible, Sendable {
  public init?(string: String, locale: Locale? = nil) {}
  public var description: String { fatalError() }
  public var isNaN: Bool { fatalError() }
}

public struct URL: Hashable, Codable, Sendable {
  public init?(string: String) {}
  public var absoluteString: String { fatalError() }
  public func path(percentEncoded: Bool = true) -> String { fatalError() }
}

public struct UUID: Hashable, Codable, Sendable {
  public init() {}
  public init?(uuidString string: String) {}
  public var uuidString: String { fatalError() }
}

public struct Data: Hashable, Codable, RandomAccessCollection, Sendable {
  public init<SourceType>(buffer: UnsafeBufferPointer<SourceType>) {}
  public init(_ elements: some Sequence<UInt8>) {}
  public init?(base64Encoded base64String: String) {}

  public var startIndex: Int { fatalError() }
  public var endIndex: Int { fatalError() }
  public subscript(index: Int) -> UInt8 {
    get { fatalError() }
    set {}
  }
  public func base64EncodedString() -> String { fatalError() }

  public func withUnsafeBytes<ResultType>(_ body: (UnsafeRawBufferPointer) throws -> ResultType) rethrows -> ResultType
  {
    fatalError()
  }
}

public struct IndexPath: Hashable, Sendable {
  public var count: Int { fatalError() }
}

public struct IndexSet: Sequence, Sendable {
  public init(_ sequence: some Sequence<Int>) {}
  public func makeIterator() -> AnyIterator<Int> { fatalError() }
}

open class JSONDecoder: @unchecked Sendable {
  public enum DateDecodingStrategy: Sendable {
    case deferredToDate, secondsSince1970, millisecondsSince1970, iso8601

    case custom(@Sendable (any Decoder) throws -> Date)
  }

  public enum DataDecodingStrategy: Sendable {
    case deferredToData, base64
    case custom(@Sendable (any Decoder) throws -> Data)
  }

  public enum KeyDecodingStrategy: Sendable {
    case useDefaultKeys, convertFromSnakeCase
  }

  public enum NonConformingFloatDecodingStrategy: Sendable {
    case `throw`
    case convertFromString(positiveInfinity: String, negativeInfinity: String, nan: String)
  }

  open var dateDecodingStrategy: DateDecodingStrategy = .deferredToDate
  open var dataDecodingStrategy: DataDecodingStrategy = .base64
  open var keyDecodingStrategy: KeyDecodingStrategy = .useDefaultKeys
  open var nonConformingFloatDecodingStrategy: NonConformingFloatDecodingStrategy = .throw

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

  public enum DateEncodingStrategy: Sendable {
    case deferredToDate, secondsSince1970, millisecondsSince1970, iso8601
    case custom(@Sendable (Date, any Encoder) throws -> Void)
  }

  public enum DataEncodingStrategy: Sendable {
    case deferredToData, base64
    case custom(@Sendable (Data, any Encoder) throws -> Void)
  }

  public enum KeyEncodingStrategy: Sendable {
    case useDefaultKeys, convertToSnakeCase
  }

  public enum NonConformingFloatEncodingStrategy: Sendable {
    case `throw`
    case convertToString(positiveInfinity: String, negativeInfinity: String, nan: String)
  }

  open var outputFormatting: OutputFormatting = []
  open var dateEncodingStrategy: DateEncodingStrategy = .deferredToDate
  open var dataEncodingStrategy: DataEncodingStrategy = .base64
  open var keyEncodingStrategy: KeyEncodingStrategy = .useDefaultKeys
  open var nonConformingFloatEncodingStrategy: NonConformingFloatEncodingStrategy = .throw

  public init() {}
  open func encode<T: Encodable>(_ value: T) throws -> Data { fatalError() }
}

public struct CGFloat: Comparable, Sendable {
  public init(_ value: Int) {}
  public static func < (lhs: CGFloat, rhs: CGFloat) -> Bool { fatalError() }
  public static func - (lhs: CGFloat, rhs: CGFloat) -> CGFloat { fatalError() }
}

extension Double {
  public init(_ value: CGFloat) { fatalError() }
}
