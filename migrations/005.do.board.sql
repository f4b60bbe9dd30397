-- Notes between workers: the AWS budget, and readings that several rollouts can use. Losing them costs
-- only a few calls, so they are kept out of the write-ahead log.
CREATE UNLOGGED TABLE sluice.board (
  key text COLLATE "C" PRIMARY KEY,
  version bigint NOT NULL,
  at bigint NOT NULL,
  body text NOT NULL
);
