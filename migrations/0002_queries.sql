-- Format 2. docs/architecture.md explains each table.

-- A random number that changes with the two tables below, so a writer can tell whether to read them again.
ALTER TABLE store ADD COLUMN catalog INTEGER NOT NULL DEFAULT 0;

-- Each stored query, as the command line spells it; a part that is left out is ''. Its result is the list of that name.
CREATE TABLE queries (
  name      TEXT PRIMARY KEY,
  source    TEXT NOT NULL,
  condition TEXT NOT NULL,
  search    TEXT NOT NULL,
  sort      TEXT NOT NULL,
  grouping  TEXT NOT NULL
) WITHOUT ROWID;

-- The lists whose words are in search_terms. That FTS5 table exists only while this one has a row, so a store without
-- an index can be used where SQLite lacks FTS5.
CREATE TABLE search_indexes (
  list TEXT PRIMARY KEY
) WITHOUT ROWID;
