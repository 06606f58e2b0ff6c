import Dispatch

private let mainQueueKey: DispatchSpecificKey<Bool> = {
  let key: DispatchSpecificKey<Bool> = .init()
  DispatchQueue.main.setSpecific(key: key, value: true)
  return key
}()

/// Whether the caller is on the main actor. Asking for the main thread would not do: in a program without a run loop, the
/// main actor runs on any.
var isOnMainActor: Bool { DispatchQueue.getSpecific(key: mainQueueKey) != nil }
