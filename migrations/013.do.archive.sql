-- Restoring an older dump leaves some of this behind, so it can be run twice.

-- Where a stream begins once its first events have been archived, and what they add up to.
-- Unlike a snapshot it is no cache: the stream cannot be folded without it.
CREATE TABLE IF NOT EXISTS sluice.stream_bases (
  stream text COLLATE "C" PRIMARY KEY,
  -- Of the last event that has left.
  version integer NOT NULL,
  hash text NOT NULL,
  body text NOT NULL,
  digest text NOT NULL
);

-- A dump from before there were archives has every event again.
DELETE FROM sluice.stream_bases WHERE NOT EXISTS (SELECT FROM sluice.events WHERE stream = '@archive');

-- As events_with_image_policy, since the event that set a policy may have left.
CREATE INDEX IF NOT EXISTS bases_with_image_policy ON sluice.stream_bases
USING gin (sluice.repositories_in(body)) WITH (fastupdate = off)
WHERE body LIKE '%"imagePolicy":{%';

CREATE OR REPLACE FUNCTION sluice.refuse_change() RETURNS trigger
LANGUAGE plpgsql
AS $$
BEGIN
  IF TG_OP = 'DELETE' AND current_setting('sluice.pruning', true) = 'on' THEN
    RETURN NULL;
  END IF;
  RAISE EXCEPTION 'sluice.% is append-only: % is refused', TG_TABLE_NAME, TG_OP;
END
$$;

-- Replaces a stream's events up to a version with their base, in one statement. It locks nothing that
-- an append needs. False if the stream does not begin after `old_version`, or lacks the new base's event.
CREATE OR REPLACE FUNCTION sluice.prune(
  stream_name text, old_version integer, new_version integer, new_hash text, new_body text, new_digest text
) RETURNS boolean
LANGUAGE plpgsql
AS $$
BEGIN
  INSERT INTO sluice.stream_bases AS base
  SELECT stream, version, hash, new_body, new_digest FROM sluice.events
  WHERE stream = stream_name AND version = new_version AND hash = new_hash
  ON CONFLICT (stream) DO UPDATE
  SET (version, hash, body, digest) = (excluded.version, excluded.hash, excluded.body, excluded.digest)
  WHERE base.version = old_version;
  IF NOT FOUND THEN
    RETURN false;
  END IF;

  PERFORM set_config('sluice.pruning', 'on', true);
  WITH gone AS (
    DELETE FROM sluice.events
    WHERE stream = stream_name AND version > old_version AND version <= new_version RETURNING position
  )
  DELETE FROM sluice.audit WHERE position = ANY (ARRAY(SELECT position FROM gone));
  PERFORM set_config('sluice.pruning', 'off', true);

  DELETE FROM sluice.snapshots WHERE stream = stream_name AND version <= new_version;
  RETURN true;
END
$$;
