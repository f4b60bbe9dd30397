-- One row: whether this database has been compared with the record on the cluster since it last
-- started or was restored. Restoring an older dump over it leaves the table behind.
CREATE TABLE IF NOT EXISTS sluice.record_check (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  incarnation text NOT NULL,
  -- A token from up to this position may have been revoked by an event that the database has lost.
  unchecked_through bigint NOT NULL,
  has_record boolean NOT NULL DEFAULT false
);
