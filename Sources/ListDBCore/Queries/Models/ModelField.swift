#if canImport(FoundationEssentials)
  import FoundationEssentials
#else
  import Foundation
#endif

/// A field together with what the model has in it. It turns key paths and property names into stored paths.
struct ModelField {
  var field: ListField
  /// Without any optionals around it.
  let type: any Any.Type
  let coding: ListCoding
  /// How many `any`s it stands in. Within one, a field starts from that array's element.
  var depth: Int = 0
  /// Whether it is one of the items that a ``JoinedModel`` has, which are stored as values of their own.
  private var isJoinedItem: Bool = false

  init(_ field: ListField, type: any Any.Type, coding: ListCoding, depth: Int) {
    (self.field, self.type, self.coding, self.depth) = (field, unwrapped(type: type), coding, depth)
  }

  /// The whole value.
  init(of model: any Any.Type) { self.init(ListField(root: .value), type: model, coding: .standard, depth: 0) }

  /// That of a dictionary's values, if it is stored as an object.
  var entryType: (any Any.Type)? { type is any StringKeyed.Type ? (type as? any AnyCountable.Type)?.elementType : nil }

  /// That of an array's or a set's elements.
  var elementType: (any Any.Type)? {
    guard let collection = type as? any StandardCollection.Type, collection.arrangement != .pairs else { return nil }
    return (type as? any AnyCountable.Type)?.elementType
  }

  /// Any one of those, as a field within an `any`.
  var element: ModelField? {
    var element: ModelField? = elementType.map {
      ModelField(ListField(root: .value), type: $0, coding: coding, depth: depth + 1)
    }
    element?.isJoinedItem = isJoinedItem
    return element
  }

  func appending(_ steps: [ListField.Step], type: any Any.Type, coding: ListCoding? = nil) -> ModelField {
    var longer: ListField = field
    longer.steps += steps
    var inner: ModelField = .init(longer, type: type, coding: coding ?? self.coding, depth: depth)
    inner.isJoinedItem = self.type is any JoinedModel.Type
    return inner
  }

  func appending(key: String, type: any Any.Type) -> ModelField {
    appending([ListField.Step(key: Key(key))], type: type)
  }

  func appending(_ keyPath: AnyKeyPath) throws -> ModelField {
    let valueType: any Any.Type = Swift.type(of: keyPath).valueType
    if keyPath == (type as? any AnyCountable.Type)?.countPath,
      entryType != nil || elementType != nil || type == String.self
    {
      return ModelField(field.applying(.length), type: Int.self, coding: coding, depth: depth)
    }
    guard let schema = try schema() else {
      throw ListDBError(untranslatable: keyPath.title, "a query sees only what is stored")
    }
    // A computed property is never run on the samples, for which it was not written.
    let isStored: Bool = schema.isStored(keyPath)
    if isStored, let place = try schema.place(of: keyPath) {
      return try appending(place, of: keyPath.stepNames.joined(separator: "."), type: valueType)
    }
    let reason: String = isStored ? "it is not stored as it is" : "a query sees only stored properties"
    throw ListDBError(
      untranslatable: keyPath.title, "\(reason); use the ones that it comes from, or filter live results with a closure"
    )
  }

  /// Follows a path that was written as text, where each step is a stored key or a property's name.
  func resolving(_ written: ListField) throws -> ModelField {
    guard written.root == .value else { return ModelField(written, type: Any.self, coding: coding, depth: depth) }
    var current: ModelField = self
    for step in written.steps {
      current = try current.appending(name: step.key)
      guard let last = current.field.steps.indices.last else { continue }
      if let own = step.fallback { current.field.steps[last].fallback = own }
      if let own = step.domain { current.field.steps[last].domain = own }
    }
    guard let first = written.functions.first else { return current }
    var result: ListField = first.usesZone ? try current.asTime() : current.field
    result.functions += written.functions
    return ModelField(result, type: Any.self, coding: coding, depth: depth)
  }

