import Dispatch

/// Wakes the observers of stores. Each instance has one thread for the whole process, while anybody listens.
///
/// The thread goes round three steps:
/// 1. It waits for a write to any store's signal file, or until a poll is due.
/// 2. Under `state`'s lock, it notes whom to call. If no file is left to watch, it clears `events` and ends there, so
///    that the next listener starts another thread.
/// 3. Outside the lock, it calls them, and waits for the main actor to run what they return.
///
/// A wake-up is only a hint: an observer may be called for nothing, and just after its listener has gone. Where no file
/// is watched, the writer's own process is woken by ``poke(_:unlessWatched:)``, on a thread of the ``WorkQueue``.
package final class Wakeups: Sendable {
  /// Work for the main actor.
  package typealias Delivery = @MainActor () -> Void

  /// For observers that have nothing for the main actor, which may be the one that is waiting for them.
  package static let forThreads: Wakeups = .init(readsAnnouncements: false)
  /// For observers that do. Its thread waits for each delivery: in a program without a run loop, Dispatch then runs
  /// an idle main actor on this very thread, which saves waking another.
  package static let forMainActor: Wakeups = .init(readsAnnouncements: true)

  /// Only this is copied under the lock. Releasing an observer there could release a listener, which takes the lock.
  private struct WeakObserver: Sendable {
    weak var observer: (any WakeupObserver)?
  }

  /// A registration. It hears nothing until it is made active, and ends when it is released.
  package final class Listener: Sendable {
    private let wakeups: Wakeups
    private let channel: String
    private let isFile: Bool
    private let observer: WeakObserver

    /// `channel` is a store's signal file, or any other unique name for a store in memory.
    init(to wakeups: Wakeups, channel: String, isFile: Bool, observer: any WakeupObserver) {
      self.wakeups = wakeups
      self.channel = channel
      self.isFile = isFile
      self.observer = WeakObserver(observer: observer)
    }

    deinit { setActive(false) }

    /// A file is watched or polled only while it has an active listener.
    func setActive(_ isActive: Bool) {
      wakeups.state.withLock { state in
        let entry: Channel = state.channels[channel] ?? Channel(path: isFile ? channel : nil)
        entry.observers[ObjectIdentifier(self)] = isActive ? observer : nil
        state.channels[channel] = entry.observers.isEmpty ? nil : entry
        if isActive && isFile { entry.rewatch(with: state.events ?? wakeups.start(&state)) }
        if entry.observers.isEmpty, let watch = entry.watch { state.events?.unwatch(watch) }
      }
    }
  }

  /// The listeners of one `ListStore`, which pause together.
  final class Group: Sendable {
    private let state: Locked<(listeners: [Weak<Listener>], isPaused: Bool)> = .init(([], false))

    func add(_ listener: Listener) -> Listener {
      state.withLock { state in
        state.listeners.removeAll { $0.object == nil }
        state.listeners.append(Weak(object: listener))
        listener.setActive(!state.isPaused)
      }
      return listener
    }

    func setPaused(_ isPaused: Bool) {
      state.withLock { state in
        state.isPaused = isPaused
        for listener in state.listeners { listener.object?.setActive(!isPaused) }
      }
    }
  }

  /// One store's listeners. It is used only under the lock.
  private final class Channel {
    /// The signal file, or `nil` for a store in memory.
    let path: String?
    var observers: [ObjectIdentifier: WeakObserver] = [:]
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
  }

  /// Every listener is called this often, for a writer that died between its commit and its signal.
  private let slowPollInterval: Double
  private let state: Locked<State> = Locked(State())
  private let readsAnnouncements: Bool
  private let onlyPolls: Bool

  init(readsAnnouncements: Bool, onlyPolls: Bool = environment("LISTDB_POLL") != nil, slowPollInterval: Double = 0.75) {
    self.readsAnnouncements = readsAnnouncements
    self.onlyPolls = onlyPolls
    self.slowPollInterval = slowPollInterval
  }

  /// Whether anything is being done to hear of a channel's commits.
  func isListening(to channel: String) -> Bool { state.withLock { $0.channels[channel] != nil } }

  /// Calls a channel's observers soon, on another thread. With `unlessWatched`, it leaves that to the signal file if
  /// a write to it wakes them at once.
  static func poke(_ channel: String, unlessWatched: Bool = false) {
    forThreads.poke(channel, unlessWatched: unlessWatched)
    forMainActor.poke(channel, unlessWatched: unlessWatched)
  }

  func poke(_ name: String, unlessWatched: Bool) {
    let isNeeded: Bool = state.withLock { state in
      guard let channel = state.channels[name], !unlessWatched || channel.watch == nil else { return false }
      return !exchange(&channel.isPoked, with: true)
    }
    guard isNeeded else { return }
    WorkQueue.reads.submit { [state] in
      let audience: [WeakObserver] = state.withLock { state in
        state.channels[name]?.isPoked = false
        return state.channels[name].map { Array($0.observers.values) } ?? []
      }
      for entry in audience {
        if let delivery = entry.observer?.storeMayHaveChanged(announcing: nil) {
          DispatchQueue.main.async { delivery() }
        }
      }
    }
  }

  private func start(_ state: inout State) -> FileEvents {
    let events: FileEvents = FileEvents(onlyPolls: onlyPolls)
    state.events = events
    if !detachThread({ self.run(events) }) { DispatchQueue.global().async { self.run(events) } }
    return events
  }

  private func run(_ events: FileEvents) {
    var slowPoll: Deadline = Deadline(seconds: slowPollInterval)
    var isPolling: Bool = true
    var calls: [(entry: WeakObserver, announcement: Announcement?)] = []
    while true {
      let fired: [FileEvents.Event] = events.wait(
        seconds: min(slowPoll.remaining, isPolling ? FileEvents.pollInterval : .infinity))
      let isDue: Bool = slowPoll.hasPassed
      if isDue { slowPoll = Deadline(seconds: slowPollInterval) }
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
          for entry in channel.observers.values { calls.append((entry, announcement)) }
        }
        if !isNeeded { state.events = nil }
        return isNeeded
      }
      guard isNeeded else { return }
      for (entry, announcement) in calls {
        guard let delivery = entry.observer?.storeMayHaveChanged(announcing: announcement) else { continue }
        DispatchQueue.main.sync { MainActor.assumeIsolated(delivery) }
      }
      calls.removeAll(keepingCapacity: true)
    }
  }
}
