-- Restoring an older dump leaves this table behind, so this can be run twice.

-- The workers that share out the fleet. Each renews its row every second, so none need survive a crash.
CREATE UNLOGGED TABLE IF NOT EXISTS sluice.workers (
  id text PRIMARY KEY,
  joined_at bigint NOT NULL,
  renewed_at bigint NOT NULL
);

-- Each worker asks every second what is due, and in a large fleet nearly nothing is.
CREATE INDEX IF NOT EXISTS streams_due ON sluice.streams (due_at);

-- When its last pass began. Two workers hear of each change, and one pass will do for both.
ALTER TABLE sluice.streams ADD COLUMN IF NOT EXISTS claimed_at bigint;