  /// The field as a time, however the model spells its dates.
  func asTime() throws -> ListField {
    guard type == Date.self else { return field }
    guard let time = timeField else {
      throw ListDBError(
        untranslatable: "\(field)", "its dates are neither ISO 8601 nor seconds or milliseconds, so they have no order")
    }
    return time
  }

  /// The same for a date, or `nil` if no function reads its spelling.
  var timeField: ListField? {
    let date: Date = .init(timeIntervalSinceReferenceDate: 777_777_777)
    guard let json = try? coding.encode(date) else { return nil }
    if json.string?.withBytes(Timestamp.init)?.seconds == date.timeIntervalSinceReferenceDate { return field }
    let epochs: [FieldFunction] = [.seconds1970, .milliseconds1970, .seconds2001]
    return epochs.first { Double(json.text).map($0.date) == date }.map(field.applying)
  }

  /// `nil` for a type that has no properties to look into.
  private func schema() throws -> ModelSchema? {
    guard let model = type as? any Codable.Type, !(type is any AnyCountable.Type), field.functions.isEmpty,
      field.root == .value
    else { return nil }
    return try ModelSchema(of: model, within: coding)
  }

  private func appending(_ place: ModelSchema.Place, of property: String, type valueType: any Any.Type) throws
    -> ModelField
  {
    let isNested: Bool = !field.steps.isEmpty || depth > 0
    guard !isNested || isJoinedItem || (type as? any ListCodable.Type)?.listCoding.upgrade == nil else {
      throw ListDBError(
        untranslatable: "\(field)", "\(type) has an upgrade, which a query cannot follow within another model")
    }
    // A value may leave out an id that is text, which its item has in any case.
    if !isNested, property == "id", place.steps.map(\.key) == [Key("id")], isTextID(valueType),
      type is any (ListCodable & Identifiable).Type
    {
      return ModelField(ListField(root: .id), type: valueType, coding: place.coding, depth: depth)
    }
    return appending(place.steps, type: valueType, coding: place.coding)
  }

  private func appending(name: Key) throws -> ModelField {
    if let elementType {
      return Int(name.text) == nil
        ? try appending([], type: elementType).appending(name: name) : appending(key: name.text, type: elementType)
    }
    // Where the model tells nothing, a key is taken as it is.
    guard let schema = try? schema(), schema.hasFixedKeys else {
      guard !isPlainlyOrdered else { throw lacks(name, among: []) }
      return appending(key: name.text, type: entryType ?? Any.self)
    }
    // A stored key comes first, since that is what a field has always meant.
    let isStoredKey: Bool = schema.storedKeys.contains(name)
    let likely: [String] = schema.propertyNames.filter { $0 == name.text || SnakeCase.key(forName: $0) == name.text }
    for property in likely + (isStoredKey ? schema.propertyNames : []) {
      guard let (place, type) = try schema.property(named: property, storedUnder: isStoredKey ? name : nil) else {
        continue
      }
      return try appending(place, of: property, type: type)
    }
    guard isStoredKey else { throw lacks(name, among: schema.propertyNames) }
    return appending(key: name.text, type: Any.self)
  }

  private func lacks(_ name: Key, among known: [String]) -> ListDBError {
    let advice: String =
      known.isEmpty ? "; if it is a reference, use including(_:from:)" : "; it has \(known.joined(separator: ", "))"
    return ListDBError(.invalidInput, "\(type) stores no field \(quoted(name.text))\(advice)")
  }
}

/// Whether a model encodes an id of this type as a JSON string, the same as its item's id.
package func isTextID(_ type: any Any.Type) -> Bool { type == String.self || type == UUID.self }

extension ListDBError {
  init(untranslatable subject: String, _ reason: String) {
    self.init(.invalidInput, "\(subject) cannot be part of a query: \(reason)")
  }
}
