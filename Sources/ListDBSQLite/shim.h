#include <sqlite3.h>

// Swift cannot call variadic C functions such as sqlite3_db_config.
static inline int listdb_checkpoint_on_close(sqlite3 *db, int enabled) {
  return sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, !enabled, (int *)0);
}
