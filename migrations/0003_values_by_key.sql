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
