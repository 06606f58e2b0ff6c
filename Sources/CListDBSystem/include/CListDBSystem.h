#ifndef CLISTDBSYSTEM_H
#define CLISTDBSYSTEM_H

// The few system calls that Swift cannot reach directly.

#include <iconv.h>
#include <stdint.h>

#ifdef __linux__
#include <sys/inotify.h>
#endif

// Which file a path leads to, and its size. Returns 0, or -1 and sets errno.
int listdb_file_identity(const char *path, uint64_t *device, uint64_t *inode, int64_t *size);

// Takes the POSIX lock on one byte of a file without waiting. Returns 0, or -1 and sets errno.
int listdb_lock_byte(int descriptor, int64_t offset);

// Whether another process has that lock: 1 or 0, or -1 with errno set.
int listdb_is_byte_locked(int descriptor, int64_t offset);

// The size of the terminal behind a descriptor. Returns 0 on success.
int listdb_terminal_size(int descriptor, int *columns, int *rows);

// How many terminal cells a code point takes, or -1 if it is not printable.
int listdb_cell_width(uint32_t scalar);

#endif
