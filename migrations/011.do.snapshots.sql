-- Restoring an older dump leaves some of this behind, so it can be run twice.

-- A stream's state at every so many events. It is a cache: any row may be deleted at any time.
CREATE TABLE IF NOT EXISTS sluice.snapshots (
  stream text COLLATE "C" NOT NULL,
  version integer NOT NULL,
  -- Of the event at that version. After a restore, the stream may have another history.
  hash text NOT NULL,
  -- Names the code that has folded the events. No other code uses the row.
  format text NOT NULL,
  body bytea NOT NULL,
  digest bytea NOT NULL,
  PRIMARY KEY (stream, version)
);
