import ListDB

/// Shows on a terminal how far the upgrade of an older store has got. Any thread that opens the store may call it.
final class UpgradeProgress: Sendable {
  private let shownPercent: Locked<Int?> = .init(nil)

  /// At 1, the line is taken away.
  @Sendable func show(_ share: Double) {
    let percent: Int? = share < 1 ? Int(100 * share) : nil
    guard shownPercent.withLock({ exchange(&$0, with: percent) }) != percent, OpenFile.standardError.isTerminal else {
      return
    }
    Console.overwriteLine(with: percent.map { "upgrading the store: \($0)%" } ?? "")
  }
}
