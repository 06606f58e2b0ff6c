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

// The size of the terminal behind a descriptor. Returns 0 on success.
int listdb_terminal_size(int descriptor, int *columns, int *rows);

// How many terminal cells a code point takes, or -1 if it is not printable.
int listdb_cell_width(uint32_t scalar);

#endif
