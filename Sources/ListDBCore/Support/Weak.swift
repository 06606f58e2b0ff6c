/// A reference that a collection can hold without keeping its object alive.
@usableFromInline
package struct Weak<Object: AnyObject> {
  @usableFromInline package weak var object: Object?

  @inlinable package init(object: Object?) { self.object = object }
}
