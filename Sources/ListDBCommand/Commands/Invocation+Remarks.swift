import ListDB
import ListDBCommandLine

/// Remarks on values that were probably not meant as they were given. The edit is made all the same.
extension Invocation {
  /// Text such as `42` is often meant as text, so it is remarked on only beside a value that is not a string.
  func remarkOnForgottenFlag(in value: JSON, beside other: @autoclosure () -> JSON?) {
    guard !arguments.has("value-json"), let text = value.string, text.isJSON,
      text.holdsStructuredJSON || other().map({ $0.string == nil }) == true
    else { return }
    console.note("the value looks like JSON, but is stored as a string; --value-json reads it as JSON")
  }

  /// The same, once, for new values.
  func remarkOnForgottenFlag(adding values: [JSON], in reader: ListReader) {
    let suspects: [JSON] = values.filter { $0.string?.isJSON == true }
    guard let value = suspects.first(where: { $0.string?.holdsStructuredJSON == true }) ?? suspects.first else {
      return
    }
    remarkOnForgottenFlag(in: value, beside: try? reader.item(.index(0), in: Target(list: target.list)).value)
  }

  func remarkOnMerge(replacing what: String) {
    console.note(
      "only an object merges with an object, so the patch replaces \(what) whole; listdb undo takes that back")
  }
}

extension JSON {
  /// Whether a merge patch would leave nothing of this value.
  func isReplaced(byMerging patch: JSON) -> Bool { firstByte != .openBrace || patch.firstByte != .openBrace }

  var excerpt: String { (string == nil ? "the value " : "the string ") + text.clipped(to: 60) }
}
