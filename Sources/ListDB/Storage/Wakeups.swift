import Dispatch

/// Calls back when a store may have changed. One thread and one inotify instance serve the whole process, and they
/// last only while somebody listens.
enum Wakeups {
  /// A registration, which ends when it is released.
  final class Listener: Sendable {
    private let id: Int
    private let channel: String

    /// `channel` is a store's signal file, or any other unique name for a store in memory.
    init(channel: String, isFile: Bool, action: @escaping @Sendable () -> Void) {
      self.channel = channel
      id = Wakeups.state.withLock { state in
        state.lastID += 1
        state.channels[channel, default: Channel(isFile: isFile)].actions[state.lastID] = action
        if isFile {
          if state.events == nil { Wakeups.start(&state) }
          Wakeups.rewatch(channel, in: &state)
        }
        return state.lastID
      }
    }

    deinit {
      // The action is released outside the lock, since what it holds may hold other listeners.
      _ = Wakeups.state.withLock { state -> (@Sendable () -> Void)? in
        let action: (@Sendable () -> Void)? = state.channels[channel]?.actions.removeValue(forKey: id)
        if state.channels[channel]?.actions.isEmpty == true,
          let watch = state.channels.removeValue(forKey: channel)?.watch
        {
          state.events?.unwatch(watch)
        }
        return action
      }
    }
  }

  private struct Channel {
    let isFile: Bool
    var actions: [Int: @Sendable () -> Void] = [:]
    var watch: Int32?
    /// What the signal file held when last looked at, if it cannot be watched.
    var lastSignal: [UInt8]?
    var isPoked: Bool = false
  }

  private struct State {
    var channels: [String: Channel] = [:]
    var events: FileEvents?
    var lastID: Int = 0
  }

  /// Every listener is called this often, for a writer that died between its commit and its signal.
  private static let slowPollInterval: Double = 0.75
  private static let state: Locked<State> = Locked(State())

  /// Calls a channel's listeners soon, on another thread.
  static func poke(_ channel: String) {
    let isNeeded: Bool = state.withLock { state in
      guard state.channels[channel]?.isPoked == false else { return false }
      state.channels[channel]?.isPoked = true
      return true
    }
    guard isNeeded else { return }
    DispatchQueue.global().async {
      let actions: [@Sendable () -> Void] = state.withLock { state in
        state.channels[channel]?.isPoked = false
        return state.channels[channel].map { Array($0.actions.values) } ?? []
      }
      for action in actions { action() }
    }
  }

  private static func start(_ state: inout State) {
    let events: FileEvents = FileEvents()
    state.events = events
    if !detachThread({ run(events) }) { DispatchQueue.global().async { run(events) } }
  }

  /// The file may be new since it was last watched.
  private static func rewatch(_ channel: String, in state: inout State) {
    let watch: Int32? = state.events?.watch(channel)
    if let old = state.channels[channel]?.watch, old != watch { state.events?.unwatch(old) }
    state.channels[channel]?.watch = watch
  }

  private static func run(_ events: FileEvents) {
    var slowPoll: Deadline = Deadline(seconds: slowPollInterval)
    var isPolling: Bool = true
    while true {
      let fired: [Int32] = events.wait(
        seconds: min(slowPoll.remaining, isPolling ? FileEvents.pollInterval : .infinity))
      let isDue: Bool = slowPoll.hasPassed
      if isDue { slowPoll = Deadline(seconds: slowPollInterval) }
      let actions: [@Sendable () -> Void]? = state.withLock { state in
        var actions: [@Sendable () -> Void] = []
        var isNeeded: Bool = !isDue
        isPolling = false
        for (path, channel) in state.channels where channel.isFile {
          isNeeded = true
          var hasSignal: Bool = channel.watch.map(fired.contains) ?? false
          if channel.watch == nil {
            isPolling = true
            let signal: [UInt8]? = try? OpenFile(path: path, .read).read(upTo: 8)
            hasSignal = signal != channel.lastSignal
            state.channels[path]?.lastSignal = signal
          }
          if isDue || (hasSignal && channel.watch == nil) { rewatch(path, in: &state) }
          if isDue || hasSignal { actions += channel.actions.values }
        }
        if !isNeeded { state.events = nil }
        return isNeeded ? actions : nil
      }
      guard let actions else { return }
      for action in actions { action() }
    }
  }
}
