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
-- knows an old name finds the new one however late it comes.
CREATE TABLE renames (
  revision INTEGER NOT NULL,
  old      TEXT NOT NULL,
  new      TEXT NOT NULL
);
CREATE INDEX renames_by_revision ON renames (revision);
