// SQLite writes each page of a commit to the WAL in two system calls, one for the frame's header and one for the page.
// Gathering a small commit's frames into one call saves about a seventh of its time.
//
// For the length of the COMMIT, the WAL file is lent other methods. They hold back writes that follow on from each
// other, and *stop*, which is to write what they hold and give the real methods back, at the first of these:
// - the commit's last frame, so that SQLite hears of a failure before it tells anyone of the commit;
// - any other use of the file.

#include <sqlite3.h>
#include <stddef.h>
#include <string.h>

typedef struct {
  // First, so that the file's pointer to its methods leads to the rest.
  sqlite3_io_methods methods;
  const sqlite3_io_methods *real;
  sqlite3_int64 offset;
  int count;
  // Whether the next write is the page of the commit's last frame.
  int ends_next;
  char bytes[1 << 16];
} listdb_gatherer;

static inline int listdb_stop_gathering(sqlite3_file *wal) {
  const listdb_gatherer *held = (const listdb_gatherer *)wal->pMethods;
  wal->pMethods = held->real;
  return held->count == 0 ? SQLITE_OK : held->real->xWrite(wal, held->bytes, held->count, held->offset);
}

#define LISTDB_STOP_THEN(wal, method, ...)   \
  int result = listdb_stop_gathering(wal); \
  return result != SQLITE_OK ? result : wal->pMethods->method(wal, __VA_ARGS__)

static inline int listdb_gather_read(sqlite3_file *wal, void *bytes, int count, sqlite3_int64 offset) {
  LISTDB_STOP_THEN(wal, xRead, bytes, count, offset);
}

static inline int listdb_gather_sync(sqlite3_file *wal, int flags) { LISTDB_STOP_THEN(wal, xSync, flags); }

static inline int listdb_gather_size(sqlite3_file *wal, sqlite3_int64 *size) { LISTDB_STOP_THEN(wal, xFileSize, size); }

static inline int listdb_gather_cut(sqlite3_file *wal, sqlite3_int64 size) { LISTDB_STOP_THEN(wal, xTruncate, size); }

static inline int listdb_gather_write(sqlite3_file *wal, const void *bytes, int count, sqlite3_int64 offset) {
  listdb_gatherer *held = (listdb_gatherer *)wal->pMethods;
  if (held->count == 0) held->offset = offset;
  if (offset != held->offset + held->count || count > (int)sizeof held->bytes - held->count) {
    LISTDB_STOP_THEN(wal, xWrite, bytes, count, offset);
  }
  memcpy(held->bytes + held->count, bytes, count);
  held->count += count;
  if (held->ends_next) return listdb_stop_gathering(wal);
  // A frame's header is 24 bytes, and its second word is 0 in all but a commit's last ("Database File Format", 4.1).
  held->ends_next = count == 24 && memcmp((const char *)bytes + 4, "\0\0\0\0", 4) != 0;
  return SQLITE_OK;
}

// Steps a COMMIT on a database in WAL mode.
static inline int listdb_step_commit(sqlite3_stmt *commit) {
  sqlite3_file *wal = 0;
  // Apple's SQLite has changes of its own, and this has never been run with it.
#ifndef __APPLE__
  sqlite3_file_control(sqlite3_db_handle(commit), "main", SQLITE_FCNTL_JOURNAL_POINTER, &wal);
#endif
  if (!wal || !wal->pMethods) return sqlite3_step(commit);
  listdb_gatherer held;
  held.real = wal->pMethods;
  held.count = held.ends_next = 0;
  // A WAL needs only the methods of the first version, which every table has.
  memset(&held.methods, 0, sizeof held.methods);
  memcpy(&held.methods, held.real, offsetof(sqlite3_io_methods, xShmMap));
  held.methods.iVersion = 1;
  held.methods.xRead = listdb_gather_read;
  held.methods.xWrite = listdb_gather_write;
  held.methods.xSync = listdb_gather_sync;
  held.methods.xFileSize = listdb_gather_size;
  held.methods.xTruncate = listdb_gather_cut;
  wal->pMethods = &held.methods;
  int result = sqlite3_step(commit);
  // Whatever is still held belongs to a commit that failed, and the WAL may be another writer's by now.
  wal->pMethods = held.real;
  return result;
}
