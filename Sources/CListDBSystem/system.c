#define _GNU_SOURCE
#include "CListDBSystem.h"

#include <fcntl.h>
#include <locale.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wchar.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

int listdb_file_identity(const char *path, uint64_t *device, uint64_t *inode, int64_t *size) {
#ifdef STATX_INO
  struct statx info;
  if (statx(AT_FDCWD, path, 0, STATX_INO | STATX_SIZE, &info) != 0) return -1;
  *device = (uint64_t)info.stx_dev_major << 32 | info.stx_dev_minor;
  *inode = info.stx_ino;
  *size = (int64_t)info.stx_size;
#else
  struct stat info;
  if (stat(path, &info) != 0) return -1;
  *device = (uint64_t)info.st_dev;
  *inode = info.st_ino;
  *size = info.st_size;
#endif
  return 0;
}

static struct flock one_byte(int64_t offset) {
  return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
}

int listdb_lock_byte(int descriptor, int64_t offset) {
  struct flock lock = one_byte(offset);
  return fcntl(descriptor, F_SETLK, &lock);
}

int listdb_is_byte_locked(int descriptor, int64_t offset) {
  struct flock lock = one_byte(offset);
  return fcntl(descriptor, F_GETLK, &lock) == -1 ? -1 : lock.l_type != F_UNLCK;
}

int listdb_terminal_size(int descriptor, int *columns, int *rows) {
  struct winsize size;
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0) return -1;
  *columns = size.ws_col;
  *rows = size.ws_row;
  return 0;
}

static locale_t utf8_locale;

static void load_utf8_locale(void) {
  utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
  if (!utf8_locale) utf8_locale = newlocale(LC_CTYPE_MASK, "en_US.UTF-8", (locale_t)0);
}

int listdb_cell_width(uint32_t scalar) {
  // wcwidth follows the locale, and our text is UTF-8 whatever the user's locale is.
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load_utf8_locale);
  if (!utf8_locale) return 1;
  locale_t previous = uselocale(utf8_locale);
  int width = wcwidth((wchar_t)scalar);
  uselocale(previous);
  return width;
}
