-- Times are epoch milliseconds on this clock, the only one that Sluice trusts.
CREATE FUNCTION sluice.now_ms() RETURNS bigint
LANGUAGE sql VOLATILE
AS $$ SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint $$;

-- JSON is kept as text throughout: jsonb rewrites its input, and refuses NUL and lone surrogates.
CREATE TABLE sluice.events (
  position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  stream text COLLATE "C" NOT NULL,
  version integer NOT NULL CHECK (version > 0),
  at bigint NOT NULL,
  body text NOT NULL,
  -- The hash chains an event to its stream, and the seal to the whole log.
  hash text NOT NULL,
  seal text NOT NULL,
  CONSTRAINT one_event_per_version UNIQUE (stream, version)
);

CREATE TABLE sluice.receipts (
  key text PRIMARY KEY,
  at bigint NOT NULL,
  body text NOT NULL
);

-- A stream's head, by which a lost last event shows, and its place on the agenda.
CREATE TABLE sluice.streams (
  name text COLLATE "C" PRIMARY KEY,
  version integer NOT NULL,
  hash text NOT NULL,
  due_at bigint NOT NULL,
  woken boolean NOT NULL DEFAULT false,
  lease_token bigint NOT NULL DEFAULT 0,
  leased_until bigint,
  report text
);

CREATE FUNCTION sluice.refuse_change() RETURNS trigger
LANGUAGE plpgsql
AS $$
BEGIN
  RAISE EXCEPTION 'sluice.% is append-only: % is refused', TG_TABLE_NAME, TG_OP;
END
$$;

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON sluice.events
FOR EACH STATEMENT EXECUTE FUNCTION sluice.refuse_change();

CREATE FUNCTION sluice.digest(covered text) RETURNS text
LANGUAGE sql STABLE
AS $$ SELECT encode(sha256(convert_to(covered, 'UTF8')), 'hex') $$;

-- A whole append is one statement, so a client that stalls cannot be holding the lock.
CREATE FUNCTION sluice.append(
  stream_name text, expected_version integer, bodies text[], receipt_key text, receipt_body text
) RETURNS SETOF sluice.events
LANGUAGE plpgsql
SET lock_timeout = '3s'
AS $$
DECLARE
  event sluice.events;
BEGIN
  -- Held until commit and taken before a position is drawn, so positions follow commit order.
  PERFORM pg_advisory_xact_lock(x'736c7569'::integer, 1);
  event.at := sluice.now_ms();

  IF receipt_key IS NOT NULL THEN
    INSERT INTO sluice.receipts VALUES (receipt_key, event.at, receipt_body);
  END IF;

  SELECT version, hash INTO event.version, event.hash FROM sluice.streams WHERE name = stream_name;
  IF coalesce(event.version, 0) <> expected_version THEN
    RAISE unique_violation USING CONSTRAINT = 'one_event_per_version';
  END IF;

  SELECT seal INTO event.seal FROM sluice.events ORDER BY position DESC LIMIT 1;

  FOR i IN 1 .. cardinality(bodies) LOOP
    event.hash := sluice.digest(concat_ws(E'\n',
      coalesce(event.hash, ''), stream_name, expected_version + i, event.at, bodies[i]
    ));
    event.seal := sluice.digest(concat_ws(E'\n', coalesce(event.seal, ''), event.hash));
    INSERT INTO sluice.events (stream, version, at, body, hash, seal)
    VALUES (stream_name, expected_version + i, event.at, bodies[i], event.hash, event.seal)
    RETURNING * INTO event;
    RETURN NEXT event;
  END LOOP;

  INSERT INTO sluice.streams AS stream (name, version, hash, due_at)
  VALUES (stream_name, event.version, event.hash, event.at)
  ON CONFLICT (name) DO UPDATE
  SET version = excluded.version, hash = excluded.hash, due_at = least(stream.due_at, excluded.due_at);
END
$$;
