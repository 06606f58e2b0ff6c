/// A value that version 1 stored is a *legacy* value. Three things hold only of those:
///
/// - Its dates may be seconds since 2001, which nothing in a bare number tells from a Unix time.
/// - A model within it has the styles of the outermost, whatever its own are.
/// - Its id may be a UUID that the list also has in the other case.
///
/// So the upgrade marks each such value, and the mark stays with it through edits, moves and undo.
extension JSON {
  @inlinable package var isLegacy: Bool { storage.isLegacy }

  package func markedAsLegacy(if isLegacy: Bool = true) -> JSON {
    var marked: JSON = self
    marked.storage.isLegacy = isLegacy || storage.isLegacy
    return marked
  }

  /// Its text for a table or an undo step. The mark is a space in front, which compact JSON never has.
  package var storedText: String { isLegacy ? " " + text : text }

  package init(stored bytes: Bytes, envelope: Int = 0) throws {
    self = try JSON(bytes: bytes, envelope: envelope).markedAsLegacy(if: bytes.first == .space)
  }

  /// Whether a copy has to be told of the mark: the value has a number from a few days to some millennia in seconds.
  package var mayHaveLegacyDates: Bool {
    guard isLegacy else { return false }
    guard isNumber else { return (elements ?? members?.map(\.value) ?? []).contains(where: \.mayHaveLegacyDates) }
    return Double(text).map { (1e5..<1e12).contains(abs($0)) } ?? false
  }
}
