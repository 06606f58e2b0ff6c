import Dispatch

/// Calls back when a store may have changed. Each instance has one thread and one inotify instance for the whole
/// process, and they last only while somebody listens.
final class Wakeups: Sendable {
  /// Work for the main actor.
  typealias Delivery = @MainActor () -> Void
  /// An adapter's is given the latest commit, if that is all that has woken it and the signal carries it.
  typealias Action = @Sendable (Announcement?) -> Delivery?

  /// For listeners that have nothing for the main actor, which may be the one that is waiting for them.
  static let forFeeds: Wakeups = Wakeups(readsAnnouncements: false)
  /// For listeners that do. Its thread waits for each delivery: in a program without a run loop, Dispatch then runs
  /// an idle main actor on this very thread, which saves waking another.
  static let forAdapters: Wakeups = Wakeups(readsAnnouncements: true)

  /// A registration, which ends when it is released.
  final class Listener: Sendable {
    private let wakeups: Wakeups
    private let id: Int
    private let channel: String

    /// `channel` is a store's signal file, or any other unique name for a store in memory.
    init(to wakeups: Wakeups, channel: String, isFile: Bool, action: @escaping Action) {
      self.wakeups = wakeups
      self.channel = channel
      id = wakeups.state.withLock { state in
        state.lastID += 1
        let entry: Channel = state.channels[channel] ?? Channel(path: isFile ? channel : nil)
        state.channels[channel] = entry
        entry.actions[state.lastID] = action
        if isFile { entry.rewatch(with: state.events ?? wakeups.start(&state)) }
        return state.lastID
      }
    }

    deinit {
      // The action is released outside the lock, since what it holds may hold other listeners.
      _ = wakeups.state.withLock { state -> Action? in
        let action: Action? = state.channels[channel]?.actions.removeValue(forKey: id)
        if state.channels[channel]?.actions.isEmpty == true,
          let watch = state.channels.removeValue(forKey: channel)?.watch
        {
          state.events?.unwatch(watch)
        }
        return action
      }
    }
  }

  /// One store's listeners. It is used only under the lock.
  private final class Channel {
    /// The signal file, or `nil` for a store in memory.
    let path: String?
    var actions: [Int: Action] = [:]
    var isPoked: Bool = false
    private(set) var watch: Int32?
    /// The file that is being watched.
    private var file: OpenFile?
    /// How the file began when last looked at, if it cannot be watched.
    private var lastSignal: [UInt8]?

    init(path: String?) { self.path = path }

    /// The file may be new since it was last watched.
    func rewatch(with events: FileEvents) {
      guard let path, case let new = events.watch(path), new != watch else { return }
      if let watch { events.unwatch(watch) }
      watch = new
      file = new == nil ? nil : try? OpenFile(path: path, .readAtOnce)
    }

    /// Whether a file that cannot be watched has changed.
    func poll() -> Bool {
      let signal: [UInt8]? = try? path.map {
        try OpenFile(path: $0, .readAtOnce).read(upTo: Announcement.stampSize, at: 0)
      }
      return exchange(&lastSignal, with: signal) != signal
    }

    /// Only for a file that has just been written. An old announcement may be of a commit that the store has lost.
    func announcement() -> Announcement? {
      (try? file?.read(upTo: Announcement.size, at: 0))?.withUnsafeBufferPointer(Announcement.init)
    }
  }

  private struct State {
    var channels: [String: Channel] = [:]
    var events: FileEvents?
    var lastID: Int = 0
  }

  /// Every listener is called this often, for a writer that died between its commit and its signal.
  private static let slowPollInterval: Double = 0.75
  private let state: Locked<State> = Locked(State())
  private let readsAnnouncements: Bool

  private init(readsAnnouncements: Bool) { self.readsAnnouncements = readsAnnouncements }

  /// Calls a channel's listeners soon, on another thread.
  static func poke(_ channel: String) {
    forFeeds.poke(channel)
    forAdapters.poke(channel)
  }

  private func poke(_ channel: String) {
    guard state.withLock({ $0.channels[channel].map { exchange(&$0.isPoked, with: true) } }) == false else { return }
    DispatchQueue.global().async { [state] in
      let actions: [Action] = state.withLock { state in
        state.channels[channel]?.isPoked = false
        return state.channels[channel].map { Array($0.actions.values) } ?? []
      }
      for action in actions { if let delivery = action(nil) { DispatchQueue.main.async { delivery() } } }
    }
  }

  private func start(_ state: inout State) -> FileEvents {
    let events: FileEvents = FileEvents()
    state.events = events
    if !detachThread({ self.run(events) }) { DispatchQueue.global().async { self.run(events) } }
    return events
  }

  private func run(_ events: FileEvents) {
    var slowPoll: Deadline = Deadline(seconds: Wakeups.slowPollInterval)
    var isPolling: Bool = true
    var calls: [(action: Action, announcement: Announcement?)] = []
    while true {
      let fired: [FileEvents.Event] = events.wait(
        seconds: min(slowPoll.remaining, isPolling ? FileEvents.pollInterval : .infinity))
      let isDue: Bool = slowPoll.hasPassed
      if isDue { slowPoll = Deadline(seconds: Wakeups.slowPollInterval) }
      let isNeeded: Bool = state.withLock { state in
        var isNeeded: Bool = !isDue
        isPolling = false
        for channel in state.channels.values where channel.path != nil {
          isNeeded = true
          let event: FileEvents.Event? = fired.first { $0.watch == channel.watch }
          let hasChanged: Bool = channel.watch == nil && channel.poll()
          if isDue || hasChanged { channel.rewatch(with: events) }
          if channel.watch == nil { isPolling = true }
          guard isDue || hasChanged || event != nil else { continue }
          let announcement: Announcement? =
            readsAnnouncements && !isDue && event?.isOnlyWrite == true ? channel.announcement() : nil
          for action in channel.actions.values { calls.append((action, announcement)) }
        }
        if !isNeeded { state.events = nil }
        return isNeeded
      }
      guard isNeeded else { return }
      for (action, announcement) in calls {
        if let delivery = action(announcement) { DispatchQueue.main.sync { MainActor.assumeIsolated(delivery) } }
      }
      calls.removeAll(keepingCapacity: true)
    }
  }
}
