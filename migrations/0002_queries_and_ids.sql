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
