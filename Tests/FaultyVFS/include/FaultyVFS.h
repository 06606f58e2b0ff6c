#ifndef FAULTYVFS_H
#define FAULTYVFS_H

// A pass-through SQLite VFS that fails on request. Faults apply to the calling thread alone.

// Makes it the default VFS. Calling it again does nothing.
void faulty_vfs_install(void);

// Fails the nth write or sync from now, counted from 1, with `code`; with `persist`, every later one too.
// 0 turns faults off.
void faulty_vfs_fail(int nth, int code, int persist);

// How many calls have failed since faulty_vfs_fail.
int faulty_vfs_failures(void);

// Kills the process as its next commit becomes visible, which is before it can signal followers.
void faulty_vfs_die_after_commit(void);

#endif
