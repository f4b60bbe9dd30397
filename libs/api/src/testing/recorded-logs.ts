import { readExport } from '@sluice/audit';
import type { Database, SealedRow } from '@sluice/event-store';
import { readFileSync } from 'node:fs';

export async function rowsIn(file: string): Promise<readonly SealedRow[]> {
  const rows = [];
  for await (const row of readExport(file, readFileSync(file, 'utf8').split('\n'))) rows.push(row);
  return rows;
}

/** For tests: makes the database hold these events and no others. */
export async function replaceLog(database: Database, rows: readonly SealedRow[]): Promise<void> {
  await database.query(`SET LOCAL session_replication_role = replica;
    TRUNCATE sluice.events, sluice.streams, sluice.stream_bases, sluice.audit, sluice.snapshots, sluice.cursors`);
  await database.query(
    `INSERT INTO sluice.events OVERRIDING SYSTEM VALUE
     SELECT * FROM json_populate_recordset(null::sluice.events, $1)`,
    [JSON.stringify(rows)],
  );
  await database.query(`
    INSERT INTO sluice.streams (name, version, hash, due_at)
    SELECT DISTINCT ON (stream) stream, version, hash, at FROM sluice.events ORDER BY stream, version DESC;
    SELECT setval(pg_get_serial_sequence('sluice.events', 'position'), max(position)) FROM sluice.events`);
}
