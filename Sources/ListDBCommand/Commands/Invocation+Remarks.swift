import ListDB
import ListDBCommandLine

/// Remarks on edits that were probably not meant as they were given. The edit is made all the same.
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

  /// On a device, someone who makes a list may well expect to find it at the home.
  func remarkIfNotShared(_ list: Target, in reader: ListReader) throws {
    guard try !Replica.namesWithOutbox(in: reader).isEmpty, try reader.exists(list),
      try reader.source(ofCopy: list) == nil
    else { return }
    console.note(
      "list \(quoted(list.list)) is this store's own, and is not sent to the home until you run listdb share on it")
  }
}
