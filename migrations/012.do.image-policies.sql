-- Finds the rollouts that have ever had an image policy for a repository, so that a webhook loads only those.
-- A body is searched as text, since Postgres's JSON operators refuse one with a NUL in it. A match too many
-- costs only a load. The hash keeps a long name within the size of an index entry.
CREATE OR REPLACE FUNCTION sluice.repositories_in(body text) RETURNS integer[]
LANGUAGE sql IMMUTABLE
AS $$ SELECT ARRAY(SELECT hashtext(found[1]) FROM regexp_matches(body, '"repository":"([^"]*)"', 'g') found) $$;

CREATE INDEX IF NOT EXISTS events_with_image_policy ON sluice.events
USING gin (sluice.repositories_in(body)) WITH (fastupdate = off)
WHERE body LIKE '%"imagePolicy":{%';
