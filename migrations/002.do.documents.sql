-- What events refer to and must not hold, such as analysis templates with credentials in them.
CREATE TABLE sluice.documents (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  digest bytea NOT NULL UNIQUE,
  body text NOT NULL
);
