/// One of the things that lie on top of the home's lists.
enum Layer {
  case edit(Int)
  case commit(OutboxTable.DeferredCommit)

  /// Oldest first.
  static func all(editsAfter start: Int, through end: Int, commits: [OutboxTable.DeferredCommit]) -> [Layer] {
    var (layers, commits): ([Layer], ArraySlice<OutboxTable.DeferredCommit>) = ([], commits[...])
    for number in stride(from: start + 1, through: end, by: 1) {
      while let commit = commits.first, commit.after < number {
        layers.append(.commit(commit))
        commits.removeFirst()
      }
      layers.append(.edit(number))
    }
    return layers + commits.map(Layer.commit)
  }
}
