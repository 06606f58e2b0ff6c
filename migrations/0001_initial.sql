-- Format 1. docs/architecture.md explains each table.

-- One row. base_revision and base_token are the cursor just before the oldest commit that is kept.
CREATE TABLE store (
  id            INTEGER PRIMARY KEY CHECK (id = 1),
  base_revision INTEGER NOT NULL,
  base_token    INTEGER NOT NULL,
  base_bytes    INTEGER NOT NULL,
  keep_commits  INTEGER NOT NULL,
  keep_bytes    INTEGER NOT NULL
);
INSERT INTO store VALUES (1, 0, random(), 0, 100000, 268435456);

-- A dropped list keeps its row while the feed still mentions it. revision is NULL for the lists
-- that the newest commit changed, so a run of commits to one list does not write this table.
CREATE TABLE lists (
  id       INTEGER PRIMARY KEY,
  name     TEXT NOT NULL UNIQUE,
  header   TEXT,
  dropped  INTEGER NOT NULL,
  revision INTEGER
);
CREATE INDEX dropped_lists ON lists (revision) WHERE dropped;

-- root is the node at the top of the section's order tree. next is the root of the section that
-- follows, or 0 for the last, so a move rewrites three rows however many sections there are.
CREATE TABLE sections (
  list      INTEGER NOT NULL,
  root      INTEGER NOT NULL,
  next      INTEGER NOT NULL,
  name      TEXT NOT NULL,
  header    TEXT,
  footer    TEXT,
  collapsed INTEGER NOT NULL,
  PRIMARY KEY (list, root)
) WITHOUT ROWID;

-- A slice is two marks in its section. A rank orders a mark among the section's marks, and a gap
-- counts the items since the mark before it, so an insertion changes one gap at most.
CREATE TABLE slices (
  list       INTEGER NOT NULL,
  name       TEXT NOT NULL,
  section    INTEGER NOT NULL,
  open_rank  INTEGER NOT NULL,
  open_gap   INTEGER NOT NULL,
  close_rank INTEGER NOT NULL,
  close_gap  INTEGER NOT NULL,
  PRIMARY KEY (list, name)
) WITHOUT ROWID;

-- A counted B-tree per section. children is a JSON array of items.key in a leaf (height 0), and of
-- nodes.id above. counts has the number of items under each child, as 32-bit little-endian integers.
CREATE TABLE nodes (
  id       INTEGER PRIMARY KEY,
  parent   INTEGER NOT NULL,
  height   INTEGER NOT NULL,
  count    INTEGER NOT NULL,
  counts   BLOB NOT NULL,
  children TEXT NOT NULL
);

CREATE TABLE items (
  key   INTEGER PRIMARY KEY,
  list  INTEGER NOT NULL,
  leaf  INTEGER NOT NULL,
  id    TEXT NOT NULL,
  kind  TEXT,
  value TEXT NOT NULL,
  UNIQUE (list, id)
);

-- The feed. edits is the commit's last chunk; a large commit has `chunks` earlier ones in commit_chunks.
-- reverts is the revision that an undo reverses, or minus the revision that a redo reverses.
CREATE TABLE commits (
  revision    INTEGER PRIMARY KEY,
  token       INTEGER NOT NULL,
  total_bytes INTEGER NOT NULL,
  time        INTEGER NOT NULL,
  author      TEXT NOT NULL,
  pid         INTEGER NOT NULL,
  process     INTEGER NOT NULL,
  reverts     INTEGER NOT NULL,
  chunks      INTEGER NOT NULL,
  lists       BLOB NOT NULL,
  edits       BLOB NOT NULL
);

CREATE TABLE commit_chunks (
  revision INTEGER NOT NULL,
  number   INTEGER NOT NULL,
  edits    BLOB NOT NULL,
  UNIQUE (revision, number)
);

-- Small values saved with a transaction, such as how far a copy has read its source.
CREATE TABLE bookmarks (
  name  TEXT PRIMARY KEY,
  value TEXT NOT NULL
) WITHOUT ROWID;

-- Every item in order, for reading the file from any language.
CREATE VIEW list_items (list, position, section, id, kind, value) AS
WITH RECURSIVE chain (list, name, root, next, position) AS (
  SELECT list, name, root, next, 0 FROM sections WHERE root NOT IN (SELECT next FROM sections)
  UNION ALL
  SELECT sections.list, sections.name, sections.root, sections.next, chain.position + 1
  FROM chain JOIN sections ON sections.list = chain.list AND sections.root = chain.next
),
walk (list, section, path, child, is_item) AS (
  SELECT list, name, printf('%09d', position), root, 0 FROM chain
  UNION ALL
  SELECT walk.list, walk.section, walk.path || printf('%03d', entry.key), entry.value, nodes.height = 0
  FROM walk JOIN nodes ON nodes.id = walk.child JOIN json_each(nodes.children) AS entry
  WHERE NOT walk.is_item
)
SELECT lists.name, row_number() OVER (PARTITION BY lists.name ORDER BY walk.path) - 1,
       walk.section, items.id, items.kind, items.value
FROM walk JOIN items ON items.key = walk.child JOIN lists ON lists.id = walk.list
WHERE walk.is_item
ORDER BY 1, 2;
