-- A projection: one row for each event, to search by. It can be built again from the log at any time.
-- What users wrote is escaped as in JSON, since text cannot hold a NUL.
CREATE TABLE sluice.audit (
  position bigint PRIMARY KEY,
  at bigint NOT NULL,
  namespace text COLLATE "C",
  name text COLLATE "C",
  actor text COLLATE "C" NOT NULL,
  type text COLLATE "C" NOT NULL,
  images text NOT NULL,
  description text NOT NULL,
  milestone text,
  elapsed_ms bigint
);

CREATE INDEX ON sluice.audit (namespace, position);
CREATE INDEX ON sluice.audit (name, position);
CREATE INDEX ON sluice.audit (actor, position);
CREATE INDEX ON sluice.audit (type, position);
CREATE INDEX ON sluice.audit (at);
CREATE INDEX ON sluice.audit (at) WHERE milestone IS NOT NULL;
