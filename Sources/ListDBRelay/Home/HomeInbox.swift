import ListDB
import ListDBBroker

/// Where the home's one working thread waits, for the store's commits and for messages alike.
final class HomeInbox: WakeupObserver {
  struct Mail {
    var storeHasChanged: Bool = false
    var messages: [BrokerMessage] = []
    fileprivate var bytes: Int = 0
  }

  private let mail: Monitor<Mail> = .init(Mail())

  /// Past this, messages are dropped. Whoever sent one sends it again.
  private static let byteLimit: Int = 32 << 20
  private static let messageOverhead: Int = 1024

  func storeMayHaveChanged(announcing announcement: Announcement?) -> Wakeups.Delivery? {
    mail.publish { $0.storeHasChanged = true }
    return nil
  }

  func add(_ message: BrokerMessage) {
    mail.publish { mail in
      guard mail.bytes < Self.byteLimit else { return }
      mail.messages.append(message)
      mail.bytes += message.payload.count + Self.messageOverhead
    }
  }

  /// Takes all that has come, after waiting for something until the deadline.
  func take(by deadline: Deadline) -> Mail {
    _ = mail.wait(until: deadline) { $0.storeHasChanged || !$0.messages.isEmpty }
    return mail.withLock { exchange(&$0, with: Mail()) }
  }
}
