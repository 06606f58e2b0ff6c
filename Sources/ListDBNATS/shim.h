#include <nats/nats.h>

// Has the client begin TLS before the server's greeting, and returns whether it can. Swift cannot test for a function.
static inline bool listdb_nats_handshake_first(natsOptions *options) {
#if NATS_VERSION_NUMBER >= 0x030900
  return natsOptions_TLSHandshakeFirst(options) == NATS_OK;
#else
  return false;
#endif
}
