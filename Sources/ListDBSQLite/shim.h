#include <sqlite3.h>

// Swift cannot call variadic C functions such as sqlite3_db_config. `option` is one that is either on or off.
static inline int listdb_set_option(sqlite3 *db, int option, int is_on) {
  return sqlite3_db_config(db, option, is_on, (int *)0);
}
