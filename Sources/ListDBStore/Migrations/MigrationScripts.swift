// swift-format-ignore-file
// Written by scripts/embed-migrations from the files in migrations/, which are the ones to read.

/// The SQL of each format version, in order: element 0 makes format 1.
let migrationScripts: [String] = [
#"""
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

"""#,
#"""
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

-- Ids move from an index on items to a table of their own, which a load can fill in sorted order once it has all its
-- rows. Copying the items is the only way to drop that index.
DROP VIEW list_items;
ALTER TABLE items RENAME TO format_1_items;
CREATE TABLE items (
  key   INTEGER PRIMARY KEY,
  list  INTEGER NOT NULL,
  leaf  INTEGER NOT NULL,
  id    TEXT NOT NULL,
  kind  TEXT,
  value TEXT NOT NULL
);
CREATE TABLE item_ids (
  list INTEGER NOT NULL,
  id   TEXT NOT NULL,
  key  INTEGER NOT NULL,
  PRIMARY KEY (list, id)
) WITHOUT ROWID;
INSERT INTO items SELECT key, list, leaf, id, kind, value FROM format_1_items;
INSERT INTO item_ids SELECT list, id, key FROM format_1_items ORDER BY list, id;
DROP TABLE format_1_items;

-- Every item in order, for reading the file from any language. A list's trees are walked in a subquery of its own row,
-- so a condition on `list` spares all the others. That gives the list's leaves, each with its first item's position.
CREATE VIEW list_items (list, position, section, id, kind, value) AS
SELECT lists.name, json_extract(leaf.value, '$[0]') + entry.key, sections.name, items.id, items.kind, items.value
FROM lists
CROSS JOIN json_each((
  WITH RECURSIVE chain (root, next, position) AS (
    SELECT root, next, 0 FROM sections
    WHERE list = lists.id AND root NOT IN (SELECT next FROM sections WHERE list = lists.id)
    UNION ALL
    SELECT sections.root, sections.next, chain.position + 1
    FROM chain JOIN sections ON sections.list = lists.id AND sections.root = chain.next
  ),
  walk (root, path, node) AS (
    SELECT root, printf('%09d', position), root FROM chain
    UNION ALL
    SELECT walk.root, walk.path || printf('%03d', child.key), child.value
    FROM walk JOIN nodes ON nodes.id = walk.node AND nodes.height > 0 JOIN json_each(nodes.children) AS child
  )
  SELECT json_group_array(json_array(start, root, node)) FROM (
    SELECT sum(nodes.count) OVER (ORDER BY walk.path) - nodes.count AS start, walk.root, walk.node
    FROM walk JOIN nodes ON nodes.id = walk.node AND nodes.height = 0
  )
)) AS leaf
CROSS JOIN sections ON sections.list = lists.id AND sections.root = json_extract(leaf.value, '$[1]')
CROSS JOIN nodes ON nodes.id = json_extract(leaf.value, '$[2]')
CROSS JOIN json_each(nodes.children) AS entry
CROSS JOIN items ON items.key = entry.value
ORDER BY 1, 2;

"""#,
#"""
-- Format 3. docs/architecture.md explains each table.

-- Every version reads this column as it begins a write, so under its new name no older one can write, even if it has
-- the store open and has not noticed the format.
ALTER TABLE store RENAME COLUMN base_revision TO oldest_revision;

-- identity tells a store, with its backups, from all others. It is taken from a random number that the store has
-- already, so that a reader, which upgrades only a temporary copy, finds the same.
ALTER TABLE store ADD COLUMN identity INTEGER NOT NULL DEFAULT 0;
UPDATE store SET identity = base_token;

-- A random number that changes whenever the history is erased, or 0 if it never was.
ALTER TABLE store ADD COLUMN erasure INTEGER NOT NULL DEFAULT 0;

-- A replica used to note the revision of each list that it had copied, and now it marks the list. One that has been
-- edited since gets no mark, and so stays the store's own. Its replica then needs a snapshot.
CREATE TEMP TABLE copied AS
SELECT substr(bookmarks.name, length('listdb.replay.') + 1) AS replica, entry.key AS list, EXISTS (
  SELECT 1 FROM lists
  WHERE lists.name = entry.key AND NOT lists.dropped
    AND coalesce(lists.revision, (SELECT max(revision) FROM commits)) <= entry.value
) AS is_exact
FROM bookmarks, json_each(CASE WHEN json_valid(bookmarks.value) THEN bookmarks.value END, '$.revisions') AS entry
WHERE bookmarks.name GLOB 'listdb.replay.*';

REPLACE INTO bookmarks
SELECT 'listdb.copy.' || list, json_object('replica', replica, 'source', CASE
  WHEN replica GLOB 'relay.*' THEN 'stream ' || json_quote(substr(replica, length('relay.') + 1))
  ELSE 'the feed ' || json_quote(replica)
END)
FROM copied WHERE is_exact;

UPDATE bookmarks SET value = json_set(value, '$.needsSnapshot', json('true'))
WHERE name IN (SELECT 'listdb.replay.' || replica FROM copied WHERE NOT is_exact);
DROP TABLE copied;

-- The latest renames of lists, sections, slices and queries. They outlast the history, so that an edit or an adapter that
-- knows an old name finds the new one however late it comes. sender is the device that made it, or '' for this store's
-- edit of a copy.
CREATE TABLE renames (
  revision INTEGER NOT NULL,
  old      TEXT NOT NULL,
  new      TEXT NOT NULL,
  sender   TEXT
);
CREATE INDEX renames_by_revision ON renames (revision);

-- From here on, a value is stored once, and the feed and stored queries name it by its item's key. Format3Upgrade takes
-- the rows of an older store there, in the same transaction.

-- checksum covers the item's id, kind and value as they are stored. In a small value, the byte 1 stands for the member
-- that repeats the id. A nested or folded item has its nesting in front of its value: the byte 2, or 3 if it is folded, three
-- digits of depth, its parent's id as a JSON string, and a line feed.
ALTER TABLE items ADD COLUMN checksum INTEGER NOT NULL DEFAULT 0;

-- outline is set once a list has had such an item. In its trees, levels has each row's depth and fold in a leaf, and a summary of
-- each child's rows in a node above. It is null where all those rows are open and at the top level.
ALTER TABLE lists ADD COLUMN outline INTEGER NOT NULL DEFAULT 0;
ALTER TABLE nodes ADD COLUMN levels BLOB;

-- What an item was until a commit overwrote or removed it. The rows are in the order in which that happened, and go with
-- their commits. list is set if the item was removed from a list that references lead to, so that its id still finds it.
CREATE TABLE former_items (
  key      INTEGER NOT NULL,
  until    INTEGER NOT NULL,
  id       TEXT NOT NULL,
  kind     TEXT,
  checksum INTEGER NOT NULL,
  list     INTEGER,
  value    TEXT NOT NULL
);
CREATE INDEX former_items_by_key ON former_items (key, until);
CREATE INDEX former_items_by_id ON former_items (list, id, until) WHERE list NOTNULL;

-- Whether the commit touched so little that each follower is given all its items.
ALTER TABLE commits ADD COLUMN small INTEGER NOT NULL DEFAULT 0;

-- Whose edit from elsewhere the commit is, and the conflicts that it records or dismisses, as JSON.
ALTER TABLE commits ADD COLUMN note TEXT;

-- The leaves of a stored query's trees have the keys of its source's items, and this leads back from a key to its leaf.
CREATE TABLE query_rows (
  list INTEGER NOT NULL,
  key  INTEGER NOT NULL,
  leaf INTEGER NOT NULL,
  PRIMARY KEY (list, key)
) WITHOUT ROWID;
CREATE INDEX queries_by_source ON queries (source);

-- A stored query also has a tree of its sections' roots, under group_root, so that a writer finds the place of one without
-- loading all. weights has the number of items under each child of such a node, and leaf the node that has the section.
ALTER TABLE lists ADD COLUMN group_root INTEGER;
ALTER TABLE nodes ADD COLUMN weights BLOB;
ALTER TABLE sections ADD COLUMN leaf INTEGER;
CREATE INDEX groups_by_name ON sections (list, name) WHERE leaf IS NOT NULL;

-- The fields that a query searches or an index has, or none for the whole value; and a query's time zone, which
-- Format3Upgrade sets.
ALTER TABLE queries ADD COLUMN search_fields TEXT NOT NULL DEFAULT '';
ALTER TABLE queries ADD COLUMN zone TEXT NOT NULL DEFAULT '';
ALTER TABLE search_indexes ADD COLUMN fields TEXT NOT NULL DEFAULT '';

-- The references that a query includes, and its totals.
ALTER TABLE queries ADD COLUMN include TEXT NOT NULL DEFAULT '';
ALTER TABLE queries ADD COLUMN totals TEXT NOT NULL DEFAULT '';
CREATE INDEX queries_with_totals ON queries (name) WHERE totals != '';

-- 'keep' if a query has the ancestors of the items that it picks.
ALTER TABLE queries ADD COLUMN ancestors TEXT NOT NULL DEFAULT '';

-- A reference, with the revision since which it has held; and each id that an item has in one, with a UUID in capitals.
CREATE TABLE refs (
  id        INTEGER PRIMARY KEY,
  since     INTEGER NOT NULL,
  list      TEXT NOT NULL,
  field     TEXT NOT NULL,
  target    TEXT NOT NULL,
  on_remove TEXT NOT NULL
);
CREATE TABLE links (
  ref    INTEGER NOT NULL,
  target TEXT NOT NULL,
  key    INTEGER NOT NULL,
  PRIMARY KEY (ref, target, key)
) WITHOUT ROWID;

-- What the rows of a stored query include from a revision on, so that they can be read as they were.
CREATE TABLE inclusions (
  query TEXT NOT NULL,
  since INTEGER NOT NULL,
  joins TEXT NOT NULL,
  PRIMARY KEY (query, since)
) WITHOUT ROWID;

-- What the list of a query with totals is made from: each group's counts and sums and, for min and max, how often each value
-- occurs in a field, in the order of rank.
CREATE TABLE tallies (
  list  INTEGER NOT NULL,
  name  TEXT NOT NULL,
  tally TEXT NOT NULL,
  PRIMARY KEY (list, name)
) WITHOUT ROWID;
CREATE TABLE occurrences (
  list  INTEGER NOT NULL,
  name  TEXT NOT NULL,
  field INTEGER NOT NULL,
  rank  BLOB NOT NULL,
  value TEXT NOT NULL,
  count INTEGER NOT NULL,
  PRIMARY KEY (list, name, field, rank)
) WITHOUT ROWID;

-- When an item next enters or leaves a stored query as time passes, in seconds since 2001. The key 0 has the time at which
-- an automatic query expires, and -1 says that the whole query is to be run again, as all are now that text sorts otherwise.
CREATE TABLE alarms (
  query TEXT NOT NULL,
  key   INTEGER NOT NULL,
  time  REAL NOT NULL,
  PRIMARY KEY (query, key)
) WITHOUT ROWID;
CREATE INDEX alarms_by_time ON alarms (time);
INSERT INTO alarms SELECT name, -1, -1e300 FROM queries;

-- The latest time that any query has gone by, which shows up a clock that is set back.
ALTER TABLE store ADD COLUMN clock REAL NOT NULL DEFAULT 0;

-- A space in front marks a value of version 1, whose dates may be seconds since 2001. Format3Upgrade marks the items.
UPDATE lists SET header = ' ' || header;
UPDATE sections SET header = ' ' || header, footer = ' ' || footer;
UPDATE bookmarks SET value = ' ' || value WHERE name NOT GLOB 'listdb.*';

-- Set from an upgrade until the space that it freed has been given back.
ALTER TABLE store ADD COLUMN needs_vacuum INTEGER NOT NULL DEFAULT 0;

-- The items that a file had when it was last synced, in chunks. The bookmark listdb.sync.FILE lists their hashes in order.
CREATE TABLE synced_items (
  file  TEXT NOT NULL,
  hash  INTEGER NOT NULL,
  items BLOB NOT NULL,
  UNIQUE (file, hash)
);

-- A store's edits of one replica's copies, each a transaction. The bookmark listdb.outbox.REPLICA says which still wait; the
-- latest of the others stay, in case the home loses them. total_bytes counts from the first. effect is what
-- the edit does to the lists as they are shown, unless that is just its steps. id is a hash of the replica's name
-- with the number in its low 40 bits, so that an edit is appended to one page, and needs no index.
CREATE TABLE outbox (
  id          INTEGER PRIMARY KEY,
  replica     TEXT NOT NULL,
  number      INTEGER NOT NULL,
  sender      TEXT NOT NULL,
  digest      TEXT NOT NULL,
  revision    INTEGER NOT NULL,
  total_bytes INTEGER NOT NULL,
  on_record   INTEGER NOT NULL,
  run_ends    TEXT NOT NULL,
  edit        TEXT NOT NULL,
  effect      TEXT
);

-- The home's commits that came after the edit of that number, and were taken in without first taking the edits back.
CREATE TABLE deferred_commits (
  replica TEXT NOT NULL,
  after   INTEGER NOT NULL,
  lines   TEXT NOT NULL,
  effect  TEXT NOT NULL
);

-- Every item in order, for reading the file from any language. A list's trees are walked in a subquery of its own row,
-- so a condition on `list` spares all the others. That gives the list's leaves, each with its first item's position.
-- Among a leaf's children, [first, last] now stands for a run of consecutive keys.
DROP VIEW list_items;
CREATE VIEW list_items (list, position, section, id, kind, value, parent, depth, collapsed) AS
SELECT lists.name,
       json_extract(leaf.value, '$[0]') + json_extract(run.value, '$[0]') + items.key - json_extract(run.value, '$[1]'),
       sections.name, items.id, items.kind,
       replace(ltrim(CASE WHEN items.value < char(4) THEN substr(items.value, instr(items.value, char(10)) + 1) ELSE items.value END),
               char(1), '"id":"' || items.id || '"'),
       CASE WHEN items.value < char(4) AND substr(items.value, 5, 1) = '"'
            THEN json_extract(substr(items.value, 5, instr(items.value, char(10)) - 5), '$') END,
       CASE WHEN items.value < char(4) THEN CAST(substr(items.value, 2, 3) AS INTEGER) ELSE 0 END,
       unicode(items.value) = 3
FROM lists
CROSS JOIN json_each((
  WITH RECURSIVE chain (root, next, position) AS (
    SELECT root, next, 0 FROM sections
    WHERE list = lists.id AND root NOT IN (SELECT next FROM sections WHERE list = lists.id)
    UNION ALL
    SELECT sections.root, sections.next, chain.position + 1
    FROM chain JOIN sections ON sections.list = lists.id AND sections.root = chain.next
  ),
  walk (root, path, node) AS (
    SELECT root, printf('%09d', position), root FROM chain
    UNION ALL
    SELECT walk.root, walk.path || printf('%03d', child.key), child.value
    FROM walk JOIN nodes ON nodes.id = walk.node AND nodes.height > 0 JOIN json_each(nodes.children) AS child
  )
  SELECT json_group_array(json_array(start, root, node)) FROM (
    SELECT sum(nodes.count) OVER (ORDER BY walk.path) - nodes.count AS start, walk.root, walk.node
    FROM walk JOIN nodes ON nodes.id = walk.node AND nodes.height = 0
  )
)) AS leaf
CROSS JOIN sections ON sections.list = lists.id AND sections.root = json_extract(leaf.value, '$[1]')
CROSS JOIN nodes ON nodes.id = json_extract(leaf.value, '$[2]')
CROSS JOIN json_each((
  SELECT json_group_array(json_array(start, low, high)) FROM (
    SELECT sum(high - low + 1) OVER (ORDER BY place) - (high - low + 1) AS start, low, high FROM (
      SELECT key AS place, coalesce(atom, json_extract(value, '$[0]')) AS low,
             coalesce(atom, json_extract(value, '$[1]')) AS high
      FROM json_each(nodes.children)
    )
  )
)) AS run
CROSS JOIN items ON items.key BETWEEN json_extract(run.value, '$[1]') AND json_extract(run.value, '$[2]')
WHERE lists.name NOT GLOB 'listdb.query.*'
ORDER BY 1, 2;

"""#,
]
