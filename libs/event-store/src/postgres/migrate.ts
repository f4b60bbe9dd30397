import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { ClientBase } from 'pg';
import { LogUnavailable } from '../errors';

export class SchemaTooNew extends LogUnavailable {
  constructor(found: number, known: number) {
    super(`the database has schema ${found}, but this Sluice knows only ${known}: upgrade Sluice`);
  }
}

/** Brings the schema up to date in one transaction. On failure, discard the client. */
export async function migrate(client: ClientBase, statementMs: number): Promise<void> {
  const { default: Postgrator } = await import('postgrator');
  const postgrator = new Postgrator({
    driver: 'pg',
    schemaTable: 'sluice.schema_version',
    migrationPattern: `${migrationsFolder().replace(/[^\w/]/gu, '\\$&')}/*.sql`,
    newline: 'LF',
    execQuery: (sql) => client.query(sql),
    execSqlScript: async (sql) => void (await client.query(sql)),
  });
  await client.query(`
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL statement_timeout = ${statementMs};
    SET LOCAL idle_in_transaction_session_timeout = '30s';
    SELECT pg_advisory_xact_lock(x'736c7569'::integer, 0)`);
  const found = await postgrator.getDatabaseVersion();
  const known = knownSchema();
  if (found > known) throw new SchemaTooNew(found, known);
  await postgrator.migrate();
  await client.query('COMMIT');
}

/** The version of the newest migration. */
export function knownSchema(): number {
  return Math.max(...readdirSync(migrationsFolder()).map((file) => Number.parseInt(file, 10) || 0));
}

/** It is at the package's root, however deep this file is in the sources or the bundle. */
function migrationsFolder(): string {
  for (let folder = import.meta.dirname; ; folder = dirname(folder)) {
    if (existsSync(join(folder, 'migrations'))) return join(folder, 'migrations');
    if (folder === dirname(folder)) throw new Error('the migrations folder is missing');
  }
}
