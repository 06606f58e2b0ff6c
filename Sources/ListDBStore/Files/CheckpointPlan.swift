/// When a writer copies the WAL into the database, so that the WAL can start over, and whether it waits for readers.
///
/// It goes by the WAL's length alone, so a process that makes one commit does as one that makes thousands.
struct CheckpointPlan {
  /// The WAL's length.
  let frames: Int
  /// How many of them the last transaction wrote.
  private let newFrames: Int
  /// How many frames pass between two attempts.
  private let step: Int

  private static let dueFrames: Int = 1000
  private static let overdueFrames: Int = 3000

  /// `nil` if no checkpoint is due after a transaction that made the WAL this much longer.
  init?(framesBefore: Int, after frames: Int) {
    // While a reader holds the WAL up, attempts come ever further apart, since each costs the WAL's length.
    let nextPowerOfTwo: Int = 1 << (Int.bitWidth - frames.leadingZeroBitCount)
    step = max(CheckpointPlan.dueFrames / 4, nextPowerOfTwo / 16)
    guard frames >= CheckpointPlan.dueFrames, frames / step > framesBefore / step else { return nil }
    self.frames = frames
    newFrames = frames - framesBefore
  }

  /// Followers are nearly always reading when writers are busy, and the WAL starts over only when none is. So they are
  /// waited for, briefly. But a reader that has been there since the last attempt is stopped or slow, and waiting for
  /// it would be in vain. `left` is how many frames the readers kept from being copied.
  func waitsForReaders(behindBy left: Int) -> Bool { frames >= CheckpointPlan.overdueFrames && left - newFrames < step }
}
