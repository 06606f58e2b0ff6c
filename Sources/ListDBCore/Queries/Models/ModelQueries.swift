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

extension ListTotal {
  /// A total of a model's property, or of the items themselves, that goes into a property of another model.
  package init<Model, Row>(_ function: Function, of keyPath: PartialKeyPath<Model>?, as result: PartialKeyPath<Row>)
    throws
  {
    guard case let name = try ListField(result), name.steps.count == 1 else {
      throw ListDBError(untranslatable: result.title, "a total goes into a property that is stored under one key")
    }
    let field: ListField? = try keyPath.map { keyPath in
      let property: ModelField = try ModelField(of: Model.self).appending(keyPath)
      let value: ModelField = property.element ?? property
      guard !function.adds || value.type is any Numeric.Type || value.type == Bool.self,
        !function.orders || value.isPlainlyOrdered
      else {
        throw ListDBError(untranslatable: keyPath.title, "there is no \(function.rawValue) of \(value.type) values")
      }
      guard property.type == Date.self else { return property.field }
      // However a date is stored, the result then has it as ISO 8601.
      let time: ListField = try property.asTime()
      return time.functions.isEmpty ? time.applying(.seconds2001) : time
    }
    self.init(function, of: field, as: name.steps[0].key.text)
  }
}

extension ListReference {
  /// Throws unless a model's property holds ids of a type, and can do without one if the rule needs that.
  package init<Model>(
    from list: String, _ keyPath: PartialKeyPath<Model>, to target: String, ids: any Any.Type, onRemove: Rule
  ) throws {
    let property: ModelField = try ModelField(of: Model.self).appending(keyPath)
    guard (property.element ?? property).type == ids else {
      throw ListDBError(
        .invalidInput, "\(keyPath.title) cannot refer to \(quoted(target)), whose ids are of type \(ids)")
    }
    guard onRemove != .clear || property.element != nil || type(of: keyPath).valueType is any AnyOptional.Type else {
      throw ListDBError(.invalidInput, "\(keyPath.title) cannot be cleared, because it is not optional")
    }
    guard property.field.root == .value else {
      throw ListDBError(
        .invalidInput, "an item's own id cannot be a reference; keep the other item's id in another property")
    }
    self.init(from: list, field: property.field.plainPath, to: target, onRemove: onRemove)
  }
}

extension ListCoding {
  package var hasUpgrade: Bool { upgrade != nil }
}

extension QueryEvaluator {
  /// Whether it picks, sorts, groups and totals two forms of an item alike.
  package func treatsAlike(_ first: Record, _ second: Record, in section: Key, of layout: Layout) -> Bool {
    func standing(of record: Record) -> (place: [[UInt8]], share: Tallies, until: Double?) {
      withFields(of: record, in: section) { fields in
        var share: Tallies = [:]
        guard matches(fields) else { return ([], share, nextChange(for: fields)) }
        totals?.add(fields, to: &share)
        return (
          [sortKey(of: fields), Array(heading(of: fields, from: layout).id.text.utf8)], share, nextChange(for: fields)
        )
      }
    }
    return standing(of: first) == standing(of: second)
  }
}
