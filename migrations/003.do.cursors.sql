-- How far each reader of the feed has come, such as a target of notifications.
CREATE TABLE sluice.cursors (
  name text PRIMARY KEY,
  position bigint NOT NULL,
  holder text NOT NULL,
  leased_until bigint NOT NULL
);
