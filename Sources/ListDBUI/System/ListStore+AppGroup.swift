#if canImport(SwiftUI)
  import Foundation

  extension ListStore {
    /// Opens a store in an App Group's container, which an app shares with its widgets and other extensions.
    ///
    /// ```swift
    /// func openStore() throws -> ListStore { try ListStore(appGroup: "group.com.example.todos") }
    /// ```
    ///
    /// Except on macOS, where nothing needs it, the store suspends and resumes by itself: see ``followLifeCycle()``.
    ///
    /// - Parameters:
    ///   - appGroup: A group from the target's App Groups entitlement.
    ///   - name: The database's file name in the group's container.
    ///   - author: The name that commits carry; by default, the process's.
    ///   - durability: Whether a commit waits for the disk.
    ///   - timeout: How many seconds a write waits for the lock before it throws `busy`.
    /// - Throws: `ListDBError`, with the code `not_found` if the process has no such group.
    public convenience init(
      appGroup: String, name: String = "lists.db", author: String? = nil, durability: Durability = .full,
      timeout: Double = 10
    ) throws {
      guard let container = FileManager.default.containerURL(forSecurityApplicationGroupIdentifier: appGroup) else {
        throw ListDBError(.notFound, "there is no App Group \(quoted(appGroup)); add it to this target's entitlements")
      }
      try self.init(
        path: container.path(percentEncoded: false) + "/" + name, author: author, durability: durability,
        timeout: timeout)
      followLifeCycle()
    }

    /// Has the store suspend and resume by itself, so that it holds no lock when the system suspends the process.
    ///
    /// In the background, it is suspended once the reads and writes in progress are done. A later one asks the system for
    /// time and resumes it, and throws `suspended` only if that time is refused or runs out. Do not call
    /// `suspend()` or `resume()` afterwards. On macOS it does nothing.
    ///
    /// It asks for time with `performExpiringActivity`, and is suspended after a second, once no read or write is in
    /// progress. Adapters hear of others' commits only while the store is open, and catch up when it resumes. An
    /// extension counts as in the background until its host app next becomes active.
    public func followLifeCycle() {
      #if canImport(UIKit) && !os(watchOS)
        LifeCycle.add(self)
      #endif
    }
  }
#endif
