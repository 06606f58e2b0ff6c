/// A query as the store keeps it and the command line gives it. A part that is left out is empty.
package struct QueryText: Equatable, Sendable {
  package var source: String
  package var condition: String
  package var search: String
  package var searchFields: String
  package var sort: String
  package var group: String
  /// Empty for this process's zone.
  package var zone: String
  package var include: String
  package var totals: String
  package var keepsAncestors: Bool

  package init(
    source: String, condition: String = "", search: String = "", searchFields: String = "", sort: String = "",
    group: String = "", zone: String = "", include: String = "", totals: String = "", keepsAncestors: Bool = false
  ) {
    (self.source, self.condition, self.search, self.searchFields) = (source, condition, search, searchFields)
    (self.sort, self.group, self.zone, self.include, self.totals) = (sort, group, zone, include, totals)
    self.keepsAncestors = keepsAncestors
  }

  package init(_ query: ListQuery) {
    self.init(
      source: query.source.description, condition: query.condition?.description ?? "", search: query.search,
      searchFields: query.searchFields.text, sort: query.sort.text, group: query.group?.description ?? "",
      zone: query.timeZoneName, include: query.include.text, totals: query.totals.text,
      keepsAncestors: query.keepsAncestors)
  }

  package var sourceList: String { Target(source).list }
  /// The list whose items its rows are, or `nil` for totals, which have items of their own.
  package var holder: String? { totals.isEmpty ? sourceList : nil }
  /// In the order of the columns of `queries`.
  package var parts: [String] {
    [source, condition, search, sort, group, searchFields, zone, include, totals, keepsAncestors ? "keep" : ""]
  }

  package func parse() throws -> ListQuery {
    var query: ListQuery = try .init(
      from: Target(source), where: condition.isBlank ? nil : QueryParser.condition(condition), search: search,
      in: [ListField](parsing: searchFields), keepingAncestors: keepsAncestors,
      sortedBy: sort.isBlank ? [] : QueryParser.sort(sort),
      groupedBy: group.isBlank ? nil : QueryParser.group(group), including: [ListField](parsing: include),
      totals: totals.isBlank ? [] : QueryParser.totals(totals))
    if !zone.isEmpty { query.timeZoneName = zone }
    return query
  }

  package static func == (left: QueryText, right: QueryText) -> Bool {
    left.parts.map(Key.init) == right.parts.map(Key.init)
  }
}

extension Array where Element: CustomStringConvertible {
  /// Fields, sorts or totals, as the parser reads them.
  package var text: String { map(\.description).joined(separator: ", ") }
}

extension [ListField] {
  package init(parsing text: String) throws { self = text.isBlank ? [] : try QueryParser.fields(text) }
}

extension String {
  package var isBlank: Bool { unicodeScalars.allSatisfy(\.properties.isWhitespace) }
}
