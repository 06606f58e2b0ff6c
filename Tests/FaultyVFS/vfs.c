#include "FaultyVFS.h"

#include <pthread.h>
#include <signal.h>
#include <sqlite3.h>
#include <unistd.h>

// The default VFS uses a few tables of methods. Each gets a copy with four of them wrapped.
typedef struct {
  sqlite3_io_methods wrapped;
  const sqlite3_io_methods *real;
} Methods;

static Methods tables[8];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sqlite3_vfs vfs, *real_vfs;
static _Thread_local int countdown, fault, persists, failures, dies, has_written;
static _Thread_local FaultyObserver observer;
static _Thread_local void *observer_context;

static void tell(FaultyOperation operation, const void *file, const void *data, int count, long long offset) {
  if (observer) observer(observer_context, operation, file, data, count, offset);
}

static const sqlite3_io_methods *real(sqlite3_file *file) { return ((const Methods *)file->pMethods)->real; }

static int should_fail(void) {
  if (countdown == 0) return 0;
  if (countdown > 1) return countdown--, 0;
  if (!persists) countdown = 0;
  return ++failures;
}

static int write_file(sqlite3_file *file, const void *bytes, int count, sqlite3_int64 offset) {
  has_written = 1;
  tell(FaultyWrite, file, bytes, count, offset);
  return should_fail() ? fault : real(file)->xWrite(file, bytes, count, offset);
}

static int sync_file(sqlite3_file *file, int flags) {
  tell(FaultySync, file, 0, 0, 0);
  return should_fail() ? fault : real(file)->xSync(file, flags);
}

static int truncate_file(sqlite3_file *file, sqlite3_int64 length) {
  tell(FaultyTruncate, file, 0, 0, length);
  return real(file)->xTruncate(file, length);
}

static int delete_file(sqlite3_vfs *unused, const char *name, int syncs_folder) {
  tell(FaultyDelete, 0, name, 0, 0);
  return real_vfs->xDelete(real_vfs, name, syncs_folder);
}

static int lock_index(sqlite3_file *file, int offset, int count, int flags) {
  // Lock 0 is the WAL's write lock.
  if (dies && has_written && offset == 0 && (flags & SQLITE_SHM_UNLOCK)) kill(getpid(), SIGKILL);
  return real(file)->xShmLock(file, offset, count, flags);
}

static int open_file(sqlite3_vfs *unused, const char *name, sqlite3_file *file, int flags, int *out) {
  tell(FaultyOpen, file, name, 0, 0);
  int result = real_vfs->xOpen(real_vfs, name, file, flags, out);
  if (!file->pMethods) return result;
  pthread_mutex_lock(&mutex);
  Methods *table = tables;
  while (table->real && table->real != file->pMethods) table++;
  if (!table->real) {
    *table = (Methods){*file->pMethods, file->pMethods};
    table->wrapped.xWrite = write_file;
    table->wrapped.xSync = sync_file;
    table->wrapped.xTruncate = truncate_file;
    if (table->real->iVersion > 1) table->wrapped.xShmLock = lock_index;
  }
  pthread_mutex_unlock(&mutex);
  file->pMethods = &table->wrapped;
  return result;
}

void faulty_vfs_install(void) {
  if (real_vfs) return;
  real_vfs = sqlite3_vfs_find(0);
  vfs = *real_vfs;
  vfs.zName = "faulty";
  vfs.xOpen = open_file;
  vfs.xDelete = delete_file;
  sqlite3_vfs_register(&vfs, 1);
}

void faulty_vfs_fail(int nth, int code, int persist) {
  countdown = nth;
  fault = code;
  persists = persist;
  failures = 0;
}

int faulty_vfs_failures(void) { return failures; }

void faulty_vfs_observe(FaultyObserver new_observer, void *context) {
  observer = new_observer;
  observer_context = context;
}

void faulty_vfs_die_after_commit(void) {
  dies = 1;
  has_written = 0;
}
