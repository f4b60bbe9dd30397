-- A search for part of an image's name reads each distinct list of images once, not once for each event.
CREATE TABLE sluice.audit_images (
  digest bytea PRIMARY KEY,
  images text NOT NULL
);

INSERT INTO sluice.audit_images
SELECT sha256(convert_to(images, 'UTF8')), images FROM sluice.audit GROUP BY images;

-- By hash, since a list can be longer than an index entry.
CREATE INDEX ON sluice.audit (hashtext(images));
