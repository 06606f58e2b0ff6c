import FoundationEssentials
import ListDB

/// Its fields are those of a Markdown checklist, so `listdb` can import and export the list as one.
struct Todo: ListItem {
  /// What `listdb add tasks 'Buy milk'` stores is only text.
  static let listCoding: ListCoding = .init(
    defaults: ["text": "", "done": false], upgrade: { $0.string == nil ? $0 : ["text": $0] })
  static let all: TypedList<Todo> = .init("tasks")
  /// The section of the tasks that have no project.
  static let inbox: String = ""

  var id: String = UUID().uuidString
  var text: String
  var done: Bool = false
  /// A day such as `2027-01-25`, which unlike a `Date` is the same in every time zone.
  var due: String?
  /// The ids of its ``Tag``s.
  var tags: [String]?

  static let isDueToday: String = "done != true and due <= today"

  static var dueToday: TypedQuery<Todo> {
    get throws { all.query(where: try ListCondition(parsing: isDueToday)) }
  }

  static func addSamplesOnFirstLaunch(to store: ListStore) throws {
    let samples: KeyValuePairs<String, [Todo]> = [
      inbox: [Todo(text: "Drag a task onto a project"), Todo(text: "Double-click a task to edit it")],
      "Home": [
        Todo(text: "Water the plants", due: Day.fromToday(0)), Todo(text: "Fix the bike light", done: true),
        Todo(text: "Return the library books", due: Day.fromToday(-1), tags: ["errand"]),
      ],
      "Work": [
        Todo(text: "Send the invoice", due: Day.fromToday(0)),
        Todo(text: "Draft the talk", due: Day.fromToday(1), tags: ["focus"]),
      ],
      "Lisbon trip": [
        Todo(text: "Book the night train", done: true),
        Todo(text: "Renew the passport", due: Day.fromToday(12), tags: ["errand"]),
      ],
    ]
    guard try !store.read({ try $0.exists(all) }) else { return }
    try store.write { writer in
      // Another window may have been launched at the same moment.
      guard try !writer.exists(all) else { return }
      for (project, todos) in samples { try writer[all.section(project)].insert(todos) }
      guard let talk = try writer[all.section("Work")].last else { return }
      try writer[all].insert([Todo(text: "Outline", done: true), Todo(text: "Slides")], at: .under(talk.id))
    }
  }
}

/// Days as text, which sorts as they follow each other.
enum Day {
  private static let months: [Substring] = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(separator: " ")
  private static var format: Date.ISO8601FormatStyle {
    Date.ISO8601FormatStyle(timeZone: .current).year().month().day()
  }

  static func fromToday(_ days: Int) -> String {
    format.format(Calendar(identifier: .gregorian).date(byAdding: .day, value: days, to: .now) ?? .now)
  }

  static func isValid(_ text: String) -> Bool { (try? format.format(format.parse(text))) == text }

  static func title(of day: String) -> String {
    if let word = [fromToday(-1): "Yesterday", fromToday(0): "Today", fromToday(1): "Tomorrow"][day] { return word }
    guard isValid(day), case let parts = day.split(separator: "-"), let month = Int(parts[1]),
      let number = Int(parts[2])
    else { return day }
    return "\(number) \(months[month - 1])" + (fromToday(0).hasPrefix(parts[0]) ? "" : " \(parts[0])")
  }
}
