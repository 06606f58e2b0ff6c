#ifndef FAULTYVFS_H
#define FAULTYVFS_H

// A pass-through SQLite VFS that fails on request, or tells of each change to a file. Both apply to the calling
// thread alone.

// Makes it the default VFS. Calling it again does nothing.
void faulty_vfs_install(void);

// Fails the nth write or sync from now, counted from 1, with `code`; with `persist`, every later one too.
// 0 turns faults off.
void faulty_vfs_fail(int nth, int code, int persist);

// How many calls have failed since faulty_vfs_fail.
int faulty_vfs_failures(void);

// Kills the process as its next commit becomes visible, which is before it can signal followers.
void faulty_vfs_die_after_commit(void);

typedef enum { FaultyOpen, FaultyWrite, FaultyTruncate, FaultySync, FaultyDelete } FaultyOperation;

// `file` tells open files apart. `data` is the path for an open or a delete, and the bytes for a write. `offset` is the
// new length for a truncation.
typedef void (*FaultyObserver)(void *context, FaultyOperation, const void *file, const void *data, int count,
                               long long offset);

// Calls `observer` before each operation. A null one turns that off.
void faulty_vfs_observe(FaultyObserver observer, void *context);

#endif
