/// Whether a value that cannot be decoded shows that the model is at fault, and not the one row.
package enum ModelMisfit: Error {
  /// A field is of another type. That is the model's fault if no row fits it.
  case possible
  /// The model needs a field that the row lacks, or has to say what a number means.
  case certain
}

extension ListDBError {
  init(decoding type: any Any.Type, _ error: any Error) {
    let context: DecodingError.Context? =
      switch error as? DecodingError {
      case .keyNotFound(_, let context), .typeMismatch(_, let context), .valueNotFound(_, let context),
        .dataCorrupted(let context):
        context
      default: nil
      }
    let cause: String = context.map { explain($0.debugDescription, at: $0.codingPath) } ?? String(describing: error)
    self.init(.undecodable, "cannot decode \(type): \(cause)")
    misfit = context?.underlyingError as? ModelMisfit
  }
}

extension ValueDecoder {
  /// The error for a member that the object lacks, with the line that gives it a default.
  func missing<Name: CodingKey>(_ key: Name, ofType type: any Any.Type) -> DecodingError {
    let (name, cause): (String, String) = (quoted(key.stringValue), "the key \(quoted(key.stringValue)) is missing")
    // No default can stand for an id.
    guard key.stringValue != "id" else { return .keyNotFound(key, context(cause)) }
    let example: String =
      switch type {
      case is Bool.Type: "false"
      case is String.Type: "\"\""
      case is any Numeric.Type: "0"
      case is any StandardCollection.Type: "\(type)()"
      default: "<a value of type \(type)>"
      }
    // `CodingKeys` is declared within its model.
    let model: Substring =
      String(reflecting: Name.self).split(separator: ".").dropLast().last { !$0.hasPrefix("(") } ?? ""
    let conformance: String = input.parts[part].depth == 0 ? "" : ", which must be ListCodable"
    let advice: String =
      "make it optional, or give older rows a value by adding this to \(model)\(conformance): "
      + "static let listCoding = ListCoding(defaults: [\(name): \(example)])"
    return .keyNotFound(key, context("\(cause); \(advice)", misfit: .certain))
  }
}
