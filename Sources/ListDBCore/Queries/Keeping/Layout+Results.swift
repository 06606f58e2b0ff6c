extension Layout {
  /// That of a query's result, which has no slices.
  package init(sections: [(heading: Heading, count: Int)]) throws {
    self.init()
    exists = true
    for (position, section) in sections.enumerated() {
      try apply(FeedEdit.addSection(position, section.heading))
      try fill(section: position, count: section.count, marks: [])
    }
  }
}
