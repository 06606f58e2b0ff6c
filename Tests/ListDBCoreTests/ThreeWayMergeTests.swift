import ListDBTestModel
import Testing

@testable import ListDBCore

struct ThreeWayMergeTests {
  /// The present wins each clash, whose paths are returned too.
  func merge(_ base: JSON?, _ new: JSON?, _ present: JSON?) throws -> (value: JSON?, clashes: [String]) {
    var clashes: [String] = []
    let value = try ThreeWayMerge.run(base: base, new: new, present: present) {
      clashes.append($0.joined(separator: "."))
      return false
    }
    return (value, clashes)
  }

  @Test(arguments: [
    (
      #"{"a":1,"o":{"x":1,"y":1}}"#, #"{"a":2,"o":{"x":2,"y":1}}"#, #"{"a":2,"o":{"x":1}}"#, #"{"a":2,"o":{"x":2}}"#, ""
    ),
    (#"{"o":{"x":1}}"#, #"{"o":{"x":2}}"#, #"{"o":{"x":3}}"#, #"{"o":{"x":3}}"#, "o.x"),
    (#"{"o":{"x":1}}"#, "{}", #"{"o":{"x":2}}"#, #"{"o":{"x":2}}"#, "o"),
    ("{}", #"{"o":{"x":1}}"#, #"{"o":{"y":1}}"#, #"{"o":{"y":1,"x":1}}"#, ""),
    (#"["a","b"]"#, #"["a","b","mine"]"#, #"["b","theirs"]"#, #"["b","theirs","mine"]"#, ""),
    (#"["a","b"]"#, #"["mine","a","b"]"#, #"["a","b","theirs"]"#, #"["mine","a","b","theirs"]"#, ""),
    (#"["a","b"]"#, #"["b","a"]"#, #"["a","x","b"]"#, #"["b","a","x"]"#, ""),
    (#"{"t":["mine"]}"#, "{}", #"{"t":["mine","theirs"]}"#, #"{"t":["theirs"]}"#, ""),
    (#"{"t":["a","b"]}"#, #"{"t":null}"#, #"{"t":["a"]}"#, #"{"t":null}"#, ""),
    (
      #"[{"id":1,"n":1},{"id":2}]"#, #"[{"id":1,"n":2}]"#, #"[{"id":1,"n":1,"m":1},{"id":2,"m":1}]"#,
      #"[{"id":1,"n":2,"m":1}]"#, ""
    ),
    (#"{"s":{"a":{}}}"#, #"{"s":{"b":{}}}"#, #"{"s":{"c":{}}}"#, #"{"s":{"c":{}}}"#, "s"),
    (#"{"n":[1,2]}"#, #"{"n":[1,2,3]}"#, #"{"n":[0,1,2]}"#, #"{"n":[0,1,2]}"#, "n"),
    (#"{"s":["a","a"]}"#, #"{"s":["a","a","b"]}"#, #"{"s":["a"]}"#, #"{"s":["a"]}"#, "s"),
  ])
  func valuesMergeByFieldAndElement(base: String, new: String, present: String, result: String, clash: String) throws {
    let merged = try merge(JSON(parsing: base), JSON(parsing: new), JSON(parsing: present))
    #expect(merged.value?.text == result && merged.clashes.joined() == clash)
  }

  /// The plain model is a dictionary of numbers beside a set of tags.
  @Test(arguments: 0..<20) func anyTwoChangesMergeAsThePlainModelSays(seed: Int) throws {
    typealias Value = (fields: [String: Int], tags: [String])
    var random = Random(seed: seed)
    let names = ["a", "b", "c", "d", "e", "f"]
    func change(_ value: Value) -> Value {
      var value = value
      for name in names where random.chance(30) { value.fields[name] = random.chance(25) ? nil : random.below(3) }
      value.tags =
        value.tags.filter { _ in random.chance(75) } + names.filter { !value.tags.contains($0) && random.chance(30) }
      if random.chance(30) { value.tags.shuffle(using: &random) }
      return value
    }
    func json(_ value: Value) -> JSON {
      [
        "fields": JSON(members: value.fields.map { ($0, JSON(int: $1)) }),
        "tags": JSON(elements: value.tags.map(JSON.init(string:))),
      ]
    }
    for _ in 0..<100 {
      let base = change(([:], []))
      let (new, present) = (change(base), change(base))
      let changed = names.filter { new.fields[$0] != base.fields[$0] && new.fields[$0] != present.fields[$0] }
      let clashing = changed.filter { present.fields[$0] != base.fields[$0] }
      var fields = present.fields
      for name in changed where !clashing.contains(name) { fields[name] = new.fields[name] }
      let tags = Set(new.tags + present.tags).filter {
        !base.tags.contains($0) || new.tags.contains($0) && present.tags.contains($0)
      }
      let merged = try merge(json(base), json(new), json(present))
      #expect(merged.value?["fields"] == json((fields, []))["fields"], "seed \(seed)")
      #expect(merged.value?["tags"]?.elements?.compactMap(\.string).sorted() == tags.sorted(), "seed \(seed)")
      #expect(merged.clashes.sorted() == clashing.map { "fields." + $0 }, "seed \(seed)")
    }
  }
}
