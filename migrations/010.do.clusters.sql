-- Every row from before there were several clusters is the default one's.
-- Restoring an older dump leaves the shadow tables behind, so this can be run twice.
ALTER TABLE sluice.audit ADD COLUMN IF NOT EXISTS cluster text COLLATE "C" NOT NULL DEFAULT 'default';
-- Or Postgres would take the default cluster for a rare one, and plan searches badly.
ANALYZE sluice.audit (cluster);

ALTER TABLE sluice.shadow_releases
  ADD COLUMN IF NOT EXISTS cluster text COLLATE "C" NOT NULL DEFAULT 'default',
  DROP CONSTRAINT shadow_releases_pkey,
  ADD PRIMARY KEY (cluster, namespace, name, started_at);

ALTER TABLE sluice.shadow_gaps
  ADD COLUMN IF NOT EXISTS cluster text COLLATE "C" NOT NULL DEFAULT 'default',
  DROP CONSTRAINT shadow_gaps_pkey,
  ADD PRIMARY KEY (cluster, started_at);

-- Now one row for each cluster.
ALTER TABLE sluice.shadow_lease
  ADD COLUMN IF NOT EXISTS cluster text COLLATE "C" NOT NULL DEFAULT 'default',
  DROP CONSTRAINT shadow_lease_pkey,
  DROP COLUMN IF EXISTS only_row,
  ADD PRIMARY KEY (cluster);
