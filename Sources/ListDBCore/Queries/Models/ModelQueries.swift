#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

extension ListCondition {
  /// The condition that picks the rows of whose models a predicate is true. What cannot be translated is reported when it is used.
  public init<Model: Codable>(_ predicate: Predicate<Model>) {
    self.init {
      var scope: PredicateScope = .init()
      scope.fields[predicate.variable.key] = ModelField(of: Model.self)
      return try scope.condition(predicate.expression)
    }
  }

  /// The same condition with its fields as a model stores them.
  func resolved(in root: ModelField) throws -> ListCondition {
    try replacingTests { node, _ in
      switch node {
      case .test(let field, let test): return try root.resolving(field).adapting(test)
      case .anyElement(let field, let inner):
        let array: ModelField = try root.resolving(field)
        return ListCondition(
          .anyElement(array.field, try inner.resolved(in: array.element ?? ModelField(of: Any.self))))
      default: return ListCondition(node)
      }
    }
  }
}

extension ListQuery {
  /// The same query, whose fields may be the names of a model's properties, with the paths and defaults that the model stores.
  package func resolved(in model: any Any.Type) throws -> ListQuery {
    let root: ModelField = .init(of: model)
    func resolve(_ sort: ListSort) throws -> ListSort {
      var resolved: ListSort = sort
      resolved.field = try root.resolving(sort.field).field
      return resolved
    }
    var query: ListQuery = self
    query.condition = try condition?.resolved(in: root)
    query.searchFields = try searchFields.map { try root.resolving($0).field }
    (query.sort, query.group) = try (sort.map(resolve), group.map(resolve))
    return query
  }
}

extension ListField {
  /// Where a model stores a property.
  package init<Model>(_ keyPath: PartialKeyPath<Model>) throws {
    self = try ModelField(of: Model.self).appending(keyPath).field
  }
}

extension ListSort {
  /// The ascending order of a model's property, or of what a query's function of that name makes of it.
  package init<Model>(_ keyPath: PartialKeyPath<Model>, function name: String?, isGroup: Bool) throws {
    let property: ModelField = try ModelField(of: Model.self).appending(keyPath)
    guard let function = name.flatMap(FieldFunction.init) else {
      self = try property.sort(isGroup: isGroup)
      return
    }
    guard property.type == (function.usesZone ? Date.self : String.self) else {
      throw ListDBError(
        untranslatable: keyPath.title, "\(function.rawValue) takes a \(function.usesZone ? "Date" : "String")")
    }
    self.init(try property.asTime().applying(function))
  }
}

extension ListCoding {
  package var hasUpgrade: Bool { upgrade != nil }
}

extension QueryEvaluator {
  /// Whether it picks, sorts and groups two forms of an item alike.
  package func treatsAlike(_ first: Record, _ second: Record, in section: Key, of layout: Layout) -> Bool {
    func standing(of record: Record) -> (place: [[UInt8]], until: Double?) {
      withFields(of: record, in: section) {
        (matches($0) ? [sortKey(of: $0), Array(heading(of: $0, from: layout).id.text.utf8)] : [], nextChange(for: $0))
      }
    }
    return standing(of: first) == standing(of: second)
  }
}
