/// What messages call the options that would help. By default these are their names in Swift, and a program that offers
/// them to its users gives its own.
package struct OptionNames: Sendable {
  package var format: String = "ImportOptions.format"
  package var jsonFormat: String = "ImportOptions.format = .json"
  package var jsonLinesFormat: String = "ImportOptions.format = .jsonLines"
  package var encoding: String = "ImportOptions.encoding"
  package var delimiter: String = "ImportOptions.delimiter"
  package var headerLine: String = "ImportOptions.headerLine"
  package var noHeader: String = "ImportOptions.hasHeader = false"
  package var itemsKey: String = "ImportOptions.itemsKey"
  package var idColumn: String = "ImportOptions.idColumn"
  package var ifExists: String = "ifExists: .skip or .update"
  package var sectionColumn: String = "ImportOptions.sectionColumn"
  package var noQuotes: String = "ImportOptions.usesQuotes = false"
  package var strayQuotes: String = "ImportOptions.allowsStrayQuotes"
  package var tsvOrLines: String = "ImportOptions.format = .tsv or .lines"
  package var preferFile: String = "SyncOptions.preference = .file"
  package var preferStore: String = "SyncOptions.preference = .store"
  package var preference: String { "\(preferFile) or \(preferStore)" }
  package var allowEmpty: String = "SyncOptions.allowsEmpty"
  package var type: @Sendable (_ column: String, ColumnType) -> String = {
    "ImportOptions.types[\(quoted($0))] = .\($1)"
  }
  package var noIDs: String = "ImportOptions.idColumn = \"\""
  package var exportedSectionColumn: String = "ExportOptions.sectionColumn"

  package init() {}
}
